#include "api/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <variant>

#include "vpgcr/error.hpp"
#include "vpgcr/report.hpp"

namespace vpgcr {
namespace {

// The names of an enumeration's values, in its order.
constexpr std::string_view names_of(Precision) { return "auto|fp64|fp32|fp16|bf16"; }
constexpr std::string_view names_of(InnerSolver) { return "auto|none|jor|sor|cg|bicgstab|gmres"; }
constexpr std::string_view names_of(Preconditioner) {
  return "auto|none|jacobi|chebyshev|ilu|lu|amg|ams|direct|pmg";
}
constexpr std::string_view names_of(Storage) { return "full|upper|lower"; }
constexpr std::string_view names_of(Permission) { return "auto|never"; }
constexpr std::string_view names_of(Severity) { return "info|warning"; }
constexpr std::string_view names_of(Status) {
  return "converged|iteration_limit|stagnated|breakdown|cancelled";
}
constexpr std::string_view names_of(Reason) {
  return "none|precision_limit|incompatible_source|inexact_data|inner_precision|weak_preconditioner|"
         "too_few_iterations|interrupted|time_limit";
}

/// Empty for a value that the enumeration does not have.
template <class Enum>
std::string_view name_of(Enum value) {
  std::string_view names = names_of(value);
  for (int skipped = 0; skipped != static_cast<int>(value); ++skipped) {
    const std::size_t bar = names.find('|');
    if (bar == std::string_view::npos) return {};
    names.remove_prefix(bar + 1);
  }
  return names.substr(0, names.find('|'));
}

using Member = std::variant<double Options::*, int Options::*, bool Options::*, std::string Options::*,
                            std::optional<int> Options::*, std::optional<double> Options::*,
                            Precision Options::*, InnerSolver Options::*, Preconditioner Options::*,
                            Storage Options::*, Permission Options::*>;

struct Entry {
  OptionInfo info;
  Member member;
  double lowest = 0;
  double highest = 0;
};

constexpr double many = 2e9;
constexpr std::array entries{
    Entry{{"tolerance", "tol", "NUMBER", "Ends the solve when |b - A x| <= this times |b|"},
          &Options::tolerance,
          0,
          1},
    Entry{{"absolute_tolerance", "", "NUMBER", "Ends the solve when |b - A x| <= this"},
          &Options::absolute_tolerance,
          0,
          1e300},
    Entry{
        {"inner_precision", "inner", names_of(Precision{}), "What the inner solve's matrices are stored in"},
        &Options::inner_precision},
    Entry{{"inner_solver", "", names_of(InnerSolver{}),
           "The inner solver; none applies the preconditioner once"},
          &Options::inner_solver},
    Entry{{"preconditioner", "", names_of(Preconditioner{}), "The inner solver's preconditioner"},
          &Options::preconditioner},
    Entry{{"device", "", "auto|cpu|cuda|cuda:N", "Where to solve"}, &Options::device},
    Entry{{"storage", "", names_of(Storage{}), "Which part of a symmetric matrix is passed"},
          &Options::storage},
    Entry{{"project_source", "", "true|false",
           "Removes from b what a singular system cannot meet; needs the gradient"},
          &Options::project_source},
    Entry{{"max_iterations", "", "COUNT", "The most outer steps for each right-hand side"},
          &Options::max_iterations,
          0,
          many},
    Entry{{"restart", "", "auto|COUNT", "Outer steps between restarts"}, &Options::restart, 1, 10000},
    Entry{{"inner_tolerance", "", "auto|NUMBER", "The relative residual that ends an inner solve"},
          &Options::inner_tolerance,
          0,
          1},
    Entry{{"inner_max_iterations", "", "auto|COUNT", "The most steps of an inner solve"},
          &Options::inner_max_iterations,
          1,
          many},
    Entry{{"threads", "", "auto|COUNT", "CPU threads"}, &Options::threads, 1, 1024},
    Entry{{"relaxation_weight", "", "auto|NUMBER", "The weight of jor and sor"},
          &Options::relaxation_weight,
          1e-6,
          2},
    Entry{{"graphs", "", "true|false", "Runs the inner solve as CUDA graphs"}, &Options::graphs},
    Entry{{"memory_limit", "", "auto|BYTES", "The most memory to hold on the device"},
          &Options::memory_limit,
          1,
          1e300},
    Entry{{"reuse", "", "true|false", "Starts each solve from the best combination of earlier solutions"},
          &Options::reuse},
    Entry{{"time_limit", "", "none|SECONDS", "Ends set-up and solve after this long, with the best x"},
          &Options::time_limit,
          0,
          1e9},
    Entry{{"dimension", "", "auto|2|3", "The components of a nodal vector in the interpolation"},
          &Options::dimension,
          2,
          3},
    Entry{{"direct", "", names_of(Permission{}), "Whether the automatic choice may factor the whole matrix"},
          &Options::direct},
    Entry{{"recover", "", names_of(Permission{}), "Whether to find the gradient and other structure from A"},
          &Options::recover},
};

[[noreturn]] void refuse(const std::string& message) { throw Error(ErrorCode::invalid_option, message); }

const Entry& entry_named(std::string_view name) {
  std::string wanted(name);
  std::replace(wanted.begin(), wanted.end(), '-', '_');
  std::string known;
  for (const Entry& entry : entries) {
    if (wanted == entry.info.name || (!wanted.empty() && wanted == entry.info.short_name)) return entry;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", entry.info.name);
  }
  refuse(fmt::format("there is no option '{}'; the options are {}", name, known));
}

/// The word for an option that is not set, which is the first of its values.
std::string_view unset(const Entry& entry) {
  return entry.info.values.substr(0, entry.info.values.find('|'));
}

template <class T>
bool parse(std::string_view text, T& value) {
  if constexpr (std::is_enum_v<T>) {
    for (int i = 0; !name_of(value = static_cast<T>(i)).empty(); ++i) {
      if (name_of(value) == text) return true;
    }
    return false;
  } else if constexpr (std::is_same_v<T, bool>) {
    value = text == "true" || text == "1";
    return value || text == "false" || text == "0";
  } else if constexpr (std::is_arithmetic_v<T>) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc() && end == text.end();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = text;
    return true;
  } else {
    value.reset();
    return text == "auto" || parse(text, value.emplace());
  }
}

template <class T>
std::string as_text(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(value));
  } else if constexpr (requires { value.has_value(); }) {
    return value ? as_text(*value) : "auto";
  } else {
    return fmt::format("{}", value);
  }
}

