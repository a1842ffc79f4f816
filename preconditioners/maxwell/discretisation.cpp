#include "preconditioners/maxwell/discretisation.hpp"

#include "backend/fits_in_memory.hpp"
#include "preconditioners/maxwell/lower_order.hpp"
#include "preconditioners/maxwell/recovery/recovery.hpp"

namespace vpgcr {
namespace {

template <class W>
Elements from_matrix(Context& context, const Csr<W>& a) {
  Elements found;
  // Without the room for this, there is none for the cycle either.
  fits_in_memory([&] { found = recover_elements(context, a); });
  return found;
}

/// Rows of the lowest order have two entries at most, except beside hanging nodes. Half of those of a nodal
/// basis of higher order have more.
bool is_of_lowest_order(Context& context, const Pattern& gradient) {
  constexpr double most_beside_hanging_nodes = 3;
  return longest_row(context, gradient) <= 2 ||
         gradient.entries() < most_beside_hanging_nodes * gradient.rows;
}

template <class W>
Elements from_gradient(Context& context, const Csr<W>& a, const EdgeInput& given) {
  const auto phase = context.phase("discretisation");
  Elements found;
  EdgeSpace& space = found.edges.emplace(make_edge_space(context, a, given, found.notes));
  if (space.axes > 0) return found;
  const bool lowest_order = is_of_lowest_order(context, *space.gradient.forward.pattern);
  if (lowest_order && given.may_recover) recover_interpolation(context, a, space, found.notes);
  if (space.axes > 0) {
    found.recovered = {"interpolation"};
    return found;
  }
  found.notes.push_back(
      info("no_vector_fields",
           longest_row(context, *space.gradient.forward.pattern) <= 2
               ? "Without node coordinates, ams corrects only gradients. Pass them to keep the "
                 "steps from growing with the mesh."
               : "The gradient is not that of lowest-order elements, so ams corrects only "
                 "gradients. Pass the interpolation to keep the steps from growing with the mesh."));
  return found;
}

}  // namespace

template <class W>
Elements work_out_elements(Context& context, const MeasuredMatrix<W>& a, const EdgeInput& given) {
  if (given.transfers.contains("gradient")) return from_gradient(context, a.csr, given);
  return given.may_recover && !a.traits.nodal && !a.traits.diagonal ? from_matrix(context, a.csr)
                                                                    : Elements{};
}

#define VPGCR_INSTANTIATE(W) \
  template Elements work_out_elements(Context&, const MeasuredMatrix<W>&, const EdgeInput&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
