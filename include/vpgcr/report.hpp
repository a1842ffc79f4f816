#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vpgcr/options.hpp"

namespace vpgcr {

enum class Status { converged, iteration_limit, stagnated, breakdown, cancelled };

/// The likely cause of not converging.
enum class Reason {
  none,
  precision_limit,      ///< FP64 cannot hold an x with a smaller residual.
  incompatible_source,  ///< A is singular, and part of b is outside its range.
  inexact_data,         ///< A was rounded to too few digits before it reached the solver.
  inner_precision,      ///< The inner precision that was named is too low for this system.
  weak_preconditioner,
  too_few_iterations,
  interrupted,
  time_limit,
};

std::string_view to_string(Status status);
std::string_view to_string(Reason reason);

enum class Severity { info, warning };

/// An automatic choice or a warning.
struct Message {
  Severity severity = Severity::info;
  /// Such as "empty_rows". It keeps its meaning in later releases, while the text may change.
  std::string code{};
  /// A sentence or two. It names options as the command line does.
  std::string text{};
  /// The same with each option as `name` or `name=value`, in backticks, for `spell`.
  std::string pattern{};
};

/// How a front end writes an option. `value` is empty where none is meant.
using OptionSpelling = std::function<std::string(std::string_view name, std::string_view value)>;
std::string spell(const Message& message, const OptionSpelling& spelling);
std::string_view to_string(Severity severity);

/// One part of the inner solve: a solver, a level of multigrid, or factors.
struct LevelReport {
  std::string name{};
  std::int64_t rows = 0;
  std::int64_t entries = 0;
  Precision precision = Precision::automatic;
  /// Of its own matrices and vectors, without those of the parts below it.
  std::size_t bytes = 0;
  /// 0 for the outermost part. The others follow the part that calls them, one deeper.
  int depth = 0;
};

struct SetupPhase {
  std::string name{};
  double seconds = 0;
};

struct ColumnReport {
  Status status = Status::cancelled;
  Reason reason = Reason::none;
  double relative_residual = 0;
  int iterations = 0;
  std::optional<double> error_estimate{};
};

/// With several right-hand sides, status and residual are the worst column's, and the counts are totals.
struct Report {
  Status status = Status::cancelled;
  Reason reason = Reason::none;
  /// |b - A x| / |b|, recomputed in FP64 from the returned x.
  double relative_residual = 0;
  int iterations = 0;
  std::int64_t inner_iterations = 0;
  /// The relative residual after each outer step.
  std::vector<double> history{};
  std::int64_t rows = 0;
  std::int64_t entries = 0;
  std::string device{};
  Precision inner_precision = Precision::automatic;
  InnerSolver inner_solver = InnerSolver::automatic;
  Preconditioner preconditioner = Preconditioner::automatic;
  double upload_seconds = 0;
  double setup_seconds = 0;
  double solve_seconds = 0;
  std::size_t peak_bytes = 0;
  /// Each automatic choice and warning, as a sentence.
  std::vector<std::string> notes{};
  /// The card's or the processor's name.
  std::string device_name{};
  /// CPU threads; 0 on a GPU.
  int threads = 0;
  /// For each entry of `history`, the seconds since the solve began.
  std::vector<double> history_seconds{};
  /// Each right-hand side by itself. `history` holds their steps one column after another.
  std::vector<ColumnReport> columns{};
  /// The relative error of x in its worst part, in the largest entry. Empty without ground for an estimate.
  std::optional<double> error_estimate{};
  /// The parts of the method that the solve ended on.
  std::vector<LevelReport> levels{};
  /// They add up to `setup_seconds`. A GPU's work may count for a later phase, which waits for it.
  std::vector<SetupPhase> setup_phases{};
  /// The `notes`, one for one. A warning's note is its text after "Warning: ".
  std::vector<Message> messages{};
  /// What was found from A alone, such as "gradient".
  std::vector<std::string> recovered{};

  [[nodiscard]] bool converged() const { return status == Status::converged; }
};

struct Progress {
  int column = 0;
  int iterations = 0;
  std::int64_t inner_iterations = 0;
  double relative_residual = 0;
  /// No step has ended since the last call. The other fields repeat it, or are those of the start.
  bool waiting = false;
};

/// Called after each outer step, and once a second while a set-up or a step takes longer than that.
/// Returning false cancels the solve, which keeps the best x so far.
using Callback = std::function<bool(const Progress&)>;

}  // namespace vpgcr
