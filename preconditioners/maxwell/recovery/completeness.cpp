// Less some sum of the stars, any gradient vanishes on the edges that have two. So what is missing lies on
// the others. A Chebyshev polynomial in their block of A damps a random vector, and leaves only its soft
// part.

#include "preconditioners/maxwell/recovery/completeness.hpp"

#include "preconditioners/maxwell/recovery/completeness_kernels.hpp"

namespace vpgcr {

bool has_soft_vector_beyond_stars(Context& context, const CurlRef& a, const Buffer<EdgeEnds>& ends,
                                  const Walls& walls) {
  // These damp all eigenvalues above `softest` by 1e-3. A missing node leaves about one over its edges.
  constexpr double softest = 0.004;
  constexpr int degree = 60;
  constexpr double most_left = 0.005;
  constexpr int between_read_backs = 20;
  Buffer<Index> flags(context, a.rows + 1);
  Buffer<double> values(context, a.rows);
  Buffer<std::uint8_t> is_watched(context, a.rows);
  launch(
      context, a.rows,
      StartOnOpenEdges{a, ends.data(), walls.of_edge.data(), flags.data(), is_watched.data(), values.data()});
  const Buffer<Index> rows = flagged_subset(context, std::move(flags)).members;
  Buffer<double> before = values.clone();

  constexpr double centre = (1 + softest) / 2;
  constexpr double radius = (1 - softest) / 2;
  double rho = radius / centre;
  for (int step = 1; step <= degree; ++step) {
    const double next_rho = step == 1 ? rho : 1 / (2 * centre / radius - rho);
    const double of_product = step == 1 ? 1 / centre : 2 * next_rho / radius;
    launch(context, rows.count(),
           DampOpenEdges{a, is_watched.data(), rows.data(), of_product, next_rho * rho, values.data(),
                         before.data()});
    values.swap(before);
    rho = next_rho;
    if (step % between_read_backs == 0 && read_totals<1>(context)[0] < most_left) return false;
  }
  return true;
}

bool has_chord(Context& context, const CurlRef& a, const Buffer<EdgeEnds>& ends) {
  return measure(context, a.rows, CountChords{a, ends.data()})[0] > 0;
}

}  // namespace vpgcr
