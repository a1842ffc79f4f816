#include "strategy/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/storage.hpp"
#include "preconditioners/direct/lu.hpp"
#include "solvers/inner/inner_solvers.hpp"
#include "strategy/thresholds.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr {
namespace {

/// All that the choice of method depends on.
struct SystemProperties {
  MatrixTraits traits;
  Index rows;
  Index longest_row;
  bool on_gpu;
  bool has_gradient;
  bool has_thin_layers;
  double faintest_leak;  ///< As Regions has it.

  [[nodiscard]] bool floats_beyond_fp32() const { return faintest_leak < faintest_leak_of_fp32; }
  [[nodiscard]] bool is_small() const { return rows <= threshold::small_rows; }
};

bool is_strong(const Recipe& recipe) { return recipe.is_multilevel || recipe.is_exact; }

std::vector<Preconditioner> preconditioners(const Options& options, const SystemProperties& given) {
  if (options.inner_solver == InnerSolver::jor || options.inner_solver == InnerSolver::sor)
    return {Preconditioner::jacobi};
  if (options.preconditioner != Preconditioner::automatic) return {options.preconditioner};
  const bool has_costly_row =
      given.is_small() && given.longest_row > std::max(given.rows / 4, threshold::costly_row);
  std::vector<Preconditioner> order;
  if (given.has_gradient) {
    order.push_back(Preconditioner::ams);
  } else if (given.traits.nodal && given.traits.zero_diagonals == 0 && !has_costly_row) {
    order.push_back(Preconditioner::amg);
  }
  order.insert(order.end(), {Preconditioner::jacobi, Preconditioner::ilu});
  const bool fp64_allowed =
      options.inner_precision == Precision::automatic || options.inner_precision == Precision::fp64;
  if (fp64_allowed && options.direct == Permission::automatic && given.rows <= max_lu_rows)
    order.insert(given.is_small() ? order.begin() + 1 : order.end(), Preconditioner::lu);
  return order;
}

/// GMRES is the last resort of the last iterative preconditioner.
std::vector<InnerSolver> solvers(const Options& options, const MatrixTraits& traits, const Recipe& recipe,
                                 bool is_last) {
  if (options.inner_solver != InnerSolver::automatic) return {options.inner_solver};
  if (is_strong(recipe)) return {InnerSolver::none};
  const InnerSolver first = traits.is_symmetric_or_hermitian() ? InnerSolver::cg : InnerSolver::bicgstab;
  if (is_last) return {first, InnerSolver::gmres};
  return {first};
}

std::vector<Precision> precisions(const Options& options, const SystemProperties& given, const Recipe& recipe,
                                  bool is_first) {
  if (options.inner_precision != Precision::automatic) return {options.inner_precision};
  const bool trivial = given.rows <= threshold::trivial_rows || given.traits.diagonal;
  if (!is_first || trivial || given.floats_beyond_fp32() || recipe.is_exact) return {Precision::fp64};
  // A Krylov solver has to be restarted so often in 16 bits that it loses more than the bytes win.
  if (!recipe.is_multilevel || given.has_thin_layers) return {Precision::fp32, Precision::fp64};
  // A CPU widens BF16 with one shift. A GPU widens both for free, and FP16 has three more bits.
  return {given.on_gpu ? Precision::fp16 : Precision::bf16, Precision::fp32, Precision::fp64};
}

InnerLimits default_limits(const Method& method, Index rows) {
  using namespace threshold;
  if (method.is_stationary()) return of_relaxation;
  if (is_strong(method.recipe)) return around_strong_preconditioner;
  if (!method.is_long) return method.precision == Precision::bf16 ? in_bf16 : in_fp16;
  const bool is_fp64 = method.precision == Precision::fp64;
  const int most = method.solver == InnerSolver::cg      ? (is_fp64 ? cg_steps_in_fp64 : cg_steps_in_fp32)
                   : method.solver == InnerSolver::gmres ? gmres_steps
                                                         : bicgstab_steps;
  // In exact arithmetic, one step for each row would do.
  return {is_fp64 ? tolerance_in_fp64 : tolerance_in_fp32,
          static_cast<int>(std::min<std::int64_t>(most, std::int64_t{10} * rows + 20))};
}

/// `method` has the recipe of its preconditioner.
Method complete(Method method, const Options& options, const SystemProperties& given) {
  method.is_long = method.solver != InnerSolver::none && !method.is_stationary() &&
                   !is_strong(method.recipe) && !is_16_bit(method.precision);
  const InnerLimits limits = default_limits(method, given.rows);
  method.limits = {options.inner_tolerance.value_or(limits.tolerance),
                   options.inner_max_iterations.value_or(limits.max_steps)};
  method.is_long &=
      method.limits.max_steps >= limits.max_steps && method.limits.tolerance <= threshold::loosest_long_solve;
  const bool gains_digits = method.is_long || method.recipe.is_exact;
  method.stall_test = gains_digits ? threshold::long_steps : threshold::short_steps;
  method.last_stall_test = gains_digits ? threshold::last_long_steps : threshold::last_short_steps;
  if (method.recipe.is_multilevel && given.traits.may_be_wave())
    method.stall_test = threshold::multigrid_steps;
  if (method.solver != InnerSolver::none)
    method.recipe = iteration(method.solver, method.recipe, method.limits, options.relaxation_weight);
  return method;
}

std::string describe(const MatrixTraits& traits) {
  const char* symmetry = traits.symmetric ? "symmetric" : traits.hermitian ? "Hermitian" : "not symmetric";
  if (traits.zero_diagonals > 0)
    return fmt::format("{}, with {} zeros on its diagonal", symmetry, traits.zero_diagonals);
  return fmt::format("{}{}", symmetry,
                     traits.nodal ? ", with rows that sum to about zero, as those of nodal elements do" : "");
}

void explain(const Options& options, const SystemProperties& given, const Method& first, Notes& notes) {
  const MatrixTraits& traits = given.traits;
  if (options.inner_solver == InnerSolver::automatic || options.preconditioner == Preconditioner::automatic ||
      options.inner_precision == Precision::automatic) {
    notes.push_back(info(
        "method", fmt::format("A is {}{}, so the inner solve is {}.", describe(traits),
                              given.has_gradient ? ", and comes with a gradient" : "", first.describe())));
  }
  if (first.recipe.splits_gradients && given.has_thin_layers) {
    notes.push_back(info(
        "thin_layers",
        "The mesh has thin layers, so the smoothers work on blocks across them. That needs at least fp32."));
  }
  if (options.inner_precision == Precision::automatic && given.floats_beyond_fp32()) {
    notes.push_back(
        info("floating_region",
             fmt::format(
                 "A region floats: it is tied to the rest by {:.0e} of its own couplings. That needs fp64.",
                 given.faintest_leak)));
  }
  if (!given.has_gradient && traits.edge_like && traits.is_symmetric_or_hermitian()) {
    notes.push_back(
        info("no_gradient",
             "A looks like a curl-curl matrix. If it is, pass `gradient` and `coordinates`: multigrid then "
             "takes a few tens of cycles on any mesh, in place of hundreds or thousands of inner steps."));
  }
  if ((given.has_gradient || traits.edge_like) && traits.digits < threshold::enough_digits) {
    notes.push_back(
        warning("few_digits",
                fmt::format("A's entries have only about {} digits. Rounding blurs the null space of a "
                            "curl-curl matrix, and with it the gradient part of x; export A with 17 digits.",
                            traits.digits)));
  }
  if (options.inner_solver == InnerSolver::cg && !traits.is_symmetric_or_hermitian())
    notes.push_back(
        warning("cg_unsuited", "cg is meant for symmetric or Hermitian matrices, and A is neither."));
}

}  // namespace

