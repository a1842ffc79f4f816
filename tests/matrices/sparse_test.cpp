#include <algorithm>
#include <numeric>
#include <set>

#include "matrices/analysis.hpp"
#include "matrices/graph.hpp"
#include "matrices/sliced_matrix.hpp"
#include "matrices/spectral_radius.hpp"
#include "tests/support/on_device.hpp"

namespace vpgcr::test {
namespace {

struct Shape {
  const char* name;
  Index rows;
  Index columns;
  Index longest;  ///< Row lengths are random, up to this.
  Index band;
  Index dense_rows = 0;
};

class Sparse : public OnDevice {
 protected:
  template <class V>
  NaiveMatrix<V> random_matrix(const Shape& shape) {
    NaiveMatrix<V> a(shape.rows, shape.columns);
    for (Index row = 0; row < shape.rows; ++row) {
      const auto first = static_cast<Index>(std::int64_t{row} * (shape.columns - shape.band) / shape.rows);
      for (Index k = 1 + below(shape.longest); k > 0 && row % 17 != 5; --k)
        a.rows[row][first + below(shape.band)] = random_value<V>();
    }
    for (Index k = 0; k < shape.dense_rows; ++k) {
      auto& row = a.rows[below(shape.rows)];
      for (Index column = 0; column < shape.columns; ++column) row[column] = random_value<V>();
    }
    return a;
  }

  template <class T, class V>
  void expect_packs_match(SlicedMatrix<T>& sliced, const NaiveMatrix<V>& naive, double bound) {
    if (!sliced.use_packs(true)) return;
    std::vector<Pack<T>> packs(naive.columns);
    for (Pack<T>& entry : packs) std::generate_n(entry.items, pack_size, [&] { return random_value<T>(); });
    Buffer<Pack<T>> out(context(), naive.size());
    sliced.apply(Buffer<Pack<T>>::from_host(context(), packs).data(), out.data());
    const auto column = [](const std::vector<Pack<T>>& of, int c) {
      std::vector<T> values(of.size());
      for (std::size_t i = 0; i < of.size(); ++i) values[i] = of[i].items[c];
      return values;
    };
    for (const int c : {0, pack_size - 1})
      EXPECT_LT(relative_error(column(out.to_host(), c), naive.times(column(packs, c))), bound);
  }

