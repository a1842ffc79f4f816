#pragma once

// Kernels that divide the unknowns into regions, and that find the regions which float.

#include "matrices/graph_kernels.hpp"
#include "matrices/long_rows.hpp"

namespace vpgcr {

/// A matrix with the roots of its diagonal's magnitudes, as Scaling has them.
template <class W>
struct RootedCsr : CsrRef<W> {
  const double* roots;
  VPGCR_HD double diagonal(Index row) const { return roots[row] * roots[row]; }
};

/// Flags the rows that hold their unknown by themselves, as Dirichlet and penalty rows do. Of the others, it
/// returns the largest diagonal, and the reciprocals of the smallest and of its faintest imaginary share.
/// Last, whether any row was flagged, and the largest diagonal of those that have couplings.
template <class W>
struct FlagAnchors {
  static constexpr bool walks_rows = true;
  RootedCsr<W> a;
  const double* factors;
  std::uint8_t* anchored;
  double least_loss;  ///< A smaller imaginary share is only rounding.
  VPGCR_HD Maxima<5> operator()(Index row) const {
    // What a penalty of 1e4 leaves of the couplings in the scaled matrix.
    constexpr double weak = 1e-2;
    double couplings = 0;
    for (Index e = a.begin(row), end = a.end(row); e < end && couplings * factors[row] < weak; ++e) {
      if (a.indices[e] != row) couplings += magnitude(a.values[e]) * factors[a.indices[e]];
    }
    const double loss = fabs(imaginary_part(is_complex<W> ? a.at(row, row) : W{}));
    anchored[row] = couplings * factors[row] < weak;
    if (anchored[row]) return {0, 0, 0, 1, couplings > 0 ? a.diagonal(row) : 0};
    return {a.diagonal(row), 1 / a.diagonal(row),
            loss > least_loss * a.diagonal(row) ? a.diagonal(row) / loss : 0, 0, 0};
  }
};

/// A coupling under this share of either diagonal does not tie two unknowns together.
inline constexpr double weak_coupling = 1e-4;

template <class W>
struct UniteRows {
  static constexpr bool walks_rows = true;
  RootedCsr<W> a;
  const std::uint8_t* anchored;  ///< May be null.
  Forest forest;
  bool symmetric;
  bool strong_only;
  bool samples_long_rows = false;  ///< The other rows then have to see to their couplings.
  /// Only hangs each row below its first neighbour. That needs no search, and leaves a whole pass little to
  /// do.
  bool is_first_guess = false;

  /// As where rows and columns are scaled differently, which puts the two unknowns in different units.
  VPGCR_HD bool is_lopsided(Index row, Index column, double size) const {
    const double mirrored = magnitude(a.at(column, row));
    return larger(size, mirrored) > 30 * a.roots[row] * a.roots[column] &&
           smaller(size, mirrored) < 1e-3 * larger(size, mirrored);
  }

  VPGCR_HD bool is_anchored(Index row) const { return anchored && anchored[row]; }

  VPGCR_HD void operator()(Index row) const {
    if (strong_only && is_anchored(row)) return;
    Index root = atomic_load(forest.parents + row);
    const Index stride = samples_long_rows ? sampling_stride(a, row, few_samples) : 1;
    for (Index e = a.begin(row), end = a.end(row); e < end; e += stride) {
      const Index column = a.indices[e];
      if ((is_first_guess || (symmetric && !samples_long_rows)) && column >= row) break;
      if (atomic_load(forest.parents + column) == root || is_zero(a.values[e])) continue;
      const double size = magnitude(a.values[e]);
      if (strong_only &&
          (is_anchored(column) || size < weak_coupling * larger(a.diagonal(row), a.diagonal(column))))
        continue;
      if (!symmetric && is_lopsided(row, column, size)) continue;
      if (is_first_guess) return static_cast<void>(atomic_replace(forest.parents + row, row, column));
      root = forest.unite(root, column);
    }
  }
};

/// The relative error of a row's entries, where they are what is left after a cancellation.
struct RowNoise {
  double noise = 0;
  const double* energies = nullptr;  ///< The share that is left. Null for no noise.
  /// Of the factors. It counts where next to nothing cancels, and elsewhere only as its square.
  double blur = 0;

