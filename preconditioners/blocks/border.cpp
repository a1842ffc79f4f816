// For A = [F B; C D] and an inner solve M for F, with Z = M B and S = D - C Z:
//
//   y = M f;   v = S^-1 (g - C y);   u = y - Z v
//
// That is the exact inverse of A with M^-1 in the place of F, so the border's rows are met after each step.

#include "preconditioners/blocks/border.hpp"

#include "preconditioners/blocks/border_kernels.hpp"
#include "preconditioners/blocks/small_inverse.hpp"
#include "preconditioners/blocks/wrapper.hpp"

namespace vpgcr {
namespace {

/// Reading more columns of Z takes longer than a second inner solve, which gives Z v too.
constexpr std::size_t most_stored_columns = 64;

template <class W>
class Border final : public Wrapper<W> {
  using Wrapper<W>::context_, Wrapper<W>::rows_, Wrapper<W>::inner_;

 public:
  Border(Context& context, const Csr<W>& a, const Roles& roles, OperatorPtr<W> inner)
      : Wrapper<W>(context, a.rows(), std::move(inner)), source_(context, rows_) {
    Subset border = roles.subset(context, role::border);
    members_ = std::move(border.members);
    const Index size = members_.count();
    border_rows_ = to_sliced<W>(context, extract(context, a, {size, members_.data(), rows_, nullptr}));
    const Buffer<Index> inner_rows = roles.selection(context, role::field | role::multiplier);
    const Csr<W> couplings =
        drop_zeros(context, extract(context, a, {rows_, inner_rows.data(), size, border.places.data()}));
    product_ = Buffer<W>(context, size);
    values_ = Buffer<W>(context, size);
    form_schur_complement(couplings);
    this->label = LevelReport{"border: Schur complement", size, std::int64_t{size} * size, Precision::fp64};
  }

  void apply(const W* r, W* z) override {
    const Index size = members_.count();
    inner_->apply(r, z);
    border_rows_->apply(z, product_.data());
    launch(context_, size,
           SolveBorder<W>{inverse_.data(), members_.data(), size, r, product_.data(), values_.data()});
    if (couplings_) {
      couplings_->multiply(values_.data(), Residual<W>{source_.data(), r});
      inner_->apply(source_.data(), z);
    } else {
      launch(context_, rows_,
             SubtractResponses<W>{responses_.data(), coupled_.data(), coupled_.count(), rows_, values_.data(),
                                  z});
    }
    launch(context_, size, Scatter<W>{z, values_.data(), members_.data()});
  }

 private:
  std::vector<Part*> children() override { return {inner_.get(), border_rows_.get(), couplings_.get()}; }
  [[nodiscard]] std::size_t own_bytes() const override {
    return responses_.bytes() + source_.bytes() + inverse_.bytes();
  }

  /// Column j of S is the border's rows times (-M B e_j, e_j).
  void form_schur_complement(const Csr<W>& couplings) {
    const Index size = members_.count();
    const Csr<W> columns = transpose(context_, couplings);
    const std::vector<Index> offsets = columns.pattern->offsets.to_host();
    std::vector<Index> coupled;
    for (Index j = 0; j < size; ++j) {
      if (offsets[j + 1] > offsets[j]) coupled.push_back(j);
    }
    const std::size_t stored = coupled.size() * rows_;
    if (coupled.size() <= most_stored_columns && context_.has_room_for(4 * stored * sizeof(W))) {
      responses_ = Buffer<W>(context_, stored);
      coupled_ = Buffer<Index>::from_host(context_, coupled);
    } else {
      couplings_ = to_sliced<W>(context_, couplings);
    }
    Buffer<W> schur(context_, std::size_t{1} * size * size);
    Buffer<W> response(context_, rows_);
    for (Index j = 0, next = 0; j < size; ++j) {
      context_.stop.checkpoint();
      if (const Index first = offsets[j], count = offsets[j + 1] - first; count > 0) {
        source_.zero();
        launch(context_, count,
               Scatter<W>{source_.data(), columns.values.data() + first,
                          columns.pattern->indices.data() + first});
        inner_->apply(source_.data(), response.data());
        if (!couplings_)
          context_.copy(responses_.data() + std::size_t{1} * rows_ * next++, response.data(),
                        response.bytes());
      } else {
        response.zero();
      }
      launch(context_, rows_, CompleteResponse<W>{members_.data() + j, response.data()});
      border_rows_->apply(response.data(), schur.data() + std::size_t{1} * size * j);
    }
    inverse_ = Buffer<W>::from_host(context_, small_inverse(schur.to_host(), size));
  }

  Buffer<Index> members_;
  MatrixPtr<W> border_rows_;  ///< [C D]
  Buffer<W> inverse_;
  // Either the columns of Z that are not zero, with their numbers, or else B.
  Buffer<W> responses_;
  Buffer<Index> coupled_;
  MatrixPtr<W> couplings_;
  Buffer<W> source_;
  Buffer<W> product_;
  Buffer<W> values_;
};

}  // namespace

template <class W>
OperatorPtr<W> with_border(Context& context, const Csr<W>& a, const Roles& roles, OperatorPtr<W> inner) {
  const auto phase = context.phase("border");
  return std::make_shared<Border<W>>(context, a, roles, std::move(inner));
}

#define VPGCR_INSTANTIATE(W) \
  template OperatorPtr<W> with_border(Context&, const Csr<W>&, const Roles&, OperatorPtr<W>);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
