//   split on G, around:  smooth on A,  P (lowest-order solve) P',  smooth on A
//
// The p-level lies within the split, or rounding would swamp a small mass term.

#include "preconditioners/maxwell/p_multigrid.hpp"

#include "matrices/kept.hpp"
#include "preconditioners/direct/block_inverse.hpp"
#include "preconditioners/maxwell/gradient_space.hpp"
#include "preconditioners/maxwell/gradient_space_kernels.hpp"
#include "preconditioners/maxwell/lower_order.hpp"
#include "preconditioners/maxwell/split_cycle.hpp"
#include "preconditioners/maxwell/thin_layers.hpp"
#include "preconditioners/maxwell/vector_fields.hpp"
#include "preconditioners/multigrid/aggregation.hpp"
#include "preconditioners/smoothers/chebyshev.hpp"
#include "preconditioners/smoothers/row_blocks.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr {
namespace {

/// The two orders. None of it depends on later values of A.
struct Orders {
  LowerOrder lower;
  std::optional<EdgeSpace> lowest_edges{};
  std::optional<EdgeSpace> split_edges{};  ///< What is split off, unless that is the whole gradient.
  std::optional<Partition> blocks{};
  bool is_factored = false;
  bool is_nodal = false;
};

class ToLowestOrder final : public Coarsener {
 public:
  explicit ToLowestOrder(std::shared_ptr<const Orders> orders) : orders_(std::move(orders)) {}

  [[nodiscard]] bool rests_on_constants() const override { return orders_->is_nodal; }

#define VPGCR_DEFINE(W)                                                                                     \
  std::optional<Coarsening<W>> coarsen(const Subsystem<W>& fine, const std::function<double()>& /*radius*/) \
      override {                                                                                            \
    return step_down(fine);                                                                                 \
  }
  VPGCR_EACH_WIDE_TYPE(VPGCR_DEFINE)

 private:
  template <class W>
  Csr<W> galerkin(Context& context, const Csr<W>& a) {
    const LowerOrder& lower = orders_->lower;
    const Subset& rows = lower.whitney_rows;
    if (rows.members.empty()) {
      return multiply_again(context, multiply_again(context, lower.prolongation.back, a, restricted_),
                            lower.prolongation.forward, coarse_);
    }
    const Selection block{lower.rows(), rows.members.data(), lower.rows(), rows.places.data()};
    return once(block_, [&] { return extraction(context, *a.pattern, block); }).of(context, a);
  }

  template <class W>
  Coarsening<W> step_down(const Subsystem<W>& fine) {
    Context& context = fine.context;
    const auto phase = context.phase("lower order");
    const Transfer& prolongation = orders_->lower.prolongation;
    Coarsening<W> coarse{prolongation.forward.clone(), prolongation.back.clone(), galerkin(context, fine.a)};
    coarse.space = {.name = "lowest order",
                    .may_be_wave = fine.space.may_be_wave,
                    .has_floating_regions = fine.space.has_floating_regions};
    if (!orders_->lowest_edges) return coarse;

    const EdgeSpace& edges = *orders_->lowest_edges;
    const Pattern& ends = *edges.gradient.forward.pattern;
    coarse.space.edges = &edges;
    coarse.space.nodes_of_row = &ends;
    if (orders_->is_factored) {
      launch(context, coarse.matrix.rows(),
             RaiseDiagonal<W>{coarse.matrix.pattern->ref(), coarse.matrix.values.data(), auxiliary_shift});
      return coarse;
    }
    if (!node_pattern_) {
      node_pattern_ = product_pattern(context, *edges.gradient.back.pattern,
                                      *product_pattern(context, *coarse.matrix.pattern, ends));
    }
    coarse.space.node_pattern = node_pattern_.get();
    coarse.space.blocks = edges.thin_layers ? &edges.thin_layers->edge_groups : nullptr;
    return coarse;
  }

