// What the tests of the Eigen and the C interface share. They see only what libvpgcr.so exports.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <string>

namespace vpgcr::test {

using Complex = std::complex<double>;

inline testing::AssertionResult mentions(const std::string& message, const std::string& words) {
  if (message.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << words << "' is not in '" << message << "'";
}

}  // namespace vpgcr::test
