#pragma once

#include <complex>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backend/context.hpp"
#include "vpgcr/gallery.hpp"

namespace vpgcr::bench {

/// The matrix is on the device before the clock starts.
struct Attempt {
  int iterations;
  double setup_seconds;
  double solve_seconds;
};

/// One solver at one choice of settings.
template <class Scalar>
struct Contender {
  std::string solver;
  std::string settings;
  /// Sets up afresh and solves from zero, to `tolerance` as the solver itself judges it.
  std::function<Attempt(double tolerance, std::span<Scalar> x)> run;
};

template <class Scalar>
struct Contest {
  Context& context;
  const LinearSystem<Scalar>& system;
  /// For a complex system, the real matrix that hypre's preconditioner is built from; null if there is none.
  const CsrMatrix<double>* companion;
  bool has_mass_term;
};

/// Why hypre cannot take part on this device; empty if it can.
std::string why_no_hypre(const Context& context);

/// hypre at each of the settings that may be its best.
template <class Scalar>
std::vector<Contender<Scalar>> hypre_contenders(const Contest<Scalar>& contest);

/// cuDSS on a GPU, and MUMPS on the CPU.
template <class Scalar>
Contender<Scalar> direct_contender(Context& context, const LinearSystem<Scalar>& system);

}  // namespace vpgcr::bench
