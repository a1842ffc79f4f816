#pragma once

// Two ways from a seed edge to a star. Neither knows the shape of an element.

#include "preconditioners/maxwell/recovery/least_energy.hpp"

namespace vpgcr {

/// The quick way, for unknowns that are line integrals: the edge with the largest residual joins with the
/// value +1 or -1 that lowers it.
struct GrowUnitStar {
  static constexpr bool heavy = true;
  SearchRound round;
  Index workers;
  int usual_size;  ///< A larger star may be a sum of two, and is left to the thorough search.

  struct Memory {
    TrialStar::Memory trial;
    bool barred[Patch::capacity];
  };

  /// The slot that should join or leave next, or -1.
  VPGCR_HD static int next_move(const TrialStar& trial, const bool* barred, int size) {
    // The first edges alone leave little more than a mass term does.
    Choice<float> joins{size < 4 ? Defects::most_outside / 2 : Defects::most_outside};
    for (int slot = 1 + Lanes::own(); slot < trial.patch.size(); slot += Lanes::count) {
      const float residual = fabsf(trial.residuals[slot]);
      if (residual > joins.value && !barred[slot] && trial.signs[slot] == 0) joins.offer(residual, slot);
    }
    if (joins.settle() >= 0) return joins.place;
    int stray = -1;
    for (int slot = 1 + Lanes::own(); slot < trial.patch.size(); slot += Lanes::count) {
      if (trial.residuals[slot] * trial.signs[slot] > 0.8F) stray = slot;
    }
    return Lanes::largest(stray);
  }

  VPGCR_HD bool grow(TrialStar& trial, bool* barred, Index seed) const {
    int looked_up = 0;
    int size = 0;
    trial.start(seed);
    for (int slot = 0; slot >= 0; slot = next_move(trial, barred, size)) {
      const bool leaves = trial.signs[slot] != 0;
      size += leaves ? -1 : 1;
      if (size > usual_size + 2 || !trial.add(round.a, slot, trial.residuals[slot] > 0 ? -1 : 1))
        return false;
      for (int other = looked_up + Lanes::own(); other < trial.patch.size(); other += Lanes::count)
        barred[other] = round.is_barred(seed, trial.patch.row(other), true);
      looked_up = trial.patch.size();
      Lanes::store(barred[slot], leaves);
    }
    return size > 1 && size <= usual_size;
  }

  VPGCR_HD void search_once(Index search, Memory& memory) const {
    TrialStar trial(memory.trial);
    if (!grow(trial, memory.barred, round.seeds[search])) return round.record(search, 0, 0);
    const Defects defects = trial.defects();
    // A leak that no mass term explains is a wrong edge in a thin layer.
    const bool is_sure = defects.leak < 0.003F + 5 * defects.largest() && !defects.lacks_a_part();
    // The row of an edge between two stars has terms that sum to its diagonal, from each.
    const int chord = trial.likeliest_chord();
    const bool may_be_sum = chord >= 0 && trial.terms[chord] > 1.9F * (1 - defects.inside);
    if (!defects.is_closed() || !is_sure || may_be_sum) return round.record(search, 0, 0);
    round.record(search, trial.write_signs(round.stars[search]), defects.leak);
  }

  VPGCR_HD void operator()(Index i) const {
    Lanes::with<Memory>([&](Memory& memory) {
      for (Index search = i / Lanes::count; search < round.searches; search += workers)
        search_once(search, memory);
    });
  }
};

/// What a sample of searches has shown.
struct BasisTraits {
  /// In a plane every closed loop of elements is a null vector, and only the shortest is a star.
  bool is_plane = false;
  bool is_scaled = false;             ///< The stars' values are not +1 and -1.
  double shift = 0;                   ///< A share of the diagonal that makes up for a negative mass term.
  int usual_size = largest_star - 2;  ///< A larger star may be a sum of two.
};

struct Pursuit {
  static constexpr int brief_size = 28;
  static constexpr double soft = 0.02;
  bool bars_full_edges = false;
  /// In a thin layer, edges gain only in twos and threes. With patience, the largest residual then joins.
  bool is_patient = false;
  bool is_brief = false;  ///< It gives up at `brief_size`, which is enough for a sample.
  /// On iron that the mass term rules, only the part of a star in the air can be found. Its defects lie in
  /// rows that count for nothing. So as a last resort, any vector whose relative energy is below `soft` will
  /// do.
  bool is_last_resort = false;
  /// It bars full edges even from a seed without stars, from which it would stray in a thin layer.
  bool keeps_to_gap = false;
};

/// The thorough way, for any scaling of the basis, for hanging nodes and for flat elements: the edge that
/// lowers the energy most joins, until none is left.
struct StarPursuer {
  static constexpr float most_leak_by_chance = 0.02F;
  const SearchRound& round;
  const BasisTraits& basis;
  Pursuit pursuit;

