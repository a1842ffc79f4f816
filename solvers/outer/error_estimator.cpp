// The error of x is A^-1 r. The last steps show how large that is for the modes that the inner solve sees. A
// mode that it does not see has an energy of about 1 / contrast, and shows only in the residual, so the
// residual times that contrast bounds it.

#include "solvers/outer/error_estimator.hpp"

#include "solvers/outer/amplification.hpp"

namespace vpgcr {
namespace {

/// Up to this contrast, the inner solve and the residual test see a floating region between them.
constexpr double harmless_contrast = 1e4;
/// The split cycle forms its softest modes in FP64, and so sees this much more.
constexpr double gain_of_splitting = 1e4;
/// A thin layer leaks this little without floating.
constexpr double harmless_leak_of_multigrid = 1e-5;
constexpr double harmless_leak = 1e-3;
/// FP64 entries hold no softer mode.
constexpr double highest_amplification = 1e15;
/// Edge systems may be singular. Then no residual gets below the rounding of x, which this stays clear of.
constexpr double highest_if_singular = 1e9;

}  // namespace

Amplification amplification_of(double rows, const MatrixTraits& traits, const Regions& regions,
                               bool has_several_regions, const ResolvedModes& resolved) {
  // The smoothest mode of a mesh is softer than a single row by the square of its width.
  const double mesh = std::pow(rows, 2.0 / 3);
  const double gain = resolved.splits_gradients ? gain_of_splitting : 1;
  Amplification found{
      .per_diagonal = 0,
      .least = has_several_regions && !resolved.splits_gradients ? mesh : 0,
      .most = resolved.splits_gradients || traits.edge_like ? highest_if_singular : highest_amplification,
      .smallest_root = std::sqrt(regions.smallest_diagonal)};
  if (regions.contrast > harmless_contrast * gain)
    found.per_diagonal = mesh / gain / regions.smallest_diagonal;
  if (regions.softest_level() < (resolved.is_multilevel ? harmless_leak_of_multigrid : harmless_leak))
    found.least = mesh / regions.softest_level();
  // With other factors on the rows than on the columns, a diagonal does not tell an unknown's unit.
  if (regions.faintest_tie < 1 && !traits.is_symmetric_or_hermitian()) found.smallest_root = 0;
  return found;
}

template <class W>
ErrorEstimator<W>::ErrorEstimator(Context& context, const MeasuredMatrix<W>& a, const Regions& regions)
    : context_(context),
      a_(a),
      regions_(regions),
      region_sizes_(context, regions.regions.count),
      component_sizes_(context, regions.components.count + 1) {}

template <class W>
Amplification ErrorEstimator<W>::amplification(const ResolvedModes& resolved) const {
  return amplification_of(a_.csr.rows(), a_.traits, regions_, regions_.regions.count > 1, resolved);
}

template <class W>
SizeTables ErrorEstimator<W>::measure_sizes(const SplitSolution<W>& solution) {
  region_sizes_.zero();
  component_sizes_.zero();
  const SizeTables tables{regions_.regions.labels.data(), regions_.components.labels.data(),
                          region_sizes_.data(), component_sizes_.data(),
                          component_sizes_.data() + regions_.components.count};
  launch(context_, a_.csr.rows(), MeasureSizes<W>{matrix(), solution, tables});
  return tables;
}

template <class W>
Buffer<double> ErrorEstimator<W>::row_weights(const SplitSolution<W>& solution, double least_share) {
  Buffer<double> weights(context_, a_.csr.rows());
  launch(context_, weights.count(),
         WeighRows<W>{matrix(), solution, measure_sizes(solution), least_share, weights.data()});
  return weights;
}

template <class W>
ErrorEstimate ErrorEstimator<W>::estimate(const SplitSolution<W>& solution, const RecentChange<W>& recent,
                                          const ResolvedModes& resolved) {
  const Index rows = a_.csr.rows();
  const Amplification factors = amplification(resolved);
  const bool can_hide = factors.per_diagonal > 0 || factors.least > 0 || resolved.unseen_mass < 1;
  if (!can_hide && regions_.regions.count == 1 && recent.change && !solution.e) {
    const auto [change, size] = measure(context_, rows, LargestOfTwo<W>{recent.change, solution.x});
    return {.likely = std::min(JudgeRows<W>::share(change, size) * recent.reduction, 1.0)};
  }

  const SizeTables tables = measure_sizes(solution);
  const auto [change, unmet, hidden] =
      measure(context_, rows, JudgeRows<W>{matrix(), solution, recent.change, tables, factors});
  return {.unmet = unmet,
          .likely = std::min(change * recent.reduction, 1.0),
          .floating = std::min(hidden, 1.0),
          .gradient = std::min(unmet / resolved.unseen_mass, 1.0)};
}

template class ErrorEstimator<double>;
template class ErrorEstimator<ComplexDouble>;

}  // namespace vpgcr
