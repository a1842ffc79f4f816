#pragma once

#include "matrices/recipe.hpp"
#include "preconditioners/direct/factorisation.hpp"

namespace vpgcr {

/// What the choice of method shares with the factors of one pattern.
struct FactorTerms {
  std::shared_ptr<const Ordering> ordering{};  ///< Whoever needs it first finds it.
  bool allows_old_factors = false;             ///< Whether those of the last values may serve new ones.
  bool has_old_factors = false;                ///< Whether they do, since the last build.
  /// Whether pivots near zero may be taken for those of a null space. They may be of a soft mode instead,
  /// whose error the larger shift for a singular matrix would hide.
  bool may_be_singular = false;
  bool is_singular = false;  ///< FP64 factors have found it so, and no longer resolve the softest modes.
};

/// Empty if this back end can factor. Otherwise it says what to install.
const std::string& why_no_factors(const Context& context);

template <class T>
std::unique_ptr<Factorisation<T>> start_factorisation(Context& context, const FactorisationPlan& plan);

/// What `Factorisation::factor` takes: S A S, with its diagonal raised by the share `shift`.
template <class T>
Csr<T> to_factor(Context& context, const Csr<Wide<T>>& a, const Scaling<Wide<T>>& scaling,
                 bool is_upper_triangle, double shift);

/// LDL' or LU of the scaled matrix, in FP32 or FP64 as its vectors are. Throws ErrorCode::invalid_option
/// without a library.
Recipe sparse_factors(const std::shared_ptr<FactorTerms>& terms = nullptr);

}  // namespace vpgcr
