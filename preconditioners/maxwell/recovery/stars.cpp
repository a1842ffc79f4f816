// Rounds of searches from edges that still lack a star at one end: quick ones while they yield, then thorough
// ones, and at last all kinds at once in the gaps that are left. A round takes a few tens of launches.

#include "preconditioners/maxwell/recovery/stars.hpp"

#include <algorithm>

#include "preconditioners/maxwell/recovery/seed_kernels.hpp"
#include "preconditioners/maxwell/recovery/star_graph_kernels.hpp"
#include "preconditioners/maxwell/recovery/star_search_kernels.hpp"
#include "preconditioners/maxwell/recovery/star_set.hpp"

namespace vpgcr {
namespace {

enum Search { quick, thorough, patient };

/// Outweighs the negative mass term of a wave that has five cells to its length.
constexpr double shift_for_waves = 0.08;
constexpr int smallest_star = 3;
/// That of quadrilaterals.
constexpr std::int64_t longest_row_in_a_plane = 7;
/// Below this share of the searches, most are from edges to a wall, or of a kind that fails on this mesh.
constexpr double futile_yield = 0.02;
/// These bound the work on a matrix whose stars keep displacing each other.
constexpr int most_rounds = 24;
constexpr int most_rounds_in_gaps = 8;
constexpr int most_rounds_for_parents = 10;
/// The search copes with an edge that is so much shorter than its neighbours.
constexpr double largest_harmless_unit = 5;

class StarFinder {
 public:
  StarFinder(Context& context, const CurlPart& a)
      : context_(context),
        a_(a.ref()),
        set_(context, a_),
        basis_{.is_plane = a.entries() <= longest_row_in_a_plane * a.rows()} {}

  /// Whether searches from a sample of the edges find stars. They also tell what the basis is like.
  bool probe() {
    // In proportion to A, so that a refusal costs little beside a solve.
    const Index samples = std::clamp(a_.rows / 256, 16, 256);
    Buffer<Index> flags(context_, a_.rows + 1);
    launch(context_, a_.rows, SampleSeeds{a_, std::max(a_.rows / samples, 1), flags.data()});
    Harvest harvest(context_, std::move(flags));
    auto counts = pursue(harvest, {.is_brief = true});
    if (counts[0] < 0.6 * harvest.seeds.count()) {
      basis_.shift = shift_for_waves;
      const auto with_shift = pursue(harvest, {.is_brief = true});
      if (with_shift[0] > 1.3 * counts[0]) {
        counts = with_shift;
      } else {
        basis_.shift = 0;
      }
    }
    const auto [found, with_fractions, edges, edges_with_fractions] = counts;
    // A mesh gives a half or more, unless the mass term rules most of it.
    constexpr double least_yield = 0.15;
    if (found <= least_yield * harvest.seeds.count() || edges < smallest_star * found) return false;
    basis_.is_scaled = with_fractions > 0.1 * found;
    // In a basis of line integrals, the stars with fractions are the large ones beside hanging nodes.
    const double mean_size =
        basis_.is_scaled ? edges / found : (edges - edges_with_fractions) / (found - with_fractions);
    basis_.usual_size = std::min(static_cast<int>(1.6 * mean_size), basis_.usual_size);
    return true;
  }

  [[nodiscard]] bool is_scaled() const { return basis_.is_scaled; }

  /// After `probe`.
  std::optional<Stars> find_all() {
    if (!basis_.is_scaled && !basis_.is_plane) run(quick);
    if (is_nearly_complete()) close_gaps_quickly();
    run(thorough);
    // Patience is costly at the edges to a wall, so it is first tried on those without any star.
    has_thin_layers_ = run(patient);
    if (has_thin_layers_) run(patient);
    mend();
    // In a mesh most edges have a star, and many have two.
    const StarSet::Coverage found = set_.coverage();
    if (found.with_a_star <= 0.3 * found.edges || found.with_two_stars <= 0.1 * found.with_a_star)
      return std::nullopt;
    return set_.take_stars();
  }

  Csr<double> find_from(const Buffer<Index>& seeds) {
    basis_.is_scaled = true;
    for (const Search search : {thorough, patient}) {
      Buffer<Index> flags(context_, a_.rows + 1);
      launch(context_, a_.rows, FlagSeedsWithoutStars{seeds.data(), set_.ends(), flags.data()});
      Harvest harvest(context_, std::move(flags));
      pursue(harvest, {.is_patient = search == patient});
      if (set_.admit(harvest) == 0) break;
    }
    return set_.take_rows();
  }

 private:
  [[nodiscard]] bool has_hanging_nodes() const { return set_.has_hanging_nodes(); }

  /// Hardly more edges lack a star than run from wall to wall. Then most of those with one star end on a
  /// wall.
  bool is_nearly_complete() {
    const auto [edges, with_a_star, with_two_stars] = set_.coverage();
    return edges - with_a_star < 0.002 * edges + 0.04 * (with_a_star - with_two_stars);
  }

