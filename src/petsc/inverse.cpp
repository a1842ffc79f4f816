#include "inverse.hpp"

#include <algorithm>
#include <limits>

#include "matrices.hpp"

namespace vpgcr::petsc {
namespace {

Mat matrix_to_invert(PC pc) {
  Mat matrix = nullptr;
  check(PCGetOperators(pc, nullptr, &matrix));
  return matrix;
}

PetscInt order_of(Mat matrix) {
  PetscInt rows = 0;
  PetscInt columns = 0;
  check(MatGetSize(matrix, &rows, &columns));
  if (rows != columns)
    refuse("the matrix is " + std::to_string(rows) + " x " + std::to_string(columns) + "; it must be square");
  return rows;
}

}  // namespace

bool Inverse::choose_subdomain(Mat aij, Mat gradient) {
  Schwarz chosen(aij, gradient, settings_.overlap);
  PetscBool same = PETSC_FALSE;
  if (schwarz_) check(ISEqualUnsorted(schwarz_->rows(), chosen.rows(), &same));
  schwarz_ = std::move(chosen);
  return !same;
}

void Inverse::set_up(PC pc, const Settings& settings, bool may_have_new_pattern) {
  MPI_Comm comm = comm_of(pc);
  const bool starts_anew = handover_changed(pc) || settings.text() != settings_.text();
  settings_ = settings;
  full_solve_.reset();
  first_solution_.reset();
  if (starts_anew) {
    local_.clear();
    schwarz_.reset();
  }

  Owned<Mat> matrix = as_aij(matrix_to_invert(pc), "the preconditioning matrix");
  const PetscInt order = order_of(matrix);
  const EdgeCutter cutter(handed_to(pc), order);
  const Owned<IS> all_rows = index_range(0, order);
  if (size_of(comm) > 1) {
    if (settings.options.project_source)
      refuse("project_source needs the whole matrix on one rank", ErrorCode::invalid_option);
    if ((!schwarz_ || may_have_new_pattern) && choose_subdomain(matrix, cutter.gradient())) local_.clear();
    // There, the limits that were named are for the whole solve and not for the subdomains.
    full_solve_.emplace(matrix_to_invert(pc), matrix,
                        [this](Vec r, Vec z) { schwarz_->apply(local_, demand_on_subdomain({}), r, z); });
    matrix = fetch_submatrix(matrix, schwarz_->rows(), schwarz_->rows());
  } else if (has_type(matrix, MATMPIAIJ)) {
    matrix = fetch_submatrix(matrix, all_rows, all_rows);
  }

  bool is_updated = false;
  together(comm, [&] { is_updated = local_.update(matrix); });
  if (largest_over(comm, !is_updated)) {
    local_.clear();
    const EdgePart edges = cutter.cut(schwarz_ ? schwarz_->rows() : all_rows);
    together(comm, [&] { local_.compute(matrix, edges, settings_.options); });
  }
  repeat_warnings(pc);
}

/// The solver's other notes are for -ksp_view.
void Inverse::repeat_warnings(PC pc) {
  constexpr std::string_view start = "Warning: ";
  for (const std::string& note : local_.notes()) {
    if (!note.starts_with(start) || std::count(repeated_warnings_.begin(), repeated_warnings_.end(), note))
      continue;
    repeated_warnings_.push_back(note);
    const std::string place = schwarz_ ? "on rank " + std::to_string(rank_in(comm_of(pc))) + ", " : "";
    warn(PETSC_COMM_SELF, place + note.substr(start.size()));
  }
}

void Inverse::begin_solve(PC pc, KSP ksp, Vec b, Vec x) {
  first_solution_.reset();
  accuracy_.begin(ksp, b, x);
  if (accuracy_.outer() == Outer::rigid) warn_of_rigid_method(pc, ksp);
}

void Inverse::end_solve() {
  accuracy_.end();
  first_solution_.reset();
}

void Inverse::judge(PC pc, const Demand& demand, const Outcome& outcome) {
  accuracy_.record(outcome.relative_residual);
  if (outcome.status == Status::converged) return;
  if (!std::isfinite(outcome.relative_residual)) {
    has_failed_ = true;
    warn(comm_of(pc), "the right-hand side, or a vector of the outer method, is not finite.");
    return;
  }
  if (demand.is_binding) {
    // A direct solver would come no closer.
    const bool is_as_good_as_any =
        outcome.reason == Reason::precision_limit && outcome.relative_residual <= Options{}.tolerance;
    has_failed_ = has_failed_ || !is_as_good_as_any;
  } else if (outcome.status == Status::iteration_limit || outcome.reason == Reason::precision_limit) {
    if (settings_.has_max_iterations || outcome.relative_residual < 0.5) return;
  }
  // The outer method would go on asking for the same, thousands of times.
  has_failed_ = has_failed_ || outcome.relative_residual > 0.5;
  if (has_warned_of_miss_ && !has_failed_) return;
  has_warned_of_miss_ = true;
  warn(comm_of(pc),
       "a solve ended at the relative residual " + short_number(outcome.relative_residual) + ", short of " +
           short_number(demand.tolerance) + ": " + std::string(to_string(outcome.status)) + ", " +
           std::string(to_string(outcome.reason)) + (has_failed_ ? ". The preconditioner has failed." : "."));
}

void Inverse::solve_on_one_rank(PC pc, std::span<const PetscScalar> r, std::span<PetscScalar> z) {
  if (accuracy_.outer() == Outer::none && allows_rough_solves(pc)) {
    local_.solve(r, z, demand_on_subdomain(settings_));
    return;
  }
  const Demand demand = accuracy_.of_whole(settings_);
  judge(pc, demand, local_.solve(r, z, demand));
  if (has_failed_) std::fill(z.begin(), z.end(), std::numeric_limits<double>::infinity());
}

void Inverse::solve_on_several_ranks(PC pc, Vec r, Vec z) {
  // Additive Schwarz converges only inside a Krylov method.
  if ((accuracy_.outer() == Outer::flexible && !accuracy_.is_stationary()) ||
      (accuracy_.outer() == Outer::none && allows_rough_solves(pc))) {
    schwarz_->apply(local_, demand_on_subdomain(settings_), r, z);
    return;
  }

  const Demand demand = accuracy_.of_whole(settings_);
  judge(pc, demand, full_solve_->solve(r, z, demand));
  if (has_failed_) check(VecSet(z, std::numeric_limits<double>::infinity()));
}

void Inverse::solve(PC pc, Vec r, Vec z) {
  if (schwarz_) {
    solve_on_several_ranks(pc, r, z);
  } else {
    solve_on_one_rank(pc, Reading(r).span(), Writing(z).span());
  }
}

void Inverse::apply(PC pc, Vec r, Vec z) {
  has_failed_ = false;
  if (!first_solution_ || !first_solution_->answers(r, z, accuracy_.of_whole(settings_).tolerance))
    solve(pc, r, z);
  if (!first_solution_ && accuracy_.outer() == Outer::rigid && accuracy_.solves_outer_system() &&
      !has_failed_)
    first_solution_.emplace(matrix_to_invert(pc), z);
  check(PCSetFailedReason(pc, has_failed_ ? PC_SUBPC_ERROR : PC_NOERROR));
}

void Inverse::apply(PC pc, Mat r, Mat z) {
  has_failed_ = false;
  PetscInt rows = 0;
  PetscInt columns = 0;
  PetscInt r_stride = 0;
  PetscInt z_stride = 0;
  check(MatGetSize(r, &rows, &columns));
  check(MatDenseGetLDA(r, &r_stride));
  check(MatDenseGetLDA(z, &z_stride));
  if (!schwarz_ && r_stride == rows && z_stride == rows) {
    // All at once, so that the columns share each pass over the matrices.
    const std::size_t size = static_cast<std::size_t>(rows) * columns;
    const PetscScalar* in = nullptr;
    PetscScalar* out = nullptr;
    check(MatDenseGetArrayRead(r, &in));
    check(MatDenseGetArrayWrite(z, &out));
    solve_on_one_rank(pc, {in, size}, {out, size});
    check(MatDenseRestoreArrayWrite(z, &out));
    check(MatDenseRestoreArrayRead(r, &in));
  } else {
    for (PetscInt column = 0; column < columns; ++column) {
      Vec in = nullptr;
      Vec out = nullptr;
      check(MatDenseGetColumnVecRead(r, column, &in));
      check(MatDenseGetColumnVecWrite(z, column, &out));
      solve(pc, in, out);
      check(MatDenseRestoreColumnVecWrite(z, column, &out));
      check(MatDenseRestoreColumnVecRead(r, column, &in));
    }
  }
  check(PCSetFailedReason(pc, has_failed_ ? PC_SUBPC_ERROR : PC_NOERROR));
}

void Inverse::view(PC pc, PetscViewer viewer) const {
  if (schwarz_) {
    check(PetscViewerASCIIPrintf(viewer, "  additive Schwarz, a subdomain on each rank, overlap %d\n",
                                 static_cast<int>(settings_.overlap)));
    check(PetscViewerASCIIPushSynchronized(viewer));
    check(PetscViewerASCIISynchronizedPrintf(viewer, "  [%d] %s\n", rank_in(comm_of(pc)),
                                             local_.summary().c_str()));
    check(PetscViewerFlush(viewer));
    check(PetscViewerASCIIPopSynchronized(viewer));
  } else {
    check(PetscViewerASCIIPrintf(viewer, "  %s\n", local_.summary().c_str()));
  }
  // Only the first rank's are printed.
  for (const std::string& note : local_.notes())
    check(PetscViewerASCIIPrintf(viewer, "  note: %s\n", note.c_str()));
}

}  // namespace vpgcr::petsc
