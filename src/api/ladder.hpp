#pragma once

#include <functional>

#include "api/plan.hpp"
#include "api/problem.hpp"
#include "api/source_projection.hpp"
#include "matrices/structure.hpp"

namespace vpgcr {

/// Climbs through the planned methods as each stalls, unless the stall has a cause that no method can mend.
/// It stays on the method that it has reached, so a later solve does not repeat the climb.
template <class W>
class Ladder final : public InnerStrategy<W> {
 public:
  struct Source {
    const Buffer<W>* b;
    Notes* notes;
  };

  /// After an update, `reached` is the method that solved the last matrix. `free_memory` is called if a
  /// stronger method does not fit beside the outer iteration's basis.
  Ladder(Context& context, const Problem<W>& problem, const Options& options, Structure& structure,
         const std::optional<Method>& reached, std::function<void()> free_memory, Notes& notes);

  /// Removes from `b` what a singular A cannot meet. Returns whether anything is left.
  bool project(Buffer<W>& b, Notes& solve_notes);
  /// Before each solve, with the right-hand sides of its tasks. They must stay until it ends.
  void begin(std::vector<Source> sources);

  /// The present method's inner solve. It is built again if an error struck between two rungs.
  Operator<W>& built();

  [[nodiscard]] const Method& method() const { return plan_[rung_]; }

  void release_packs() {
    if (inner_) inner_->use_packs(false);
  }

  void turn_to(std::size_t task) override;
  Operator<W>& inner(double needed) override;
  void observe(const GcrStep& step) override;
  [[nodiscard]] Patience patience() const override;
  std::optional<Reason> respond(const Stall& stall) override;

 private:
  SourceProjection<W>* projection();
  std::optional<Reason> hopeless(const Stall& stall);
  bool climb(double residual);
  bool start_with(const Method& reached);
  void build(std::size_t rung);
  void build_beside_basis(std::size_t rung);
  [[nodiscard]] Reason likely_cause(const Stall& stall) const;

  Context& context_;
  const Problem<W>& problem_;
  const Options& options_;
  Structure& structure_;
  bool structure_is_inherited_;
  std::function<void()> free_memory_;
  Notes& notes_;
  std::vector<Method> plan_;
  std::size_t rung_ = 0;
  OperatorPtr<W> inner_;
  std::optional<std::unique_ptr<SourceProjection<W>>> projection_;

  std::vector<Source> sources_;

  // Of the present right-hand side.
  const Buffer<W>* b_ = nullptr;
  Notes* solve_notes_ = nullptr;
  bool last_chance_ = false;
  double asked_ = 1;  ///< The last inner tolerance.
                      /// How much less the last inner solve achieved, in the outer norm, than it was asked.
  double shortfall_ = 1;
};

}  // namespace vpgcr