  /// Returns whether it found any star.
  bool run(Search search) {
    int patience = search == quick ? 1 : 2;
    Index total = 0;
    for (int round = 0; round < most_rounds && patience > 0 && !is_nearly_complete(); ++round) {
      Harvest harvest = choose_seeds(search);
      if (harvest.seeds.empty()) break;
      if (search == quick) {
        grow(harvest);
      } else {
        pursue(harvest, {.bars_full_edges = round % 2 == 0, .is_patient = search == patient});
      }
      const Index found = set_.admit(harvest);
      const bool is_futile = found <= futile_yield * harvest.seeds.count();
      total += found;
      patience -= search == quick ? is_futile : found == 0;
      spares_walls_ |= search != quick && is_futile;
    }
    return total > 0;
  }

  Harvest choose_seeds(Search search) {
    const OpenEdges open{.ends = set_.ends(),
                         .tried = set_.tried().data(),
                         .search = search,
                         .only_without_stars = search == patient && !has_thin_layers_,
                         .walls = spares_walls_ ? set_.walls().of_edge.data() : nullptr};
    // The last few edges are tried at once, which saves rounds.
    const Index few = a_.rows / (search == quick ? 32 : 128);
    const bool takes_all = measure(context_, a_.rows, CountOpenEdges{a_, open})[0] <= few;
    Buffer<Index> flags(context_, a_.rows + 1);
    launch(context_, a_.rows, FlagSeeds{a_, open, takes_all, flags.data()});
    Harvest harvest(context_, std::move(flags));
    launch(context_, harvest.seeds.count(), MarkTried{open, harvest.seeds.data()});
    return harvest;
  }

  Harvest seeds_in_gaps(bool all_without_stars, int searches_from_a_seed) {
    Buffer<Index> flags(context_, a_.rows + 1);
    launch(context_, a_.rows,
           FlagGaps{a_, set_.ends(), set_.walls().of_edge.data(), all_without_stars, flags.data()});
    return {context_, std::move(flags), searches_from_a_seed};
  }

  /// A search that failed may succeed now that the stars around it are known.
  void close_gaps_quickly() {
    for (int round = 0; round < 2; ++round) {
      Harvest harvest = seeds_in_gaps(true, 1);
      grow(harvest);
      if (set_.admit(harvest) == 0) return;
    }
  }

  /// These return whether they found any star.
  bool close_gaps(bool all_without_stars) {
    return search_all(seeds_in_gaps(all_without_stars, PursueStar::variants), {});
  }

  Harvest seeds_on_rims(bool on_any_wall, int searches_from_a_seed) {
    Buffer<Index> flags(context_, a_.rows + 1);
    launch(context_, a_.rows,
           FlagRimsOfGaps{a_, set_.ends(), set_.walls().of_edge.data(), on_any_wall, flags.data()});
    return {context_, std::move(flags), searches_from_a_seed};
  }

  bool resort_to_soft_vectors() {
    return search_all(seeds_on_rims(!is_nearly_complete(), 1),
                      {.bars_full_edges = true, .is_last_resort = true});
  }

  bool search_all(Harvest harvest, Pursuit pursuit) {
    if (harvest.seeds.count() < smallest_star) return false;
    pursue(harvest, pursuit);
    return set_.admit(harvest) > 0;
  }

  /// A wrong star keeps the right one from being sought. Returns whether there was any.
  bool drop_wrong_stars() {
    StarSet::Crowd crowd = set_.find_crowd(Suspects::crowded);
    // Wrong stars are rare, and seldom come back. The parents of hanging nodes do.
    const bool are_back = dropped_with_fractions_ >= 4 && crowd.with_fractions > dropped_with_fractions_ / 2;
    dropped_with_fractions_ = crowd.with_fractions;
    if (are_back || crowd.with_fractions > 0.01 * set_.count() + 20) {
      set_.allow_hanging_nodes(true);
      return false;
    }
    const bool has_any = crowd.count > 0;
    set_.drop(std::move(crowd));
    return has_any;
  }

  /// Of hanging nodes. It stops allowing for them if there prove to be none.
  void find_parents() {
    if (set_.count() == 0) return;
    set_.allow_hanging_nodes(true);
    appeals_ = Buffer<float>(context_, a_.rows);
    bool are_few_left = false;
    for (int round = 0, patience = 3; round < most_rounds_for_parents && patience > 0; ++round) {
      Harvest harvest = set_.seeds_of_parents(edges_in_a_lattice(), round, are_few_left, appeals_);
      pursue(harvest, {});
      const Index found = set_.admit(harvest);
      patience -= are_few_left && found <= 0;
      are_few_left |= found <= futile_yield * set_.count();
    }
    appeals_ = {};
    set_.allow_hanging_nodes(set_.find_crowd(Suspects::crowded).count >
                             set_.find_crowd(Suspects::crowded_and_leaky).count);
  }

  /// At a node.
  [[nodiscard]] int edges_in_a_lattice() const { return basis_.is_plane ? 4 : 6; }

