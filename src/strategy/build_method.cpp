#include "strategy/plan.hpp"
#include "strategy/thresholds.hpp"

namespace vpgcr {
namespace {

/// Factors need no help. GMRES without multigrid is the last resort, and also one from a field that misled.
bool takes_the_whole(const Method& method) {
  return method.recipe.is_exact || (method.solver == InnerSolver::gmres && !method.recipe.is_multilevel);
}

template <class W>
OperatorPtr<W> cycle_for_gauge(const Subsystem<W>& field, const MeasuredMatrix<W>& laplacian) {
  return recipe_for_gauge().start()->build_outermost(Subsystem<W>{.context = field.context,
                                                                  .a = laplacian.csr,
                                                                  .scaling = laplacian.scaling,
                                                                  .traits = laplacian.traits,
                                                                  .precision = at_least_fp32(field.precision),
                                                                  .findings = field.findings,
                                                                  .space = {.name = "multipliers"}});
}

}  // namespace

template <class W>
OperatorPtr<W> build_method(Context& context, const Problem<W>& problem, const Method& method, Setup& setup,
                            Findings& findings) {
  const bool has_own_matrix =
      problem.preconditioner_matrix && !method.is_stationary() && !method.factors_a_itself;
  const bool is_of_field = problem.formulation && !takes_the_whole(method);
  const MeasuredMatrix<W>& matrix = has_own_matrix ? *problem.preconditioner_matrix
                                    : is_of_field  ? problem.field()
                                                   : problem.a;
  const double contrast = std::max(problem.regions.contrast, 1 / problem.regions.softest_level());
  const Subsystem<W> system{
      .context = context,
      .a = matrix.csr,
      .scaling = matrix.scaling,
      .traits = matrix.traits,
      .precision = method.is_split_factors() ? Precision::fp64 : method.precision,
      .findings = findings,
      .space = {.name = is_of_field ? "field" : "A",
                .may_be_wave = matrix.traits.may_be_wave(),
                .has_floating_regions = contrast > threshold::floating_contrast},
      .discretisation = is_of_field || !problem.formulation ? &*problem.discretisation : nullptr,
      .true_matrix = has_own_matrix ? &problem.a : nullptr};
  OperatorPtr<W> solve = setup.build_outermost(system);
  if (!is_of_field) return solve;
  const std::optional<Gauge<W>>& gauge = problem.formulation->gauge;
  return problem.formulation->wrap(context, problem.a.csr, std::move(solve),
                                   gauge ? cycle_for_gauge(system, gauge->laplacian) : nullptr);
}

#define VPGCR_INSTANTIATE(W) \
  template OperatorPtr<W> build_method(Context&, const Problem<W>&, const Method&, Setup&, Findings&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
