#include "matrices/regions.hpp"

#include "matrices/regions_kernels.hpp"

namespace vpgcr {
namespace {

struct IslandLeaks {
  Buffer<double> leaks;
  Buffer<double> has_neighbours;
};

template <class W>
IslandLeaks measure_leaks(Context& context, const RootedCsr<W>& a, const Partition& islands,
                          RowNoise noise = {}) {
  IslandLeaks found{Buffer<double>::zeros(context, islands.count),
                    Buffer<double>::zeros(context, islands.count)};
  launch(context, a.rows,
         MeasureLeaks<W>{a, noise, islands.labels.data(), found.leaks.data(), found.has_neighbours.data()});
  return found;
}

template <class W>
Partition united(Context& context, UniteRows<W> unite, Buffer<Index>& parents) {
  if (context.on_gpu()) {
    unite.is_first_guess = true;
    launch(context, parents.count(), unite);
    launch(context, parents.count(), Flatten{unite.forest});
    unite.is_first_guess = false;
  }
  launch(context, parents.count(), unite);
  return sets_of(context, parents);
}

Partition split_into_bands(Context& context, const double* roots, const Buffer<std::uint8_t>& anchored,
                           const Partition& components, double smallest, double largest) {
  Buffer<Index> representatives = filled<Index>(context, anchored.count(), -1);
  double lowest = 0;
  while (lowest <= largest && is_finite(lowest)) {
    const double highest = band_ratio * std::max(lowest, smallest);
    Buffer<Index> first = filled(context, components.count, max_rows);
    RepresentBand band{roots,        anchored.data(), components.labels.data(), lowest, highest,
                       first.data(), nullptr};
    launch(context, anchored.count(), band);
    band.representatives = representatives.data();
    launch(context, anchored.count(), band);
    lowest = highest;
  }
  return number_parts(context, std::move(representatives));
}

}  // namespace

template <class W>
Regions find_regions(Context& context, const MeasuredMatrix<W>& a, bool of_edges) {
  const auto phase = context.phase("analysis");
  const Index rows = a.csr.rows();
  const RootedCsr<W> rooted{a.csr.ref(), a.scaling.inverse_factors.data()};
  // The phases of a Floquet cell leave that much on its diagonal.
  const double least_loss = a.traits.symmetric ? 0 : 16 * unit_roundoff;
  Regions found;
  Buffer<std::uint8_t> anchored(context, rows);
  const auto [largest, inverse_smallest, inverse_loss, anchors, penalty] =
      measure(context, rows, FlagAnchors<W>{rooted, a.scaling.factors.data(), anchored.data(), least_loss});
  if (largest > 0) {
    found.smallest_diagonal = std::max(1 / inverse_smallest, std::numeric_limits<double>::min());
    found.contrast = largest / found.smallest_diagonal;
    found.penalty = penalty / largest;
  }
  found.has_anchors = anchors > 0;
  found.faintest_loss = 1 / std::max(inverse_loss, 1.0);

  Buffer<Index> parents = sequence(context, rows);
  const bool has_long_rows = longest_row(context, *a.csr.pattern) >= longest_walked_row;
  const bool symmetric = a.traits.is_symmetric_or_hermitian();
  const auto unite = [&](Couplings couplings) {
    return united<W>(
        context, {rooted, anchored.data(), {parents.data()}, symmetric, couplings, has_long_rows}, parents);
  };
  if (!of_edges) {
    found.components = unite(Couplings::strong);
    const IslandLeaks islands = measure_leaks(context, rooted, found.components);
    const auto [inverse_leak, is_null] = measure(
        context, found.components.count, FaintestLeak{islands.leaks.data(), islands.has_neighbours.data()});
    found.faintest_leak = 1 / std::max(inverse_leak, 1.0);
    found.has_null_constant = is_null > 0;
  }
  Partition pieces;
  if (found.components.count > 1) {
    pieces = unite(Couplings::not_faint);
    auto figures = Buffer<PieceFigures>::zeros(context, pieces.count);
    launch(context, rows,
           MeasurePieces<W>{rooted, anchored.data(), symmetric, pieces.labels.data(), figures.data()});
    found.faintest_tie = 1 / std::max(measure(context, pieces.count, FaintestTie{figures.data()})[0], 1.0);
  }
  if (found.components.count != 1) found.components = unite(Couplings::all);
  found.regions =
      split_into_bands(context, rooted.roots, anchored, found.faintest_tie < 1 ? pieces : found.components,
                       found.smallest_diagonal, largest);
  return found;
}

template <class W>
FloatingNodes find_floating_nodes(Context& context, const Csr<W>& a, const Buffer<double>& energies,
                                  double noise, double blur) {
  const Scaling<W> scaling(context, a);
  const RootedCsr<W> rooted{a.ref(), scaling.inverse_factors.data()};
  Buffer<Index> parents = sequence(context, a.rows());
  const auto unite = [&](Couplings couplings) {
    return united<W>(context,
                     {.a = rooted,
                      .anchored = nullptr,
                      .forest = {parents.data()},
                      .symmetric = true,
                      .couplings = couplings},
                     parents);
  };
  const Partition islands = unite(Couplings::strong);
  if (islands.count == 1) return {};
  const Partition components = unite(Couplings::all);
  const RowNoise row_noise{noise, energies.data(), blur};
  const Buffer<double> leaks = measure_leaks(context, rooted, islands, row_noise).leaks;
  auto inverse_leaks = Buffer<double>::zeros(context, components.count);
  auto is_grounded = Buffer<double>::zeros(context, components.count);
  launch(context, a.rows(),
         SurveyComponents<W>{rooted, islands.labels.data(), components.labels.data(), leaks.data(), row_noise,
                             inverse_leaks.data(), is_grounded.data()});
  FloatingNodes found{Buffer<double>(context, a.rows())};
  found.faintest_leak = 1 / std::max(1.0, measure(context, a.rows(),
                                                  AssignLeaks{islands.labels.data(), components.labels.data(),
                                                              leaks.data(), inverse_leaks.data(),
                                                              is_grounded.data(), found.leaks.data()})[0]);
  return found;
}

#define VPGCR_INSTANTIATE(W)                                                                         \
  template FloatingNodes find_floating_nodes(Context&, const Csr<W>&, const Buffer<double>&, double, \
                                             double);                                                \
  template Regions find_regions(Context&, const MeasuredMatrix<W>&, bool);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
