// Rounds of searches from edges that still lack a star at one end: first the quick kind, then the thorough
// one. A round takes a few tens of launches, and finds about half of the stars that are left.

#include "preconditioners/maxwell/recovery/stars.hpp"

#include <algorithm>

#include "preconditioners/maxwell/recovery/star_search_kernels.hpp"
#include "preconditioners/maxwell/recovery/stars_kernels.hpp"

namespace vpgcr {
namespace {

enum Search { quick, thorough, patient };

/// Free values always fit a little better. Unless the basis is known to be scaled, they must fit far better.
constexpr float gain_if_scaled = 2;
constexpr float gain_otherwise = 10;
/// Outweighs the negative mass term of a wave that has five cells to its length.
constexpr double shift_for_waves = 0.08;

/// The seeds of a round, and room for what they lead to.
struct Harvest {
  Buffer<Index> seeds;
  Buffer<FoundStar> stars;
  std::shared_ptr<Pattern> pattern;
  Buffer<double> leaks;

  Harvest(Context& context, Buffer<Index> flags, Index edges)
      : seeds(flagged_subset(context, std::move(flags)).members),
        stars(context, seeds.size()),
        pattern(start_pattern(context, seeds.count(), edges)),
        leaks(context, seeds.size()) {}
};

class StarFinder {
 public:
  StarFinder(Context& context, const CurlRef& a)
      : context_(context),
        a_(a),
        ends_(context, a.rows),
        tried_(Buffer<std::uint8_t>::zeros(context, a.rows)) {
    launch(context, a.rows, Fill<EdgeEnds>{ends_.data(), {-1, -1}});
  }

  /// Whether searches from a sample of the edges find stars. They also tell whether the basis is scaled.
  bool probe() {
    // In proportion to A, so that a refusal costs little beside a solve.
    const Index samples = std::clamp(a_.rows / 256, 16, 256);
    Buffer<Index> flags(context_, a_.rows + 1);
    launch(context_, a_.rows, SampleSeeds{a_, std::max(a_.rows / samples, 1), flags.data()});
    Harvest harvest(context_, std::move(flags), a_.rows);
    auto counts = pursue(harvest, thorough, false, gain_otherwise);
    if (counts[0] < 0.6 * harvest.seeds.count()) {
      shift_ = shift_for_waves;
      const auto with_shift = pursue(harvest, thorough, false, gain_otherwise);
      if (with_shift[0] > 1.3 * counts[0]) {
        counts = with_shift;
      } else {
        shift_ = 0;
      }
    }
    const auto [found, free, edges] = counts;
    if (found <= 0.15 * harvest.seeds.count()) return false;
    is_scaled_ = free > 0.1 * found;
    usual_size_ = std::min(static_cast<int>(1.6 * edges / found), usual_size_);
    return true;
  }

  /// One thorough search from each, for values of any size.
  Csr<double> stars_from(Buffer<Index> seeds) {
    Harvest harvest(context_, std::move(seeds), a_.rows);
    pursue(harvest, thorough, false, gain_if_scaled);
    allocate_entries(context_, *harvest.pattern);
    if (harvest.pattern->entries() > 0) merge(harvest);
    return std::move(stars_);
  }

  [[nodiscard]] bool is_scaled() const { return is_scaled_; }

  /// Drops the stars that crowd an edge, and returns whether there were any.
  bool prune(bool spares_hanging_nodes) {
    if (!stars_) return false;
    const PatternPtr stars_of_edge = transposition(context_, *stars_.pattern).pattern;
    Buffer<Index> flags(context_, stars_.rows() + 1);
    const FlagUncrowded kernel{
        {stars_.ref(), stars_of_edge->ref(), leaks_.data()}, spares_hanging_nodes, flags.data()};
    const double pruned = measure(context_, stars_.rows(), kernel)[0];
    if (pruned == 0) return false;
    // Wrong stars are rare. So many are the parents of hanging nodes, whose searches have been barred in
    // vain.
    if (!spares_hanging_nodes && pruned > 0.01 * stars_.rows() + 20) {
      has_hanging_nodes_ = true;
      may_have_more_ = Buffer<std::uint8_t>(context_, a_.rows);
      launch(context_, a_.rows, FlagEdgesOfCrowdedStars{kernel.pool, may_have_more_.data()});
      spares_walls_ = false;
      tried_.zero();
      return true;
    }
    keep(stars_, *stars_of_edge, leaks_, std::move(flags));
    return true;
  }