  /// A few hanging nodes may show as nothing but gaps, which are otherwise rare among boxes.
  bool is_lattice_with_gaps() {
    const StarSet::Coverage found = set_.coverage();
    return found.with_a_star > 0.9 * found.edges && set_.mean_size() < 1.25 * edges_in_a_lattice() &&
           !seeds_in_gaps(false, 1).seeds.empty();
  }

  void mend() {
    // The same wrong stars may come back each time.
    constexpr int most_drops = 3;
    for (int round = 0; round < most_rounds_in_gaps; ++round) {
      const bool has_dropped = round < most_drops && drop_wrong_stars();
      if (has_hanging_nodes()) break;
      const bool is_due = has_dropped || has_thin_layers_ || (round == 0 && is_nearly_complete());
      if (!close_gaps(is_due) || (has_dropped && round + 1 == most_drops)) break;
    }
    if (!has_hanging_nodes() && is_lattice_with_gaps()) find_parents();
    if (has_hanging_nodes()) {
      set_.drop(set_.find_crowd(Suspects::crowded_or_leaky));
      find_parents();
    }
    if (has_hanging_nodes()) return;
    for (int round = 0; round < most_drops && resort_to_soft_vectors();) ++round;
    set_.drop(set_.find_crowd(Suspects::crowded));
    for (int round = 0; round < most_drops && is_nearly_complete() && set_.may_lack_some(); ++round) {
      // A star that is missing beside a wall passes for part of that wall.
      const bool on_rims = search_all(seeds_on_rims(true, PursueStar::variants), {});
      const bool in_gaps = search_all(seeds_in_gaps(true, 1), {.is_patient = true, .keeps_to_gap = true});
      if (!on_rims && !in_gaps) break;
      set_.drop(set_.find_crowd(Suspects::crowded));
    }
  }

  SearchRound round_of(Harvest& harvest) {
    ++rounds_;
    return {.a = a_,
            .seeds = harvest.seeds.data(),
            .seed_count = harvest.seeds.count(),
            .searches = harvest.stars.count(),
            .ends = set_.ends(),
            .stars = harvest.stars.data(),
            .lengths = harvest.pattern->offsets.data(),
            .leaks = harvest.leaks.data(),
            .appeals = appeals_.empty() ? nullptr : appeals_.data(),
            .salt = rounds_};
  }

  void grow(Harvest& harvest) {
    const Index workers = std::min(harvest.stars.count(), Lanes::most_tasks);
    launch(context_, Lanes::for_tasks(context_, workers),
           GrowUnitStar{round_of(harvest), workers, basis_.usual_size});
  }

  /// As PursueStar.
  std::array<double, 4> pursue(Harvest& harvest, Pursuit pursuit) {
    // Enough to fill a large GPU, if their scratch memory stays below that of A.
    const Index on_gpu = std::clamp(a_.rows / 512, 512, 4096);
    const Index searches = harvest.stars.count();
    const Index workers = context_.on_gpu() ? std::min(searches, on_gpu) : searches;
    Buffer<double> scratch(context_, context_.on_gpu() ? std::size_t{LeastEnergy::doubles} * workers : 0);
    return measure(context_, Lanes::for_tasks(context_, workers),
                   PursueStar{round_of(harvest), basis_, pursuit, workers, scratch.data()});
  }

  Context& context_;
  CurlRef a_;
  StarSet set_;
  BasisTraits basis_;
  Buffer<float> appeals_;  ///< As SearchRound has them, while parents are sought.
  bool has_thin_layers_ = false;
  bool spares_walls_ = false;
  double dropped_with_fractions_ = 0;
  Index rounds_ = 0;
};

/// A search judges the edges by their values, so beside a far larger one, none would seem to be missing.
std::optional<Stars> find_stars_in_units(Context& context, const CurlPart& a, const Buffer<double>& units) {
  const CurlPart evened(context, a, units);
  StarFinder finder(context, evened);
  std::optional<Stars> stars = finder.probe() ? finder.find_all() : std::nullopt;
  if (!stars) return std::nullopt;
  Csr<double>& rows = stars->rows;
  launch(context, rows.entries(),
         ScaleColumns{rows.pattern->indices.data(), units.data(), rows.values.data()});
  stars->have_fractions = true;
  return stars;
}

}  // namespace

std::optional<Stars> find_stars(Context& context, const CurlPart& a) {
  StarFinder finder(context, a);
  if (!finder.probe()) return std::nullopt;
  if (finder.is_scaled()) {
    Buffer<double> units(context, a.rows());
    if (measure(context, a.rows(), GuessUnits{a.ref(), units.data()})[0] > largest_harmless_unit)
      return find_stars_in_units(context, a, units);
  }
  return finder.find_all();
}

Csr<double> find_stars_from(Context& context, const CurlPart& a, const Buffer<Index>& seeds) {
  return StarFinder(context, a).find_from(seeds);
}

}  // namespace vpgcr
