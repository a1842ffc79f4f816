// Lets a Solver take Eigen's matrices and expressions. See docs/cpp.md.
#pragma once

#if __has_include(<Eigen/SparseCore>)
#include <Eigen/SparseCore>
#elif __has_include(<eigen3/Eigen/SparseCore>)
#include <eigen3/Eigen/SparseCore>
#else
#error "vpgcr/eigen.hpp needs Eigen 3.4 or later on the include path"
#endif

#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "vpgcr/solver.hpp"

namespace vpgcr {

/// Not part of the interface.
namespace eigen_detail {

template <class Derived>
const Derived& derived(const Eigen::EigenBase<Derived>& a) {
  return a.derived();
}

template <class T>
concept Expression = requires(const T& a) {
  eigen_detail::derived(a);
};

template <class T>
inline constexpr bool is_map = false;
template <class Plain, int Alignment, class Stride>
inline constexpr bool is_map<Eigen::Map<Plain, Alignment, Stride>> = true;

template <class T>
inline constexpr bool is_dense = std::is_base_of_v<Eigen::DenseBase<T>, T>;

template <class T>
constexpr bool is_row_major() {
  if constexpr (requires { T::IsRowMajor; }) return bool{T::IsRowMajor != 0};
  return false;
}

template <class Scalar, class T>
constexpr bool loses_imaginary_part =
    Eigen::NumTraits<typename T::Scalar>::IsComplex && !Eigen::NumTraits<Scalar>::IsComplex;

using Owners = std::vector<std::shared_ptr<const void>>;

template <class To, class From>
std::span<const To> converted(const From* data, Eigen::Index size, Owners& owners) {
  if constexpr (std::is_same_v<To, From>) {
    return {data, static_cast<std::size_t>(size)};
  } else {
    const auto copy = std::make_shared<const std::vector<To>>(data, data + size);
    owners.push_back(copy);
    return *copy;
  }
}

/// Whether the arrays of `a` hold its entries and nothing else.
template <class T>
bool is_packed(const T& a) {
  if (!a.isCompressed() || a.outerIndexPtr() == nullptr) return false;
  // A block starts within its parent's arrays. A Map is not read, since it may point to a GPU's memory.
  return is_map<T> || a.outerIndexPtr()[0] == 0;
}

template <class Scalar, class T>
SparseView<Scalar> view_of_packed(const T& a, Owners owners = {}) {
  using Stored = typename T::StorageIndex;
  using Integer = std::conditional_t<IndexSpan::takes<Stored>, Stored, Index>;
  if (a.rows() < 0 || a.cols() < 0 || a.nonZeros() < 0)
    throw Error(ErrorCode::invalid_input, "a sparse matrix has a negative size or number of entries");
  SparseView<Scalar> view(a.rows(), a.cols(),
                          converted<Integer>(a.outerIndexPtr(), a.outerSize() + 1, owners),
                          converted<Integer>(a.innerIndexPtr(), a.nonZeros(), owners),
                          converted<Scalar>(a.valuePtr(), a.nonZeros(), owners),
                          is_row_major<T>() ? Compressed::rows : Compressed::columns);
  if (!owners.empty()) view.owner = std::make_shared<const Owners>(std::move(owners));
  return view;
}

template <class Scalar, class T>
SparseView<Scalar> sparse_view(const T& a) {
  static_assert(!is_dense<T>, "vpgcr: this matrix must be sparse; pass a dense one as A.sparseView()");
  static_assert(!loses_imaginary_part<Scalar, T>,
                "vpgcr: a complex matrix needs Solver<std::complex<double>>, and a transfer such as "
                "the gradient must be real, or be passed as complex_gradient");
  if constexpr (std::is_base_of_v<Eigen::SparseCompressedBase<T>, T>) {
    if (is_packed(a)) return view_of_packed<Scalar>(a);
  }
  constexpr int order = is_row_major<T>() ? Eigen::RowMajor : Eigen::ColMajor;
  const auto copy =
      std::make_shared<Eigen::SparseMatrix<typename T::Scalar, order, typename T::StorageIndex>>();
  *copy = a;
  copy->makeCompressed();
  return view_of_packed<Scalar>(*copy, {copy});
}

template <class Scalar, class T>
using Dense = Eigen::Matrix<Scalar, Eigen::Dynamic, T::ColsAtCompileTime == 1 ? 1 : Eigen::Dynamic>;

template <class Scalar, class T>
DenseView<Scalar> dense_view(const T& a) {
  static_assert(
      !loses_imaginary_part<Scalar, T>,
      "vpgcr: a complex b or guess needs Solver<std::complex<double>>, and coordinates must be real");
  if (a.rows() > max_rows || a.cols() > max_rows) {
    throw Error(ErrorCode::invalid_input,
                "a dense matrix has more than " + std::to_string(max_rows) + " rows or columns");
  }
  const auto view_of = [&](const Scalar* data) {
    return DenseView<Scalar>(static_cast<Index>(a.rows()), static_cast<Index>(a.cols()),
                             {data, static_cast<std::size_t>(a.size())});
  };
  if constexpr (is_dense<T> && std::is_same_v<typename T::Scalar, Scalar>) {
    if constexpr ((T::Flags & Eigen::DirectAccessBit) != 0) {
      if (a.rowStride() == 1 && (a.cols() == 1 || a.colStride() == a.rows())) return view_of(a.data());
    }
  }
  // Eigen would transpose a row on assigning it to a vector, so this is a matrix whatever the shape.
  const auto copy = std::make_shared<Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>>();
  *copy = a.template cast<Scalar>();
  DenseView<Scalar> view = view_of(copy->data());
  view.owner = copy;
  return view;
}

template <class T>
std::string shape_of(const T& a) {
  return std::to_string(a.rows()) + " x " + std::to_string(a.cols());
}

/// The solver sees only a length, and would take a b of twice the rows for two columns.
template <class T>
void check_rows(const Report& report, const T& b) {
  const bool has_matrix = report.rows > 0;
  if (has_matrix && b.rows() != report.rows) {
    throw Error(ErrorCode::invalid_input,
                "A has " + std::to_string(report.rows) + " rows, but b is " + eigen_detail::shape_of(b));
  }
}

}  // namespace eigen_detail

template <eigen_detail::Expression Foreign>
struct Adapter<Foreign> {
  template <class Scalar>
  static SparseView<Scalar> sparse_view(const Foreign& a) {
    return eigen_detail::sparse_view<Scalar>(eigen_detail::derived(a));
  }

