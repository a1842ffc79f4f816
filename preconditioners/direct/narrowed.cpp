#include "preconditioners/direct/narrowed.hpp"

#include "matrices/analysis_kernels.hpp"

namespace vpgcr {
namespace {

template <class W>
class Narrowed final : public Operator<W> {
  using T = Like<W, float>;

 public:
  Narrowed(Context& context, Index rows, OperatorPtr<T> solve)
      : context_(context), solve_(std::move(solve)), rhs_(context, rows), solution_(context, rows) {
    this->label = std::exchange(solve_->label, std::nullopt);
  }

  void apply(const W* in, W* out) override {
    launch(context_, rhs_.count(), Convert<W, T>{rhs_.data(), in});
    solve_->apply(rhs_.data(), solution_.data());
    launch(context_, rhs_.count(), Convert<T, W>{out, solution_.data()});
  }

 private:
  std::vector<Part*> children() override { return {solve_.get()}; }

  Context& context_;
  OperatorPtr<T> solve_;
  Buffer<T> rhs_;
  Buffer<T> solution_;
};

struct NarrowedBuilder {
  Recipe recipe;
  static constexpr std::string_view name = "narrowed";
  std::unique_ptr<Setup> part = recipe.start();

  template <class T>
  OperatorPtr<T> build(Subsystem<Wide<T>> system, SharedMatrix<T>& /*shared*/) {
    system.precision = Precision::fp32;
    SharedMatrix<Like<T, float>> unshared;
    auto solve = build_solve(*part, system, unshared);
    if constexpr (std::is_same_v<T, Wide<T>>) {
      return std::make_shared<Narrowed<T>>(system.context, system.a.rows(), std::move(solve));
    } else {
      return solve;
    }
  }
};

}  // namespace

Recipe narrowed(const Recipe& part) { return recipe_of<NarrowedBuilder>(part); }

}  // namespace vpgcr
