// METIS finds each separator. Its own recursion is serial, cannot be interrupted, and replaces the handler of
// SIGTERM.

#include "preconditioners/direct/dissection.hpp"

#include <cstdlib>
#include <mutex>
#include <numeric>

#include "backend/host/threads.hpp"

#ifdef VPGCR_WITH_METIS
#include <metis.h>
#endif

namespace vpgcr {
namespace {

enum Side : std::uint8_t { left, right, separator };

std::vector<Index> sides_of([[maybe_unused]] const HostGraph& graph) {
#ifdef VPGCR_WITH_METIS
  idx_t vertices = graph.vertices();
  std::vector<idx_t> offsets(graph.offsets.begin(), graph.offsets.end());
  std::vector<idx_t> neighbours(graph.neighbours.begin(), graph.neighbours.end());
  std::vector<idx_t> sides(vertices);
  idx_t size = 0;
  if (METIS_ComputeVertexSeparator(&vertices, offsets.data(), neighbours.data(), nullptr, nullptr, &size,
                                   sides.data()) == METIS_OK)
    return {sides.begin(), sides.end()};
#endif
  return {};
}

/// Keeps METIS, which seeds the generator of `rand`, from the caller's sequence and from other solvers'.
class OwnRandomState {
 public:
  OwnRandomState() = default;
  OwnRandomState(const OwnRandomState&) = delete;
  OwnRandomState& operator=(const OwnRandomState&) = delete;
  ~OwnRandomState() { setstate(callers_); }

 private:
  static inline std::mutex mutex;
  alignas(int) static inline char state[128];
  std::lock_guard<std::mutex> lock_{mutex};
  char* callers_ = initstate(1, state, sizeof state);
};

/// A range of the order that is still to be arranged.
struct Piece {
  Index begin = 0;
  Index end = 0;
  Index block = 1;
};

/// Pieces touch only separators, which are in their places already, so any number can be split at once.
class Dissector {
 public:
  Dissector(const HostGraph& graph, LeafSizes leaves)
      : graph_(graph),
        leaves_(leaves),
        result_{std::vector<Index>(graph.vertices()), std::vector<Index>(graph.vertices(), 1)} {
    std::iota(result_.order.begin(), result_.order.end(), 0);
    ranks_ = result_.order;
  }

  /// The two halves, which are empty if the piece was arranged whole.
  std::array<Piece, 2> split(Piece piece) {
    if (piece.begin == piece.end) return {};
    const HostGraph part = subgraph(piece);
    const bool branches = 2 * piece.block < tree_blocks;
    const bool is_leaf =
        part.neighbours.empty() || part.vertices() <= (branches ? leaves_.in_tree : leaves_.below_tree);
    const std::vector<Index> sides = is_leaf ? std::vector<Index>() : sides_of(part);
    const auto lefts = static_cast<Index>(std::ranges::count(sides, left));
    const auto rights = static_cast<Index>(std::ranges::count(sides, right));
    if (lefts == 0 || rights == 0) {
      rearrange(piece, minimum_degree_order(part));
      // cuDSS takes the levels in turn, each for as long as its largest block, so leaves must share one.
      while (2 * piece.block < tree_blocks) piece.block *= 2;
      assign_block(piece);
      return {};
    }
    std::vector<Index> by_side(sides.size());
    std::array<Index, 3> next{0, lefts, lefts + rights};
    for (Index k = 0; k < part.vertices(); ++k) by_side[next[sides[k]]++] = k;
    rearrange(piece, by_side);

    const Index middle = piece.begin + lefts;
    const std::array halves{Piece{piece.begin, middle, branches ? 2 * piece.block : piece.block},
                            Piece{middle, middle + rights, branches ? 2 * piece.block + 1 : piece.block}};
    for (const Piece& half : halves) assign_block(half);
    return halves;
  }

  Dissection take() { return std::move(result_); }

 private:
  [[nodiscard]] HostGraph subgraph(Piece piece) const {
    HostGraph part;
    for (Index k = piece.begin; k < piece.end; ++k) {
      for (const Index neighbour : graph_.around(result_.order[k])) {
        if (ranks_[neighbour] < piece.end) part.neighbours.push_back(ranks_[neighbour] - piece.begin);
      }
      part.offsets.push_back(static_cast<Index>(part.neighbours.size()));
    }
    return part;
  }

  void assign_block(Piece piece) {
    for (Index k = piece.begin; k < piece.end; ++k) result_.blocks[result_.order[k]] = piece.block;
  }

  void rearrange(Piece piece, std::vector<Index> places) {
    for (Index& place : places) place = result_.order[piece.begin + place];
    for (Index k = piece.begin; const Index vertex : places) {
      result_.order[k] = vertex;
      ranks_[vertex] = k++;
    }
  }

  const HostGraph& graph_;
  LeafSizes leaves_;
  Dissection result_;
  std::vector<Index> ranks_;
};

}  // namespace

bool can_dissect() {
#ifdef VPGCR_WITH_METIS
  return true;
#else
  return false;
#endif
}

Dissection dissect(const HostGraph& graph, LeafSizes leaves, int threads, StopSignal& stop) {
  Dissector dissector(graph, leaves);
  for (std::vector<Piece> level{{0, graph.vertices()}}; !level.empty();) {
    stop.checkpoint();
    std::vector<Piece> next(2 * level.size());
    const OwnRandomState random_state;
    run_tasks(level.size(), threads,
              [&](std::size_t k) { std::ranges::copy(dissector.split(level[k]), &next[2 * k]); });
    std::erase_if(next, [](Piece piece) { return piece.begin == piece.end; });
    level = std::move(next);
  }
  return dissector.take();
}

}  // namespace vpgcr
