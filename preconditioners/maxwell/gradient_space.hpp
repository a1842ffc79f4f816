#pragma once

#include "matrices/analysis.hpp"
#include "preconditioners/maxwell/floquet.hpp"

namespace vpgcr {

/// The auxiliary matrices are often singular, or nearly so below FP64. Raising their diagonals by this share
/// bounds what their inverses magnify.
inline constexpr double auxiliary_shift = 1e-6;

/// What A does to the gradients of the nodal basis.
template <class W>
struct GradientResponse {
  Csr<W> a_gradient;           ///< A G in FP64, where the curl part cancels.
  Buffer<double> energies;     ///< For each node, g^T A g relative to its terms.
  double noise;                ///< The relative error of A's entries.
  double noise_in_null_space;  ///< How far that has moved null vectors' energies to either side of zero.
  double faintest_mass;        ///< The smallest energy that stands out of the noise; 1 if there is none.
  bool has_negative_mass;      ///< As the wave equation has.

  GradientResponse(Context& context, const MeasuredMatrix<W>& a, const Transfer& gradient)
      : GradientResponse(context, a.scaling, a.traits.digits, gradient,
                         times_forward(context, a.csr, gradient)) {}
  GradientResponse(Context& context, const Scaling<W>& scaling, int digits, const Transfer& gradient,
                   Csr<W> product);

  /// A node is kept or dropped whole, as half a node's couplings would be neither right nor null.
  [[nodiscard]] double null_threshold() const { return 100 * noise; }
};

/// Zeroes the entries of `product` = A G that are only cancellation noise, and flags the others. With
/// `nodes`, only their columns are served.
template <class W>
Buffer<std::uint8_t> clear_noise(Context& context, const Csr<W>& a, const Csr<double>& gradient, double noise,
                                 Csr<W>& product, const Subset* nodes = nullptr);

/// The nodes whose gradients need a correction of their own. None if A only acts on gradients through
/// boundary conditions, as in magnetostatics.
template <class W>
Subset nodes_with_energy(Context& context, const GradientResponse<W>& response, const Transfer& gradient);

struct NullGradients {
  Transfer basis;
  double noise;  ///< As GradientResponse::noise_in_null_space.
};

/// The gradients in A's null space: of each node without a mass term, and of each floating conductor.
template <class W>
std::optional<NullGradients> null_gradients(Context& context, const MeasuredMatrix<W>& a,
                                            const Transfer& gradient);

/// A column that is wrong in its seventh digit has no energy to speak of. This tests A g itself.
template <class W>
Transfer without_blurred_columns(Context& context, const Csr<W>& a, const NullGradients& null);

Transfer restrict_to(Context& context, const Transfer& transfer, const Subset& nodes);

}  // namespace vpgcr
