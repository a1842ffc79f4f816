#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "matrices/gallery/mesh.hpp"

namespace vpgcr::gallery {

/// Where an unknown of a tetrahedron sits: on the edge between two vertices, on a vertex if they are equal,
/// or on a face if there is a third vertex between them.
struct Site {
  int tail;
  int head;
  int middle = tail;
  int block = 0;  ///< All unknowns of one block are numbered before those of the next.
  int twin = 0;   ///< Tells the two unknowns of a face apart.
};

/// Each list is in the order of the global numbers.
inline constexpr std::array<Site, 4> vertex_sites{{{0, 0}, {1, 1}, {2, 2}, {3, 3}}};
inline constexpr std::array<Site, 6> edge_sites{{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};

enum SecondOrderBlock { whitney_block, gradient_block, face_block };
inline constexpr std::array<Site, 20> second_order_sites = [] {
  std::array<Site, 20> sites{};
  std::size_t count = 0;
  for (const int block : {whitney_block, gradient_block}) {
    for (const Site& edge : edge_sites) sites[count++] = {edge.tail, edge.head, edge.tail, block};
  }
  for (const Site& side : edge_sites) {
    for (int head = side.head + 1; head < 4; ++head) {
      for (const int twin : {0, 1}) sites[count++] = {side.tail, head, side.head, face_block, twin};
    }
  }
  return sites;
}();

/// Numbers the unknowns that are not on a wall, by block and then by their nodes, the lowest first.
class Unknowns {
 public:
  static constexpr Index on_wall = -1;

  Unknowns(const Mesh& mesh, std::span<const Site> sites);

  [[nodiscard]] Index count() const { return count_; }

  /// Of one of the `sites` in one of the `cell_tetrahedra`.
  [[nodiscard]] Index number(const GridPoint& cell, std::size_t tetrahedron, std::size_t site) const {
    const Placement& placement = placements_[tetrahedron][site];
    return number(mesh_.node(cell) + placement.tail_offset, placement.kind);
  }

  /// Of the lowest-order unknown on an edge. The seven steps are the first kinds.
  [[nodiscard]] Index edge(Index tail, Corner step) const { return number(tail, step - 1); }

  /// The unknowns of the first block.
  [[nodiscard]] Index lowest_order_count() const { return first_.size() > 1 ? first_[1][0] : count_; }

  /// The offsets and sorted columns of the matrix that couples the unknowns of each tetrahedron.
  void lay_out(std::vector<Index>& row_offsets, std::vector<Index>& column_indices, int threads) const;

 private:
  /// What tells apart the unknowns that share a tail node. The steps lead from that node.
  struct Kind {
    int block;
    Corner step_to_middle;
    Corner step_to_head;
    int twin;
    auto operator<=>(const Kind&) const = default;
  };

  /// An unknown as seen from a node nearby. These sort as the global numbers do.
  struct Placement {
    int block;
    Index tail_offset;
    int kind;
    auto operator<=>(const Placement&) const = default;
  };

  /// A node's walls are a Corner with a bit for each axis on which it is at 0, or else this: at 1 on any
  /// axis, it is the tail of no unknown.
  static constexpr int far_wall = 8;

  [[nodiscard]] Index number(Index tail, int kind) const {
    const Index rank = ranks_[walls_[tail]][kind];
    return rank == on_wall ? on_wall : first_[kinds_[kind].block][tail] + rank;
  }

  void place(std::span<const Site> sites);
  void find_stencils();
  void number_block(int block);
  template <class Visit>
  void for_each_entry(int threads, Visit visit) const;

  const Mesh& mesh_;
  std::vector<Kind> kinds_;                                                ///< Sorted.
  std::array<std::vector<Placement>, cell_tetrahedra.size()> placements_;  ///< By site, from the cell.
  std::vector<std::vector<Placement>> stencils_;                           ///< By kind, from the row's tail.
  std::vector<std::uint8_t> walls_;                                        ///< By node.
  /// By walls and kind: the place among the node's unknowns of that block.
  std::array<std::vector<Index>, far_wall + 1> ranks_;
  std::vector<std::vector<Index>> first_;  ///< By block and node.
  Index count_ = 0;
};

}  // namespace vpgcr::gallery
