#include "preconditioners/blocks/formulation.hpp"

#include <fmt/format.h>

#include "preconditioners/blocks/border.hpp"
#include "preconditioners/blocks/penalty.hpp"
#include "preconditioners/blocks/penalty_kernels.hpp"
#include "preconditioners/blocks/substitutions.hpp"

namespace vpgcr {
namespace {

/// A gauge has a multiplier for each node, and a mesh about two edges for each node, or more.
constexpr double least_edges_for_a_node = 1.5;
/// A constraint of a gauge is on all the edges at a node, which are at least four away from the walls.
constexpr double least_entries_of_a_gauge = 3.5;
/// A penalty on more of the field than this is no longer on a surface, and would change its equation.
constexpr double largest_penalised_share = 0.6;

/// False if the multipliers are of no kind that is known.
template <class W>
bool extract_field(Context& context, const Csr<W>& a, const FormulationSearch& search,
                   Formulation<W>& found) {
  const Roles& roles = found.roles;
  const auto take_plain_field = [&] {
    found.field = analyse(context, roles.block(context, a, role::field, role::field));
  };
  if (roles.multipliers == 0) {
    take_plain_field();
    return true;
  }
  const Csr<W> forces = roles.block(context, a, role::field, role::multiplier);
  const double constrained = measure(context, a.rows(), CountFilledRows{forces.pattern->ref()})[0];
  if (search.may_be_gauge && constrained >= least_edges_for_a_node * roles.multipliers &&
      forces.entries() >= least_entries_of_a_gauge * roles.multipliers) {
    take_plain_field();
    if (search.gradient || found.field.traits.edge_like) return true;
  }
  if (constrained > largest_penalised_share * (a.rows() - roles.multipliers)) return false;
  found.penalties = penalty_weights(context, a, roles);
  found.field = analyse(context, penalised_field(context, a, roles, found.penalties));
  return true;
}

}  // namespace

template <class W>
std::optional<Formulation<W>> find_formulation(Context& context, const MeasuredMatrix<W>& a,
                                               const FormulationSearch& search) {
  const auto phase = context.phase("structure");
  Formulation<W> found;
  if (std::optional<Roles> roles = find_roles(context, a)) {
    found.roles = std::move(*roles);
    if (!extract_field(context, a.csr, search, found)) return std::nullopt;
    found.field.traits.digits = a.traits.digits;
  }
  if (search.may_be_scaled && !found.awaits_gauge())
    found.scaling = symmetrise(context, found.field.csr ? found.field : a, search.gradient, found.field);
  const MatrixTraits& traits = found.field.traits;
  // Each step of a Krylov solver would have to be repeated for each added unknown.
  const bool gains = found.roles.multipliers + found.roles.border > 0
                         ? search.gradient || traits.nodal || traits.edge_like
                         : traits.is_symmetric_or_hermitian();
  return gains ? std::optional(std::move(found)) : std::nullopt;
}

template <class W>
bool Formulation<W>::is_like(Context& context, const Formulation& other) const {
  return awaits_gauge() == other.awaits_gauge() && scaling.columns.empty() == other.scaling.columns.empty() &&
         are_equal(context, roles.of_rows, other.roles.of_rows);
}

template <class W>
std::vector<std::string> Formulation<W>::recovered() const {
  std::vector<std::string> names;
  for (const Message& note : notes()) names.push_back(note.code);
  return names;
}

template <class W>
Notes Formulation<W>::notes() const {
  Notes notes;
  if (roles.fixed > 0) {
    notes.push_back(
        info("dirichlet_rows",
             fmt::format("{} rows fix their unknowns. Their columns go to the right-hand side, and "
                         "the method is chosen for the rest of A.",
                         roles.fixed)));
  }
  if (roles.border > 0) {
    notes.push_back(
        info("border",
             fmt::format("A is a field with a border of {}, as a circuit or a cut adds. The method is chosen "
                         "for the field, and an iterative one gives the border a Schur complement.",
                         roles.border)));
  }
  if (roles.multipliers > 0) {
    notes.push_back(
        info("constraints",
             fmt::format("{} unknowns are Lagrange multipliers{}, and the method is chosen for the field.",
                         roles.multipliers,
                         awaits_gauge() ? " of a Coulomb gauge. They get nodal multigrid"
                                        : ". They get an augmented Lagrangian")));
  }
  if (scaling) {
    notes.push_back(info("scaling", fmt::format("Scaling the {} makes the field's matrix symmetric, and the "
                                                "method is chosen for that.",
                                                scaling.columns.empty() ? "rows"
                                                : scaling.rows.empty()  ? "columns"
                                                                        : "rows and columns")));
  }
  return notes;
}

template <class W>
OperatorPtr<W> Formulation<W>::wrap(Context& context, const Csr<W>& a, OperatorPtr<W> of_field,
                                    OperatorPtr<W> nodal) const {
  const auto phase = context.phase("structure");
  OperatorPtr<W> solve = std::move(of_field);
  if (scaling) solve = with_scaling(context, scaling, solve);
  if (gauge) solve = with_gauge(context, a, roles, *gauge, std::move(nodal), solve);
  if (!penalties.empty()) solve = with_penalty(context, a, roles, penalties, solve);
  if (roles.border > 0) solve = with_border(context, a, roles, solve);
  if (roles.fixed > 0) solve = with_fixed_rows(context, a, roles, solve);
  return solve;
}

#define VPGCR_INSTANTIATE(W)                                                                  \
  template struct Formulation<W>;                                                             \
  template std::optional<Formulation<W>> find_formulation(Context&, const MeasuredMatrix<W>&, \
                                                          const FormulationSearch&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
