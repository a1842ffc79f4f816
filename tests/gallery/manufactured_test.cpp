// The gallery's assembly, given a source whose exact field is known, must approach it at the element's order.
#include <gtest/gtest.h>

#include <map>
#include <numbers>
#include <utility>

#include "matrices/gallery/assembly.hpp"
#include "tests/gallery/algebra.hpp"

namespace vpgcr::test {
namespace {

using namespace gallery;
using Complex = std::complex<double>;
using std::numbers::pi;

Vec3 sines(const Vec3& p) { return {std::sin(pi * p.x), std::sin(pi * p.y), std::sin(pi * p.z)}; }
Vec3 cosines(const Vec3& p) { return {std::cos(pi * p.x), std::cos(pi * p.y), std::cos(pi * p.z)}; }

/// Zero on the walls; minus its Laplacian is 3 pi^2 times itself.
double bump(const Vec3& p) {
  const Vec3 s = sines(p);
  return s.x * s.y * s.z;
}

Vec3 bump_gradient(const Vec3& p) {
  const Vec3 s = sines(p);
  const Vec3 c = cosines(p);
  return pi * Vec3{c.x * s.y * s.z, s.x * c.y * s.z, s.x * s.y * c.z};
}

/// Normal to the walls; its curl curl is 2 pi^2 times itself.
Vec3 swirl(const Vec3& p) {
  const Vec3 s = sines(p);
  return {s.y * s.z, s.z * s.x, s.x * s.y};
}

Vec3 swirl_curl(const Vec3& p) {
  const Vec3 s = sines(p);
  const Vec3 c = cosines(p);
  return pi * Vec3{s.x * (c.y - c.z), s.y * (c.z - c.x), s.z * (c.x - c.y)};
}

/// Conjugate gradients with Jacobi, unconjugated for a complex symmetric matrix.
template <class Scalar>
std::vector<Scalar> solve(const LinearSystem<Scalar>& system) {
  std::vector<Scalar> r = system.rhs.values;
  std::vector<Scalar> inverse_diagonal(r.size());
  for_each_entry(system.matrix, [&](Index row, Index column, Scalar value) {
    if (row == column) inverse_diagonal[row] = 1.0 / value;
  });
  std::vector<Scalar> x(r.size());
  std::vector<Scalar> z(r.size());
  std::vector<Scalar> p(r.size());
  Scalar rho = 1;
  const double target = 1e-6 * largest(r);
  for (int step = 0; step < 5000 && largest(r) > target; ++step) {
    for (std::size_t i = 0; i < x.size(); ++i) z[i] = inverse_diagonal[i] * r[i];
    const Scalar last_rho = std::exchange(rho, bilinear(r, z));
    const Scalar beta = rho / last_rho;
    for (std::size_t i = 0; i < x.size(); ++i) p[i] = z[i] + beta * p[i];
    const std::vector<Scalar> q = multiply(system.matrix, p);
    const Scalar alpha = rho / bilinear(p, q);
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    }
  }
  EXPECT_LE(largest(r), target);
  return x;
}

struct QuadraturePoint {
  std::array<Index, 4> nodes;
  std::array<Vec3, 4> gradients;
  std::array<double, 4> barycentric;
  Vec3 position;
  double weight;
};

/// L2 norms of the error in a field and in its derivative.
struct Errors {
  double field = 0;
  double derivative = 0;
};

/// Keast's eleven points and their weights, which are exact to degree 4, as the square of a quadratic needs.
std::vector<std::pair<std::array<double, 4>, double>> quadrature_rule() {
  std::vector<std::pair<std::array<double, 4>, double>> rule;
  const auto add_permutations = [&](std::array<double, 4> ascending, double weight) {
    do {
      rule.emplace_back(ascending, weight);
    } while (std::next_permutation(ascending.begin(), ascending.end()));
  };
  const double low = (1 - std::sqrt(5.0 / 14)) / 4;
  add_permutations({0.25, 0.25, 0.25, 0.25}, -148.0 / 1875);
  add_permutations({1.0 / 14, 1.0 / 14, 1.0 / 14, 11.0 / 14}, 343.0 / 7500);
  add_permutations({low, low, 0.5 - low, 0.5 - low}, 56.0 / 375);
  return rule;
}

template <class Visit>
void for_each_point(const Mesh& mesh, Visit visit) {
  const auto rule = quadrature_rule();
  const int n = mesh.cells_per_side();
  for (int number = 0; number < n * n * n; ++number) {
    const GridPoint cell{number / n / n, number / n % n, number % n};
    for (const TetrahedronCorners& corners : cell_tetrahedra) {
      const Tetrahedron tetrahedron = mesh.tetrahedron(cell, corners);
      for (const auto& [barycentric, weight] : rule) {
        QuadraturePoint point{{}, tetrahedron.gradients, barycentric, {}, weight * tetrahedron.volume};
        for (int k = 0; k < 4; ++k) {
          point.nodes[k] = mesh.node(corner_of(cell, corners[k]));
          point.position = point.position + point.barycentric[k] * mesh.position(point.nodes[k]);
        }
        visit(point);
      }
    }
  }
}

/// squared_errors(point) gives the integrands.
template <class SquaredErrors>
Errors integrate(const Mesh& mesh, SquaredErrors squared_errors) {
  Errors sum;
  for_each_point(mesh, [&](const QuadraturePoint& point) {
    const Errors squared = squared_errors(point);
    sum.field += point.weight * squared.field;
    sum.derivative += point.weight * squared.derivative;
  });
  return {std::sqrt(sum.field), std::sqrt(sum.derivative)};
}

/// `scale` times the solution should be the real field `exact`, whose curl is that of the swirl.
template <class Scalar>
Errors edge_errors(int n, const MediumAt<EdgeMedium<Scalar>>& medium_at, Scalar scale,
                   Vec3 (*exact)(const Vec3&)) {
  const Mesh mesh(n);
  const LinearSystem<Scalar> system = assemble_edge_system(mesh, medium_at, EdgeOrder::first, 2);
  const std::vector<Scalar> x = solve(system);
  std::map<std::pair<Index, Index>, double> circulations;
  for (std::size_t edge = 0; edge < x.size(); ++edge) {
    const Index* const ends = &system.gradient->column_indices[2 * edge];
    circulations[{ends[0], ends[1]}] = std::real(scale * x[edge]);
  }
  return integrate(mesh, [&](const QuadraturePoint& point) {
    const auto& g = point.gradients;
    Vec3 error = exact(point.position);
    Vec3 curl_error = swirl_curl(point.position);
    for (int j = 1; j < 4; ++j) {
      for (int i = 0; i < j; ++i) {
        const double circulation = circulations[{point.nodes[i], point.nodes[j]}];
        error = error - circulation * (point.barycentric[i] * g[j] - point.barycentric[j] * g[i]);
        curl_error = curl_error - 2 * circulation * cross(g[i], g[j]);
      }
    }
    return Errors{dot(error, error), dot(curl_error, curl_error)};
  });
}

/// The functions of second order, numbered as docs/gallery.md says, without the assembly's help.
class SecondOrderBasis {
 public:
  explicit SecondOrderBasis(const Mesh& mesh) {
    for_each_point(mesh, [&](const QuadraturePoint& point) {
      for_each_function(point, [&](const Name& name, const Vec3&, const Vec3&) {
        const GridPoint low = mesh.grid_point(name[1]);
        const GridPoint high = mesh.grid_point(name[3]);
        const auto in_wall = [&](int axis) {
          return low[axis] == high[axis] && low[axis] % mesh.cells_per_side() == 0;
        };
        if (!in_wall(0) && !in_wall(1) && !in_wall(2)) numbers_[name] = 0;
      });
    });
    Index count = 0;
    for (auto& [name, number] : numbers_) number = count++;
  }

