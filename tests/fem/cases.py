"""Every run of the solver: its system, its options, and how it must end."""

from dataclasses import dataclass, replace

TOLERANCE = 1e-8  # the solver's default


@dataclass(frozen=True)
class Case:
    system: str  # a key of BUILDERS
    max_steps: int = 0  # the measured count and a fifth more
    options: tuple[str, ...] = ()
    exit_status: int = 0
    max_residual: float = TOLERANCE
    reason: str | None = None
    mentions: str | None = None  # in a note or, for a refusal, in the message


def _in_precision(case, precision):
    return replace(case, options=(*case.options, "--inner", precision))


AMG = ("--preconditioner", "amg")

_WITH_AUTOMATIC_PRECISION = [
    Case("graded_magnetostatic", max_steps=22),
    Case("graded_transient", max_steps=22),
    Case("graded_eddy", max_steps=26),
    Case("hexahedra", max_steps=26),
    Case("triangles", max_steps=27),
    Case("material_jumps", max_steps=28),
    Case("identity_rows", max_steps=24),
    Case("penalty_rows", max_steps=21),
    Case("natural_boundaries", max_steps=25),
    Case("shuffled_numbering", max_steps=22),
    Case("potential_unknowns", max_steps=26),
    Case("without_coordinates", max_steps=62),
    Case("second_order", max_steps=58),
    Case("second_order_singular", max_steps=38),
    Case("antiperiodic_sector", max_steps=39),
    Case("length_scaled_basis", max_steps=22),
    Case("far_from_origin", max_steps=22),
    Case("very_low_frequency", max_steps=26),
    Case("small_floating_conductors", max_steps=26),
    Case("weakly_conducting_air", max_steps=26),
    Case("regular_mesh", max_steps=22),
    Case("thin_layer_100", max_steps=38),
    Case("thin_layer_1000", max_steps=38),
    Case("air_gap_100", max_steps=32),
    Case("air_gap_1000", max_steps=31),
    Case("six_wavelengths", max_steps=67, options=("--direct", "never")),
    Case("waveguide", max_steps=134, options=("--direct", "never")),
    Case("digits_12", max_steps=26),
    Case("digits_9", max_steps=112, exit_status=1, max_residual=1e-6, mentions="digits"),
    Case("digits_6", max_steps=60, exit_status=1, max_residual=1e-3, mentions="digits"),
    Case("incompatible_source", max_steps=92, exit_status=1, max_residual=1e-2, reason="incompatible_source"),
    Case("nodal_linear_real", max_steps=16, options=AMG),
    Case("nodal_linear_complex", max_steps=19, options=AMG),
    Case("nodal_quadratic_real", max_steps=27, options=AMG),
    Case("nodal_quadratic_complex", max_steps=33, options=AMG),
    Case("nodal_2d_magnetostatic", max_steps=14, options=AMG),
    Case("nodal_2d_eddy", max_steps=15, options=AMG),
    Case("nodal_high_contrast", max_steps=16, options=AMG),
    Case("gradient_of_another_mesh", exit_status=2, mentions="gradient"),
    Case("shuffled_gradient_rows", exit_status=2, mentions="gradient"),
    Case("random_gradient_orientations", exit_status=2, mentions="gradient"),
    Case("shuffled_coordinates", exit_status=2, mentions="coordinates"),
]

_ALSO_IN_16_BITS = [
    ("graded_magnetostatic", "bf16"),
    ("graded_transient", "bf16"),
    ("graded_eddy", "bf16"),
    ("small_floating_conductors", "bf16"),
    ("weakly_conducting_air", "bf16"),
    ("regular_mesh", "bf16"),
    ("nodal_high_contrast", "fp16"),
    ("nodal_high_contrast", "bf16"),
]

CASES = {case.system: case for case in _WITH_AUTOMATIC_PRECISION}
CASES |= {
    f"{name}_{precision}": _in_precision(CASES[name], precision) for name, precision in _ALSO_IN_16_BITS
}
# Its residual is measured against the exact projection, which the solver only approximates.
CASES["projected_source"] = Case(
    "incompatible_source", max_steps=26, options=("--project-source",), max_residual=2 * TOLERANCE
)
