#include "cli/output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "backend/host/host_memory.hpp"
#include "vpgcr/setup_table.hpp"
#include "vpgcr/solver.hpp"

namespace vpgcr::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int json_format_version = 1;

void print(Json object) {
  object["format_version"] = json_format_version;
  object["vpgcr_version"] = version();
  // A file name need not be UTF-8.
  fmt::print("{}\n", object.dump(2, ' ', false, Json::error_handler_t::replace));
}

std::string duration(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

Json number_or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

template <class Outcome>
Json reason_of(const Outcome& outcome) {
  return outcome.status == Status::converged ? Json() : Json(to_string(outcome.reason));
}

Json columns_of(const Report& report) {
  Json columns = Json::array();
  for (const ColumnReport& column : report.columns) {
    columns.push_back({{"status", to_string(column.status)},
                       {"reason", reason_of(column)},
                       {"relative_residual", column.relative_residual},
                       {"error_estimate", number_or_null(column.error_estimate)},
                       {"iterations", column.iterations}});
  }
  return columns;
}

}  // namespace

void print_text(const SolveSummary& summary, bool verbose) {
  const Report& report = summary.report;
  const auto line = [](std::string_view label, const std::string& text) {
    fmt::print("{:<10}{}\n", label, text);
  };
  line("Status", report.converged() ? "converged"
                                    : fmt::format("NOT CONVERGED: {} ({})", to_string(report.status),
                                                  to_string(report.reason)));
  line("Residual",
       fmt::format("{:.2e} of |b|, recomputed in FP64{}", report.relative_residual,
                   summary.columns > 1 ? fmt::format("; the worst of {} columns", summary.columns) : ""));
  if (report.error_estimate)
    line("Error", fmt::format("about {:.0e} of x, estimated for its worst part", *report.error_estimate));
  line("System", fmt::format("{} rows, {} entries", report.rows, report.entries));
  line("Steps", fmt::format("{} outer, {} inner", report.iterations, report.inner_iterations));
  line("Method",
       fmt::format("inner solver {}, preconditioner {}, precision {}", to_string(report.inner_solver),
                   to_string(report.preconditioner), to_string(report.inner_precision)));
  if (!report.recovered.empty())
    line("Recovered", fmt::format("{}, from A alone", fmt::join(report.recovered, ", ")));
  line("Device", fmt::format("{} ({}{}), {} at the peak", report.device, report.device_name,
                             report.threads > 0 ? fmt::format(", threads: {}", report.threads) : "",
                             format_bytes(report.peak_bytes)));
  line("Time", fmt::format("input {}, upload {}, set-up {}, solve {}{}", duration(summary.read_seconds),
                           duration(report.upload_seconds), duration(report.setup_seconds),
                           duration(report.solve_seconds),
                           summary.output.empty() ? "" : ", output " + duration(summary.write_seconds)));
  if (summary.reproducible) line("Repeats", *summary.reproducible ? "all gave the same bits" : "DIFFERED");
  if (!summary.output.empty()) line("Solution", summary.output);
  for (const std::string& note : report.notes) line("Note", note);
  if (verbose) fmt::print("\n{}", setup_table(report));
}

void print_json(const SolveSummary& summary) {
  const Report& report = summary.report;
  Json object{{"status", to_string(report.status)},
              {"reason", reason_of(report)},
              {"relative_residual", report.relative_residual},
              {"error_estimate", number_or_null(report.error_estimate)},
              {"iterations", report.iterations},
              {"inner_iterations", report.inner_iterations},
              {"history", report.history},
              {"rows", report.rows},
              {"entries", report.entries},
              {"right_hand_sides", summary.columns},
              {"columns", columns_of(report)},
              {"device", report.device},
              {"device_name", report.device_name},
              {"threads", report.threads},
              {"inner_precision", to_string(report.inner_precision)},
              {"inner_solver", to_string(report.inner_solver)},
              {"preconditioner", to_string(report.preconditioner)},
              {"read_seconds", summary.read_seconds},
              {"upload_seconds", report.upload_seconds},
              {"setup_seconds", report.setup_seconds},
              {"solve_seconds", report.solve_seconds},
              {"peak_bytes", report.peak_bytes},
              {"notes", report.notes},
              {"messages", Json::array()},
              {"levels", Json::array()},
              {"setup_phases", Json::object()},
              {"recovered", report.recovered}};
  for (const Message& message : report.messages) {
    object["messages"].push_back(
        {{"severity", to_string(message.severity)}, {"code", message.code}, {"text", message.text}});
  }
  for (const LevelReport& level : report.levels) {
    object["levels"].push_back({{"name", level.name},
                                {"rows", level.rows},
                                {"entries", level.entries},
                                {"precision", to_string(level.precision)},
                                {"bytes", level.bytes},
                                {"depth", level.depth}});
  }
  for (const SetupPhase& phase : report.setup_phases) object["setup_phases"][phase.name] = phase.seconds;
  if (summary.reproducible) object["reproducible"] = *summary.reproducible;
  print(std::move(object));
}

void print_generated_json(const std::string& problem, std::int64_t rows, std::int64_t entries,
                          const std::vector<std::string>& files) {
  print({{"problem", problem}, {"rows", rows}, {"entries", entries}, {"files", files}});
}

void print_error_json(const std::string& message, int exit_status) {
  print({{"error", message}, {"exit_status", exit_status}});
}

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

void ProgressLine::show(const std::string& text) const {
  if (on_terminal_) std::fprintf(stderr, "\r\033[K%s", text.c_str());
}

void ProgressLine::show(const Progress& progress, int columns) {
  if (since_shown_.seconds() < 0.1) return;
  since_shown_.lap();
  show(fmt::format("{}step {} ({} inner), residual {:.2e}",
                   columns > 1 ? fmt::format("column {} of {}, ", progress.column + 1, columns) : "",
                   progress.iterations, progress.inner_iterations, progress.relative_residual));
}

}  // namespace vpgcr::cli
