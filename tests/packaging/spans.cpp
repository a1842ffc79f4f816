// A user's program that needs only vpgcr's headers and the standard library.
#include <cstdio>
#include <vpgcr/gallery.hpp>
#include <vpgcr/io.hpp>
#include <vpgcr/solver.hpp>

int main() try {
  const vpgcr::CsrMatrix<double> written{
      3, 3, {0, 2, 5, 7}, {0, 1, 0, 1, 2, 1, 2}, {2, -1, -1, 2, -1, -1, 2}};
  vpgcr::write_sparse("A.mtx", written.view());
  const auto a = std::get<vpgcr::CsrMatrix<double>>(vpgcr::read_sparse("A.mtx").matrix);
  std::vector<double> x{0, 0, 4};
  vpgcr::Solver<double> solver;
  try {
    solver.solve(x, x);
    return 1;
  } catch (const vpgcr::Error&) {
    // The library's exception is caught by its type.
  }
  if (!solver.compute(a).solve(x, x).converged()) return 1;
  std::printf("converged: x = %.3f %.3f %.3f\n", x[0], x[1], x[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
