#include "strategy/plan.hpp"
#include "strategy/thresholds.hpp"

namespace vpgcr {

template <class W>
OperatorPtr<W> build_method(Context& context, const Problem<W>& problem, const Method& method, Setup& setup,
                            Findings& findings) {
  const bool has_own_matrix =
      problem.preconditioner_matrix && !method.is_stationary() && !method.factors_a_itself;
  const MeasuredMatrix<W>& matrix = has_own_matrix ? *problem.preconditioner_matrix : problem.a;
  const double contrast = std::max(problem.regions.contrast, 1 / problem.regions.faintest_leak);
  return setup.build_outermost(
      Subsystem<W>{.context = context,
                   .a = matrix.csr,
                   .scaling = matrix.scaling,
                   .traits = matrix.traits,
                   .precision = method.precision,
                   .findings = findings,
                   .space = {.may_be_wave = matrix.traits.may_be_wave(),
                             .has_floating_regions = contrast > threshold::floating_contrast},
                   .discretisation = &*problem.discretisation,
                   .true_matrix = has_own_matrix ? &problem.a : nullptr});
}

#define VPGCR_INSTANTIATE(W) \
  template OperatorPtr<W> build_method(Context&, const Problem<W>&, const Method&, Setup&, Findings&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
