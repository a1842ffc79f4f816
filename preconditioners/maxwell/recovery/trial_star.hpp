#pragma once

// A star is the gradient of one node's hat function: a value on each edge at that node. The curl-curl term
// maps it to zero, and no smaller set of edges has such a vector.

#include "preconditioners/maxwell/recovery/curl_part_kernels.hpp"

namespace vpgcr {

/// Meshes of tetrahedra have 14 edges at a node on average, and hardly ever over 30.
inline constexpr int largest_star = 44;

/// Numbers the few rows of A that a search from one edge meets.
struct Patch {
  static constexpr int capacity = 160;
  Index rows[capacity];
  alignas(8) std::uint8_t table[256];  ///< A slot plus one, or 0.
  int size;

  VPGCR_HD void clear() {
    size = 0;
    for (std::uint8_t& entry : table) entry = 0;
  }

  /// A new row gets the next slot. -1 if there is none left.
  VPGCR_HD int slot_of(Index row) {
    auto place = static_cast<std::uint8_t>(static_cast<std::uint32_t>(row) * 0x9E3779B1U >> 24);
    for (; table[place] != 0; ++place) {
      if (rows[table[place] - 1] == row) return table[place] - 1;
    }
    if (size == capacity) return -1;
    rows[size] = row;
    table[place] = static_cast<std::uint8_t>(++size);
    return size - 1;
  }
};

/// Some entries of a row, loaded together so that a GPU waits for them once.
struct RowBatch {
  static constexpr int size = 4;
  Index columns[size];
  double values[size];
  double inverses[size];  ///< Of the columns' diagonals. 0 past the row's end.

  VPGCR_HD RowBatch(const CurlRef& a, Index first, Index end) {
    for (int i = 0; i < size; ++i) {
      const Index entry = smaller(first + i, end - 1);
      columns[i] = a.indices[entry];
      values[i] = a.value(entry);
      const double inverse = a.inverse_diagonal[columns[i]];
      inverses[i] = first + i < end ? inverse : 0;
    }
  }
};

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
  VPGCR_HD float largest() const { return larger(outside, inside); }
};

/// A mass term gives the stars of one region leaks that differ by less.
VPGCR_HD bool clearly_exceeds(double leak, double other) { return leak > 3 * other + 0.002; }

/// A vector g with entries of at most 1, and its product with A, each row over its diagonal.
struct TrialStar {
  Patch patch;
  float residuals[Patch::capacity];
  float terms[Patch::capacity];  ///< The sums of magnitudes.
  std::int8_t signs[Patch::capacity];

  /// Leaves only the seed, in slot 0.
  VPGCR_HD void start(Index seed) {
    patch.clear();
    patch.slot_of(seed);
    zero();
  }

  VPGCR_HD void zero() {
    for (int slot = 0; slot < patch.size; ++slot) zero(slot);
  }

  VPGCR_HD void zero(int slot) {
    residuals[slot] = terms[slot] = 0;
    signs[slot] = 0;
  }

  /// Adding the opposite of an edge's value takes it out again. False if the patch is full.
  VPGCR_HD bool add(const CurlRef& a, int slot, double value) {
    const float direction = signs[slot] == 0 ? 1.0F : -1.0F;
    signs[slot] = static_cast<std::int8_t>(signs[slot] + (value > 0 ? 1 : -1));
    const Index end = a.end(patch.rows[slot]);
    for (Index first = a.begin(patch.rows[slot]); first < end; first += RowBatch::size) {
      const RowBatch batch(a, first, end);
      for (int i = 0; i < RowBatch::size; ++i) {
        if (batch.inverses[i] == 0) continue;
        const int known = patch.size;
        const int other = patch.slot_of(batch.columns[i]);
        if (other < 0) return false;
        if (other == known) zero(other);
        const auto term = static_cast<float>(value * batch.values[i] * batch.inverses[i]);
        residuals[other] += term;
        terms[other] += direction * fabsf(term);
      }
    }
    return true;
  }

