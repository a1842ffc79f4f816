// Solves -u'' = 1 on 100 points.
#include <iostream>
#include <vpgcr/eigen.hpp>

int main() try {
  const int n = 100;
  Eigen::SparseMatrix<double> A(n, n);
  for (int i = 0; i < n; ++i) A.insert(i, i) = 2;
  for (int i = 1; i < n; ++i) A.insert(i, i - 1) = -1;
  for (int i = 1; i < n; ++i) A.insert(i - 1, i) = -1;
  const Eigen::VectorXd b = Eigen::VectorXd::Ones(n);

  vpgcr::Solver<double> solver({.tolerance = 1e-10, .inner_precision = vpgcr::Precision::fp16});
  solver.compute(A);
  Eigen::VectorXd x = solver.solve(b);
  std::cout << to_string(solver.report().status) << ": x[0] = " << x[0] << '\n';
  return solver.report().converged() ? 0 : 1;
} catch (const vpgcr::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
