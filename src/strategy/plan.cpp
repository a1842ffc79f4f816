#include "strategy/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "backend/storage.hpp"
#include "preconditioners/direct/lu.hpp"
#include "preconditioners/direct/narrowed.hpp"
#include "preconditioners/maxwell/p_multigrid.hpp"
#include "preconditioners/maxwell/split_cycle.hpp"
#include "solvers/inner/inner_solvers.hpp"
#include "strategy/plan_notes.hpp"
#include "strategy/thresholds.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr {
namespace {

bool is_strong(const Recipe& recipe) { return recipe.is_multilevel || recipe.is_exact; }

bool may_factor(const Options& options) {
  return options.direct == Permission::automatic && !is_16_bit(options.inner_precision);
}

/// Those that suit, the best first.
std::vector<Preconditioner> multigrids(const SystemProperties& given) {
  const bool has_costly_row =
      given.is_small() && given.longest_row > std::max(given.rows / 4, threshold::costly_row);
  std::vector<Preconditioner> order;
  if (given.lowest_rows > 0) order.push_back(Preconditioner::pmg);
  if (given.has_gradient) {
    order.push_back(Preconditioner::ams);
  } else if (given.traits.nodal && given.traits.zero_diagonals == 0 && !has_costly_row) {
    order.push_back(Preconditioner::amg);
  }
  return order;
}

std::vector<Preconditioner> preconditioners(const Options& options, const SystemProperties& given) {
  if (options.inner_solver == InnerSolver::jor || options.inner_solver == InnerSolver::sor)
    return {Preconditioner::jacobi};
  if (options.preconditioner != Preconditioner::automatic) return {options.preconditioner};
  std::vector<Preconditioner> order = multigrids(given);
  order.insert(given.mass.rules ? order.begin() : order.end(), Preconditioner::jacobi);
  order.push_back(Preconditioner::ilu);
  if (!may_factor(options)) return order;
  std::vector<Preconditioner> exact{Preconditioner::direct};
  if (options.inner_precision != Precision::fp32 && given.rows <= max_lu_rows)
    exact.push_back(Preconditioner::lu);
  order.insert(given.is_small() ? order.begin() + 1 : order.end(), exact.begin(), exact.end());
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

std::vector<Precision> precisions(const Options& options, const SystemProperties& given, const Method& method,
                                  bool is_first) {
  if (options.inner_precision != Precision::automatic)
    return {method.is_direct() ? at_least_fp32(options.inner_precision) : options.inner_precision};
  const Precision lowest = first_precision(given.rows, *given.regions);
  if (lowest == Precision::fp64 || given.traits.diagonal) return {Precision::fp64};
  if (method.is_direct()) {
    const bool loses_mass =
        !(given.has_gradient && given.is_whole) && given.regions->faintest_loss < threshold::faint_loss;
    // A real matrix does not show its mass term without the gradient, and in air that is usually faint.
    const bool may_lose_mass =
        method.factors_a_itself && !given.costs.is_complex && given.traits.edge_like && !given.has_gradient;
    // Unrelated factors on the rows and columns hide a floating region from the search for leaks.
    const bool may_hide_leak =
        !given.traits.is_symmetric_or_hermitian() && 1 / given.regions->contrast < faintest_leak_of_fp32;
    if (loses_mass || may_lose_mass || may_hide_leak || given.has_zero_diagonal) return {Precision::fp64};
    return {Precision::fp32, Precision::fp64};
  }
  if (!is_first || method.recipe.is_exact) return {Precision::fp64};
  // A Krylov solver has to be restarted so often in 16 bits that it loses more than the bytes win.
  if (!method.recipe.is_multilevel || given.has_thin_layers || lowest == Precision::fp32)
    return {Precision::fp32, Precision::fp64};
  return {Precision::fp16, Precision::fp32, Precision::fp64};
}

double passes_of_a_step(const Method& method, const SystemProperties& given) {
  using namespace threshold;
  if (method.recipe.is_multilevel)
    return given.has_gradient ? passes_of_an_edge_cycle : passes_of_a_nodal_cycle;
  const double products = method.solver == InnerSolver::cg ? 1 : 2;
  return passes_of_a_krylov_step * products * (method.preconditioner == Preconditioner::jacobi ? 1 : 3);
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
Method complete(Method method, const Options& options, const SystemProperties& given, int most_steps) {
  method.is_long = method.solver != InnerSolver::none && !method.is_stationary() &&
                   !is_strong(method.recipe) && !is_16_bit(method.precision);
  const InnerLimits limits = default_limits(method, given.rows);
  method.limits = {options.inner_tolerance.value_or(limits.tolerance),
                   options.inner_max_iterations.value_or(limits.max_steps)};
  method.is_long &=
      method.limits.max_steps >= limits.max_steps && method.limits.tolerance <= threshold::loosest_long_solve;
  if (!options.inner_max_iterations) method.limits.max_steps = std::min(method.limits.max_steps, most_steps);
  const bool gains_digits = method.is_long || method.recipe.is_exact;
  method.stall_test = gains_digits ? threshold::long_steps : threshold::short_steps;
  method.last_stall_test = gains_digits ? threshold::last_long_steps : threshold::last_short_steps;
  if (method.is_direct() && method.precision == Precision::fp32)
    method.stall_test = threshold::steps_of_factors;
  method.seconds_of_a_step += passes_of_a_step(method, given) * given.costs.pass();
  if (method.recipe.is_multilevel && given.traits.may_be_wave())
    method.stall_test = threshold::multigrid_steps;
  if (method.solver != InnerSolver::none)
    method.recipe = iteration(method.solver, method.recipe, method.limits, options.relaxation_weight);
  return method;
}

template <class W>
class Planner {
 public:
  Planner(Context& context, const Options& options, const Problem<W>& problem, FactorChoice<W>& factors,
          Notes& notes)
      : context_(context),
        options_(options),
        problem_(problem),
        factors_(factors),
        notes_(notes),
        given_(properties_of(context, problem, factors.costs())) {}

  std::vector<Method> plan() {
    const bool factors_at_once = factors_beat_recovery();
    if (!factors_at_once) look_at_elements(context_, problem_, given_);
    notes_.insert(notes_.end(), problem_.discretisation->notes().begin(),
                  problem_.discretisation->notes().end());
    require_gradient();
    for (const Preconditioner preconditioner : preconditioners(options_, given_)) add(preconditioner);
    if (factors_at_once || factors_beat_first_method())
      std::ranges::stable_partition(plan_, &Method::is_direct);
    explain_plan(options_, given_, plan_.front(), notes_);
    return std::move(plan_);
  }

 private:
  void require_gradient() const {
    if (given_.has_gradient || (!options_.project_source && options_.preconditioner != Preconditioner::ams))
      return;
    throw Error(ErrorCode::invalid_option, options_.project_source
                                               ? "project_source needs the gradient"
                                               : "the preconditioner ams needs the gradient");
  }

  /// The library is asked for last, since loading it takes a while.
  bool has_library() {
    const std::string& fault = why_no_factors(context_);
    if (!fault.empty()) note_missing_factors(fault, notes_);
    return fault.empty();
  }

  bool factors_beat(double seconds) {
    try {
      return may_prefer_factors(options_) && factors_.least_seconds() < seconds && has_library() &&
             factors_.beat(seconds);
    } catch (const Interrupted&) {
      return false;
    }
  }

  [[nodiscard]] double seconds_of_multigrid(double steps) const {
    using namespace threshold;
    const Costs& costs = given_.costs;
    const double step = passes_of_an_edge_cycle * costs.pass() + costs.outer_step(steps / 2);
    return passes_to_set_up_multigrid * costs.pass() + steps * step;
  }

  /// Without factors below it, multigrid spends steps on each mode of an undamped wave.
  [[nodiscard]] double steps_on_a_wave() const {
    const double beyond = given_.mass.undamped_wavelengths / threshold::wavelengths_of_multigrid;
    return threshold::hoped_multigrid_steps * (seconds_below_ > 0 ? 1 : std::max(1.0, std::pow(beyond, 3)));
  }

  /// A gradient also makes the ordering cheaper. But on a wave it is harder to find, and may not help.
  bool factors_beat_recovery() {
    if (!given_.traits.edge_like || problem_.discretisation->has_edges() || options_.project_source)
      return false;
    const double recovery = given_.costs.recovery();
    if (!given_.traits.may_be_wave()) return factors_beat(recovery + seconds_of_multigrid(0));
    return factors_beat(threshold::recovery_on_a_wave * recovery +
                        seconds_of_multigrid(threshold::hoped_multigrid_steps));
  }

  /// Multigrid is reliable enough to be tried first, except on the wave equation.
  bool factors_beat_first_method() {
    const Method& first = plan_.front();
    if (given_.mass.rules || given_.traits.diagonal) return false;
    if (first.recipe.is_multilevel)
      return given_.mass.is_negative &&
             factors_beat(seconds_of_multigrid(steps_on_a_wave()) + seconds_below_);
    const bool may_be_wave = given_.traits.edge_like && given_.traits.may_be_wave();
    const double across =
        may_be_wave ? threshold::krylov_steps_across_a_wave : threshold::krylov_steps_across;
    return factors_beat(across * std::cbrt(given_.rows) * first.seconds_of_a_step);
  }

  [[nodiscard]] Cycle cycle() const {
    const bool is_within_a_solver =
        options_.inner_solver != InnerSolver::automatic && options_.inner_solver != InnerSolver::none;
    // Where the coarse solves are nearly exact, smoothing sets the pace.
    const bool smoothing_rules =
        given_.is_small() || given_.has_thin_layers || (given_.has_gradient && given_.costs.is_plane());
    if (is_within_a_solver || smoothing_rules || !given_.is_whole) return Cycle::symmetric;
    if (!given_.has_gradient) return given_.traits.may_be_wave() ? Cycle::symmetric : Cycle::fastest;
    if (given_.mass.is_negative) return Cycle::for_waves;
    return given_.costs.is_complex ? Cycle::for_eddy_currents : Cycle::fastest;
  }

  /// With the recipe of that preconditioner.
  Method start(Preconditioner preconditioner) {
    Method method{InnerSolver::none, preconditioner, Precision::fp64};
    method.recipe =
        method.is_direct() ? sparse_factors(factors_.terms()) : recipe_for(preconditioner, cycle());
    method.factors_a_itself = method.is_direct() && options_.preconditioner == Preconditioner::automatic;
    if (preconditioner != Preconditioner::pmg || !given_.mass.carries_wave || !has_library()) return method;
    method.recipe = p_multigrid(sparse_factors());
    const Costs lowest = given_.costs.of_lowest_order(given_.lowest_rows);
    const FactorSize size = lowest.guess_factors();
    method.seconds_of_a_step = lowest.substitution(size);
    seconds_below_ = lowest.ordering(true) + lowest.factoring(size, Precision::fp32) +
                     threshold::hoped_multigrid_steps * method.seconds_of_a_step;
    return method;
  }

  void add(Preconditioner preconditioner) {
    const Method kind = start(preconditioner);
    const bool is_last = preconditioner == Preconditioner::ilu || preconditioner == options_.preconditioner;
    for (const InnerSolver solver : solvers(options_, given_.traits, kind.recipe, is_last)) {
      for (const Precision precision : precisions(options_, given_, kind, plan_.empty())) {
        Method method = kind;
        method.solver = solver;
        method.precision = precision;
        if (method.is_direct() && precision == Precision::fp32 && given_.mass.is_faint && given_.is_whole) {
          method.recipe = split_gradient(narrowed(method.recipe), sparse_factors());
          method.recipe.is_exact = true;
        }
        plan_.push_back(complete(std::move(method), options_, given_, most_steps(preconditioner)));
      }
      if (kind.recipe.is_multilevel) plan_.back().stall_test = threshold::multigrid_steps;
    }
  }

  /// A long solve has to end before the ladder can weigh it against anything else.
  [[nodiscard]] int most_steps(Preconditioner preconditioner) const {
    if (options_.preconditioner != Preconditioner::automatic) return INT_MAX;
    if (given_.mass.rules && preconditioner == Preconditioner::jacobi)
      return threshold::krylov_steps_where_mass_rules;
    if (!may_prefer_factors(options_)) return INT_MAX;
    const double steps =
        factors_.least_seconds() / (threshold::passes_of_a_krylov_step * given_.costs.pass());
    return static_cast<int>(std::clamp<double>(steps, threshold::least_krylov_steps, INT_MAX));
  }

  Context& context_;
  const Options& options_;
  const Problem<W>& problem_;
  FactorChoice<W>& factors_;
  Notes& notes_;
  SystemProperties given_;
  std::vector<Method> plan_;
  double seconds_below_ = 0;  ///< What the factors of a p-level add to multigrid.
};

}  // namespace

std::string Method::describe() const {
  if (solver == InnerSolver::none)
    return fmt::format("one application of {} in {}", to_string(preconditioner), to_string(precision));
  if (is_stationary() || preconditioner == Preconditioner::none)
    return fmt::format("{} in {}", to_string(solver), to_string(precision));
  return fmt::format("{} with {} in {}", to_string(solver), to_string(preconditioner), to_string(precision));
}

Precision first_precision(double rows, const Regions& regions) {
  if (rows <= threshold::trivial_rows || regions.faintest_leak < faintest_leak_of_fp32)
    return Precision::fp64;
  // A step in BF16 is no faster, and without FP16's three more bits, iron on a graded mesh takes half as many
  // steps again.
  return regions.penalty > threshold::largest_penalty_in_fp16 ? Precision::fp32 : Precision::fp16;
}

bool may_prefer_factors(const Options& options) {
  return may_factor(options) && options.preconditioner == Preconditioner::automatic &&
         options.inner_solver == InnerSolver::automatic;
}

template <class W>
std::vector<Method> plan_methods(Context& context, const Options& options, const Problem<W>& problem,
                                 FactorChoice<W>& factors, Notes& notes) {
  return Planner<W>(context, options, problem, factors, notes).plan();
}

#define VPGCR_INSTANTIATE(W)                                                                               \
  template std::vector<Method> plan_methods(Context&, const Options&, const Problem<W>&, FactorChoice<W>&, \
                                            Notes&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