bool is_device(std::string_view text) {
  int ordinal = 0;
  return text == "auto" || text == "cpu" || text == "cuda" ||
         (text.starts_with("cuda:") && parse(text.substr(5), ordinal) && ordinal >= 0);
}

[[noreturn]] void refuse_value(const Entry& entry, std::string_view text) {
  const std::string range =
      entry.highest > 0 ? fmt::format(", from {:g} to {:g}", entry.lowest, entry.highest) : "";
  refuse(fmt::format("the option {} cannot be '{}'; it takes {}{}", entry.info.name, text, entry.info.values,
                     range));
}

template <class T>
void check_value(const Entry& entry, const T& value) {
  bool valid = true;
  if constexpr (std::is_enum_v<T>) {
    valid = !name_of(value).empty();
  } else if constexpr (std::is_same_v<T, std::string>) {
    valid = is_device(value);
  } else if constexpr (requires { value.has_value(); }) {
    if (value) check_value(entry, *value);
  } else if constexpr (!std::is_same_v<T, bool>) {
    valid = value >= entry.lowest && value <= entry.highest;
  }
  if (!valid) refuse_value(entry, as_text(value));
}

}  // namespace

std::span<const OptionInfo> option_table() {
  static constexpr auto table = [] {
    std::array<OptionInfo, entries.size()> infos{};
    std::transform(entries.begin(), entries.end(), infos.begin(),
                   [](const Entry& entry) { return entry.info; });
    return infos;
  }();
  return table;
}

void set_option(Options& options, std::string_view name, std::string_view value) {
  const Entry& entry = entry_named(name);
  std::visit(
      [&](auto member) {
        auto parsed = options.*member;
        if (!parse(value == "none" && unset(entry) == value ? "auto" : value, parsed))
          refuse_value(entry, value);
        check_value(entry, parsed);
        options.*member = parsed;
      },
      entry.member);
}

std::string get_option(const Options& options, std::string_view name) {
  const Entry& entry = entry_named(name);
  const std::string text = std::visit([&](auto member) { return as_text(options.*member); }, entry.member);
  return text == "auto" ? std::string(unset(entry)) : text;
}

void validate(const Options& options) {
  for (const Entry& entry : entries)
    std::visit([&](auto member) { check_value(entry, options.*member); }, entry.member);
  const bool stationary =
      options.inner_solver == InnerSolver::jor || options.inner_solver == InnerSolver::sor;
  if (stationary && options.preconditioner != Preconditioner::automatic &&
      options.preconditioner != Preconditioner::jacobi && options.preconditioner != Preconditioner::none) {
    refuse(fmt::format("the inner solver {} uses the diagonal, and cannot take the preconditioner {}",
                       name_of(options.inner_solver), name_of(options.preconditioner)));
  }
  if (options.preconditioner == Preconditioner::lu && options.inner_precision != Precision::automatic &&
      options.inner_precision != Precision::fp64) {
    refuse(fmt::format("the preconditioner lu works in fp64, not in {}", name_of(options.inner_precision)));
  }
}

void validate_change(const Options& before, const Options& after) {
  validate(after);
  constexpr std::array<std::string_view, 5> changeable{"tolerance", "absolute_tolerance", "max_iterations",
                                                       "reuse", "time_limit"};
  for (const Entry& entry : entries) {
    const bool same = std::visit([&](auto member) { return before.*member == after.*member; }, entry.member);
    if (same || std::find(changeable.begin(), changeable.end(), entry.info.name) != changeable.end())
      continue;
    refuse(fmt::format("the option {} is chosen when a solver is created; only {} can change later",
                       entry.info.name, fmt::join(changeable, ", ")));
  }
}

std::string_view to_string(Precision precision) { return name_of(precision); }
std::string_view to_string(InnerSolver solver) { return name_of(solver); }
std::string_view to_string(Preconditioner preconditioner) { return name_of(preconditioner); }
std::string_view to_string(Storage storage) { return name_of(storage); }
std::string_view to_string(Permission permission) { return name_of(permission); }
std::string_view to_string(Severity severity) { return name_of(severity); }
std::string_view to_string(Status status) { return name_of(status); }
std::string_view to_string(Reason reason) { return name_of(reason); }

}  // namespace vpgcr