  template <class Scalar>
  static DenseView<Scalar> dense_view(const Foreign& a) {
    return eigen_detail::dense_view<Scalar>(eigen_detail::derived(a));
  }

  template <class Scalar>
  static auto solve(Solver<Scalar>& solver, const Foreign& b) {
    eigen_detail::check_rows(solver.report(), b);
    const DenseView<Scalar> view = dense_view<Scalar>(b);
    eigen_detail::Dense<Scalar, Foreign> x(b.rows(), b.cols());
    solver.solve(view.values, {x.data(), view.values.size()});
    return x;
  }

  template <class Scalar, eigen_detail::Expression Guess>
  static auto solve(Solver<Scalar>& solver, const Foreign& b, const Guess& guess) {
    eigen_detail::check_rows(solver.report(), b);
    if (guess.rows() != b.rows() || guess.cols() != b.cols()) {
      throw Error(ErrorCode::invalid_input, "b is " + eigen_detail::shape_of(b) + ", but the guess is " +
                                                eigen_detail::shape_of(guess));
    }
    const DenseView<Scalar> view = dense_view<Scalar>(b);
    const DenseView<Scalar> start = guess;
    using Result = eigen_detail::Dense<Scalar, Foreign>;
    Result x = Eigen::Map<const Result>(start.values.data(), b.rows(), b.cols());
    solver.solve_with_guess(view.values, {x.data(), view.values.size()});
    return x;
  }
};

template <class Scalar>
struct Adapter<Solver<Scalar>> {
  static Eigen::ComputationInfo info(const Solver<Scalar>& solver) {
    const Report& report = solver.report();
    if (report.rows == 0) return Eigen::InvalidInput;
    const bool is_only_set_up = report.status == Status::cancelled && report.reason == Reason::none;
    if (report.converged() || is_only_set_up) return Eigen::Success;
    return report.status == Status::breakdown ? Eigen::NumericalIssue : Eigen::NoConvergence;
  }
};

}  // namespace vpgcr
