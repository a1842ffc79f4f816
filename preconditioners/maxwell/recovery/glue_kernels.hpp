#pragma once

// The stars are given their sizes, and glued into one mesh.

#include "backend/pack.hpp"
#include "preconditioners/maxwell/recovery/star_graph_kernels.hpp"
#include "preconditioners/maxwell/recovery/vector3.hpp"

namespace vpgcr {

/// The edges that take part in the glue: those that a whole star has a vector for.
VPGCR_HD bool is_glued(const StarGraphRef& graph, Index node, Index spoke) {
  return graph.far[spoke] >= 0 && (graph.is_whole(node) || graph.is_whole(graph.far[spoke]));
}

/// The bound keeps the squares of lengths within FP32, whatever A is.
VPGCR_HD double size_of(double log_size) { return exp(smaller(larger(log_size, -15.0), 15.0)); }

VPGCR_HD bool is_in_a_layer(const StarGraphRef& graph, const Index* clusters, Index node) {
  for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
    if (graph.far[s] >= 0 && clusters[graph.far[s]] == clusters[node]) return true;
  }
  return false;
}

/// The weights of those edges, and their incidence matrix times the roots of the weights, on the pattern of
/// G'. A misfit counts relative to the edge's size, or that of the large ones would swamp the small.
struct WeighGluedSpokes {
  StarGraphRef graph;
  const double* log_sizes;  ///< Null for equal weights.
  const Index* clusters;    ///< Null without thin layers.
  float* weights;
  double* values;

  /// The stars within a stack are shaped as if it were thick, and would shear it. So it moves as one, and the
  /// stars on either side place it.
  VPGCR_HD double root_in_layers(Index node, Index far) const {
    constexpr double across = 3;
    constexpr double along = 0.2;
    if (clusters[far] == clusters[node]) return across;
    return is_in_a_layer(graph, clusters, node) && is_in_a_layer(graph, clusters, far) ? along : 1;
  }

  VPGCR_HD void operator()(Index node) const {
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
      const Index far = graph.far[s];
      double root = is_glued(graph, node, s) ? 1 : 0;
      if (log_sizes && root > 0) {
        const double sum =
            log_sizes[graph.is_whole(node) ? node : far] + log_sizes[graph.is_whole(far) ? far : node];
        root = 1 / size_of(sum / 2);
      }
      if (clusters && root > 0) root *= root_in_layers(node, far);
      weights[s] = static_cast<float>(root * root);
      values[s] = far > node ? -root : root;
    }
  }
};

/// The largest size, and the reciprocal of the smallest.
struct RangeOfSizes {
  StarGraphRef graph;
  const double* log_sizes;
  VPGCR_HD Maxima<2> operator()(Index node) const {
    if (!graph.is_whole(node)) return {};
    return {size_of(log_sizes[node]), size_of(-log_sizes[node])};
  }
};

/// Up to three values at a node. Positions need FP64, since edges may be far shorter than the mesh is wide.
struct NodeValues {
  double at[3];
};

VPGCR_HD Vector3 difference(const NodeValues& to, const NodeValues& from) {
  return {{static_cast<float>(to.at[0] - from.at[0]), static_cast<float>(to.at[1] - from.at[1]),
           static_cast<float>(to.at[2] - from.at[2])}};
}

/// What the stars at its ends want the difference along a glued spoke to be.
VPGCR_HD Vector3 wanted_step(const StarGraphRef& graph, const Vector3* steps, Index node, Index spoke) {
  const bool both = graph.is_whole(node) && graph.is_whole(graph.far[spoke]);
  return (both ? 0.5F : 1.0F) * (steps[spoke] - steps[graph.twins[spoke]]);
}

/// The scaled residual of the least-squares fit of differences to `steps`. Lanes share each node.
struct GlueResidual {
  StarGraphRef graph;
  const float* weights;
  const Vector3* steps;
  const NodeValues* values;
  const double* factors;
  Pack<float>* residuals;
  VPGCR_HD void operator()(Index i) const {
    const Index node = i / Lanes::count;
    Vector3 sum{};
    for (Index s = graph.spokes.begin(node) + Lanes::own(); s < graph.spokes.end(node); s += Lanes::count) {
      if (is_glued(graph, node, s))
        sum += weights[s] *
               (difference(values[graph.far[s]], values[node]) - wanted_step(graph, steps, node, s));
    }
    sum = static_cast<float>(factors[node]) * sum_of_lanes(sum);
    if (Lanes::leads()) residuals[node] = {{sum.at[0], sum.at[1], sum.at[2], 0}};
  }
};

