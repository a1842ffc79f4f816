// A gradient can meet any constraint, and the multipliers any divergence of the source, by a nodal solve
// each:
//
//   u += G (C G)^-1 (g - C u)
//   p += (G'B)^-1 G' (f - F u - B p)
//
// One such pair of steps leaves the solve for F a source without divergence, and a second takes out the
// gradient that it returns. Without conductors, F G = 0, and this is exact if the three solves are.

#include "preconditioners/blocks/gauge.hpp"

#include "matrices/analysis_kernels.hpp"
#include "matrices/graph.hpp"
#include "preconditioners/blocks/gauge_kernels.hpp"
#include "preconditioners/blocks/wrapper.hpp"

namespace vpgcr {
namespace {

template <class W>
class GaugeSteps final : public PackWrapper<W, GaugeSteps<W>> {
  using Wrapper<W>::context_, Wrapper<W>::rows_, Wrapper<W>::inner_;

 public:
  GaugeSteps(Context& context, const Csr<W>& a, const Roles& roles, const Gauge<W>& gauge,
             OperatorPtr<W> nodal, OperatorPtr<W> inner)
      : PackWrapper<W, GaugeSteps>(context, a.rows(), std::move(inner)),
        nodal_(std::move(nodal)),
        row_factors_(gauge.row_factors.clone()),
        column_factors_(gauge.column_factors.clone()),
        gradient_(context, gauge.gradient, {}),
        divergence_(context, gauge.divergence, {}),
        residual_(context, rows_),
        correction_(context, rows_),
        nodal_source_(context, roles.multipliers),
        nodal_solution_(context, roles.multipliers) {
    const Csr<double> spread =
        indicator(context, {roles.subset(context, role::multiplier).places, roles.multipliers});
    spread_ = to_sliced<W>(context, spread);
    pick_ = to_sliced<W>(context, transpose(context, spread));
    const Csr<W> saddle =
        roles.block(context, a, role::field | role::multiplier, role::field | role::multiplier);
    saddle_ = to_sliced<W>(context, saddle);
    on_gradients_ = to_sliced<W>(context, multiply(context, saddle, gauge.gradient));
    forces_ = to_sliced<W>(context, multiply(context, saddle, spread));
    this->label = LevelReport{"constraints: gauge", roles.multipliers, saddle.entries(), Precision::fp64};
  }

  template <class V>
  void solve(const V* r, V* z) {
    V* residual = residual_.template as<V>();
    V* correction = correction_.template as<V>();
    const V* nodal = nodal_solution_.template as<V>();
    meet_constraints(r, residual);
    gradient_.apply(nodal, z);
    meet_divergence(residual, z);
    forces_->multiply(nodal, Residual<V>{residual, residual});

    inner_->apply(residual, correction);
    launch(context_, rows_, ScaleAdd<V>{z, 1, correction, nullptr, z});
    saddle_->multiply(correction, Residual<V>{residual, residual});

    meet_constraints(residual, residual);
    gradient_.multiply(nodal, Combine<V>{.out = z, .v = z});
    meet_divergence(residual, z);
  }

 private:
  /// Leaves the potential in the nodal solution.
  template <class V>
  void meet_constraints(const V* before, V* after) {
    V* source = nodal_source_.template as<V>();
    V* potential = nodal_solution_.template as<V>();
    pick_->multiply(before, Combine<V>{.out = source, .weights = row_factors_.data()});
    nodal_->apply(source, potential);
    on_gradients_->multiply(potential, Residual<V>{after, before});
  }

  /// Leaves what it has added to the multipliers in the nodal solution.
  template <class V>
  void meet_divergence(const V* residual, V* z) {
    V* source = nodal_source_.template as<V>();
    V* change = nodal_solution_.template as<V>();
    divergence_.apply(residual, source);
    nodal_->apply(source, change);
    launch(context_, column_factors_.count(), ScaleAdd<V>{change, 1, change, column_factors_.data()});
    spread_->multiply(change, Combine<V>{.out = z, .v = z});
  }

  std::vector<Part*> children() override {
    return {inner_.get(), nodal_.get(),   &gradient_,          &divergence_,  spread_.get(),
            pick_.get(),  saddle_.get(),  on_gradients_.get(), forces_.get(), &residual_,
            &correction_, &nodal_source_, &nodal_solution_};
  }