std::string Method::describe() const {
  if (solver == InnerSolver::none)
    return fmt::format("one application of {} in {}", to_string(preconditioner), to_string(precision));
  if (is_stationary() || preconditioner == Preconditioner::none)
    return fmt::format("{} in {}", to_string(solver), to_string(precision));
  return fmt::format("{} with {} in {}", to_string(solver), to_string(preconditioner), to_string(precision));
}

template <class W>
std::vector<Method> plan_methods(Context& context, const Options& options, const Problem<W>& problem,
                                 Notes& notes) {
  const EdgeSpace* edges = problem.discretisation->edges();
  const SystemProperties given{.traits = problem.field().traits,
                               .rows = problem.rows(),
                               .longest_row = longest_row(context, *problem.field().csr.pattern),
                               .on_gpu = context.on_gpu(),
                               .has_gradient = edges != nullptr,
                               .has_thin_layers = edges && edges->thin_layers,
                               .faintest_leak = problem.regions.faintest_leak};
  notes.insert(notes.end(), problem.discretisation->notes().begin(), problem.discretisation->notes().end());
  if (!edges && (options.project_source || recipe_for(options.preconditioner).splits_gradients)) {
    throw Error(ErrorCode::invalid_option, options.project_source
                                               ? "project_source needs the gradient"
                                               : fmt::format("the preconditioner {} needs the gradient",
                                                             to_string(options.preconditioner)));
  }
  std::vector<Method> plan;
  for (const Preconditioner preconditioner : preconditioners(options, given)) {
    const Recipe recipe = recipe_for(preconditioner);
    const bool is_last = preconditioner == Preconditioner::ilu || preconditioner == options.preconditioner;
    for (const InnerSolver solver : solvers(options, given.traits, recipe, is_last)) {
      for (const Precision precision : precisions(options, given, recipe, plan.empty()))
        plan.push_back(complete(
            {.solver = solver, .preconditioner = preconditioner, .precision = precision, .recipe = recipe},
            options, given));
      if (recipe.is_multilevel) plan.back().stall_test = threshold::multigrid_steps;
    }
  }
  explain(options, given, plan.front(), notes);
  return plan;
}

#define VPGCR_INSTANTIATE(W) \
  template std::vector<Method> plan_methods(Context&, const Options&, const Problem<W>&, Notes&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
