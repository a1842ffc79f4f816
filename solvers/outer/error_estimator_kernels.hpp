#pragma once

// Kernels that judge the error of x, region by region.

#include "matrices/regions_kernels.hpp"
#include "solvers/outer/residual_kernels.hpp"

namespace vpgcr {

/// A solution in two parts, x + unit e, where e solves A e = rhs. Without e, x itself does.
template <class W>
struct SplitSolution {
  const W* b;
  const W* x;
  const W* rhs = nullptr;
  const W* e = nullptr;
  double unit = 1;

  VPGCR_HD W at(Index i) const { return e ? x[i] + unit * e[i] : x[i]; }

  /// The size of the terms of one equation, and of its entries.
  VPGCR_HD void add_up(const CsrRef<W>& a, Index row, double& terms, double& entries) const {
    terms = magnitude(b[row]);
    entries = 0;
    for (Index f = a.begin(row), end = a.end(row), stride = sampling_stride(a, row); f < end; f += stride) {
      const double size = stride * magnitude(a.values[f]);
      terms += size * magnitude(at(a.indices[f]));
      entries += size;
    }
  }
};

/// The largest values in a component of the matrix graph.
struct ComponentSizes {
  double x;
  double scaled_x;  ///< In the units of the scaled matrix.
  double b;
};

struct SizeTables {
  const Index* regions;
  const Index* components;
  double* of_region;
  ComponentSizes* of_component;
  ComponentSizes* overall;

  /// A component without a source has no size of its own.
  VPGCR_HD const ComponentSizes& around(Index row) const {
    return of_component[components[row]].b > 0 ? of_component[components[row]] : *overall;
  }

  /// What the error of one unknown is relative to. `root` is that of its diagonal.
  VPGCR_HD double size_at(Index row, double root) const {
    // A field that has decayed by more than this is held to no relative accuracy.
    constexpr double decayed = 1e-8;
    const ComponentSizes& sizes = around(row);
    if (regions[row] < 0) return sizes.x;
    return larger(of_region[regions[row]], decayed * smaller(sizes.x, sizes.scaled_x / root));
  }
};

template <class W>
struct MeasureSizes {
  static constexpr bool walks_rows = true;
  RootedCsr<W> a;
  SplitSolution<W> solution;
  SizeTables tables;
  VPGCR_HD void operator()(Index row) const {
    double terms = 0;
    double entries = 0;
    solution.add_up(a, row, terms, entries);
    // The mean over the neighbours gives a size to an unknown that happens to be zero.
    const double size = larger(magnitude(solution.at(row)), entries > 0 ? 0.5 * terms / entries : 0);
    const Index region = tables.regions[row];
    if (region >= 0) atomic_raise(tables.of_region + region, size);
    for (int overall = 0; overall < 2; ++overall) {
      ComponentSizes* sizes = overall ? tables.overall : tables.of_component + tables.components[row];
      atomic_raise(&sizes->x, size);
      atomic_raise(&sizes->b, magnitude(solution.b[row]));
      if (region >= 0) atomic_raise(&sizes->scaled_x, a.roots[row] * size);
    }
  }
};

/// How much a residual can understate the error, through a mode that the inner solve may not see.
struct Amplification {
  double per_diagonal;  ///< Times a row's diagonal.
  double least;
  double most;
  double smallest_root;  ///< Of the diagonal.
};

/// Returns, each relative to the size of x in its region: the largest entry of `change`; the largest
/// residual, as the change in x that it stands for; and that times the amplification.
template <class W>
struct JudgeRows {
  static constexpr bool walks_rows = true;
  RootedCsr<W> a;
  SplitSolution<W> solution;
  const W* change;
  SizeTables tables;
  Amplification amplification;

  VPGCR_HD static double share(double part, double whole) {
    return part == 0 ? 0 : part / larger(part, whole);
  }

  VPGCR_HD Maxima<3> operator()(Index row) const {
    const double root = a.roots[row];
    if (root == 0) return {};
    const double size = tables.size_at(row, root);
    double terms = 0;
    double entries = 0;
    solution.add_up(a, row, terms, entries);
    const W residual = solution.e ? RowResidual<W>(a, solution.rhs, solution.e, row).exact
                                  : RowResidual<W>(a, solution.b, solution.x, row).exact;
    const double unmet = solution.unit * magnitude(residual);
    const auto unmet_share = [&](double of_size) {
      return share(unmet, larger(terms, a.diagonal(row) * of_size));
    };
    const double changed = change ? share(solution.unit * magnitude(change[row]), size) : 0;
    if (tables.regions[row] < 0) return {changed, unmet_share(size), 0};

    // A conductor near zero volts is judged against the voltages around it, as far as units cannot explain
    // it.
    const double wider_size = larger(size, tables.around(row).x * amplification.smallest_root / root);
    const double factor = smaller(larger(amplification.per_diagonal * a.diagonal(row), amplification.least),
                                  amplification.most);
    return {changed, unmet_share(size), factor * unmet_share(wider_size)};
  }
};

/// The weights under which a residual is what JudgeRows makes of it, if no region's x counts as less than
/// `least_share` of the largest.
template <class W>
struct WeighRows {
  static constexpr bool walks_rows = true;
  RootedCsr<W> a;
  SplitSolution<W> solution;
  SizeTables tables;
  double least_share;
  double* weights;
  VPGCR_HD void operator()(Index row) const {
    weights[row] = 0;
    if (a.roots[row] == 0) return;
    double terms = 0;
    double entries = 0;
    solution.add_up(a, row, terms, entries);
    const double size = larger(tables.size_at(row, a.roots[row]), least_share * tables.overall->x);
    if (const double scale = larger(terms, a.diagonal(row) * size); scale > 1e-300) weights[row] = 1 / scale;
  }
};

template <class W>
struct LargestOfTwo {
  const W* first;
  const W* second;
  VPGCR_HD Maxima<2> operator()(Index i) const { return {magnitude(first[i]), magnitude(second[i])}; }
};

/// r = b - A x, free of rounding errors. Returns the largest weighted entry.
template <class W>
struct ExactResidual {
  static constexpr bool walks_rows = true;
  CsrRef<W> a;
  const double* weights;
  const Index* regions;
  const W* b;
  const W* x;
  W* r;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    const W exact = RowResidual<W>(a, b, x, row).exact;
    // The last bit of a penalty's unknown would drown all other rows.
    const bool is_noise = regions[row] < 0 && magnitude(exact) <= 16 * unit_roundoff * magnitude(b[row]);
    r[row] = is_noise ? W{} : exact;
    return {weights[row] * magnitude(r[row])};
  }
};

/// A Jacobi step on the anchored rows alone.
template <class W>
struct RelaxAnchors {
  CsrRef<W> a;
  const Index* regions;
  const W* r;
  W* x;
  VPGCR_HD void operator()(Index i) const {
    if (regions[i] < 0 && !is_zero(a.at(i, i))) x[i] += r[i] / a.at(i, i);
  }
};

}  // namespace vpgcr
