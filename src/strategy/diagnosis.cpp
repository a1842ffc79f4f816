#include "strategy/diagnosis.hpp"

#include <fmt/format.h>

#include "strategy/error_notes.hpp"
#include "strategy/thresholds.hpp"

namespace vpgcr {

template <class W>
Diagnosis<W>::Diagnosis(Context& context, const Problem<W>& problem, const Options& options)
    : context_(context), problem_(problem), options_(options) {
  if (options.project_source) projection();
}

template <class W>
SourceProjection<W>* Diagnosis<W>::projection() {
  if (!projection_) projection_ = SourceProjection<W>::of(context_, problem_);
  return projection_->get();
}

template <class W>
bool Diagnosis<W>::project(Buffer<W>& b, Notes& notes) {
  const double size = norm(context_, b.data(), b.count());
  const double share = projection() ? projection()->remove(b, 0.01 * options_.tolerance * size) / size : 0;
  const std::string text = fmt::format(
      "Projection removed {:.2e} of b, relative to its norm. Residuals refer to what remains.", share);
  notes.push_back(share > threshold::large_projection
                      ? warning("large_projection", text + " That is much: check that the currents close.")
                      : info("projection", text));
  return norm(context_, b.data(), b.count()) > 0;
}

template <class W>
std::optional<Reason> Diagnosis<W>::cause_of(const Stall& stall, const Buffer<W>& b, const Method& method,
                                             Operator<W>& inner, Notes& notes) {
  if (stall.of_correction) return stall.is_at_floor() ? std::optional(Reason::precision_limit) : std::nullopt;
  if (misses_empty_rows(stall, b)) {
    notes.push_back(
        info("source_in_empty_rows", "b is not zero in the empty rows of A, so there is no solution."));
    return Reason::incompatible_source;
  }
  if (const std::optional<Reason> reason = cause_in_null_gradients(stall, b, notes)) return reason;
  if (stall.is_at_floor() && stall.relative_residual < threshold::highest_plain_floor)
    return Reason::precision_limit;

  const bool may_float =
      problem_.regions.softest_level() < threshold::leak_like_null && !problem_.regions.has_null_constant;
  const bool is_exact = method.recipe.is_exact && method.precision == Precision::fp64 &&
                        method.solver == InnerSolver::none &&
                        (!problem_.preconditioner_matrix || method.factors_a_itself);
  if (!may_float && ((stall.met_null_space && method.precision == Precision::fp64) ||
                     (is_exact && factors_find_null_vector(b, inner)))) {
    notes.push_back(
        info("singular", "A is singular as far as FP64 can tell, and part of b lies outside its range."));
    return Reason::incompatible_source;
  }
  return stall.is_at_floor() ? std::optional(Reason::precision_limit) : std::nullopt;
}

template <class W>
bool Diagnosis<W>::blames_source(const Stall& stall, const Buffer<W>& b) {
  Notes unheard;
  return !stall.of_correction && (misses_empty_rows(stall, b) || cause_in_null_gradients(stall, b, unheard));
}

template <class W>
bool Diagnosis<W>::misses_empty_rows(const Stall& stall, const Buffer<W>& b) {
  if (problem_.a.traits.empty_rows == 0) return false;
  const Buffer<W> unmet = gathered(context_, b.data(), empty_rows(context_, problem_.a.scaling));
  return norm(context_, unmet.data(), unmet.count()) >=
         0.5 * stall.relative_residual * norm(context_, b.data(), b.count());
}

template <class W>
std::optional<Reason> Diagnosis<W>::cause_in_null_gradients(const Stall& stall, const Buffer<W>& b,
                                                            Notes& notes) {
  if (!projection()) return std::nullopt;
  const int digits = problem_.a.traits.digits;
  if (projection()->is_blurred() && !stall.is_at_floor() &&
      stall.relative_residual <=
          std::pow(10.0, 2 - std::min(digits, threshold::enough_digits)) * stall.amplification) {
    notes.push_back(
        info("inexact_data",
             fmt::format("A is singular, and its entries have {} digits, which blurs its null space. It is "
                         "solved as far as those digits allow; export it with 17 to go further.",
                         digits < 15 ? fmt::format("only about {}", digits) : "lost some of their")));
    return Reason::inexact_data;
  }
  const double b_norm = norm(context_, b.data(), b.count());
  Buffer<W> projected = b.clone();
  const double unmet = projection()->remove(projected, 0.01 * options_.tolerance * b_norm) / b_norm;
  if (unmet <= std::max(options_.tolerance, 1e-13) || unmet < 0.01 * stall.relative_residual)
    return std::nullopt;
  notes.push_back(
      info("incompatible_source",
           fmt::format("The source is not compatible: {:.2e} of b is a gradient that the singular A cannot "
                       "meet. Make the source free of divergence, or pass `project_source`.",
                       unmet)));
  return Reason::incompatible_source;
}

/// Inverse iteration brings out the softest mode, and A is singular if it cancels on that to the last digits.
template <class W>
bool Diagnosis<W>::factors_find_null_vector(const Buffer<W>& b, Operator<W>& factors) {
  constexpr int iterations = 3;
  const Index rows = problem_.rows();
  const double* roots = problem_.a.scaling.inverse_factors.data();
  Buffer<W> source = b.clone();
  Buffer<W> z(context_, rows);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    factors.apply(source.data(), z.data());
    const double size = measure(context_, rows, Inspect<W>{z.data()})[0];
    if (size == 0) return false;
    const auto [image, terms] =
        measure(context_, rows, MeasureCancellation<W>{problem_.a.csr.ref(), z.data(), 1 / size});
    if (std::sqrt(image) <= threshold::null_cancellation * std::sqrt(terms)) return true;
    launch(context_, rows, Weigh<W>{source.data(), z.data(), roots, 1 / size});
    launch(context_, rows, Weigh<W>{source.data(), source.data(), roots});
  }
  return false;
}

