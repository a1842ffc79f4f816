#pragma once

// What the libraries that factor have in common: cuDSS on a GPU, and MUMPS on the CPU. Both are loaded when
// first needed.

#include <string>

#include "preconditioners/direct/ordering.hpp"

namespace vpgcr {

template <class T>
class Factorisation {
 public:
  Factorisation() = default;
  Factorisation(const Factorisation&) = delete;
  Factorisation& operator=(const Factorisation&) = delete;
  virtual ~Factorisation() = default;

  /// `a` has every diagonal entry, and the same pattern in each call. After an exception, the object is of no
  /// further use.
  virtual void factor(Csr<T> a) = 0;
  /// Where `solve` takes its right-hand side from.
  [[nodiscard]] virtual T* rhs() = 0;
  /// The result holds until the next call.
  virtual const T* solve() = 0;
  [[nodiscard]] virtual std::int64_t entries() const = 0;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  /// Whether the factors have the same bits on every run, and on any number of threads.
  [[nodiscard]] virtual bool is_repeatable() const = 0;
};

struct FactorisationPlan {
  bool is_upper_triangle;  ///< Of a symmetric matrix.
  bool has_zero_diagonal = false;
  std::shared_ptr<const Ordering> ordering{};  ///< Null leaves it to the library.
};

// `why_not` is empty if the library can be used, and else says what to install.
namespace mumps {
const std::string& why_not();
template <class T>
std::unique_ptr<Factorisation<T>> start(Context& context, const FactorisationPlan& plan);
}  // namespace mumps

namespace cudss {
const std::string& why_not();
template <class T>
std::unique_ptr<Factorisation<T>> start(Context& context, const FactorisationPlan& plan);
}  // namespace cudss

}  // namespace vpgcr
