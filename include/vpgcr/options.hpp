#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace vpgcr {

/// What the matrices of the inner solve are stored in.
enum class Precision { automatic, fp64, fp32, fp16, bf16 };
enum class InnerSolver { automatic, none, jor, sor, cg, bicgstab, gmres };
enum class Preconditioner { automatic, none, jacobi, chebyshev, ilu, lu, amg, ams, direct, pmg };
/// Which part of a symmetric matrix is passed.
enum class Storage { full, upper, lower };
/// Whether the solver may do something when it sees fit.
enum class Permission { automatic, never };

/// docs/options.md explains each. An empty optional leaves the choice to the solver.
struct Options {
  double tolerance = 1e-8;
  double absolute_tolerance = 0;
  Precision inner_precision = Precision::automatic;
  InnerSolver inner_solver = InnerSolver::automatic;
  Preconditioner preconditioner = Preconditioner::automatic;
  std::string device = "auto";
  Storage storage = Storage::full;
  bool project_source = false;
  int max_iterations = 5000;
  std::optional<int> restart{};
  std::optional<double> inner_tolerance{};
  std::optional<int> inner_max_iterations{};
  std::optional<int> threads{};
  std::optional<double> relaxation_weight{};
  bool graphs = true;
  /// The most bytes to hold on the device (on the host, for the CPU).
  std::optional<double> memory_limit{};
  /// Starts each solve from the best combination of earlier solutions, which outlast `update`.
  bool reuse = false;
  /// Seconds for one call of `solve`, together with the set-up since the last one. Empty for no limit.
  std::optional<double> time_limit{};
  /// The components of a nodal vector in the interpolation: 2 or 3.
  std::optional<int> dimension{};
  /// Whether the automatic choice may factor the whole matrix.
  Permission direct = Permission::automatic;
  /// Whether to find the gradient, and other structure, from A when it is not given.
  Permission recover = Permission::automatic;
};

struct OptionInfo {
  std::string_view name;        ///< As the member of Options.
  std::string_view short_name;  ///< Or empty.
  std::string_view values;      ///< Such as "auto|fp64|fp32", "NUMBER" or "true|false".
  std::string_view description;
};

/// Every option. All front ends take their names from here.
std::span<const OptionInfo> option_table();

/// Sets an option from text. Hyphens count as underscores in `name`. An unknown name or value throws.
void set_option(Options& options, std::string_view name, std::string_view value);
std::string get_option(const Options& options, std::string_view name);

std::string_view to_string(Precision precision);
std::string_view to_string(InnerSolver solver);
std::string_view to_string(Preconditioner preconditioner);
std::string_view to_string(Storage storage);
std::string_view to_string(Permission permission);

}  // namespace vpgcr
