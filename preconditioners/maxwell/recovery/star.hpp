#pragma once

// A star is the gradient of one node's hat function: a value on each edge at that node. The curl-curl term
// maps it to zero, and no smaller set of edges has such a vector.

#include "preconditioners/maxwell/recovery/curl_part_kernels.hpp"

namespace vpgcr {

/// Meshes of tetrahedra have 14 edges at a node on average, and hardly ever over 30.
inline constexpr int largest_star = 44;

struct FoundStar {
  Index edges[largest_star];
  double values[largest_star];
};

/// How far a vector g is from a star. A mass term keeps all three above zero.
struct Defects {
  float outside;  ///< The largest |A g| over A's diagonal on the other edges. A missing edge gives about 1.
  float inside;   ///< The same on its own edges: the share of the mass term.
  /// The mean over the rows of |A g| / |A| |g|. No scale enters it, so it sees a fault in the weak couplings
  /// of a flat element as well as any other.
  float leak;

  /// Beyond these, the mass term is so large that the smoother copes without the gradient.
  static constexpr float most_outside = 0.2F;
  static constexpr float most_inside = 0.6F;
  /// What sums in FP32 leave of zero.
  static constexpr float rounding = 3e-6F;

  VPGCR_HD bool is_closed() const { return outside < most_outside && inside < most_inside; }
  /// A mass term shows on the star's own edges too. What shows only on others is a missing part in iron,
  /// whose edges may be so nearly parallel that it stays below `most_outside`.
  VPGCR_HD bool lacks_a_part() const { return outside > 60 * inside + most_outside / 2; }
  VPGCR_HD float largest() const { return larger(outside, inside); }
};

/// A mass term gives the stars of one region leaks that differ by less.
VPGCR_HD bool clearly_exceeds(double leak, double other) { return leak > 3 * other + 0.002; }

/// A mass term has blurred its values so little that those of two stars cancel.
VPGCR_HD bool is_sharp(double leak) { return leak < 0.003; }

/// Which stars count as wrong, besides those that leak alone.
enum class Suspects {
  crowded,            ///< The worst of three or more on an edge.
  crowded_and_leaky,  ///< Only those of them that leak clearly more, unlike most parents of hanging nodes.
  crowded_or_leaky,   ///< The crowded, and any that leaks clearly more than a neighbour.
};

/// The first two stars that each edge is known to be in, or -1.
struct alignas(8) EdgeEnds {
  Index first;
  Index second;
};

/// In place of the wall that an edge ends on.
inline constexpr Index to_large_wall = -2;

}  // namespace vpgcr