  /// Calls visit(unknown, value, curl).
  template <class Visit>
  void evaluate(const QuadraturePoint& point, Visit visit) const {
    for_each_function(point, [&](const Name& name, const Vec3& value, const Vec3& curl) {
      if (const auto found = numbers_.find(name); found != numbers_.end()) visit(found->second, value, curl);
    });
  }

 private:
  /// The family, three nodes (an edge repeats its first), and which of a face's two functions it is.
  using Name = std::array<Index, 5>;

  template <class Visit>
  static void for_each_function(const QuadraturePoint& point, Visit visit) {
    const auto& node = point.nodes;
    const auto& g = point.gradients;
    const auto& l = point.barycentric;
    const auto whitney = [&](int i, int j) { return l[i] * g[j] - l[j] * g[i]; };
    const auto on_face = [&](const Name& name, int i, int j, int k) {
      visit(name, l[k] * whitney(i, j), cross(g[k], whitney(i, j)) + 2 * l[k] * cross(g[i], g[j]));
    };
    for (int j = 1; j < 4; ++j) {
      for (int i = 0; i < j; ++i) {
        visit(Name{0, node[i], node[i], node[j], 0}, whitney(i, j), 2 * cross(g[i], g[j]));
        visit(Name{1, node[i], node[i], node[j], 0}, l[i] * g[j] + l[j] * g[i], Vec3{});
        for (int k = j + 1; k < 4; ++k) {
          on_face({2, node[i], node[j], node[k], 0}, i, j, k);
          on_face({2, node[i], node[j], node[k], 1}, i, k, j);
        }
      }
    }
  }

