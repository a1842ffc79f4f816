#include "strategy/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "matrices/graph.hpp"
#include "matrices/sliced_layout.hpp"
#include "preconditioners/maxwell/floquet.hpp"
#include "preconditioners/maxwell/vertex_coordinates.hpp"
#include "strategy/thresholds.hpp"

namespace vpgcr {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw Error(ErrorCode::invalid_input, message); }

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

template <class V>
Csr<V> prepare_transfer(Context& context, GivenMatrix<V> given, std::string_view name,
                        const Buffer<Index>& order) {
  const Csr<V> stored = make_canonical(context, std::move(given), name);
  // Some packages interpolate numerically, and store the rounding errors where the exact matrix has zeros.
  const double noise = 1e-12 * measure(context, stored.entries(), Inspect<V>{stored.values.data()})[0];
  Csr<V> transfer = drop_zeros(context, stored, noise);
  if (transfer.entries() == 0) refuse(fmt::format("{} has no entries", name));
  if (order.empty()) return transfer;
  return extract(context, transfer, {transfer.rows(), order.data(), transfer.columns(), nullptr});
}

/// One whose imaginary parts are zero counts as real.
void add_complex_transfer(Context& context, std::string_view name, Csr<ComplexDouble> transfer,
                          const Options& options, EdgeInput& given) {
  given.transfers[name] = real_parts(context, transfer);
  if (!has_imaginary_parts(context, transfer)) return;
  if (options.project_source && name == "gradient")
    throw Error(ErrorCode::invalid_option, "project_source needs a real gradient");
  given.complex_transfers[name] = std::move(transfer);
  given.may_recover = false;
}

bool has_use_for_a_gradient(const Options& options) {
  if (options.project_source) return options.recover != Permission::never;
  return may_seek_structure(options) && options.preconditioner != Preconditioner::amg;
}

/// With the rows of the other unknowns left empty.
EdgeInput of_the_field(Context& context, const EdgeInput& given, const Roles& roles) {
  EdgeInput own{.coordinates = given.coordinates.clone(),
                .dimension = given.dimension,
                .may_recover = given.may_recover};
  const Buffer<Index> rows = roles.of_rows.empty() ? Buffer<Index>() : roles.selection(context, role::field);
  for (const auto& [name, transfer] : given.transfers)
    own.transfers[name] =
        extract(context, transfer, {transfer.rows(), rows.data(), transfer.columns(), nullptr});
  for (const auto& [name, transfer] : given.complex_transfers)
    own.complex_transfers[name] =
        extract(context, transfer, {transfer.rows(), rows.data(), transfer.columns(), nullptr});
  return own;
}

}  // namespace

bool may_seek_structure(const Options& options) {
  if (options.recover == Permission::never) return false;
  const bool is_stationary =
      options.inner_solver == InnerSolver::jor || options.inner_solver == InnerSolver::sor;
  const Preconditioner named = options.preconditioner;
  return (named == Preconditioner::automatic && !is_stationary) || named == Preconditioner::amg ||
         named == Preconditioner::ams || named == Preconditioner::pmg || named == Preconditioner::direct;
}

