#include "matrices/gallery/media.hpp"

#include <cmath>
#include <numbers>

namespace vpgcr::gallery {
namespace {

struct Box {
  std::array<int, 2> x, y, z;

  [[nodiscard]] bool holds(const Vec3& p) const {
    const auto within = [](double c, std::array<int, 2> range) {
      return c * eighths > range[0] && c * eighths < range[1];
    };
    return within(p.x, x) && within(p.y, y) && within(p.z, z);
  }
};

/// A unit current around the z axis on the sides of `box`. As a curl it has no divergence on any mesh.
Vec3 coil(const Box& box, const Vec3& p) { return {0, 0, box.holds(p) ? 1.0 : 0.0}; }

bool in_iron_core(const Vec3& p) {
  constexpr Box outline{{1, 7}, {3, 5}, {1, 7}};
  constexpr Box window{{3, 5}, {0, 8}, {2, 6}};
  constexpr Box gap{{5, 7}, {0, 8}, {4, 5}};
  return outline.holds(p) && !window.holds(p) && !gap.holds(p);
}

constexpr Box within_absorber{{1, 7}, {1, 7}, {1, 7}};
constexpr Box scatterer{{4, 6}, {3, 6}, {3, 5}};

/// Usual for second-order elements. Holding it fixed makes a larger N a larger problem, not a finer one.
constexpr double cells_per_wavelength = 8;

/// A small loop in a cube that is `wavelengths` across.
EdgeMedium<Complex> antenna(double wavelengths, Complex permittivity, const Vec3& p) {
  const double wave_number = 2 * wavelengths * std::numbers::pi;
  return {.beta = -wave_number * wave_number * permittivity,
          .current_potential = coil({{2, 3}, {3, 4}, {4, 5}}, p)};
}

}  // namespace

EdgeMedium<double> definite(const Vec3& p) {
  const auto component = [](double own, double next) { return std::sin(3 * own) + std::cos(5 * next); };
  return {.beta = 1, .current = {component(p.x, p.y), component(p.y, p.z), component(p.z, p.x)}};
}

EdgeMedium<double> magnet(const Vec3& p) {
  return {.nu = in_iron_core(p) ? 1e-3 : 1, .current_potential = coil({{1, 4}, {2, 6}, {3, 5}}, p)};
}

EdgeMedium<double> transient(const Vec3& p) {
  EdgeMedium<double> medium = magnet(p);
  medium.beta = in_iron_core(p) ? 1 : 1e-6;
  return medium;
}

EdgeMedium<Complex> eddy(const Vec3& p) {
  constexpr Box plate{{1, 7}, {1, 7}, {2, 3}};
  constexpr Box hole{{2, 4}, {2, 4}, {0, 8}};
  return {.beta = Complex(0, plate.holds(p) && !hole.holds(p) ? 2048 : 0),
          .current_potential = coil({{4, 7}, {3, 7}, {4, 6}}, p)};
}

EdgeMedium<Complex> wave(const Vec3& p) {
  Complex permittivity = within_absorber.holds(p) ? Complex(1) : Complex(1, -1);
  if (scatterer.holds(p)) permittivity = {2.2, -0.02};
  return antenna(2, permittivity, p);
}

EdgeMedium<Complex> open_region(const Vec3& p, int cells_per_side) {
  Complex permittivity = within_absorber.holds(p) ? Complex(1) : Complex(1, -1);
  if (scatterer.holds(p)) permittivity = 2.2;
  return antenna(cells_per_side / cells_per_wavelength, permittivity, p);
}

EdgeMedium<Complex> cavity(const Vec3& p, int cells_per_side) {
  constexpr Complex loss(1, -1e-3);  // A quality factor of 1000.
  return antenna(cells_per_side / cells_per_wavelength, (scatterer.holds(p) ? 2.2 : 1.0) * loss, p);
}

NodalMedium electrostatic(const Vec3& p) {
  constexpr Box dielectric{{2, 6}, {2, 6}, {2, 4}};
  constexpr Box charged{{3, 5}, {3, 5}, {5, 6}};
  return {.permittivity = dielectric.holds(p) ? 80.0 : 1.0, .charge = charged.holds(p) ? 1.0 : 0.0};
}

}  // namespace vpgcr::gallery
