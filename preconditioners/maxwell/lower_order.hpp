#pragma once

#include "preconditioners/maxwell/discretisation.hpp"

namespace vpgcr {

/// The lowest-order elements within those of A. Finding them takes a few passes over the gradient and the
/// prolongation, and none over all of A.
struct LowerOrder {
  Transfer prolongation;
  /// The rows of A that are the lowest order, if the gradient has shown them. Empty with the caller's
  /// prolongation.
  Subset whitney_rows{};
  /// Reads the lowest-order coefficients off a vector that the prolongation has made.
  Csr<double> own_rows{};
  /// From the vertices to the lowest-order edges. Null for nodal elements, or if the ends are not known.
  Transfer gradient{};
  Subset vertices{};          ///< Among the columns of the whole gradient.
  bool is_high_order = true;  ///< As `has_higher_rows`.

  [[nodiscard]] Index rows() const { return prolongation.back.rows(); }
  [[nodiscard]] bool is_hierarchical() const { return prolongation.forward.entries() == rows(); }
};

/// From the caller's prolongation, or else from the gradient of a hierarchical basis. Throws if the
/// prolongation does not fit A.
template <class W>
std::optional<LowerOrder> find_lower_order(Context& context, const Csr<W>& a, const Csr<double>* prolongation,
                                           const Transfer* gradient);

template <class W>
std::optional<LowerOrder> find_lower_order(Context& context, const Csr<W>& a,
                                           const Discretisation<W>& discretisation) {
  const EdgeSpace* edges = discretisation.edges();
  return find_lower_order(context, a, discretisation.prolongation(), edges ? &edges->gradient : nullptr);
}

/// The rows of the Whitney functions. Empty unless the basis is hierarchical, or of the lowest order.
std::optional<Subset> find_whitney_rows(Context& context, const Transfer& gradient);

/// Whether the other rows are many enough to be a higher order. A circuit, a scalar potential and Dirichlet
/// conditions also leave rows of the gradient empty.
template <class W>
bool has_higher_rows(Context& context, const Csr<W>& a, const Subset& whitney_rows);

/// The auxiliary spaces of the lowest order, which must have a gradient, from those of the whole.
EdgeSpace lowest_edge_space(Context& context, const LowerOrder& lower, const EdgeSpace& whole);

/// Whether the gradients of the nodes that are no vertices are basis functions themselves.
bool has_explicit_gradients(Context& context, const LowerOrder& lower, const Transfer& whole_gradient);

}  // namespace vpgcr