  /// The slot to join next, or -1.
  VPGCR_HD int next_edge(const LeastEnergy& vector, const TrialStar& trial) const {
    constexpr double rounding = 1e-13;
    constexpr double gain_that_closes = 0.6;
    const double least_gain = pursuit.is_patient ? 0.03 : 0.003;
    const double* inverses = round.a.inverse_diagonal;
    // A negative mass term takes the energy below zero as the star closes.
    const bool has_energy = vector.energy() * inverses[trial.patch.row(0)] > rounding;
    Choice<double> gainful{least_gain * fabs(vector.energy())};
    Choice<double> gap{Defects::most_outside};
    Choice<double> largest{0};
    Choice<float> nearest{0};
    for (int slot = 1 + Lanes::own(); slot < trial.patch.size(); slot += Lanes::count) {
      if (trial.signs[slot] != 0) continue;
      const double inverse = fabs(inverses[trial.patch.row(slot)]);
      const double pivot = fabs(vector.pivot(slot));
      const double residual = fabs(vector.residual(slot));
      if (pivot * inverse < rounding) continue;
      const float appeal = round.appeal(trial.patch.row(0), trial.patch.row(slot));
      if (has_energy && appeal * residual * residual > gainful.value * pivot)
        gainful.offer(appeal * residual / pivot * residual, slot);
      if (residual * inverse > rounding) nearest.offer(appeal > 0.3F ? 1 : 0.5F, slot);
      // An edge in iron gains next to nothing beside a mass term, but it is missing all the same.
      gap.offer(residual * inverse, slot);
      if (pursuit.is_patient && has_energy) largest.offer(residual, slot);
    }
    if (gainful.settle() < 0) return gap.settle() >= 0 ? gap.place : largest.settle();
    const bool stays_near = basis.is_plane && gainful.value < gain_that_closes * fabs(vector.energy());
    return stays_near ? nearest.settle() : gainful.place;
  }

  VPGCR_HD bool is_barred(Index seed, Index edge) const {
    return (pursuit.keeps_to_gap && round.ends[edge].second >= 0) ||
           round.is_barred(seed, edge, pursuit.bars_full_edges);
  }

  /// Whether the missing part has two stars already. One of them is that part alone, and a search that does
  /// not bar its edges finds the whole.
  VPGCR_HD bool lacks_full_edges(const TrialStar& trial, const Defects& defects) const {
    if (!pursuit.bars_full_edges || pursuit.is_last_resort || !defects.lacks_a_part()) return false;
    int found = 0;
    for (int slot = Lanes::own(); slot < trial.patch.size(); slot += Lanes::count) {
      if (fabsf(trial.residuals[slot]) >= defects.outside && round.ends[trial.patch.row(slot)].second >= 0)
        found = 1;
    }
    return Lanes::largest(found) > 0;
  }

