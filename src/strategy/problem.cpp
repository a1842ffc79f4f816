#include "strategy/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "matrices/graph.hpp"
#include "preconditioners/maxwell/vertex_coordinates.hpp"

namespace vpgcr {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw Error(ErrorCode::invalid_input, message); }

constexpr std::string_view preconditioner_name = "the preconditioner matrix";

template <class V>
GivenMatrix<Internal<V>> upload_beside(Context& context, const std::optional<SparseView<V>>& matrix,
                                       std::string_view name, std::int64_t rows) {
  if (!matrix) return {};
  if (matrix->rows != rows) refuse(fmt::format("{} has {} rows, but A has {}", name, matrix->rows, rows));
  return upload_matrix(context, *matrix, name);
}

Buffer<double> upload_coordinates(Context& context, const DenseView<double>& xyz, Index nodes) {
  if (xyz.rows < 1 || xyz.rows > nodes || xyz.columns < 2 || xyz.columns > 3) {
    refuse(fmt::format(
        "the coordinates are {} x {}, but the gradient has {} columns, so they must be {} x 2 or {} x 3",
        xyz.rows, xyz.columns, nodes, nodes, nodes));
  }
  if (xyz.values.size() != std::size_t{1} * xyz.rows * xyz.columns) {
    refuse(fmt::format("the coordinates are {} x {}, but have {} values", xyz.rows, xyz.columns,
                       xyz.values.size()));
  }
  return Buffer<double>::from_caller(context, xyz.values);
}

Csr<double> prepare_transfer(Context& context, GivenMatrix<double> given, std::string_view name,
                             const Buffer<Index>& order) {
  const Csr<double> stored = make_canonical(context, std::move(given), name);
  // Some packages interpolate numerically, and store the rounding errors where the exact matrix has zeros.
  const double noise = 1e-12 * measure(context, stored.entries(), Inspect<double>{stored.values.data()})[0];
  Csr<double> transfer = drop_zeros(context, stored, noise);
  if (transfer.entries() == 0) refuse(fmt::format("{} has no entries", name));
  if (order.empty()) return transfer;
  return extract(context, transfer, {transfer.rows(), order.data(), transfer.columns(), nullptr});
}

bool has_use_for_a_gradient(const Options& options) {
  if (options.recover == Permission::never) return false;
  const bool is_stationary =
      options.inner_solver == InnerSolver::jor || options.inner_solver == InnerSolver::sor;
  const Preconditioner named = options.preconditioner;
  return options.project_source || (named == Preconditioner::automatic && !is_stationary) ||
         named == Preconditioner::ams || named == Preconditioner::pmg || named == Preconditioner::direct;
}

}  // namespace

template <class Scalar>
Upload<Internal<Scalar>> upload(Context& context, const SparseView<Scalar>& a,
                                const Auxiliary<Scalar>& auxiliary) {
  if (a.rows != a.columns) refuse(fmt::format("A is {} x {}; it must be square", a.rows, a.columns));
  if (!auxiliary.gradient && (auxiliary.coordinates || auxiliary.interpolation)) {
    refuse("coordinates or an interpolation are of use only together with the gradient");
  }
  if (auxiliary.preconditioner_matrix && auxiliary.preconditioner_matrix->columns != a.columns) {
    refuse(fmt::format("{} has {} columns, but A has {}", preconditioner_name,
                       auxiliary.preconditioner_matrix->columns, a.columns));
  }
  Upload<Internal<Scalar>> input{upload_matrix(context, a, "A")};
  input.preconditioner_matrix =
      upload_beside(context, auxiliary.preconditioner_matrix, preconditioner_name, a.rows);
  for (const TransferInfo<Scalar>& transfer : transfer_table<Scalar>) {
    if (const auto& given = auxiliary.*transfer.member)
      input.transfers[transfer.name] =
          upload_beside(context, given, fmt::format("the {}", transfer.name), a.rows);
  }
  if (auxiliary.coordinates && !auxiliary.interpolation) {
    input.coordinates =
        upload_coordinates(context, *auxiliary.coordinates, static_cast<Index>(auxiliary.gradient->columns));
    input.located_nodes = static_cast<Index>(auxiliary.coordinates->rows);
  }
  return input;
}

