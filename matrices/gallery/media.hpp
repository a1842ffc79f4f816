// The materials and sources of the gallery's systems, by a cell's centre. docs/gallery.md defines them.
#pragma once

#include <complex>

#include "matrices/gallery/assembly.hpp"

namespace vpgcr::gallery {

using Complex = std::complex<double>;

/// Materials are bounded in eighths of the cube, which is why N is a multiple of 8.
inline constexpr int eighths = 8;

EdgeMedium<double> definite(const Vec3& p);
EdgeMedium<double> magnet(const Vec3& p);
EdgeMedium<double> transient(const Vec3& p);
EdgeMedium<Complex> eddy(const Vec3& p);
EdgeMedium<Complex> wave(const Vec3& p);
EdgeMedium<Complex> open_region(const Vec3& p, int cells_per_side);
EdgeMedium<Complex> cavity(const Vec3& p, int cells_per_side);
NodalMedium electrostatic(const Vec3& p);

}  // namespace vpgcr::gallery
