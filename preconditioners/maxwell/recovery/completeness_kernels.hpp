#pragma once

#include "preconditioners/maxwell/recovery/star.hpp"

namespace vpgcr {

/// Flags the edges that lack a star. Those without any are watched, and start with random values.
struct StartOnOpenEdges {
  CurlRef a;
  const EdgeEnds* ends;
  const Index* walls;
  Index* flags;
  std::uint8_t* is_watched;
  double* values;

  /// Where a thin layer crosses a corner, edges from wall to wall come in twins. Their sum is soft, but it is
  /// no gradient.
  VPGCR_HD bool is_twin_at_a_wall(Index row) const {
    constexpr double coupling_of_twins = 0.45;
    bool has_twin = false;
    bool is_at_wall = false;
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      const Index other = a.indices[e];
      const double squared = a.value(e) * a.inverse_diagonal[row] * a.value(e) * a.inverse_diagonal[other];
      has_twin |= other != row && ends[other].first < 0 && squared > coupling_of_twins * coupling_of_twins;
      is_at_wall |= walls[other] == to_large_wall;
    }
    return has_twin && is_at_wall;
  }

  VPGCR_HD void operator()(Index row) const {
    flags[row] = a.takes_part(row) && ends[row].second < 0;
    is_watched[row] = flags[row] && ends[row].first < 0 && !is_twin_at_a_wall(row);
    const double size = 0.5 + shuffled(row) % 1024 / 1024.0;
    values[row] = is_watched[row] ? (shuffled(row) & 1024 ? size : -size) : 0;
  }
};

/// Counts the edges without a star that lie among stars, and beside no wall. Each joins two nodes of which
/// only the sum was found.
struct CountChords {
  CurlRef a;
  const EdgeEnds* ends;
  VPGCR_HD Sums<double, 1> operator()(Index row) const {
    if (ends[row].first >= 0 || !a.takes_part(row)) return {};
    bool is_among_stars = false;
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      const EdgeEnds other = ends[a.indices[e]];
      if (other.first >= 0 && other.second < 0) return {};
      is_among_stars |= other.second >= 0;
    }
    return {is_among_stars ? 1.0 : 0.0};
  }
};

/// A step of a three-term recurrence in the block of `rows`. Each row is divided by the sum of its
/// magnitudes, which keeps the eigenvalues below 1. Returns the largest new value on a watched edge.
struct DampOpenEdges {
  CurlRef a;
  const std::uint8_t* is_watched;
  const Index* rows;
  double of_product;
  double of_before;
  const double* values;
  double* before_and_next;
  VPGCR_HD Maxima<1> operator()(Index place) const {
    const Index row = rows[place];
    double product = 0;
    double size = 0;
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      product += a.value(e) * values[a.indices[e]];
      size += a.takes_part(a.indices[e]) ? fabs(a.value(e)) : 0;
    }
    const double next = values[row] - of_product * product / copysign(size, a.inverse_diagonal[row]) +
                        of_before * (values[row] - before_and_next[row]);
    before_and_next[row] = next;
    return {!is_watched[row] ? 0 : is_finite(next) ? fabs(next) : 1};
  }
};

}  // namespace vpgcr
