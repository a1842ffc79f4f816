#pragma once

// What a search for a star works on. The lanes share its arrays, and each has its own copy of the scalars.

#include "backend/lanes.hpp"
#include "preconditioners/maxwell/recovery/star.hpp"

namespace vpgcr {

/// Numbers the few rows of A that a search from one edge meets.
class Patch {
 public:
  static constexpr int capacity = 160;
  static constexpr int cells = 256;
  struct Memory {
    Index rows[capacity];
    unsigned table[cells];  ///< A slot plus one, or 0.
  };

  VPGCR_HD explicit Patch(Memory& memory) : memory_(memory) {}

  VPGCR_HD int size() const { return size_; }
  VPGCR_HD Index row(int slot) const { return memory_.rows[slot]; }

  /// Leaves only the seed, in slot 0.
  VPGCR_HD void start(Index seed) {
    Lanes::meet();
    for (int cell = Lanes::own(); cell < cells; cell += Lanes::count)
      memory_.table[cell] = cell == home(seed);
    Lanes::store(memory_.rows[0], seed);
    size_ = 1;
  }

  /// Calls `visit(slot, is_new, value, inverse_diagonal)` for each entry in the row of `slot` whose column
  /// takes part. A new column gets the next slot. False if there is none left.
  template <class Visit>
  VPGCR_HD bool walk(const CurlRef& a, int slot, const Visit& visit) {
    const Index end = a.end(row(slot));
    for (Index first = a.begin(row(slot)); first < end; first += Lanes::count) {
      const Index entry = smaller(first + Lanes::own(), end - 1);
      const Index column = a.indices[entry];
      const double value = a.value(entry);
      const double inverse = a.inverse_diagonal[column];
      const bool counts = first + Lanes::own() < end && inverse != 0;
      int cell = home(column);
      while (counts && memory_.table[cell] != 0 && row(slot_in(cell)) != column) cell = (cell + 1) % cells;
      const int known = slot_in(cell);
      const bool is_new = counts && known < 0;
      const unsigned newcomers = Lanes::votes(is_new);
      const int other = is_new ? size_ + Lanes::tally_before(newcomers) : known;
      if (size_ + Lanes::tally(newcomers) > capacity) return false;
      size_ += Lanes::tally(newcomers);
      Lanes::meet();
      if (is_new) enter(column, other, cell);
      if (counts) visit(other, is_new, value, inverse);
      Lanes::meet();
    }
    return true;
  }

 private:
  VPGCR_HD static int home(Index row) {
    return static_cast<int>(static_cast<std::uint32_t>(row) * 0x9E3779B1U >> 24);
  }
  VPGCR_HD int slot_in(int cell) const { return static_cast<int>(memory_.table[cell]) - 1; }

  VPGCR_HD void enter(Index row, int slot, int free_cell) {
    memory_.rows[slot] = row;
#ifdef __CUDA_ARCH__
    while (atomicCAS(memory_.table + free_cell, 0, slot + 1) != 0) free_cell = (free_cell + 1) % cells;
#else
    memory_.table[free_cell] = slot + 1;
#endif
  }

  Memory& memory_;
  int size_ = 0;
};

/// A vector g with entries of at most 1, and its product with A, each row over its diagonal.
struct TrialStar {
  struct Memory {
    Patch::Memory patch;
    float residuals[Patch::capacity];
    float terms[Patch::capacity];
    std::int8_t signs[Patch::capacity];
    FoundStar unsorted;
  };
  Patch patch;
  float* residuals;
  float* terms;  ///< The sums of magnitudes.
  std::int8_t* signs;
  FoundStar& unsorted;

  VPGCR_HD explicit TrialStar(Memory& memory)
      : patch(memory.patch),
        residuals(memory.residuals),
        terms(memory.terms),
        signs(memory.signs),
        unsorted(memory.unsorted) {}

  VPGCR_HD void start(Index seed) {
    patch.start(seed);
    zero();
  }

  VPGCR_HD void zero() {
    Lanes::meet();
    for (int slot = Lanes::own(); slot < patch.size(); slot += Lanes::count) zero(slot);
    Lanes::meet();
  }

  VPGCR_HD void zero(int slot) {
    residuals[slot] = terms[slot] = 0;
    signs[slot] = 0;
  }

  /// Adding the opposite of an edge's value takes it out again. False if the patch is full.
  VPGCR_HD bool add(const CurlRef& a, int slot, double value) {
    const float direction = signs[slot] == 0 ? 1.0F : -1.0F;
    Lanes::store(signs[slot], static_cast<std::int8_t>(signs[slot] + (value > 0 ? 1 : -1)));
    return patch.walk(a, slot, [&](int other, bool is_new, double entry, double inverse) {
      if (is_new) zero(other);
      const auto term = static_cast<float>(value * entry * inverse);
      residuals[other] += term;
      terms[other] += direction * fabsf(term);
    });
  }

