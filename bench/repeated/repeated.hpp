#pragma once

#include "bench/results/results.hpp"
#include "vpgcr/gallery.hpp"

namespace vpgcr::bench {

/// Times several right-hand sides, `update` and, on a complex system, a sweep with `reuse`, each against
/// doing the same without it.
std::vector<Record> time_repeated_solves(const std::string& name, const AnyLinearSystem& system,
                                         const Options& options, const ShowProgress& progress);

Results tabulate_repeated_solves(std::vector<Record> rows, Record machine);

}  // namespace vpgcr::bench
