#pragma once

#include <functional>

#include "matrices/gallery/mesh.hpp"
#include "vpgcr/gallery.hpp"

namespace vpgcr::gallery {

/// One cell's coefficients in curl(nu curl u) + beta u = curl T + f.
template <class Scalar>
struct EdgeMedium {
  double nu = 1;
  Scalar beta = 0;
  Vec3 current_potential{};  ///< T
  Vec3 current{};            ///< f
};

/// One cell's coefficients in -div(permittivity grad u) = charge.
struct NodalMedium {
  double permittivity = 1;
  double charge = 0;
};

/// Gives the medium of the cell with this centre. It is called on many threads and must not throw.
template <class Medium>
using MediumAt = std::function<Medium(const Vec3& centre)>;

enum class EdgeOrder { first, second };

/// Nedelec elements with n x u = 0 on the walls; the lowest-order gradient and the vertices come with them.
template <class Scalar>
LinearSystem<Scalar> assemble_edge_system(const Mesh& mesh, const MediumAt<EdgeMedium<Scalar>>& medium_at,
                                          EdgeOrder order, int threads);

/// Linear elements with u = 0 on the walls.
LinearSystem<double> assemble_nodal_system(const Mesh& mesh, const MediumAt<NodalMedium>& medium_at,
                                           int threads);

}  // namespace vpgcr::gallery
