#pragma once

#include "matrices/graph_kernels.hpp"

namespace vpgcr {

/// Bits, so that a set of roles is their union.
namespace role {
inline constexpr Index field = 1;
inline constexpr Index fixed = 2;       ///< Its row has only a diagonal, though its column may have more.
inline constexpr Index multiplier = 4;  ///< A short row without a diagonal, which constrains the field.
inline constexpr Index border = 8;      ///< A long row or column, or part of the circuit that one belongs to.
}  // namespace role

/// Far longer than the mean, and than its neighbours. The rows of high-order vertices are only the first.
VPGCR_HD bool is_long_row(const PatternRef& a, Index row, Index long_length) {
  constexpr Index samples = 16;
  constexpr double times_its_neighbours = 5;
  if (a.length(row) < long_length) return false;
  Index longer = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    const Index neighbour = a.indices[a.begin(row) + a.length(row) / samples * sample];
    longer += a.length(row) > times_its_neighbours * a.length(neighbour);
  }
  return longer > samples / 2;
}

/// Counts the fixed rows, the multipliers, the long rows, and those of the field that are half as long. It
/// reads little more than the rows' lengths.
template <class W>
struct AssignRoles {
  CsrRef<W> a;
  const double* factors;  ///< As Scaling has them.
  Index long_length;
  bool seeks_fixed_rows;
  bool seems_symmetric;
  bool has_zero_diagonals;
  Index* roles;           ///< May be null.
  Index samples[4] = {};  ///< Rows at random.

  /// A matrix with fixed rows passes for symmetric only if their diagonals dwarf the others, as 1 does a
  /// capacitance in farads.
  VPGCR_HD bool may_be_fixed(Index row) const {
    constexpr double dwarfs = 1e5;
    if (!seeks_fixed_rows || !seems_symmetric) return seeks_fixed_rows;
    double of_others = 0;
    for (const Index other : samples) of_others = larger(of_others, factors[other]);
    return dwarfs * factors[row] < of_others;
  }

  VPGCR_HD Index role_of(Index row) const {
    const bool is_suspect = may_be_fixed(row);
    if (!is_suspect && !has_zero_diagonals && a.length(row) < long_length) return role::field;
    bool is_coupled = false;
    for (Index e = a.begin(row), end = a.end(row); e < end && !is_coupled; ++e)
      is_coupled = a.indices[e] != row && !is_zero(a.values[e]);
    if (!is_coupled) return is_suspect && !is_zero(a.at(row, row)) ? role::fixed : role::field;
    if (is_long_row(a, row, long_length)) return role::border;
    return has_zero_diagonals && is_zero(a.at(row, row)) ? role::multiplier : role::field;
  }

  VPGCR_HD Sums<double, 4> operator()(Index row) const {
    const Index found = role_of(row);
    if (roles) roles[row] = found;
    return {found == role::fixed ? 1.0 : 0.0, found == role::multiplier ? 1.0 : 0.0,
            found == role::border ? 1.0 : 0.0,
            found == role::field && a.length(row) > long_length / 2 ? 1.0 : 0.0};
  }
};

template <class W>
struct FindFixedColumns {
  static constexpr bool walks_rows = true;
  CsrRef<W> a;
  const Index* roles;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      if (roles[a.indices[e]] == role::fixed && a.indices[e] != row && !is_zero(a.values[e])) return {1};
    }
    return {0};
  }
};

struct PromoteLongColumns {
  PatternRef columns;
  Index long_length;
  Index* roles;
  VPGCR_HD void operator()(Index i) const {
    if (roles[i] != role::fixed && is_long_row(columns, i, long_length)) roles[i] = role::border;
  }
};

/// Unites the unknowns that are coupled without the border.
template <class W>
struct UniteInnerRows {
  static constexpr bool walks_rows = true;
  CsrRef<W> a;
  const Index* roles;
  Forest forest;
  VPGCR_HD void operator()(Index row) const {
    constexpr Index inner = role::field | role::multiplier;
    if (!(roles[row] & inner)) return;
    Index root = row;
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      const Index column = a.indices[e];
      if (atomic_load(forest.parents + column) != root && (roles[column] & inner) && !is_zero(a.values[e]))
        root = forest.unite(root, column);
    }
  }
};

/// Marks the components that hang on the border, or that have a zero diagonal.
template <class W>
struct MarkCircuits {
  CsrRef<W> a;
  const Index* roles;
  const Index* components;
  const Index* offsets;  ///< Of the components' lists of members.
  Index largest;
  double* is_circuit;
  VPGCR_HD void operator()(Index row) const {
    const Index component = components[row];
    if (offsets[component + 1] - offsets[component] > largest || (roles[row] & (role::fixed | role::border)))
      return;
    bool hangs = roles[row] == role::multiplier;
    for (Index e = a.begin(row); e < a.end(row); ++e)
      hangs |= roles[a.indices[e]] == role::border && !is_zero(a.values[e]);
    if (hangs) atomic_raise(is_circuit + component, 1);
  }
};

/// The marked components join the border. So does a row without a diagonal that is no plain constraint on the
/// field, or one of so few that the border may as well take them.
template <class W>
struct PromoteCircuits {
  CsrRef<W> a;
  const Index* components;
  const double* is_circuit;
  bool takes_all_multipliers;
  const Index* roles;
  Index* promoted;

  VPGCR_HD bool is_constraint(Index row) const {
    bool acts_back = false;
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      const Index column = a.indices[e];
      if (is_zero(a.values[e])) continue;
      if (roles[column] == role::multiplier) return false;
      acts_back = acts_back || (roles[column] == role::field && !is_zero(a.at(column, row)));
    }
    return acts_back;
  }

  VPGCR_HD Sums<double, 2> operator()(Index row) const {
    Index found = roles[row];
    if (is_circuit[components[row]] > 0 ||
        (found == role::multiplier && (takes_all_multipliers || !is_constraint(row))))
      found = role::border;
    promoted[row] = found;
    return {found == role::multiplier ? 1.0 : 0.0, found == role::border ? 1.0 : 0.0};
  }
};

/// 0 in the other rows.
template <class W>
struct InvertFixedRows {
  CsrRef<W> a;
  const Index* roles;
  W* inverses;
  VPGCR_HD void operator()(Index row) const {
    inverses[row] = roles[row] == role::fixed ? from_parts<W>(1) / a.at(row, row) : W{};
  }
};

/// b - A x in the fixed rows and the border, and 0 in the others. A null x is zero.
template <class W>
struct ResidualOfExactRows {
  CsrRef<W> a;
  const Index* roles;
  const W* b;
  const W* x;
  W* r;
  VPGCR_HD Sums<double, 1> operator()(Index row) const {
    W sum{};
    if (roles[row] & (role::fixed | role::border)) {
      sum = b[row];
      for (Index e = a.begin(row), end = x ? a.end(row) : 0; e < end; ++e)
        sum -= a.values[e] * x[a.indices[e]];
    }
    r[row] = sum;
    return {squared_magnitude(sum)};
  }
};

struct SelectRoles {
  const Index* roles;
  Index wanted;
  bool as_flags;  ///< Else the row's number, or -1.
  Index* out;
  VPGCR_HD void operator()(Index row) const {
    const bool has = (roles[row] & wanted) != 0;
    out[row] = as_flags ? Index{has} : has ? row : -1;
  }
};

}  // namespace vpgcr