  std::shared_ptr<const Orders> orders_;
  std::optional<Rearrangement> block_;
  PatternPtr restricted_;
  PatternPtr coarse_;
  PatternPtr node_pattern_;
};

template <class W>
Orders find_orders(const Subsystem<W>& system, bool is_factored) {
  Context& context = system.context;
  std::optional<LowerOrder> lower;
  if (system.discretisation) lower = find_lower_order(context, system.a, *system.discretisation);
  if (!lower) {
    throw Error(
        ErrorCode::invalid_option,
        "the preconditioner pmg needs elements of order 2 or more, with the gradient of a hierarchical "
        "basis or with the prolongation from the lowest order");
  }
  const auto phase = context.phase("lower order");
  const EdgeSpace* whole = system.discretisation->edges();
  Orders orders{
      .lower = std::move(*lower), .is_factored = is_factored, .is_nodal = !whole && system.traits.nodal};
  orders.blocks = rows_of_one_pattern(context, *system.a.pattern);
  if (!orders.lower.gradient.forward) return orders;
  orders.lowest_edges = lowest_edge_space(context, orders.lower, *whole);
  // A gradient that is a basis function has a row of its own, which rounding does not mix with the curl.
  if (has_explicit_gradients(context, orders.lower, whole->gradient)) {
    Csr<double> forward = multiply(context, orders.lower.prolongation.forward, orders.lower.gradient.forward);
    Csr<double> back = transpose(context, forward);
    orders.split_edges = EdgeSpace{{std::move(forward), std::move(back)}};
  }
  if (whole->thin_layers) {
    const Partition& all = whole->thin_layers->node_clusters;
    const Pattern& ends = *orders.lower.gradient.forward.pattern;
    const auto of_vertices = [&] {
      return Partition{gathered(context, all.labels.data(), orders.lower.vertices.members), all.count};
    };
    orders.lowest_edges->thin_layers = lowest_order_layers(context, ends, of_vertices());
    if (orders.split_edges) orders.split_edges->thin_layers = ThinLayers{of_vertices(), {}};
    orders.blocks =
        Partition{whole->thin_layers->edge_groups.labels.clone(), whole->thin_layers->edge_groups.count};
  }
  return orders;
}

struct PMultigridBuilder {
  std::optional<Recipe> factors;
  static constexpr std::string_view name = "p-multigrid";
  std::shared_ptr<const Orders> orders{};
  std::unique_ptr<Setup> cycle{};

  template <class T>
  OperatorPtr<T> build(const Subsystem<Wide<T>>& system, SharedMatrix<T>& shared) {
    const Subsystem<Wide<T>> fine = prepare(system);
    return cycle->build(fine, shared);
  }

  template <class W>
  OperatorPtr<W> build_outermost(const Subsystem<W>& system) {
    const Subsystem<W> fine = prepare(system);
    return cycle->build_outermost(fine);
  }

  template <class W>
  Subsystem<W> prepare(Subsystem<W> system) {
    if (!cycle) {
      orders = std::make_shared<Orders>(find_orders(system, factors.has_value()));
      cycle = recipe(system.discretisation->edges() != nullptr).start();
    }
    if (orders->blocks) system.space.blocks = &*orders->blocks;
    if (orders->split_edges) system.space.edges = &*orders->split_edges;
    return system;
  }

  [[nodiscard]] Recipe recipe(bool has_gradient) const {
    const auto v_cycle = [](const Coarsenings& coarsenings) {
      return multigrid(coarsenings, chebyshev(2), dense_inverse());
    };
    const Recipe amg = v_cycle({smoothed_aggregation});
    const Recipe lowest = factors                ? *factors
                          : orders->lowest_edges ? v_cycle({nodal_vector_fields, smoothed_aggregation})
                                                 : amg;
    const Recipe levels = two_levels([orders = orders] { return std::make_unique<ToLowestOrder>(orders); },
                                     chebyshev(factors ? 4 : 2), lowest);
    return has_gradient ? split_gradient(levels, amg) : levels;
  }
};

}  // namespace

Recipe p_multigrid(const std::optional<Recipe>& lowest_order_factors) {
  return {.start = recipe_of<PMultigridBuilder>(lowest_order_factors).start,
          .is_multilevel = true,
          .splits_gradients = true};
}

}  // namespace vpgcr
