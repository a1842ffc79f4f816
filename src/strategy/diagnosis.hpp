#pragma once

#include "solvers/outer/refinement.hpp"
#include "strategy/plan.hpp"
#include "strategy/problem.hpp"
#include "strategy/source_projection.hpp"

namespace vpgcr {

/// Looks for a cause of a stall that no method can mend. It names one only on evidence.
template <class W>
class Diagnosis {
 public:
  Diagnosis(Context& context, const Problem<W>& problem, const Options& options);

  /// `inner` is the inner solve of `method`. What it finds is explained in `notes`.
  std::optional<Reason> cause_of(const Stall& stall, const Buffer<W>& b, const Method& method,
                                 Operator<W>& inner, Notes& notes);

  /// Warns of what is in doubt in an x whose residual is small. Returns the error to report.
  std::optional<double> explain_error(const Verdict& verdict, const Findings& findings, Notes& notes) const;

  /// Removes from `b` what a singular A cannot meet. Returns whether anything is left.
  bool project(Buffer<W>& b, Notes& notes);

  /// Whether the residual is near one that no method can lower.
  bool blames_source(const Stall& stall, const Buffer<W>& b);

 private:
  SourceProjection<W>* projection();
  bool misses_empty_rows(const Stall& stall, const Buffer<W>& b);
  std::optional<Reason> cause_in_null_gradients(const Stall& stall, const Buffer<W>& b, Notes& notes);
  bool factors_find_null_vector(const Buffer<W>& b, Operator<W>& factors);

  Context& context_;
  const Problem<W>& problem_;
  const Options& options_;
  std::optional<std::unique_ptr<SourceProjection<W>>> projection_;
};

}  // namespace vpgcr
