#include "preconditioners/direct/ordering.hpp"

#include "backend/host/host_memory.hpp"
#include "backend/host/threads.hpp"
#include "preconditioners/direct/dissection.hpp"
#include "preconditioners/direct/hub_graph.hpp"
#include "preconditioners/direct/separators.hpp"

namespace vpgcr {
namespace {

/// `sizes` gets the number of rows that go with each hub of `order`.
Ordering expand(Context& context, const HubGraph& hubs, const HostGraph& graph,
                const std::vector<Index>& order, std::vector<Index>& sizes) {
  const Groups rows = rows_by_rank(context, hubs, ranks_in(order));
  sizes = rows.offsets.to_host();
  for (std::size_t k = 0; k + 1 < sizes.size(); ++k) sizes[k] = sizes[k + 1] - sizes[k];
  sizes.pop_back();
  return {.rows = rows.members.to_host(), .size = count_fill(graph, order, sizes)};
}

/// Above a leaf, and where a graph falls apart by itself, the last row from below stands in for the
/// separator.
void fill_empty_separators(std::vector<std::vector<Index>>& blocks) {
  const auto fill = [&](const auto& self, Index block) -> void {
    for (Index child = 2 * block; child < std::min(2 * block + 2, tree_blocks); ++child) {
      self(self, child);
      if (!blocks[block].empty() || blocks[child].empty()) continue;
      blocks[block].push_back(blocks[child].back());
      blocks[child].pop_back();
      self(self, child);
    }
  };
  fill(fill, 1);
}

/// A GPU works through a leaf nearly row by row. But small pieces draw the most random numbers, for which
/// METIS's threads queue, so a large graph stops near the end of the tree.
LeafSizes leaves_for_gpu(Index rows, Index vertices) {
  constexpr double rows_of_a_leaf = 250;
  return {.in_tree = std::clamp(static_cast<Index>(rows_of_a_leaf * vertices / rows), 8, 100),
          .below_tree = std::clamp(vertices / tree_blocks, 100, 3000)};
}

Ordering by_dissection(Context& context, const Pattern& a, const HubGraph& hubs, const HostGraph& graph) {
  // More threads only wait for each other at the lock of `rand`.
  constexpr int most_threads = 8;
  const int threads = context.on_gpu() ? std::min(default_threads(), most_threads) : 1;
  const Dissection dissection =
      dissect(graph, context.on_gpu() ? leaves_for_gpu(a.rows, graph.vertices()) : LeafSizes{}, threads,
              context.stop);
  std::vector<Index> sizes;
  Ordering ordering = expand(context, hubs, graph, dissection.order, sizes);

  std::vector<Index> block_of_row(a.rows);
  auto row = ordering.rows.begin();
  for (Index k = 0; k < graph.vertices(); ++k) {
    for (const auto end = row + sizes[k]; row != end; ++row)
      block_of_row[*row] = dissection.blocks[dissection.order[k]];
  }
  // MUMPS merges blocks by itself, and gains less than the passes over A would cost.
  if (context.on_gpu()) tighten_separators(context, a, block_of_row);
  std::vector<std::vector<Index>> blocks(tree_blocks);
  for (const Index member : ordering.rows) blocks[block_of_row[member]].push_back(member);
  fill_empty_separators(blocks);
  row = ordering.rows.begin();
  for (Index first = tree_blocks / 2; first > 0; first /= 2) {
    for (Index block = first; block < 2 * first; ++block) {
      row = std::ranges::copy(blocks[block], row).out;
      ordering.tree.push_back(static_cast<Index>(blocks[block].size()));
    }
  }
  return ordering;
}

}  // namespace

Ordering find_ordering(Context& context, const Pattern& a, const Pattern* nodes_of_row) {
  // Dissecting takes as long, for each edge of the graph, as so many operations of a CPU's factorisation. It
  // saves about half of those of minimum degree, and more on a large graph.
  constexpr double operations_worth_an_edge = 3e4;
  constexpr double largest_for_minimum_degree = 2e6;
  constexpr std::size_t bytes_of_an_edge = 80;

  const auto phase = context.phase("fill ordering");
  const HubGraph hubs = find_hub_graph(context, a, nodes_of_row);
  require_host_bytes(bytes_of_an_edge * hubs.graph->entries(), "the ordering");
  const HostGraph graph = HostGraph::of(context, *hubs.graph);
  const double edges = graph.offsets.back();
  // cuDSS is slow without the tree of a dissection.
  if (can_dissect() && (context.on_gpu() || edges > largest_for_minimum_degree))
    return by_dissection(context, a, hubs, graph);
  std::vector<Index> sizes;
  Ordering by_degree = expand(context, hubs, graph, minimum_degree_order(graph), sizes);
  if (!can_dissect() || by_degree.size.operations <= operations_worth_an_edge * edges) return by_degree;
  Ordering dissected = by_dissection(context, a, hubs, graph);
  return std::move(dissected.size.operations < by_degree.size.operations ? dissected : by_degree);
}

}  // namespace vpgcr
