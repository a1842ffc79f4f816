#pragma once

#include "matrices/analysis.hpp"
#include "preconditioners/maxwell/edge_space.hpp"

namespace vpgcr {

/// How the mass term compares with the curl term, on the gradients of a sample of the nodes.
struct MassSurvey {
  bool is_negative = false;         ///< Somewhere, as in the full wave equation at any frequency.
  bool carries_wave = false;        ///< It is negative, and a wavelength is not beyond some hundred elements.
  bool is_faint = false;            ///< Somewhere it is there, but FP32 would lose it beside the curl term.
  bool rules = false;               ///< Everywhere it is so large that A is well conditioned.
  double undamped_wavelengths = 0;  ///< Across the mesh, if that were a cube.
};

template <class W>
MassSurvey survey_mass(Context& context, const MeasuredMatrix<W>& a, const Transfer& gradient);

}  // namespace vpgcr
