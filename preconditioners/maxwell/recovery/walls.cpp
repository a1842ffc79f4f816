#include "preconditioners/maxwell/recovery/walls.hpp"

#include <algorithm>

#include "preconditioners/maxwell/recovery/walls_kernels.hpp"

namespace vpgcr {

Partition Walls::nodes(Context& context) const {
  Buffer<Index> representatives(context, of_edge.size());
  launch(context, of_edge.count(), RepresentWallEdges{of_edge.data(), representatives.data()});
  return number_parts(context, std::move(representatives));
}

Walls find_walls(Context& context, const CurlRef& a, const Buffer<EdgeEnds>& ends) {
  Buffer<Index> flags(context, a.rows + 1);
  launch(context, a.rows, FlagEdgesToWalls{ends.data(), flags.data()});
  const Subset edges = flagged_subset(context, std::move(flags));
  Walls found{filled<Index>(context, a.rows, -1)};
  if (edges.members.empty()) return found;
  Buffer<Index> parents = sequence(context, edges.members.count());
  launch(context, parents.count(),
         UniteWallEdges{a, ends.data(), edges.members.data(), edges.places.data(), {parents.data()}});
  const Partition walls = sets_of(context, parents);
  const Groups groups = group_by(context, walls.labels, walls.count);
  // A smaller wall may be a few stars that were missed. The upper bound keeps its column short.
  const Index smallest_true_wall = std::clamp(parents.count() / 16, 2 * largest_star, 512);
  launch(context, parents.count(),
         SortWallEdges{smallest_true_wall, edges.members.data(), walls.labels.data(), groups.offsets.data(),
                       groups.members.data(), found.of_edge.data()});
  return found;
}

Csr<double> wall_gradients(Context& context, const Partition& wall_nodes, const Csr<double>& stars) {
  Csr<double> columns = indicator(context, wall_nodes);
  launch(context, stars.rows(), CloseRows{stars.ref(), columns.pattern->ref(), columns.values.data()});
  return columns;
}

}  // namespace vpgcr
