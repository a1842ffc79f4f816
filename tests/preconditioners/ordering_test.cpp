// The order of elimination, and the tree that cuDSS trusts without checking it.

#include "preconditioners/direct/ordering.hpp"

#include <numeric>

#include "preconditioners/direct/dissection.hpp"
#include "preconditioners/direct/separators.hpp"
#include "tests/support/on_device.hpp"

namespace vpgcr::test {
namespace {

constexpr Index side = 60;

bool is_at_or_above(Index block, Index other) {
  while (other > block) other /= 2;
  return other == block;
}

class FillOrdering : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped() && !can_dissect()) GTEST_SKIP() << "This build has no METIS";
  }

  void expect_separated(const Pattern& a, const std::vector<Index>& blocks) {
    const std::vector<Index> rows = row_of_each_entry(context(), a).to_host();
    const std::vector<Index> columns = a.indices.to_host();
    for (std::size_t e = 0; e < rows.size(); ++e) {
      const auto [upper, lower] = std::minmax(blocks[rows[e]], blocks[columns[e]]);
      ASSERT_TRUE(is_at_or_above(upper, lower)) << rows[e] << ", " << columns[e];
    }
  }

  Csr<double> grid() { return grid_laplacian<double>(side).upload(context()); }
};
VPGCR_ON_BOTH_DEVICES(FillOrdering);

TEST_P(FillOrdering, ListsEachRowOnceAndFillsFarLessThanABand) {
  const Ordering ordering = find_ordering(context(), *grid().pattern, nullptr);
  std::vector<Index> all(std::size_t{side} * side);
  std::iota(all.begin(), all.end(), 0);
  std::vector<Index> sorted = ordering.rows;
  std::ranges::sort(sorted);
  EXPECT_EQ(sorted, all);
  EXPECT_LT(ordering.size.entries, 0.4 * side * side * side);
  EXPECT_GT(ordering.size.entries, 3 * side * side);
}

TEST_P(FillOrdering, ADissectionSeparatesOnAnyNumberOfThreads) {
  const Csr<double> a = grid();
  for (const int threads : {1, 3})
    expect_separated(*a.pattern,
                     dissect(HostGraph::of(context(), *a.pattern), {}, threads, context().stop).blocks);
}

TEST_P(FillOrdering, AThickSeparatorBecomesOneLineAndStillSeparates) {
  const Csr<double> a = grid();
  std::vector<Index> blocks(a.rows());
  for (Index row = 0; row < a.rows(); ++row) {
    const Index line = row / side;
    const Index half = line < 28 ? 2 : 3;
    const bool is_middle = row % side == 30 || row % side == 31;
    blocks[row] = line >= 28 && line < 32 ? 1
                  : is_middle             ? half
                                          : (2 * half + (row % side > 30)) * tree_blocks / 8;
  }
  tighten_separators(context(), *a.pattern, blocks);
  expect_separated(*a.pattern, blocks);
  EXPECT_EQ(std::ranges::count(blocks, 1), side);
}

}  // namespace
}  // namespace vpgcr::test
