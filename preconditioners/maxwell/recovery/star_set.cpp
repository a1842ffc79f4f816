#include "preconditioners/maxwell/recovery/star_set.hpp"

#include "preconditioners/maxwell/recovery/completeness.hpp"
#include "preconditioners/maxwell/recovery/hanging_kernels.hpp"
#include "preconditioners/maxwell/recovery/shortening.hpp"
#include "preconditioners/maxwell/recovery/star_set_kernels.hpp"

namespace vpgcr {

Harvest::Harvest(Context& context, Buffer<Index> flags, int searches_from_a_seed) {
  const Index edges = flags.count() - 1;
  seeds = flagged_subset(context, std::move(flags)).members;
  const Index searches = seeds.count() * searches_from_a_seed;
  stars = Buffer<FoundStar>(context, searches);
  pattern = start_pattern(context, searches, edges);
  leaks = Buffer<double>(context, searches);
}

StarSet::StarSet(Context& context, const CurlRef& a)
    : context_(context),
      a_(a),
      ends_(filled(context, a.rows, EdgeEnds{-1, -1})),
      tried_(Buffer<std::uint8_t>::zeros(context, a.rows)) {}

Index StarSet::admit(Harvest& harvest) {
  Pattern& pattern = *harvest.pattern;
  allocate_entries(context_, pattern);
  if (pattern.entries() == 0) return 0;
  Csr<double> all{harvest.pattern, Buffer<double>(context_, pattern.entries())};
  launch(context_, pattern.rows,
         PackStars{harvest.stars.data(), pattern.offsets.data(), pattern.indices.data(), all.values.data()});
  const Index old_stars = leaks_.count();
  Buffer<double> energies(context_, pattern.rows);
  launch(context_, Lanes::for_tasks(context_, pattern.rows), MeasureStars{a_, all.ref(), energies.data()});
  const auto append = [&](Buffer<double>& known, const Buffer<double>& more) {
    Buffer<double> both(context_, known.size() + more.size());
    if (!known.empty()) context_.copy(both.data(), known.data(), known.bytes());
    context_.copy(both.data() + known.size(), more.data(), more.bytes());
    known = std::move(both);
  };
  append(leaks_, harvest.leaks);
  append(energies_, energies);
  if (old_stars > 0) all = stack(context_, stars_, all, 0);
  if (has_hanging_nodes_) all = shorten_stars(context_, all, leaks_.data());
  const PatternPtr stars_of_edge = transposition(context_, *all.pattern).pattern;
  Buffer<Index> flags(context_, all.rows() + 1);
  const auto [displaced] =
      measure(context_, all.rows(),
              FlagWinners{{all.ref(), stars_of_edge->ref(), leaks_.data(), energies_.data()},
                          old_stars,
                          has_hanging_nodes_,
                          flags.data()});
  keep(all, *stars_of_edge, std::move(flags));
  return stars_.rows() - old_stars + static_cast<Index>(displaced);
}

Harvest StarSet::seeds_of_parents(Index plain_size, Index round, bool looks_under_stars,
                                  Buffer<float>& appeals) {
  Buffer<Index> flags(context_, a_.rows + 1);
  launch(context_, a_.rows,
         RateEdges{a_, stars_.pattern->ref(), leaks_.data(), ends(), walls().of_edge.data(), plain_size,
                   round, looks_under_stars, appeals.data(), flags.data()});
  return {context_, std::move(flags)};
}

void StarSet::keep(const Csr<double>& all, const Pattern& stars_of_edge, Buffer<Index> flags) {
  const Subset kept = flagged_subset(context_, std::move(flags));
  launch(context_, a_.rows, ListEnds{stars_of_edge.ref(), kept.places.data(), ends_.data(), tried_.data()});
  stars_ = extract(context_, all, {kept.members.count(), kept.members.data(), a_.rows, nullptr});
  for (Buffer<double>* figures : {&leaks_, &energies_})
    *figures = gathered(context_, figures->data(), kept.members);
  walls_.reset();
  coverage_.reset();
  may_lack_some_.reset();
}

StarSet::Crowd StarSet::find_crowd(Suspects suspects) {
  if (!stars_) return {};
  Crowd crowd{transposition(context_, *stars_.pattern).pattern, Buffer<Index>(context_, count() + 1)};
  const StarPool pool{stars_.ref(), crowd.stars_of_edge->ref(), leaks_.data(), energies_.data()};
  const auto counts = measure(context_, count(), FlagUncrowded{pool, suspects, crowd.others.data()});
  crowd.count = counts[0];
  crowd.with_fractions = counts[1];
  return crowd;
}

void StarSet::drop(Crowd crowd) {
  if (crowd.count > 0) keep(stars_, *crowd.stars_of_edge, std::move(crowd.others));
}

const Walls& StarSet::walls() {
  if (!walls_) walls_ = find_walls(context_, a_, ends_);
  return *walls_;
}

StarSet::Coverage StarSet::coverage() {
  if (!coverage_) {
    const auto [edges, with_a_star, with_two_stars] = measure(context_, a_.rows, CountEnds{a_, ends_.data()});
    coverage_ = {edges, with_a_star, with_two_stars};
  }
  return *coverage_;
}

bool StarSet::may_lack_some() {
  if (!may_lack_some_) may_lack_some_ = has_soft_vector_beyond_stars(context_, a_, ends_, walls());
  return *may_lack_some_;
}

Stars StarSet::take_stars() {
  const bool have_fractions =
      measure(context_, count(), CountScaledStars{{stars_.ref(), {}, nullptr, nullptr}})[0] > 0;
  Partition wall_nodes = walls().nodes(context_);
  // Without hanging nodes, each search has already split the sums that matter.
  const bool has_sum = has_hanging_nodes_ && has_chord(context_, a_, ends_);
  return {.rows = std::move(stars_),
          .have_fractions = have_fractions,
          .may_lack_some = has_sum || may_lack_some(),
          .has_small_walls = wall_nodes.count < coverage().with_a_star - coverage().with_two_stars,
          .wall_nodes = std::move(wall_nodes)};
}

}  // namespace vpgcr
