// Turns the C interface's arguments into the C++ interface's. No array is read: it may be on a GPU.
#pragma once

#include <algorithm>
#include <cstring>

#include "c/errors.hpp"
#include "vpgcr/solver.hpp"

namespace vpgcr::c {

// What a program compiled against the first release passes. These never change.
constexpr std::size_t first_size(const vpgcr_sparse*) { return offsetof(vpgcr_sparse, base) + sizeof(int); }
constexpr std::size_t first_size(const vpgcr_auxiliary*) {
  return offsetof(vpgcr_auxiliary, preconditioner_matrix) + sizeof(void*);
}

/// The caller's struct, with zeros for the members that its release did not have.
template <class Struct>
Struct completed(const Struct* given, std::string_view name) {
  static_assert(std::has_unique_object_representations_v<Struct>,
                "A later member would land in the padding.");
  const std::size_t size = not_null(given, name)->struct_size;
  if (size < first_size(given) || size > sizeof(Struct)) {
    refuse("{} has the struct_size {}; it must be the struct's sizeof, which is {} in vpgcr {}", name, size,
           sizeof(Struct), version());
  }
  Struct whole{};
  std::memcpy(&whole, given, size);
  return whole;
}

inline IndexSpan index_span(const std::int32_t* narrow, const std::int64_t* wide, std::size_t size,
                            std::string_view name, std::string_view member) {
  if (narrow && wide) refuse("{0} has both {1} and {1}_64; one must be null", name, member);
  if (!narrow && !wide && size > 0) refuse("{0} has neither {1} nor {1}_64", name, member);
  return wide ? IndexSpan(wide, size) : IndexSpan(narrow, size);
}

/// `why` completes "... has complex values, but".
template <class Scalar>
SparseView<Scalar> sparse_view(const vpgcr_sparse* given, std::string_view name, std::string_view why) {
  const vpgcr_sparse a = completed(given, name);
  if (std::min({a.rows, a.columns, a.entries}) < 0)
    refuse("{} is {} x {} with {} entries; no size can be negative", name, a.rows, a.columns, a.entries);
  if (a.compressed != VPGCR_COMPRESSED_ROWS && a.compressed != VPGCR_COMPRESSED_COLUMNS) {
    refuse("{} has compressed = {}; it must be VPGCR_COMPRESSED_ROWS or VPGCR_COMPRESSED_COLUMNS", name,
           a.compressed);
  }
  if (a.values && a.complex_values) refuse("{} has both values and complex_values; one must be null", name);
  const Scalar* values = nullptr;
  if constexpr (std::is_same_v<Scalar, double>) {
    if (a.complex_values) refuse("{} has complex values, but {}", name, why);
    values = a.values;
  } else {
    if (a.values) refuse("{} has real values, but {}", name, why);
    values = a.complex_values;
  }
  if (!values && a.entries > 0) refuse("{} has neither values nor complex_values", name);

  const bool by_rows = a.compressed == VPGCR_COMPRESSED_ROWS;
  const auto entries = static_cast<std::size_t>(a.entries);
  const std::size_t offsets = static_cast<std::size_t>(by_rows ? a.rows : a.columns) + 1;
  return {a.rows,
          a.columns,
          index_span(a.offsets, a.offsets_64, offsets, name, "offsets"),
          index_span(a.indices, a.indices_64, entries, name, "indices"),
          {values, entries},
          by_rows ? Compressed::rows : Compressed::columns,
          a.base};
}

template <class Scalar>
constexpr std::string_view solver_is =
    std::is_same_v<Scalar, double> ? "the solver is real; vpgcr_create_complex makes a complex one"
                                   : "the solver is complex; vpgcr_create makes a real one";

template <class Scalar>
SparseView<Scalar> matrix_view(const vpgcr_sparse* a) {
  return sparse_view<Scalar>(a, "A", solver_is<Scalar>);
}

template <class Scalar>
std::optional<SparseView<Scalar>> preconditioner_view(const vpgcr_sparse* matrix) {
  if (!matrix) return std::nullopt;
  return sparse_view<Scalar>(matrix, "the preconditioner matrix", solver_is<Scalar>);
}

template <class Scalar>
void take_transfer(const vpgcr_transfer& given, Auxiliary<Scalar>& views) {
  const std::string_view name = not_null(given.name, "the name of a transfer");
  std::string names;
  for (const auto& input : transfer_table<Scalar>) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", input.name);
    if (input.name != name) continue;
    if (!given.matrix) return;
    if (views.*input.member || (input.complex_member && views.*input.complex_member))
      refuse("the {} is given twice", name);
    const std::string described = fmt::format("the {}", name);
    if (input.complex_member && !std::is_same_v<Scalar, double> &&
        completed(given.matrix, described).complex_values) {
      views.*input.complex_member = sparse_view<std::complex<double>>(given.matrix, described, "");
    } else {
      views.*input.member = sparse_view<double>(given.matrix, described, "must be real");
    }
    return;
  }
  refuse("there is no transfer '{}'; the names are {}", name, names);
}

template <class Scalar>
Auxiliary<Scalar> auxiliary_views(const vpgcr_auxiliary* given) {
  if (!given) return {};
  const vpgcr_auxiliary auxiliary = completed(given, "the auxiliary input");
  Auxiliary<Scalar> views{.preconditioner_matrix =
                              preconditioner_view<Scalar>(auxiliary.preconditioner_matrix)};
  take_transfer({.name = "gradient", .matrix = auxiliary.gradient}, views);
  take_transfer({.name = "interpolation", .matrix = auxiliary.interpolation}, views);
  if (auxiliary.transfer_count < 0)
    refuse("transfer_count is {}; it cannot be negative", auxiliary.transfer_count);
  for (std::int64_t i = 0; i < auxiliary.transfer_count; ++i)
    take_transfer(not_null(auxiliary.transfers, "the array of transfers")[i], views);
  if (auxiliary.coordinates) {
    const std::int64_t nodes = auxiliary.nodes;
    const std::int64_t dimension = auxiliary.dimension;
    if (nodes < 1 || nodes > max_rows || dimension < 2 || dimension > 3) {
      refuse(
          "the coordinates are {} x {}; they need a row for each node, and a column for each of 2 or 3 axes",
          nodes, dimension);
    }
    views.coordinates =
        DenseView<double>(static_cast<Index>(nodes), static_cast<Index>(dimension),
                          {auxiliary.coordinates, static_cast<std::size_t>(nodes * dimension)});
  }
  return views;
}

/// From "name=value name=value". Commas separate too, and blanks may surround the sign, as Fortran writes
/// them.
inline Options parse_options(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  constexpr std::string_view separators = " \t\r\n,";
  const auto take_until = [&](std::size_t end) {
    const std::string_view taken = text.substr(0, end);
    text.remove_prefix(taken.size());
    return taken;
  };
  Options options;
  while (take_until(text.find_first_not_of(separators)), !text.empty()) {
    const std::string_view name = take_until(std::min(text.find_first_of(separators), text.find('=')));
    take_until(text.find_first_not_of(blanks));
    if (take_until(1) != "=") {
      throw Error(ErrorCode::invalid_option,
                  fmt::format("'{}' has no value; options are written as in tolerance=1e-10", name));
    }
    take_until(text.find_first_not_of(blanks));
    set_option(options, name, take_until(text.find_first_of(separators)));
  }
  return options;
}

}  // namespace vpgcr::c
