import pickle
import runpy

import numpy as np
import pytest
import scipy.sparse as sp

import vpgcr.simpeg

from .support import TUTORIALS, count_set_ups, error_of, require, run_tutorial

simpeg, discretize, pymatsolver = map(require, ("simpeg", "discretize", "pymatsolver"))
fdem = require("simpeg.electromagnetics.frequency_domain")
tdem = require("simpeg.electromagnetics.time_domain")
dc = require("simpeg.electromagnetics.static.resistivity")

pytestmark = pytest.mark.filterwarnings(
    "ignore:The 'pymatsolver", "ignore:splu converted", "ignore:Warning! Line"
)

STATIONS = np.array([[-60.0, 35, -10], [20, 35, -10], [90, -20, -10]])


def make_mesh(kind):
    if kind == "tensor":
        widths = [(50, 3, -2.0), (50, 6), (50, 3, 2.0)]
        return discretize.TensorMesh([widths] * 3, origin="CCC")
    mesh = discretize.TreeMesh([[(50, 32)]] * 3, origin="CCC", diagonal_balance=True)
    mesh.refine_box([[-99, -99, -99]], [[99, 99, 49]], [-1])
    return mesh


def log_conductivity(mesh, block=1.0):
    x, y, z = mesh.cell_centers.T
    return np.log(np.where(z > 0, 1e-8, np.where((abs(x) < 60) & (abs(y) < 60) & (z > -100), block, 0.01)))


def both(kind, mesh, survey, options=None, **keywords):
    keywords |= {"survey": survey, "sigmaMap": simpeg.maps.ExpMap(mesh)}
    ours = kind(mesh, solver=vpgcr.simpeg.Solver, solver_opts=options, **keywords)
    return ours, kind(mesh, solver=pymatsolver.SolverLU, **keywords)


def loop_and_wire():
    def receivers():
        return [
            fdem.receivers.PointMagneticFluxDensitySecondary(STATIONS, "z", "imag"),
            fdem.receivers.PointElectricField(STATIONS - [0, 0, 50], "x", "real"),
        ]

    wire = np.array([[-100.0, -50, -50], [100, -50, -50]])
    sources = [
        fdem.sources.MagDipole(receivers(), each, location=np.array([-30.0, 7, 30])) for each in (10, 300)
    ]
    return fdem.Survey([*sources, fdem.sources.LineCurrent(receivers(), 10, location=wire)])


def assert_same_data_and_gradient(ours, theirs, model):
    fields, expected = ours.fields(model), theirs.fields(model)
    data = theirs.dpred(model, expected)
    for found, wanted in zip(ours.dpred(model, fields).reshape(-1, 3), data.reshape(-1, 3), strict=True):
        assert error_of(found, wanted) < 1e-6
    assert error_of(ours.Jtvec(model, 1 / data, fields), theirs.Jtvec(model, 1 / data, expected)) < 1e-6
    return fields, expected


@pytest.mark.parametrize(("kind", "most_steps"), [("tensor", 24), ("tree", 14)])
def test_electric_field(kind, most_steps):
    mesh = make_mesh(kind)
    ours, theirs = both(fdem.Simulation3DElectricField, mesh, loop_and_wire(), {"direct": "never"})
    fields, expected = assert_same_data_and_gradient(ours, theirs, log_conductivity(mesh))
    in_ground = mesh.edges[:, 2] <= 0
    for source in ours.survey.source_list:
        assert error_of(fields[source, "b"], expected[source, "b"]) < 1e-6
        assert error_of(fields[source, "e"][in_ground], expected[source, "e"][in_ground]) < 1e-6
    for solver in ours.Ainv:
        assert solver.report.iterations <= most_steps and not solver.report.recovered


@pytest.mark.parametrize("refinement", ["ball", "points", "surface"])
def test_a_tree_from_its_matrix_alone(refinement):
    mesh = discretize.TreeMesh([[(50, 32)]] * 3, origin="CCC", diagonal_balance=True)
    places = np.random.default_rng(0).uniform(-400, 400, (12, 3))
    if refinement == "ball":
        mesh.refine_ball([[30, -70, 10]], [250], [-1])
    elif refinement == "points":
        mesh.insert_cells(places, [-1] * len(places))
    else:
        mesh.refine_surface(places * [1, 1, 0.2], padding_cells_by_level=[1, 1])
    simulation = fdem.Simulation3DElectricField(
        mesh, survey=loop_and_wire(), sigma=np.exp(log_conductivity(mesh)), solver=pymatsolver.SolverLU
    )
    frequency = simulation.survey.frequencies[0]
    A, b = sp.csr_array(simulation.getA(frequency)), simulation.getRHS(frequency)[:, 0]
    with_mesh = vpgcr.simpeg.Solver(A, mesh=mesh, direct="never")
    with_mesh * b
    x, report = vpgcr.solve(A, b, direct="never")
    assert report.converged and report.iterations <= 1.5 * with_mesh.report.iterations
    assert any(f"{mesh.n_nodes} nodes" in note for note in report.notes)
    assert error_of(mesh.edge_curl @ x, mesh.edge_curl @ (pymatsolver.SolverLU(A.tocsc()) * b)) < 1e-6


