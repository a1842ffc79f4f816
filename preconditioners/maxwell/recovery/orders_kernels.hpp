#pragma once

// In a hierarchical basis, a function of higher order lives on some of the elements around an edge, and has a
// far smaller curl than that edge's function of the lowest order.

#include "preconditioners/maxwell/recovery/curl_part_kernels.hpp"

namespace vpgcr {

struct RowOrders {
  enum Kind {
    lowest,
    higher,
    /// Of higher order, on an edge, and with a curl. Together with functions on faces it makes up a gradient.
    partner
  };
  /// Of the diagonals. It is 4.4 for EMerge's second function on an edge, and above 8 for the others known.
  /// Between two functions of the lowest order, one in a thousand reaches it.
  static constexpr double least_ratio = 3.5;
  /// The mass term alone gives less.
  static constexpr double ratio_of_a_gradient = 10;
  /// Programs drop entries that happen to be zero.
  static constexpr Index entries_for_one_missing = 10;
  CurlRef a;

  VPGCR_HD bool covers(Index outer, Index inner) const {
    Index spare = a.length(inner) / entries_for_one_missing;
    Index f = a.begin(outer);
    const Index last = a.end(outer) - 1;
    for (Index e = a.begin(inner), end = a.end(inner); e < end && spare >= 0; ++e) {
      while (f < last && a.indices[f] < a.indices[e]) ++f;
      spare -= a.indices[f] != a.indices[e];
    }
    return spare >= 0;
  }

  /// Of a row that takes part.
  VPGCR_HD Kind kind_of(Index row) const {
    Kind kind = lowest;
    const Index slack = a.length(row) / entries_for_one_missing;
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      const Index other = a.indices[e];
      if (!a.takes_part(other)) continue;
      const double ratio = fabs(a.inverse_diagonal[row] / a.inverse_diagonal[other]);
      const Index excess = a.length(other) - a.length(row);
      const bool may_be_partner = excess <= slack && ratio < ratio_of_a_gradient;
      if (ratio < least_ratio || excess < -slack || (kind == higher && !may_be_partner) ||
          !covers(other, row))
        continue;
      if (may_be_partner) return partner;
      kind = higher;
    }
    return kind;
  }
};

/// Counts the rows of a sample that take part, and those of them that are of higher order.
struct SampleOrders {
  static constexpr bool heavy = true;
  RowOrders orders;
  Index stride;
  VPGCR_HD Sums<double, 2> operator()(Index sample) const {
    const Index row = sample * stride + static_cast<Index>(shuffled(sample) % stride);
    if (!orders.a.takes_part(row)) return {};
    return {1, orders.kind_of(row) == RowOrders::lowest ? 0.0 : 1.0};
  }
};

/// Returns the count of partners.
struct FlagOrders {
  static constexpr bool heavy = true;
  static constexpr bool walks_rows = true;
  RowOrders orders;
  Index* is_lowest;
  Index* is_higher;
  Index* is_partner;
  VPGCR_HD Sums<double, 1> operator()(Index row) const {
    const bool takes_part = orders.a.takes_part(row);
    const RowOrders::Kind kind = takes_part ? orders.kind_of(row) : RowOrders::higher;
    is_lowest[row] = kind == RowOrders::lowest;
    is_higher[row] = takes_part && kind != RowOrders::lowest;
    is_partner[row] = kind == RowOrders::partner;
    return {kind == RowOrders::partner ? 1.0 : 0.0};
  }
};

/// Small factors leave the vertices' constant as the one that multigrid looks for. Unequal ones keep a row
/// with two such columns from passing for an edge.
struct ShrinkBubbles {
  PatternRef bubbles;
  double* values;
  VPGCR_HD void operator()(Index bubble) const {
    const double factor = 0x1p-10 * (1 + shuffled(bubble) % 1024 / 256.0);
    for (Index e = bubbles.begin(bubble); e < bubbles.end(bubble); ++e) values[e] *= factor;
  }
};

}  // namespace vpgcr
