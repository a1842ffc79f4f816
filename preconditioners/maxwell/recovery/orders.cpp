#include "preconditioners/maxwell/recovery/orders.hpp"

#include <algorithm>

#include "matrices/graph_kernels.hpp"
#include "preconditioners/maxwell/recovery/orders_kernels.hpp"

namespace vpgcr {
namespace {

bool seems_of_higher_order(Context& context, const CurlPart& a) {
  // A second order has a half or more, and the lowest a twentieth, on its surface.
  constexpr double least_share = 0.25;
  const Index samples = std::min(a.rows(), 256);
  const auto [rows, higher] = measure(context, samples, SampleOrders{{a.ref()}, a.rows() / samples});
  return higher > least_share * rows;
}

Csr<double> on_all_rows(Context& context, const Csr<double>& stars, const Subset& rows) {
  return extract(context, stars, {stars.rows(), nullptr, rows.places.count(), rows.members.data()});
}

std::optional<Stars> find_stars_among(Context& context, const CurlPart& a, const Subset& rows) {
  std::optional<Stars> stars = find_stars(context, CurlPart(context, a, rows));
  if (!stars) return std::nullopt;
  stars->rows = on_all_rows(context, stars->rows, rows);
  Buffer<Index> labels = rows.places.clone();
  launch(context, labels.count(), Relabel{labels.data(), stars->wall_nodes.labels.data()});
  stars->wall_nodes.labels = std::move(labels);
  return stars;
}

Csr<double> find_bubbles(Context& context, const CurlPart& a, const Subset& higher,
                         const Buffer<Index>& is_partner) {
  Buffer<Index> seeds(context, higher.members.size() + 1);
  launch(context, higher.members.count(),
         Gather<Index>{seeds.data(), is_partner.data(), higher.members.data()});
  Csr<double> bubbles = find_stars_from(context, CurlPart(context, a, higher), std::move(seeds));
  if (!bubbles) return {};
  launch(context, bubbles.rows(), ShrinkBubbles{bubbles.pattern->ref(), bubbles.values.data()});
  return on_all_rows(context, bubbles, higher);
}

std::optional<Gradients> of_higher_order(Context& context, const CurlPart& a) {
  Buffer<Index> is_lowest(context, a.rows() + 1);
  Buffer<Index> is_higher(context, a.rows() + 1);
  Buffer<Index> is_partner(context, a.rows());
  const double partners = measure(
      context, a.rows(), FlagOrders{{a.ref()}, is_lowest.data(), is_higher.data(), is_partner.data()})[0];
  const Subset lowest = flagged_subset(context, std::move(is_lowest));
  std::optional<Stars> stars = find_stars_among(context, a, lowest);
  if (!stars) return std::nullopt;
  Gradients found{.stars = std::move(*stars), .is_of_higher_order = true};
  // Either every edge has a partner, or a few other functions pass for one.
  if (partners < 0.5 * lowest.members.count()) return found;
  found.bubbles = find_bubbles(context, a, flagged_subset(context, std::move(is_higher)), is_partner);
  constexpr double nearly_all = 0.98;
  found.lacks_bubbles = !found.bubbles || found.bubbles.rows() < nearly_all * lowest.members.count();
  return found;
}

}  // namespace

std::optional<Gradients> find_gradients(Context& context, const CurlPart& a) {
  const auto phase = context.phase("recovery of the gradient");
  if (seems_of_higher_order(context, a)) return of_higher_order(context, a);
  std::optional<Stars> stars = find_stars(context, a);
  if (!stars) return std::nullopt;
  return Gradients{std::move(*stars)};
}

}  // namespace vpgcr
