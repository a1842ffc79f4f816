#pragma once

#include "preconditioners/maxwell/edge_space.hpp"
#include "preconditioners/maxwell/recovery/curl_part.hpp"
#include "preconditioners/maxwell/recovery/star_graph_kernels.hpp"

namespace vpgcr {

/// The nodes of a gradient, the edges that join them, and an order in which to visit them outwards from a
/// root. The gradient must outlive it.
class StarGraph {
 public:
  /// Of a gradient that the caller gave, which may have columns for the nodes in the walls.
  static StarGraph of_given(Context& context, const CurlPart& a, const Transfer& gradient);
  /// Of stars that were found one by one. It scales them so that the rows of the gradient sum to zero.
  static StarGraph balancing(Context& context, const CurlPart& a, Transfer& gradient, bool has_fractions);

  [[nodiscard]] StarGraphRef ref() const {
    return {gradient_->back.ref(), far_.data(), twins_.data(), fronts_.data()};
  }
  [[nodiscard]] const Transfer& gradient() const { return *gradient_; }
  [[nodiscard]] Index nodes() const { return fronts_.count(); }
  /// The rows at hanging nodes and across antiperiodic seams.
  [[nodiscard]] Index irregular_rows() const { return irregular_rows_; }

  [[nodiscard]] bool has_hanging_nodes() const { return has_hanging_nodes_; }

  /// Calls `visit(nodes, count)` for one front after the other.
  template <class Visit>
  void for_each_front(const Visit& visit) const {
    for (std::size_t front = 1; front + 1 < bounds_.size(); ++front)
      visit(order_.data() + bounds_[front], bounds_[front + 1] - bounds_[front]);
  }

  /// Fills in the nodes of islands, so that the gradient is least there. Each node has `width` values.
  void extend_to_islands(Context& context, const CurlRef& a, double* values, int width) const;

 private:
  StarGraph(Context& context, const Transfer& gradient);
  void pair_spokes(Context& context, const CurlPart& a, bool is_balanced);
  void find_fronts(Context& context, const std::uint8_t* stiff, Blurs blurs);

  const Transfer* gradient_;
  Buffer<Index> far_;
  Buffer<Index> twins_;
  Buffer<Index> fronts_;
  Buffer<Index> order_;
  std::vector<Index> bounds_;  ///< Into `order_`, which starts with the nodes that are in no front.
  Index irregular_rows_ = 0;
  bool has_hanging_nodes_ = false;
};

}  // namespace vpgcr
