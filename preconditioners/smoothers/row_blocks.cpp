#include "preconditioners/smoothers/row_blocks.hpp"

#include "preconditioners/smoothers/row_blocks_kernels.hpp"

namespace vpgcr {

std::optional<Partition> rows_of_one_pattern(Context& context, const Pattern& a) {
  // The cell of a third-order hexahedron has 36 unknowns.
  constexpr Index most_rows = 48;
  // With fewer rows in blocks, their extra launch costs more than they win.
  constexpr double most_blocks_for_a_row = 0.9;
  Buffer<std::uint32_t> hashes(context, a.rows);
  launch(context, a.rows, HashColumns{a.ref(), hashes.data()});
  Buffer<Index> first(context, a.rows);
  launch(context, a.rows, FirstOfSameHash{a.ref(), hashes.data(), first.data()});
  Partition blocks = parts_of_at_most(context, first, a.rows, most_rows);
  if (blocks.count > most_blocks_for_a_row * a.rows) return std::nullopt;
  return blocks;
}

template <class W>
Csr<W> shifted_blocks(Context& context, const Csr<W>& a, const Partition& blocks, W factor,
                      std::optional<Rearrangement>& kept) {
  if (!kept) {
    Buffer<std::uint8_t> keep(context, a.entries());
    launch(context, a.rows(), FlagWithinBlocks{a.pattern->ref(), blocks.labels.data(), keep.data()});
    kept = extraction(context, *a.pattern, {a.rows(), nullptr, a.columns(), nullptr, keep.data()});
  }
  Csr<W> part = kept->of(context, a);
  launch(context, a.rows(), MultiplyDiagonal<W>{part.pattern->ref(), part.values.data(), factor});
  return part;
}

#define VPGCR_INSTANTIATE(W) \
  template Csr<W> shifted_blocks(Context&, const Csr<W>&, const Partition&, W, std::optional<Rearrangement>&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
