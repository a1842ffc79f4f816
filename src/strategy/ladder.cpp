#include "strategy/ladder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/fits_in_memory.hpp"
#include "preconditioners/maxwell/gradient_space.hpp"
#include "strategy/thresholds.hpp"

namespace vpgcr {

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
      notes_(notes) {
  plan_ = plan_methods(context, options, problem, notes);
  if (experience.method) start_with(*experience.method);
  built();
}

/// The next matrix is likely as hard as the last. But what comes after multigrid is so much slower that
/// multigrid gets another chance. The methods that are passed over stay in the plan, but for lower
/// precisions.
template <class W>
void Ladder<W>::start_with(const Method& reached) {
  const auto is_alike = [&](const Method& planned) { return planned.is_like(reached); };
  const auto found = std::find_if(plan_.begin(), plan_.end(), [&](const Method& planned) {
    return is_alike(planned) && planned.precision == reached.precision;
  });
  if (found == plan_.begin() || found == plan_.end() ||
      reached.recipe.is_multilevel != plan_.front().recipe.is_multilevel) {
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
  const auto moved = plan_.erase(std::find_if(plan_.begin(), found, is_alike), found);
  std::rotate(plan_.begin(), moved, moved + 1);
  rung_ = 0;
  notes_.push_back(info("last_method",
                        fmt::format("Starting with {}, which the last matrix needed.", method().describe())));
}

template <class W>
void Ladder<W>::build(std::size_t rung) {
  inner_.reset();
  released_levels_.clear();
  const Method& next = plan_[rung];
  if (!kept_.setup || !next.is_like(*kept_.method)) {
    kept_ = {next.recipe.start(), next};
    is_inherited_ = false;
  }
  // Another precision of such a method has other limits.
  const std::unique_ptr<Setup> used_once = next.recipe.is_multilevel ? nullptr : std::move(kept_.setup);
  Findings findings{.faintest_mass = findings_.faintest_mass};
  context_.stop.interruptibly([&] {
    try {
      inner_ = build_method(context_, problem_, next, used_once ? *used_once : *kept_.setup, findings);
    } catch (const std::bad_alloc&) {
      throw Error(ErrorCode::out_of_memory, "out of host memory");
    }
  });
  findings_ = std::move(findings);
  notes_.insert(notes_.end(), findings_.notes.begin(), findings_.notes.end());
  rung_ = rung;
  shortfall_ = 1;
  const EdgeSpace* edges = problem_.discretisation->edges();
  if (!edges || findings_.faintest_mass) return;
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
      if (rung + 1 < plan_.size()) Buffer<W>(context_, threshold::vectors_of_a_solve * problem_.rows());
      if (refusal) {
        notes_.push_back(
            info("no_room", fmt::format("There is no room for {} ({}), so the inner solve is {}.",
                                        wanted.describe(), refusal->what(), method().describe())));
      }
      return;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::device_failure || (!refusal && error.code() != ErrorCode::out_of_memory))
        throw;
      if (!refusal) refusal = error;
      refused = plan_[rung];
      inner_.reset();
      // What an earlier matrix left may be all that is in the way.
      if (is_inherited_) throw;
      kept_ = {};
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

template <class W>
void Ladder<W>::begin(std::vector<Source> sources) {
  sources_ = std::move(sources);
  shortfall_ = 1;
  built();
}

template <class W>
void Ladder<W>::turn_to(std::size_t task) {
  source_ = sources_[task];
  last_chance_ = false;
}

template <class W>
Operator<W>& Ladder<W>::inner(double needed) {
  asked_ = method().limits.tolerance;
  // The last of the long inner solves need only close the gap that is left.
  if (method().is_long && !options_.inner_tolerance)
    asked_ = std::clamp(0.5 * needed / shortfall_, asked_, threshold::loosest_last_solve);
  inner_->set_tolerance(asked_);
  return *inner_;
}

template <class W>
void Ladder<W>::observe(const GcrStep& step) {
  shortfall_ = std::max(1.0, step.theta / asked_);
}

template <class W>
StallTest Ladder<W>::stall_test() const {
  if (!is_inherited_) return last_chance_ ? method().last_stall_test : method().stall_test;
  const int steps =
      problem_.a.traits.may_be_wave() ? threshold::steps_for_a_digit_of_a_wave : threshold::steps_for_a_digit;
  return {std::max(steps, 2 * usual_steps_for_a_digit_), 0.1};
}

template <class W>
ResolvedModes Ladder<W>::resolved() const {
  if (method().recipe.splits_gradients) return {.splits_gradients = true};
  if (method().recipe.is_exact || !problem_.is_of_edges()) return {};
  // Short entries have blurred the softer gradients already.
  const double softest =
      std::max(threshold::softest_checked_mass, std::pow(10.0, 6 - problem_.a.traits.digits));
  return {.unseen_mass = std::clamp(findings_.faintest_mass.value_or(0), std::min(softest, 1.0), 1.0)};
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
std::optional<Reason> Ladder<W>::change_something(const Stall& stall) {
  if (is_inherited_ && !stall.is_at_floor()) {
    kept_ = {};
    build_beside_basis(rung_);
    notes_.push_back(
        info("new_aggregates",
             "The aggregates of an earlier matrix were slow on this one, so they were chosen again."));
    return std::nullopt;
  }
  std::optional<Reason> cause;
  const auto diagnose = [&] {
    cause = diagnosis_.cause_of(stall, *source_.b, method(), *inner_, *source_.notes);
  };
  if (!fits_in_memory(diagnose)) {
    free_memory_();
    fits_in_memory(diagnose);
  }
  if (cause) return cause;
  if (stall.escalation == Escalation::none) return Reason::weak_preconditioner;
  if (!last_chance_ && climb(stall)) return std::nullopt;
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
bool Ladder<W>::climb(const Stall& stall) {
  const std::string stalled =
      stall.of_correction
          ? fmt::format("While correcting the error of x, {}", method().describe())
          : fmt::format("At a residual of {:.1e}, {}", stall.relative_residual, method().describe());
  for (std::size_t next = rung_ + 1; next < plan_.size(); ++next) {
    if (!may_help(plan_[next], stall)) continue;
    try {
      build_beside_basis(next);
      notes_.push_back(
          info("stall", fmt::format("{} stalled{}; going on with {}.", stalled,
                                    stall.follows_restart ? " after a restart" : "", method().describe())));
      return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::device_failure) throw;
      notes_.push_back(info("method_skipped", fmt::format("Could not move on to {}: {}.",
                                                          plan_[next].describe(), error.what())));
      plan_.erase(plan_.begin() + static_cast<std::ptrdiff_t>(next--));
      kept_ = {};
    }
  }
  if (!inner_) build_beside_basis(rung_);
  return false;
}

template class Ladder<double>;
template class Ladder<ComplexDouble>;

}  // namespace vpgcr
