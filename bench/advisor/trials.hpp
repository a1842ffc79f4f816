#pragma once

#include "bench/results/results.hpp"
#include "bench/speedup/timed_solves.hpp"

namespace vpgcr::bench {

/// The solves of one system in each inner precision, a row for each.
///
/// A row has "seconds", "iterations" and "inner_iterations" of a whole solve, unless the trial showed that
/// there would be none. Its "x_check" is one of same, differs, not_converged, not_compared and no_reference.
class Trials {
 public:
  /// Each solve is cut off after `seconds`.
  Trials(const System& system, Options options, double seconds);

  /// FP64, if it is tried, must come first.
  void run(Precision precision);
  /// Solves to the end what was cut short, to compare its x. False if there was nothing left to do.
  bool finish(std::string_view precision, const ShowProgress& progress);

  [[nodiscard]] const std::vector<Record>& rows() const { return rows_; }

 private:
  /// Nothing if memory runs out.
  [[nodiscard]] std::optional<TimedSolves> solve(Precision precision, const TimingPlan& plan) const;
  [[nodiscard]] Record check(Precision precision, std::optional<TimedSolves> solved);

  const System& system_;
  Options options_;
  double seconds_;
  std::vector<Record> rows_;
  bool has_sought_reference_ = false;
  std::optional<TimedSolves> reference_;
};

inline bool is_timed(const Record& trial) { return trial.number("seconds") > 0; }
inline bool has_factors(const Record& trial) { return trial.number("factor_entries") > 0; }
inline bool awaits_comparison(const Record& trial) { return trial.text("x_check") == "not_compared"; }
inline bool is_wrong(const Record& trial) {
  return trial.text("x_check") == "differs" || trial.text("x_check") == "not_converged";
}

Table trial_table(std::vector<Record> trials);

}  // namespace vpgcr::bench
