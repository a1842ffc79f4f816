#include "preconditioners/blocks/substitutions.hpp"

#include "preconditioners/blocks/wrapper.hpp"

namespace vpgcr {
namespace {

template <class W>
class FixedRows final : public PackWrapper<W, FixedRows<W>> {
  using Wrapper<W>::context_, Wrapper<W>::rows_, Wrapper<W>::inner_;

 public:
  FixedRows(Context& context, const Csr<W>& a, const Roles& roles, OperatorPtr<W> inner)
      : PackWrapper<W, FixedRows>(context, a.rows(), std::move(inner)),
        inverse_diagonal_(context, rows_),
        columns_(context, roles.block(context, a, ~role::fixed, role::fixed), {}),
        values_(context, rows_),
        source_(context, rows_) {
    launch(context, rows_, InvertFixedRows<W>{a.ref(), roles.of_rows.data(), inverse_diagonal_.data()});
  }

  template <class V>
  void solve(const V* r, V* z) {
    V* values = values_.template as<V>();
    V* source = source_.template as<V>();
    launch(context_, rows_, ScaleAdd<V>{values, 1, r, inverse_diagonal_.data()});
    columns_.multiply(values, Residual<V>{source, r});
    inner_->apply(source, z);
    launch(context_, rows_, ScaleAdd<V>{z, 1, values, nullptr, z});
  }

  [[nodiscard]] InnerOutcome outcome() const override { return inner_->outcome(); }

 private:
  std::vector<Part*> children() override { return {inner_.get(), &columns_, &values_, &source_}; }

  Buffer<W> inverse_diagonal_;
  SlicedMatrix<W> columns_;
  WorkVector<W> values_;
  WorkVector<W> source_;
};

template <class W>
class Scaled final : public PackWrapper<W, Scaled<W>> {
  using Wrapper<W>::context_, Wrapper<W>::rows_, Wrapper<W>::inner_;

 public:
  Scaled(Context& context, const HiddenScaling<W>& scaling, OperatorPtr<W> inner)
      : PackWrapper<W, Scaled>(context, std::max(scaling.rows.count(), scaling.columns.count()),
                               std::move(inner)),
        scaling_{scaling.rows.clone(), scaling.columns.clone()},
        source_(context, rows_) {}

  template <class V>
  void solve(const V* r, V* z) {
    V* source = source_.template as<V>();
    launch(context_, rows_, ScaleAdd<V>{source, 1, r, scaling_.rows.data()});
    inner_->apply(source, z);
    if (!scaling_.columns.empty()) launch(context_, rows_, ScaleAdd<V>{z, 1, z, scaling_.columns.data()});
  }

  [[nodiscard]] InnerOutcome outcome() const override { return inner_->outcome(); }

 private:
  std::vector<Part*> children() override { return {inner_.get(), &source_}; }

  HiddenScaling<W> scaling_;
  WorkVector<W> source_;
};

}  // namespace

template <class W>
OperatorPtr<W> with_fixed_rows(Context& context, const Csr<W>& a, const Roles& roles, OperatorPtr<W> inner) {
  return std::make_shared<FixedRows<W>>(context, a, roles, std::move(inner));
}

template <class W>
OperatorPtr<W> with_scaling(Context& context, const HiddenScaling<W>& scaling, OperatorPtr<W> inner) {
  return std::make_shared<Scaled<W>>(context, scaling, std::move(inner));
}

#define VPGCR_INSTANTIATE(W)                                                                      \
  template OperatorPtr<W> with_fixed_rows(Context&, const Csr<W>&, const Roles&, OperatorPtr<W>); \
  template OperatorPtr<W> with_scaling(Context&, const HiddenScaling<W>&, OperatorPtr<W>);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
