// Preloaded, so that a machine seems to have three GPUs.

#include "vpgcr/solver.hpp"

int vpgcr::gpu_count() { return 3; }