  /// Here a sign marks the edges that have joined or are barred. With `within`, all but that star's are.
  VPGCR_HD bool pursue(LeastEnergy& vector, TrialStar& trial, Index seed, Index search, bool within) const {
    trial.start(seed);
    int looked_up = 0;
    const int most = pursuit.is_brief ? Pursuit::brief_size : largest_star;
    for (int slot = 0; slot >= 0 && vector.size() < most; slot = next_edge(vector, trial)) {
      // The largest parents need all the room there is.
      if (!round.appeals && trial.patch.size() + round.a.length(trial.patch.row(slot)) > Patch::capacity)
        break;
      if (!vector.join(round.a, basis.shift, trial.patch, slot)) return false;
      for (int other = looked_up + Lanes::own(); other < trial.patch.size(); other += Lanes::count) {
        const Index edge = trial.patch.row(other);
        trial.signs[other] = within ? !round.has(search, edge) : is_barred(seed, edge);
      }
      looked_up = trial.patch.size();
      Lanes::store(trial.signs[slot], std::int8_t{1});
    }
    if (vector.size() < 2) return false;
    vector.solve(round.a, trial.patch);
    double largest = 0;
    for (int k = 0; k < vector.size(); ++k) largest = larger(largest, fabs(vector.value(k)));
    Lanes::meet();
    for (int k = Lanes::own(); k < vector.size(); k += Lanes::count) vector.value(k) /= largest;
    Lanes::meet();
    return is_finite(largest);
  }

  VPGCR_HD static double rounded(double value) { return value > 0.4 ? 1 : value < -0.4 ? -1 : 0; }

  VPGCR_HD Defects try_values(const LeastEnergy& vector, TrialStar& trial, bool rounds) const {
    trial.zero();
    for (int k = 0; k < vector.size(); ++k) {
      const double value = rounds ? rounded(vector.value(k)) : vector.value(k);
      if (value != 0) trial.add(round.a, vector.member(k), value);
    }
    if (rounds && !pursuit.is_last_resort) fill_gaps(trial);
    return trial.defects();
  }

  /// Where a mass term rules one side of a star, the values there fall below what rounds to 1.
  VPGCR_HD void fill_gaps(TrialStar& trial) const {
    for (int added = 0; added < 8; ++added) {
      Choice<float> widest{0.35F};
      for (int slot = Lanes::own(); slot < trial.patch.size(); slot += Lanes::count) {
        if (trial.signs[slot] == 0) widest.offer(fabsf(trial.residuals[slot]), slot);
      }
      const int gap = widest.settle();
      if (gap < 0 || trial.patch.size() + round.a.length(trial.patch.row(gap)) > Patch::capacity) return;
      trial.add(round.a, gap, trial.residuals[gap] > 0 ? -1 : 1);
    }
  }

  /// An edge that does not belong has a value that counts for little in its own row, or, once such edges are
  /// gone, one that nothing cancels.
  VPGCR_HD Defects drop_strays(const LeastEnergy& vector, TrialStar& trial) const {
    Defects defects = try_values(vector, trial, false);
    const double least_share = smaller(1e-4 + 50 * defects.largest(), 0.05);
    for (int pass = 0; pass < 3; ++pass) {
      bool has_dropped = false;
      for (int k = Lanes::own(); k < vector.size(); k += Lanes::count) {
        const double value = fabs(vector.value(k));
        const int slot = vector.member(k);
        const bool is_loose = value < 0.1 && fabsf(trial.residuals[slot]) > Defects::most_inside * value;
        if (value == 0 || !(value < 1e-7 || value < least_share * trial.terms[slot] || is_loose)) continue;
        vector.value(k) = 0;
        has_dropped = true;
      }
      if (Lanes::votes(has_dropped) == 0) break;
      defects = try_values(vector, trial, false);
    }
    return defects;
  }

