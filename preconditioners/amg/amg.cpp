#include "preconditioners/amg/amg.hpp"

#include "preconditioners/amg/aggregation.hpp"
#include "preconditioners/amg/level.hpp"
#include "preconditioners/block_inverse.hpp"

namespace vpgcr {
namespace {

/// Inverting the coarsest level costs the cube of its size, which is kept in proportion to the rest of
/// set-up.
Index coarsest_rows(Index finest_entries, const AmgSettings& settings) {
  const double size = std::cbrt(1.0 * finest_entries / settings.systems);
  const double each =
      settings.may_be_wave ? std::clamp(6 * size, 400.0, 1000.0) : std::clamp(2 * size, 150.0, 400.0);
  return settings.systems * static_cast<Index>(each);
}

template <class T>
OperatorPtr<T> coarsest_solve(Context& context, const Csr<Wide<T>>& a, const Scaling<Wide<T>>& scaling,
                              int systems, Structure& structure) {
  const Partition& blocks = structure.keep("components", [&] {
    return systems > 1 ? connected_components(context, *a.pattern)
                       : Partition{Buffer<Index>::zeros(context, a.rows()), 1};
  });
  return invert_blocks<T>(context, a, scaling, blocks, structure.part("inverse"));
}

template <class T>
Multigrid<T> build_levels(Context& context, const Csr<Wide<T>>& a, const Scaling<Wide<T>>& scaling,
                          const AmgSettings& settings, Index coarsest, Structure& structure) {
  using W = Wide<T>;
  const LevelMatrix<T> matrix = pack_level<T>(context, a, scaling, settings.precision, true);
  if (a.rows() <= coarsest)
    return {matrix.packed, coarsest_solve<T>(context, a, scaling, settings.systems, structure)};

  const auto level =
      std::make_shared<Level<T>>(context, a, scaling, matrix, settings.blocks, structure.part("smoother"));
  const Partition& aggregates = structure.keep("aggregates", [&] { return aggregate(context, a, scaling); });
  if (aggregates.count == 0 || aggregates.count > 0.8 * a.rows()) return {matrix.packed, level};

  const Csr<double> prolongator = smoothed_prolongator(
      context, a, aggregates, jacobi_radius(context, scaling, matrix, structure.part("smoother")), structure);
  const Csr<double> restrictor =
      structure.keep("P'", [&] { return transposition(context, *prolongator.pattern); })
          .of(context, prolongator);
  const Csr<W> coarse =
      structure.product("P'A P", context, restrictor, structure.product("A P", context, a, prolongator));
  const Scaling<W> coarse_scaling(context, coarse);
  const AmgSettings coarse_settings{settings.precision, settings.transfer_precision, settings.systems};
  level->attach(
      {prolongator, restrictor, scaling, coarse_scaling, settings.transfer_precision,
       build_levels<T>(context, coarse, coarse_scaling, coarse_settings, coarsest, structure.part("coarse"))
           .cycle});
  return {matrix.packed, level};
}

}  // namespace

template <class T>
Multigrid<T> make_amg(Context& context, const Csr<Wide<T>>& a, const Scaling<Wide<T>>& scaling,
                      const AmgSettings& settings, Structure& structure) {
  return build_levels<T>(context, a, scaling, settings, coarsest_rows(a.entries(), settings), structure);
}

#define VPGCR_INSTANTIATE(T)                                                                \
  template Multigrid<T> make_amg<T>(Context&, const Csr<Wide<T>>&, const Scaling<Wide<T>>&, \
                                    const AmgSettings&, Structure&);
VPGCR_EACH_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr
