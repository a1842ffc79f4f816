#pragma once

#include "matrices/recipe.hpp"
#include "preconditioners/blocks/hidden_scaling.hpp"
#include "preconditioners/blocks/roles.hpp"
#include "preconditioners/maxwell/edge_space.hpp"

namespace vpgcr {

/// A Coulomb gauge [F B; C 0]: each multiplier belongs to a node, and C G is the Laplacian of those nodes.
template <class W>
struct Gauge {
  Buffer<Index> multipliers{};  ///< Their rows of A.
  Csr<W> gradient{};    ///< With a column for each multiplier. In an A-V formulation it changes V too.
  Csr<W> divergence{};  ///< G', or rather the same for the transpose of F.
  MeasuredMatrix<W> laplacian{};  ///< L = diag(row_factors) C G
  Buffer<W> row_factors{};
  Buffer<W> column_factors{};  ///< L = G'B diag(column_factors)
};

/// Empty if the multipliers are no such gauge. `gradient` may have its nodes in any order, and others
/// besides.
template <class W>
std::optional<Gauge<W>> find_gauge(Context& context, const Csr<W>& a, const MeasuredMatrix<W>& field,
                                   const Roles& roles, const Transfer& gradient);

/// Extends a solve for F, which may be singular, to the multipliers. `nodal` solves with L, on FP64 vectors.
template <class W>
OperatorPtr<W> with_gauge(Context& context, const Csr<W>& a, const Roles& roles, const Gauge<W>& gauge,
                          OperatorPtr<W> nodal, OperatorPtr<W> inner);

}  // namespace vpgcr
