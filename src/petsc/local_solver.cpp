#include "local_solver.hpp"

#include <algorithm>
#include <limits>

#include "matrices.hpp"
#include "placement.hpp"

namespace vpgcr::petsc {

void LocalSolver::open_device(const Options& options) {
  Options chosen = placed(options);
  device_note_.clear();
  try {
    solver_.emplace(chosen);
  } catch (const Error& error) {
    if (options.device != "auto" || error.code() != ErrorCode::no_device) throw;
    device_note_ =
        "Warning: solving on the CPU, because " + chosen.device + " cannot be used: " + error.what() + ".";
    chosen.device = "cpu";
    solver_.emplace(chosen);
  }
}

void LocalSolver::compute(Mat aij, const EdgePart& edges, const Options& options) {
  const CompressedRows a(aij);
  solver_.reset();
  has_no_rows_ = a.rows() == 0;
  if (has_no_rows_) return;
  open_device(options);
  solver_->compute(a.square_view(), edges.auxiliary());
  ++setups_;
}

bool LocalSolver::update(Mat aij) {
  const CompressedRows a(aij);
  if (!solver_) return has_no_rows_ && a.rows() == 0;
  // The solver compares the patterns. PETSc's own flag calls any other Mat different, and misses some
  // changes.
  try {
    solver_->update(a.square_view());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_input && error.code() != ErrorCode::invalid_option) throw;
    return false;
  }
  ++updates_;
  return true;
}

Outcome LocalSolver::solve(std::span<const PetscScalar> b, std::span<PetscScalar> x, const Demand& demand) {
  if (b.empty()) return {};
  const auto is_finite = [](PetscScalar value) {
    return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
  };
  if (!std::all_of(b.begin(), b.end(), is_finite)) {
    constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
    std::fill(x.begin(), x.end(), not_a_number);
    return {not_a_number, Status::breakdown};
  }
  Options options = solver_.value().options();
  options.tolerance = demand.tolerance;
  options.max_iterations = demand.max_iterations;
  solver_->set_options(options);
  const Report& report = solver_->solve(b, x);
  solves_ += static_cast<std::int64_t>(report.columns.size());
  steps_ += report.iterations;
  return {report.relative_residual, report.status, report.reason};
}

std::string LocalSolver::summary() const {
  if (!solver_) return has_no_rows_ ? "no rows" : "not set up";
  const Report& report = solver_->report();
  std::string line;
  const auto add = [&](const char* name, std::string_view value) {
    line.append(line.empty() ? "" : ", ").append(name).append("=").append(value);
  };
  add("rows", std::to_string(report.rows));
  add("device", report.device);
  if (report.threads > 0) add("threads", std::to_string(report.threads));
  add("inner_solver", to_string(report.inner_solver));
  add("preconditioner", to_string(report.preconditioner));
  add("inner_precision", to_string(report.inner_precision));
  add("setups", std::to_string(setups_));
  add("updates", std::to_string(updates_));
  add("solves", std::to_string(solves_));
  add("iterations", std::to_string(steps_));
  add("peak_bytes", std::to_string(report.peak_bytes));
  return line;
}

std::vector<std::string> LocalSolver::notes() const {
  std::vector<std::string> notes;
  if (solver_) notes = solver_->report().notes;
  if (!device_note_.empty()) notes.insert(notes.begin(), device_note_);
  return notes;
}

}  // namespace vpgcr::petsc
