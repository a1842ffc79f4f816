#pragma once

// Kernels that measure a matrix.

#include "backend/csr_view.hpp"
#include "backend/storage.hpp"
#include "backend/sums.hpp"
#include "matrices/long_rows.hpp"

namespace vpgcr {

/// The factors that scale a matrix, from both sides, to a diagonal of magnitude 1, and the phases of that
/// diagonal's inverse. Returns whether any phase differs from 1.
template <class W>
struct DiagonalFactors {
  CsrRef<W> a;
  double* factors;
  double* inverse_factors;
  W* phases;

  /// For a zero on the diagonal: what brings the row's largest scaled entry to 1. 0 for a row of zeros.
  VPGCR_HD double stand_in(Index row, Index stride) const {
    double largest = 0;
    double largest_scaled = 0;
    for (Index e = a.begin(row); e < a.end(row); e += stride) {
      const double other = magnitude(a.at(a.indices[e], a.indices[e]));
      largest = larger(largest, magnitude(a.values[e]));
      if (other > 0) largest_scaled = larger(largest_scaled, magnitude(a.values[e]) / sqrt(other));
    }
    return largest_scaled > 0 ? largest_scaled : sqrt(largest);
  }

  VPGCR_HD Maxima<1> operator()(Index row) const {
    const W diagonal = a.at(row, row);
    const double size = magnitude(diagonal);
    double root = size > 0 ? sqrt(size) : stand_in(row, sampling_stride(a, row));
    if (root == 0) root = stand_in(row, 1);
    inverse_factors[row] = root;
    factors[row] = root > 0 ? 1 / root : 0;
    phases[row] = size > 0 ? conjugate(diagonal) / size : from_parts<W>(1);
    return {real_part(diagonal) < 0 || imaginary_part(diagonal) != 0 ? 1.0 : 0.0};
  }
};

template <class W, class T>
struct Convert {
  T* out;
  const W* in;
  VPGCR_HD void operator()(Index i) const { out[i] = convert<T>(in[i]); }
};

/// Counts the rows of each kind.
template <class W>
struct ClassifyRows {
  static constexpr bool walks_rows = true;
  enum Kind {
    unsymmetric,
    not_hermitian,
    zero_diagonal,
    empty,
    coupled,
    sums_to_zero,
    mixed_signs,
    staggered,
    /// Checksums of the scaled entries, which vanish if the real parts equal their mirror images, if the
    /// imaginary parts do, and if those are opposite.
    real_skew,
    imaginary_skew,
    imaginary_even,
    unchecked,  ///< By those sums.
    long_row,   ///< It is left to CompareLongRows.
    kinds
  };
  CsrRef<W> a;
  const double* factors;
  /// The rows that are compared with their mirrored entries, which takes most of the time: one group in so
  /// many, or none for 0.
  std::uint32_t mirrored_one_in;

  /// What rounding to FP32 would blur anyway.
  static constexpr double asymmetry = 1e-7;

  VPGCR_HD void add_to_checksums(Index row, Index column, W value, Sums<double, kinds>& is) const {
    const std::uint32_t mixed = (smaller(row, column) * 0x9E3779B1U ^ larger(row, column)) * 0x85EBCA6BU;
    const auto weight = same_bits<float>((mixed & 0x80000000U) | 0x3F000000U | (mixed >> 8 & 0x7FFFFFU));
    const W term = (weight * factors[row]) * (factors[column] * value);
    is.terms[real_skew] += column > row ? real_part(term) : -real_part(term);
    is.terms[imaginary_skew] += column > row ? imaginary_part(term) : -imaginary_part(term);
    is.terms[imaginary_even] += imaginary_part(term);
    if (factors[column] == 0 && !is_zero(value)) is.terms[unchecked] = 1;
  }

