#pragma once

// The figures on which the choice of method, the ladder and the diagnosis turn. Those of an algorithm stand
// in its own file.

#include "solvers/inner/inner_state.hpp"
#include "solvers/outer/outer_iteration.hpp"

namespace vpgcr::threshold {

// Sizes.
/// These take next to no time, and FP64 may solve them in one step.
inline constexpr Index trivial_rows = 200;
/// Up to this size a factorisation takes less time than further attempts would.
inline constexpr Index small_rows = 20'000;
/// One thread walks a row in each pass of multigrid's set-up. On a small system, a row of this length and of
/// a quarter of the unknowns so takes more time than the cycle could win.
inline constexpr Index costly_row = 2000;
/// Beyond this `Regions::penalty`, multigrid in FP16 runs out of range, and takes nearly twice the steps.
inline constexpr double largest_penalty_in_fp16 = 1e9;

// When factors pay. Work is counted in passes over A, as `Costs` has them.
inline constexpr double passes_of_a_krylov_step = 2;
inline constexpr double passes_of_a_nodal_cycle = 7;
inline constexpr double passes_of_an_edge_cycle = 14;
inline constexpr double passes_to_set_up_multigrid = 250;
/// A large mass term blurs the stars, which then take so many times longer to find.
inline constexpr double recovery_on_a_wave = 2.5;
inline constexpr double passes_to_split = 200;
/// Before any step, multigrid is given the benefit of the doubt. Its pace soon tells more.
inline constexpr double hoped_multigrid_steps = 35;
/// Across more than these, with little loss, its steps soon run into the hundreds.
inline constexpr double wavelengths_of_multigrid = 2;
/// Jacobi-CG takes about so many steps for each element across a mesh, and ten times that on a wave.
inline constexpr double krylov_steps_across = 15;
inline constexpr double krylov_steps_across_a_wave = 150;
/// Where the mass term rules it takes under a third of these, unless the sample missed a region.
inline constexpr int krylov_steps_where_mass_rules = 400;
/// A restart costs a long solve more than looking up from it could save.
inline constexpr int least_krylov_steps = 500;
inline constexpr double steps_with_factors = 3;
/// One, at twice the bytes.
inline constexpr double steps_with_fp64_factors = 1.5;
/// Old factors take about so many on a near frequency, so cheaper ones are not worth keeping.
inline constexpr double steps_with_old_factors = 12;
/// A long or flat mesh factors in so many times fewer operations than a compact one.
inline constexpr double slender_mesh = 10;
/// An ordering that may prove useless takes at most this share of the work that is foreseen,
inline constexpr double share_to_wager = 0.15;
/// or waits until that is this many times its own.
inline constexpr double wait_for_ordering = 2;
/// A wave stands still and then speeds up, so a pace is trusted only for this multiple of the work so far.
inline constexpr double farthest_forecast = 3;
inline constexpr int steps_to_judge = 10;
/// Multigrid that is on course for these is working as it should, and factors would win little.
inline constexpr int usual_multigrid_steps = 55;
/// On course for these, it may as well take ten times more. Factors that take only a moment are then the
/// safer way, even on a GPU, where they cost hundreds of steps. So it is with Krylov steps on high orders.
inline constexpr int overdue_multigrid_steps = 130;
inline constexpr double seconds_of_a_moment = 0.3;
inline constexpr int many_solves = 8;
/// A one-sided edge cycle with a narrow basis takes little over half of what `Costs` says. Over many solves,
/// that error would pay for factors which then solve no faster.
inline constexpr double trusted_share_of_ams = 0.5;
/// As a last resort, factors may take a minute, or this multiple of the work so far.
inline constexpr double seconds_of_a_last_resort = 60;
inline constexpr double multiple_for_a_last_resort = 30;
/// A smaller imaginary share of a diagonal belongs to a mass term that FP32 factors lose.
inline constexpr double faint_loss = 1e-7;

// Where an inner solve ends.
/// As in the experiment of 2010.
inline constexpr InnerLimits of_relaxation{0.1, 50};
/// Around a cycle or factors, of which the outer iteration makes as good a use.
inline constexpr InnerLimits around_strong_preconditioner{0.03, 8};
/// By then the rounded matrix has given what it can.
inline constexpr InnerLimits in_fp16{0.01, 50};
inline constexpr InnerLimits in_bf16{0.01, 30};
/// What the rounding of the vectors lets a long solve reach.
inline constexpr double tolerance_in_fp32 = 1e-3;
inline constexpr double tolerance_in_fp64 = 1e-10;
/// CG loses most by a restart, and GMRES, which restarts anyway, least.
inline constexpr int cg_steps_in_fp64 = 100'000;
inline constexpr int cg_steps_in_fp32 = 10'000;
inline constexpr int bicgstab_steps = 2000;
inline constexpr int gmres_steps = 400;
/// A solve that is asked for less than this is a cheap step of many, not a long one.
inline constexpr double loosest_long_solve = 0.01;
/// The last long solve is asked for no less, or its step would not pay for the outer one.
inline constexpr double loosest_last_solve = 0.1;

// When a method has stalled.
/// Each is meant to gain digits.
inline constexpr StallTest long_steps{2, 0.5};
/// Where FP32 factors work, they gain several in a step.
inline constexpr StallTest steps_of_factors{2, 0.1};
inline constexpr StallTest steps_of_old_factors{10, 0.5};
inline constexpr StallTest short_steps{30, 0.5};
/// On a wave, multigrid stands nearly still for tens of steps in any precision. And what follows it is far
/// slower.
inline constexpr StallTest multigrid_steps{100, 0.5};
/// The last method has nothing to give way to.
inline constexpr StallTest last_long_steps{4, 0.9};
inline constexpr StallTest last_short_steps{200, 0.9};
/// On the aggregates of an earlier matrix. A new set-up costs about fifty steps, so it soon pays if a digit
/// takes this many.
inline constexpr int steps_for_a_digit = 12;
inline constexpr int steps_for_a_digit_of_a_wave = 25;

// The outer basis.
/// Long, since waves need it. The basis grows only as it is used, and stops growing when memory runs out.
inline constexpr int default_restart = 200;
/// Between the running residual and the true one, as a share of the aim. It hardly ever costs a step.
inline constexpr double widest_gap = 0.1;
/// The cycle magnifies the part of the gap that lies in a null space, and then rounds it over all of z. With
/// the widest gap, BF16 can stall for 15 steps just short of the aim.
inline constexpr double share_of_gap_in_bf16 = 0.1;
/// With this energy, that gap moves x by a few times the tolerance.
inline constexpr double softest_mode_for_widest_gap = 1e-3;
/// From here on, orthogonalising costs a hundred times a cycle of multigrid.
inline constexpr int longest_restart = 1600;
/// b, x, a direction, and those of the error test: what a method must leave room for.
inline constexpr std::size_t vectors_of_a_solve = 8;

// Evidence.
/// Beyond this contrast, the smallest pivots of a coarsest level are those of floating regions.
inline constexpr double floating_contrast = 1e6;
/// With a fainter leak, the constant on a floating region passes for a null vector.
inline constexpr double leak_like_null = 1e-9;
/// With a higher residual at the limit of FP64, x is so large that it may as well be a null vector.
inline constexpr double highest_plain_floor = 1e-5;
/// When no method is left, a residual within this factor of that limit is put down to it.
inline constexpr double last_floor_margin = 1e3;
/// What rounding leaves of a null vector's product, relative to its terms.
inline constexpr double null_cancellation = 1e-13;
/// To rule out a softer gradient, the residual would have to fall below the rounding of x.
inline constexpr double softest_checked_mass = 3e-10;
/// Rounding A's entries moves a mode by the unit roundoff over its energy. No solver can undo that.
inline constexpr double energy_for_four_digits = 1e4 * unit_roundoff;
/// With fewer, rounding blurs the null space of a curl-curl matrix enough to stall a solve at the default
/// tolerance.
inline constexpr int enough_digits = 12;
/// A mesh that does not follow a coil leaves less of the source to project. More is likelier a fault of the
/// model.
inline constexpr double large_projection = 0.05;

}  // namespace vpgcr::threshold
