#pragma once

// The frames of neighbouring stars are turned to agree.

#include "preconditioners/maxwell/recovery/star_graph_kernels.hpp"
#include "preconditioners/maxwell/recovery/vector3.hpp"

namespace vpgcr {

/// For each spoke between whole stars, the map from the frame of its own node to that of the far one.
struct FindTurns {
  static constexpr bool walks_rows = true;
  PatternRef a;
  PatternRef gradient;
  StarGraphRef graph;
  const Vector3* vectors;
  int dimension;
  /// Otherwise a turn may stretch a little, and many sweeps would leave one axis of each frame.
  bool are_rigid;
  Matrix3* turns;

  /// The spokes of a node that lie beside `edge`, and close no triangle with it.
  VPGCR_HD bool is_unmatched(Index edge, Index first, int i, std::uint64_t matched) const {
    const Index other = graph.spokes.indices[first + i];
    return !(matched >> i & 1) && graph.far[first + i] != StarGraphRef::no_spoke && other != edge &&
           a.find(edge, other) >= 0;
  }

  /// Spokes of the two nodes point the same way around the edge if they end at one node. Where none does, as
  /// in a box or at a wall, those that A couples do.
  VPGCR_HD Matrix3 around(Index edge, Index high, Index low) const {
    const Index of_high = graph.spokes.begin(high);
    const Index of_low = graph.spokes.begin(low);
    const int high_size = graph.spokes.length(high);
    const int low_size = graph.spokes.length(low);
    Matrix3 sum{};
    std::uint64_t matched[2] = {};
    int triangles = 0;
    for (int i = 0; i < high_size; ++i) {
      const Index third = graph.far[of_high + i];
      for (int j = 0; j < low_size && third >= 0; ++j) {
        if (graph.far[of_low + j] != third) continue;
        sum += outer(vectors[of_high + i], vectors[of_low + j]);
        matched[0] |= std::uint64_t{1} << i;
        matched[1] |= std::uint64_t{1} << j;
        ++triangles;
      }
    }
    if (triangles >= 2 * dimension - 2) return sum;
    std::uint64_t beside = 0;
    for (int j = 0; j < low_size; ++j)
      beside |= std::uint64_t{is_unmatched(edge, of_low, j, matched[1])} << j;
    for (int i = 0; i < high_size && beside != 0; ++i) {
      if (!is_unmatched(edge, of_high, i, matched[0])) continue;
      for (int j = 0; j < low_size; ++j) {
        if ((beside >> j & 1) &&
            a.find(graph.spokes.indices[of_high + i], graph.spokes.indices[of_low + j]) >= 0)
          sum += 0.5F * outer(vectors[of_high + i], vectors[of_low + j]);
      }
    }
    return sum;
  }

  VPGCR_HD void operator()(Index edge) const {
    if (gradient.length(edge) != 2) return;
    const Index low = gradient.indices[gradient.begin(edge)];
    const Index spoke = graph.spokes.find(low, edge);
    const Index high = graph.far[spoke];
    if (!graph.is_whole(low) || !graph.is_whole(high)) return;
    const Vector3 up = direction_of(vectors[spoke]);
    const Vector3 down = direction_of(vectors[graph.twins[spoke]]);
    const Matrix3 across =
        (identity3() + outer(-1 * down, down)) * around(edge, high, low) * (identity3() + outer(-1 * up, up));
    const float weight = sqrtf(static_cast<float>(dimension - 1)) / larger(frobenius_norm(across), 0.01F);
    Matrix3 turn = weight * across + outer(-1 * down, up);
    if (are_rigid) turn = nearest_orthogonal(turn);
    turns[spoke] = turn;
    turns[graph.twins[spoke]] = transposed(turn);
  }
};

/// A frame maps a star's own vectors to those of space.
struct Frames {
  StarGraphRef graph;
  const Matrix3* turns;
  const Matrix3* frames;
  const Matrix3* guesses = nullptr;  ///< For the neighbours in `front` itself, which then count too.

  /// By the neighbours in the fronts before `front`, or by the share of them that `lane` of `lanes` takes.
  VPGCR_HD Matrix3 sum_around(Index node, Index front, int lane = 0, int lanes = 1) const {
    Matrix3 sum{};
    for (Index s = graph.spokes.begin(node) + lane; s < graph.spokes.end(node); s += lanes) {
      const Index far = graph.far[s];
      if (!graph.is_whole(far)) continue;
      const Matrix3* known = graph.fronts[far] < front    ? frames
                             : graph.fronts[far] == front ? guesses
                                                          : nullptr;
      if (known) sum += known[far] * turns[s];
    }
    return sum;
  }

  VPGCR_HD static Matrix3 agreed(const Matrix3& sum) {
    return frobenius_norm(sum) > 0.01F ? nearest_orthogonal(sum) : identity3();
  }
};

/// A front has too few nodes to fill a GPU, so lanes share each.
struct TurnFront {
  static constexpr bool heavy = true;
  Frames known;
  const Index* nodes;
  Matrix3* frames;
  VPGCR_HD void operator()(Index i) const {
    const Index node = nodes[i / Lanes::count];
    const Matrix3 sum =
        sum_of_lanes(known.sum_around(node, known.graph.fronts[node], Lanes::own(), Lanes::count));
    if (Lanes::leads()) frames[node] = Frames::agreed(sum);
  }
};

struct SmoothFrames {
  static constexpr bool heavy = true;
  Frames old;
  Matrix3* frames;
  VPGCR_HD void operator()(Index node) const {
    frames[node] = old.graph.is_whole(node) ? Frames::agreed(old.sum_around(node, unreached)) : identity3();
  }
};

/// Where fronts have met at odds, the frames are wound up. Averaging unwinds them only if they need not stay
/// orthogonal on the way. Momentum makes it reach as far as the square of the number of sweeps would.
struct UnwindFrames {
  static constexpr bool heavy = true;
  static constexpr float momentum = 0.9F;
  Frames old;
  Matrix3* before_and_next;
  VPGCR_HD void operator()(Index node) const {
    if (!old.graph.is_whole(node)) return;
    const Matrix3 sum = old.sum_around(node, unreached);
    const Matrix3 mean = frobenius_norm(identity3()) / larger(frobenius_norm(sum), 1e-6F) * sum;
    before_and_next[node] = (1 + momentum) * mean + -momentum * before_and_next[node];
  }
};

/// Turns the spokes into the frame of space.
struct ApplyFrames {
  StarGraphRef graph;
  const Matrix3* frames;
  Vector3* vectors;
  VPGCR_HD void operator()(Index node) const {
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node) && graph.is_whole(node); ++s)
      vectors[s] = frames[node] * vectors[s];
  }
};

/// Rounds each spoke to the nearest axis. Returns how many there are, and how many of them were off it.
struct SnapToAxes {
  Vector3* vectors;
  VPGCR_HD Sums<double, 2> operator()(Index spoke) const {
    const Vector3 own = vectors[spoke];
    vectors[spoke] = {{rintf(own.at[0]), rintf(own.at[1]), rintf(own.at[2])}};
    if (dot(own, own) == 0) return {};
    const Vector3 error = own - vectors[spoke];
    return {1, dot(error, error) > 0.01F ? 1.0 : 0.0};
  }
};

}  // namespace vpgcr