@pytest.mark.parametrize("name", ["MagneticFluxDensity", "MagneticField", "CurrentDensity"])
def test_other_formulations(name):
    mesh = make_mesh("tensor")
    receiver = fdem.receivers.PointMagneticFluxDensity(STATIONS, "z", "imag")
    survey = fdem.Survey([fdem.sources.MagDipole([receiver], 300, location=np.array([-30.0, 7, 30]))])
    # With more contrast to the air, the direct solver itself has fewer than six digits.
    model = np.maximum(log_conductivity(mesh), np.log(1e-4))
    assert_same_data_and_gradient(*both(getattr(fdem, f"Simulation3D{name}"), mesh, survey), model)


def test_time_domain():
    mesh = make_mesh("tree")
    receiver = tdem.receivers.PointMagneticFluxTimeDerivative(STATIONS, np.array([3e-4]), "z")
    survey = tdem.Survey([tdem.sources.MagDipole([receiver], location=np.array([-30.0, 7, 30]))])
    simulations = both(tdem.Simulation3DElectricField, mesh, survey, time_steps=[(5e-5, 2), (1e-4, 3)])
    assert_same_data_and_gradient(*simulations, log_conductivity(mesh))


@pytest.mark.parametrize("name", ["Nodal", "CellCentered"])
def test_direct_current(name):
    mesh = make_mesh("tensor")
    receiver = dc.receivers.Dipole(STATIONS - [0, 0, 20], STATIONS + [40, 0, -20])
    survey = dc.Survey([dc.sources.Dipole([receiver], np.array([-120.0, 0, -30]), np.array([120.0, 0, -30]))])
    assert_same_data_and_gradient(
        *both(getattr(dc, f"Simulation3D{name}"), mesh, survey), log_conductivity(mesh)
    )


def test_an_inversion_stops_setting_up(monkeypatch):
    made, mesh = count_set_ups(monkeypatch), make_mesh("tree")
    ours, theirs = both(fdem.Simulation3DElectricField, mesh, loop_and_wire())
    for block in (1, 0.1, 3):
        assert_same_data_and_gradient(ours, theirs, log_conductivity(mesh, block))
    assert len(made) == len(ours.survey.frequencies) + 1


def test_as_any_pymatsolver():
    A = sp.diags_array([1j, 4, 2], offsets=[-1, 0, 1], shape=(30, 30), dtype=complex).tocsr()
    solver, b = vpgcr.simpeg.Solver(A, tolerance=1e-12, check_accuracy=True), np.arange(30.0)
    assert error_of(A.T @ (solver.T * b), b) < 1e-11
    assert error_of(A.conj().T @ (solver.conj().T * b), b) < 1e-11
    assert error_of(A @ (pickle.loads(pickle.dumps(solver)) * b), b) < 1e-11
    solver.clean()
    assert error_of(A @ (solver * b), b) < 1e-11


def test_a_failure_raises():
    mesh = make_mesh("tree")
    ours, _ = both(
        fdem.Simulation3DElectricField, mesh, loop_and_wire(), {"max_iterations": 1, "direct": "never"}
    )
    with pytest.raises(vpgcr.ConvergenceError, match="iteration_limit"):
        ours.dpred(log_conductivity(mesh))


def test_tutorial(tmp_path):
    tree, no_block = (float(row[-1]) for row in run_tutorial("survey", tmp_path, "--cell", "50")[-2:])
    tutorial = runpy.run_path(str(TUTORIALS / "survey.py"))
    mesh = tutorial["tree_mesh"](50)
    simulation = tutorial["make_simulation"](mesh, solver=pymatsolver.SolverLU)
    for printed, of_block in ((tree, 1.0), (no_block, 0.01)):
        expected = 1e15 * simulation.dpred(tutorial["conductivities"](mesh, of_block))[10]
        assert printed == pytest.approx(expected, abs=1e-5)
