#include "vpgcr/gallery.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <numbers>

#include "matrices/gallery/media.hpp"
#include "tests/gallery/algebra.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr::test {
namespace {

using Complex = std::complex<double>;

template <class Scalar>
LinearSystem<Scalar> system_of(std::string_view specification) {
  return std::get<LinearSystem<Scalar>>(gallery_system(specification));
}

/// For N = 8: the gradient of a rough potential that is zero on the walls and outside low_z < z < high_z.
std::vector<double> gradient_within(const CsrMatrix<double>& gradient, int low_z, int high_z) {
  std::vector<double> potential(gradient.columns);
  for (int x = 1; x < 8; ++x) {
    for (int y = 1; y < 8; ++y) {
      for (int z = low_z + 1; z < high_z; ++z) potential[(x * 9 + y) * 9 + z] = std::sin(x + 7 * y + 31 * z);
    }
  }
  return multiply(gradient, potential);
}

TEST(Gallery, ListsTheFirstOrderSystemsFirst) {
  EXPECT_EQ(gallery_names(),
            (std::vector<std::string>{"definite", "magnet", "transient", "eddy", "wave", "electrostatic",
                                      "magnet2", "transient2", "eddy2", "open2", "cavity2"}));
}

// The figures come from a separate assembly in NumPy on the same nodes. They pin the materials, the sources
// and the numbering, on which published timings depend.
TEST(Gallery, MatchesAnIndependentAssembly) {
  struct Figures {
    const char* specification;
    Index rows;
    Complex energy;  // w'Aw with w_i = sin i
    double load;     // w'b
  };
  const std::vector<Figures> all{
      {"definite:8", 3032, {44505.27312683445, 0.0}, 0.011459284280562457},
      {"magnet:8", 3032, {41547.63685748149, 0.0}, 0.06559302865002165},
      {"transient:8", 3032, {41556.89135594973, 0.0}, 0.06559302865002165},
      {"eddy:8", 3032, {44437.08557100488, 12298.00926888124}, -0.0008497471345750504},
      {"wave:8", 3032, {33231.54240870943, 4678.292420923034}, -0.18971426386225612},
      {"electrostatic:8", 343, {544.8810984885512, 0.0}, 0.0019292600149124896},
      {"magnet2:8", 17584, {55589.24972694303, 0.0}, -0.03167775994247772},
      {"transient2:8", 17584, {55596.39871936539, 0.0}, -0.03167775994247772},
      {"eddy2:8", 17584, {60068.83493470811, 9321.952919689393}, 0.06683019884760176},
      {"open2:8", 17584, {56929.951097794874, 1869.2704862045894}, -0.21853043051989943},
      {"cavity2:8", 17584, {56929.951097794874, 3.138883836913225}, -0.21853043051989943},
  };
  for (const Figures& expected : all) {
    SCOPED_TRACE(expected.specification);
    const auto check = [&](const auto& system) {
      ASSERT_EQ(system.matrix.rows, expected.rows);
      std::vector<double> w(expected.rows);
      for (Index i = 0; i < expected.rows; ++i) w[i] = std::sin(i);
      EXPECT_LT(std::abs(bilinear(multiply(system.matrix, w), w) / expected.energy - 1.0), 1e-13);
      EXPECT_LT(std::abs(bilinear(system.rhs.values, w) / expected.load - 1.0), 1e-10);
    };
    std::visit(check, gallery_system(expected.specification));
  }
}

TEST(Gallery, MatricesAreExactlySymmetricWithSortedRows) {
  for (const std::string& name : gallery_names()) {
    const auto check = [&](const auto& system) {
      using Entries = std::vector<std::pair<Index, Complex>>;
      std::vector<Entries> rows(system.matrix.rows);
      std::vector<Entries> columns(system.matrix.rows);
      for_each_entry(system.matrix, [&](Index row, Index column, Complex value) {
        ASSERT_TRUE(rows[row].empty() || rows[row].back().first < column) << name;
        rows[row].emplace_back(column, value);
        columns[column].emplace_back(row, value);
      });
      EXPECT_TRUE(rows == columns) << name;
    };
    std::visit(check, gallery_system(name + ":8"));
  }
}

TEST(Gallery, BitsDoNotDependOnTheThreadCount) {
  for (const std::string& name : gallery_names()) {
    const std::string specification = name + (name.ends_with('2') ? ":8" : ":16");
    const AnyLinearSystem threaded = gallery_system(specification, 5);
    const auto check = [&]<class System>(const System& serial) {
      const auto& other = std::get<System>(threaded);
      EXPECT_TRUE(serial.matrix.column_indices == other.matrix.column_indices) << name;
      EXPECT_TRUE(serial.matrix.values == other.matrix.values) << name;
      EXPECT_TRUE(serial.rhs.values == other.rhs.values) << name;
    };
    std::visit(check, gallery_system(specification, 1));
  }
}

TEST(Gallery, EdgesRunFromLowNodeToHighAndNodesStayNearTheGrid) {
  const auto system = system_of<double>("definite:8");
  const CsrMatrix<double>& gradient = system.gradient.value();
  ASSERT_EQ(gradient.rows, system.matrix.rows);
  ASSERT_EQ(gradient.columns, 9 * 9 * 9);
  std::pair<Index, Index> previous;
  for (Index edge = 0; edge < gradient.rows; ++edge) {
    const std::pair ends(gradient.column_indices[2 * edge], gradient.column_indices[2 * edge + 1]);
    ASSERT_TRUE(previous < ends && ends.first < ends.second) << edge;
    ASSERT_TRUE(gradient.values[2 * edge] == -1 && gradient.values[2 * edge + 1] == 1) << edge;
    previous = ends;
  }

  std::vector<double> shifts = system.coordinates.value().values;
  ASSERT_EQ(shifts.size(), 3 * 729);
  for (int node = 0; node < 729; ++node) {
    const int grid[] = {node / 81, node / 9 % 9, node % 9};
    const bool on_wall = grid[0] % 8 == 0 || grid[1] % 8 == 0 || grid[2] % 8 == 0;
    for (int axis = 0; axis < 3; ++axis) {
      double& shift = shifts[axis * 729 + node];
      shift = 8 * shift - grid[axis];
      ASSERT_EQ(shift == 0, on_wall) << node;
    }
  }
  EXPECT_NEAR(largest(shifts), 0.145, 0.005);
  EXPECT_FALSE(system_of<double>("electrostatic:8").gradient);
}

TEST(Gallery, SecondOrderSystemsBeginWithTheFirstOrderOnes) {
  const auto first = system_of<Complex>("eddy:8");
  const auto second = system_of<Complex>("eddy2:8");
  std::vector<Complex> block;
  for_each_entry(second.matrix, [&](Index row, Index column, Complex value) {
    if (std::max(row, column) < first.matrix.rows) block.push_back(value);
  });
  ASSERT_EQ(block.size(), first.matrix.values.size());
  for (std::size_t i = 0; i < block.size(); ++i) block[i] -= first.matrix.values[i];
  EXPECT_LT(largest(block), 1e-14 * largest(first.matrix.values));

  std::vector<Index> offsets = first.gradient->row_offsets;
  offsets.resize(second.matrix.rows + 1, first.gradient->row_offsets.back());
  EXPECT_EQ(second.gradient->rows, second.matrix.rows);
  EXPECT_TRUE(second.gradient->row_offsets == offsets);
  EXPECT_TRUE(second.gradient->column_indices == first.gradient->column_indices);
  EXPECT_TRUE(second.gradient->values == first.gradient->values);
  EXPECT_TRUE(second.coordinates->values == first.coordinates->values);
}

TEST(Gallery, TheSecondOrderWavesKeepEightCellsToAWavelength) {
  for (const int n : {8, 24}) {
    const double k = 2 * std::numbers::pi * n / 8;
    EXPECT_NEAR(gallery::open_region({0.3, 0.3, 0.3}, n).beta.real(), -k * k, 1e-12);
    EXPECT_NEAR(gallery::cavity({0.3, 0.3, 0.3}, n).beta.real(), -k * k, 1e-12);
  }
}

TEST(Gallery, GradientsHaveNoEnergyInAir) {
  const auto magnet = system_of<double>("magnet:8");
  EXPECT_LT(largest(multiply(magnet.matrix, gradient_within(*magnet.gradient, 0, 8))), 1e-12);

  const auto eddy = system_of<Complex>("eddy:8");  // The plate lies from z = 2 to 3.
  EXPECT_LT(largest(multiply(eddy.matrix, gradient_within(*eddy.gradient, 3, 8))), 1e-12);
  EXPECT_GT(largest(multiply(eddy.matrix, gradient_within(*eddy.gradient, 0, 8))), 1);
}

TEST(Gallery, CoilSourcesAreCompatible) {
  for (const char* specification : {"magnet:8", "transient:8", "eddy:8", "wave:8", "magnet2:8", "open2:8"}) {
    const auto check = [&](const auto& system) {
      EXPECT_GT(largest(system.rhs.values), 1e-2) << specification;
      EXPECT_LT(std::abs(bilinear(system.rhs.values, gradient_within(*system.gradient, 0, 8))), 1e-14)
          << specification;
    };
    std::visit(check, gallery_system(specification));
  }
}

void expect_refusal(const char* specification, ErrorCode code, const char* cause) {
  try {
    gallery_system(specification);
    ADD_FAILURE() << specification << " was accepted";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << specification;
    EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
  }
}

TEST(Gallery, RefusesABadSpecification) {
  for (const char* name : {"", ":8", "magnets:8"}) {
    expect_refusal(name, ErrorCode::invalid_option, "definite, magnet, transient, eddy, wave, electrostatic");
  }
  for (const char* size :
       {"wave", "wave:", "wave:0", "wave:12", "wave:-8", "wave:8x", "wave:8:8", "wave:1e2"}) {
    expect_refusal(size, ErrorCode::invalid_option, "positive multiple of 8");
  }
  expect_refusal("eddy:272", ErrorCode::invalid_option, "the limit is eddy:264");
  expect_refusal("eddy:99999999999999999999", ErrorCode::invalid_option, "the limit is eddy:264");
  expect_refusal("open2:112", ErrorCode::invalid_option, "the limit is open2:104");
  expect_refusal("electrostatic:528", ErrorCode::invalid_option, "the limit is electrostatic:520");
}

TEST(Gallery, RefusesASystemThatDoesNotFitWithTheAmountNeeded) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer cannot run under a limit on address space";
#endif
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  const rlimit tight{std::min<rlim_t>(before.rlim_max, 20'000'000'000), before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  expect_refusal("definite:264", ErrorCode::out_of_memory, "definite:264 needs 31.9 GB");
  setrlimit(RLIMIT_AS, &before);
}

}  // namespace
}  // namespace vpgcr::test
