#include "strategy/source_projection.hpp"

#include <algorithm>

#include "matrices/analysis_kernels.hpp"
#include "preconditioners/maxwell/gradient_space.hpp"
#include "strategy/recipes.hpp"

namespace vpgcr {
namespace {

template <class W>
Csr<W> gram_matrix(Context& context, const Transfer& basis) {
  const Csr<double> real = multiply(context, basis.back, basis.forward);
  Buffer<W> values(context, real.entries());
  launch(context, real.entries(), Convert<double, W>{values.data(), real.values.data()});
  return {real.pattern, std::move(values)};
}

template <class W>
OperatorPtr<W> fp64_cycle(Context& context, const Csr<W>& a, const Scaling<W>& scaling) {
  Findings unused;
  return recipe_for(Preconditioner::amg)
      .start()
      ->build_outermost(Subsystem<W>{context, a, scaling, {}, Precision::fp64, unused});
}

/// N'N is a graph Laplacian, which AMG solves in a few tens of steps.
template <class W>
class LaplacianProjection final : public SourceProjection<W>, InnerStrategy<W> {
 public:
  LaplacianProjection(Context& context, const NullGradients& null)
      : context_(context),
        noise_(null.noise),
        basis_(context, null.basis.forward, {}),
        basis_transposed_(context, null.basis.back, {}),
        gram_(gram_matrix<W>(context, null.basis)),
        scaling_(context, gram_),
        cycle_(fp64_cycle(context, gram_, scaling_)),
        outer_(context, gram_, 30) {}

  double remove(Buffer<W>& b, double accuracy) override {
    Buffer<W> divergence(context_, gram_.rows());
    basis_transposed_.apply(b.data(), divergence.data());
    if (norm(context_, divergence.data(), divergence.count()) == 0) return 0;
    // What is removed is at most |b|, and the condition number of N is at most about a thousand.
    const double tolerance = std::max(1e-3 * accuracy / norm(context_, b.data(), b.count()), 1e-13);
    auto potential = Buffer<W>::zeros(context_, gram_.rows());
    OuterResult result;
    outer_.solve({divergence, potential, result, {tolerance, 0, 300}}, *this);
    outer_.release_memory();

    Buffer<W> removed(context_, b.size());
    basis_.apply(potential.data(), removed.data());
    launch(context_, b.count(), ScaleAdd<W>{b.data(), -1, removed.data(), nullptr, b.data()});
    return norm(context_, removed.data(), removed.count());
  }

  [[nodiscard]] bool is_blurred() const override { return noise_ > 1e-14; }

 private:
  Operator<W>& inner(double /*needed*/) override { return *cycle_; }
  [[nodiscard]] StallTest stall_test() const override { return {5, 0.7}; }
  std::optional<Reason> respond(const Stall& /*stall*/) override { return Reason::precision_limit; }

  Context& context_;
  double noise_;
  SlicedMatrix<W> basis_;
  SlicedMatrix<W> basis_transposed_;
  Csr<W> gram_;
  Scaling<W> scaling_;
  OperatorPtr<W> cycle_;
  OuterIteration<W> outer_;
};

}  // namespace

template <class W>
std::unique_ptr<SourceProjection<W>> SourceProjection<W>::of(Context& context, const Problem<W>& problem) {
  const EdgeSpace* edges = problem.discretisation->edges();
  if (!edges) return nullptr;
  std::optional<NullGradients> null = null_gradients(context, problem.a, edges->gradient);
  if (null && std::ranges::count(problem.discretisation->recovered(), "gradient") > 0)
    null->basis = without_blurred_columns(context, problem.a.csr, *null);
  if (!null || null->basis.back.rows() == 0) return nullptr;
  return std::make_unique<LaplacianProjection<W>>(context, *null);
}

template class SourceProjection<double>;
template class SourceProjection<ComplexDouble>;

}  // namespace vpgcr