template <class W>
std::optional<double> Diagnosis<W>::explain_error(const Verdict& verdict, const Findings& findings,
                                                  Notes& notes) const {
  return vpgcr::explain_error(verdict, findings, problem_.regions, problem_.is_of_edges(), notes);
}

std::optional<double> explain_error(const Verdict& verdict, const Findings& findings, const Regions& regions,
                                    bool is_of_edges, Notes& notes) {
  if (verdict.doubt == Verdict::in_a_region) {
    notes.push_back(warning(
        "large_error",
        fmt::format(
            "the residual is as small as asked or as FP64 allows, but part of x may still be wrong by {:.0e} "
            "of its size. A is too close to singular for the error to be brought down further.",
            *verdict.error)));
  } else if (verdict.doubt == Verdict::in_gradients) {
    notes.push_back(warning(
        "unverified_gradients",
        "the gradient part of x is not verified. Where a conductor is weak, the electric field in it may be "
        "wrong; the curl of x is not affected. Pass `gradient`, and leave the preconditioner automatic."));
  }
  if (findings.loses_floating_conductor) {
    notes.push_back(warning(
        "lost_floating_conductor",
        "a conductor floats in a medium that conducts far less. Only fp64 finds its potential, so the "
        "electric field around it may be wrong. The curl of x and the currents are not affected."));
  }
  const double leak = regions.faintest_leak;
  const double mass = is_of_edges ? std::min(findings.faintest_mass.value_or(1), regions.faintest_loss) : 1;
  if (leak < threshold::energy_for_four_digits) {
    notes.push_back(warning(
        "undetermined_region",
        fmt::format("a floating region is tied to the rest by only {:.0e} of its own couplings, so FP64 "
                    "entries do not determine its level. Lower the contrast, or make the region one unknown.",
                    leak)));
  }
  if (mass < threshold::energy_for_four_digits) {
    notes.push_back(warning(
        "undetermined_gradients",
        fmt::format(
            "somewhere the mass term is only {:.0e} of the curl term, so FP64 entries do not determine the "
            "gradient part of x, and with it the electric field, there. The curl of x is not affected.",
            mass)));
  }
  if (!verdict.error || findings.loses_floating_conductor) return std::nullopt;
  return std::min(std::max(*verdict.error, unit_roundoff / std::min(mass, leak)), 1.0);
}

template class Diagnosis<double>;
template class Diagnosis<ComplexDouble>;

}  // namespace vpgcr
