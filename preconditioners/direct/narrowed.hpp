#pragma once

#include "matrices/recipe.hpp"

namespace vpgcr {

/// That part in FP32, among parts whose vectors are in FP64.
Recipe narrowed(const Recipe& part);

}  // namespace vpgcr
