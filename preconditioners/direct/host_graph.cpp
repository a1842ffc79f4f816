#include "preconditioners/direct/host_graph.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <numeric>

namespace vpgcr {
namespace {

/// By rank; -1 for a root.
std::vector<Index> elimination_tree(const HostGraph& graph, const std::vector<Index>& order,
                                    const std::vector<Index>& ranks) {
  std::vector<Index> parents(order.size(), -1);
  std::vector<Index> shortcuts(order.size(), -1);
  for (Index k = 0; k < graph.vertices(); ++k) {
    for (const Index neighbour : graph.around(order[k])) {
      for (Index j = ranks[neighbour]; j >= 0 && j < k; j = std::exchange(shortcuts[j], k)) {
        if (shortcuts[j] < 0) parents[j] = k;
      }
    }
  }
  return parents;
}

std::vector<Index> postorder(const std::vector<Index>& parents) {
  const auto count = static_cast<Index>(parents.size());
  std::vector<Index> sizes(count, 1);
  for (Index k = 0; k < count; ++k) {
    if (parents[k] >= 0) sizes[parents[k]] += sizes[k];
  }
  // From the roots down, each subtree takes the end of what its parent has left.
  std::vector<Index> ends(count);
  std::vector<Index> order(count);
  for (Index k = count - 1, end_of_roots = count; k >= 0; --k) {
    Index& end = parents[k] >= 0 ? ends[parents[k]] : end_of_roots;
    ends[k] = end - 1;
    order[ends[k]] = k;
    end -= sizes[k];
  }
  return order;
}

}  // namespace

HostGraph HostGraph::of(Context& context, const Pattern& pattern) {
  const PatternPtr mirror = transposition(context, pattern).pattern;
  const HostGraph out{pattern.offsets.to_host(), pattern.indices.to_host()};
  const HostGraph in{mirror->offsets.to_host(), mirror->indices.to_host()};
  HostGraph both;
  both.neighbours.reserve(out.neighbours.size());
  for (Index vertex = 0; vertex < pattern.rows; ++vertex) {
    std::ranges::set_union(out.around(vertex), in.around(vertex), std::back_inserter(both.neighbours));
    both.neighbours.erase(
        std::remove(both.neighbours.begin() + both.offsets.back(), both.neighbours.end(), vertex),
        both.neighbours.end());
    both.offsets.push_back(static_cast<Index>(both.neighbours.size()));
  }
  return both;
}

std::vector<Index> minimum_degree_order(const HostGraph& graph) {
  Eigen::SparseMatrix<char, Eigen::ColMajor, Index> matrix(graph.vertices(), graph.vertices());
  matrix.resizeNonZeros(graph.vertices() + graph.offsets.back());
  // Eigen takes a vertex without a diagonal entry for a dense one.
  for (Index vertex = 0; vertex < graph.vertices(); ++vertex) {
    Index* column = matrix.innerIndexPtr() + matrix.outerIndexPtr()[vertex];
    *std::ranges::copy(graph.around(vertex), column).out = vertex;
    matrix.outerIndexPtr()[vertex + 1] = graph.offsets[vertex + 1] + vertex + 1;
  }
  matrix.coeffs().setOnes();
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, Index> order;
  Eigen::AMDOrdering<Index>()(matrix.selfadjointView<Eigen::Lower>(), order);
  return {order.indices().data(), order.indices().data() + graph.vertices()};
}

std::vector<Index> ranks_in(const std::vector<Index>& order) {
  std::vector<Index> ranks(order.size());
  for (Index k = 0; const Index vertex : order) ranks[vertex] = k++;
  return ranks;
}

// After Gilbert, Ng and Peyton (1994). Row i of L is the union of the tree's paths from its neighbours up to
// i. So its size is added at each of those, and taken away where two paths meet and at i. A column is the sum
// over its subtree.
FactorSize count_fill(const HostGraph& graph, const std::vector<Index>& order,
                      const std::vector<Index>& sizes) {
  const std::vector<Index> ranks = ranks_in(order);
  const std::vector<Index> parents = elimination_tree(graph, order, ranks);
  std::vector<Index> last_neighbour(order.size(), -1);
  std::vector<Index> merged_into(order.size());
  std::iota(merged_into.begin(), merged_into.end(), 0);
  const auto meeting_point = [&](Index j) {
    while (merged_into[j] != j) j = merged_into[j] = merged_into[merged_into[j]];
    return j;
  };
  std::vector<double> below(order.size());
  FactorSize size;
  for (const Index j : postorder(parents)) {
    for (const Index neighbour : graph.around(order[j])) {
      const Index i = ranks[neighbour];
      if (i < j) continue;
      below[j] += sizes[i];
      below[last_neighbour[i] < 0 ? i : meeting_point(last_neighbour[i])] -= sizes[i];
      last_neighbour[i] = j;
    }
    const double front = below[j] + sizes[j];
    size.entries += sizes[j] * (front + below[j] + 1) / 2;
    size.operations += (front * front * front - below[j] * below[j] * below[j]) / 3;
    if (parents[j] < 0) continue;
    below[parents[j]] += below[j];
    merged_into[j] = parents[j];
  }
  return size;
}

}  // namespace vpgcr