  /// `share` of the diagonal, or 0 if that is only noise.
  VPGCR_HD double signal(Index row, double share) const {
    if (!energies) return share;
    return share * energies[row] <= noise || (share <= blur && energies[row] > 0.01) ? 0 : share;
  }
};

/// For each island of strong couplings, how firmly A holds a constant on it: the largest sum of a row over
/// the island, relative to its diagonal. Also whether it is coupled to anything else.
template <class W>
struct MeasureLeaks {
  static constexpr bool walks_rows = true;
  RootedCsr<W> a;
  RowNoise noise;
  const Index* islands;
  double* leaks;
  double* has_neighbours;
  VPGCR_HD void operator()(Index row) const {
    W sum{};
    bool reaches_out = false;
    bool has_diagonal = false;  // A row without is a constraint, and no node.
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      has_diagonal |= a.indices[e] == row && !is_zero(a.values[e]);
      if (islands[a.indices[e]] == islands[row]) {
        sum += a.values[e];
      } else {
        reaches_out |= !is_zero(a.values[e]);
      }
    }
    atomic_raise(leaks + islands[row],
                 has_diagonal ? noise.signal(row, magnitude(sum) / a.diagonal(row)) : 1);
    if (reaches_out) atomic_raise(has_neighbours + islands[row], 1);
  }
};

/// The reciprocal of the faintest leak, and whether any island has none at all, so that A is singular.
struct FaintestLeak {
  const double* leaks;
  const double* has_neighbours;
  VPGCR_HD Maxima<2> operator()(Index island) const {
    constexpr double rounding_of_a_row = 2e-14;
    if (has_neighbours[island] == 0 && leaks[island] < rounding_of_a_row) return {0, 1};
    return {1 / larger(leaks[island], unit_roundoff), 0};
  }
};

/// For each component: the reciprocal of its islands' faintest leak, and whether any row's sum is more than
/// noise.
template <class W>
struct SurveyComponents {
  static constexpr bool walks_rows = true;
  RootedCsr<W> a;
  const Index* islands;
  const Index* components;
  const double* leaks;
  RowNoise noise;
  double* inverse_leaks;
  double* is_grounded;
  VPGCR_HD void operator()(Index row) const {
    W sum{};
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) sum += a.values[e];
    if (noise.signal(row, magnitude(sum) / a.diagonal(row)) > 0)
      atomic_raise(is_grounded + components[row], 1);
    atomic_raise(inverse_leaks + components[row], 1 / larger(leaks[islands[row]], unit_roundoff));
  }
};

/// Gives each row the leak of its island, and returns the reciprocal of the faintest. In a component without
/// ground only differences count, so one island serves as the reference, and gets 1. So does one that is
/// tied to nothing.
struct AssignLeaks {
  const Index* islands;
  const Index* components;
  const double* leaks;
  const double* inverse_leaks;
  const double* is_grounded;
  double* of_rows;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    const double leak = larger(leaks[islands[row]], unit_roundoff);
    const bool is_reference = is_grounded[components[row]] == 0 && 1 / leak == inverse_leaks[components[row]];
    of_rows[row] = is_reference || leaks[islands[row]] == 0 ? 1 : leak;
    return {1 / of_rows[row]};
  }
};

/// Diagonals within one band differ by less than this factor.
inline constexpr double band_ratio = 0x1p14;

/// Two launches give the rows of one band, in each component, the first of them as their representative.
struct RepresentBand {
  const double* roots;
  const std::uint8_t* anchored;
  const Index* components;
  double lowest;
  double highest;
  Index* first_of_component;
  Index* representatives;  ///< Null in the first launch.
  VPGCR_HD void operator()(Index row) const {
    const double diagonal = roots[row] * roots[row];
    if (anchored[row] || !(diagonal >= lowest && diagonal < highest)) return;
    if (!representatives) return atomic_lower(first_of_component + components[row], row);
    representatives[row] = first_of_component[components[row]];
  }
};

}  // namespace vpgcr
