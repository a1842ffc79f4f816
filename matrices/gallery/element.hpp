#pragma once

#include <array>

#include "matrices/gallery/assembly.hpp"

namespace vpgcr::gallery {

template <class Scalar, std::size_t Size>
struct Element {
  std::array<std::array<Scalar, Size>, Size> matrix;
  std::array<double, Size> load;
};

/// Its rows are those of `second_order_sites`.
template <class Scalar>
Element<Scalar, 20> second_order_element(const Tetrahedron& tetrahedron, const EdgeMedium<Scalar>& medium);

}  // namespace vpgcr::gallery
