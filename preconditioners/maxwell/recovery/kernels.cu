#include "backend/cuda/traversal.cuh"
