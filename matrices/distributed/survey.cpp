#include "matrices/distributed/survey.hpp"

#include <map>

#include "matrices/distributed/kernels.hpp"
#include "matrices/row_survey.hpp"

namespace vpgcr {
namespace {

/// Connected sets of unknowns. Those that several ranks share have the numbers below `shared` on all. A ghost
/// in any other has -1.
struct SharedParts {
  Partition parts;
  Index shared;
  double total;  ///< On all ranks.
};

/// A set of one rank and a set of another that are the same.
struct Link {
  Place first;
  Place second;
  auto operator<=>(const Link&) const = default;
};

/// The number of each linked set in the whole. Every rank works out the same.
std::map<Place, Index> number_linked_sets(const std::vector<Link>& links, Index& count) {
  std::map<Place, Index> numbers;
  std::vector<Index> parents;
  const auto vertex = [&](Place set) {
    const auto [known, is_new] = numbers.try_emplace(set, static_cast<Index>(parents.size()));
    if (is_new) parents.push_back(known->second);
    return known->second;
  };
  for (const Link& link : links) {
    const Index first = vertex(link.first);
    const Index second = vertex(link.second);
    Forest{parents.data()}.unite(first, second);
  }
  std::vector<Index> of_root(parents.size(), -1);
  count = 0;
  for (auto& [set, number] : numbers) {
    Index& joined = of_root[Forest{parents.data()}.root_of(number)];
    if (joined < 0) joined = count++;
    number = joined;
  }
  return numbers;
}

/// `parents` is a forest on the own unknowns and the ghosts.
SharedParts join_across_ranks(Halo& halo, Buffer<Index>& parents) {
  Collective& ranks = halo.ranks;
  Context& context = ranks.context;
  Partition sets = sets_of(context, parents);
  const auto of_ghosts = [&](const Buffer<Index>& all) {
    std::vector<Index> values(halo.ghosts.size());
    if (!values.empty())
      context.download(values.data(), all.data() + halo.owned, values.size() * sizeof(Index));
    return values;
  };
  const std::vector<Index> ghost_parents = of_ghosts(parents);
  const std::vector<Index> here = of_ghosts(sets.labels);
  const std::vector<Index> there = halo.of_ghosts(sets.labels.data());
  std::vector<Link> links;
  Index private_sets = sets.count;
  for (Index g = 0; g < halo.ghost_count(); ++g) {
    const bool is_alone = ghost_parents[g] == halo.owned + g;
    private_sets -= is_alone;
    if (!is_alone) links.push_back({{ranks.rank(), here[g]}, {halo.ghosts[g].rank, there[g]}});
  }
  std::ranges::sort(links);
  links.erase(std::unique(links.begin(), links.end()), links.end());

  Index shared = 0;
  std::vector<Index> told(sets.count, -1);
  for (const auto& [set, number] : number_linked_sets(ranks.gather(links), shared)) {
    if (set.rank != ranks.rank()) continue;
    told[set.index] = number;
    --private_sets;
  }
  std::vector<Index> kept = told;
  for (Index set = 0; set < sets.count; ++set) kept[set] = told[set] < 0 ? shared + set : told[set];
  const auto relabelled = [&](const std::vector<Index>& numbers) {
    return gathered(context, Buffer<Index>::from_host(context, numbers).data(), sets.labels);
  };
  Buffer<Index> labels = relabelled(kept);
  halo.bring(relabelled(told).data(), labels.data() + halo.owned);
  return {{std::move(labels), shared + sets.count}, shared, shared + ranks.sum(private_sets)};
}

/// Goes on from the sets that `parents` has. If A counts as symmetric, half of its entries are looked at.
template <class W>
SharedParts unite(Halo& halo, const RootedCsr<W>& a, const std::uint8_t* anchored, Buffer<Index>& parents,
                  Couplings couplings, bool symmetric = true) {
  Context& context = halo.ranks.context;
  const Forest forest{parents.data()};
  UniteRows<W> own{
      .a = a, .anchored = anchored, .forest = forest, .symmetric = symmetric, .couplings = couplings};
  launch(context, a.rows, own);
  if (symmetric) launch(context, a.rows, UniteWithGhosts<W>{a, anchored, forest, couplings});
  return join_across_ranks(halo, parents);
}

/// A figure for each part, which a kernel raises.
struct Table {
  Buffer<double> values;
  Index shared;

