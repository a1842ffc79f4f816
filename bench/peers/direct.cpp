// cuDSS or MUMPS as their users run them: FP64 factors of the whole matrix, in the library's own order.

#include "backend/host/stopwatch.hpp"
#include "bench/peers/contender.hpp"
#include "preconditioners/direct/sparse_factors.hpp"
#include "strategy/problem.hpp"

namespace vpgcr::bench {
namespace {

template <class W>
struct DirectPeer {
  Context& context;
  Problem<W> problem;
  Buffer<W> b;
  MatrixPtr<W> a = to_sliced<W>(context, problem.a.csr);

  /// Refines, if one solve misses the tolerance.
  Attempt run(double tolerance, Buffer<W>& x) {
    constexpr int most_solves = 10;
    constexpr double shift_for_singular_systems = 1e-14;
    const MeasuredMatrix<W>& matrix = problem.a;
    const Index rows = problem.rows();
    Buffer<W> r = b.clone();
    const double goal = tolerance * norm(context, b.data(), rows);
    Stopwatch watch;
    const auto factors =
        start_factorisation<W>(context, {matrix.traits.symmetric, matrix.traits.zero_diagonals > 0});
    factors->factor(to_factor<W>(context, matrix.csr, matrix.scaling, matrix.traits.symmetric,
                                 shift_for_singular_systems));
    Attempt attempt{0, watch.lap(), 0};
    do {
      launch(context, rows, Weigh<W>{factors->rhs(), r.data(), matrix.scaling.factors.data()});
      launch(context, rows, Weigh<W>{r.data(), factors->solve(), matrix.scaling.factors.data()});
      launch(context, rows, ScaleAdd<W>{x.data(), 1, r.data(), nullptr, x.data()});
      a->multiply(x.data(), Residual<W>{r.data(), b.data()});
    } while (++attempt.iterations < most_solves && norm(context, r.data(), rows) > goal);
    attempt.solve_seconds = watch.lap();
    return attempt;
  }
};

}  // namespace

template <class Scalar>
Contender<Scalar> direct_contender(Context& context, const LinearSystem<Scalar>& system) {
  using W = Internal<Scalar>;
  return {context.on_gpu() ? "cuDSS" : "MUMPS", "FP64 factors",
          [&context, &system](double tolerance, std::span<Scalar> x) {
            DirectPeer<W> peer{
                context,
                {context, upload<Scalar>(context, system.matrix, {}), {.recover = Permission::never}},
                Buffer<W>::from_caller(context, std::span<const Scalar>(system.rhs.values))};
            const Buffer<Index>& order = peer.problem.order;
            if (!order.empty()) peer.b = gathered(context, peer.b.data(), order);
            auto solution = Buffer<W>::zeros(context, x.size());
            const Attempt attempt = peer.run(tolerance, solution);
            if (!order.empty())
              launch(context, order.count(), Scatter<W>{peer.b.data(), solution.data(), order.data()});
            context.download(x.data(), (order.empty() ? solution : peer.b).data(), solution.bytes());
            return attempt;
          }};
}

template Contender<double> direct_contender(Context&, const LinearSystem<double>&);
template Contender<std::complex<double>> direct_contender(Context&,
                                                          const LinearSystem<std::complex<double>>&);

}  // namespace vpgcr::bench
