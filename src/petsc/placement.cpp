#include "placement.hpp"

#include <algorithm>
#include <cstdlib>

#include <sched.h>

#include "objects.hpp"
#include "vpgcr/solver.hpp"

namespace vpgcr::petsc {
namespace {

int rank_on_node = 0;
int ranks_on_node = 1;
int cores_on_node = 1;  ///< That any of its ranks may run on.
int cores_of_rank = 1;

}  // namespace

void find_place_on_node() {
  MPI_Comm node = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  rank_on_node = rank_in(node);
  ranks_on_node = size_of(node);
  cpu_set_t cores{};
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) CPU_ZERO(&cores);
  cores_of_rank = CPU_COUNT(&cores);
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node));
  cores_on_node = CPU_COUNT(&cores);
  check_mpi(MPI_Comm_free(&node));
}

Options placed(Options options) {
  if (options.device == "auto" || options.device == "cuda") {
    // The first card needs no name, and so `auto` keeps its way back to the CPU.
    const int card = rank_on_node % std::max(gpu_count(), 1);
    if (card > 0) options.device = "cuda:" + std::to_string(card);
  }
  if (!options.threads && ranks_on_node > 1 && !std::getenv("OMP_NUM_THREADS"))
    options.threads = std::max(1, std::min(cores_of_rank, cores_on_node / ranks_on_node));
  return options;
}

}  // namespace vpgcr::petsc
