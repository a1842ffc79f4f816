#include "bench/kernels/kernels.hpp"

#include <fmt/format.h>

#include "api/options.hpp"
#include "bench/kernels/timer.hpp"
#include "bench/peers/baseline.hpp"
#include "matrices/diagonal.hpp"
#include "solvers/gram_schmidt.hpp"
#include "solvers/inner/inner_solvers.hpp"
#include "strategy/problem.hpp"

namespace vpgcr::bench {
namespace {

double copy_bandwidth(Context& context) {
  constexpr Index count = 1 << 26;
  const Buffer<double> from = filled(context, count, 1.0);
  Buffer<double> to = filled(context, count, 0.0);
  const int calls = context.on_gpu() ? 10 : 1;
  const double copy = time_call(context, calls, [&] { context.copy(to.data(), from.data(), to.bytes()); });
  if (context.on_gpu()) return 2.0 * to.bytes() / copy;
  // A CPU may read each line before it overwrites it, which an update in place makes use of.
  const double update = time_call(context, calls, [&] {
    launch(context, count, ScaleAdd<double>{to.data(), 1, from.data(), nullptr, to.data()});
  });
  return to.bytes() * std::max(2 / copy, 3 / update);
}

template <class Scalar>
class KernelBench {
  using W = Internal<Scalar>;
  static constexpr const char* product = "matrix product";
  static constexpr const char* cg_step = "cg step";

 public:
  KernelBench(Context& context, const CsrView<Scalar>& a,
              const std::function<void(const std::string&)>& progress)
      : context_(context),
        host_(a),
        progress_(progress),
        problem_(context, upload<Scalar>(context, a, {}), {.recover = Permission::never}) {}

  std::vector<KernelRow> run() {
    time_peer();
    time_precision<W>(Precision::fp64);
    for (const Precision precision : {Precision::fp32, Precision::fp16, Precision::bf16})
      time_precision<Like<W, float>>(precision);
    time_orthogonalisation();
    std::stable_sort(rows_.begin(), rows_.end(), [](const KernelRow& a, const KernelRow& b) {
      return a.kernel == product && b.kernel != product;
    });
    return rows_;
  }

 private:
  [[nodiscard]] Index rows() const { return problem_.rows(); }
  [[nodiscard]] double entries() const { return problem_.a.csr.entries(); }
  [[nodiscard]] int calls_per_wait() const { return context_.on_gpu() ? 100 : 1; }
  [[nodiscard]] int cg_steps() const { return context_.on_gpu() ? 200 : 20; }

  template <class T>
  Buffer<T> random_vector() {
    Buffer<T> vector(context_, rows());
    launch(context_, rows(), FillRandom<T>{vector.data()});
    return vector;
  }

  void add(KernelRow row) {
    const auto peer = std::find_if(rows_.begin(), rows_.end(), [&](const KernelRow& other) {
      return other.kernel == row.kernel && other.implementation != "vpgcr";
    });
    if (peer != rows_.end()) row.speedup_over_peer = peer->seconds / row.seconds;
    if (progress_)
      progress_(fmt::format("timed {} in {} by {}", row.kernel, row.precision, row.implementation));
    rows_.push_back(std::move(row));
  }

  void time_peer() {
    std::vector<Scalar> b(rows());
    context_.download(b.data(), random_vector<W>().data(), b.size() * sizeof(W));
    const auto peer = make_baseline<Scalar>(context_, host_, b);
    const std::string library(peer->library());
    const double matrix_bytes = entries() * (sizeof(W) + sizeof(Index)) + 1.0 * rows() * sizeof(Index);
    const double vector_bytes = 1.0 * rows() * sizeof(W);
    add({product, library, "fp64", time_call(context_, calls_per_wait(), [&] { peer->multiply(); }),
         matrix_bytes + 2 * vector_bytes});
    int steps = 1;
    const double seconds = time_call(context_, 1, [&] { steps = peer->solve(0, cg_steps()); });
    add({cg_step, library, "fp64", seconds / std::max(steps, 1), matrix_bytes + 10 * vector_bytes});
  }

  /// Bytes are those of the entries and their columns. Padding and the slices' tables count against us.
  template <class T>
  void time_precision(Precision precision) {
    const double* factors = problem_.a.scaling.factors.data();
    const MatrixPtr<T> matrix = to_sliced<T>(context_, problem_.a.csr, {precision, factors, factors});
    const double matrix_bytes =
        entries() * ((is_16_bit(precision) ? 2 * parts<T> : sizeof(T)) + sizeof(std::uint16_t));
    const double vector_bytes = 1.0 * rows() * sizeof(T);
    const Buffer<T> x = random_vector<T>();
    Buffer<T> y(context_, rows());
    const std::string name(to_string(precision));
    add({product, "vpgcr", name,
         time_call(context_, calls_per_wait(), [&] { matrix->apply(x.data(), y.data()); }),
         matrix_bytes + 2 * vector_bytes});

    const OperatorPtr<T> cg =
        make_cg<T>(context_, {rows(), matrix, make_jacobi<T>(context_, problem_.a.scaling), {0, cg_steps()}},
                   problem_.a.traits.hermitian);
    const double seconds = time_call(context_, 1, [&] { cg->apply(x.data(), y.data()); });
    add({cg_step, "vpgcr", name, seconds / std::max(cg->outcome().steps, 1),
         matrix_bytes + 10 * vector_bytes});
  }

  void time_orthogonalisation() {
    constexpr int count = 16;
    Basis<W> basis;
    for (int j = 0; j < count; ++j) basis.push_back(random_vector<W>());
    // Overstated, so that q stays in range however often this runs.
    const std::vector<double> squared_norms(count, 1e6 * rows());
    Buffer<W> q = random_vector<W>();
    Buffer<W> scalars(context_, first_coefficient + count);
    const double seconds = time_call(context_, calls_per_wait(), [&] {
      orthogonalise<W>(context_, basis, squared_norms.data(), count, rows(), q.data(), nullptr,
                       scalars.data());
    });
    add({fmt::format("orthogonalise against {}", count), "vpgcr", "fp64", seconds,
         (2.0 * count + 3) * q.bytes()});
  }

  Context& context_;
  const CsrView<Scalar>& host_;
  const std::function<void(const std::string&)>& progress_;
  Problem<W> problem_;
  std::vector<KernelRow> rows_;
};

}  // namespace

template <class Scalar>
KernelResults run_kernel_benchmarks(const CsrView<Scalar>& a, const Options& options,
                                    const std::function<void(const std::string&)>& progress) {
  validate(options);
  const auto context = make_context(options);
  return {context->device(), context->device_name(), context->threads(), copy_bandwidth(*context),
          KernelBench<Scalar>(*context, a, progress).run()};
}

template KernelResults run_kernel_benchmarks(const CsrView<double>&, const Options&,
                                             const std::function<void(const std::string&)>&);
template KernelResults run_kernel_benchmarks(const CsrView<std::complex<double>>&, const Options&,
                                             const std::function<void(const std::string&)>&);

}  // namespace vpgcr::bench