  OperatorPtr<W> nodal_;
  Buffer<W> row_factors_;
  Buffer<W> column_factors_;
  SlicedMatrix<W> gradient_;
  SlicedMatrix<W> divergence_;
  MatrixPtr<W> spread_;  ///< From the multipliers to their rows of A.
  MatrixPtr<W> pick_;
  MatrixPtr<W> saddle_;
  MatrixPtr<W> on_gradients_;  ///< [F G; C G]
  MatrixPtr<W> forces_;        ///< B
  WorkVector<W> residual_;
  WorkVector<W> correction_;
  WorkVector<W> nodal_source_;
  WorkVector<W> nodal_solution_;
};

/// The gradients of the multipliers' nodes, with what makes them null vectors of F where it has a V.
template <class W>
Csr<W> gradients_with_potentials(Context& context, const Csr<W>& field, const Transfer& gradient,
                                 const Selection& own_nodes) {
  const Index rows = field.rows();
  const Csr<double> own =
      sorted_extraction(context, *gradient.forward.pattern, own_nodes).of(context, gradient.forward);
  Csr<W> of_edges{own.pattern, Buffer<W>(context, own.entries())};
  launch(context, own.entries(), Convert<double, W>{of_edges.values.data(), own.values.data()});
  const Csr<W> product = multiply(context, field, gradient.forward);
  Partition ties{Buffer<Index>(context, rows), product.columns()};
  Buffer<W> changes(context, rows);
  const TiePotentials<W> tie{field.ref(),         product.ref(),      gradient.forward.pattern->ref(),
                             gradient.back.ref(), ties.labels.data(), changes.data()};
  if (measure(context, rows, tie)[0] == 0) return of_edges;
  const PatternPtr pattern = extraction(context, *indicator(context, ties).pattern, own_nodes).pattern;
  const Csr<W> of_potentials{pattern,
                             gathered(context, changes.data(), row_of_each_entry(context, *pattern))};
  return join_rows(context, of_edges, of_potentials, 0);
}

/// Scales the rows of C G, and returns the factors. A recovered G is not exact enough to give a symmetric
/// matrix, and the rows then get only their signs.
template <class W>
Buffer<W> scale_to_a_laplacian(Context& context, MeasuredMatrix<W>& product) {
  Buffer<W> factors = symmetrise_rows(context, product, product).rows;
  if (!factors.empty()) return factors;
  if (product.traits.symmetric || product.scaling.phases.empty())
    return filled(context, product.csr.rows(), from_parts<W>(1));
  factors = product.scaling.phases.clone();
  product = scaled_by<W>(context, product, factors.data(), nullptr);
  return factors;
}

}  // namespace

template <class W>
std::optional<Gauge<W>> find_gauge(Context& context, const Csr<W>& a, const MeasuredMatrix<W>& field,
                                   const Roles& roles, const Transfer& gradient) {
  const Csr<double>& edges_of_node = gradient.back;
  const auto phase = context.phase("structure");
  const Index count = roles.multipliers;
  Gauge<W> gauge{roles.subset(context, role::multiplier).members};
  const Csr<W> constraints =
      extract(context, a,
              {count, gauge.multipliers.data(), a.columns(), roles.selection(context, role::field).data()});
  const Csr<W> product = multiply(context, constraints, gradient.forward);
  Buffer<Index> nodes(context, count);
  Buffer<Index> owners = filled(context, edges_of_node.rows(), count);
  const MatchNodes<W> match{constraints.ref(), product.ref(), edges_of_node.pattern->ref(), nodes.data(),
                            owners.data()};
  if (measure(context, count, match)[0] > 0 ||
      measure(context, owners.count(), SettleOwners{count, owners.data()})[0] < count)
    return std::nullopt;

  const Selection own_nodes{a.rows(), nullptr, count, owners.data()};
  gauge.gradient = gradients_with_potentials(context, field.csr, gradient, own_nodes);
  gauge.divergence = transpose(
      context, field.traits.symmetric
                   ? gauge.gradient.clone()
                   : gradients_with_potentials(context, transpose(context, field.csr), gradient, own_nodes));
  gauge.laplacian =
      analyse(context, sorted_extraction(context, *product.pattern, {count, nullptr, count, owners.data()})
                           .of(context, product));
  gauge.row_factors = scale_to_a_laplacian(context, gauge.laplacian);
  gauge.column_factors = Buffer<W>(context, count);
  const CompareDiagonals<W> compare{
      a.ref(),      gauge.laplacian.csr.ref(),  edges_of_node.ref(), gauge.multipliers.data(),
      nodes.data(), gauge.column_factors.data()};
  const MatrixTraits& traits = gauge.laplacian.traits;
  if (!(traits.symmetric || traits.nodal) || measure(context, count, compare)[0] > 0) return std::nullopt;
  return gauge;
}

template <class W>
OperatorPtr<W> with_gauge(Context& context, const Csr<W>& a, const Roles& roles, const Gauge<W>& gauge,
                          OperatorPtr<W> nodal, OperatorPtr<W> inner) {
  return std::make_shared<GaugeSteps<W>>(context, a, roles, gauge, std::move(nodal), std::move(inner));
}

#define VPGCR_INSTANTIATE(W)                                                                                 \
  template std::optional<Gauge<W>> find_gauge(Context&, const Csr<W>&, const MeasuredMatrix<W>&,             \
                                              const Roles&, const Transfer&);                                \
  template OperatorPtr<W> with_gauge(Context&, const Csr<W>&, const Roles&, const Gauge<W>&, OperatorPtr<W>, \
                                     OperatorPtr<W>);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
