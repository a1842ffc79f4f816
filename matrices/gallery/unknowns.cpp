#include "matrices/gallery/unknowns.hpp"

#include <algorithm>
#include <numeric>

#include "matrices/io/large_vector.hpp"

namespace vpgcr::gallery {
namespace {

template <class Item>
void sort_distinct(std::vector<Item>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

Unknowns::Unknowns(const Mesh& mesh, std::span<const Site> sites) : mesh_(mesh), walls_(mesh.node_count()) {
  place(sites);
  find_stencils();
  for (Index node = 0; node < mesh.node_count(); ++node) {
    const GridPoint p = mesh.grid_point(node);
    const bool is_far = std::ranges::max(p) == mesh.cells_per_side();
    walls_[node] = is_far ? far_wall : (p[0] == 0 ? 4 : 0) + (p[1] == 0 ? 2 : 0) + (p[2] == 0 ? 1 : 0);
  }
  ranks_.fill(std::vector<Index>(kinds_.size(), on_wall));
  for (int block = 0; block <= kinds_.back().block; ++block) number_block(block);
}

void Unknowns::place(std::span<const Site> sites) {
  const auto kind_of = [](const TetrahedronCorners& corners, const Site& site) {
    const Corner tail = corners[site.tail];
    return Kind{site.block, corners[site.middle] - tail, corners[site.head] - tail, site.twin};
  };
  for (const TetrahedronCorners& corners : cell_tetrahedra) {
    for (const Site& site : sites) kinds_.push_back(kind_of(corners, site));
  }
  sort_distinct(kinds_);
  for (std::size_t tetrahedron = 0; tetrahedron < cell_tetrahedra.size(); ++tetrahedron) {
    const TetrahedronCorners& corners = cell_tetrahedra[tetrahedron];
    for (const Site& site : sites) {
      const auto kind = std::find(kinds_.begin(), kinds_.end(), kind_of(corners, site)) - kinds_.begin();
      placements_[tetrahedron].push_back(
          {site.block, mesh_.node(corner_of({0, 0, 0}, corners[site.tail])), static_cast<int>(kind)});
    }
  }
}

/// All cells are cut alike, and an unknown off the walls has all its tetrahedra, so one cell gives every
/// row's stencil.
void Unknowns::find_stencils() {
  stencils_.resize(kinds_.size());
  for (const std::vector<Placement>& tetrahedron : placements_) {
    for (const Placement& row : tetrahedron) {
      for (const Placement& column : tetrahedron)
        stencils_[row.kind].push_back({column.block, column.tail_offset - row.tail_offset, column.kind});
    }
  }
  for (std::vector<Placement>& stencil : stencils_) sort_distinct(stencil);
}

void Unknowns::number_block(int block) {
  std::array<Index, far_wall + 1> counts{};
  for (Corner walls = 0; walls < far_wall; ++walls) {
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
      const bool leaves_the_walls = (kinds_[kind].step_to_head & walls) == walls;
      if (kinds_[kind].block == block && leaves_the_walls) ranks_[walls][kind] = counts[walls]++;
    }
  }
  std::vector<Index>& first = first_.emplace_back(mesh_.node_count());
  for (Index node = 0; node < mesh_.node_count(); ++node) {
    first[node] = count_;
    count_ += counts[walls_[node]];
  }
}

/// Calls visit(row, place in the row, column).
template <class Visit>
void Unknowns::for_each_entry(int threads, Visit visit) const {
  for_each_node(mesh_, threads, [&](Index tail) {
    for (int kind = 0; kind < std::ssize(kinds_); ++kind) {
      const Index row = number(tail, kind);
      if (row == on_wall) continue;
      Index place = 0;
      for (const Placement& neighbour : stencils_[kind]) {
        const Index column = number(tail + neighbour.tail_offset, neighbour.kind);
        if (column != on_wall) visit(row, place++, column);
      }
    }
  });
}

void Unknowns::lay_out(std::vector<Index>& row_offsets, std::vector<Index>& column_indices,
                       int threads) const {
  row_offsets = large_vector<Index>(count_ + 1, threads);
  for_each_entry(threads, [&](Index row, Index place, Index) { row_offsets[row + 1] = place + 1; });
  std::partial_sum(row_offsets.begin(), row_offsets.end(), row_offsets.begin());
  column_indices = large_vector<Index>(row_offsets.back(), threads);
  for_each_entry(threads, [&](Index row, Index place, Index column) {
    column_indices[row_offsets[row] + place] = column;
  });
}

}  // namespace vpgcr::gallery
