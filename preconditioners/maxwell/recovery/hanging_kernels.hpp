#pragma once

// A hanging node's value is the mean of its parents'. So an edge to it lies in the star of each parent, with
// a share of a half or a quarter, and an edge that has two stars may still lack one.

#include "preconditioners/maxwell/recovery/star.hpp"

namespace vpgcr {

/// Gives each edge its appeal to the searches of a round, and flags their seeds.
struct RateEdges {
  static constexpr std::uint32_t edges_for_a_draw = 4;
  CurlRef a;
  PatternRef edges_of_star;
  const double* leaks;
  const EdgeEnds* ends;
  const Index* walls;
  Index plain_size;  ///< A parent's star is larger, except on the surface.
  Index round;
  bool looks_under_stars;  ///< A missing star may lie wholly on edges that have two, if one of them is a sum.
  float* appeals;
  Index* flags;

  VPGCR_HD void operator()(Index edge) const {
    const auto [first, second] = ends[edge];
    // A parent without its shares passes for a plain star, but leaks.
    const bool is_open = second < 0 || clearly_exceeds(larger(leaks[first], leaks[second]),
                                                       smaller(leaks[first], leaks[second]));
    const bool is_plain =
        !is_open && larger(edges_of_star.length(first), edges_of_star.length(second)) <= plain_size;
    // No parent has a share between two plain stars. Every other round allows for one that passes for plain.
    const float of_plain = round % 2 == 0 ? 0 : 0.1F;
    const float of_closed = is_plain ? of_plain : 0.5F;
    appeals[edge] = is_open ? 1 : of_closed;
    const bool is_drawn = shuffled(edge ^ shuffled(round)) % edges_for_a_draw == 0;
    const bool is_seed = is_open ? is_drawn || (round > 0 && walls[edge] != to_large_wall)
                                 : is_drawn && looks_under_stars && !is_plain;
    flags[edge] = is_seed && a.takes_part(edge);
  }
};

/// A search for a parent often finds its sum with multiples of the stars around it, which this takes off. It
/// runs twice: for the lengths, and then for the entries.
struct ShortenStars {
  static constexpr bool heavy = true;
  /// Wider than the blur of a sharp star, and narrower than the steps between shares.
  static constexpr double cancels_within = 0.05;
  static constexpr int most_steps = 16;
  CsrRef<double> stars;
  PatternRef stars_of_edge;
  const double* leaks;  ///< Null to straighten balanced stars, whose lengths then stay.
  Index* offsets;
  Index* edges = nullptr;  ///< Null in the first run, which leaves the lengths in `offsets`.
  double* values = nullptr;

  struct Vector : FoundStar {
    int length = 0;
  };

  /// False if the difference is longer.
  VPGCR_HD bool subtract(const Vector& from, double multiple, Index star, Vector& rest) const {
    rest.length = 0;
    for (Index k = 0, e = stars.begin(star); k < from.length || e < stars.end(star);) {
      const Index left = k < from.length ? from.edges[k] : stars.columns;
      const Index right = e < stars.end(star) ? stars.indices[e] : stars.columns;
      const double own = left <= right ? from.values[k++] : 0;
      const double value = own - (right <= left ? multiple * stars.values[e++] : 0);
      if (fabs(value) <= cancels_within * fabs(own)) continue;
      if (rest.length == from.length) return false;
      rest.edges[rest.length] = smaller(left, right);
      rest.values[rest.length++] = value;
    }
    return true;
  }

  /// All stars change at once. They stay independent, since each takes only those before it in one order.
  VPGCR_HD bool may_take(Index star, Index other) const {
    const Index excess = stars.length(other) - stars.length(star);
    if (!leaks) return excess < 0;
    return (excess < 0 || (excess == 0 && other < star)) && is_sharp(leaks[star]) && is_sharp(leaks[other]);
  }

  VPGCR_HD bool improve(Index star, Vector& vector) const {
    Vector rest;
    for (int k = 0; k < vector.length; ++k) {
      const Index edge = vector.edges[k];
      for (Index f = stars_of_edge.begin(edge); f < stars_of_edge.end(edge); ++f) {
        const Index other = stars_of_edge.indices[f];
        if (!may_take(star, other)) continue;
        const double multiple = vector.values[k] / stars.at(other, edge);
        if (!subtract(vector, multiple, other, rest)) continue;
        const bool is_trade = rest.length == vector.length;
        if (leaks ? is_trade : !is_trade || multiple < 0) continue;
        vector = rest;
        return true;
      }
    }
    return false;
  }

  VPGCR_HD void operator()(Index star) const {
    Vector vector;
    for (Index e = stars.begin(star); e < stars.end(star); ++e) {
      vector.edges[vector.length] = stars.indices[e];
      vector.values[vector.length++] = stars.values[e];
    }
    for (int step = 0; step < most_steps && improve(star, vector);) ++step;
    if (!edges) offsets[star] = vector.length;
    for (int k = 0; edges && k < vector.length; ++k) {
      edges[offsets[star] + k] = vector.edges[k];
      values[offsets[star] + k] = vector.values[k];
    }
  }
};

}  // namespace vpgcr
