#pragma once

#include <complex>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "vpgcr/solver.hpp"

namespace vpgcr {

template <class Scalar>
struct LinearSystem {
  CsrMatrix<Scalar> matrix;
  DenseMatrix<Scalar> rhs;
  std::optional<CsrMatrix<double>> gradient{};
  std::optional<DenseMatrix<double>> coordinates{};

  [[nodiscard]] Auxiliary<Scalar> auxiliary() const {
    return {gradient, coordinates ? std::optional(coordinates->view()) : std::nullopt};
  }
};

using AnyLinearSystem = std::variant<LinearSystem<double>, LinearSystem<std::complex<double>>>;

std::vector<std::string> gallery_names();

/// Assembles the system that `specification` names as NAME:N. `threads` = 0 takes all cores.
AnyLinearSystem gallery_system(std::string_view specification, int threads = 0);

}  // namespace vpgcr
