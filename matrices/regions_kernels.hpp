#pragma once

// Kernels that divide the unknowns into regions, and that find the regions which float.

#include "matrices/graph_kernels.hpp"
#include "matrices/long_rows.hpp"

namespace vpgcr {

/// Diagonals within one band differ by less than this factor.
inline constexpr double band_ratio = 0x1p14;

/// A matrix with the roots of its diagonal's magnitudes, as Scaling has them.
template <class W>
struct RootedCsr : CsrRef<W> {
  const double* roots;
  VPGCR_HD double diagonal(Index row) const { return roots[row] * roots[row]; }

  VPGCR_HD bool are_alike(Index row, Index column) const {
    return larger(diagonal(row), diagonal(column)) < band_ratio * smaller(diagonal(row), diagonal(column));
  }

  /// The size of the entry across the diagonal; 0 if another rank has that.
  VPGCR_HD double mirrored(Index row, Index column) const {
    return column < this->rows ? magnitude(this->at(column, row)) : 0;
  }

  /// The size of a row's entry `e` in a measure that no factor on a row or a column changes. Without its
  /// mirror image, it counts only between like diagonals, which are likely in the same units.
  VPGCR_HD double tie(Index row, Index e, bool symmetric) const {
    const Index column = this->indices[e];
    double size = magnitude(this->values[e]);
    if (const double other = symmetric ? 0 : mirrored(row, column); other > 0) {
      size = sqrt(size) * sqrt(other);
    } else if (!symmetric && !are_alike(row, column)) {
      return 0;
    }
    return size / roots[row] / roots[column];
  }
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
/// Stronger ties leave no mode so soft that the steps would miss it.
inline constexpr double faint_tie = 1e-6;

/// The couplings that unite rows. Each includes the one before, and only the last takes in anchored rows.
enum class Couplings : std::uint8_t { strong, not_faint, all };

template <class W>
VPGCR_HD bool is_among(Couplings couplings, const RootedCsr<W>& a, Index row, Index e, bool symmetric) {
  if (couplings == Couplings::not_faint) return !(a.tie(row, e, symmetric) < faint_tie);
  return couplings == Couplings::all ||
         !(magnitude(a.values[e]) < weak_coupling * larger(a.diagonal(row), a.diagonal(a.indices[e])));
}

template <class W>
struct UniteRows {
  static constexpr bool walks_rows = true;
  RootedCsr<W> a;
  const std::uint8_t* anchored;  ///< May be null.
  Forest forest;
  bool symmetric;
  Couplings couplings;
  bool samples_long_rows = false;  ///< The other rows then have to see to their couplings.
  /// Only hangs each row below its first neighbour. That needs no search, and leaves a whole pass little to
  /// do.
  bool is_first_guess = false;

  /// As where rows and columns are scaled differently, which puts the two unknowns in different units.
  VPGCR_HD bool is_lopsided(Index row, Index column, double size) const {
    const double mirrored = a.mirrored(row, column);
    return larger(size, mirrored) > 30 * a.roots[row] * a.roots[column] &&
           smaller(size, mirrored) < 1e-3 * larger(size, mirrored);
  }

  VPGCR_HD bool is_left_out(Index row) const {
    return couplings != Couplings::all && anchored && anchored[row];
  }

  VPGCR_HD void operator()(Index row) const {
    if (is_left_out(row)) return;
    Index root = atomic_load(forest.parents + row);
    const Index stride = samples_long_rows ? sampling_stride(a, row, few_samples) : 1;
    for (Index e = a.begin(row), end = a.end(row); e < end; e += stride) {
      const Index column = a.indices[e];
      if ((is_first_guess || (symmetric && !samples_long_rows)) && column >= row) break;
      if (atomic_load(forest.parents + column) == root || is_zero(a.values[e])) continue;
      if (is_left_out(column) || !is_among(couplings, a, row, e, symmetric)) continue;
      if (!symmetric && is_lopsided(row, column, magnitude(a.values[e]))) continue;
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

/// The largest of each in a piece, relative to the diagonal.
struct PieceFigures {
  /// Of the faint ties that leave it. Those between unlike diagonals, as at a penalty or a conductor, are for
  /// the contrast to judge.
  double tie;
  double surplus;  ///< Of a row's sum.
  double deficit;
};

template <class W>
struct MeasurePieces {
  static constexpr bool walks_rows = true;
  RootedCsr<W> a;
  const std::uint8_t* anchored;
  bool symmetric;
  const Index* pieces;
  PieceFigures* figures;
  VPGCR_HD void operator()(Index row) const {
    if (anchored[row] || a.roots[row] == 0 || a.length(row) >= longest_walked_row) return;
    PieceFigures& own = figures[pieces[row]];
    W sum{};
    W diagonal{};
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      const Index column = a.indices[e];
      if (anchored[column]) continue;
      sum += a.values[e];
      if (column == row) diagonal = a.values[e];
      if (pieces[column] == pieces[row] || !a.are_alike(row, column)) continue;
      if (const double tie = a.tie(row, e, symmetric); tie < faint_tie) atomic_raise(&own.tie, tie);
    }
    const double share = is_zero(diagonal) ? 0 : real_part(sum / diagonal);
    atomic_raise(share > 0 ? &own.surplus : &own.deficit, fabs(share));
  }
};

/// The reciprocal of the faintest tie, among the pieces that may float.
struct FaintestTie {
  const PieceFigures* figures;
  VPGCR_HD Maxima<1> operator()(Index piece) const {
    const auto [tie, surplus, deficit] = figures[piece];
    // A change of units leaves a surplus too, but as large a deficit beside it.
    const bool is_grounded = surplus > weak_coupling && deficit < 0.1 * surplus;
    return {tie > 0 && !is_grounded ? 1 / larger(tie, unit_roundoff) : 0};
  }
};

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
