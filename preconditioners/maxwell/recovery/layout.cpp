//   shapes     each star in a frame of its own, from the pattern and the values of its block of A
//   sizes      from the diagonal of A, less the jumps of the material
//   frames     turned to agree, outwards from a root
//   positions  a least-squares fit to the stars' vectors, by multigrid, in turn with a refit of the frames
//
// Every step is local or convex, so the shape of the domain does not matter.

#include "preconditioners/maxwell/recovery/layout.hpp"

#include "preconditioners/direct/block_inverse.hpp"
#include "preconditioners/maxwell/gradient_space.hpp"
#include "preconditioners/maxwell/gradient_space_kernels.hpp"
#include "preconditioners/maxwell/recovery/frame_kernels.hpp"
#include "preconditioners/maxwell/recovery/glue_kernels.hpp"
#include "preconditioners/maxwell/recovery/shape_kernels.hpp"
#include "preconditioners/multigrid/aggregation.hpp"
#include "preconditioners/smoothers/chebyshev.hpp"

namespace vpgcr {
namespace {

// More of any of these save hardly a step.
constexpr int size_sweeps = 4;
constexpr int cycles_for_sizes = 4;
constexpr int unwinding_sweeps_for_a_cell = 2;  ///< Across the mesh.
constexpr int frame_sweeps = 3;
constexpr int first_cycles = 2;
constexpr int refits = 4;
constexpr int cycles_of_a_refit = 2;
/// A fold of a twentieth of the nodes triples the steps.
constexpr double most_folded = 1e-3;

Csr<double> graph_laplacian(Context& context, const StarGraph& graph, const double* log_sizes,
                            const Index* clusters, float* weights) {
  const PatternPtr& spokes = graph.gradient().back.pattern;
  Csr<double> incidence{spokes, Buffer<double>(context, spokes->entries())};
  launch(context, graph.nodes(),
         WeighGluedSpokes{graph.ref(), log_sizes, clusters, weights, incidence.values.data()});
  incidence = drop_zeros(context, incidence);
  Csr<double> laplacian = multiply(context, incidence, transpose(context, incidence));
  launch(context, graph.nodes(),
         RaiseDiagonal<double>{laplacian.pattern->ref(), laplacian.values.data(), auxiliary_shift});
  return laplacian;
}

/// Fits values at the nodes to wanted differences along the spokes.
class Glue {
 public:
  /// As WeighGluedSpokes.
  Glue(Context& context, const StarGraph& graph, const double* log_sizes, const Index* clusters)
      : context_(context),
        graph_(graph.ref()),
        weights_(context, graph.gradient().back.entries()),
        laplacian_(graph_laplacian(context, graph, log_sizes, clusters, weights_.data())),
        scaling_(context, laplacian_),
        residuals_(context, graph.nodes()),
        corrections_(context, graph.nodes()) {
    const MatrixTraits traits{.symmetric = true, .hermitian = true, .positive_diagonal = true};
    Findings unused;
    SharedMatrix<float> shared;
    cycle_ = build_solve<float>(*multigrid({smoothed_aggregation}, chebyshev(2), dense_inverse()).start(),
                                {context, laplacian_, scaling_, traits, Precision::fp32, unused}, shared);
    cycle_->use_packs(true);
  }

  void improve(Buffer<NodeValues>& values, const Buffer<Vector3>& steps, int cycles) {
    const double* factors = scaling_.factors.data();
    for (int cycle = 0; cycle < cycles; ++cycle) {
      launch(context_, Lanes::for_tasks(context_, values.count()),
             GlueResidual{graph_, weights_.data(), steps.data(), values.data(), factors, residuals_.data()});
      cycle_->apply(residuals_.data(), corrections_.data());
      launch(context_, values.count(), AddCorrection{corrections_.data(), factors, values.data()});
    }
  }

 private:
  Context& context_;
  StarGraphRef graph_;
  Buffer<float> weights_;
  Csr<double> laplacian_;
  Scaling<double> scaling_;
  OperatorPtr<float> cycle_;
  Buffer<Pack<float>> residuals_;
  Buffer<Pack<float>> corrections_;
};

class Layout {
 public:
  Layout(Context& context, const CurlPart& a, const StarGraph& graph, int dimension)
      : context_(context),
        a_(a.ref()),
        graph_(graph),
        dimension_(dimension),
        vectors_(context, graph.gradient().back.entries()),
        log_sizes_(context, graph.nodes()) {
    const auto [sum, count] = measure(
        context, graph.nodes(), ShapeStars{a_, graph.ref(), dimension, vectors_.data(), log_sizes_.data()});
    mean_log_size_ = sum / count;
  }