  /// For every `stride`-th entry of the row from number `first` on.
  VPGCR_HD void compare_with_mirror(Index row, Index first, Index stride, Sums<double, kinds>& is) const {
    for (Index k = first, length = a.length(row); k < length; k += stride) {
      const Index e = a.begin(row) + k;
      const W mirrored = a.at(a.indices[e], row);
      const double scale = factors[row] * factors[a.indices[e]];
      const auto differs = [&](W other) {
        return scale > 0 ? squared_magnitude(scale * (a.values[e] - other)) > asymmetry * asymmetry
                         : !is_zero(a.values[e] - other);
      };
      if (differs(mirrored)) is.terms[unsymmetric] = 1;
      if (differs(conjugate(mirrored))) is.terms[not_hermitian] = 1;
    }
  }

  /// On a staggered grid, each face couples an edge to the two that cross it by equal and opposite values.
  /// Returns the number of couplings like the diagonal if all of them come in such pairs, else 0.
  VPGCR_HD int opposite_pairs(Index row, W diagonal) const {
    constexpr Index longest_stencil = 64;
    if (a.length(row) > longest_stencil) return 0;
    int pairs = 0;
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      const W share = factors[row] * a.values[e] * factors[row];
      if (a.indices[e] == row || real_part(share * conjugate(factors[row] * diagonal * factors[row])) < 1e-9)
        continue;
      bool has_opposite = false;
      for (Index f = a.begin(row); f < a.end(row); ++f)
        has_opposite |= magnitude(a.values[e] + a.values[f]) < 1e-5 * magnitude(a.values[e]);
      if (!has_opposite) return 0;
      ++pairs;
    }
    return pairs;
  }

  VPGCR_HD Sums<double, kinds> operator()(Index row) const {
    Sums<double, kinds> is{};
    const W diagonal = a.at(row, row);
    const bool is_long = a.length(row) > longest_walked_row;
    W sum{};
    double off_diagonal = 0;
    double like_diagonal = 0;
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      if (is_long && e - a.begin(row) > few_samples && off_diagonal > 0) break;
      const Index column = a.indices[e];
      const W value = a.values[e];
      sum += value;
      if (column == row) continue;
      add_to_checksums(row, column, value, is);
      off_diagonal += magnitude(value);
      if (real_part(factors[row] * value * conjugate(factors[row] * diagonal)) > 0)
        like_diagonal += magnitude(value);
    }
    if (is_long) is.terms[unchecked] = is.terms[long_row] = 1;
    is.terms[not_hermitian] = 2 * fabs(factors[row] * imaginary_part(diagonal) * factors[row]) > asymmetry;
    if (!is_long && mirrored_one_in > 0 && shuffled(row / 256) % mirrored_one_in == 0)
      compare_with_mirror(row, 0, 1, is);
    is.terms[zero_diagonal] = is_zero(diagonal) && off_diagonal > 0;
    is.terms[empty] = is_zero(diagonal) && off_diagonal == 0;
    is.terms[coupled] = off_diagonal > 0;
    // The rows of a curl-curl matrix on bricks can sum to zero too, but from couplings of both signs.
    is.terms[sums_to_zero] = magnitude(sum) < 0.02 * off_diagonal && like_diagonal < 0.35 * off_diagonal;
    is.terms[mixed_signs] = like_diagonal > 0.1 * off_diagonal && off_diagonal > 1.2 * magnitude(diagonal);
    if (is.terms[sums_to_zero] > 0 && like_diagonal > 1e-9 * off_diagonal) {
      // A mixed derivative on nodes gives two such pairs too, but they make up a sixth of the row at most.
      const int pairs = opposite_pairs(row, diagonal);
      is.terms[staggered] = pairs >= 4 || (pairs > 0 && like_diagonal > 0.17 * off_diagonal);
    }
    return is;
  }
};

/// Whether any of the listed rows is unsymmetric, and whether any is not Hermitian.
template <class W>
struct CompareLongRows {
  static constexpr Index parts = 1024;
  using Rows = ClassifyRows<W>;
  Rows classify;
  const Index* rows;
  VPGCR_HD Maxima<2> operator()(Index i) const {
    Sums<double, Rows::kinds> is{};
    classify.compare_with_mirror(rows[i / parts], i % parts, parts, is);
    return {is.terms[Rows::unsymmetric], is.terms[Rows::not_hermitian]};
  }
};

