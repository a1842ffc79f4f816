// The hierarchical Nedelec element of second order. With l the barycentric coordinates and g their gradients:
//   edge (i, j)     w_ij = l_i g_j - l_j g_i, and the gradient of l_i l_j
//   face (i, j, k)  l_k w_ij and l_j w_ik
#include <complex>

#include "matrices/gallery/element.hpp"
#include "matrices/gallery/unknowns.hpp"

namespace vpgcr::gallery {
namespace {

constexpr std::size_t size = second_order_sites.size();

/// Stands for the factor 1 where the index of a barycentric coordinate is expected.
constexpr int one = 4;

/// l_factor (l_i g_j + sign l_j g_i)
struct Shape {
  int i;
  int j;
  int factor;
  int sign;
};

constexpr std::array<Shape, size> shapes = [] {
  std::array<Shape, size> all{};
  for (std::size_t a = 0; a < size; ++a) {
    const Site& site = second_order_sites[a];
    if (site.block != face_block) {
      all[a] = {site.tail, site.head, one, site.block == gradient_block ? 1 : -1};
    } else {
      all[a] = site.twin == 0 ? Shape{site.tail, site.middle, site.head, -1}
                              : Shape{site.tail, site.head, site.middle, -1};
    }
  }
  return all;
}();

/// Of a product of barycentric coordinates over the tetrahedron: 3! a! b! c! d! / (3 + a + b + c + d)!.
constexpr double mean(std::initializer_list<int> factors) {
  std::array<int, 4> powers{};
  int degree = 0;
  double value = 1;
  for (const int factor : factors) {
    if (factor != one) value = value * ++powers[factor] / (3 + ++degree);
  }
  return value;
}

/// For two shapes u and v, the weights of g_uj.g_vj, g_uj.g_vi, g_ui.g_vj and g_ui.g_vi in the mean of u.v.
constexpr auto mass_weights = [] {
  std::array<std::array<std::array<double, 4>, size>, size> weights{};
  for (std::size_t a = 0; a < size; ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      const Shape& u = shapes[a];
      const Shape& v = shapes[b];
      const auto with = [&](int p, int q) { return mean({u.factor, v.factor, p, q}); };
      weights[a][b] = {with(u.i, v.i), v.sign * with(u.i, v.j), u.sign * with(u.j, v.i),
                       u.sign * v.sign * with(u.j, v.j)};
    }
  }
  return weights;
}();

/// A curl is linear, so its values at the vertices give it.
struct Curl {
  std::array<Vec3, 4> at{};
  Vec3 sum{};
};

Curl curl_of(const Shape& shape, const std::array<Vec3, 4>& g) {
  Curl curl;
  const Vec3 of_bracket = (1 - shape.sign) * cross(g[shape.i], g[shape.j]);
  if (shape.factor == one) {
    curl.at.fill(of_bracket);
  } else {
    curl.at[shape.factor] = of_bracket;
    curl.at[shape.i] = cross(g[shape.factor], g[shape.j]);
    curl.at[shape.j] = shape.sign * cross(g[shape.factor], g[shape.i]);
  }
  for (const Vec3& value : curl.at) curl.sum = curl.sum + value;
  return curl;
}

double mean_product(const Curl& u, const Curl& v) {
  double sum = dot(u.sum, v.sum);
  for (int vertex = 0; vertex < 4; ++vertex) sum += dot(u.at[vertex], v.at[vertex]);
  return sum * mean({0, 1});
}

}  // namespace

template <class Scalar>
Element<Scalar, 20> second_order_element(const Tetrahedron& tetrahedron, const EdgeMedium<Scalar>& medium) {
  const auto& g = tetrahedron.gradients;
  std::array<std::array<double, 4>, 4> gram;
  for (int p = 0; p < 4; ++p) {
    for (int q = 0; q < 4; ++q) gram[p][q] = dot(g[p], g[q]);
  }
  std::array<Curl, size> curls;
  Element<Scalar, size> element;
  for (std::size_t a = 0; a < size; ++a) {
    const Shape& u = shapes[a];
    curls[a] = curl_of(u, g);
    const Vec3 mean_value = mean({u.factor, u.i}) * (g[u.j] + u.sign * g[u.i]);
    element.load[a] = tetrahedron.volume *
                      (dot(medium.current_potential, curls[a].sum) / 4 + dot(medium.current, mean_value));
    for (std::size_t b = 0; b <= a; ++b) {
      const Shape& v = shapes[b];
      const auto& weight = mass_weights[a][b];
      const double mass = weight[0] * gram[u.j][v.j] + weight[1] * gram[u.j][v.i] +
                          weight[2] * gram[u.i][v.j] + weight[3] * gram[u.i][v.i];
      element.matrix[a][b] = element.matrix[b][a] =
          tetrahedron.volume * (medium.nu * mean_product(curls[a], curls[b]) + medium.beta * mass);
    }
  }
  return element;
}

template Element<double, 20> second_order_element(const Tetrahedron&, const EdgeMedium<double>&);
template Element<std::complex<double>, 20> second_order_element(const Tetrahedron&,
                                                                const EdgeMedium<std::complex<double>>&);

}  // namespace vpgcr::gallery