  /// Returns whether it found any star.
  bool run(Search search) {
    // A bound on the work for a matrix whose stars keep displacing each other.
    constexpr int most_rounds = 24;
    // Below this share of the searches, most are from edges to a wall, or of a kind that fails on this mesh.
    constexpr double futile_yield = 0.02;
    int patience = search == quick ? 1 : 2;
    Index total = 0;
    for (int round = 0; round < most_rounds && patience > 0; ++round) {
      const auto [searches, found] =
          run_round(search, round % 2 == 0, search == patient && !has_thin_layers_);
      total += found;
      patience -= found <= (search == quick ? futile_yield * searches : 0);
      if (searches == 0) break;
      spares_walls_ |= search != quick && !has_hanging_nodes_ && found < futile_yield * searches;
    }
    return total > 0;
  }

  /// Patience is costly at the edges to a wall, so it is first tried on those without any star.
  void search_thin_layers() {
    has_thin_layers_ = run(patient);
    if (has_thin_layers_) run(patient);
  }

  /// A search that failed may succeed now that the stars around it are known. Returns whether any did.
  bool close_gaps() {
    if (has_hanging_nodes_) {
      tried_.zero();
      return run(thorough);
    }
    bool found = false;
    for (const Search search : {patient, thorough}) {
      for (const bool bars : {true, false}) {
        const ReopenGaps reopen{a_, ends_.data(), walls().of_edge.data(), has_thin_layers_, tried_.data()};
        if (measure(context_, a_.rows, reopen)[0] == 0) return found;
        spares_walls_ = true;
        is_closing_gaps_ = search == thorough;
        found |= run_round(search, bars, false).new_stars > 0;
        is_closing_gaps_ = false;
      }
    }
    return found;
  }

  /// In a mesh most edges have a star, and many have two.
  std::optional<Stars> stars_if_a_mesh() {
    const auto [edges, with_one, with_two] = measure(context_, a_.rows, CountEnds{a_, ends_.data()});
    if (with_one <= 0.3 * edges || with_two <= 0.1 * with_one) return std::nullopt;
    const bool is_scaled =
        measure(context_, stars_.rows(), CountScaledStars{{stars_.ref(), {}, nullptr}})[0] > 0;
    return Stars{.rows = std::move(stars_),
                 .blurs = is_scaled ? std::move(leaks_) : Buffer<double>(),
                 .wall_nodes = walls().nodes(context_)};
  }

 private:
  SearchRound round_of(Harvest& harvest) const {
    return {a_,
            harvest.seeds.data(),
            ends_.data(),
            harvest.stars.data(),
            harvest.pattern->offsets.data(),
            harvest.leaks.data(),
            has_hanging_nodes_ ? rounds_ : 0};
  }

  std::array<double, 3> pursue(Harvest& harvest, Search search, bool bars_full_edges, float gain) {
    const Index searches = harvest.seeds.count();
    // The scratch memory of a GPU's workers is about as large as A.
    const Index workers = context_.on_gpu() ? std::min(searches, std::max(a_.rows / 256, 256)) : searches;
    Buffer<double> scratch(context_, context_.on_gpu() ? std::size_t{LeastEnergy::doubles} * workers : 0);
    constexpr Index threads_of_a_gpu = 1 << 16;
    const Index spacing = context_.on_gpu() ? std::clamp(threads_of_a_gpu / std::max(workers, 1), 1, 32) : 1;
    return measure(context_, workers * spacing,
                   PursueStar{round_of(harvest), searches, workers, spacing, scratch.data(), bars_full_edges,
                              search == patient, is_closing_gaps_, shift_, usual_size_, gain});
  }

  const Walls& walls() {
    if (!walls_) walls_ = find_walls(context_, a_, ends_);
    return *walls_;
  }

  struct Yield {
    Index searches = 0;
    Index new_stars = 0;
  };

