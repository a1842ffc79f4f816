#include "preconditioners/blocks/penalty.hpp"

#include "matrices/graph.hpp"
#include "preconditioners/blocks/penalty_kernels.hpp"
#include "preconditioners/blocks/wrapper.hpp"

namespace vpgcr {
namespace {

/// The penalty over the diagonal of F. More brings the Schur complement closer to -1 / w, but slows the
/// smoother where two surfaces are tied together.
constexpr double penalty_strength = 3;

template <class W>
class Penalty final : public PackWrapper<W, Penalty<W>> {
  using Wrapper<W>::context_, Wrapper<W>::rows_, Wrapper<W>::inner_;

 public:
  Penalty(Context& context, const Csr<W>& a, const Roles& roles, const Buffer<W>& weights,
          OperatorPtr<W> inner)
      : PackWrapper<W, Penalty>(context, a.rows(), std::move(inner)),
        weights_(weights.clone()),
        forces_(context, roles.block(context, a, role::field, role::multiplier), {}),
        constraints_(context, roles.block(context, a, role::multiplier, role::field), {}),
        weighted_(context, rows_),
        source_(context, rows_),
        field_(context, rows_) {
    this->label = LevelReport{"constraints: penalty", roles.multipliers, roles.multipliers, Precision::fp64};
  }

  template <class V>
  void solve(const V* r, V* z) {
    V* weighted = weighted_.template as<V>();
    V* source = source_.template as<V>();
    V* field = field_.template as<V>();
    launch(context_, rows_, ScaleAdd<V>{weighted, 1, r, weights_.data()});
    forces_.multiply(weighted, Combine<V>{.out = source, .v = r});
    inner_->apply(source, field);
    constraints_.multiply(
        field, Combine<V>{.out = z, .weights = weights_.data(), .beta = -1, .u = weighted, .v = field});
  }

 private:
  std::vector<Part*> children() override {
    return {inner_.get(), &forces_, &constraints_, &weighted_, &source_, &field_};
  }

  Buffer<W> weights_;
  SlicedMatrix<W> forces_;
  SlicedMatrix<W> constraints_;
  WorkVector<W> weighted_;
  WorkVector<W> source_;
  WorkVector<W> field_;
};

}  // namespace

template <class W>
Buffer<W> penalty_weights(Context& context, const Csr<W>& a, const Roles& roles) {
  Buffer<W> weights(context, a.rows());
  launch(context, a.rows(),
         WeighMultipliers<W>{a.ref(), roles.of_rows.data(), penalty_strength, weights.data()});
  return weights;
}

template <class W>
Csr<W> penalised_field(Context& context, const Csr<W>& a, const Roles& roles, const Buffer<W>& weights) {
  // The pattern is that of [F B] [I; C].
  const PatternPtr identity = indicator(context, {roles.selection(context, role::field), a.rows()}).pattern;
  const Csr<W> right = join_rows(context, Csr<W>{identity, Buffer<W>::zeros(context, identity->entries())},
                                 roles.block(context, a, role::multiplier, role::field), 0);
  const PatternPtr pattern = product_pattern(
      context, *roles.block(context, a, role::field, role::field | role::multiplier).pattern, *right.pattern);
  const Csr<W> forces = roles.block(context, a, role::field, role::multiplier);
  Buffer<W> values(context, pattern->entries());
  launch(context, values.count(),
         AddPenalty<W>{a.ref(), forces.ref(), weights.data(), row_of_each_entry(context, *pattern).data(),
                       pattern->indices.data(), values.data()});
  return {pattern, std::move(values)};
}

template <class W>
OperatorPtr<W> with_penalty(Context& context, const Csr<W>& a, const Roles& roles, const Buffer<W>& weights,
                            OperatorPtr<W> inner) {
  return std::make_shared<Penalty<W>>(context, a, roles, weights, std::move(inner));
}

#define VPGCR_INSTANTIATE(W)                                                                    \
  template Buffer<W> penalty_weights(Context&, const Csr<W>&, const Roles&);                    \
  template Csr<W> penalised_field(Context&, const Csr<W>&, const Roles&, const Buffer<W>&);     \
  template OperatorPtr<W> with_penalty(Context&, const Csr<W>&, const Roles&, const Buffer<W>&, \
                                       OperatorPtr<W>);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
