#pragma once

#include <string>
#include <vector>

#include "bench/results/results.hpp"
#include "vpgcr/gallery.hpp"
#include "vpgcr/options.hpp"

namespace vpgcr::bench {

struct PeerSettings {
  Options options;
  /// Timed runs of each contender, after one to warm up.
  int repeats = 3;
  /// Jacobi-CG is stopped here, and listed as not converged. 0 leaves it out.
  int cg_steps = 12000;
  bool with_hypre = true;
  bool with_direct = false;
  /// Further inner precisions in which to run vpgcr.
  std::vector<Precision> precisions{};
};

/// Runs vpgcr and its peers on one system, each to the same true residual. A row for each, vpgcr's first.
template <class Scalar>
std::vector<Record> compare_with_peers(const std::string& name, const LinearSystem<Scalar>& system,
                                       const CsrMatrix<double>* companion, const PeerSettings& settings,
                                       const ShowProgress& show, std::vector<std::string>& notes);

Table peer_table(std::vector<Record> rows);

}  // namespace vpgcr::bench
