#pragma once

// Two ways from a seed edge to a star. Neither knows the shape of an element.

#include "preconditioners/maxwell/recovery/trial_star.hpp"

namespace vpgcr {

/// The quick way, for unknowns that are line integrals: the edge with the largest residual joins with the
/// value +1 or -1 that lowers it.
struct GrowUnitStar {
  static constexpr bool heavy = true;
  static constexpr bool walks_rows = true;
  SearchRound round;
  Index workers;
  int usual_size;  ///< A larger star may be a sum of two, and is left to the thorough search.

  /// The slot that should join or leave next, or -1.
  VPGCR_HD static int next_move(const TrialStar& trial, const bool* barred, int size) {
    // The first edges alone leave little more than a mass term does.
    float best = size < 4 ? Defects::most_outside / 2 : Defects::most_outside;
    int joins = -1;
    int stray = -1;
    for (int slot = 1; slot < trial.patch.size; ++slot) {
      const float residual = trial.residuals[slot];
      if (residual * trial.signs[slot] > 0.8F) stray = slot;
      if (fabsf(residual) > best && !barred[slot] && trial.signs[slot] == 0) {
        best = fabsf(residual);
        joins = slot;
      }
    }
    return joins >= 0 ? joins : stray;
  }

  VPGCR_HD bool grow(TrialStar& trial, Index seed) const {
    bool barred[Patch::capacity];
    int looked_up = 0;
    int size = 0;
    trial.start(seed);
    for (int slot = 0; slot >= 0; slot = next_move(trial, barred, size)) {
      const bool leaves = trial.signs[slot] != 0;
      size += leaves ? -1 : 1;
      if (size > usual_size + 2 || !trial.add(round.a, slot, trial.residuals[slot] > 0 ? -1 : 1))
        return false;
      for (; looked_up < trial.patch.size; ++looked_up)
        barred[looked_up] = round.is_barred(seed, trial.patch.rows[looked_up], true);
      barred[slot] = leaves;
    }
    return size > 1 && size <= usual_size;
  }

  VPGCR_HD void operator()(Index worker) const {
    for (Index search = worker; search < round.searches; search += workers) search_once(search);
  }

  VPGCR_HD void search_once(Index search) const {
    TrialStar trial;
    round.lengths[search] = 0;
    round.leaks[search] = 0;
    if (!grow(trial, round.seeds[search])) return;
    const Defects defects = trial.defects();
    // A leak that no mass term explains is a wrong edge in a thin layer.
    const bool is_sure = defects.leak < 0.003F + 5 * defects.largest();
    // The row of an edge between two stars has terms that sum to its diagonal, from each.
    const int chord = trial.likeliest_chord();
    const bool may_be_sum = chord >= 0 && trial.terms[chord] > 1.9F * (1 - defects.inside);
    if (!defects.is_closed() || !is_sure || may_be_sum) return;
    round.leaks[search] = defects.leak;
    round.append_signs(search, trial);
  }
};

/// The vector of least energy that is 1 on a seed and free on the edges that have joined it. Each join is a
/// step of a Cholesky factorisation, which also tells what any further edge would gain.
class LeastEnergy {
 public:
  static constexpr int vectors = largest_star + 3;
  static constexpr int doubles = vectors * Patch::capacity;

  VPGCR_HD explicit LeastEnergy(double* memory) : memory_(memory) {}

  VPGCR_HD double& residual(int slot) const { return at(largest_star, slot); }
  /// The diagonal of the Schur complement, which a join turns into the step that the edge took.
  VPGCR_HD double& pivot(int slot) const { return at(largest_star + 1, slot); }
  VPGCR_HD double energy() const { return residual(0); }
  VPGCR_HD int size() const { return size_; }
  VPGCR_HD int member(int k) const { return members_[k]; }
  /// After `solve`.
  VPGCR_HD double& value(int k) const { return at(largest_star + 2, k); }

