#pragma once

// Kernels that choose the seeds of a round of searches.

#include "preconditioners/maxwell/recovery/star.hpp"

namespace vpgcr {

/// One row of each `stride`.
struct SampleSeeds {
  CurlRef a;
  Index stride;
  Index* flags;
  VPGCR_HD void operator()(Index row) const {
    flags[row] = row % stride == static_cast<Index>(shuffled(row / stride) % stride) && a.takes_part(row);
  }
};

/// The edges that lack a star, and have not been a seed of this kind of search since they last gained one.
struct OpenEdges {
  /// Many missing stars may pass for a large wall. Searches from so few of its edges break that up.
  static constexpr std::uint32_t wall_edges_for_a_seed = 32;
  const EdgeEnds* ends;
  std::uint8_t* tried;  ///< Two bits for each kind of search.
  int search;           ///< From 0 to 3.
  bool only_without_stars;
  const Index* walls;  ///< Null, or as Walls::of_edge, to spare the large ones.

  VPGCR_HD int bit(Index edge) const { return 1 << (2 * search + (ends[edge].first >= 0)); }
  VPGCR_HD bool contains(Index edge) const {
    const bool is_full = (only_without_stars ? ends[edge].first : ends[edge].second) >= 0;
    if (is_full || (tried[edge] & bit(edge))) return false;
    return !walls || walls[edge] != to_large_wall || shuffled(edge) % wall_edges_for_a_seed == 0;
  }
};

/// Open edges that outrank all but a few of their open neighbours, so that few searches find the same star.
struct FlagSeeds {
  static constexpr Index entries_for_a_rival = 10;
  CurlRef a;
  OpenEdges open;
  bool takes_all;
  Index* flags;
  VPGCR_HD void operator()(Index row) const {
    Index allowed = open.contains(row) && a.takes_part(row) ? 1 + a.length(row) / entries_for_a_rival : 0;
    const std::uint32_t rank = shuffled(row);
    for (Index e = a.begin(row), end = a.end(row); allowed > 0 && !takes_all && e < end; ++e) {
      const Index other = a.indices[e];
      allowed -= shuffled(other) > rank && open.contains(other) && a.takes_part(other);
    }
    flags[row] = allowed > 0;
  }
};

struct FlagSeedsWithoutStars {
  const Index* seeds;
  const EdgeEnds* ends;
  Index* flags;
  VPGCR_HD void operator()(Index row) const { flags[row] = seeds[row] && ends[row].first < 0; }
};

struct CountOpenEdges {
  CurlRef a;
  OpenEdges open;
  VPGCR_HD Sums<double, 1> operator()(Index row) const {
    return {open.contains(row) && a.takes_part(row) ? 1.0 : 0.0};
  }
};

struct MarkTried {
  OpenEdges open;
  const Index* seeds;
  VPGCR_HD void operator()(Index search) const {
    const Index edge = seeds[search];
    open.tried[edge] = static_cast<std::uint8_t>(open.tried[edge] | open.bit(edge));
  }
};

/// Flags the edges to a small wall, and those without stars beside them or anywhere.
struct FlagGaps {
  CurlRef a;
  const EdgeEnds* ends;
  const Index* walls;
  bool all_without_stars;
  Index* flags;
  VPGCR_HD void operator()(Index row) const {
    const bool has_no_star = ends[row].first < 0 && a.takes_part(row);
    bool is_in_gap = walls[row] >= 0 || (all_without_stars && has_no_star);
    for (Index e = a.begin(row); !is_in_gap && has_no_star && e < a.end(row); ++e)
      is_in_gap = walls[a.indices[e]] >= 0;
    flags[row] = is_in_gap;
  }
};

/// Flags the edges with one star that end on a small wall, or, with `on_any_wall`, beside an edge without
/// any.
struct FlagRimsOfGaps {
  CurlRef a;
  const EdgeEnds* ends;
  const Index* walls;
  bool on_any_wall;
  Index* flags;
  VPGCR_HD void operator()(Index row) const {
    bool is_on_rim = walls[row] >= 0;
    for (Index e = a.begin(row); on_any_wall && !is_on_rim && walls[row] == to_large_wall && e < a.end(row);
         ++e)
      is_on_rim = ends[a.indices[e]].first < 0 && a.takes_part(a.indices[e]);
    flags[row] = is_on_rim;
  }
};

}  // namespace vpgcr