  std::map<Name, Index> numbers_;
};

/// A source that is constant in each cell would itself limit the order, so the load is integrated here.
Errors second_order_errors(int n) {
  const Mesh mesh(n);
  const SecondOrderBasis basis(mesh);
  const auto medium_at = [](const Vec3&) { return EdgeMedium<double>{.nu = 0.5, .beta = 4}; };
  LinearSystem<double> system = assemble_edge_system<double>(mesh, medium_at, EdgeOrder::second, 2);
  for_each_point(mesh, [&](const QuadraturePoint& point) {
    const Vec3 current = (0.5 * 2 * pi * pi + 4) * swirl(point.position);
    basis.evaluate(point, [&](Index unknown, const Vec3& value, const Vec3&) {
      system.rhs.values.at(unknown) += point.weight * dot(current, value);
    });
  });
  const std::vector<double> x = solve(system);
  return integrate(mesh, [&](const QuadraturePoint& point) {
    Vec3 error = swirl(point.position);
    Vec3 curl_error = swirl_curl(point.position);
    basis.evaluate(point, [&](Index unknown, const Vec3& value, const Vec3& curl) {
      error = error - x[unknown] * value;
      curl_error = curl_error - x[unknown] * curl;
    });
    return Errors{dot(error, error), dot(curl_error, curl_error)};
  });
}

Errors nodal_errors(int n) {
  const Mesh mesh(n);
  const auto medium_at = [](const Vec3& p) { return NodalMedium{5, 5 * 3 * pi * pi * bump(p)}; };
  const std::vector<double> x = solve(assemble_nodal_system(mesh, medium_at, 2));
  std::vector<double> potential(mesh.node_count());
  for (Index node = 0, unknown = 0; node < mesh.node_count(); ++node) {
    const GridPoint p = mesh.grid_point(node);
    if (p[0] % n != 0 && p[1] % n != 0 && p[2] % n != 0) potential[node] = x[unknown++];
  }
  return integrate(mesh, [&](const QuadraturePoint& point) {
    double error = bump(point.position);
    Vec3 gradient_error = bump_gradient(point.position);
    for (int k = 0; k < 4; ++k) {
      error -= potential[point.nodes[k]] * point.barycentric[k];
      gradient_error = gradient_error - potential[point.nodes[k]] * point.gradients[k];
    }
    return Errors{error * error, dot(gradient_error, gradient_error)};
  });
}

void expect_orders(const Errors& coarse, const Errors& twice_as_fine, double field, double derivative) {
  EXPECT_NEAR(std::log2(coarse.field / twice_as_fine.field), field, 0.1);
  EXPECT_NEAR(std::log2(coarse.derivative / twice_as_fine.derivative), derivative, 0.1);
}

TEST(ManufacturedSolution, EdgeElementsAreOfFirstOrder) {
  const auto exact = [](const Vec3& p) { return swirl(p) + bump_gradient(p); };
  const auto medium_at = [&](const Vec3& p) {
    return EdgeMedium<double>{.nu = 0.5, .beta = 4, .current = 0.5 * 2 * pi * pi * swirl(p) + 4 * exact(p)};
  };
  expect_orders(edge_errors<double>(6, medium_at, 1, exact), edge_errors<double>(12, medium_at, 1, exact), 1,
                1);
}

TEST(ManufacturedSolution, ComplexEdgeElementsDrivenByACurrentPotentialAreOfFirstOrder) {
  constexpr Complex beta(20, 40);
  const auto medium_at = [&](const Vec3& p) {
    return EdgeMedium<Complex>{.beta = beta, .current_potential = swirl_curl(p)};
  };
  const Complex scale = 1.0 + beta / (2 * pi * pi);
  expect_orders(edge_errors<Complex>(6, medium_at, scale, swirl),
                edge_errors<Complex>(12, medium_at, scale, swirl), 1, 1);
}

TEST(ManufacturedSolution, HierarchicalEdgeElementsAreOfSecondOrder) {
  expect_orders(second_order_errors(4), second_order_errors(8), 2, 2);
}

TEST(ManufacturedSolution, TheSecondOrderLoadIsTheIntegralOfTheSource) {
  const Mesh mesh(3);
  const SecondOrderBasis basis(mesh);
  const auto medium_at = [](const Vec3& p) {
    return EdgeMedium<double>{.current_potential = swirl(p), .current = cosines(p)};
  };
  std::vector<double> load = assemble_edge_system<double>(mesh, medium_at, EdgeOrder::second, 2).rhs.values;
  const double scale = largest(load);
  for_each_point(mesh, [&](const QuadraturePoint& point) {
    const EdgeMedium<double> medium = medium_at(mesh.centre(mesh.grid_point(point.nodes[0])));
    basis.evaluate(point, [&](Index unknown, const Vec3& value, const Vec3& curl) {
      load.at(unknown) -= point.weight * (dot(medium.current, value) + dot(medium.current_potential, curl));
    });
  });
  EXPECT_LT(largest(load), 1e-13 * scale);
}

TEST(ManufacturedSolution, NodalElementsAreOfSecondOrder) {
  expect_orders(nodal_errors(8), nodal_errors(16), 2, 1);
}

}  // namespace
}  // namespace vpgcr::test