  /// The seed joins first. The patch must have room for the row.
  VPGCR_HD void join(const CurlRef& a, double shift, Patch& patch, int slot) {
    const int k = size_++;
    int known = k == 0 ? 0 : patch.size;
    for (int other = 0; other < known; ++other) at(k, other) = 0;
    const Index end = a.end(patch.rows[slot]);
    for (Index first = a.begin(patch.rows[slot]); first < end; first += RowBatch::size) {
      const RowBatch entries(a, first, end);
      for (int i = 0; i < RowBatch::size; ++i) {
        if (entries.inverses[i] == 0) continue;
        const int other = patch.slot_of(entries.columns[i]);
        for (; known < patch.size; ++known) {
          at(k, known) = residual(known) = 0;
          pivot(known) = (1 + shift) / a.inverse_diagonal[patch.rows[known]];
        }
        (k == 0 ? residual(other) : at(k, other)) = (other == slot ? 1 + shift : 1) * entries.values[i];
      }
    }
    for (; known % batch != 0; ++known) at(k, known) = residual(known) = pivot(known) = 0;
    members_[k] = static_cast<std::uint8_t>(slot);
    extents_[k] = static_cast<std::uint8_t>(patch.size);
    if (k > 0) eliminate(k);
  }

  /// A mass term makes the values fall away from the seed. Inverse iteration on the same factors undoes that.
  VPGCR_HD void solve(const CurlRef& a, const Patch& patch) const {
    for (int k = 0; k < size_; ++k) forward(k) = 0;
    substitute_back(0);
    for (int step = 0; step < 2 && fabs(energy() * a.inverse_diagonal[patch.rows[0]]) > 1e-9; ++step) {
      double at_seed = 1 / a.inverse_diagonal[patch.rows[0]];
      for (int k = 1; k < size_; ++k) {
        forward(k) = value(k) / a.inverse_diagonal[patch.rows[members_[k]]];
        for (int j = 1; j < k; ++j) forward(k) -= multiplier(j, k) * forward(j);
        at_seed += pivot(members_[k]) * forward(k);
      }
      substitute_back(energy() / at_seed);
    }
  }

 private:
  static constexpr int batch = 8;
  static_assert(Patch::capacity % batch == 0);

  VPGCR_HD double& at(int vector, int slot) const { return memory_[vector * Patch::capacity + slot]; }

  VPGCR_HD double& forward(int k) const { return at(largest_star + 2, largest_star + k); }
  VPGCR_HD double multiplier(int k, int later) const {
    return members_[later] < extents_[k] ? at(k, members_[later]) / at(k, members_[k]) : 0;
  }

  VPGCR_HD void substitute_back(double of_forward) const {
    value(0) = 1;
    for (int k = size_ - 1; k > 0; --k) {
      double sum = pivot(members_[k]) + of_forward * forward(k) / at(k, members_[k]);
      for (int later = k + 1; later < size_; ++later) sum -= multiplier(k, later) * value(later);
      value(k) = sum;
    }
  }

  /// A batch of slots stays in registers, so that a GPU's loads do not wait for its stores.
  VPGCR_HD void subtract_earlier_columns(int k) const {
    const int slot = members_[k];
    double shares[largest_star];
    for (int j = 1; j < k; ++j) shares[j] = slot < extents_[j] ? at(j, slot) / at(j, members_[j]) : 0;
    int oldest = 1;
    for (int first = 0; first < extents_[k]; first += batch) {
      while (oldest < k && extents_[oldest] <= larger(first, slot)) ++oldest;
      double sums[batch];
      for (int i = 0; i < batch; ++i) sums[i] = at(k, first + i);
      for (int j = oldest; j < k; ++j) {
        for (int i = 0; i < batch; ++i) sums[i] -= shares[j] * at(j, first + i);
      }
      for (int i = 0; i < batch; ++i) at(k, first + i) = sums[i];
    }
  }

  VPGCR_HD void eliminate(int k) {
    subtract_earlier_columns(k);
    const int slot = members_[k];
    const double inverse = 1 / at(k, slot);
    const double step = -residual(slot) * inverse;
    for (int first = 0; first < extents_[k]; first += batch) {
      double residuals[batch];
      double pivots[batch];
      for (int i = 0; i < batch; ++i) {
        const double entry = at(k, first + i);
        residuals[i] = residual(first + i) + step * entry;
        pivots[i] = pivot(first + i) - entry * inverse * entry;
      }
      for (int i = 0; i < batch; ++i) {
        residual(first + i) = residuals[i];
        pivot(first + i) = pivots[i];
      }
    }
    pivot(slot) = step;
  }

