#pragma once

#include "backend/atomic.hpp"
#include "backend/csr_view.hpp"

namespace vpgcr {

/// One side of all the separators on one level of a dissection's tree.
struct SeparatorSide {
  Index first;  ///< The level's first block, which is also its number of blocks.
  Index side;   ///< 0 for the left.

  [[nodiscard]] VPGCR_HD bool is_on_level(Index block) const { return block >= first && block < 2 * first; }
  /// The separator of this level that has `block` on this side, or 0.
  [[nodiscard]] VPGCR_HD Index separator_above(Index block) const {
    if (block < 2 * first) return 0;
    while (block >= 4 * first) block /= 2;
    return block % 2 == side ? block / 2 : 0;
  }
};

/// Marks the separators' rows that are coupled to that side, in either direction.
struct MarkCoupled {
  PatternRef a;
  SeparatorSide at;
  const Index* blocks;
  Index* marks;
  VPGCR_HD void operator()(Index row) const {
    const Index own = blocks[row];
    const Index above = at.separator_above(own);
    if (above == 0 && !at.is_on_level(own)) return;
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      const Index other = blocks[a.indices[e]];
      if (above == 0 ? at.separator_above(other) == own : other == above)
        atomic_store(&marks[above == 0 ? row : a.indices[e]], 1);
    }
  }
};

/// Moves the others to the opposite side, and clears the marks.
struct MoveUncoupled {
  SeparatorSide at;
  Index* marks;
  Index* blocks;
  VPGCR_HD void operator()(Index row) const {
    const Index own = blocks[row];
    if (at.is_on_level(own) && !marks[row]) blocks[row] = 2 * own + 1 - at.side;
    marks[row] = 0;
  }
};

}  // namespace vpgcr