template <class Scalar>
Upload<Internal<Scalar>> upload(Context& context, const SparseView<Scalar>& a,
                                const Auxiliary<Scalar>& auxiliary, std::optional<Storage> storage) {
  if (a.rows != a.columns) refuse(fmt::format("A is {} x {}; it must be square", a.rows, a.columns));
  const bool has_interpolation = auxiliary.interpolation || auxiliary.complex_interpolation;
  if (!auxiliary.gradient && !auxiliary.complex_gradient && (auxiliary.coordinates || has_interpolation)) {
    refuse("coordinates or an interpolation are of use only together with the gradient");
  }
  if (auxiliary.preconditioner_matrix && auxiliary.preconditioner_matrix->columns != a.columns) {
    refuse(fmt::format("{} has {} columns, but A has {}", preconditioner_name,
                       auxiliary.preconditioner_matrix->columns, a.columns));
  }
  Upload<Internal<Scalar>> input;
  input.a = upload_matrix(context, a, "A", [&](const PatternPtr& given) {
    if (!storage || !context.on_gpu()) return;
    const auto phase = context.phase("ordering");
    const PatternPtr& sorted = input.a_map.emplace(context, given, a.compressed, "A", *storage).pattern();
    // Nearly every method multiplies by slices.
    if (input.order.emplace(locality_order(context, sorted)).empty()) SlicedLayout::of(context, *sorted);
  });
  input.preconditioner_matrix =
      upload_beside(context, auxiliary.preconditioner_matrix, preconditioner_name, a.rows);
  for (const TransferInfo<Scalar>& transfer : transfer_table<Scalar>) {
    const std::string name = fmt::format("the {}", transfer.name);
    const auto& real = auxiliary.*transfer.member;
    if (real) input.transfers[transfer.name] = upload_beside(context, real, name, a.rows);
    if (!transfer.complex_member || !(auxiliary.*transfer.complex_member)) continue;
    if (!is_complex<Internal<Scalar>>) refuse(fmt::format("{} is complex, but the solver is real", name));
    if (real) refuse(fmt::format("{} is given twice, as a real and as a complex matrix", name));
    input.complex_transfers[transfer.name] =
        upload_beside(context, auxiliary.*transfer.complex_member, name, a.rows);
  }
  if (auxiliary.coordinates && !has_interpolation) {
    const std::int64_t nodes =
        auxiliary.gradient ? auxiliary.gradient->columns : auxiliary.complex_gradient->columns;
    input.coordinates = upload_coordinates(context, *auxiliary.coordinates, static_cast<Index>(nodes));
    input.located_nodes = static_cast<Index>(auxiliary.coordinates->rows);
  }
  return input;
}

template <class W>
std::optional<EntryMap> remap(Context& context, const GivenMatrix<W>& given, const EntryMap& old,
                              std::string_view name, Storage storage, const Buffer<Index>& order) {
  if (!given || old.starts_from(context, *given.arrays.pattern, given.compressed)) return std::nullopt;
  const Index rows = old.pattern()->rows;
  if (given.arrays.rows() != rows) {
    refuse(fmt::format("update was given {0} x {0} for {1}, which is {2} x {2}; call compute for a new size",
                       given.arrays.rows(), name, rows));
  }
  EntryMap map(context, given.arrays.pattern, given.compressed, name, storage);
  map.renumber(context, order);
  if (!map.adopt_if_equal(context, old.pattern())) {
    refuse(fmt::format(
        "update needs {} on the pattern that compute was given, but the {} entries are not in the "
        "places of those {}; store zeros explicitly, or call compute",
        name, map.pattern()->entries(), old.pattern()->entries()));
  }
  return map;
}

void require_preconditioner_matrix(bool was_given) {
  if (!was_given) refuse("update was given a preconditioner matrix, but compute was not");
}

template <class W>
Problem<W>::Problem(Context& context, Upload<W> input, const Options& options)
    : context_(context),
      storage_(options.storage),
      a_map_(input.a_map ? std::move(*input.a_map)
                         : EntryMap(context, input.a.arrays.pattern, input.a.compressed, "A", storage_)) {
  order = input.order ? std::move(*input.order) : locality_order(context, a_map_.pattern());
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
  for (auto& [name, transfer] : input.complex_transfers)
    add_complex_transfer(context, name,
                         prepare_transfer(context, std::move(transfer), fmt::format("the {}", name), order),
                         options, given);
  if (!given.coordinates.empty())
    check_dense(context, given.coordinates, input.located_nodes, "the array of coordinates");
  use_vertex_coordinates(context, a.csr, input.located_nodes, given);
  given_ = std::move(given);
  // A preconditioner matrix is the caller's own answer to the structure, and factors take A as it is.
  if (may_seek_structure(options) && options.preconditioner != Preconditioner::direct &&
      !preconditioner_matrix && rows() > threshold::trivial_rows)
    formulation = seek_formulation(true);
  describe_field();
  regions = find_regions(context, a, is_of_edges());
  take_figures_from_field();
}

