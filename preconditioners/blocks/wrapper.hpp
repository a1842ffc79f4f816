#pragma once

#include "backend/work_vector.hpp"
#include "matrices/sliced_matrix.hpp"

namespace vpgcr {

/// An FP64 solve for more unknowns, around one for fewer. All vectors have a row for each row of A. The inner
/// solve ignores the rows that are not its own, and returns zeros in them.
template <class W>
class Wrapper : public Operator<W> {
 public:
  void set_tolerance(double tolerance) override { inner_->set_tolerance(tolerance); }
  /// A null vector of the field need not be one of A.
  [[nodiscard]] InnerOutcome outcome() const override { return {.steps = inner_->outcome().steps}; }

 protected:
  Wrapper(Context& context, Index rows, OperatorPtr<W> inner)
      : context_(context), rows_(rows), inner_(std::move(inner)) {}

  Context& context_;
  Index rows_;
  OperatorPtr<W> inner_;
};

/// One whose template `solve` serves packs too.
template <class W, class Derived>
class PackWrapper : public Wrapper<W> {
 public:
  void apply(const W* r, W* z) override { static_cast<Derived*>(this)->solve(r, z); }
  void apply(const Pack<W>* r, Pack<W>* z) override { static_cast<Derived*>(this)->solve(r, z); }

 private:
  friend Derived;
  PackWrapper(Context& context, Index rows, OperatorPtr<W> inner)
      : Wrapper<W>(context, rows, std::move(inner)) {}
  bool prepare_packs(bool /*wanted*/) override { return true; }
};

}  // namespace vpgcr