  /// The row outside g that g's edges act on most. If g is a sum of stars, that is an edge between their
  /// nodes.
  VPGCR_HD int likeliest_chord() const {
    int chord = -1;
    for (int slot = 0; slot < patch.size; ++slot) {
      if (signs[slot] == 0 && (chord < 0 || terms[slot] > terms[chord])) chord = slot;
    }
    return chord;
  }

  /// g'A g over g' diag(A) g, if the values are +1 and -1.
  VPGCR_HD double relative_energy(const CurlRef& a) const {
    double energy = 0;
    double size = 0;
    for (int slot = 0; slot < patch.size; ++slot) {
      if (signs[slot] == 0) continue;
      const double diagonal = 1 / fabs(a.inverse_diagonal[patch.rows[slot]]);
      energy += diagonal * signs[slot] * residuals[slot];
      size += diagonal;
    }
    return fabs(energy) / size;
  }

  VPGCR_HD Defects defects() const {
    // Right angles give couplings that are rounding errors alone.
    constexpr float no_coupling = 1e-9F;
    Defects found{};
    float rows = 0;
    for (int slot = 0; slot < patch.size; ++slot) {
      const float residual = fabsf(residuals[slot]);
      float& worst = signs[slot] == 0 ? found.outside : found.inside;
      worst = is_finite(residual) ? larger(worst, residual) : 1;
      if (!(terms[slot] > no_coupling)) continue;
      found.leak += residual / terms[slot];
      ++rows;
    }
    found.leak /= larger(rows, 1.0F);
    return found;
  }
};

/// The first two stars that each edge is known to be in, or -1.
struct alignas(8) EdgeEnds {
  Index first;
  Index second;
};

/// In place of the wall that an edge ends on.
inline constexpr Index to_large_wall = -2;

/// Where a round of searches starts, and where it leaves what it finds.
struct SearchRound {
  CurlRef a;
  const Index* seeds;
  Index seed_count;
  Index searches;  ///< A multiple of that.
  const EdgeEnds* ends;
  FoundStar* stars;
  Index* lengths;  ///< 0 where a search fails.
  double* leaks;
  Index hanging_salt;  ///< 0 without hanging nodes, and otherwise new in each round.

  /// From an edge with one star, a search is for the other, which has no further edge in common with it. The
  /// parents of a hanging node do have some, so there a few edges at random keep the search from the first.
  VPGCR_HD bool is_barred(Index seed, Index edge, bool bars_full_edges) const {
    const Index home = ends[seed].first;
    const EdgeEnds other = ends[edge];
    if (home < 0) return false;
    const bool is_at_home = other.first == home || other.second == home;
    const Index second = ends[seed].second;
    const bool is_at_second = second >= 0 && (other.first == second || other.second == second);
    if (hanging_salt > 0) return (is_at_home || is_at_second) && shuffled(edge ^ hanging_salt) % 3 == 0;
    return is_at_home || (bars_full_edges && other.second >= 0);
  }

  VPGCR_HD bool has(Index search, Index edge) const {
    for (Index k = 0; k < lengths[search]; ++k) {
      if (stars[search].edges[k] == edge) return true;
    }
    return false;
  }

  /// Keeps the edges in order.
  VPGCR_HD void append(Index search, Index edge, double value) const {
    FoundStar& star = stars[search];
    Index place = lengths[search]++;
    for (; place > 0 && star.edges[place - 1] > edge; --place) {
      star.edges[place] = star.edges[place - 1];
      star.values[place] = star.values[place - 1];
    }
    star.edges[place] = edge;
    star.values[place] = value;
  }

  VPGCR_HD void append_signs(Index search, const TrialStar& trial) const {
    for (int slot = 0; slot < trial.patch.size; ++slot) {
      if (trial.signs[slot] != 0) append(search, trial.patch.rows[slot], trial.signs[slot]);
    }
  }
};

}  // namespace vpgcr
