#include "preconditioners/maxwell/lower_order.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "preconditioners/maxwell/gradient_space.hpp"
#include "preconditioners/maxwell/lower_order_kernels.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw Error(ErrorCode::invalid_input, message); }

Transfer with_transpose(Context& context, Csr<double> forward) {
  Csr<double> back = transpose(context, forward);
  return {std::move(forward), std::move(back)};
}

Subset filled_rows(Context& context, const Pattern& pattern) {
  Buffer<Index> flags(context, pattern.rows + 1);
  launch(context, pattern.rows, FlagFilledRows{pattern.ref(), flags.data()});
  return flagged_subset(context, std::move(flags));
}

Csr<double> rows_of(Context& context, const Csr<double>& matrix, const Buffer<Index>& rows) {
  return extract(context, matrix, {rows.count(), rows.data(), matrix.columns(), nullptr});
}

/// Numbers the columns to follow the rows, and drops those of Dirichlet unknowns that the caller has left in.
LowerOrder from_prolongation(Context& context, const Pattern& a, const Csr<double>& given) {
  Csr<double> columns = transpose(context, given);
  columns = rows_of(context, columns, order_by_first_column(context, *columns.pattern));
  Csr<double> own_rows{columns.pattern, Buffer<double>(context, columns.entries())};
  const auto [with_own_rows, other_rows, coupled] =
      measure(context, columns.rows(),
              WeighOwnRows{a.ref(), given.pattern->ref(), columns.ref(), own_rows.values.data()});
  if (coupled < 0.5 * other_rows) {
    refuse(
        fmt::format("the prolongation does not fit A: only {:.0f}% of the rows that share one of its columns "
                    "are coupled. "
                    "Is it from another mesh, or are its rows in another order?",
                    100 * coupled / other_rows));
  }
  own_rows = drop_zeros(context, own_rows);
  Subset kept = filled_rows(context, *columns.pattern);
  // The walls of a coarse mesh may hold most of its edges. With fewer still, the basis has no such rows.
  constexpr double least_free_share = 0.1;
  if (with_own_rows >= least_free_share * kept.members.count())
    kept = filled_rows(context, *own_rows.pattern);
  if (kept.members.count() >= a.rows) {
    refuse(fmt::format(
        "the prolongation is {} x {}; it needs fewer columns than rows, one for each lowest-order unknown",
        given.rows(), given.columns()));
  }
  columns = rows_of(context, columns, kept.members);
  Csr<double> forward = transpose(context, columns);
  return {.prolongation = {std::move(forward), std::move(columns)},
          .own_rows = rows_of(context, own_rows, kept.members)};
}

template <class W>
std::optional<LowerOrder> from_gradient(Context& context, const Csr<W>& a, const Transfer& gradient) {
  std::optional<Subset> rows = find_whitney_rows(context, gradient);
  if (!rows || rows->members.count() == a.rows()) return std::nullopt;
  Transfer prolongation =
      with_transpose(context, indicator(context, {rows->places.clone(), rows->members.count()}));
  const bool is_high_order = has_higher_rows(context, a, *rows);
  Csr<double> own_rows = prolongation.back.clone();
  return LowerOrder{.prolongation = std::move(prolongation),
                    .whitney_rows = std::move(*rows),
                    .own_rows = std::move(own_rows),
                    .is_high_order = is_high_order};
}

void find_ends(Context& context, LowerOrder& lower, const Transfer& whole) {
  if (lower.own_rows.entries() < lower.rows()) return;
  const Csr<double> mean = multiply(context, lower.own_rows, whole.forward);
  Buffer<std::uint8_t> keep(context, mean.entries());
  if (measure(context, mean.rows(), FlagEnds{mean.ref(), keep.data()})[0] > 0.5 * mean.rows()) {
    refuse(
        "the prolongation does not fit the gradient: most of its columns are not edges between two of the "
        "gradient's nodes. Are its rows in another order?");
  }
  const Transfer ends = with_transpose(context, keep_entries(context, mean, keep));
  lower.vertices = filled_rows(context, *ends.back.pattern);
  lower.gradient = restrict_to(context, ends, lower.vertices);
}

}  // namespace

