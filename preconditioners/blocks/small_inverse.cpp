#include "preconditioners/blocks/small_inverse.hpp"

#include <Eigen/LU>

namespace vpgcr {

template <class W>
std::vector<W> small_inverse(const std::vector<W>& matrix, Index size) {
  // Each halves the exponents by which rows and columns still differ.
  constexpr int sweeps = 12;
  Eigen::MatrixXcd scaled(size, size);
  for (Index e = 0; e < size * size; ++e)
    scaled.data()[e] = {real_part(matrix[e]), imaginary_part(matrix[e])};
  scaled = scaled.allFinite() ? scaled : Eigen::MatrixXcd::Zero(size, size);

  const auto inverse_root = [](double largest) { return largest > 0 ? 1 / std::sqrt(largest) : 1; };
  Eigen::MatrixXd sizes = scaled.cwiseAbs();
  Eigen::VectorXd of_rows = Eigen::VectorXd::Ones(size);
  Eigen::VectorXd of_columns = Eigen::VectorXd::Ones(size);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const Eigen::VectorXd left = sizes.rowwise().maxCoeff().unaryExpr(inverse_root);
    const Eigen::VectorXd right = sizes.colwise().maxCoeff().transpose().unaryExpr(inverse_root);
    sizes = left.asDiagonal() * sizes * right.asDiagonal();
    of_rows = of_rows.cwiseProduct(left);
    of_columns = of_columns.cwiseProduct(right);
  }
  scaled = of_rows.asDiagonal() * scaled * of_columns.asDiagonal();
  const Eigen::MatrixXcd found = scaled.fullPivLu().solve(Eigen::MatrixXcd::Identity(size, size));

  std::vector<W> inverse(matrix.size());
  for (Index e = 0; e < size * size; ++e) {
    const std::complex<double> value = of_columns[e % size] * found.data()[e] * of_rows[e / size];
    inverse[e] = from_parts<W>(value.real(), value.imag());
  }
  return inverse;
}

#define VPGCR_INSTANTIATE(W) template std::vector<W> small_inverse(const std::vector<W>&, Index);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