template <class W>
Problem<W>::Problem(Context& context, Upload<W> input, const Options& options)
    : context_(context),
      storage_(options.storage),
      a_map_(context, input.a.arrays.pattern, input.a.compressed, "A", storage_) {
  order = locality_order(context, a_map_.pattern());
  a_map_.renumber(context, order);
  a = analyse(context, a_map_.matrix_of(context, std::move(input.a.arrays.values)));

  if (GivenMatrix<W>& given = input.preconditioner_matrix) {
    preconditioner_map_.emplace(context, given.arrays.pattern, given.compressed, preconditioner_name,
                                storage_);
    preconditioner_map_->renumber(context, order);
    preconditioner_matrix =
        analyse(context, preconditioner_map_->matrix_of(context, std::move(given.arrays.values)));
    match_scale(context, *preconditioner_matrix, a.scaling);
  }
  EdgeInput given{.coordinates = std::move(input.coordinates),
                  .dimension = options.dimension,
                  .may_recover = has_use_for_a_gradient(options)};
  for (auto& [name, transfer] : input.transfers)
    given.transfers[name] =
        prepare_transfer(context, std::move(transfer), fmt::format("the {}", name), order);
  if (!given.coordinates.empty())
    check_dense(context, given.coordinates, input.located_nodes, "the array of coordinates");
  use_vertex_coordinates(context, a.csr, input.located_nodes, given);
  discretisation.emplace(context, a, std::move(given));
  regions = find_regions(context, a, is_of_edges());
}

template <class W>
std::optional<EntryMap> Problem<W>::remap(const GivenMatrix<W>& given, const EntryMap& old,
                                          std::string_view name) const {
  if (!given || old.starts_from(context_, *given.arrays.pattern, given.compressed)) return std::nullopt;
  if (given.arrays.rows() != rows()) {
    refuse(fmt::format("update was given {0} x {0} for {1}, which is {2} x {2}; call compute for a new size",
                       given.arrays.rows(), name, rows()));
  }
  EntryMap map(context_, given.arrays.pattern, given.compressed, name, storage_);
  map.renumber(context_, order);
  if (!map.adopt_if_equal(context_, old.pattern())) {
    refuse(fmt::format(
        "update needs {} on the pattern that compute was given, but the {} entries are not in the "
        "places of those {}; store zeros explicitly, or call compute",
        name, map.pattern()->entries(), old.pattern()->entries()));
  }
  return map;
}

template <class W>
void Problem<W>::update(Upload<W> input) {
  std::optional<EntryMap> new_a_map = remap(input.a, a_map_, "A");
  MeasuredMatrix<W> new_a = analyse(
      context_, (new_a_map ? *new_a_map : a_map_).matrix_of(context_, std::move(input.a.arrays.values)),
      &a.traits);
  Regions new_regions = find_regions(context_, new_a, discretisation->has_edges() || new_a.traits.edge_like);
  if (GivenMatrix<W>& given = input.preconditioner_matrix) {
    if (!preconditioner_map_) refuse("update was given a preconditioner matrix, but compute was not");
    std::optional<EntryMap> map = remap(given, *preconditioner_map_, preconditioner_name);
    preconditioner_matrix = analyse(
        context_, (map ? *map : *preconditioner_map_).matrix_of(context_, std::move(given.arrays.values)));
    if (map) preconditioner_map_ = std::move(map);
  }
  if (new_a_map) a_map_ = std::move(*new_a_map);
  a = std::move(new_a);
  regions = std::move(new_regions);
  if (preconditioner_matrix) match_scale(context_, *preconditioner_matrix, a.scaling);
}

template <class W>
Notes Problem<W>::notes() const {
  Notes notes;
  if (!order.empty())
    notes.push_back(
        info("renumbered", "The unknowns were renumbered, since neighbours were far apart in memory."));
  if (a.traits.one_triangle) {
    notes.push_back(warning("triangular",
                            "A is triangular, and is solved as it stands. If it is one triangle of a "
                            "symmetric matrix, say so with `storage=upper` or `storage=lower`."));
  }
  if (a.traits.empty_rows > 0) {
    Buffer<Index> empty = empty_rows(context_, a.scaling);
    if (!order.empty()) empty = gathered(context_, order.data(), empty);
    std::vector<Index> listed = empty.to_host();
    std::sort(listed.begin(), listed.end());
    if (listed.size() > 5) listed.erase(listed.begin() + 5, listed.end());
    for (Index& row : listed) ++row;
    notes.push_back(warning(
        "empty_rows",
        fmt::format("A is singular, with {} empty rows ({}{}, counting from 1). b must be zero there.",
                    a.traits.empty_rows, fmt::join(listed, ", "), a.traits.empty_rows > 5 ? ", ..." : "")));
  }
  return notes;
}

template Upload<double> upload(Context&, const SparseView<double>&, const Auxiliary<double>&);
template Upload<ComplexDouble> upload(Context&, const SparseView<std::complex<double>>&,
                                      const Auxiliary<std::complex<double>>&);
template class Problem<double>;
template class Problem<ComplexDouble>;

}  // namespace vpgcr
