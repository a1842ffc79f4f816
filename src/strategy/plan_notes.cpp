#include "strategy/plan_notes.hpp"

#include <fmt/format.h>

namespace vpgcr {
namespace {

std::string describe(const MatrixTraits& traits) {
  const char* symmetry = traits.symmetric ? "symmetric" : traits.hermitian ? "Hermitian" : "not symmetric";
  if (traits.zero_diagonals > 0)
    return fmt::format("{}, with {} zeros on its diagonal", symmetry, traits.zero_diagonals);
  return fmt::format("{}{}", symmetry,
                     traits.nodal ? ", with rows that sum to about zero, as those of nodal elements do" : "");
}

}  // namespace

void explain_plan(const Options& options, const SystemProperties& given, const Method& first, Notes& notes) {
  const MatrixTraits& traits = given.traits;
  if (options.inner_solver == InnerSolver::automatic || options.preconditioner == Preconditioner::automatic ||
      options.inner_precision == Precision::automatic) {
    notes.push_back(info(
        "method", fmt::format("A is {}{}, so the inner solve is {}.", describe(traits),
                              given.has_gradient ? ", and comes with a gradient" : "", first.describe())));
  }
  if (options.preconditioner == Preconditioner::automatic && first.is_direct())
    notes.push_back(info(
        "cheap_factors",
        "Factors are predicted to cost less here than an iteration would. `direct=never` rules them out."));
  if (options.preconditioner == Preconditioner::automatic && given.mass.rules && !first.is_direct())
    notes.push_back(info("mass_rules", "The mass term rules, so multigrid would cost more than it saves."));
  if (first.recipe.is_multilevel && given.has_thin_layers) {
    notes.push_back(info(
        "thin_layers",
        "The mesh has thin layers, so the smoothers work on blocks across them. That needs at least fp32."));
  }
  if (options.inner_precision == Precision::automatic && given.floats_beyond_fp32()) {
    notes.push_back(
        info("floating_region",
             fmt::format(
                 "A region floats: it is tied to the rest by {:.0e} of its own couplings. That needs fp64.",
                 given.regions->faintest_leak)));
  }
  if (!first.is_direct() && !given.has_gradient && traits.edge_like && traits.is_symmetric_or_hermitian()) {
    notes.push_back(
        info("no_gradient",
             "A looks like a curl-curl matrix. If it is, pass `gradient` and `coordinates`: multigrid then "
             "takes a few tens of cycles on any mesh, in place of hundreds or thousands of inner steps. If a "
             "tree gauges it, leave the gauge out instead."));
  }
  if ((given.has_gradient || traits.edge_like) && traits.digits < threshold::enough_digits) {
    notes.push_back(
        warning("few_digits",
                fmt::format("A's entries have only about {} digits. Rounding blurs the null space of a "
                            "curl-curl matrix, and with it the gradient part of x; export A with 17 digits.",
                            traits.digits)));
  }
  if (options.inner_solver == InnerSolver::cg && !traits.is_symmetric_or_hermitian())
    notes.push_back(
        warning("cg_unsuited", "cg is meant for symmetric or Hermitian matrices, and A is neither."));
}

void note_missing_factors(const std::string& fault, Notes& notes) {
  if (std::ranges::find(notes, "no_factors", &Message::code) == notes.end())
    notes.push_back(info("no_factors", fmt::format("Sparse factors might be faster here, but {}.", fault)));
}

}  // namespace vpgcr
