#include "vpgcr/gallery.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "backend/host/host_memory.hpp"
#include "backend/host/threads.hpp"
#include "matrices/gallery/assembly.hpp"
#include "matrices/gallery/definite_companion.hpp"
#include "matrices/gallery/media.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr {
namespace gallery {
namespace {

struct Problem {
  std::string_view name;
  AnyLinearSystem (*assemble)(const Mesh&, int threads);
  int entries_per_cell;
  std::size_t bytes_per_node;
  EdgeOrder order = EdgeOrder::first;
  MediumAt<EdgeMedium<Complex>> (*complex_medium)(const Mesh&) = nullptr;
};

/// The mesh, its numbering, A and b.
template <class Scalar>
constexpr std::size_t system_bytes_per_node(int rows, int entries) {
  return sizeof(Vec3) + sizeof(Index) + 1 + (rows + entries) * (sizeof(Index) + sizeof(Scalar));
}

template <class Scalar, auto Medium>
MediumAt<EdgeMedium<Scalar>> medium_on(const Mesh& mesh) {
  if constexpr (std::is_invocable_v<decltype(Medium), Vec3>) {
    return Medium;
  } else {
    return [n = mesh.cells_per_side()](const Vec3& p) { return Medium(p, n); };
  }
}

template <class Scalar, auto Medium, EdgeOrder Order = EdgeOrder::first>
constexpr Problem edge_problem(std::string_view name) {
  // A cell has four edges that lie in six tetrahedra, three that lie in four, and twelve faces.
  constexpr int edges = 7;
  constexpr bool is_first = Order == EdgeOrder::first;
  constexpr int rows = is_first ? edges : 2 * (edges + 12);
  constexpr int entries = is_first ? 4 * 19 + 3 * 13 : 2 * (4 * 74 + 3 * 50 + 12 * 32);
  constexpr std::size_t gradient_bytes = rows * sizeof(Index) + 2 * (sizeof(Index) + sizeof(double)) * edges;
  Problem problem{name,
                  [](const Mesh& mesh, int threads) -> AnyLinearSystem {
                    return assemble_edge_system(mesh, medium_on<Scalar, Medium>(mesh), Order, threads);
                  },
                  entries, system_bytes_per_node<Scalar>(rows, entries) + gradient_bytes + sizeof(Vec3),
                  Order};
  if constexpr (std::is_same_v<Scalar, Complex>) problem.complex_medium = medium_on<Scalar, Medium>;
  return problem;
}

template <NodalMedium (*Medium)(const Vec3&)>
constexpr Problem nodal_problem(std::string_view name) {
  constexpr int entries = 15;
  return {name,
          [](const Mesh& mesh, int threads) -> AnyLinearSystem {
            return assemble_nodal_system(mesh, Medium, threads);
          },
          entries, system_bytes_per_node<double>(1, entries)};
}

constexpr std::array problems{edge_problem<double, definite>("definite"),
                              edge_problem<double, magnet>("magnet"),
                              edge_problem<double, transient>("transient"),
                              edge_problem<Complex, eddy>("eddy"),
                              edge_problem<Complex, wave>("wave"),
                              nodal_problem<electrostatic>("electrostatic"),
                              edge_problem<double, magnet, EdgeOrder::second>("magnet2"),
                              edge_problem<double, transient, EdgeOrder::second>("transient2"),
                              edge_problem<Complex, eddy, EdgeOrder::second>("eddy2"),
                              edge_problem<Complex, open_region, EdgeOrder::second>("open2"),
                              edge_problem<Complex, cavity, EdgeOrder::second>("cavity2")};

const Problem& find_problem(std::string_view name) {
  std::string names;
  for (const Problem& problem : problems) {
    if (problem.name == name) return problem;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", problem.name);
  }
  throw Error(ErrorCode::invalid_option,
              fmt::format("unknown problem '{}'; write NAME:N with one of {}", name, names));
}

int parse_cells_per_side(const Problem& problem, std::string_view text) {
  const int largest =
      static_cast<int>(std::cbrt(1.0 * max_entries / problem.entries_per_cell)) / eighths * eighths;
  int n = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), n);
  const bool whole = !text.empty() && end == text.data() + text.size() && text.front() != '-';
  if (whole && (fault == std::errc::result_out_of_range || n > largest)) {
    throw Error(
        ErrorCode::invalid_option,
        fmt::format("{0}:{1} is too large: a matrix holds at most {2} entries, so the limit is {0}:{3}",
                    problem.name, text, max_entries, largest));
  }
  if (!whole || n == 0 || n % eighths != 0) {
    throw Error(ErrorCode::invalid_option,
                fmt::format("the problem needs a size N that is a positive multiple of 8, as in {}:32{}",
                            problem.name, text.empty() ? "" : fmt::format("; '{}' is not one", text)));
  }
  return n;
}

}  // namespace

CsrMatrix<double> definite_companion(std::string_view specification) {
  const std::size_t colon = specification.find(':');
  const Problem& problem = find_problem(specification.substr(0, colon));
  if (!problem.complex_medium)
    throw Error(ErrorCode::invalid_option, fmt::format("{} is not complex", problem.name));
  const Mesh mesh(parse_cells_per_side(problem, specification.substr(colon + 1)));
  const auto medium = problem.complex_medium(mesh);
  const auto size_at = [&](const Vec3& p) {
    return std::abs(medium(p).beta.real()) + std::abs(medium(p).beta.imag());
  };
  double largest = 0;
  for (int i = 0; i < eighths * eighths * eighths; ++i) {
    const auto centre = [](int eighth) { return (eighth % eighths + 0.5) / eighths; };
    largest = std::max(largest, size_at({centre(i), centre(i / eighths), centre(i / eighths / eighths)}));
  }
  const auto companion = [&](const Vec3& p) {
    return EdgeMedium<double>{.nu = medium(p).nu, .beta = std::max(size_at(p), 1e-6 * largest)};
  };
  return assemble_edge_system<double>(mesh, companion, problem.order, default_threads()).matrix;
}

}  // namespace gallery

std::vector<std::string> gallery_names() {
  std::vector<std::string> names;
  names.reserve(gallery::problems.size());
  for (const auto& problem : gallery::problems) names.emplace_back(problem.name);
  return names;
}

AnyLinearSystem gallery_system(std::string_view specification, int threads) {
  const std::size_t colon = specification.find(':');
  const auto& problem = gallery::find_problem(specification.substr(0, colon));
  const int n = gallery::parse_cells_per_side(
      problem, colon == std::string_view::npos ? std::string_view() : specification.substr(colon + 1));
  require_host_bytes(problem.bytes_per_node * (n + 1) * (n + 1) * (n + 1), specification);
  try {
    return problem.assemble(gallery::Mesh(n), threads > 0 ? threads : default_threads());
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::out_of_memory, fmt::format("{} does not fit in host memory", specification));
  }
}

}  // namespace vpgcr
