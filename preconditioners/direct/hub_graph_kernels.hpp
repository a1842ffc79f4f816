#pragma once

// Row j covers row i if it has every column that i has. An edge's row so covers those of its faces.

#include "backend/csr_view.hpp"

namespace vpgcr {

struct Covering {
  PatternRef a;
  Index longest;  ///< A longer row, such as a circuit's, would cover the whole mesh.

  VPGCR_HD bool covers(Index j, Index i) const {
    if (a.length(j) < a.length(i) || a.length(j) > longest) return false;
    Index f = a.begin(j);
    for (Index e = a.begin(i); e < a.end(i); ++e) {
      while (f < a.end(j) && a.indices[f] < a.indices[e]) ++f;
      if (f == a.end(j) || a.indices[f] != a.indices[e]) return false;
    }
    return true;
  }
};

/// Flags the rows that no other covers, and the first of equal ones.
struct FlagUncovered {
  static constexpr bool heavy = true;
  Covering rows;
  Index* flags;
  VPGCR_HD void operator()(Index i) const {
    const PatternRef& a = rows.a;
    bool is_covered = false;
    for (Index e = a.begin(i); e < a.end(i) && !is_covered; ++e) {
      const Index j = a.indices[e];
      is_covered = (a.length(j) > a.length(i) || j < i) && rows.covers(j, i);
    }
    flags[i] = !is_covered;
  }
};

/// A leading row keeps its diagonal, and any other row the leading rows that cover it.
struct FlagLeaders {
  static constexpr bool heavy = true;
  Covering rows;
  const Index* places;  ///< Negative for a row that does not lead.
  std::uint8_t* keep;
  VPGCR_HD void operator()(Index i) const {
    for (Index e = rows.a.begin(i); e < rows.a.end(i); ++e) {
      const Index j = rows.a.indices[e];
      keep[e] = places[i] >= 0 ? j == i : places[j] >= 0 && rows.covers(j, i);
    }
  }
};

struct FlagByEmptiness {
  PatternRef a;
  bool wants_empty;
  Index* flags;
  VPGCR_HD void operator()(Index row) const { flags[row] = (a.length(row) == 0) == wants_empty; }
};

/// The lowest rank among each row's columns. No row may be empty.
struct LowestRank {
  PatternRef a;
  const Index* ranks;
  Index* lowest;
  VPGCR_HD void operator()(Index row) const {
    Index rank = ranks[a.indices[a.begin(row)]];
    for (Index e = a.begin(row) + 1; e < a.end(row); ++e) rank = smaller(rank, ranks[a.indices[e]]);
    lowest[row] = rank;
  }
};

}  // namespace vpgcr
