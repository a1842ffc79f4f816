#pragma once

#include "backend/sums.hpp"

namespace vpgcr {

struct TakeRealParts {
  const ComplexDouble* values;
  double* parts;
  VPGCR_HD void operator()(Index i) const { parts[i] = real_part(values[i]); }
};

struct LargestImaginaryPart {
  const ComplexDouble* values;
  VPGCR_HD Maxima<1> operator()(Index i) const { return {fabs(imaginary_part(values[i]))}; }
};

struct ConjugateValues {
  ComplexDouble* values;
  VPGCR_HD void operator()(Index i) const { values[i] = conjugate(values[i]); }
};

}  // namespace vpgcr
