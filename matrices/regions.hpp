#pragma once

#include <algorithm>

#include "matrices/analysis.hpp"
#include "matrices/graph.hpp"

namespace vpgcr {

/// The unknowns in groups whose errors are judged apart, since one group can be wrong without showing in a
/// norm of all. A region is the rows of one connected component that have diagonals of like size.
struct Regions {
  /// -1 for an anchored row: one that holds its unknown by itself, as a Dirichlet or penalty row does.
  Partition regions;
  Partition components;
  bool has_anchors = false;
  /// The remaining figures leave the anchored rows out.
  double smallest_diagonal = 1;
  double contrast = 1;  ///< The largest diagonal over the smallest.
  double penalty = 0;   ///< The largest diagonal of a penalty row, over that of the others.
  /// How weakly the loosest floating group of nodes is tied to the rest, relative to its own couplings.
  double faintest_leak = 1;
  /// The same for a piece that an insulating layer cuts off, and that may float: a change of units inside it
  /// would hide its leak. Where there is such a piece, no region reaches across a cut.
  double faintest_tie = 1;
  double faintest_loss = 1;        ///< The smallest imaginary share of a diagonal that has one.
  bool has_null_constant = false;  ///< As a pure Neumann problem has.

  /// The least energy that a constant on some group of nodes may have.
  [[nodiscard]] double softest_level() const { return std::min(faintest_leak, faintest_tie); }
};

/// A constant is no special vector of edge elements, so `of_edges` skips the search for floating nodes.
template <class W>
Regions find_regions(Context& context, const MeasuredMatrix<W>& a, bool of_edges);

struct FloatingNodes {
  Buffer<double> leaks{};  ///< Of the group that each node is in. Empty if all are in one.
  double faintest_leak = 1;
};

/// For a matrix of potentials, of which only the differences count. The entries of a row have the relative
/// error `noise` over its energy, and those of a wall's node at least `blur`.
template <class W>
FloatingNodes find_floating_nodes(Context& context, const Csr<W>& a, const Buffer<double>& energies,
                                  double noise, double blur);

/// With a fainter leak, FP32 loses the constant on a floating region in its own rounding errors.
inline constexpr double faintest_leak_of_fp32 = 1e-7;

}  // namespace vpgcr