/// The units of a circuit or of multipliers say nothing of the soft modes that a jump in the material makes.
template <class W>
void Problem<W>::take_figures_from_field() {
  if (!formulation || formulation->scaling || formulation->roles.border + formulation->roles.multipliers == 0)
    return;
  const Regions of_field = find_regions(context_, field(), is_of_edges());
  regions.contrast = of_field.contrast;
  regions.faintest_tie = of_field.faintest_tie;
  regions.smallest_diagonal = of_field.smallest_diagonal;
  // Nor does a field float if multipliers or the border hold its level.
  if (formulation->roles.multipliers > 0 || of_field.has_null_constant)
    regions.faintest_leak = of_field.faintest_leak;
}

template <class W>
std::optional<Formulation<W>> Problem<W>::seek_formulation(bool may_be_gauge) const {
  const auto gradient = given_.transfers.find("gradient");
  return find_formulation(context_, a,
                          {.gradient = gradient == given_.transfers.end() ? nullptr : &gradient->second,
                           .may_be_gauge = may_be_gauge,
                           .may_be_scaled = given_.complex_transfers.empty()});
}

template <class W>
void Problem<W>::describe_field() {
  discretisation.emplace(
      context_, field(),
      formulation ? of_the_field(context_, given_, formulation->roles) : std::move(given_));
  if (complete_gauge()) return;
  formulation = seek_formulation(false);
  describe_field();
}

/// False if the multipliers were taken for a gauge, and are none.
template <class W>
bool Problem<W>::complete_gauge() {
  if (!formulation || !formulation->awaits_gauge()) return true;
  if (const EdgeSpace* edges = discretisation->edges())
    formulation->gauge = find_gauge(context_, a.csr, field(), formulation->roles, edges->gradient);
  return formulation->gauge.has_value();
}

template <class W>
bool Problem<W>::follow_values() {
  if (!formulation) return true;
  std::optional<Formulation<W>> found = seek_formulation(formulation->awaits_gauge());
  const bool is_alike = found && found->is_like(context_, *formulation);
  if (is_alike) found->field.csr.pattern = formulation->field.csr.pattern;
  formulation = std::move(found);
  const bool is_kept = is_alike && complete_gauge();
  if (!is_kept) describe_field();
  take_figures_from_field();
  return is_kept;
}

template <class W>
std::vector<std::string> Problem<W>::recovered() const {
  std::vector<std::string> found = formulation ? formulation->recovered() : std::vector<std::string>();
  found.insert(found.end(), discretisation->recovered().begin(), discretisation->recovered().end());
  return found;
}

template <class W>
void Problem<W>::update(Upload<W> input) {
  std::optional<EntryMap> new_a_map = remap(context_, input.a, a_map_, "A", storage_, order);
  MeasuredMatrix<W> new_a = analyse(
      context_, (new_a_map ? *new_a_map : a_map_).matrix_of(context_, std::move(input.a.arrays.values)),
      &a.traits);
  Regions new_regions = find_regions(
      context_, new_a,
      discretisation->has_edges() || (formulation ? formulation->field : new_a).traits.edge_like);
  if (GivenMatrix<W>& given = input.preconditioner_matrix) {
    require_preconditioner_matrix(preconditioner_map_.has_value());
    std::optional<EntryMap> map =
        remap(context_, given, *preconditioner_map_, preconditioner_name, storage_, order);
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
  Notes notes = formulation ? formulation->notes() : Notes();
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

template Upload<double> upload(Context&, const SparseView<double>&, const Auxiliary<double>&,
                               std::optional<Storage>);
template Upload<ComplexDouble> upload(Context&, const SparseView<std::complex<double>>&,
                                      const Auxiliary<std::complex<double>>&, std::optional<Storage>);
template std::optional<EntryMap> remap(Context&, const GivenMatrix<double>&, const EntryMap&,
                                       std::string_view, Storage, const Buffer<Index>&);
template class Problem<double>;
template class Problem<ComplexDouble>;

}  // namespace vpgcr
