#pragma once

#include "preconditioners/blocks/obstacles.hpp"
#include "preconditioners/maxwell/lower_order.hpp"
#include "preconditioners/maxwell/mass_survey.hpp"
#include "strategy/factor_choice.hpp"
#include "strategy/thresholds.hpp"

namespace vpgcr {

/// All that the choice of method depends on.
struct SystemProperties {
  MatrixTraits traits;  ///< Of the field.
  Costs costs;
  Index rows;
  Index longest_row;
  const Regions* regions;
  bool is_whole;           ///< The field is all of A.
  bool has_zero_diagonal;  ///< Anywhere in A.
  // These stay as they are until `look_at_elements`.
  bool has_gradient = false;
  bool has_thin_layers = false;
  MassSurvey mass{};
  Index lowest_rows = 0;  ///< If the elements are of higher order, and the lowest is known.

  [[nodiscard]] bool floats_beyond_fp32() const { return regions->faintest_leak < faintest_leak_of_fp32; }
  [[nodiscard]] bool is_small() const { return rows <= threshold::small_rows; }
};

template <class W>
SystemProperties properties_of(Context& context, const Problem<W>& problem, const Costs& costs) {
  return {.traits = problem.field().traits,
          .costs = costs,
          .rows = problem.rows(),
          .longest_row = longest_row(context, *problem.field().csr.pattern),
          .regions = &problem.regions,
          .is_whole = &problem.field() == &problem.a,
          .has_zero_diagonal = problem.a.traits.zero_diagonals > 0};
}

/// This recovers the gradient, if none was given.
template <class W>
void look_at_elements(Context& context, const Problem<W>& problem, SystemProperties& given) {
  const Csr<W>& field = problem.field().csr;
  if (const EdgeSpace* edges = problem.discretisation->edges()) {
    given.has_gradient = true;
    given.has_thin_layers = edges->thin_layers.has_value();
    given.mass = survey_mass(context, problem.field(), edges->gradient);
    given.mass.rules = given.mass.rules && !has_tree_gauge(context, field, edges->gradient);
  }
  const std::optional<LowerOrder> lower = find_lower_order(context, field, *problem.discretisation);
  if (!lower || !lower->is_high_order) return;
  // The survey has seen only the gradients of the vertices.
  given.mass.rules = false;
  given.lowest_rows = lower->rows();
}

}  // namespace vpgcr
