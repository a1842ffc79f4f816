#pragma once

#include "preconditioners/maxwell/recovery/stars.hpp"

namespace vpgcr {

/// The seeds of a round of searches, and room for what they lead to.
struct Harvest {
  Buffer<Index> seeds;
  Buffer<FoundStar> stars;
  std::shared_ptr<Pattern> pattern;
  Buffer<double> leaks;

  /// `flags` mark the seeds, and have a spare slot.
  Harvest(Context& context, Buffer<Index> flags, int searches_from_a_seed = 1);
};

/// The stars that have been found so far, and the searches that have been made from each edge.
class StarSet {
 public:
  struct Coverage {
    double edges;
    double with_a_star;
    double with_two_stars;
  };

  /// The stars that leak alone, or are the worst of three or more on some edge.
  struct Crowd {
    PatternPtr stars_of_edge{};
    Buffer<Index> others{};  ///< Flags the stars that are not among them.
    double count = 0;
    double with_fractions = 0;  ///< Those whose values are not all +1 or -1.
  };

  StarSet(Context& context, const CurlRef& a);

  /// Of two rivals, it keeps the better. Returns the number of new stars.
  Index admit(Harvest& harvest);
  Crowd find_crowd(Suspects suspects);
  void drop(Crowd crowd);
  void allow_hanging_nodes(bool allows) { has_hanging_nodes_ = allows; }
  [[nodiscard]] bool has_hanging_nodes() const { return has_hanging_nodes_; }
  /// As RateEdges.
  Harvest seeds_of_parents(Index plain_size, Index round, bool looks_under_stars, Buffer<float>& appeals);

  [[nodiscard]] Index count() const { return leaks_.count(); }
  [[nodiscard]] double mean_size() const { return static_cast<double>(stars_.entries()) / count(); }
  [[nodiscard]] const EdgeEnds* ends() const { return ends_.data(); }
  /// As OpenEdges::tried.
  Buffer<std::uint8_t>& tried() { return tried_; }
  const Walls& walls();
  Coverage coverage();
  /// As Stars has it.
  bool may_lack_some();

  /// These leave the set empty.
  Csr<double> take_rows() { return std::move(stars_); }
  Stars take_stars();

 private:
  void keep(const Csr<double>& all, const Pattern& stars_of_edge, Buffer<Index> flags);

  Context& context_;
  CurlRef a_;
  Csr<double> stars_;
  Buffer<double> leaks_;
  Buffer<double> energies_;
  Buffer<EdgeEnds> ends_;
  Buffer<std::uint8_t> tried_;
  bool has_hanging_nodes_ = false;
  // Of the present stars, once asked for.
  std::optional<Walls> walls_;
  std::optional<Coverage> coverage_;
  std::optional<bool> may_lack_some_;
};

}  // namespace vpgcr
