#include "vpgcr/solver.hpp"

extern "C" const char* vpgcr_version() { return vpgcr::version().data(); }
