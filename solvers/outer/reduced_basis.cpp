// With the solutions as the columns of V, and a random projection S onto a few hundred rows:
//
//   y = argmin |S (r - A V y)|,   x += V y
//
// S keeps the norms in so small a space to within some tens of percent. So each
// product is read once and not stored, where orthogonalising k of them would move k^2 vectors.

#include "solvers/outer/reduced_basis.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <bit>
#include <cstring>

#include "backend/vectors.hpp"
#include "solvers/outer/reduced_basis_kernels.hpp"

namespace vpgcr {
namespace {

/// Eight rows of the sketch for each vector leave a residual about 7% above the least.
constexpr int rows_for_a_vector = 8;
constexpr Index fewest_buckets = 64;
/// As much as rounding leaves of a product. It bounds y where the products depend on each other.
constexpr double ridge = 1e-15;
/// An unrelated source gains a little by chance, and would only take on the basis's null vectors.
constexpr double least_gain = 0.7;
constexpr int power_steps = 4;

}  // namespace

template <class W>
struct ReducedBasis<W>::SmallProblem {
  using Scalar = std::conditional_t<is_complex<W>, std::complex<double>, double>;
  using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

  Matrix vectors;   ///< S V
  Matrix products;  ///< S A V
  Vector scales;    ///< They give the products the norm 1.
  Eigen::HouseholderQR<Matrix> factors;

  void factor(int count) {
    Matrix stacked = Matrix::Zero(products.rows() + count, count);
    scales.resize(count);
    for (int j = 0; j < count; ++j) {
      const double size = products.col(j).blueNorm();
      scales[j] = size > 0 ? 1 / size : 0;
      stacked.col(j).head(products.rows()) = scales[j] * products.col(j);
      stacked(products.rows() + j, j) = ridge;
    }
    factors.compute(stacked);
  }

  [[nodiscard]] auto triangle() const {
    return factors.matrixQR().topRows(scales.size()).template triangularView<Eigen::Upper>();
  }
  /// y, from its image under the triangle.
  [[nodiscard]] Vector coefficients(const Vector& image) const {
    return scales.cwiseProduct(triangle().solve(image));
  }
};

template <class W>
ReducedBasis<W>::ReducedBasis(Context& context, Index rows)
    : context_(context), rows_(rows), small_(std::make_unique<SmallProblem>()) {}

template <class W>
ReducedBasis<W>::~ReducedBasis() = default;

template <class W>
void ReducedBasis<W>::add(const Buffer<W>& solution, int most, std::size_t spare_bytes) {
  const double factor = 1 / measure(context_, rows_, Inspect<W>{solution.data()})[0];
  if (!is_finite(factor)) return;
  // As much again goes to the products.
  if (size() < most && size() % pack_size == 0 &&
      context_.has_room_for(2 * pack_size * solution.bytes() + spare_bytes))
    groups_.push_back({Buffer<Pack<W>>::zeros(context_, rows_)});
  if (groups_.empty()) return;
  int place = size();
  if (place == pack_size * static_cast<int>(groups_.size())) {
    place = by_age_.front();
    by_age_.pop_front();
  }
  by_age_.push_back(place);
  Group& group = groups_[place / pack_size];
  launch(context_, rows_, PutInPack<W>{group.vectors.data(), place % pack_size, factor, solution.data()});
  group.is_sketched = group.is_multiplied = false;
}

template <class W>
void ReducedBasis<W>::clear() {
  groups_.clear();
  by_age_.clear();
}

template <class W>
void ReducedBasis<W>::forget_products() {
  for (Group& group : groups_) group.is_multiplied = false;
}

template <class W>
template <class V>
void ReducedBasis<W>::sketch(const Buffer<V>& in, const double* weights, W* out) {
  // A CPU thread keeps so many blocks in its cache. A GPU has few threads to add up the parts.
  constexpr Index fewest_blocks = 32;
  constexpr Index most_parts_on_a_gpu = 256;
  const Index blocks = (rows_ - 1) / buckets_ + 1;
  const Index each = std::max(fewest_blocks, context_.on_gpu() ? blocks / most_parts_on_a_gpu : 0);
  const Index parts = (blocks - 1) / each + 1;
  const Index length = sketch_tables * buckets_;
  Buffer<V> sums(context_, parts * length);
  launch(context_, sums.count(), SketchPart<V>{in.data(), weights, rows_, buckets_, each, sums.data()});
  launch(context_, length * width_of<V>,
         AddSketchParts<W>{reinterpret_cast<const W*>(sums.data()), length, width_of<V>, parts, out});
}

template <class W>
void ReducedBasis<W>::multiply(SlicedMatrix<W>& a, const Buffer<Pack<W>>& in, Buffer<Pack<W>>& out) {
  if (a.use_packs(true)) return a.apply(in.data(), out.data());
  Buffer<W> vector(context_, rows_);
  Buffer<W> product(context_, rows_);
  for (int c = 0; c < pack_size; ++c) {
    AddFromPacks<W> take{vector.data(), {in.data()}};
    take.coefficients[0].items[c] = from_parts<W>(1);
    vector.zero();
    launch(context_, rows_, take);
    a.apply(vector.data(), product.data());
    launch(context_, rows_, PutInPack<W>{out.data(), c, 1, product.data()});
  }
}

template <class W>
void ReducedBasis<W>::bring_up_to_date(const Equations& equations) {
  const auto places = static_cast<unsigned>(pack_size * groups_.size());
  const Index buckets =
      std::max(fewest_buckets, static_cast<Index>(std::bit_ceil(places * rows_for_a_vector / sketch_tables)));
  if (std::exchange(buckets_, buckets) != buckets) {
    for (Group& group : groups_) group.is_sketched = group.is_multiplied = false;
  }
  if (std::ranges::all_of(groups_, &Group::is_multiplied)) return;

  const Index length = sketch_tables * buckets_;
  small_->vectors.conservativeResize(length, places);
  small_->products.conservativeResize(length, places);
  Buffer<W> sketches = Buffer<W>::zeros(context_, std::size_t{2} * length * places);
  Buffer<Pack<W>> products(context_, rows_);
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    W* out = sketches.data() + 2 * g * pack_size * length;
    if (!groups_[g].is_sketched) sketch(groups_[g].vectors, nullptr, out);
    if (groups_[g].is_multiplied) continue;
    multiply(equations.a, groups_[g].vectors, products);
    sketch(products, equations.weights, out + pack_size * length);
  }
  typename SmallProblem::Matrix found(length, 2 * places);
  context_.download(found.data(), sketches.data(), sketches.bytes());
  for (Index first = 0; Group & group : groups_) {
    if (!std::exchange(group.is_sketched, true))
      small_->vectors.middleCols(first, pack_size) = found.middleCols(2 * first, pack_size);
    if (!std::exchange(group.is_multiplied, true))
      small_->products.middleCols(first, pack_size) = found.middleCols(2 * first + pack_size, pack_size);
    first += pack_size;
  }
  small_->factor(size());
}

