#include "preconditioners/maxwell/recovery/shortening.hpp"

#include "preconditioners/maxwell/recovery/hanging_kernels.hpp"

namespace vpgcr {

Csr<double> shorten_stars(Context& context, const Csr<double>& stars, const double* leaks) {
  const PatternPtr stars_of_edge = transposition(context, *stars.pattern).pattern;
  const std::shared_ptr<Pattern> pattern = start_pattern(context, stars.rows(), stars.columns());
  ShortenStars shorten{stars.ref(), stars_of_edge->ref(), leaks, pattern->offsets.data()};
  launch(context, stars.rows(), shorten);
  allocate_entries(context, *pattern);
  Buffer<double> values(context, pattern->entries());
  shorten.edges = pattern->indices.data();
  shorten.values = values.data();
  launch(context, stars.rows(), shorten);
  return {pattern, std::move(values)};
}

Csr<double> straighten_stars(Context& context, const Csr<double>& balanced) {
  return shorten_stars(context, balanced, nullptr);
}

}  // namespace vpgcr
