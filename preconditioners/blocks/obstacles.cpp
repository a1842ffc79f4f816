#include "preconditioners/blocks/obstacles.hpp"

#include "preconditioners/blocks/obstacles_kernels.hpp"
#include "preconditioners/maxwell/mass_survey.hpp"

namespace vpgcr {
namespace {

constexpr Index samples = 256;

}  // namespace

template <class W>
bool has_tree_gauge(Context& context, const Csr<W>& a, const Transfer& gradient) {
  // Without a tree only the nodes in walls and in the surfaces of conductors look so.
  constexpr double least_share = 0.85;
  // In fewer, a large mass term cancels by chance.
  constexpr double enough_nodes = 0.25 * samples;
  const auto [nodes, broken] =
      measure(context, samples, SampleBrokenGradients<W>{a.ref(), gradient.back.ref()});
  return nodes > enough_nodes && broken > least_share * nodes;
}

template <class W>
std::optional<Message> explain_slow_multigrid(Context& context, const MeasuredMatrix<W>& field,
                                              const Discretisation<W>& discretisation) {
  if (discretisation.has_edges() && field.traits.zero_diagonals > 0) {
    return info(
        "unmatched_gauge",
        "A has multipliers that do not match the nodes of a lowest-order gradient. If they are those of a "
        "Coulomb gauge, leave it out: the singular system suits multigrid, and gives the same curl of x.");
  }
  if (discretisation.has_edges()) {
    const Transfer& gradient = discretisation.edges()->gradient;
    // On a regular mesh, the mass term of a wave can cancel in some rows, as the curl does.
    if (survey_mass(context, field, gradient).carries_wave || !has_tree_gauge(context, field.csr, gradient))
      return std::nullopt;
    return info(
        "tree_gauge",
        "A seems to be gauged by a tree, which slows multigrid down. Leave the gauge out: the singular "
        "system takes a few tens of steps on any mesh, and gives the same curl of x.");
  }
  using Shapes = SampleRowShapes<W>;
  const auto rows = measure(context, samples, Shapes{field.csr.ref()});
  if (rows[Shapes::faces] > 0.5 * rows[Shapes::coupled]) {
    return info("face_elements",
                "A seems to come from face (Raviart-Thomas) elements, for which there is no multigrid here. "
                "While the factors fit, `preconditioner=direct` is fastest.");
  }
  // An anisotropic part is seldom the whole of a model.
  if (field.traits.nodal && rows[Shapes::against_the_grain] > 0.1 * rows[Shapes::coupled]) {
    return info("anisotropy",
                "Many couplings have the diagonal's sign, as strong anisotropy, flat cells or a higher order "
                "give them, and multigrid is slow on that. At a higher order, pass `prolongation`. Otherwise "
                "`preconditioner=direct` takes a few steps, if its factors fit.");
  }
  return std::nullopt;
}

#define VPGCR_INSTANTIATE(W)                                                                 \
  template bool has_tree_gauge(Context&, const Csr<W>&, const Transfer&);                    \
  template std::optional<Message> explain_slow_multigrid(Context&, const MeasuredMatrix<W>&, \
                                                         const Discretisation<W>&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
