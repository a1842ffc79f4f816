#pragma once

// hypre's matrices and vectors, on one process, in the memory of the device that hypre was built for.

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>

#include <memory>
#include <span>

#include "backend/context.hpp"
#include "vpgcr/matrix.hpp"

namespace vpgcr::bench::hypre {

#ifdef HYPRE_USING_CUDA
inline constexpr bool on_gpu = true;
#else
inline constexpr bool on_gpu = false;
#endif

/// Starts hypre once, with its own sparse kernels, which beat the vendor's, and a pooled allocator.
void start();
MPI_Comm communicator();
void synchronize();

class Matrix {
 public:
  Matrix(Context& context, const CsrView<double>& host);
  [[nodiscard]] HYPRE_ParCSRMatrix get() const;

 private:
  std::shared_ptr<hypre_IJMatrix_struct> matrix_;
};

class Vector {
 public:
  explicit Vector(Index size);
  Vector(Context& context, std::span<const double> host);
  [[nodiscard]] HYPRE_ParVector get() const;
  [[nodiscard]] double* data() const;

 private:
  std::shared_ptr<hypre_IJVector_struct> vector_;
};

}  // namespace vpgcr::bench::hypre