  template <class V, class W>
  void expect_products_match(const Shape& shape) {
    using T = Like<W, float>;
    const NaiveMatrix<V> naive = random_matrix<V>(shape);
    const Csr<V> a = naive.upload(context());
    const std::vector<W> wide = random_vector<W>(shape.columns);
    EXPECT_LT(
        relative_error(applied(context(), *to_sliced<W>(context(), a), wide, shape.rows), naive.times(wide)),
        1e-14)
        << shape.name;
    expect_packs_match(*to_sliced<W>(context(), a), naive, 1e-14);
    expect_packs_match(*to_sliced<T>(context(), a, {Precision::fp16}), naive, 1e-3);
    const std::vector<T> x = random_vector<T>(shape.columns);
    for (const auto& [precision, bound] :
         {std::pair{Precision::fp32, 2e-6}, {Precision::fp16, 1e-3}, {Precision::bf16, 8e-3}}) {
      EXPECT_LT(relative_error(applied(context(), *to_sliced<T>(context(), a, {precision}), x, shape.rows),
                               naive.times(x)),
                bound)
          << shape.name << " in " << to_string(precision);
    }
  }
};
VPGCR_ON_BOTH_DEVICES(Sparse);

TEST_P(Sparse, SlicedProductMatchesANaiveOne) {
  for (const Shape& shape : {Shape{"one entry", 1, 1, 1, 1},
                             {"short rows", 3001, 9000, 5, 5000},
                             {"long rows", 300, 30'000, 400, 20'000},
                             {"wide slices", 700, 200'000, 23, 200'000},
                             {"dense rows", 5000, 5000, 9, 50, 2},
                             {"a border", 3, 20'011, 9, 50, 2}}) {
    expect_products_match<double, double>(shape);
    expect_products_match<double, ComplexDouble>(shape);
    expect_products_match<ComplexDouble, ComplexDouble>(shape);
  }
}

TEST_P(Sparse, SlicedProductWithoutColumnsIsZero) {
  const Csr<double> a = NaiveMatrix<double>(300, 0).upload(context());
  EXPECT_EQ(applied(context(), *to_sliced<double>(context(), a), std::vector<double>(), 300),
            std::vector<double>(300));
  EXPECT_EQ(applied(context(), *to_sliced<float>(context(), a, {Precision::fp16}), std::vector<float>(), 300),
            std::vector<float>(300));
}

TEST_P(Sparse, SlicedProductOfMoreRowsThanACardHasThreads) {
  expect_products_match<double, double>(
      {"many rows", context().on_gpu() ? 250'000 : 20'000, 70'000, 14, 100});
}

TEST_P(Sparse, OnlyScatteredColumnsAndDenseRowsCostExtra) {
  const auto layout_of = [&](const Shape& shape) {
    return SlicedLayout::of(context(), *random_matrix<double>(shape).upload(context()).pattern);
  };
  const auto banded = layout_of({"", 5000, 300'000, 9, 50});
  EXPECT_TRUE(banded->wide_columns.empty());
  EXPECT_TRUE(banded->long_rows.empty());
  EXPECT_FALSE(layout_of({"", 700, 200'000, 23, 200'000})->wide_columns.empty());
  const auto bordered = layout_of({"", 5000, 5000, 9, 50, 1});
  EXPECT_EQ(bordered->long_rows.size(), 1U);
  EXPECT_LT(bordered->columns.size(), 5000U * 6);
  EXPECT_EQ(layout_of({"", 3, 20'000, 9, 50, 1})->long_rows.size(), 1U);
}

TEST_P(Sparse, HalfKeepsRowsOfVeryDifferentSize) {
  NaiveMatrix<double> a(41, 2);
  for (Index row = 0; row < a.size(); ++row)
    a.rows[row] = {{0, std::pow(10.0, row - 20)}, {1, 0.3 * std::pow(10.0, row - 20)}};
  const std::vector<float> y =
      applied(context(), *to_sliced<float>(context(), a.upload(context()), {Precision::fp16}),
              std::vector<float>{1, 1}, a.size());
  for (Index row = 0; row < a.size(); ++row) EXPECT_NEAR(y[row] / std::pow(10.0, row - 20), 1.3, 1e-3) << row;
}

TEST_P(Sparse, RestoredRowSumsKeepConstantsInTheNullSpace) {
  NaiveMatrix<double> naive(500, 500);
  for (Index i = 1; i < naive.size(); ++i) {
    const double weight = std::exp(3 * uniform());
    naive.rows[i][i - 1] = naive.rows[i - 1][i] = -weight;
    naive.rows[i][i] += weight;
    naive.rows[i - 1][i - 1] += weight;
  }
  const Csr<double> a = naive.upload(context());
  const Scaling<double> scaling(context(), a);
  const std::vector<double> roots = scaling.inverse_factors.to_host();
  const std::vector<float> constant(roots.begin(), roots.end());
  const auto defect = [&](bool restore) {
    const SlicedFormat format{Precision::bf16, scaling.factors.data(), scaling.factors.data(), 1, restore};
    return norm_of(applied(context(), *to_sliced<float>(context(), a, format), constant, naive.size())) /
           norm_of(constant);
  };
  EXPECT_GT(defect(false), 1e-4);
  EXPECT_LT(defect(true), 2e-7);
}

// The shapes reach each of the GPU's ways to collect a row's columns.
TEST_P(Sparse, MatrixProductAndTransposeMatchNaiveOnes) {
  for (const auto& [left, right] : {std::pair{Shape{"short", 2000, 900, 4, 20}, Shape{"", 900, 700, 3, 9}},
                                    {{"middling", 500, 900, 12, 900}, {"", 900, 3000, 9, 3000}},
                                    {{"long", 300, 900, 90, 900, 2}, {"", 900, 20'000, 40, 20'000}},
                                    {{"many", 21'000, 900, 3, 30, 1}, {"", 900, 3000, 14, 40}},
                                    {{"scattered", 1600, 900, 4, 900, 1}, {"", 900, 300'000, 9, 300'000}}}) {
    const auto a = random_matrix<ComplexDouble>(left);
    const auto b = random_matrix<double>(right);
    NaiveMatrix<ComplexDouble> expected(b.columns, a.size());
    for (Index i = 0; i < a.size(); ++i) {
      for (const auto& [k, a_ik] : a.rows[i]) {
        for (const auto& [j, b_kj] : b.rows[k]) expected.rows[j][i] += a_ik * b_kj;
      }
    }
    const Csr<ComplexDouble> product = multiply(context(), a.upload(context()), b.upload(context()));
    const auto x = random_vector<ComplexDouble>(b.columns);
    const auto again = multiply(context(), a.upload(context()), b.upload(context()), product.pattern);
    EXPECT_LT(relative_error(NaiveMatrix(again).times(x), NaiveMatrix(product).times(x)), 1e-15);
    const NaiveMatrix got(transpose(context(), product));
    for (Index j = 0; j < expected.size(); ++j) {
      ASSERT_EQ(got.rows[j].size(), expected.rows[j].size()) << left.name;
      for (const auto& [i, value] : expected.rows[j])
        ASSERT_LT(magnitude(got.rows[j].at(i) - value), 1e-13) << left.name;
    }
  }
}

TEST_P(Sparse, NoTwoCoupledRowsShareAColour) {
  NaiveMatrix<double> a = random_matrix<double>({"", 600, 600, 8, 600});
  // A clique needs more colours than one word has bits.
  for (Index i = 0; i < 70; ++i) {
    for (Index j = 0; j < i; ++j) a.rows[i][j] = 1;
  }
  const Colouring colouring = colour(context(), *a.upload(context()).pattern);
  const std::vector<Index> colours = colouring.colours.to_host();
  EXPECT_LT(colouring.count(), 80);
  for (Index i = 0; i < a.size(); ++i) {
    for (const auto& entry : a.rows[i]) ASSERT_TRUE(entry.first == i || colours[entry.first] != colours[i]);
  }
}

TEST_P(Sparse, ComponentsOfInterleavedChains) {
  NaiveMatrix<double> a(900, 900);
  for (Index i = 3; i < a.size(); ++i) a.rows[i][i - 3] = a.rows[i][i] = 1;
  const Partition parts = connected_columns(context(), *a.upload(context()).pattern);
  const std::vector<Index> labels = parts.labels.to_host();
  EXPECT_EQ(parts.count, 3);
  for (Index i = 0; i < a.size(); ++i) ASSERT_EQ(labels[i], i % 3);
}

TEST_P(Sparse, OnlyAShuffledMeshIsRenumbered) {
  const NaiveMatrix<double> grid = grid_laplacian<double>(190);
  EXPECT_TRUE(locality_order(context(), grid.upload(context()).pattern).empty());

  std::vector<Index> name(grid.size());
  std::iota(name.begin(), name.end(), 0);
  std::shuffle(name.begin(), name.end(), random);
  NaiveMatrix<double> shuffled(grid.size(), grid.size());
  for (Index i = 0; i < grid.size(); ++i) {
    for (const auto& [j, value] : grid.rows[i]) shuffled.rows[name[i]][name[j]] = value;
  }
  const std::vector<Index> order = locality_order(context(), shuffled.upload(context()).pattern).to_host();
  ASSERT_EQ(std::set<Index>(order.begin(), order.end()).size(), name.size());
  std::vector<Index> place(order.size());
  for (Index k = 0; k < grid.size(); ++k) place[order[k]] = k;
  Index near = 0;
  for (Index i = 1; i < grid.size(); ++i) near += std::abs(place[name[i]] - place[name[i - 1]]) < 256;
  EXPECT_GT(near, 0.8 * grid.size());
}

TEST_P(Sparse, SymmetryIsMeasured) {
  auto a = grid_laplacian<ComplexDouble>(20);
  const auto traits = [&] { return analyse(context(), a.upload(context())).traits; };
  EXPECT_TRUE(traits().symmetric && traits().hermitian && traits().nodal && traits().positive_diagonal);
  a.rows[7][8] = a.rows[8][7] = {-1, 1e-3};
  EXPECT_TRUE(traits().symmetric && !traits().hermitian);
  a.rows[8][7] = {-1, -1e-3};
  EXPECT_TRUE(!traits().symmetric && traits().hermitian);
  a.rows[0][99] = {1e-3, 0};
  EXPECT_TRUE(!traits().symmetric && !traits().hermitian);
}

TEST_P(Sparse, NoEntryOfALongRowEscapesTheTestOfSymmetry) {
  constexpr Index size = 10'000;
  NaiveMatrix<double> a(size, size);
  for (Index row = 0; row < size; ++row) {
    a.rows[row][row] = 4;
    for (const Index coil : {size - 2, size - 1}) a.rows[row][coil] = a.rows[coil][row] = 1;
  }
  EXPECT_TRUE(analyse(context(), a.upload(context())).traits.symmetric);
  // Both rows are long, so no short one has the mirror image.
  a.rows[size - 1][size - 2] = 2;
  EXPECT_FALSE(analyse(context(), a.upload(context())).traits.symmetric);
}

TEST_P(Sparse, WholeRowsAreExtractedInAnyOrder) {
  const NaiveMatrix<double> naive = random_matrix<double>({"", 500, 6000, 9, 50, 2});
  std::vector<Index> rows{-1, 5};
  for (Index row = naive.size() - 1; row >= 0; --row) rows.push_back(row);
  rows.push_back(-1);
  const auto listed = Buffer<Index>::from_host(context(), rows);
  const NaiveMatrix<double> found(
      extract(context(), naive.upload(context()), {listed.count(), listed.data(), naive.columns, nullptr}));
  ASSERT_EQ(found.size(), listed.count());
  for (Index i = 0; i < found.size(); ++i)
    EXPECT_EQ(found.rows[i], (rows[i] < 0 ? std::map<Index, double>() : naive.rows[rows[i]])) << i;
}

TEST_P(Sparse, AScanGivesItsTotalEvenIfThatOverflows) {
  for (const Index count : {0, 1, 6144, 6145, 300'000}) {
    std::vector<Index> values(count + 1);
    std::ranges::generate(values, [&] { return below(9); });
    auto counts = Buffer<Index>::from_host(context(), values);
    std::exclusive_scan(values.begin(), values.end(), values.begin(), 0);
    EXPECT_EQ(scan_counts(context(), counts), values.back());
    EXPECT_TRUE(counts.to_host() == values) << count;
  }
  Buffer<Index> huge = filled<Index>(context(), 10'001, 1'000'000);
  EXPECT_EQ(context().scan_to_total(huge.data(), 10'000), 1e10);
}

// A smoother allows for a tenth.
TEST_P(Sparse, TheSpectralRadiusErrsLowAndByLittle) {
  const auto radius_of = [&](const NaiveMatrix<double>& a) {
    return spectral_radius<float>(
        context(), a.size(), *to_sliced<float>(context(), a.upload(context()), {Precision::fp32}), nullptr);
  };
  const auto expect_near = [](double found, double exact) {
    EXPECT_GT(found, 0.94 * exact);
    EXPECT_LT(found, 1.002 * exact);
  };
  NaiveMatrix<double> grid = grid_laplacian<double>(100);
  expect_near(radius_of(grid), 8);
  // One poor element makes an eigenvalue that stands alone.
  grid.rows[5050] = {{5050, 12}};
  expect_near(radius_of(grid), 12);
  NaiveMatrix<double> identity(50, 50);
  for (Index i = 0; i < identity.size(); ++i) identity.rows[i][i] = i % 2 == 0 ? 1 : -1;
  expect_near(radius_of(identity), 1);
}

TEST(Digits, AreReadOffTheValues) {
  EXPECT_EQ(significant_digits({1.23456789012, -7.65432109876e-9, 1, 0}), 12);
  EXPECT_EQ(significant_digits({1.0 / 3, 2.0 / 7}), 16);
  EXPECT_EQ(significant_digits({4, -1, 0.25}), 16);
  EXPECT_EQ(significant_digits({8e3, -4e9, 1.2288e7, 0.011264}), 16);
  EXPECT_EQ(significant_digits({8e3, 1.2288e7, 0.33333}), 5);
  EXPECT_EQ(significant_digits({1.0F / 3, 2.0F / 7}), 7);
}

}  // namespace
}  // namespace vpgcr::test
