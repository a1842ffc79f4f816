#include "preconditioners/direct/hub_graph.hpp"

#include "matrices/graph.hpp"
#include "preconditioners/direct/hub_graph_kernels.hpp"

namespace vpgcr {
namespace {

Covering covering(const Pattern& a) {
  constexpr double longest_over_mean = 8;
  return {a.ref(), static_cast<Index>(std::min(longest_over_mean * a.entries() / a.rows, 1e9))};
}

Subset rows_by_emptiness(Context& context, const Pattern& a, bool wants_empty) {
  Buffer<Index> flags(context, a.rows + 1);
  launch(context, a.rows, FlagByEmptiness{a.ref(), wants_empty, flags.data()});
  return flagged_subset(context, std::move(flags));
}

/// A column for each of the `leaders`.
PatternPtr leaders_of_row(Context& context, const Pattern& a, const Subset& leaders) {
  Buffer<std::uint8_t> keep(context, a.entries());
  launch(context, a.rows, FlagLeaders{covering(a), leaders.places.data(), keep.data()});
  return extraction(context, a,
                    {a.rows, nullptr, leaders.members.count(), leaders.places.data(), keep.data()})
      .pattern;
}

PatternPtr uncovered_rows_as_hubs(Context& context, const Pattern& a) {
  Buffer<Index> flags(context, a.rows + 1);
  launch(context, a.rows, FlagUncovered{covering(a), flags.data()});
  return leaders_of_row(context, a, flagged_subset(context, std::move(flags)));
}

/// A row without nodes, as those of higher order have, takes the nodes of the rows that cover it.
PatternPtr nodes_as_hubs(Context& context, const Pattern& a, const Pattern& nodes) {
  const Subset edges = rows_by_emptiness(context, nodes, false);
  const PatternPtr ends =
      extraction(context, nodes, {edges.members.count(), edges.members.data(), nodes.columns, nullptr})
          .pattern;
  return product_pattern(context, *leaders_of_row(context, a, edges), *ends);
}

/// Each row that has no hub becomes one.
HubGraph complete(Context& context, const Pattern& a, PatternPtr hubs) {
  if (Subset left = rows_by_emptiness(context, *hubs, true); !left.members.empty()) {
    const Csr<double> found{hubs, filled(context, hubs->entries(), 1.0)};
    const Csr<double> own = indicator(context, {std::move(left.places), left.members.count()});
    hubs = join_rows(context, found, own, hubs->columns).pattern;
  }
  const PatternPtr reached = product_pattern(context, a, *hubs);
  return {hubs, product_pattern(context, *transposition(context, *hubs).pattern, *reached)};
}

}  // namespace

HubGraph find_hub_graph(Context& context, const Pattern& a, const Pattern* nodes_of_row) {
  // The nodes of a higher order give more fill than the rows do.
  const bool has_vertices = nodes_of_row && longest_row(context, *nodes_of_row) <= 2;
  return complete(
      context, a,
      has_vertices ? nodes_as_hubs(context, a, *nodes_of_row) : uncovered_rows_as_hubs(context, a));
}

Groups rows_by_rank(Context& context, const HubGraph& hubs, const std::vector<Index>& ranks) {
  const auto of_hubs = Buffer<Index>::from_host(context, ranks);
  Buffer<Index> of_rows(context, hubs.hubs_of_row->rows);
  launch(context, of_rows.count(), LowestRank{hubs.hubs_of_row->ref(), of_hubs.data(), of_rows.data()});
  return group_by(context, of_rows, of_hubs.count());
}

}  // namespace vpgcr
