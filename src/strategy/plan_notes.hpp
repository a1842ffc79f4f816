#pragma once

#include "strategy/plan.hpp"
#include "strategy/system_properties.hpp"

namespace vpgcr {

/// Says why the plan starts with `first`, and what would make it better.
void explain_plan(const Options& options, const SystemProperties& given, const Method& first, Notes& notes);

/// Once only. `fault` is as `why_no_factors` has it.
void note_missing_factors(const std::string& fault, Notes& notes);

}  // namespace vpgcr