  Table(Context& context, const SharedParts& parts)
      : values(Buffer<double>::zeros(context, parts.parts.count)), shared(parts.shared) {}
  double* data() { return values.data(); }
  void merge(Collective& ranks) { ranks.maximum(values.data(), shared); }
};

template <class W>
MatrixTraits measure_traits(const DistributedSquare<W>& a) {
  using Rows = ClassifyRows<W>;
  Collective& ranks = a.halo().ranks;
  Context& context = ranks.context;
  const Csr<W>& own = a.whole.local;
  const double* factors = a.scaling.factors.data();
  MatrixTraits traits = traits_of_rows<W>(measure(ranks, a.rows(), Rows{own.ref(), factors, 0}));

  Buffer<double> random(context, std::size_t{2} * a.rows());
  launch(context, random.count(), FillRandom<double>{random.data()});
  const auto probe = [&](double* values) {
    launch(context, a.rows(), Weigh<double>{values, values, factors});
    return a.halo().extended(values);
  };
  const Buffer<double> x = probe(random.data());
  const Buffer<double> y = probe(random.data() + a.rows());
  const auto [real_skew, imaginary_skew, imaginary_even] =
      measure(ranks, a.rows(), ProbeSymmetry<W>{own.ref(), x.data(), y.data()});
  // The errors of the rows add up like a random walk.
  const double negligible = Rows::asymmetry * std::sqrt(a.all_rows);
  traits.symmetric = std::hypot(real_skew, imaginary_skew) < negligible;
  traits.hermitian = std::hypot(real_skew, imaginary_even) < negligible;
  const int digits = a.rows() > 0 ? significant_digits(sample_values(context, own)) : traits.digits;
  traits.digits = -static_cast<int>(ranks.maximum(-digits));
  return traits;
}

template <class W>
void find_regions(const DistributedSquare<W>& a, bool of_edges, Survey<W>& survey) {
  Halo& halo = a.halo();
  Collective& ranks = halo.ranks;
  Context& context = ranks.context;
  Regions& found = survey.regions;
  const RootedCsr<W> rooted{a.whole.local.ref(), a.scaling.inverse_factors.data()};
  Buffer<std::uint8_t> anchored(context, halo.size());
  const auto [largest, inverse_smallest, inverse_loss, anchors, penalty] =
      measure(ranks, a.rows(),
              FlagAnchors<W>{rooted, a.scaling.factors.data(), anchored.data(),
                             survey.traits.symmetric ? 0 : 16 * unit_roundoff});
  halo.fill(anchored.data());
  if (largest > 0) {
    found.smallest_diagonal = std::max(1 / inverse_smallest, std::numeric_limits<double>::min());
    found.contrast = largest / found.smallest_diagonal;
    found.penalty = penalty / largest;
  }
  found.has_anchors = anchors > 0;
  found.faintest_loss = 1 / std::max(inverse_loss, 1.0);

  Buffer<Index> parents = sequence(context, halo.size());
  std::optional<SharedParts> pieces;
  if (!of_edges) {
    const SharedParts islands = unite(halo, rooted, anchored.data(), parents, Couplings::strong);
    Table leaks(context, islands);
    Table has_neighbours(context, islands);
    launch(context, a.rows(),
           MeasureLeaks<W>{rooted, {}, islands.parts.labels.data(), leaks.data(), has_neighbours.data()});
    leaks.merge(ranks);
    has_neighbours.merge(ranks);
    found.faintest_leak = 1 / std::max(1.0, measure(ranks, islands.parts.count,
                                                    FaintestLeak{leaks.data(), has_neighbours.data()})[0]);
    if (islands.total > 1) {
      const bool symmetric = survey.traits.is_symmetric_or_hermitian();
      pieces = unite(halo, rooted, anchored.data(), parents, Couplings::not_faint, symmetric);
      auto figures = Buffer<PieceFigures>::zeros(context, pieces->parts.count);
      launch(
          context, a.rows(),
          MeasurePieces<W>{rooted, anchored.data(), symmetric, pieces->parts.labels.data(), figures.data()});
      constexpr Index figures_of_a_piece = sizeof(PieceFigures) / sizeof(double);
      ranks.maximum(reinterpret_cast<double*>(figures.data()), figures_of_a_piece * pieces->shared);
      found.faintest_tie =
          1 / std::max(1.0, measure(ranks, pieces->parts.count, FaintestTie{figures.data()})[0]);
    }
  }
  SharedParts components = unite(halo, rooted, anchored.data(), parents, Couplings::all);
  const SharedParts& to_split = pieces && found.faintest_tie < 1 ? *pieces : components;
  const int bands = 1 + static_cast<int>(std::log(std::min(found.contrast, 1e300)) / std::log(band_ratio));
  found.regions = {Buffer<Index>(context, a.rows()), bands * to_split.parts.count};
  survey.shared_components = components.shared;
  const Index shared = survey.shared_regions = bands * to_split.shared;
  auto used = Buffer<double>::zeros(context, found.regions.count);
  launch(context, a.rows(),
         LabelBands{rooted.roots, anchored.data(), to_split.parts.labels.data(), found.smallest_diagonal,
                    bands, found.regions.labels.data(), used.data()});
  found.components = std::move(components.parts);
  ranks.maximum(used.data(), shared);
  const Index first = ranks.rank() == 0 ? 0 : shared;
  survey.has_several_regions =
      measure(ranks, used.count() - first, SquaredNorm<double>{used.data() + first})[0] > 1;
}

}  // namespace

template <class W>
Survey<W>::Survey(const DistributedSquare<W>& a, bool of_edges) {
  Collective& ranks = a.halo().ranks;
  const auto phase = ranks.context.phase("analysis");
  traits = measure_traits(a);
  if (traits.zero_diagonals > 0) throw NoDistributedForm{"A has zeros on its diagonal"};
  find_regions(a, of_edges, *this);

  const CsrRef<W> own = a.whole.local.ref();
  const auto [coupling, dominance, lone_diagonal, whole] = measure(ranks, a.rows(), LargestRowSizes<W>{own});
  has_penalty_rows = dominance > penalty_ratio || (coupling > 0 && lone_diagonal > penalty_ratio * coupling);
  if (!has_penalty_rows) return;
  penalty_weights = Buffer<double>(ranks.context, a.rows());
  launch(ranks.context, a.rows(), PenaltyWeights<W>{own, coupling, penalty_weights.data()});
}

template <class W>
FloatingNodes find_floating_nodes(const DistributedCsr<W>& a, const Buffer<double>& energies, double noise,
                                  double blur) {
  Halo& halo = *a.columns;
  Collective& ranks = halo.ranks;
  Context& context = ranks.context;
  const Index rows = a.local.rows();
  // Each row has its diagonal, so this looks at no ghost's row.
  const Buffer<double> roots = halo.extended(Scaling<W>(context, a.local).inverse_factors.data());
  const RootedCsr<W> rooted{a.local.ref(), roots.data()};
  Buffer<Index> parents = sequence(context, halo.size());
  const SharedParts islands = unite<W>(halo, rooted, nullptr, parents, Couplings::strong);
  if (islands.total == 1) return {};
  const SharedParts components = unite<W>(halo, rooted, nullptr, parents, Couplings::all);
  const Index* island_of = islands.parts.labels.data();
  const Index* component_of = components.parts.labels.data();
  const RowNoise row_noise{noise, energies.data(), blur};
  Table leaks(context, islands);
  Table has_neighbours(context, islands);
  launch(context, rows, MeasureLeaks<W>{rooted, row_noise, island_of, leaks.data(), has_neighbours.data()});
  leaks.merge(ranks);
  Table inverse_leaks(context, components);
  Table is_grounded(context, components);
  launch(context, rows,
         SurveyComponents<W>{rooted, island_of, component_of, leaks.data(), row_noise, inverse_leaks.data(),
                             is_grounded.data()});
  inverse_leaks.merge(ranks);
  is_grounded.merge(ranks);
  FloatingNodes found{Buffer<double>(context, rows)};
  const AssignLeaks assign{island_of,          component_of,      leaks.data(), inverse_leaks.data(),
                           is_grounded.data(), found.leaks.data()};
  found.faintest_leak = 1 / std::max(1.0, measure(ranks, rows, assign)[0]);
  return found;
}

#define VPGCR_INSTANTIATE(W) \
  template struct Survey<W>; \
  template FloatingNodes find_floating_nodes(const DistributedCsr<W>&, const Buffer<double>&, double, double);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
