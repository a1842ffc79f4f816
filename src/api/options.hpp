#pragma once

#include "vpgcr/options.hpp"

namespace vpgcr {

/// Throws on a value out of range, or on options that exclude each other.
void validate(const Options& options);
/// Also throws if the change would need a new set-up.
void validate_change(const Options& before, const Options& after);

}  // namespace vpgcr
