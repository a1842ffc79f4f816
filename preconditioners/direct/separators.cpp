#include "preconditioners/direct/separators.hpp"

#include "preconditioners/direct/dissection.hpp"
#include "preconditioners/direct/separators_kernels.hpp"

namespace vpgcr {

void tighten_separators(Context& context, const Pattern& a, std::vector<Index>& blocks) {
  auto moved = Buffer<Index>::from_host(context, blocks);
  auto marks = Buffer<Index>::zeros(context, a.rows);
  for (Index first = 1; 2 * first < tree_blocks; first *= 2) {
    // One side at a time, or two neighbours could go to opposite ones.
    for (const Index side : {0, 1}) {
      launch(context, a.rows, MarkCoupled{a.ref(), {first, side}, moved.data(), marks.data()});
      launch(context, a.rows, MoveUncoupled{{first, side}, marks.data(), moved.data()});
    }
  }
  blocks = moved.to_host();
}

}  // namespace vpgcr