  double* memory_;
  int size_ = 0;
  std::uint8_t members_[largest_star];
  std::uint8_t extents_[largest_star];  ///< The slots that each column of the factor has.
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
    const double of_seed = inverses[trial.patch.rows[0]];
    // A negative mass term takes the energy below zero as the star closes.
    const bool has_energy = vector.energy() * of_seed > rounding;
    double best = least_gain * fabs(vector.energy());
    double widest = Defects::most_outside;
    int gainful = -1;
    int gap = -1;
    double most = 0;
    int largest = -1;
    int nearest = -1;
    for (int slot = 1; slot < trial.patch.size; ++slot) {
      if (trial.signs[slot] != 0) continue;
      const double inverse = fabs(inverses[trial.patch.rows[slot]]);
      const double pivot = fabs(vector.pivot(slot));
      const double residual = fabs(vector.residual(slot));
      if (pivot * inverse < rounding) continue;
      if (has_energy && residual * residual > best * pivot) {
        best = residual / pivot * residual;
        gainful = slot;
      }
      if (nearest < 0 && residual * inverse > rounding) nearest = slot;
      // An edge in iron gains next to nothing beside a mass term, but it is missing all the same.
      if (residual * inverse > widest) {
        widest = residual * inverse;
        gap = slot;
      }
      if (pursuit.is_patient && has_energy && residual > most) {
        most = residual;
        largest = slot;
      }
    }
    if (basis.is_plane && gainful >= 0 && best < gain_that_closes * fabs(vector.energy())) return nearest;
    return gainful >= 0 ? gainful : gap >= 0 ? gap : largest;
  }

  /// Here a sign marks the edges that have joined or are barred. With `within`, all but that star's are.
  VPGCR_HD bool pursue(LeastEnergy& vector, TrialStar& trial, Index seed, Index search, bool within) const {
    trial.start(seed);
    int looked_up = 0;
    const int most = pursuit.is_brief ? Pursuit::brief_size : largest_star;
    for (int slot = 0; slot >= 0 && vector.size() < most; slot = next_edge(vector, trial)) {
      if (trial.patch.size + round.a.length(trial.patch.rows[slot]) > Patch::capacity) break;
      vector.join(round.a, basis.shift, trial.patch, slot);
      for (; looked_up < trial.patch.size; ++looked_up) {
        const Index edge = trial.patch.rows[looked_up];
        trial.signs[looked_up] =
            within ? !round.has(search, edge) : round.is_barred(seed, edge, pursuit.bars_full_edges);
      }
      trial.signs[slot] = 1;
    }
    if (vector.size() < 2) return false;
    vector.solve(round.a, trial.patch);
    double largest = 0;
    for (int k = 0; k < vector.size(); ++k) largest = larger(largest, fabs(vector.value(k)));
    for (int k = 0; k < vector.size(); ++k) vector.value(k) /= largest;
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
      float widest = 0.35F;
      int gap = -1;
      for (int slot = 0; slot < trial.patch.size; ++slot) {
        if (trial.signs[slot] != 0 || fabsf(trial.residuals[slot]) <= widest) continue;
        widest = fabsf(trial.residuals[slot]);
        gap = slot;
      }
      if (gap < 0 || trial.patch.size + round.a.length(trial.patch.rows[gap]) > Patch::capacity) return;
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
      for (int k = 0; k < vector.size(); ++k) {
        const double value = fabs(vector.value(k));
        const int slot = vector.member(k);
        const bool is_loose = value < 0.1 && fabsf(trial.residuals[slot]) > Defects::most_inside * value;
        if (value == 0 || !(value < 1e-7 || value < least_share * trial.terms[slot] || is_loose)) continue;
        vector.value(k) = 0;
        has_dropped = true;
      }
      if (!has_dropped) break;
      defects = try_values(vector, trial, false);
    }
    return defects;
  }

  /// Stores the star, if it finds one, and leaves it in `trial`.
  VPGCR_HD Sums<double, 3> search_from(Index seed, Index search, bool within, LeastEnergy vector,
                                       TrialStar& trial) const {
    if (!pursue(vector, trial, seed, search, within)) return {};
    const Defects of_units = try_values(vector, trial, true);
    const Defects of_free = drop_strays(vector, trial);
    // Free values always fit a little better. Unless the basis is known to be scaled, they must fit far
    // better.
    const float free_values_must_gain = basis.is_scaled ? 2 : 10;
    const bool is_free = of_free.outside < Defects::most_outside / 4 &&
                         of_units.largest() > Defects::rounding &&
                         free_values_must_gain * of_free.leak < of_units.leak;
    const Defects defects = is_free ? of_free : try_values(vector, trial, true);
    int size = 0;
    for (int slot = 0; slot < trial.patch.size; ++slot) size += trial.signs[slot] != 0;
    const bool is_soft =
        pursuit.is_last_resort && !is_free && size > 2 && trial.relative_energy(round.a) < Pursuit::soft;
    if (!(defects.is_closed() || is_soft) || trial.signs[0] == 0 || size > largest_star) return {};
    // In a scaled basis, whole values pass the loose test where edges happen to be of like length.
    if (basis.is_scaled && !is_free && defects.leak > most_leak_by_chance) return {};
    if (within && (size >= round.lengths[search] || clearly_exceeds(defects.leak, round.leaks[search])))
      return {};
    round.leaks[search] = defects.leak;
    round.lengths[search] = 0;
    if (!is_free) round.append_signs(search, trial);
    for (int k = 0; k < vector.size() && is_free; ++k) {
      if (vector.value(k) != 0) round.append(search, trial.patch.rows[vector.member(k)], vector.value(k));
    }
    return {1, is_free ? 1.0 : 0.0, static_cast<double>(size)};
  }

  /// A sum of stars closes too. A search among its edges, from one between two of its nodes, finds a part.
  VPGCR_HD Sums<double, 3> smallest_star(Index search, const LeastEnergy& empty) const {
    TrialStar trial;
    Sums<double, 3> found{};
    for (Index seed = round.seeds[search % round.seed_count]; seed >= 0;) {
      const Sums<double, 3> part = search_from(seed, search, found.terms[0] > 0, empty, trial);
      if (part.terms[0] == 0) break;
      found = part;
      const int chord = trial.likeliest_chord();
      seed = chord >= 0 ? trial.patch.rows[chord] : -1;
    }
    // Stars that do not touch have no edge between them.
    for (int k = 0; k < 3 && round.lengths[search] > basis.usual_size; ++k) {
      const Index seed = round.stars[search].edges[k * round.lengths[search] / 3];
      if (const Sums<double, 3> part = search_from(seed, search, true, empty, trial); part.terms[0] > 0)
        found = part;
    }
    return found;
  }
};

