#pragma once

// Kernels that merge what a round of searches finds with what is known.

#include "backend/lanes.hpp"
#include "preconditioners/maxwell/recovery/star.hpp"

namespace vpgcr {

struct PackStars {
  const FoundStar* found;
  const Index* offsets;
  Index* edges;
  double* values;
  VPGCR_HD void operator()(Index search) const {
    for (Index e = offsets[search], k = 0; e < offsets[search + 1]; ++e, ++k) {
      edges[e] = found[search].edges[k];
      values[e] = found[search].values[k];
    }
  }
};

/// As `relative_energy`. Lanes share each star.
struct MeasureStars {
  static constexpr bool heavy = true;
  CurlRef a;
  CsrRef<double> stars;
  double* energies;
  VPGCR_HD void operator()(Index i) const {
    const Index star = i / Lanes::count;
    const Index end = stars.end(star);
    double energy = 0;
    double size = 0;
    for (Index s = stars.begin(star) + Lanes::own(); s < end; s += Lanes::count) {
      const Index edge = stars.indices[s];
      if (!a.takes_part(edge)) continue;
      size += squared_magnitude(stars.values[s]) / fabs(a.inverse_diagonal[edge]);
      // By symmetry, the entries up to the diagonal tell all.
      for (Index e = a.begin(edge), other = stars.begin(star); other <= s;) {
        const Index ahead = a.indices[e] - stars.indices[other];
        if (ahead == 0) energy += (other == s ? 1 : 2) * stars.values[s] * a.value(e) * stars.values[other];
        e += ahead <= 0;
        other += ahead >= 0;
      }
    }
    energy = Lanes::sum(energy);
    size = Lanes::sum(size);
    if (Lanes::leads()) energies[star] = size > 0 ? fabs(energy) / size : 1;
  }
};

struct StarPool {
  CsrRef<double> edges_of_star;
  PatternRef stars_of_edge;
  const double* leaks;
  const double* energies;

  VPGCR_HD bool beats(Index one, Index other) const {
    if (clearly_exceeds(leaks[other], leaks[one])) return true;
    if (clearly_exceeds(leaks[one], leaks[other])) return false;
    const Index excess = edges_of_star.length(one) - edges_of_star.length(other);
    if (excess == 0) return one < other;
    // Among flat elements, a part of a star leaks as little as the whole, but has far more energy.
    const Index shorter = excess < 0 ? one : other;
    const Index longer = excess < 0 ? other : one;
    const bool is_part = energies[shorter] > 100 * energies[longer] + 1e-13;
    return (shorter == one) != is_part;
  }

  VPGCR_HD bool has_unit_values(Index star) const {
    for (Index e = edges_of_star.begin(star); e < edges_of_star.end(star); ++e) {
      if (fabs(edges_of_star.values[e]) != 1) return false;
    }
    return true;
  }
};

/// An edge has two ends. Flags the stars that are not suspects, and returns how many are, and how many of
/// those have values other than +1 and -1.
struct FlagUncrowded {
  StarPool pool;
  Suspects suspects;
  Index* flags;

  VPGCR_HD bool is_worse(Index star, Index other) const {
    if (clearly_exceeds(pool.leaks[star], pool.leaks[other])) return true;
    if (suspects == Suspects::crowded_and_leaky) return false;
    // A piece of a star is small, and leaks more.
    return pool.leaks[star] > 1.3 * pool.leaks[other] + 0.002 ||
           (pool.leaks[other] <= 1.3 * pool.leaks[star] + 0.002 && pool.beats(other, star));
  }

  template <class Measure>
  VPGCR_HD bool stands_out(Index star, double rounding, const Measure& of) const {
    const double own = of(star);
    bool has_neighbours = false;
    for (Index e = pool.edges_of_star.begin(star); e < pool.edges_of_star.end(star); ++e) {
      const Index edge = pool.edges_of_star.indices[e];
      for (Index f = pool.stars_of_edge.begin(edge); f < pool.stars_of_edge.end(edge); ++f) {
        const Index other = pool.stars_of_edge.indices[f];
        if (other != star && own <= 100 * of(other) + rounding) return false;
        has_neighbours |= other != star;
      }
    }
    return has_neighbours;
  }

  /// The mass term of an element blurs the stars of all its nodes. A star that leaks alone is wrong.
  VPGCR_HD bool leaks_alone(Index star) const {
    return stands_out(star, 1e-5, [&](Index one) { return pool.leaks[one]; }) &&
           stands_out(star, 1e-13, [&](Index one) { return pool.energies[one]; });
  }