  /// Stores the star, if it finds one, and leaves it in `trial`.
  VPGCR_HD Sums<double, 4> search_from(Index seed, Index search, bool within, LeastEnergy vector,
                                       TrialStar& trial) const {
    if (!pursue(vector, trial, seed, search, within)) return {};
    const Defects of_units = try_values(vector, trial, true);
    const Defects of_free = drop_strays(vector, trial);
    // Free values always fit a little better. Unless the basis is known to be scaled, they must fit far
    // better.
    const float free_values_must_gain = round.appeals || basis.is_scaled ? 2 : 10;
    const bool is_free = of_free.outside < Defects::most_outside / 4 &&
                         of_units.largest() > Defects::rounding &&
                         free_values_must_gain * of_free.leak < of_units.leak;
    const Defects defects = is_free ? of_free : try_values(vector, trial, true);
    const int size = trial.edges();
    const bool is_soft =
        pursuit.is_last_resort && !is_free && size > 2 && trial.relative_energy(round.a) < Pursuit::soft;
    if (!(defects.is_closed() || is_soft) || trial.signs[0] == 0 || size > largest_star) return {};
    if (lacks_full_edges(trial, defects)) return {};
    // In a scaled basis, whole values pass the loose test where edges happen to be of like length.
    // So does a parent without its shares, whose defects lie mostly outside it, unlike those of a mass term.
    const bool may_be_chance = basis.is_scaled || (round.appeals && defects.outside > defects.inside);
    if (may_be_chance && !is_free && defects.leak > most_leak_by_chance) return {};
    if (within && (size >= round.lengths[search] || clearly_exceeds(defects.leak, round.leaks[search])))
      return {};
    FoundStar& star = round.stars[search];
    const auto slot_of = [&](int k) { return vector.member(k); };
    const auto value_of = [&](int k) { return vector.value(k); };
    round.record(search,
                 is_free ? trial.write(star, vector.size(), slot_of, value_of) : trial.write_signs(star),
                 defects.leak);
    return {1, is_free ? 1.0 : 0.0, static_cast<double>(size), is_free ? size : 0.0};
  }

  /// A sum of stars closes too. A search among its edges, from one between two of its nodes, finds a part.
  VPGCR_HD Sums<double, 4> smallest_star(Index search, const LeastEnergy& empty, TrialStar& trial) const {
    Sums<double, 4> found{};
    Index seed = round.seeds[search % round.seed_count];
    // Stars that do not touch have no edge between them, so a large one is then searched from three places.
    for (int places_tried = 0; seed >= 0;) {
      const Sums<double, 4> part = search_from(seed, search, found.terms[0] > 0, empty, trial);
      if (part.terms[0] > 0) found = part;
      // Beside hanging nodes, a part need not lie within the sum. ShortenStars finds it.
      if (round.appeals) break;
      const int chord = part.terms[0] > 0 && places_tried == 0 ? trial.likeliest_chord() : -1;
      const Index length = round.lengths[search];
      const bool is_large = length > basis.usual_size && places_tried < 3;
      seed = chord >= 0 ? trial.patch.row(chord)
             : is_large ? round.stars[search].edges[places_tried++ * length / 3]
                        : -1;
    }
    return found;
  }
};

/// Returns the stars found, those of them whose values are not all +1 or -1, and the edges of either.
struct PursueStar {
  static constexpr bool heavy = true;
  /// Further searches from one seed bar full edges, or are patient, or both.
  static constexpr int variants = 4;
  SearchRound round;
  BasisTraits basis;
  Pursuit pursuit;
  Index workers;
  double* scratch;  ///< On a GPU, LeastEnergy::doubles for each worker.

  struct Memory {
    TrialStar::Memory trial;
    LeastEnergy::Memory vector;
  };

  VPGCR_HD Sums<double, 4> search_once(Index search, const LeastEnergy& empty, TrialStar trial) const {
    round.record(search, 0, 0);
    const Index variant = search / round.seed_count;
    Pursuit own = pursuit;
    own.bars_full_edges |= variant % 2 == 1;
    own.is_patient |= variant >= 2;
    // Nothing is barred from a seed without stars.
    if (variant % 2 == 1 && round.ends[round.seeds[search % round.seed_count]].first < 0) return {};
    return StarPursuer{round, basis, own}.smallest_star(search, empty, trial);
  }

  VPGCR_HD Sums<double, 4> operator()(Index i) const {
    const Index worker = i / Lanes::count;
#ifdef __CUDA_ARCH__
    double* factor = scratch + std::int64_t{LeastEnergy::doubles} * worker;
#else
    double factor[LeastEnergy::doubles];
#endif
    Sums<double, 4> counts{};
    Lanes::with<Memory>([&](Memory& memory) {
      for (Index search = worker; search < round.searches; search += workers) {
        const Sums<double, 4> own = search_once(search, {memory.vector, factor}, TrialStar(memory.trial));
        for (int k = 0; k < 4 && Lanes::leads(); ++k) counts.terms[k] += own.terms[k];
      }
    });
    return counts;
  }
};

}  // namespace vpgcr