template <class W>
void ReducedBasis<W>::add_combination(const void* coefficients, Buffer<W>& x) {
  std::vector<Pack<W>> packed(groups_.size());
  std::memcpy(packed.data(), coefficients, size() * sizeof(W));
  for (std::size_t g = 0; g < groups_.size();) {
    AddFromPacks<W> add{x.data()};
    for (int p = 0; p < add.most && g < groups_.size(); ++p, ++g) {
      add.packs[p] = groups_[g].vectors.data();
      add.coefficients[p] = packed[g];
    }
    launch(context_, rows_, add);
  }
}

template <class W>
double ReducedBasis<W>::improve(const Equations& equations, const Buffer<W>& b, Buffer<W>& x) {
  bring_up_to_date(equations);
  Buffer<W> r(context_, rows_);
  Buffer<W> sketched(context_, sketch_tables * buckets_);
  equations.a.multiply(x.data(), Residual<W>{r.data(), b.data()});
  sketch(r, equations.weights, sketched.data());
  using Vector = typename SmallProblem::Vector;
  Vector image = Vector::Zero(sketched.count() + size());
  context_.download(image.data(), sketched.data(), sketched.bytes());

  const double before = image.blueNorm();
  image.applyOnTheLeft(small_->factors.householderQ().adjoint());
  const double after = image.tail(sketched.count()).blueNorm();
  const Vector y = small_->coefficients(image.head(size()));
  if (!y.allFinite() || !(after < least_gain * before)) return before;
  add_combination(y.data(), x);
  return after;
}

/// With S A V = Q R, that is the first singular vector of S V R^-1.
template <class W>
Buffer<W> ReducedBasis<W>::softest_mode(double residual) {
  using Vector = typename SmallProblem::Vector;
  const auto vectors = small_->vectors.leftCols(size());
  Vector image = Vector::Ones(size());
  for (int step = 0; step < power_steps; ++step) {
    Vector mode = vectors * small_->coefficients(image);
    mode /= mode.blueNorm();
    image = small_->scales.cwiseProduct(vectors.adjoint() * mode);
    image = small_->triangle().adjoint().solve(image).eval();
    image /= image.blueNorm();
  }
  const Vector y = small_->coefficients(residual * image);
  if (!y.allFinite()) return {};
  auto mode = Buffer<W>::zeros(context_, rows_);
  add_combination(y.data(), mode);
  return mode;
}

template class ReducedBasis<double>;
template class ReducedBasis<ComplexDouble>;

}  // namespace vpgcr