  /// Where boxes make up one lattice, the counts of cells along its axes serve as coordinates, however the
  /// cells are stretched or bent. Returns whether they do.
  bool align_with_lattice() {
    Buffer<Vector3> turned = vectors_.clone();
    agree_on_frames(turned, 0, 0);
    const auto [spokes, askew] = measure(context_, turned.count(), SnapToAxes{turned.data()});
    // With hanging nodes a fit follows, which forgives more.
    if (askew > (graph_.has_hanging_nodes() ? 0.2 : 0.01) * spokes) return false;
    vectors_ = std::move(turned);
    return true;
  }

  void glue(const Partition* found) {
    const std::optional<Partition> clusters = found ? std::optional(layers_among(*found)) : std::nullopt;
    std::optional<Glue> found_glue;
    const Index* labels = clusters ? clusters->labels.data() : nullptr;
    // In space, the noise in the vectors dilutes the fit of the growth, and again the bend.
    give_sizes(labels, found_glue, dimension_ == 3 ? 1.4F : 1);
    const bool is_graded = has_graded_sizes();
    if (is_graded || !found_glue)
      found_glue.emplace(context_, graph_, is_graded ? log_sizes_.data() : nullptr, labels);
    Glue& glue = *found_glue;
    const Buffer<Vector3> shapes = std::move(vectors_);
    // On an even mesh the fronts seldom bend the frames far enough to fold it, so unwinding waits for that.
    if (is_graded || place_nodes(glue, shapes, labels, 0) > most_folded * graph_.nodes())
      place_nodes(glue, shapes, labels,
                  unwinding_sweeps_for_a_cell * static_cast<int>(std::cbrt(graph_.nodes())));
    if (clusters) join(*clusters);
  }

  /// After `align_with_lattice`. In an octree the cells also differ in size, so no count of them is a
  /// coordinate.
  void fit_lengths() {
    std::optional<Glue> glue;
    give_sizes(nullptr, glue, 0);
    glue.emplace(context_, graph_, log_sizes_.data(), nullptr);
    positions_ = Buffer<NodeValues>::zeros(context_, graph_.nodes());
    glue->improve(positions_, vectors_, first_cycles);
    for (int sweep = 0; sweep < refits; ++sweep) {
      launch(context_, graph_.nodes(), RefitLengths{graph_.ref(), positions_.data(), vectors_.data()});
      glue->improve(positions_, vectors_, cycles_of_a_refit);
    }
  }

  Buffer<Vector3> weights() {
    if (graph_.has_hanging_nodes()) graph_.extend_to_islands(context_, a_, positions_.data()->at, 3);
    const Csr<double>& gradient = graph_.gradient().forward;
    Buffer<Vector3> weights(context_, gradient.entries());
    launch(context_, gradient.rows(),
           WeighEntries{a_, gradient.ref(), graph_.ref(), vectors_.data(), positions_.data(),
                        graph_.has_hanging_nodes(), weights.data()});
    return weights;
  }

 private:
  /// Returns how many lie in a fold.
  double place_nodes(Glue& glue, const Buffer<Vector3>& shapes, const Index* clusters, int unwinding_sweeps) {
    vectors_ = shapes.clone();
    agree_on_frames(vectors_, unwinding_sweeps, frame_sweeps);
    if (clusters) launch(context_, graph_.nodes(), FlattenLayers{graph_.ref(), clusters, vectors_.data()});
    positions_ = Buffer<NodeValues>::zeros(context_, graph_.nodes());
    glue.improve(positions_, vectors_, first_cycles);
    double folded = 0;
    for (int sweep = 0; sweep < refits; ++sweep) {
      folded =
          measure(context_, graph_.nodes(), RefitStars{graph_.ref(), positions_.data(), vectors_.data()})[0];
      glue.improve(positions_, vectors_, cycles_of_a_refit);
    }
    return folded;
  }

  Partition layers_among(const Partition& clusters) {
    const Index nodes = graph_.nodes();
    Partition kept{clusters.labels.clone(), clusters.count + nodes};
    Buffer<std::uint8_t> flags(context_, nodes);
    launch(context_, nodes, FlagClusteredNodes{graph_.ref(), clusters.labels.data(), flags.data()});
    launch(context_, nodes,
           DissolveLoneClusters{graph_.ref(), flags.data(), clusters.count, kept.labels.data()});
    return kept;
  }

  bool has_graded_sizes() {
    // Any unstructured mesh gives more.
    constexpr double widest_even_range = 1.5;
    const auto [largest, over_smallest] =
        measure(context_, graph_.nodes(), RangeOfSizes{graph_.ref(), log_sizes_.data()});
    return largest * over_smallest > widest_even_range;
  }

