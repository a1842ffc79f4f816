#pragma once

#include "matrices/csr.hpp"

namespace vpgcr {

/// A small graph that stands for a matrix's in an ordering. Each row has one or more hubs, such as the ends
/// of its edge, and is eliminated with the first of them. Two hubs are joined if any of their rows are, so
/// that a separator of the hubs separates the rows, whichever hubs were chosen.
struct HubGraph {
  PatternPtr hubs_of_row;
  PatternPtr graph;
};

/// The hubs are the columns of `nodes_of_row`, if these are the ends of edges. Else, or if it is null, they
/// are the rows that no other covers.
HubGraph find_hub_graph(Context& context, const Pattern& a, const Pattern* nodes_of_row);

/// The rows of each hub, given the hubs' ranks.
Groups rows_by_rank(Context& context, const HubGraph& hubs, const std::vector<Index>& ranks);

}  // namespace vpgcr
