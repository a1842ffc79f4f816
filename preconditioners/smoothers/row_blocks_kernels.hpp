#pragma once

#include "backend/csr_view.hpp"

namespace vpgcr {

struct HashColumns {
  PatternRef a;
  std::uint32_t* hashes;
  VPGCR_HD void operator()(Index row) const {
    std::uint32_t hash = 0;
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) hash += shuffled(a.indices[e] + 1);
    hashes[row] = hash;
  }
};

/// Each row's first neighbour with the same hash, or the row itself.
struct FirstOfSameHash {
  PatternRef a;
  const std::uint32_t* hashes;
  Index* first;
  VPGCR_HD void operator()(Index row) const {
    Index e = a.begin(row);
    while (e < a.end(row) && a.indices[e] < row && hashes[a.indices[e]] != hashes[row]) ++e;
    first[row] = e < a.end(row) ? smaller(a.indices[e], row) : row;
  }
};

struct FlagWithinBlocks {
  PatternRef a;
  const Index* blocks;
  std::uint8_t* keep;
  VPGCR_HD void operator()(Index row) const {
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e)
      keep[e] = blocks[a.indices[e]] == blocks[row];
  }
};

template <class W>
struct MultiplyDiagonal {
  PatternRef a;
  W* values;
  W factor;
  VPGCR_HD void operator()(Index row) const {
    if (const Index e = a.find(row, row); e >= 0) values[e] = factor * values[e];
  }
};

}  // namespace vpgcr