/// Returns the stars found, those of them whose values are not all +1 or -1, and their edges.
struct PursueStar {
  static constexpr bool heavy = true;
  /// Further searches from one seed bar full edges, or are patient, or both.
  static constexpr int variants = 4;
  SearchRound round;
  BasisTraits basis;
  Pursuit pursuit;
  Index workers;
  Index spacing;  ///< Of the threads that work. Searches diverge, so the fewer share a warp, the faster each
                  ///< is.
  double* scratch;  ///< LeastEnergy::doubles for each worker of a GPU, where they would not fit on the stack.

  VPGCR_HD Sums<double, 3> search_once(Index search, const LeastEnergy& empty) const {
    round.lengths[search] = 0;
    round.leaks[search] = 0;
    const Index variant = search / round.seed_count;
    Pursuit own = pursuit;
    own.bars_full_edges |= variant % 2 == 1;
    own.is_patient |= variant >= 2;
    // Nothing is barred from a seed without stars.
    if (variant % 2 == 1 && round.ends[round.seeds[search % round.seed_count]].first < 0) return {};
    return StarPursuer{round, basis, own}.smallest_star(search, empty);
  }

  VPGCR_HD Sums<double, 3> operator()(Index thread) const {
    if (thread % spacing != 0) return {};
    const Index worker = thread / spacing;
#ifdef __CUDA_ARCH__
    const LeastEnergy vector(scratch + std::int64_t{LeastEnergy::doubles} * worker);
#else
    double on_stack[LeastEnergy::doubles];
    const LeastEnergy vector(on_stack);
#endif
    Sums<double, 3> counts{};
    for (Index search = worker; search < round.searches; search += workers) {
      const Sums<double, 3> own = search_once(search, vector);
      for (int k = 0; k < 3; ++k) counts.terms[k] += own.terms[k];
    }
    return counts;
  }
};

}  // namespace vpgcr
