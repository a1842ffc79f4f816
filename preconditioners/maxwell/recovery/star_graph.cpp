#include "preconditioners/maxwell/recovery/star_graph.hpp"

#include "preconditioners/maxwell/recovery/island_kernels.hpp"

namespace vpgcr {
namespace {

/// Numbers the fronts that follow front 0, and returns the count of all.
Index spread_fronts(Context& context, const StarGraphRef& graph, Index nodes, Blurs blurs, Index* fronts) {
  constexpr Index between_read_backs = 16;
  Index count = 1;
  for (int grade = 0; grade < (blurs.of_node ? Blurs::grades : 1); ++grade) {
    const Index first = std::max(count - 1, 0);
    const auto advance = [&](Index front) {
      return AdvanceFront{graph, front == first ? 0 : front, front, blurs, grade, fronts};
    };
    Index front = first;
    do {
      for (Index k = 1; k < between_read_backs; ++k) launch(context, nodes, advance(front++));
      count = static_cast<Index>(measure(context, nodes, advance(front++))[0]);
    } while (count == front);
  }
  return count;
}

}  // namespace

StarGraph::StarGraph(Context& context, const Transfer& gradient)
    : gradient_(&gradient),
      far_(context, gradient.back.entries()),
      twins_(context, gradient.back.entries()),
      fronts_(context, gradient.back.rows()) {}

StarGraph StarGraph::of_given(Context& context, const CurlPart& a, const Transfer& gradient) {
  StarGraph graph(context, gradient);
  graph.pair_spokes(context, a, true);
  Buffer<std::uint8_t> stiff(context, graph.nodes());
  launch(context, graph.nodes(), FlagStiffNodes{a.ref(), gradient.back.ref(), stiff.data()});
  graph.find_fronts(context, stiff.data(), {});
  return graph;
}

StarGraph StarGraph::balancing(Context& context, const CurlPart& a, Transfer& gradient, bool has_fractions) {
  StarGraph graph(context, gradient);
  graph.pair_spokes(context, a, false);
  Buffer<double> blurs(context, has_fractions ? graph.nodes() : 0);
  Buffer<double> ranks(context, blurs.size());
  launch(context, blurs.count(),
         MeasureBlurs{a.ref(), gradient.back.ref(), gradient.forward.pattern->ref(),
                      graph.irregular_rows() > 0, blurs.data(), ranks.data()});
  const Blurs order{has_fractions ? ranks.data() : nullptr};
  graph.find_fronts(context, nullptr, order);
  Buffer<double> factors = filled(context, graph.nodes(), 1.0);
  graph.for_each_front([&](const Index* nodes, Index count) {
    launch(context, count,
           BalanceFront{graph.ref(), nodes, order.of_node, graph.has_hanging_nodes(), factors.data()});
  });
  Csr<double>& forward = gradient.forward;
  if (graph.has_hanging_nodes()) {
    graph.extend_to_islands(context, a.ref(), factors.data(), 1);
    const Buffer<double> old = factors.clone();
    launch(context, graph.nodes(),
           KeepFactorsOffZero{forward.ref(), gradient.back.ref(), old.data(), factors.data()});
  }
  launch(context, forward.entries(),
         ScaleColumns{forward.pattern->indices.data(), factors.data(), forward.values.data()});
  if (has_fractions)
    launch(context, forward.rows(),
           ReconcileEnds{forward.pattern->ref(), {blurs.data()}, forward.values.data()});
  gradient.back = transpose(context, forward);
  graph.pair_spokes(context, a, true);
  if (has_fractions) graph.find_fronts(context, nullptr, {});
  return graph;
}

void StarGraph::extend_to_islands(Context& context, const CurlRef& a, double* values, int width) const {
  // No node of an island is more than a few edges from its shore.
  constexpr Index sweeps = 8;
  Buffer<double> old(context, fronts_.size() * width);
  Buffer<Index> first_sweeps = filled(context, nodes(), unreached);
  for (Index sweep = 0; sweep < sweeps; ++sweep) {
    context.copy(old.data(), values, old.bytes());
    launch(context, nodes(),
           ExtendToIslands{a, gradient_->forward.ref(), ref(), width, old.data(), values, sweep,
                           first_sweeps.data()});
  }
}

void StarGraph::pair_spokes(Context& context, const CurlPart& a, bool is_balanced) {
  const PairSpokes kernel{
      a.ref(),      gradient_->forward.ref(), gradient_->back.pattern->ref(), is_balanced, far_.data(),
      twins_.data()};
  irregular_rows_ = static_cast<Index>(measure(context, a.rows(), kernel)[0]);
  has_hanging_nodes_ = irregular_rows_ > 0 && longest_row(context, *gradient_->forward.pattern) > 2;
}

void StarGraph::find_fronts(Context& context, const std::uint8_t* stiff, Blurs blurs) {
  launch(context, nodes(), MarkWholeStars{ref(), stiff, fronts_.data()});
  Buffer<Index> parents = sequence(context, nodes());
  launch(context, nodes(), UniteWholeStars{ref(), {parents.data()}});
  if (has_hanging_nodes_) {
    Buffer<Index> kinds = filled(context, nodes(), unreached);
    const PatternRef gradient = gradient_->forward.pattern->ref();
    launch(context, gradient.rows, FindIslands{gradient, {parents.data()}, kinds.data()});
    launch(context, nodes(), LeaveOutIslands{{parents.data()}, kinds.data(), fronts_.data()});
  }
  Buffer<Index> lowest = filled(context, nodes(), unreached);
  Buffer<Index> depths(context, blurs.of_node ? 0 : nodes());
  Buffer<Index> minus_deepest = filled(context, depths.count(), unreached);
  if (!depths.empty()) {
    launch(context, nodes(), StartAtWalls{ref(), depths.data()});
    spread_fronts(context, ref(), nodes(), blurs, depths.data());
    launch(context, nodes(), FindDeepest{{parents.data()}, depths.data(), minus_deepest.data()});
  }
  for (Index* fronts : {static_cast<Index*>(nullptr), fronts_.data()}) {
    launch(context, nodes(),
           ElectRoots{{parents.data()}, blurs, depths.data(), minus_deepest.data(), lowest.data(), fronts});
  }

  const Index count = spread_fronts(context, ref(), nodes(), blurs, fronts_.data());
  Buffer<Index> keys(context, nodes());
  launch(context, nodes(), ShiftIndices{keys.data(), fronts_.data(), 1});
  Groups groups = group_by(context, keys, count + 1);
  order_ = std::move(groups.members);
  bounds_ = groups.offsets.to_host();
}

}  // namespace vpgcr
