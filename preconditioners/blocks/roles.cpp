#include "preconditioners/blocks/roles.hpp"

#include "matrices/graph.hpp"

namespace vpgcr {
namespace {

/// Each unknown of the border costs a cycle in set-up, so a wider one takes longer than ten solves.
constexpr Index widest_border = 600;
/// So few cost less in the border, where they are exact, than the steps that a penalty adds.
constexpr Index few_multipliers = 16;
/// No mesh of simplices has rows of this many times the mean length, nor do they stand out below the least.
constexpr double times_the_mean = 6;
constexpr double least_long_row = 40;

template <class W>
void complete_border(Context& context, const MeasuredMatrix<W>& a, Index long_length, Roles& roles) {
  const Index rows = a.csr.rows();
  if (!a.traits.is_symmetric_or_hermitian()) {
    const PatternPtr columns = transposition(context, *a.csr.pattern).pattern;
    launch(context, rows, PromoteLongColumns{columns->ref(), long_length, roles.of_rows.data()});
  }
  Buffer<Index> parents = sequence(context, rows);
  launch(context, rows, UniteInnerRows<W>{a.csr.ref(), roles.of_rows.data(), {parents.data()}});
  const Partition components = sets_of(context, parents);
  const Groups members = group_by(context, components.labels, components.count);
  auto is_circuit = Buffer<double>::zeros(context, components.count);
  launch(context, rows,
         MarkCircuits<W>{a.csr.ref(), roles.of_rows.data(), components.labels.data(), members.offsets.data(),
                         std::min(widest_border, rows / 10), is_circuit.data()});
  Buffer<Index> promoted(context, rows);
  const auto [multipliers, border] = measure(
      context, rows,
      PromoteCircuits<W>{a.csr.ref(), components.labels.data(), is_circuit.data(),
                         roles.multipliers <= few_multipliers, roles.of_rows.data(), promoted.data()});
  roles = {std::move(promoted), roles.fixed, static_cast<Index>(multipliers), static_cast<Index>(border)};
}

/// The vertices of a higher order have rows of all lengths, and the longest of those are no border.
template <class W>
auto count_roles(Context& context, AssignRoles<W>& assign) {
  const auto counts = measure(context, assign.a.rows, assign);
  const auto [fixed, multipliers, border, nearly_long] = counts;
  if (border == 0 || nearly_long <= border) return counts;
  assign.long_length = static_cast<Index>(std::min(3.0 * assign.long_length, 1e9));
  return measure(context, assign.a.rows, assign);
}

}  // namespace

Buffer<Index> Roles::selection(Context& context, Index wanted) const {
  Buffer<Index> rows(context, of_rows.size());
  launch(context, rows.count(), SelectRoles{of_rows.data(), wanted, false, rows.data()});
  return rows;
}

Subset Roles::subset(Context& context, Index wanted) const {
  Buffer<Index> flags(context, of_rows.size() + 1);
  launch(context, of_rows.count(), SelectRoles{of_rows.data(), wanted, true, flags.data()});
  return flagged_subset(context, std::move(flags));
}

template <class W>
std::optional<Roles> find_roles(Context& context, const MeasuredMatrix<W>& a) {
  const Index rows = a.csr.rows();
  const auto long_length =
      static_cast<Index>(std::clamp(times_the_mean * a.csr.entries() / rows, least_long_row, 1e9));
  AssignRoles<W> assign{.a = a.csr.ref(),
                        .factors = a.scaling.factors.data(),
                        .long_length = long_length,
                        .seeks_fixed_rows = true,
                        .seems_symmetric = a.traits.is_symmetric_or_hermitian(),
                        .has_zero_diagonals = a.traits.zero_diagonals > 0,
                        .roles = nullptr};
  for (int s = 0; s < 4; ++s) assign.samples[s] = static_cast<Index>(shuffled(s) % rows);
  const auto [fixed, multipliers, border, nearly_long] = count_roles(context, assign);
  if (fixed + multipliers + border == 0 || border > widest_border) return std::nullopt;

  Roles roles{Buffer<Index>(context, rows), static_cast<Index>(fixed), static_cast<Index>(multipliers)};
  assign.roles = roles.of_rows.data();
  launch(context, rows, assign);
  // Without their columns, such rows trouble no method.
  if (fixed > 0 && measure(context, rows, FindFixedColumns<W>{a.csr.ref(), assign.roles})[0] == 0) {
    if (multipliers + border == 0) return std::nullopt;
    roles.fixed = 0;
    assign.seeks_fixed_rows = false;
    launch(context, rows, assign);
  }
  if (multipliers + border > 0) complete_border(context, a, assign.long_length, roles);
  if (roles.border > widest_border || roles.fixed + roles.multipliers + roles.border == rows)
    return std::nullopt;
  return roles;
}

#define VPGCR_INSTANTIATE(W) template std::optional<Roles> find_roles(Context&, const MeasuredMatrix<W>&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
