#pragma once

#include "matrices/analysis.hpp"
#include "preconditioners/maxwell/edge_space.hpp"

namespace vpgcr {

struct Elements {
  std::optional<EdgeSpace> edges{};
  Notes notes{};
  std::vector<std::string> recovered{};
};

/// From what is given and, where that is allowed, from A. Throws if the input does not fit A.
template <class W>
Elements work_out_elements(Context& context, const MeasuredMatrix<W>& a, const EdgeInput& given);

/// What is known of the elements behind a matrix. It may be nothing, and is worked out when first asked for.
template <class W>
class Discretisation {
 public:
  /// `a` must outlive it.
  Discretisation(Context& context, const MeasuredMatrix<W>& a, EdgeInput given)
      : context_(context), a_(a), given_(std::move(given)) {
    if (auto found = given_.transfers.extract("prolongation")) prolongation_ = std::move(found.mapped());
  }

  /// Whether they were given, or have been recovered so far.
  [[nodiscard]] bool has_edges() const { return edges_ || given_.transfers.contains("gradient"); }

  /// Null without edges. Throws if the input does not fit A.
  const EdgeSpace* edges() const {
    if (!is_worked_out_) {
      Elements found = work_out_elements(context_, a_, given_);
      edges_ = std::move(found.edges);
      notes_ = std::move(found.notes);
      recovered_ = std::move(found.recovered);
      given_ = {};
      is_worked_out_ = true;
    }
    return edges_ ? &*edges_ : nullptr;
  }

  /// The caller's, or null.
  [[nodiscard]] const Csr<double>* prolongation() const { return prolongation_ ? &prolongation_ : nullptr; }

  /// On what has been worked out so far.
  [[nodiscard]] const Notes& notes() const { return notes_; }
  /// As Report::recovered.
  [[nodiscard]] const std::vector<std::string>& recovered() const { return recovered_; }

 private:
  Context& context_;
  const MeasuredMatrix<W>& a_;
  mutable EdgeInput given_;
  mutable bool is_worked_out_ = false;
  mutable std::optional<EdgeSpace> edges_;
  Csr<double> prolongation_;
  mutable Notes notes_;
  mutable std::vector<std::string> recovered_;
};

}  // namespace vpgcr
