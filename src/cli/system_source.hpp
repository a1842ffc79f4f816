#pragma once

#include <complex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "vpgcr/gallery.hpp"
#include "vpgcr/solver.hpp"

namespace vpgcr::cli {

/// The files of a system, or the gallery problem that stands for them. Empty strings are not given.
struct SystemSource {
  std::string matrix{};
  std::string problem{};
  std::string rhs{};
  std::string guess{};
  std::string gradient{};
  std::string coordinates{};
  std::string interpolation{};
  std::string preconditioner_matrix{};

  [[nodiscard]] const std::string& name() const { return problem.empty() ? matrix : problem; }
};

template <class Scalar>
struct LoadedSystem : LinearSystem<Scalar> {
  using Value = Scalar;
  std::optional<DenseMatrix<Scalar>> guess{};
  std::optional<CsrMatrix<double>> interpolation{};
  std::optional<CsrMatrix<Scalar>> preconditioner_matrix{};
  /// What the matrices are now, which is full if their files declared a symmetry.
  Storage storage = Storage::full;
  std::vector<std::string> notes{};

  [[nodiscard]] Auxiliary<Scalar> auxiliary() const {
    Auxiliary<Scalar> all = LinearSystem<Scalar>::auxiliary();
    all.interpolation = interpolation;
    all.preconditioner_matrix = preconditioner_matrix;
    return all;
  }
};

using AnyLoadedSystem = std::variant<LoadedSystem<double>, LoadedSystem<std::complex<double>>>;

/// Complex if any of A, b, the guess and the preconditioner matrix is.
AnyLoadedSystem load_system(const SystemSource& source, const Options& options);

}  // namespace vpgcr::cli
