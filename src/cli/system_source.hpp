#pragma once

#include <algorithm>
#include <complex>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backend/notes.hpp"
#include "vpgcr/gallery.hpp"
#include "vpgcr/solver.hpp"

namespace vpgcr::cli {

/// The files of a system, or the gallery problem that stands for them. Empty strings are not given.
struct SystemSource {
  std::string matrix{};
  std::string problem{};
  std::string rhs{};
  std::string guess{};
  /// By their names in transfer_table.
  std::map<std::string_view, std::string> transfers{};
  std::string coordinates{};
  std::string preconditioner_matrix{};

  [[nodiscard]] const std::string& name() const { return problem.empty() ? matrix : problem; }
  [[nodiscard]] bool has_parts() const {
    return !(rhs + coordinates + preconditioner_matrix).empty() ||
           std::ranges::any_of(transfers, [](const auto& input) { return !input.second.empty(); });
  }
};

/// For a text that holds a file's name, whose backticks mark no option. It has no pattern.
inline Message plain_info(std::string code, std::string text) {
  return {.code = std::move(code), .text = std::move(text)};
}

/// Those of transfer_table that LinearSystem has no member for.
using Transfers = std::map<std::string_view, std::optional<CsrMatrix<double>>>;
using ComplexTransfers = std::map<std::string_view, CsrMatrix<std::complex<double>>>;

template <class Scalar>
struct LoadedSystem : LinearSystem<Scalar> {
  using Value = Scalar;
  std::optional<DenseMatrix<Scalar>> guess{};
  Transfers transfers{};
  ComplexTransfers complex_transfers{};
  std::optional<CsrMatrix<Scalar>> preconditioner_matrix{};
  /// What the matrices are now, which is full if their files declared a symmetry.
  Storage storage = Storage::full;
  Notes messages{};

  [[nodiscard]] Auxiliary<Scalar> auxiliary() const {
    Auxiliary<Scalar> all = LinearSystem<Scalar>::auxiliary();
    for (const auto& input : transfer_table<Scalar>) {
      if (transfers.contains(input.name)) all.*input.member = transfers.at(input.name);
      if (complex_transfers.contains(input.name))
        all.*input.complex_member = complex_transfers.at(input.name);
    }
    all.preconditioner_matrix = preconditioner_matrix;
    return all;
  }
};

using AnyLoadedSystem = std::variant<LoadedSystem<double>, LoadedSystem<std::complex<double>>>;

/// Complex if any of A, b, the guess and the preconditioner matrix is.
AnyLoadedSystem load_system(const SystemSource& source, const Options& options);

}  // namespace vpgcr::cli
