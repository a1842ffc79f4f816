#pragma once

#include <deque>
#include <map>

#include "solvers/outer/refinement.hpp"
#include "strategy/ladder.hpp"
#include "strategy/problem.hpp"

namespace vpgcr {

/// One right-hand side on its way through a solve.
template <class W>
struct Column {
  int number;
  Buffer<W> b;         ///< In the caller's numbering, and finite; a solve uses it up.
  Buffer<W> x;         ///< The guess, and then the solution.
  double largest = 0;  ///< b's largest magnitude.
  OuterObserver observer{};
  OuterResult result{};
  std::optional<double> error_estimate{};
  Notes notes{};
  int exponent = 0;  ///< The power of two by which b and x are divided meanwhile.
};

/// A matrix with all that is set up for it. It solves for right-hand sides in the back end's memory.
template <class W>
class PreparedSystem {
 public:
  PreparedSystem(Context& context, Upload<W> input, const Options& options);

  /// Throws, with nothing changed, if the values are refused. Otherwise `refresh` must follow.
  void replace_values(Upload<W> input) { problem_.update(std::move(input)); }
  /// Sets up for the present values. If it throws, this object is of no further use.
  void refresh();

  /// Frees the memory that only a solve needs.
  void release_memory() { outer_->release_memory(); }

  /// How many of `waiting` right-hand sides the next `solve` is to take.
  std::size_t columns_at_once(std::size_t waiting);
  void solve(std::span<Column<W>> columns);

  [[nodiscard]] const Csr<W>& matrix() const { return problem_.a.csr; }
  [[nodiscard]] const Method& method() const { return ladder_->method(); }
  [[nodiscard]] std::vector<LevelReport> levels() const { return ladder_->levels(); }
  [[nodiscard]] std::vector<std::string> recovered() const { return problem_.recovered(); }
  /// Those that hold for every right-hand side.
  [[nodiscard]] const Notes& notes() const { return notes_; }

 private:
  void set_up();
  /// False if the solution is zero.
  bool enter(Column<W>& column);
  void iterate(std::span<Column<W>* const> columns);
  OuterTask<W> task_for(Column<W>& column, Ladder<W>& ladder);
  void judge(Column<W>& column);
  void look_to_fp64(Column<W>& column, Verdict& verdict);
  void leave(Column<W>& column);
  std::size_t columns_to_pack(std::size_t waiting);
  void stop_packing();
  void free_memory();
  void making_room(const std::function<void()>& work);
  void remember(const Column<W>& column);
  void scale(Buffer<W>& vector, int exponent);
  void recheck_at_true_scale(Column<W>& column);
  [[nodiscard]] OuterLimits limits_for(const Column<W>& column) const;

  Context& context_;
  const Options& options_;
  Notes notes_;
  Problem<W> problem_;
  KeptSetup kept_;
  std::optional<OuterIteration<W>> outer_;
  std::optional<Refinement<W>> refinement_;
  std::optional<Diagnosis<W>> diagnosis_;
  std::optional<Ladder<W>> ladder_;
  Experience experience_;
  bool has_room_for_packs_ = true;
  /// For `reuse`: the last solutions of each column, the newest first.
  std::map<int, std::deque<Buffer<W>>> solutions_;
};

}  // namespace vpgcr
