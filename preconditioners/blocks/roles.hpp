#pragma once

// Tells the unknowns of a field from those that a formulation adds to it.

#include <optional>

#include "matrices/analysis.hpp"
#include "preconditioners/blocks/roles_kernels.hpp"

namespace vpgcr {

struct Roles {
  Buffer<Index> of_rows{};  ///< A Role for each.
  Index fixed = 0;
  Index multipliers = 0;
  Index border = 0;

  /// For each row, its number if it has one of the `wanted` roles, and else -1.
  [[nodiscard]] Buffer<Index> selection(Context& context, Index wanted) const;
  [[nodiscard]] Subset subset(Context& context, Index wanted) const;

  /// The entries whose row and column have the given roles, in a matrix of the size of `a`.
  template <class W>
  [[nodiscard]] Csr<W> block(Context& context, const Csr<W>& a, Index rows, Index columns) const {
    return extract(
        context, a,
        {a.rows(), selection(context, rows).data(), a.columns(), selection(context, columns).data()});
  }
};

/// Empty if all rows are of the field, or if the border would be too wide.
template <class W>
std::optional<Roles> find_roles(Context& context, const MeasuredMatrix<W>& a);

}  // namespace vpgcr
