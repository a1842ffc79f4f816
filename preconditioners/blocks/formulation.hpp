#pragma once

#include "preconditioners/blocks/gauge.hpp"

namespace vpgcr {

/// A matrix as a field, which multigrid can solve for, and what has been added to it or done to it.
template <class W>
struct Formulation {
  Roles roles{};  ///< Empty if all rows are of the field.
  /// It has the size of A, so that A's numbering and the gradient's rows hold for it. The rows and columns of
  /// the other unknowns are empty.
  MeasuredMatrix<W> field{};
  HiddenScaling<W> scaling{};
  /// If there are multipliers, they have a penalty, or else they are taken for a gauge.
  Buffer<W> penalties{};
  std::optional<Gauge<W>> gauge{};  ///< For the owner to find, once it has the gradient of the field.

  [[nodiscard]] bool awaits_gauge() const { return roles.multipliers > 0 && penalties.empty(); }
  /// Whether the field has the same pattern and the same unknowns.
  [[nodiscard]] bool is_like(Context& context, const Formulation& other) const;
  /// As Report::recovered.
  [[nodiscard]] std::vector<std::string> recovered() const;
  [[nodiscard]] Notes notes() const;

  /// A solve for A from one for the field. `nodal` solves with the Laplacian of the gauge, if there is one.
  [[nodiscard]] OperatorPtr<W> wrap(Context& context, const Csr<W>& a, OperatorPtr<W> of_field,
                                    OperatorPtr<W> nodal) const;
};

struct FormulationSearch {
  const Csr<double>* gradient;  ///< The caller's, or null.
  bool may_be_gauge;
  bool may_be_scaled;  ///< No scaling makes a Floquet cell symmetric, though each part of it is.
};

/// Empty if A is a field as it stands, or if nothing is gained by taking it apart.
template <class W>
std::optional<Formulation<W>> find_formulation(Context& context, const MeasuredMatrix<W>& a,
                                               const FormulationSearch& search);

}  // namespace vpgcr