struct AddCorrection {
  const Pack<float>* corrections;
  const double* factors;
  NodeValues* values;
  VPGCR_HD void operator()(Index node) const {
    for (int k = 0; k < 3; ++k) values[node].at[k] += factors[node] * corrections[node].items[k];
  }
};

/// A mesh generator changes the size gently, so a jump in size times permeability is one of the material.
/// Within thin layers the diagonal tells their thickness, which may grow gently too, and not the size.
struct FlagJumps {
  StarGraphRef graph;
  const double* log_sizes;
  const Index* clusters;  ///< Null without such layers.
  std::uint8_t* flags;
  VPGCR_HD Maxima<1> operator()(Index node) const {
    constexpr double widest_grading = 1.2;
    bool jumps = clusters && is_in_a_layer(graph, clusters, node);
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node) && graph.is_whole(node); ++s)
      jumps |=
          graph.is_whole(graph.far[s]) && fabs(log_sizes[graph.far[s]] - log_sizes[node]) > widest_grading;
    flags[node] = jumps;
    return {jumps ? 1.0 : 0.0};
  }
};

/// The steps of the log size, without those at a jump.
struct GradingSteps {
  StarGraphRef graph;
  const double* log_sizes;
  const std::uint8_t* jumps;
  Vector3* steps;
  VPGCR_HD void operator()(Index node) const {
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
      const Index far = graph.far[s];
      const bool counts = graph.is_whole(node) && graph.is_whole(far) && !jumps[node] && !jumps[far];
      steps[s] = {{counts ? static_cast<float>(log_sizes[far] - log_sizes[node]) : 0, 0, 0}};
    }
  }
};

struct FirstValues {
  const NodeValues* values;
  double* first;
  VPGCR_HD void operator()(Index node) const { first[node] = values[node].at[0]; }
};

struct SmoothSizes {
  StarGraphRef graph;
  const double* old;
  double offset;
  double* log_sizes;
  VPGCR_HD void operator()(Index node) const {
    double sum = 0;
    int count = 0;
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
      if (!graph.is_whole(graph.far[s])) continue;
      sum += old[graph.far[s]] - old[node];
      ++count;
    }
    log_sizes[node] = old[node] + 0.7 * sum / larger(count, 1) - offset;
  }
};

/// Gives each star its size. Where sizes grow, it is bent by the conformal map with that growth. Without the
/// bend, the frames around a refined spot could not all agree.
struct SizeStars {
  StarGraphRef graph;
  float bend_gain;
  const double* log_sizes;
  Vector3* vectors;
  VPGCR_HD void operator()(Index node) const {
    if (!graph.is_whole(node)) return;
    Matrix3 moments{};
    Vector3 rise{};
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
      if (!graph.is_whole(graph.far[s])) continue;
      moments += outer(vectors[s], vectors[s]);
      rise += static_cast<float>(log_sizes[graph.far[s]] - log_sizes[node]) * vectors[s];
    }
    const Vector3 slope = bend_gain * (symmetric_power(moments, -1, 0.3F) * rise);
    const auto size = static_cast<float>(size_of(log_sizes[node]));
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
      const Vector3 own = vectors[s];
      vectors[s] = size * ((1 + dot(slope, own)) * own - dot(own, own) / 2 * slope);
    }
  }
};

/// Turns each star to fit the positions of its neighbours. It is never mirrored, which would let folds last.
/// Returns the count of those that lie in a fold.
struct RefitStars {
  static constexpr bool heavy = true;
  StarGraphRef graph;
  const NodeValues* positions;
  Vector3* vectors;
  VPGCR_HD Sums<double, 1> operator()(Index node) const {
    if (!graph.is_whole(node)) return {};
    Matrix3 sum{};
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
      const Index far = graph.far[s];
      sum += outer(graph.is_whole(far) ? difference(positions[far], positions[node]) : 0.1F * vectors[s],
                   vectors[s]);
    }
    const Matrix3 turn = nearest_orthogonal(sum);
    if (!(frobenius_norm(turn) > 1 && determinant(turn + 0.01F * identity3()) > 0)) return {1.0};
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) vectors[s] = turn * vectors[s];
    return {};
  }
};

/// In a lattice each spoke keeps its axis, and takes the length that the positions give it. It overshoots,
/// which saves most of the sweeps.
struct RefitLengths {
  static constexpr float overshoot = 1.8F;
  StarGraphRef graph;
  const NodeValues* positions;
  Vector3* vectors;
  VPGCR_HD void operator()(Index node) const {
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node) && graph.is_whole(node); ++s) {
      const float squared = dot(vectors[s], vectors[s]);
      if (!graph.is_whole(graph.far[s]) || squared == 0) continue;
      const float ratio = dot(difference(positions[graph.far[s]], positions[node]), vectors[s]) / squared;
      vectors[s] = larger(1 + overshoot * (ratio - 1), 0.25F) * vectors[s];
    }
  }
};