std::optional<Subset> find_whitney_rows(Context& context, const Transfer& gradient) {
  const CsrRef<double> forward = gradient.forward.ref();
  const PatternRef back = gradient.back.pattern->ref();
  Buffer<Index> is_vertex(context, back.rows);
  launch(context, back.rows, FlagVertices{forward, back, is_vertex.data()});
  Buffer<Index> flags(context, forward.rows + 1);
  launch(context, forward.rows, FlagWhitneyRows{forward, is_vertex.data(), flags.data()});
  Subset rows = flagged_subset(context, std::move(flags));
  if (rows.members.empty()) return std::nullopt;
  if (rows.members.count() == forward.rows) return rows;

  // A nodal basis may have such rows too, but there the gradient of a linear function needs the others.
  constexpr double stray_share = 0.02;
  constexpr double most_beside_walls = 0.7;
  Buffer<double> linear(context, back.rows);
  launch(context, back.rows, LinearFunction{forward, back, is_vertex.data(), linear.data()});
  const auto [needed, unknown] =
      measure(context, forward.rows, CountHigherParts{forward, rows.places.data(), linear.data()});
  if (needed > stray_share * forward.rows || unknown > most_beside_walls * forward.rows) return std::nullopt;
  return rows;
}

template <class W>
bool has_higher_rows(Context& context, const Csr<W>& a, const Subset& whitney_rows) {
  // A scalar potential adds half as many rows at most, on quadrilaterals. A higher order adds as many or
  // more.
  constexpr double least_share = 0.7;
  if (whitney_rows.members.count() == a.rows()) return false;
  const auto [lowest, higher] =
      measure(context, a.rows(), CountCoupledRows<W>{a.ref(), whitney_rows.places.data()});
  return higher > least_share * lowest;
}

template <class W>
std::optional<LowerOrder> find_lower_order(Context& context, const Csr<W>& a, const Csr<double>* prolongation,
                                           const Transfer* gradient) {
  if (gradient && gradient->complex_forward) return std::nullopt;
  const auto phase = context.phase("lower order");
  std::optional<LowerOrder> lower;
  if (prolongation) {
    lower = from_prolongation(context, *a.pattern, *prolongation);
  } else if (gradient) {
    lower = from_gradient(context, a, *gradient);
  }
  if (lower && gradient) find_ends(context, *lower, *gradient);
  return lower;
}

#define VPGCR_INSTANTIATE(W)                                                                       \
  template bool has_higher_rows(Context&, const Csr<W>&, const Subset&);                           \
  template std::optional<LowerOrder> find_lower_order(Context&, const Csr<W>&, const Csr<double>*, \
                                                      const Transfer*);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

EdgeSpace lowest_edge_space(Context& context, const LowerOrder& lower, const EdgeSpace& whole) {
  EdgeSpace space{{lower.gradient.forward.clone(), lower.gradient.back.clone()}, whole.axes};
  if (whole.nodes_without_fields > 0) {
    const Index first = whole.gradient.back.rows() - whole.nodes_without_fields;
    const std::vector<Index> vertices = lower.vertices.members.to_host();
    space.nodes_without_fields =
        static_cast<Index>(vertices.end() - std::ranges::lower_bound(vertices, first));
  }
  if (space.axes > 0) space.edge_vectors = Buffer<EdgeVector>(context, lower.rows());
  const bool has_components = !whole.components.empty();
  for (int axis = 0; axis < space.axes; ++axis) {
    launch(
        context, lower.rows(),
        ReadEdgeVectors{.own_rows = lower.own_rows.ref(),
                        .ends = lower.gradient.forward.pattern->ref(),
                        .fine_edges = has_components ? nullptr : whole.edge_vectors.data(),
                        .component = has_components ? whole.components[axis].forward.ref() : CsrRef<double>{},
                        .axis = axis,
                        .edges = space.edge_vectors.data()});
  }
  return space;
}

bool has_explicit_gradients(Context& context, const LowerOrder& lower, const Transfer& whole_gradient) {
  const Pattern& rows_of_node = *whole_gradient.back.pattern;
  return lower.is_hierarchical() &&
         measure(context, rows_of_node.rows,
                 LongestHigherColumn{rows_of_node.ref(), lower.vertices.places.data()})[0] <= 1;
}

}  // namespace vpgcr