  /// Leaves a glue with equal weights, if it needs one.
  void give_sizes(const Index* clusters, std::optional<Glue>& glue, float bend_gain) {
    const Index nodes = graph_.nodes();
    Buffer<std::uint8_t> jumps(context_, nodes);
    if (measure(context_, nodes, FlagJumps{graph_.ref(), log_sizes_.data(), clusters, jumps.data()})[0] > 0) {
      Buffer<Vector3> steps(context_, vectors_.size());
      launch(context_, nodes, GradingSteps{graph_.ref(), log_sizes_.data(), jumps.data(), steps.data()});
      auto values = Buffer<NodeValues>::zeros(context_, nodes);
      glue.emplace(context_, graph_, nullptr, clusters).improve(values, steps, cycles_for_sizes);
      launch(context_, nodes, FirstValues{values.data(), log_sizes_.data()});
      mean_log_size_ = 0;
    }
    Buffer<double> smoothed(context_, nodes);
    for (int sweep = 0; sweep < size_sweeps; ++sweep) {
      launch(context_, nodes,
             SmoothSizes{graph_.ref(), log_sizes_.data(), sweep == 0 ? mean_log_size_ : 0, smoothed.data()});
      log_sizes_.swap(smoothed);
    }
    launch(context_, nodes, SizeStars{graph_.ref(), bend_gain, log_sizes_.data(), vectors_.data()});
  }

  void agree_on_frames(Buffer<Vector3>& vectors, int unwinding_sweeps, int smoothing_sweeps) {
    const StarGraphRef graph = graph_.ref();
    Buffer<Matrix3> turns(context_, vectors.size());
    launch(context_, a_.rows,
           FindTurns{a_, graph_.gradient().forward.pattern->ref(), graph, vectors.data(), dimension_,
                     unwinding_sweeps > 0, turns.data()});
    Buffer<Matrix3> frames(context_, graph_.nodes());
    Buffer<Matrix3> smoothed(context_, graph_.nodes());
    // Along the lines of a regular mesh, a node has one neighbour behind it. Their errors would add up, if
    // the nodes of a front did not compare their guesses.
    graph_.for_each_front([&](const Index* nodes, Index count) {
      const Index lanes = Lanes::for_tasks(context_, count);
      Matrix3* guesses = smoothed.data();
      launch(context_, lanes, TurnFront{{graph, turns.data(), frames.data()}, nodes, guesses});
      launch(context_, lanes, TurnFront{{graph, turns.data(), frames.data(), guesses}, nodes, frames.data()});
    });
    context_.copy(smoothed.data(), frames.data(), frames.bytes());
    for (int sweep = 0; sweep < unwinding_sweeps; ++sweep) {
      launch(context_, frames.count(), UnwindFrames{{graph, turns.data(), frames.data()}, smoothed.data()});
      frames.swap(smoothed);
    }
    for (int sweep = 0; sweep < smoothing_sweeps; ++sweep) {
      launch(context_, frames.count(), SmoothFrames{{graph, turns.data(), frames.data()}, smoothed.data()});
      frames.swap(smoothed);
    }
    launch(context_, frames.count(), ApplyFrames{graph, frames.data(), vectors.data()});
  }

  void join(const Partition& clusters) {
    const Buffer<Index>& labels = clusters.labels;
    const Groups groups = group_by(context_, labels, clusters.count);
    Buffer<NodeValues> joined(context_, positions_.size());
    launch(context_, joined.count(),
           JoinClusters{labels.data(), groups.offsets.data(), groups.members.data(), positions_.data(),
                        joined.data()});
    positions_.swap(joined);
  }

  Context& context_;
  CurlRef a_;
  const StarGraph& graph_;
  int dimension_;
  Buffer<Vector3> vectors_;  ///< For each spoke.
  Buffer<double> log_sizes_;
  double mean_log_size_ = 0;
  Buffer<NodeValues> positions_;
};

}  // namespace

FieldWeights lay_out(Context& context, const CurlPart& a, const StarGraph& graph, const Partition* clusters) {
  const Index samples = std::min(graph.nodes(), 1024);
  const auto [stars, spokes, neighbours] =
      measure(context, samples, SampleLinks{a.ref(), graph.ref(), graph.nodes() / samples});
  if (stars == 0) return {};
  // A spoke has two neighbours in a plane, and three or more in space.
  const int dimension = neighbours < 2.3 * spokes ? 2 : 3;
  Layout layout(context, a, graph, dimension);
  // Where a parent is missing, a few shares pass for spokes.
  const bool may_be_lattice = graph.has_hanging_nodes()
                                  ? spokes <= 2.1 * dimension * stars
                                  : spokes <= 2 * dimension * stars && graph.irregular_rows() == 0;
  if (!may_be_lattice || !layout.align_with_lattice()) {
    layout.glue(clusters);
  } else if (graph.has_hanging_nodes()) {
    layout.fit_lengths();
  }
  return {dimension, layout.weights()};
}

}  // namespace vpgcr
