// What the tests of the Eigen and the C interface share. They see only what libvpgcr.so exports.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <cstdlib>
#include <string>

#include "vpgcr/solver.hpp"

namespace vpgcr::test {

using Complex = std::complex<double>;

/// Whether a test that needs a GPU should skip.
inline bool lacks_gpu() {
  if (std::getenv("VPGCR_REQUIRE_GPU")) return false;
  return !Solver<double>().report().device.starts_with("cuda");
}

inline testing::AssertionResult mentions(const std::string& message, const std::string& words) {
  if (message.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << words << "' is not in '" << message << "'";
}

}  // namespace vpgcr::test