  VPGCR_HD Sums<double, 2> operator()(Index star) const {
    bool stays = !leaks_alone(star);
    for (Index e = pool.edges_of_star.begin(star); stays && e < pool.edges_of_star.end(star); ++e) {
      const Index edge = pool.edges_of_star.indices[e];
      stays = pool.stars_of_edge.length(edge) <= 2;
      for (Index f = pool.stars_of_edge.begin(edge); !stays && f < pool.stars_of_edge.end(edge); ++f)
        stays = pool.stars_of_edge.indices[f] != star && !is_worse(star, pool.stars_of_edge.indices[f]);
      for (Index f = pool.stars_of_edge.begin(edge); f < pool.stars_of_edge.end(edge); ++f) {
        stays &= suspects != Suspects::crowded_or_leaky ||
                 !clearly_exceeds(pool.leaks[star], pool.leaks[pool.stars_of_edge.indices[f]]);
      }
    }
    flags[star] = stays;
    if (stays) return {};
    return {1, pool.has_unit_values(star) ? 0.0 : 1.0};
  }
};

/// Stars that share most of their edges are rivals: copies, or a star and its sum with a neighbour, or one
/// with a wrong edge. Flags those that no rival beats. Returns how many of the old ones lose.
struct FlagWinners {
  StarPool pool;
  Index old_stars;
  bool has_hanging_nodes;  ///< Then a small star may lie wholly on the edges of a parent.
  Index* flags;

  VPGCR_HD bool are_rivals(Index one, Index other) const {
    const PatternRef& stars = pool.edges_of_star;
    int shared = 0;
    for (Index e = stars.begin(one), f = stars.begin(other); e < stars.end(one) && f < stars.end(other);) {
      const Index left = stars.indices[e];
      const Index right = stars.indices[f];
      shared += left == right;
      e += left <= right;
      f += right <= left;
    }
    const Index shorter = smaller(stars.length(one), stars.length(other));
    const Index longer = larger(stars.length(one), stars.length(other));
    const bool may_overlap = has_hanging_nodes && is_sharp(pool.leaks[one]) && is_sharp(pool.leaks[other]);
    return shared > 1 && (may_overlap ? 4 * shared > 3 * longer : 2 * shared > shorter);
  }

  /// A node is an end of some edges, and these have one other star at most. A sum of known stars has no such
  /// edge. Nor has the middle of a cell that is split alone, but no star around that is smaller.
  VPGCR_HD bool is_sum(Index star) const {
    const PatternRef& stars = pool.edges_of_star;
    bool has_smaller = false;
    for (Index e = stars.begin(star); e < stars.end(star); ++e) {
      const Index edge = stars.indices[e];
      int before = 0;
      for (Index f = pool.stars_of_edge.begin(edge); f < pool.stars_of_edge.end(edge); ++f) {
        const Index other = pool.stars_of_edge.indices[f];
        if (clearly_exceeds(pool.leaks[other], pool.leaks[star])) continue;
        has_smaller |= stars.length(other) < stars.length(star);
        before += stars.length(other) < stars.length(star) || other < star;
      }
      if (before < 2) return false;
    }
    return has_smaller;
  }

  VPGCR_HD Sums<double, 1> operator()(Index star) const {
    const PatternRef& edges_of_star = pool.edges_of_star;
    const PatternRef& stars_of_edge = pool.stars_of_edge;
    bool wins = edges_of_star.length(star) > 1 && !(has_hanging_nodes && is_sum(star));
    for (Index e = edges_of_star.begin(star); wins && e < edges_of_star.end(star); ++e) {
      const Index edge = edges_of_star.indices[e];
      for (Index f = stars_of_edge.begin(edge); wins && f < stars_of_edge.end(edge); ++f) {
        const Index other = stars_of_edge.indices[f];
        wins = other == star || larger(star, other) < old_stars || !pool.beats(other, star) ||
               !are_rivals(star, other);
      }
    }
    flags[star] = wins;
    return {star < old_stars && !wins ? 1.0 : 0.0};
  }
};

struct ListEnds {
  PatternRef stars_of_edge;
  const Index* places;
  EdgeEnds* ends;
  std::uint8_t* tried;  ///< An edge that loses a star is worth a new search.
  VPGCR_HD void operator()(Index edge) const {
    EdgeEnds own{-1, -1};
    for (Index e = stars_of_edge.begin(edge); e < stars_of_edge.end(edge) && own.second < 0; ++e)
      (own.first < 0 ? own.first : own.second) = places[stars_of_edge.indices[e]];
    if ((own.first < 0 && ends[edge].first >= 0) || (own.second < 0 && ends[edge].second >= 0))
      tried[edge] = 0;
    ends[edge] = own;
  }
};

struct CountScaledStars {
  StarPool pool;
  VPGCR_HD Sums<double, 1> operator()(Index star) const { return {pool.has_unit_values(star) ? 0.0 : 1.0}; }
};

/// Counts the rows that take part, and those of them with at least one star and with two.
struct CountEnds {
  CurlRef a;
  const EdgeEnds* ends;
  VPGCR_HD Sums<double, 3> operator()(Index row) const {
    if (!a.takes_part(row)) return {};
    return {1, ends[row].first >= 0 ? 1.0 : 0.0, ends[row].second >= 0 ? 1.0 : 0.0};
  }
};

}  // namespace vpgcr
