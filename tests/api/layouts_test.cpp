// The forms in which a matrix may be passed, and the places where its arrays may be.

#include <algorithm>

#include "tests/api/gpu_memory.hpp"
#include "tests/api/support.hpp"

namespace vpgcr::test {
namespace {

class Layouts : public OnDevice {};
VPGCR_ON_BOTH_DEVICES(Layouts);

/// 64-bit and 1-based, with each line backwards and, if `split`, each value in two halves.
struct Awkward {
  Index size;
  Compressed compressed;
  std::vector<std::int64_t> offsets{1};
  std::vector<std::int64_t> indices{};
  Vector values{};

  Awkward(const CsrMatrix<double>& a, Compressed order, Storage storage = Storage::full, bool split = false)
      : size(a.rows), compressed(order) {
    std::vector<std::vector<std::pair<Index, double>>> lines(size);
    for (Index row = size - 1; row >= 0; --row) {
      for (Index e = a.row_offsets[row + 1] - 1; e >= a.row_offsets[row]; --e) {
        const Index column = a.column_indices[e];
        if (storage == Storage::upper ? column < row : storage == Storage::lower && column > row) continue;
        auto& line = lines[order == Compressed::rows ? row : column];
        line.insert(line.end(), 1 + split,
                    {order == Compressed::rows ? column : row, a.values[e] / (1 + split)});
      }
    }
    for (const auto& line : lines) {
      for (const auto& [index, value] : line) {
        indices.push_back(index + 1);
        values.push_back(value);
      }
      offsets.push_back(static_cast<std::int64_t>(indices.size()) + 1);
    }
  }

  [[nodiscard]] SparseView<double> view() const {
    return {size, size, offsets, indices, values, compressed, 1};
  }
};

TEST_P(Layouts, EveryFormGivesTheSameBitsBeforeAndAfterAnUpdate) {
  const Vector b = random_vector(144);
  for (const Storage storage : {Storage::full, Storage::upper, Storage::lower}) {
    const double downward = storage == Storage::full ? 0.5 : 1;
    const CsrMatrix<double> first = grid(12, 1.0, 1.0, downward);
    const CsrMatrix<double> second = grid(12, 2.0, 1.0, downward);
    for (const Compressed order : {Compressed::rows, Compressed::columns}) {
      for (const bool split : {false, true}) {
        Solver<double> solver(on_device({.storage = storage}));
        solver.compute(Awkward(first, order, storage, split).view());
        EXPECT_TRUE(solve(solver, first, b).x == solve(on_device(), first, b).x);
        solver.update_values(Awkward(second, order, storage, split).values);
        EXPECT_TRUE(solve(solver, second, b).x == solve(on_device(), second, b).x);
        solver.update(Awkward(first, Compressed::columns, storage, !split).view());
        EXPECT_TRUE(solve(solver, first, b).x == solve(on_device(), first, b).x);
      }
    }
  }
}

TEST_P(Layouts, UpdateFollowsARenumbering) {
  const auto shuffle = [](const CsrMatrix<double>& a) {
    const std::vector<Index> order = shuffled_order(a.rows);
    std::vector<Index> places(a.rows);
    for (Index i = 0; i < a.rows; ++i) places[order[i]] = i;
    CsrMatrix<double> shuffled = reorder_rows(a, order);
    for (Index& column : shuffled.column_indices) column = places[column];
    return shuffled;
  };
  const CsrMatrix<double> a = shuffle(grid(190, 1.0, 1.2, 0.8));
  Solver<double> solver(on_device());
  solver.compute(shuffle(grid(190, 2.0))).update(Awkward(a, Compressed::columns).view());
  const Report report = solve(solver, a, random_vector(a.rows)).report;
  EXPECT_TRUE(converged(report));
  EXPECT_TRUE(has_note(report, "renumbered"));
}

TEST_P(Layouts, FaultsAreNamedInTheCallersTerms) {
  const auto refused = [&](const std::function<void(Awkward&)>& spoil, std::string_view words) {
    Awkward a(tridiagonal(4), Compressed::columns);
    spoil(a);
    return refuses([&] { Solver<double>(on_device()).compute(a.view()); }, ErrorCode::invalid_input, words);
  };
  EXPECT_TRUE(refused([](Awkward& a) { a.indices[2] = 0; }, "4 rows, but an entry at row 0, column 2"));
  EXPECT_TRUE(refused([](Awkward& a) { a.indices[0] += std::int64_t{1} << 32; }, "the index 4294967298"));
  EXPECT_TRUE(refused([](Awkward& a) { a.offsets[0] = 0; }, "column offsets that start at 0, not 1"));
  EXPECT_TRUE(refused([](Awkward& a) { a.offsets[1] = 99; }, "column offsets that fall at index 2"));
  EXPECT_TRUE(refused([](Awkward& a) { a.values[0] = INFINITY; }, "infinity at row 2, column 1"));
}

TEST_P(Layouts, GpuArraysAreReadAfterTheWorkOnTheCallersStream) {
  if (gpu_count() == 0) GTEST_SKIP() << "no GPU";
  const auto system = gallery("definite:8");
  SlowStream stream;
  const auto send = [&](const CsrMatrix<double>& a) {
    return SparseView<double>(a.rows, a.columns, stream.send(a.row_offsets), stream.send(a.column_indices),
                              stream.send(a.values));
  };
  Solver<double> solver(on_device());
  solver.set_stream(stream.handle());
  if (GetParam() == "cpu") {
    EXPECT_TRUE(
        refuses([&] { solver.compute(send(system.matrix)); }, ErrorCode::invalid_input, "in a GPU's memory"));
    return;
  }
  const DenseMatrix<double>& xyz = *system.coordinates;
  solver.compute(send(system.matrix), send(*system.gradient),
                 {xyz.rows, xyz.columns, stream.send(xyz.values)});
  solver.update_values(stream.send(system.matrix.values));
  const std::span<double> b_then_x = stream.send(system.rhs.values);
  EXPECT_TRUE(converged(solver.solve(b_then_x, b_then_x)));
  EXPECT_TRUE(stream.fetch(b_then_x) ==
              solve(on_device(), system.matrix, system.rhs.values, system.auxiliary()).x);
}

}  // namespace
}  // namespace vpgcr::test
