#pragma once

#include "preconditioners/maxwell/recovery/trial_star.hpp"

namespace vpgcr {

/// The vector of least energy that is 1 on a seed and free on the edges that have joined it. Each join is a
/// step of a Cholesky factorisation, which also tells what any further edge would gain.
class LeastEnergy {
 public:
  static constexpr int vectors = largest_star + 2;
  /// Of the factor, which is too large for a GPU's shared memory.
  static constexpr int doubles = vectors * Patch::capacity;
  struct Memory {
    double values[largest_star];
    double work[largest_star];
    std::uint8_t members[largest_star];
    std::uint8_t extents[largest_star];  ///< The slots that each column of the factor has.
  };

  VPGCR_HD LeastEnergy(Memory& memory, double* factor) : memory_(memory), factor_(factor) {}

  VPGCR_HD double& residual(int slot) const { return at(largest_star, slot); }
  /// The diagonal of the Schur complement, which a join turns into the step that the edge took.
  VPGCR_HD double& pivot(int slot) const { return at(largest_star + 1, slot); }
  VPGCR_HD double energy() const { return residual(0); }
  VPGCR_HD int size() const { return size_; }
  VPGCR_HD int member(int k) const { return memory_.members[k]; }
  /// After `solve`.
  VPGCR_HD double& value(int k) const { return memory_.values[k]; }

  /// The seed joins first. False if the patch has no room for the row, which leaves the vector unusable.
  VPGCR_HD bool join(const CurlRef& a, double shift, Patch& patch, int slot) {
    const int k = size_++;
    Lanes::meet();
    for (int other = Lanes::own(); other < patch.size(); other += Lanes::count)
      (k == 0 ? residual(other) : at(k, other)) = 0;
    Lanes::meet();
    const bool fits = patch.walk(a, slot, [&](int other, bool is_new, double entry, double inverse) {
      if (is_new) {
        residual(other) = 0;
        pivot(other) = (1 + shift) / inverse;
      }
      (k == 0 ? residual(other) : at(k, other)) = (other == slot ? 1 + shift : 1) * entry;
    });
    if (!fits) return false;
    for (int spare = patch.size(); spare % batch != 0; ++spare) at(k, spare) = 0;
    Lanes::store(memory_.members[k], static_cast<std::uint8_t>(slot));
    Lanes::store(memory_.extents[k], static_cast<std::uint8_t>(patch.size()));
    if (k > 0) eliminate(k);
    return true;
  }

  /// A mass term makes the values fall away from the seed. Inverse iteration on the same factors undoes that.
  VPGCR_HD void solve(const CurlRef& a, const Patch& patch) const {
    Lanes::meet();
    for (int k = Lanes::own(); k < size_; k += Lanes::count) forward(k) = 0;
    substitute_back(0);
    for (int step = 0; step < 2 && fabs(energy() * a.inverse_diagonal[patch.row(0)]) > 1e-9; ++step) {
      double at_seed = 1 / a.inverse_diagonal[patch.row(0)];
      for (int k = 1; k < size_; ++k) {
        double earlier = 0;
        for (int j = 1 + Lanes::own(); j < k; j += Lanes::count) earlier += multiplier(j, k) * forward(j);
        Lanes::store(forward(k), value(k) / a.inverse_diagonal[patch.row(member(k))] - Lanes::sum(earlier));
        at_seed += pivot(member(k)) * forward(k);
      }
      substitute_back(energy() / at_seed);
    }
  }

 private:
  /// The slots that a lane takes at once, for a CPU's vector unit.
  static constexpr int batch = Lanes::count > 1 ? 1 : 8;
  static_assert(Patch::capacity % batch == 0);

  VPGCR_HD double& at(int vector, int slot) const { return factor_[vector * Patch::capacity + slot]; }
  VPGCR_HD int extent(int k) const { return memory_.extents[k]; }
  VPGCR_HD double& forward(int k) const { return memory_.work[k]; }
  VPGCR_HD double multiplier(int k, int later) const {
    return member(later) < extent(k) ? at(k, member(later)) / at(k, member(k)) : 0;
  }

  VPGCR_HD void substitute_back(double of_forward) const {
    Lanes::store(value(0), 1.0);
    for (int k = size_ - 1; k > 0; --k) {
      double of_later = 0;
      for (int later = k + 1 + Lanes::own(); later < size_; later += Lanes::count)
        of_later += multiplier(k, later) * value(later);
      Lanes::store(value(k),
                   pivot(member(k)) + of_forward * forward(k) / at(k, member(k)) - Lanes::sum(of_later));
    }
  }

  VPGCR_HD void subtract_earlier_columns(int k) const {
    double* shares = memory_.work;
    for (int j = 1 + Lanes::own(); j < k; j += Lanes::count) shares[j] = multiplier(j, k);
    Lanes::meet();
    int oldest = 1;
    for (int first = Lanes::own() * batch; first < extent(k); first += Lanes::count * batch) {
      while (oldest < k && extent(oldest) <= larger(first, member(k))) ++oldest;
      double sums[batch];
      for (int i = 0; i < batch; ++i) sums[i] = at(k, first + i);
      for (int j = oldest; j < k; ++j) {
        for (int i = 0; i < batch; ++i) sums[i] -= shares[j] * at(j, first + i);
      }
      for (int i = 0; i < batch; ++i) at(k, first + i) = sums[i];
    }
    Lanes::meet();
  }

  VPGCR_HD void eliminate(int k) {
    subtract_earlier_columns(k);
    const double inverse = 1 / at(k, member(k));
    const double step = -residual(member(k)) * inverse;
    Lanes::meet();
    if (Lanes::leads()) residual(0) += step * at(k, 0);
    for (int slot = 1 + Lanes::own(), end = extent(k); slot < end; slot += Lanes::count) {
      const double entry = at(k, slot);
      residual(slot) += step * entry;
      pivot(slot) -= entry * inverse * entry;
    }
    Lanes::store(pivot(member(k)), step);
  }

  Memory& memory_;
  double* factor_;
  int size_ = 0;
};

}  // namespace vpgcr
