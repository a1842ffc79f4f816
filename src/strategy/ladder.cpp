#include "strategy/ladder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/fits_in_memory.hpp"
#include "preconditioners/maxwell/gradient_space.hpp"
#include "strategy/plan_notes.hpp"
#include "strategy/thresholds.hpp"

namespace vpgcr {
namespace {

Message skipped(const Method& method, std::string_view cause) {
  return info("method_skipped", fmt::format("Could not move on to {}: {}.", method.describe(), cause));
}

}  // namespace

template <class W>
Ladder<W>::Ladder(Context& context, const Problem<W>& problem, const Options& options,
                  Diagnosis<W>& diagnosis, KeptSetup& kept, const Experience& experience,
                  std::function<void()> free_memory, Notes& notes)
    : context_(context),
      problem_(problem),
      options_(options),
      diagnosis_(diagnosis),
      kept_(kept),
      is_inherited_(kept.setup != nullptr),
      usual_steps_for_a_digit_(experience.steps_for_a_digit),
      free_memory_(std::move(free_memory)),
      notes_(notes),
      factors_(context, problem, kept.ledger) {
  factors_.weigh_old_factors();
  plan_ = plan_methods(context, options, problem, factors_, notes);
  if (experience.method) start_with(*experience.method);
  built();
}

/// The next matrix is likely as hard as the last. But the iterations that come after multigrid are so much
/// slower that multigrid gets another chance. The methods that are passed over stay in the plan, but for
/// lower precisions.
template <class W>
void Ladder<W>::start_with(const Method& reached) {
  const auto is_alike = [&](const Method& planned) { return planned.is_like(reached); };
  const auto found = std::find_if(plan_.begin(), plan_.end(), [&](const Method& planned) {
    return is_alike(planned) && planned.precision == reached.precision;
  });
  if (found == plan_.begin() || found == plan_.end() ||
      (!reached.is_direct() && reached.recipe.is_multilevel != plan_.front().recipe.is_multilevel)) {
    return;
  }
  try {
    build(found - plan_.begin());
  } catch (const Error& error) {
    if (error.code() == ErrorCode::device_failure) throw;
    return;
  } catch (const Interrupted&) {
    return;
  }
  plan_.erase(std::find_if(plan_.begin(), found, is_alike),
              plan_.begin() + static_cast<std::ptrdiff_t>(rung_));
  std::ranges::stable_partition(plan_, is_alike);
  rung_ = 0;
  notes_.push_back(info("last_method",
                        fmt::format("Starting with {}, which the last matrix needed.", method().describe())));
}

template <class W>
void Ladder<W>::build(std::size_t rung) {
  inner_.reset();
  released_levels_.clear();
  Findings findings{.faintest_mass = findings_.faintest_mass};
  context_.stop.interruptibly([&] {
    try {
      if (has_finer_factors(rung) && plan_[rung].is_split_factors() && !factors_.gains_by_splitting()) ++rung;
      const Method& next = plan_[rung];
      if (!kept_.setup || !next.is_like(*kept_.method) ||
          next.recipe.splits_gradients != kept_.method->recipe.splits_gradients) {
        kept_ = {next.recipe.start(), next, kept_.ledger};
        is_inherited_ = false;
      }
      // Another precision of any other method has other limits.
      const bool is_kept =
          next.recipe.is_multilevel || (next.is_direct() && next.solver == InnerSolver::none);
      const std::unique_ptr<Setup> used_once = is_kept ? nullptr : std::move(kept_.setup);
      inner_ = build_method(context_, problem_, next, used_once ? *used_once : *kept_.setup, findings);
    } catch (const std::bad_alloc&) {
      throw Error(ErrorCode::out_of_memory, "out of host memory");
    }
  });
  if (plan_[rung].is_direct()) {
    is_inherited_ = factors_.terms()->has_old_factors;
    if (!is_inherited_) factors_.count_new_factors();
  }
  findings_ = std::move(findings);
  notes_.insert(notes_.end(), findings_.notes.begin(), findings_.notes.end());
  rung_ = rung;
  shortfall_ = 1;
  if (!problem_.discretisation->has_edges() || findings_.faintest_mass) return;
  const EdgeSpace* edges = problem_.discretisation->edges();
  fits_in_memory([&] {
    findings_.faintest_mass = GradientResponse<W>(context_, problem_.field(), edges->gradient).faintest_mass;
  });
}

template <class W>
void Ladder<W>::build_beside_basis(std::size_t rung) {
  if (fits_in_memory([&] { build(rung); })) return;
  free_memory_();
  build(rung);
}

template <class W>
void Ladder<W>::build_first_that_fits() {
  const Method wanted = method();
  std::optional<Error> refusal;
  std::optional<Method> refused;
  for (std::size_t rung = rung_; rung < plan_.size(); ++rung) {
    // A higher precision of the same method takes more still.
    if (refused && plan_[rung].preconditioner == refused->preconditioner) continue;
    try {
      build(rung);
      if (rung_ + 1 < plan_.size()) Buffer<W>(context_, threshold::vectors_of_a_solve * problem_.rows());
      if (refusal) {
        may_turn_to_factors_ &= !wanted.is_direct();
        notes_.push_back(
            refusal->code() != ErrorCode::out_of_memory
                ? skipped(wanted, refusal->what())
                : info("no_room", fmt::format("There is no room for {} ({}), so the inner solve is {}.",
                                              wanted.describe(), refusal->what(), method().describe())));
      }
      return;
    } catch (const Error& error) {
      const bool may_go_on = refusal || error.code() == ErrorCode::out_of_memory || wanted.factors_a_itself;
      if (error.code() == ErrorCode::device_failure || !may_go_on) throw;
      if (!refusal) refusal = error;
      refused = plan_[rung];
      inner_.reset();
      // What an earlier matrix left may be all that is in the way.
      if (is_inherited_) throw;
      kept_.setup.reset();
    }
  }
  throw Error(*refusal);
}

template <class W>
void Ladder<W>::rise_to_fp64() {
  const auto precise = std::find_if(plan_.begin(), plan_.end(), [&](const Method& planned) {
    return planned.preconditioner == method().preconditioner && planned.precision == Precision::fp64;
  });
  if (precise == plan_.end()) return;
  if (!fits_in_memory([&] { build(precise - plan_.begin()); })) return build(rung_);
  notes_.push_back(info("floating_conductor",
                        "A conductor floats in a medium that conducts far less. Its potential needs fp64."));
}

template <class W>
Operator<W>* Ladder<W>::built() {
  try {
    if (inner_) return inner_.get();
    build_first_that_fits();
    if (findings_.loses_floating_conductor) rise_to_fp64();
  } catch (const Interrupted&) {
  }
  return inner_.get();
}

/// FP64 factors take one step where FP32 ones take three, which pays for them over many solves.
template <class W>
void Ladder<W>::expect(int present, int waiting) {
  pace_.begin_solve(present, waiting);
  if (!inner_ || !has_finer_factors(rung_) || !factors_.fp64_pays_over(pace_.expected())) return;
  try {
    if (fits_in_memory([&] { build(rung_ + 1); })) {
      notes_.push_back(info("factors_pay",
                            "Factors in fp64 take fewer steps, which pays over this many right-hand sides."));
    } else {
      plan_.erase(plan_.begin() + static_cast<std::ptrdiff_t>(rung_) + 1);
    }
  } catch (const Interrupted&) {
  }
}

template <class W>
void Ladder<W>::begin(std::vector<Source> sources) {
  sources_ = std::move(sources);
  has_met_tolerance_ = false;
  shortfall_ = 1;
  built();
}

template <class W>
void Ladder<W>::turn_to(std::size_t task) {
  source_ = sources_[task];
  last_chance_ = false;
  next_pause_ = 0;
  is_futile_ = false;
  pace_.begin_run();
}

template <class W>
Operator<W>& Ladder<W>::inner(double needed) {
  pace_.mark(needed);
  is_slow_ = !is_futile_ && pace_.steps() >= next_pause_ && is_outpaced_by(factors_.least_seconds());
  asked_ = method().limits.tolerance;
  // The last of the long inner solves need only close the gap that is left.
  if (method().is_long && !options_.inner_tolerance)
    asked_ = std::clamp(0.5 * needed / shortfall_, asked_, threshold::loosest_last_solve);
  // The pause comes after this step, so it need not be a long one.
  if (method().is_long && is_slow_ && is_overdue()) asked_ = threshold::loosest_last_solve;
  inner_->set_tolerance(asked_);
  return *inner_;
}

template <class W>
void Ladder<W>::observe(const GcrStep& step) {
  shortfall_ = std::max(1.0, step.theta / asked_);
  if (method().is_direct()) factors_.count_step();
  const double inner = method().is_direct() ? factors_.seconds_of_a_step() : method().seconds_of_a_step;
  pace_.add_step(inner_->outcome().steps * inner + factors_.costs().outer_step(pace_.steps()),
                 inner_->outcome().steps);
}

template <class W>
bool Ladder<W>::is_overdue() const {
  if (method().recipe.is_multilevel) return pace_.is_overdue();
  return method().is_long && factors_.costs().is_of_high_order() && pace_.are_inner_steps_overdue();
}

template <class W>
bool Ladder<W>::is_outpaced_by(double seconds_of_factors) const {
  if (method().recipe.is_exact ? !has_old_factors() : !may_turn_to_factors_) return false;
  if (is_overdue() && seconds_of_factors < threshold::seconds_of_a_moment) return true;
  if (method().recipe.is_multilevel && pace_.is_usual()) return false;
  const double steps = options_.inner_precision == Precision::fp32 ? threshold::steps_with_factors
                                                                   : threshold::steps_with_fp64_factors;
  const double share = method().preconditioner == Preconditioner::ams ? threshold::trusted_share_of_ams : 1;
  return pace_.still_to_spend(steps * factors_.seconds_of_a_step(), share) > seconds_of_factors;
}

template <class W>
StallTest Ladder<W>::stall_test() const {
  if (is_slow_) return {1, 0};
  if (is_futile_ && method().recipe.is_multilevel) return threshold::short_steps;
  if (has_old_factors()) return threshold::steps_of_old_factors;
  if (!is_inherited_) return last_chance_ ? method().last_stall_test : method().stall_test;
  const int steps =
      problem_.a.traits.may_be_wave() ? threshold::steps_for_a_digit_of_a_wave : threshold::steps_for_a_digit;
  return {std::max(steps, 2 * usual_steps_for_a_digit_), 0.1};
}

template <class W>
ResolvedModes Ladder<W>::resolved() const {
  if (method().recipe.splits_gradients && problem_.discretisation->has_edges() &&
      problem_.discretisation->edges()->is_exact)
    return {.splits_gradients = true};
  const bool is_exact = method().recipe.is_exact && method().precision == Precision::fp64 && !is_inherited_ &&
                        !(method().is_direct() && factors_.terms()->is_singular);
  if (is_exact || !problem_.is_of_edges()) return {.is_multilevel = method().recipe.is_multilevel};
  // Short entries have blurred the softer gradients already.
  const double softest =
      std::max(threshold::softest_checked_mass, std::pow(10.0, 6 - problem_.a.traits.digits));
  return {.unseen_mass = std::clamp(findings_.faintest_mass.value_or(0), std::min(softest, 1.0), 1.0)};
}

/// A gap is noise, of which a soft mode gets its share, while a residual has little of the modes that the
/// cycle resolves well. So the softer the softest mode, the smaller the gap has to be.
template <class W>
Narrowing<W> Ladder<W>::narrowing() const {
  Narrowing<W> found{dynamic_cast<NarrowSolve<W>*>(inner_.get())};
  const ResolvedModes modes = resolved();
  if (!found.solve || !method().recipe.is_multilevel || modes.unseen_mass < 1) return found;
  const Regions& regions = problem_.regions;
  const double of_regions = std::min({threshold::softest_mode_for_widest_gap, findings_.faintest_leak,
                                      regions.softest_level(), 1 / regions.contrast});
  const double softest = std::min(of_regions, findings_.faintest_mass.value_or(1));
  // Carrying adds a seventh to each q, and pays if it lets them be rounded two digits sooner.
  found.carries_gradient =
      modes.splits_gradients && found.solve->embedding()->gradient && softest < 0.01 * of_regions;
  found.gap = threshold::widest_gap * (found.carries_gradient ? of_regions : softest) /
              threshold::softest_mode_for_widest_gap;
  if (method().precision == Precision::bf16) found.gap *= threshold::share_of_gap_in_bf16;
  return found;
}

template <class W>
bool Ladder<W>::wants_longer_cycle(int directions) const {
  return !options_.restart && method().recipe.is_multilevel && directions < threshold::longest_restart;
}

template <class W>
std::optional<Reason> Ladder<W>::respond(const Stall& stall) {
  try {
    return change_something(stall);
  } catch (const Interrupted&) {
    return Reason::interrupted;
  }
}

template <class W>
void Ladder<W>::renew_setup() {
  const bool of_factors = method().is_direct();
  factors_.terms()->allows_old_factors = false;
  if (!of_factors) kept_.setup.reset();
  build_beside_basis(rung_);
  notes_.push_back(
      of_factors
          ? info("new_factors", "The factors of an earlier matrix were slow on this one, so it was factored.")
          : info("new_aggregates",
                 "The aggregates of an earlier matrix were slow on this one, so they were chosen again."));
}

/// Puts the factors next in the plan, if they still pay once they are ordered.
template <class W>
bool Ladder<W>::turn_to_factors() {
  if (const std::string& fault = why_no_factors(context_); !fault.empty()) {
    may_turn_to_factors_ = false;
    note_missing_factors(fault, notes_);
    return false;
  }
  const double seconds = factors_.seconds();
  may_turn_to_factors_ = std::isfinite(seconds);
  if (!is_outpaced_by(seconds)) return false;
  may_turn_to_factors_ = false;
  const auto next = plan_.begin() + static_cast<std::ptrdiff_t>(rung_) + 1;
  std::stable_partition(next, plan_.end(), [](const Method& planned) { return planned.is_direct(); });
  return next != plan_.end() && next->is_direct();
}

template <class W>
std::optional<Reason> Ladder<W>::change_something(const Stall& stall) {
  const bool is_pause = std::exchange(is_slow_, false);
  has_met_tolerance_ |= stall.of_correction;
  if (is_pause && !has_old_factors()) {
    next_pause_ = 2 * pace_.steps();
    // The rows of an unsymmetric matrix may each have been scaled by anything, which weights cure.
    const bool may_escalate =
        stall.escalation != Escalation::none ||
        (!stall.of_correction && is_overdue() && problem_.a.traits.is_symmetric_or_hermitian());
    if (stall.is_at_floor() || !may_escalate) return std::nullopt;
    fits_in_memory([&] { is_futile_ = diagnosis_.blames_source(stall, *source_.b); });
    if (!is_futile_ && turn_to_factors()) climb(stall, true);
    return std::nullopt;
  }
  if (is_inherited_ && !stall.is_at_floor()) {
    renew_setup();
    return std::nullopt;
  }
  std::optional<Reason> cause;
  const auto diagnose = [&] {
    Notes evidence;
    cause = diagnosis_.cause_of(stall, *source_.b, method(), *inner_, evidence);
    // A b that was met once is in the range of A, however close to singular that is.
    if (has_met_tolerance_ && cause == Reason::incompatible_source) return cause.reset();
    source_.notes->insert(source_.notes->end(), evidence.begin(), evidence.end());
  };
  // The diagnosis would recover a gradient first, which costs more than finer factors.
  const bool can_wait =
      has_finer_factors(rung_) && !problem_.discretisation->has_edges() && !stall.is_at_floor();
  if (!can_wait && !fits_in_memory(diagnose)) {
    free_memory_();
    fits_in_memory(diagnose);
  }
  if (cause) return cause;
  // What FP32 factors cannot see, FP64 ones cost little more to settle.
  if (stall.escalation == Escalation::none && !has_finer_factors(rung_)) return Reason::weak_preconditioner;
  if (is_outpaced_by(factors_.least_seconds())) turn_to_factors();
  if (!last_chance_ && climb(stall, false)) return std::nullopt;
  if (!last_chance_ && stall.escalation == Escalation::any) {
    last_chance_ = true;
    return std::nullopt;
  }
  if (stall.is_at_floor(threshold::last_floor_margin) &&
      stall.relative_residual < threshold::highest_plain_floor)
    return Reason::precision_limit;
  if (stall.follows_restart && !stall.of_correction)
    source_.notes->push_back(
        info("stall_after_restart",
             "The iteration stalled after a restart. A longer restart, or more memory, may help."));
  return Reason::weak_preconditioner;
}

template <class W>
bool Ladder<W>::may_help(const Method& next, const Stall& stall) const {
  const bool is_alike = next.preconditioner == method().preconditioner;
  // Rounding is then an unlikely cause, and one try in FP64 rules it out.
  if (stall.follows_restart && is_alike && next.precision == Precision::fp32) return false;
  return stall.escalation == Escalation::any || is_alike || next.recipe.is_exact;
}

template <class W>
void Ladder<W>::require_affordable_factors() {
  const double most =
      std::max(threshold::seconds_of_a_last_resort, threshold::multiple_for_a_last_resort * pace_.spent());
  if (const std::string& fault = why_no_factors(context_); !fault.empty())
    throw Error(ErrorCode::invalid_option, fault);
  if (factors_.least_seconds() <= most && factors_.seconds() <= most) return;
  throw Error(ErrorCode::invalid_option,
              "the factors would take too long; `preconditioner=direct` asks for them all the same");
}

template <class W>
bool Ladder<W>::climb(const Stall& stall, bool to_factors_only) {
  const std::string stalled =
      stall.of_correction
          ? fmt::format("While correcting the error of x, {}", method().describe())
          : fmt::format("At a residual of {:.1e}, {}", stall.relative_residual, method().describe());
  for (std::size_t next = rung_ + 1; next < plan_.size(); ++next) {
    if (to_factors_only ? !plan_[next].is_direct() : !may_help(plan_[next], stall)) continue;
    try {
      if (plan_[next].factors_a_itself) require_affordable_factors();
      build_beside_basis(next);
      notes_.push_back(to_factors_only
                           ? info("factors_pay",
                                  fmt::format("{} was on course to cost more than factors; going on with {}.",
                                              stalled, method().describe()))
                           : info("stall", fmt::format("{} stalled{}; going on with {}.", stalled,
                                                       stall.follows_restart ? " after a restart" : "",
                                                       method().describe())));
      pace_.begin_run();
      return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::device_failure) throw;
      notes_.push_back(skipped(plan_[next], error.what()));
      plan_.erase(plan_.begin() + static_cast<std::ptrdiff_t>(next--));
      kept_.setup.reset();
    }
  }
  if (!inner_) build_beside_basis(rung_);
  return false;
}

template class Ladder<double>;
template class Ladder<ComplexDouble>;

}  // namespace vpgcr
