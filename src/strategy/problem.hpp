#pragma once

#include <optional>
#include <string>
#include <vector>

#include "matrices/analysis.hpp"
#include "matrices/entry_map.hpp"
#include "matrices/regions.hpp"
#include "preconditioners/maxwell/discretisation.hpp"
#include "vpgcr/solver.hpp"

namespace vpgcr {

/// The caller's matrices as they were copied to the back end.
template <class W>
struct Upload {
  GivenMatrix<W> a;  ///< For an update, it may have values alone.
  GivenMatrix<W> preconditioner_matrix{};
  std::map<std::string_view, GivenMatrix<double>> transfers{};  ///< Those that were given, by name.
  Buffer<double> coordinates{};
  Index located_nodes = 0;  ///< The rows of the coordinates.
};

/// Throws if the sizes disagree.
template <class Scalar>
Upload<Internal<Scalar>> upload(Context& context, const SparseView<Scalar>& a,
                                const Auxiliary<Scalar>& auxiliary);

/// The caller's matrices: checked, renumbered for locality, and measured.
template <class W>
class Problem {
 public:
  Buffer<Index> order;  ///< The caller's number of each row; empty if they were not renumbered.
  MeasuredMatrix<W> a;
  std::optional<MeasuredMatrix<W>> preconditioner_matrix;
  std::optional<Discretisation<W>> discretisation;  ///< Never empty.
  Regions regions;                                  ///< Of A.

  Problem(Context& context, Upload<W> input, const Options& options);

  /// New values for A, and for the preconditioner matrix if `input` has one. If it throws, nothing has
  /// changed.
  void update(Upload<W> input);

  [[nodiscard]] Index rows() const { return a.csr.rows(); }
  /// The matrix that the iterative methods are chosen and built for.
  [[nodiscard]] const MeasuredMatrix<W>& field() const { return a; }
  /// Known or likely.
  [[nodiscard]] bool is_of_edges() const { return discretisation->has_edges() || a.traits.edge_like; }
  [[nodiscard]] Notes notes() const;
  [[nodiscard]] std::vector<std::string> recovered() const { return discretisation->recovered(); }

 private:
  /// A new map, if `given` has the entries of `old` in another form. Throws if it has others.
  std::optional<EntryMap> remap(const GivenMatrix<W>& given, const EntryMap& old,
                                std::string_view name) const;

  Context& context_;
  Storage storage_;
  EntryMap a_map_;
  std::optional<EntryMap> preconditioner_map_;
};

}  // namespace vpgcr
