// vpgcr-peers is a program of its own, so that vpgcr itself never depends on hypre or MPI.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "bench/cli/results_output.hpp"
#include "bench/hardware/machine.hpp"
#include "bench/peers/peers.hpp"
#include "bench/peers/shuffle.hpp"
#include "cli/system_source.hpp"
#include "matrices/gallery/definite_companion.hpp"

namespace vpgcr::bench {
namespace {

struct Arguments : cli::ResultsOutput {
  std::vector<std::string> systems;
  PeerSettings settings;
  bool shuffled = false;
  bool matrix_only = false;
};

cli::SystemSource source_named(const std::string& name) {
  if (!std::filesystem::is_directory(name)) return {.problem = name};
  const auto find = [&](const std::string& stem) -> std::string {
    for (const char* ending : {".npz", ".npy", ".mtx", ".mtx.gz"}) {
      if (const auto path = std::filesystem::path(name) / (stem + ending); exists(path)) return path;
    }
    return "";
  };
  if (find("A").empty())
    throw Error(ErrorCode::invalid_input, fmt::format("{}: has no A.mtx or A.npz", name));
  return {.matrix = find("A"),
          .rhs = find("b"),
          .transfers = {{"gradient", find("G")}, {"interpolation", find("Pi")}},
          .coordinates = find("xyz")};
}

void run(const Arguments& arguments) {
  arguments.check();
  Results results{"peers", "vpgcr and its peers", describe_machine(chosen_gpu(arguments.settings.options))};
  results.settings = {{"tolerance", arguments.settings.options.tolerance},
                      {"repeats", arguments.settings.repeats},
                      {"shuffled", arguments.shuffled},
                      {"matrix_only", arguments.matrix_only}};
  std::vector<Record> rows;
  for (const std::string& name : arguments.systems) {
    const cli::SystemSource source = source_named(name);
    cli::AnyLoadedSystem loaded = cli::load_system(source, arguments.settings.options);
    std::optional<CsrMatrix<double>> companion;
    if (loaded.index() == 1 && !source.problem.empty() && !arguments.shuffled && !arguments.matrix_only) {
      companion = gallery::definite_companion(name);
    }
    const auto compare = [&]<class Scalar>(LinearSystem<Scalar>& system) {
      if (system.rhs.columns != 1)
        throw Error(ErrorCode::invalid_input, fmt::format("{}: b must have one column", name));
      if (arguments.matrix_only) system = {std::move(system.matrix), std::move(system.rhs)};
      if (arguments.shuffled) shuffle(system);
      return compare_with_peers(name, system, companion ? &*companion : nullptr, arguments.settings,
                                cli::show_stage, results.notes);
    };
    for (Record& row : std::visit(compare, loaded)) rows.push_back(std::move(row));
  }
  results.tables = {peer_table(std::move(rows))};
  arguments.emit(results);
}

int parse_and_run(int argc, char** argv) {
  CLI::App app(
      "Runs vpgcr, hypre, Jacobi-CG and a direct solver on the same systems, each to the same true residual.",
      "vpgcr-peers");
  Arguments arguments;
  PeerSettings& settings = arguments.settings;
  app.add_option("systems", arguments.systems, "NAME:N, or a folder with A, b, G, and xyz or Pi")->required();
  for (const char* name : {"device", "threads", "tolerance"}) {
    const auto set = [&settings, name](const std::string& value) {
      set_option(settings.options, name, value);
    };
    app.add_option_function<std::string>(fmt::format("--{}", name), set, "As for vpgcr solve");
  }
  std::vector<std::string> precisions;
  app.add_option("--inner", precisions, "Also runs vpgcr in these inner precisions")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--repeat", settings.repeats, "Timed runs of each, after one to warm up")
      ->check(CLI::Range(1, 1000));
  app.add_option("--cg-steps", settings.cg_steps, "The limit of Jacobi-CG; 0 leaves it out")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--hypre,!--no-hypre", settings.with_hypre, "Runs hypre, if it was found");
  app.add_flag("--direct-solver", settings.with_direct, "Runs cuDSS on a GPU, or MUMPS on the CPU, in FP64");
  app.add_flag("--matrix-only", arguments.matrix_only, "Withholds the gradient and the coordinates");
  app.add_flag("--shuffle", arguments.shuffled, "Renumbers the unknowns at random");
  app.add_flag("--json", arguments.json, "Prints JSON");
  app.add_flag("--csv", arguments.csv, "Prints CSV");
  app.add_option("-o,--output", arguments.output, "Also saves the results, as .json or .csv");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  for (const std::string& precision : precisions) {
    Options parsed;
    set_option(parsed, "inner_precision", precision);
    settings.precisions.push_back(parsed.inner_precision);
  }
  run(arguments);
  return 0;
}

}  // namespace
}  // namespace vpgcr::bench

int main(int argc, char** argv) {
  try {
    return vpgcr::bench::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "vpgcr-peers: %s\n", error.what());
    const auto* own = dynamic_cast<const vpgcr::Error*>(&error);
    return own && own->code() >= vpgcr::ErrorCode::no_device ? 3 : 2;
  }
}
