#include "matrices/gallery/assembly.hpp"

#include <algorithm>
#include <complex>

#include "backend/host/threads.hpp"
#include "matrices/gallery/element.hpp"
#include "matrices/gallery/unknowns.hpp"
#include "matrices/io/large_vector.hpp"

namespace vpgcr::gallery {
namespace {

/// With g the barycentric gradients, edge (i, j) has the basis function l_i g_j - l_j g_i, whose curl is
/// 2 g_i x g_j. The mean of l_p l_q over the tetrahedron is 1/10 if p = q, and 1/20 otherwise.
template <class Scalar>
Element<Scalar, 6> first_order_element(const Tetrahedron& tetrahedron, const EdgeMedium<Scalar>& medium) {
  const auto& g = tetrahedron.gradients;
  const auto mean = [](int p, int q) { return p == q ? 0.1 : 0.05; };
  std::array<Vec3, 6> curls;
  Element<Scalar, 6> element;
#pragma GCC unroll 6
  for (int a = 0; a < 6; ++a) {
    const int i = edge_sites[a].tail;
    const int j = edge_sites[a].head;
    curls[a] = 2 * cross(g[i], g[j]);
    element.load[a] =
        tetrahedron.volume * (dot(medium.current_potential, curls[a]) + dot(medium.current, g[j] - g[i]) / 4);
#pragma GCC unroll 6
    for (int b = 0; b <= a; ++b) {
      const int k = edge_sites[b].tail;
      const int m = edge_sites[b].head;
      const double mass = mean(i, k) * dot(g[j], g[m]) - mean(i, m) * dot(g[j], g[k]) -
                          mean(j, k) * dot(g[i], g[m]) + mean(j, m) * dot(g[i], g[k]);
      element.matrix[a][b] = element.matrix[b][a] =
          tetrahedron.volume * (medium.nu * dot(curls[a], curls[b]) + medium.beta * mass);
    }
  }
  return element;
}

Element<double, 4> nodal_element(const Tetrahedron& tetrahedron, const NodalMedium& medium) {
  const auto& g = tetrahedron.gradients;
  Element<double, 4> element;
  for (int a = 0; a < 4; ++a) {
    element.load[a] = tetrahedron.volume * medium.charge / 4;
    for (int b = 0; b <= a; ++b) {
      element.matrix[a][b] = element.matrix[b][a] =
          tetrahedron.volume * medium.permittivity * dot(g[a], g[b]);
    }
  }
  return element;
}

/// `numbers` ascend, apart from those on a wall, so one walk along a row finds all its places.
template <class Scalar, std::size_t Size>
void add(const Element<Scalar, Size>& element, const std::array<Index, Size>& numbers,
         LinearSystem<Scalar>& system) {
  for (std::size_t a = 0; a < Size; ++a) {
    if (numbers[a] == Unknowns::on_wall) continue;
    system.rhs.values[numbers[a]] += element.load[a];
    Index place = system.matrix.row_offsets[numbers[a]];
    for (std::size_t b = 0; b < Size; ++b) {
      if (numbers[b] == Unknowns::on_wall) continue;
      while (system.matrix.column_indices[place] != numbers[b]) ++place;
      system.matrix.values[place++] += element.matrix[a][b];
    }
  }
}

/// Columns of cells along z share no node if their x and y have the same parity, so four rounds need no
/// locks. Every entry and its mirror then sum the same terms in the same order, on any number of threads.
template <class Visit>
void for_each_cell(int cells_per_side, int threads, Visit visit) {
  for (int round = 0; round < 4; ++round) {
    const int first_x = round / 2;
    run_tasks((cells_per_side - first_x + 1) / 2, threads, [&](int plane) {
      for (int y = round % 2; y < cells_per_side; y += 2) {
        for (int z = 0; z < cells_per_side; ++z) visit(GridPoint{first_x + 2 * plane, y, z});
      }
    });
  }
}

template <class Scalar, class Medium, std::size_t Size>
LinearSystem<Scalar> assemble(const Mesh& mesh, const Unknowns& unknowns,
                              Element<Scalar, Size> (*element)(const Tetrahedron&, const Medium&),
                              const MediumAt<Medium>& medium_at, int threads) {
  const Index rows = unknowns.count();
  LinearSystem<Scalar> system{{rows, rows}, {rows, 1, large_vector<Scalar>(rows, threads)}};
  unknowns.lay_out(system.matrix.row_offsets, system.matrix.column_indices, threads);
  system.matrix.values = large_vector<Scalar>(system.matrix.column_indices.size(), threads);

  for_each_cell(mesh.cells_per_side(), threads, [&](const GridPoint& cell) {
    const Medium medium = medium_at(mesh.centre(cell));
    for (std::size_t tetrahedron = 0; tetrahedron < cell_tetrahedra.size(); ++tetrahedron) {
      std::array<Index, Size> numbers;
      for (std::size_t a = 0; a < Size; ++a) numbers[a] = unknowns.number(cell, tetrahedron, a);
      add(element(mesh.tetrahedron(cell, cell_tetrahedra[tetrahedron]), medium), numbers, system);
    }
  });
  return system;
}

/// Of the lowest order: the rows of other unknowns are empty.
CsrMatrix<double> discrete_gradient(const Mesh& mesh, const Unknowns& edges, int threads) {
  const Index entries = 2 * edges.lowest_order_count();
  CsrMatrix<double> gradient{edges.count(), mesh.node_count(),
                             large_vector<Index>(edges.count() + 1, threads),
                             large_vector<Index>(entries, threads), large_vector<double>(entries, threads)};
  std::fill(gradient.row_offsets.begin() + edges.lowest_order_count(), gradient.row_offsets.end(), entries);
  for_each_node(mesh, threads, [&](Index tail) {
    for (Corner step = 1; step < 8; ++step) {
      const Index edge = edges.edge(tail, step);
      if (edge == Unknowns::on_wall) continue;
      gradient.row_offsets[edge + 1] = 2 * edge + 2;
      gradient.column_indices[2 * edge] = tail;
      gradient.column_indices[2 * edge + 1] = tail + mesh.node(corner_of({0, 0, 0}, step));
      gradient.values[2 * edge] = -1;
      gradient.values[2 * edge + 1] = 1;
    }
  });
  return gradient;
}

DenseMatrix<double> node_coordinates(const Mesh& mesh, int threads) {
  const auto nodes = static_cast<std::size_t>(mesh.node_count());
  DenseMatrix<double> coordinates{mesh.node_count(), 3, large_vector<double>(3 * nodes, threads)};
  for (Index node = 0; node < mesh.node_count(); ++node) {
    coordinates.values[node] = mesh.position(node).x;
    coordinates.values[nodes + node] = mesh.position(node).y;
    coordinates.values[2 * nodes + node] = mesh.position(node).z;
  }
  return coordinates;
}

}  // namespace

template <class Scalar>
LinearSystem<Scalar> assemble_edge_system(const Mesh& mesh, const MediumAt<EdgeMedium<Scalar>>& medium_at,
                                          EdgeOrder order, int threads) {
  const bool is_first = order == EdgeOrder::first;
  const Unknowns edges = is_first ? Unknowns(mesh, edge_sites) : Unknowns(mesh, second_order_sites);
  LinearSystem<Scalar> system = is_first
                                    ? assemble(mesh, edges, first_order_element<Scalar>, medium_at, threads)
                                    : assemble(mesh, edges, second_order_element<Scalar>, medium_at, threads);
  system.gradient = discrete_gradient(mesh, edges, threads);
  system.coordinates = node_coordinates(mesh, threads);
  return system;
}

template LinearSystem<double> assemble_edge_system(const Mesh&, const MediumAt<EdgeMedium<double>>&,
                                                   EdgeOrder, int);
template LinearSystem<std::complex<double>> assemble_edge_system(
    const Mesh&, const MediumAt<EdgeMedium<std::complex<double>>>&, EdgeOrder, int);

LinearSystem<double> assemble_nodal_system(const Mesh& mesh, const MediumAt<NodalMedium>& medium_at,
                                           int threads) {
  return assemble(mesh, Unknowns(mesh, vertex_sites), nodal_element, medium_at, threads);
}

}  // namespace vpgcr::gallery