/// A row whose diagonal exceeds the rest by this much is taken to impose a value by penalty.
inline constexpr double penalty_ratio = 1e4;

template <class W>
VPGCR_HD double off_diagonal_size(const CsrRef<W>& a, Index row) {
  const auto of_each = [&](Index stride) {
    double size = 0;
    for (Index e = a.begin(row); e < a.end(row); e += stride)
      size += a.indices[e] == row ? 0 : magnitude(a.values[e]);
    return stride * size;
  };
  const double sampled = of_each(sampling_stride(a, row, few_samples));
  return sampled > 0 ? sampled : of_each(1);
}

/// The largest of these over the rows.
template <class W>
struct LargestRowSizes {
  static constexpr bool walks_rows = true;
  enum Size { coupling, dominance, lone_diagonal, whole, sizes };
  CsrRef<W> a;
  VPGCR_HD Maxima<sizes> operator()(Index row) const {
    const double others = off_diagonal_size(a, row);
    const double diagonal = magnitude(a.at(row, row));
    return {others, others > 0 ? diagonal / others : 0, others > 0 ? 0 : diagonal, others + diagonal};
  }
};

/// Gershgorin's bound on the spectral radius of the scaled matrix, with |re| + |im| as the magnitude.
template <class W>
struct LargestScaledRow {
  static constexpr bool walks_rows = true;
  CsrRef<W> a;
  const double* factors;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    double sum = 0;
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e)
      sum += (fabs(real_part(a.values[e])) + fabs(imaginary_part(a.values[e]))) * factors[a.indices[e]];
    return {factors[row] * sum};
  }
};

/// The largest sum of a row's magnitudes, with the penalty rows scaled down.
template <class W>
struct LargestRow {
  CsrRef<W> a;
  const double* penalty_weights;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    double sum = 0;
    for (Index e = a.begin(row); e < a.end(row); ++e) sum += magnitude(a.values[e]);
    return {penalty_weights ? penalty_weights[row] * sum : sum};
  }
};

/// 1, or for a penalty row the weight that brings it down to its couplings.
template <class W>
struct PenaltyWeights {
  CsrRef<W> a;
  double largest_coupling;  ///< Stands in for those of a row that has none.
  double* weights;
  VPGCR_HD void operator()(Index row) const {
    const double own = off_diagonal_size(a, row);
    const double coupling = own > 0 ? own : largest_coupling;
    const double diagonal = magnitude(a.at(row, row));
    const bool is_penalty = coupling > 0 && diagonal > penalty_ratio * coupling;
    weights[row] = is_penalty ? coupling / diagonal : 1;
  }
};

/// Takes couplings, and zero for a diagonal entry. Those alone tell whether a null space is blurred.
template <class W>
struct SampleCouplings {
  CsrRef<W> a;
  W* sample;
  VPGCR_HD void operator()(Index i) const {
    const auto row = static_cast<Index>(shuffled(i) % static_cast<std::uint32_t>(a.rows));
    sample[i] = W{};
    if (a.length(row) == 0) return;
    const Index e =
        a.begin(row) + static_cast<Index>(shuffled(i + row) % static_cast<std::uint32_t>(a.length(row)));
    if (a.indices[e] != row) sample[i] = a.values[e];
  }
};

/// The sum of the logarithms of the ratios of two matrices' scaling factors, and the number of its terms.
struct CompareScalings {
  const double* factors;
  const double* other_factors;
  VPGCR_HD Sums<double, 2> operator()(Index i) const {
    if (factors[i] == 0 || other_factors[i] == 0) return {};
    return {log2(factors[i]) - log2(other_factors[i]), 1};
  }
};

struct FlagZeros {
  const double* values;
  Index* flags;
  VPGCR_HD void operator()(Index i) const { flags[i] = values[i] == 0; }
};

}  // namespace vpgcr