  VPGCR_HD int edges() const {
    int count = 0;
    for (int slot = Lanes::own(); slot < patch.size(); slot += Lanes::count) count += signs[slot] != 0;
    return Lanes::sum(count);
  }

  /// The row outside g that g's edges act on most. If g is a sum of stars, that is an edge between their
  /// nodes.
  VPGCR_HD int likeliest_chord() const {
    Choice<float> chord{0};
    for (int slot = Lanes::own(); slot < patch.size(); slot += Lanes::count) {
      if (signs[slot] == 0) chord.offer(terms[slot], slot);
    }
    return chord.settle();
  }

  /// g'A g over g' diag(A) g, if the values are +1 and -1.
  VPGCR_HD double relative_energy(const CurlRef& a) const {
    double energy = 0;
    double size = 0;
    for (int slot = Lanes::own(); slot < patch.size(); slot += Lanes::count) {
      if (signs[slot] == 0) continue;
      const double diagonal = 1 / fabs(a.inverse_diagonal[patch.row(slot)]);
      energy += diagonal * signs[slot] * residuals[slot];
      size += diagonal;
    }
    return fabs(Lanes::sum(energy)) / Lanes::sum(size);
  }

  VPGCR_HD Defects defects() const {
    // Right angles give couplings that are rounding errors alone.
    constexpr float no_coupling = 1e-9F;
    Defects own{};
    float rows = 0;
    for (int slot = Lanes::own(); slot < patch.size(); slot += Lanes::count) {
      const float residual = is_finite(residuals[slot]) ? fabsf(residuals[slot]) : 1;
      own.outside = larger(own.outside, signs[slot] == 0 ? residual : 0);
      own.inside = larger(own.inside, signs[slot] == 0 ? 0 : residual);
      if (!(terms[slot] > no_coupling)) continue;
      own.leak += residual / terms[slot];
      ++rows;
    }
    return {Lanes::largest(own.outside), Lanes::largest(own.inside),
            Lanes::sum(own.leak) / larger(Lanes::sum(rows), 1.0F)};
  }

  /// Writes the edges in order, and returns their number. Item k of `count` has the slot `slot_of(k)`, and
  /// belongs to the star unless `value_of(k)` is 0.
  template <class SlotOf, class ValueOf>
  VPGCR_HD int write(FoundStar& star, int count, const SlotOf& slot_of, const ValueOf& value_of) const {
    int length = 0;
    for (int k = Lanes::own(); k - Lanes::own() < count; k += Lanes::count) {
      const double value = k < count ? value_of(k) : 0;
      const unsigned members = Lanes::votes(value != 0);
      if (value != 0) {
        unsorted.edges[length + Lanes::tally_before(members)] = patch.row(slot_of(k));
        unsorted.values[length + Lanes::tally_before(members)] = value;
      }
      length += Lanes::tally(members);
    }
    Lanes::meet();
    for (int k = Lanes::own(); k < length; k += Lanes::count) {
      int rank = 0;
      for (int other = 0; other < length; ++other) rank += unsorted.edges[other] < unsorted.edges[k];
      star.edges[rank] = unsorted.edges[k];
      star.values[rank] = unsorted.values[k];
    }
    Lanes::meet();
    return length;
  }

  VPGCR_HD int write_signs(FoundStar& star) const {
    return write(
        star, patch.size(), [](int slot) { return slot; }, [&](int slot) { return signs[slot]; });
  }
};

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
  /// Null without hanging nodes. With them, stars have several edges in common, so an edge's stars only
  /// lessen its appeal, from 1 to 0.
  const float* appeals;
  Index salt;  ///< Lets a search that is repeated break its ties in another way.

  VPGCR_HD bool is_at_home(Index seed, Index edge) const {
    const Index home = ends[seed].first;
    return home >= 0 && (ends[edge].first == home || ends[edge].second == home);
  }

  VPGCR_HD float appeal(Index seed, Index edge) const {
    if (!appeals) return 1;
    const float chance =
        1 - 0.3F * 0x1p-10F * static_cast<float>(shuffled(edge ^ shuffled(seed + salt)) % 1024);
    return (is_at_home(seed, edge) ? 0.3F : 1) * chance * appeals[edge];
  }

  /// From an edge with one star, a search is for the other, which has no further edge in common with it.
  VPGCR_HD bool is_barred(Index seed, Index edge, bool bars_full_edges) const {
    if (appeals) return appeals[edge] == 0;
    return is_at_home(seed, edge) || (bars_full_edges && ends[seed].first >= 0 && ends[edge].second >= 0);
  }

  VPGCR_HD bool has(Index search, Index edge) const {
    for (Index k = 0; k < lengths[search]; ++k) {
      if (stars[search].edges[k] == edge) return true;
    }
    return false;
  }

  VPGCR_HD void record(Index search, Index length, double leak) const {
    Lanes::store(lengths[search], length);
    Lanes::store(leaks[search], leak);
  }
};

}  // namespace vpgcr
