#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "backend/host/host_memory.hpp"
#include "cli/commands.hpp"
#include "cli/convergence_chart.hpp"
#include "cli/output.hpp"
#include "cli/samples.hpp"
#include "cli/signals.hpp"
#include "cli/text_file.hpp"
#include "vpgcr/io.hpp"

namespace vpgcr::cli {
namespace {

std::vector<std::size_t> column_starts(const Report& report) {
  std::vector<std::size_t> starts;
  std::size_t steps = 0;
  for (const ColumnReport& column : report.columns) {
    if (column.iterations > 0) starts.push_back(steps);
    steps += column.iterations;
  }
  return starts;
}

/// Whether the solve was cut off with nothing to show, so that an earlier x is worth more than its own.
template <class Scalar>
bool never_started(const Report& report, const LoadedSystem<Scalar>& system, const std::vector<Scalar>& x) {
  if (report.status != Status::cancelled) return false;
  if (report.iterations == 0) return true;
  return system.guess ? x == system.guess->values
                      : std::all_of(x.begin(), x.end(), [](Scalar value) { return value == Scalar{}; });
}

/// The first run pays for loading kernels and growing the memory pool, so it counts only if it is alone.
void take_median_times(const std::vector<Report>& runs, Report& report) {
  for (double Report::*const time :
       {&Report::upload_seconds, &Report::setup_seconds, &Report::solve_seconds}) {
    Samples samples;
    for (std::size_t run = runs.size() > 1 ? 1 : 0; run < runs.size(); ++run) {
      samples.seconds.push_back(runs[run].*time);
    }
    report.*time = samples.median();
  }
  // The shares are those of the last run, and the sum is the median.
  report.setup_phases = runs.back().setup_phases;
  double sum = 0;
  for (const SetupPhase& phase : report.setup_phases) sum += phase.seconds;
  for (SetupPhase& phase : report.setup_phases) phase.seconds *= report.setup_seconds / sum;
}

template <class Scalar>
void solve(const LoadedSystem<Scalar>& system, const SolveArguments& arguments, ProgressLine& line,
           SolveSummary& summary) {
  Options options = arguments.options;
  options.storage = system.storage;
  Solver<Scalar> solver(options);
  summary.columns = system.rhs.columns;
  std::vector<Report> runs;
  solver.set_callback([&](const Progress& progress) {
    if (progress.iterations > 0) line.show(progress, summary.columns);
    return true;
  });
  const CancelOnSignal on_signal([&] { solver.cancel(); });

  require_host_bytes(system.rhs.values.size() * sizeof(Scalar) * (arguments.repeat > 1 ? 2 : 1),
                     "the solution");
  DenseMatrix<Scalar> solution{system.rhs.rows, system.rhs.columns};
  bool same_bits = true;
  for (int run = 0; run < arguments.repeat; ++run) {
    line.show("setting up");
    solver.compute(system.matrix.view(), system.auxiliary());
    line.show("solving");
    std::vector<Scalar> x =
        system.guess ? system.guess->values : std::vector<Scalar>(system.rhs.values.size());
    const Report& report =
        system.guess ? solver.solve_with_guess(system.rhs.values, x) : solver.solve(system.rhs.values, x);
    const bool cancelled = report.status == Status::cancelled;
    if (cancelled) record_cancelled_solve();
    if (run == 0 || !cancelled) runs.push_back(report);
    if (run == 0) {
      solution.values = std::move(x);
    } else if (!cancelled) {
      same_bits = same_bits && report.history == runs[0].history &&
                  std::memcmp(x.data(), solution.values.data(), x.size() * sizeof(Scalar)) == 0;
    }
    if (cancelled) break;
  }

  Report& report = summary.report = runs.front();
  take_median_times(runs, report);
  summary.column_starts = column_starts(report);
  // Those on the input come first.
  for (const Message& message : system.messages) add_message(report, message);
  std::ranges::rotate(report.notes, report.notes.end() - std::ssize(system.messages));
  std::ranges::rotate(report.messages, report.messages.end() - std::ssize(system.messages));
  if (runs.size() > 1) summary.reproducible = same_bits;
  const bool may_vary = std::ranges::count(report.messages, "varying_bits", &Message::code) > 0;
  if (!same_bits && !may_vary) {
    add_message(report, warning("repeats_differ",
                                "the repeats gave different bits, which rounding cannot cause. "
                                "Suspect the hardware."));
  }
  if (arguments.output.empty()) return;
  if (never_started(report, system, solution.values) && std::filesystem::is_regular_file(arguments.output)) {
    add_message(report,
                plain_info("output_kept",
                           fmt::format("The solve was ended before it had an x, so {} was left as it was.",
                                       arguments.output)));
    return;
  }
  line.show("writing");
  const Stopwatch watch;
  write_dense(arguments.output, solution.view());
  summary.write_seconds = watch.seconds();
  summary.output = arguments.output;
}

}  // namespace

ExitStatus solve_command(const SolveArguments& arguments) {
  // All that can be refused without the matrix is refused before it is read. This also keeps the card open.
  const Solver<double> checked(arguments.options);
  if (!arguments.output.empty()) check_dense_output(arguments.output);
  if (!arguments.plot.empty()) {
    if (!arguments.plot.ends_with(".svg"))
      throw Error(ErrorCode::invalid_option, "--plot draws SVG, so its file must end in .svg");
    check_writable(arguments.plot);
  }

  SolveSummary summary;
  {
    ProgressLine line;
    line.show(arguments.source.problem.empty() ? "reading" : "assembling");
    const Stopwatch watch;
    const AnyLoadedSystem system = load_system(arguments.source, arguments.options);
    summary.read_seconds = watch.seconds();
    std::visit([&](const auto& loaded) { solve(loaded, arguments, line, summary); }, system);
  }
  if (!arguments.plot.empty()) {
    write_file(arguments.plot, convergence_chart(arguments.source.name(), summary.report,
                                                 arguments.options.tolerance, summary.column_starts));
  }
  if (arguments.json) {
    print_json(summary);
  } else {
    print_text(summary, arguments.verbose);
  }
  return summary.report.converged() ? done : not_converged;
}

}  // namespace vpgcr::cli