  Yield run_round(Search search, bool bars_full_edges, bool only_without_stars) {
    // Once nearly all edges have a star, most of those with only one end on a wall.
    constexpr double few_without_stars = 0.002;
    const auto [edges, with_one, with_two] = measure(context_, a_.rows, CountEnds{a_, ends_.data()});
    spares_walls_ |=
        !has_hanging_nodes_ && edges - with_one < few_without_stars * edges + 0.04 * (with_one - with_two);
    const OpenEdges open{ends_.data(),
                         tried_.data(),
                         search,
                         only_without_stars,
                         spares_walls_ ? walls().of_edge.data() : nullptr,
                         may_have_more_.empty() ? nullptr : may_have_more_.data()};
    // The last few edges are tried at once, which saves rounds.
    const Index few = a_.rows / (search == quick ? 32 : 128);
    const double open_edges = measure(context_, a_.rows, CountOpenEdges{a_, open})[0];
    if (open_edges == 0) return {};
    Buffer<Index> flags(context_, a_.rows + 1);
    launch(context_, a_.rows, FlagSeeds{a_, open, open_edges <= few, flags.data()});
    Harvest harvest(context_, std::move(flags), a_.rows);
    const Index searches = harvest.seeds.count();
    ++rounds_;
    launch(context_, searches, MarkTried{open, harvest.seeds.data()});
    if (search == quick) {
      launch(context_, searches, GrowUnitStar{round_of(harvest), usual_size_});
    } else {
      pursue(harvest, search, bars_full_edges, is_scaled_ ? gain_if_scaled : gain_otherwise);
    }
    allocate_entries(context_, *harvest.pattern);
    return {searches, harvest.pattern->entries() > 0 ? merge(harvest) : 0};
  }

  Index merge(Harvest& harvest) {
    Pattern& pattern = *harvest.pattern;
    Csr<double> all{harvest.pattern, Buffer<double>(context_, pattern.entries())};
    launch(
        context_, pattern.rows,
        PackStars{harvest.stars.data(), pattern.offsets.data(), pattern.indices.data(), all.values.data()});
    const Index old_stars = leaks_.count();
    Buffer<double> leaks(context_, old_stars + pattern.rows);
    context_.copy(leaks.data() + old_stars, harvest.leaks.data(), harvest.leaks.bytes());
    if (old_stars > 0) {
      context_.copy(leaks.data(), leaks_.data(), leaks_.bytes());
      all = stack(context_, stars_, all, 0);
    }
    const PatternPtr stars_of_edge = transposition(context_, *all.pattern).pattern;
    Buffer<Index> flags(context_, all.rows() + 1);
    const auto [displaced] =
        measure(context_, all.rows(),
                FlagWinners{{all.ref(), stars_of_edge->ref(), leaks.data()}, old_stars, flags.data()});
    keep(all, *stars_of_edge, leaks, std::move(flags));
    return stars_.rows() - old_stars + static_cast<Index>(displaced);
  }

  void keep(const Csr<double>& all, const Pattern& stars_of_edge, const Buffer<double>& leaks,
            Buffer<Index> flags) {
    const Subset kept = flagged_subset(context_, std::move(flags));
    launch(context_, a_.rows, ListEnds{stars_of_edge.ref(), kept.places.data(), ends_.data(), tried_.data()});
    stars_ = extract(context_, all, {kept.members.count(), kept.members.data(), a_.rows, nullptr});
    leaks_ = gathered(context_, leaks.data(), kept.members);
    walls_.reset();
  }

  Context& context_;
  CurlRef a_;
  Buffer<EdgeEnds> ends_;
  Buffer<std::uint8_t> tried_;
  Buffer<std::uint8_t> may_have_more_;
  bool is_scaled_ = false;
  bool has_thin_layers_ = false;
  bool has_hanging_nodes_ = false;
  bool spares_walls_ = false;
  bool is_closing_gaps_ = false;
  Index rounds_ = 0;
  double shift_ = 0;
  int usual_size_ = largest_star - 2;
  Csr<double> stars_;
  Buffer<double> leaks_;
  std::optional<Walls> walls_;  ///< Of the present stars.
};

}  // namespace

Csr<double> find_stars_from(Context& context, const CurlPart& a, Buffer<Index> seeds) {
  return StarFinder(context, a.ref()).stars_from(std::move(seeds));
}

std::optional<Stars> find_stars(Context& context, const CurlPart& a) {
  StarFinder finder(context, a.ref());
  if (!finder.probe()) return std::nullopt;
  if (!finder.is_scaled()) finder.run(quick);
  finder.run(thorough);
  finder.search_thin_layers();
  // A wrong star keeps the right one from being sought.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const bool was_pruned = finder.prune(false);
    if (was_pruned) finder.run(thorough);
    if (!finder.close_gaps() && !was_pruned) return finder.stars_if_a_mesh();
  }
  finder.prune(true);
  return finder.stars_if_a_mesh();
}

}  // namespace vpgcr