struct FlagClusteredNodes {
  StarGraphRef graph;
  const Index* clusters;
  std::uint8_t* flags;
  VPGCR_HD void operator()(Index node) const {
    // The edge between two nodes of a wall is not in A, so those count as clustered.
    flags[node] = !graph.is_whole(node) || is_in_a_layer(graph, clusters, node);
  }
};

/// A lone cluster is an ordinary edge that passed for a short one. Its nodes get labels of their own.
struct DissolveLoneClusters {
  /// Its partner, and two nodes of the layer around it.
  static constexpr int least_neighbours = 3;
  StarGraphRef graph;
  const std::uint8_t* is_clustered;
  Index count;
  Index* clusters;
  VPGCR_HD void operator()(Index node) const {
    int neighbours = 0;
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s)
      neighbours += graph.far[s] >= 0 && is_clustered[graph.far[s]];
    if (graph.is_whole(node) && neighbours < least_neighbours) clusters[node] = count + node;
  }
};

/// The spokes within a cluster cross a thin layer.
struct FlattenLayers {
  StarGraphRef graph;
  const Index* clusters;
  Vector3* vectors;
  VPGCR_HD void operator()(Index node) const {
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
      if (graph.far[s] >= 0 && clusters[graph.far[s]] == clusters[node]) vectors[s] = {};
    }
  }
};

/// Moves each node to the middle of its cluster. The least slip along a thin layer would shear it by far.
struct JoinClusters {
  const Index* clusters;
  const Index* offsets;
  const Index* members;
  const NodeValues* old;
  NodeValues* positions;
  VPGCR_HD void operator()(Index node) const {
    const Index first = offsets[clusters[node]];
    const Index count = offsets[clusters[node] + 1] - first;
    NodeValues middle{};
    for (Index m = first; m < first + count; ++m) {
      for (int k = 0; k < 3; ++k) middle.at[k] += old[members[m]].at[k] / count;
    }
    positions[node] = middle;
  }
};

/// The interpolation's entries, on the pattern of G. An edge that is not glued keeps its star's own vector.
struct WeighEntries {
  CurlRef a;
  CsrRef<double> gradient;
  StarGraphRef graph;
  const Vector3* vectors;
  const NodeValues* positions;  ///< Null if the stars agree as they are.
  bool has_hanging_nodes;
  Vector3* weights;

  /// Along an edge to a hanging node or on an island, a constant field is still the gradient of the
  /// positions.
  VPGCR_HD bool weigh_by_positions(Index row) const {
    Index main = gradient.begin(row);
    double sum = 0;
    double size = 0;
    for (Index e = main; e < gradient.end(row); ++e) {
      if (fabs(gradient.values[e]) > fabs(gradient.values[main])) main = e;
      sum += gradient.values[e];
      size += fabs(gradient.values[e]);
    }
    // A parent in a wall has no column.
    if (!(fabs(sum) < 0.01 * size)) return false;
    Vector3 step{};
    for (Index e = gradient.begin(row); e < gradient.end(row); ++e) {
      step += static_cast<float>(gradient.values[e]) *
              difference(positions[gradient.indices[e]], positions[gradient.indices[main]]);
    }
    for (Index e = gradient.begin(row); e < gradient.end(row); ++e)
      weights[e] = static_cast<float>(fabs(gradient.values[e]) / size) * step;
    return true;
  }

  VPGCR_HD void operator()(Index row) const {
    if (has_hanging_nodes && a.takes_part(row) && weigh_by_positions(row)) return;
    Vector3 of_main{};
    double main = 0;
    for (Index e = gradient.begin(row); e < gradient.end(row); ++e) {
      const Index node = gradient.indices[e];
      const Index s = graph.spokes.find(node, row);
      Vector3 step = vectors[s];
      if (is_glued(graph, node, s))
        step = positions ? difference(positions[graph.far[s]], positions[node])
                         : wanted_step(graph, vectors, node, s);
      weights[e] = static_cast<float>(-gradient.values[e] / 2) * step;
      if (graph.far[s] == StarGraphRef::no_spoke) continue;
      of_main = weights[e];
      main = fabs(gradient.values[e]);
    }
    // A hanging node's value is the mean of its parents', in the field as in the potential.
    for (Index e = gradient.begin(row); e < gradient.end(row) && main > 0; ++e) {
      if (fabs(gradient.values[e]) <= 0.75 * main)
        weights[e] = static_cast<float>(fabs(gradient.values[e]) / main) * of_main;
    }
  }
};

}  // namespace vpgcr
