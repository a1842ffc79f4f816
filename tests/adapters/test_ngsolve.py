import ctypes
import gc

import numpy as np
import pytest

import vpgcr.ngsolve

from .support import count_set_ups, error_of, require, run_tutorial

ng = require("ngsolve")
occ = require("netgen.occ")

NU = 1 / (4e-7 * np.pi)
ITERATE = {"direct": "never"}


def make_mesh(curved=False):
    """A conducting rod in a box of air, in metres."""
    rod = occ.Cylinder((0.05, 0.05, 0.03), occ.Z, r=0.02, h=0.04)
    box = occ.Box((0, 0, 0), (0.1, 0.1, 0.1))
    box.faces.name = "wall"
    air = box - rod
    rod.mat("rod")
    air.mat("air")
    mesh = ng.Mesh(occ.OCCGeometry(occ.Glue([air, rod])).GenerateMesh(maxh=0.03, curvaturesafety=0.7))
    if curved:
        mesh.Curve(3)
    return mesh


@pytest.fixture(scope="module")
def mesh():
    return make_mesh()


def eddy_forms(space, omega=300, air=1e-2, **flags):
    """The term in the air is for the direct solver, which needs a regular matrix."""
    u, v = space.TnT()
    form = NU * (ng.curl(u) * ng.curl(v) + air * u * v) * ng.dx + 3e7j * omega * u * v * ng.dx("rod")
    f = ng.LinearForm(ng.CF((0, ng.x * ng.z, ng.x * ng.y)) * ng.curl(v) * ng.dx)
    return ng.BilinearForm(form, **flags).Assemble(), f.Assemble()


def applied(inverse, f):
    gfu = ng.GridFunction(f.space)
    gfu.vec.data = inverse * f.vec
    return gfu


def direct(a, f):
    return applied(a.mat.Inverse(a.space.FreeDofs(), inverse="sparsecholesky"), f)


def distance(field, expected, mesh, region=".*"):
    squares = ng.CF((ng.Norm(field - expected) ** 2, ng.Norm(expected) ** 2))
    difference, size = ng.Integrate(squares, mesh, definedon=mesh.Materials(region))
    return np.sqrt(difference / size)


def assert_same_fields(gfu, expected):
    assert distance(ng.curl(gfu), ng.curl(expected), gfu.space.mesh) < 1e-6
    assert distance(gfu, expected, gfu.space.mesh, "rod") < 1e-6


@pytest.mark.parametrize(
    ("order", "variant", "most_steps"),
    [
        (0, "", 15),
        (1, "", 20),
        (2, "", 56),
        (3, "", 99),
        (2, "type1", 27),
        (2, "symmetric symmetric_storage", 56),
        (1, "nograds", 15),
        (2, "nograds curved", 30),
        (3, "condense", 86),
        (3, "nograds condense curved", 57),
    ],
)
def test_eddy_currents(mesh, order, variant, most_steps):
    flags = dict.fromkeys(variant.split(), True)
    of_form = {name: flags.pop(name, False) for name in ("condense", "symmetric", "symmetric_storage")}
    mesh = make_mesh(curved=True) if flags.pop("curved", False) else mesh
    space = ng.HCurl(mesh, order=order, complex=True, dirichlet="wall", **flags)
    a, f = eddy_forms(space, **of_form)
    inverse = vpgcr.ngsolve.inverse(a, **ITERATE)
    assert_same_fields(applied(inverse, f), direct(*eddy_forms(space)))
    assert inverse.report.iterations <= most_steps and not inverse.report.recovered


def test_no_freed_array_is_read(mesh):
    a, f = eddy_forms(ng.HCurl(mesh, order=1, complex=True, dirichlet="wall"))
    expected = applied(vpgcr.ngsolve.inverse(a, **ITERATE), f)
    mallopt, fill_freed_memory = ctypes.CDLL(None).mallopt, -6  # M_PERTURB
    mallopt(fill_freed_memory, 55)
    try:
        found = applied(vpgcr.ngsolve.inverse(a, **ITERATE), f)
    finally:
        mallopt(fill_freed_memory, 0)
    assert np.array_equal(found.vec.FV().NumPy(), expected.vec.FV().NumPy())


@pytest.mark.filterwarnings("error")
def test_no_gauge_is_needed(mesh):
    space = ng.HCurl(mesh, order=2, complex=True, dirichlet="wall")
    a, f = eddy_forms(space, air=0)
    gfu = ng.GridFunction(space)
    gfu.vec.data = vpgcr.ngsolve.inverse(a, **ITERATE) * f.vec
    assert_same_fields(gfu, direct(*eddy_forms(space, air=1e-6)))


def test_the_schur_complement_alone(mesh):
    space = ng.HCurl(mesh, order=3, nograds=True, complex=True, dirichlet="wall")
    a, f = eddy_forms(space, condense=True)
    coupling = space.FreeDofs(True)
    assert_same_fields(applied(vpgcr.ngsolve.inverse(a, coupling), f), applied(a.mat.Inverse(coupling), f))


@pytest.mark.parametrize("potential_first", [False, True])
def test_a_product_space(mesh, potential_first):
    order = slice(None, None, -1 if potential_first else 1)
    edges = ng.HCurl(mesh, order=0, complex=True, dirichlet="wall")
    space = ng.comp.ProductSpace(*[edges, ng.H1(mesh, complex=True, definedon="rod")][order])
    (u, p), (v, q) = (functions[order] for functions in space.TnT())
    a = ng.BilinearForm(space)
    a += NU * (ng.curl(u) * ng.curl(v) + u * v) * ng.dx
    a += 1e10j * ((u + ng.grad(p)) * (v + ng.grad(q)) + p * q) * ng.dx("rod")
    f = ng.LinearForm(ng.CF((0, 0, ng.x * ng.y)) * ng.curl(v) * ng.dx).Assemble()
    inverse = vpgcr.ngsolve.inverse(a.Assemble(), **ITERATE)
    field, expected = (ng.curl(gfu.components[order][0]) for gfu in (applied(inverse, f), direct(a, f)))
    assert distance(field, expected, mesh) < 1e-6
    assert inverse.report.preconditioner == "ams" and not inverse.report.recovered


@pytest.mark.parametrize(
    "make_space",
    [
        lambda mesh: ng.H1(mesh, order=1, dirichlet="wall"),
        lambda mesh: ng.H1(mesh, order=3, dirichlet="wall"),
        lambda mesh: ng.H1(mesh, order=2, dirichlet="wall", dim=3),
        lambda mesh: ng.VectorH1(mesh, order=2, dirichlet="wall"),
        lambda mesh: ng.Compress(ng.HCurl(mesh, order=1, definedon="rod")),
        lambda mesh: ng.HCurl(mesh, order=1, definedon="rod"),
        lambda mesh: ng.HCurl(ng.Mesh(ng.unit_square.GenerateMesh(maxh=0.1)), order=2),
    ],
)
def test_other_spaces(mesh, make_space):
    space = make_space(mesh)
    u, v = space.TnT()
    derivative = ng.curl if u.derivname == "curl" else ng.grad
    a = ng.BilinearForm((ng.InnerProduct(derivative(u), derivative(v)) + 100 * u * v) * ng.dx).Assemble()
    f = ng.LinearForm(ng.CF((ng.y, 1, ng.x)[: u.dim]) * v * ng.dx).Assemble()
    assert distance(applied(vpgcr.ngsolve.inverse(a), f), direct(a, f), space.mesh) < 1e-6


def test_a_refined_mesh():
    mesh = make_mesh()
    space = ng.HCurl(mesh, order=0, complex=True, dirichlet="wall")
    applied(vpgcr.ngsolve.inverse(eddy_forms(space)[0]), eddy_forms(space)[1])
    mesh.Refine()
    space.Update()
    a, f = eddy_forms(space)
    assert_same_fields(applied(vpgcr.ngsolve.inverse(a, **ITERATE), f), direct(a, f))


def test_newton_steps_share_one_set_up(mesh, monkeypatch):
    made = count_set_ups(monkeypatch)
    space = ng.H1(mesh, order=2, dirichlet="wall")
    u, v = space.TnT()
    a = ng.BilinearForm(((1 + u * u) * ng.grad(u) * ng.grad(v) - 3000 * v) * ng.dx)
    gfu, expected = ng.GridFunction(space), ng.GridFunction(space)
    ng.solvers.Newton(a, expected, printing=False)
    for _ in range(7):
        a.AssembleLinearization(gfu.vec)
        gfu.vec.data -= vpgcr.ngsolve.inverse(a) * a.Apply(gfu.vec)
    assert distance(gfu, expected, mesh) < 1e-6 and len(made) == 1


def test_an_inverse_keeps_its_matrix_until_it_is_updated(mesh, monkeypatch):
    made, omega = count_set_ups(monkeypatch), ng.Parameter(300)
    a, f = eddy_forms(ng.HCurl(mesh, order=0, complex=True, dirichlet="wall"), omega)
    first, before = vpgcr.ngsolve.inverse(a), direct(a, f)
    omega.Set(3000)
    assert_same_fields(applied(vpgcr.ngsolve.inverse(a.Assemble()), f), direct(a, f))
    assert_same_fields(applied(first, f), before)
    first.Update()
    assert_same_fields(applied(first, f), direct(a, f))
    assert len(made) == 2


def test_the_set_up_goes_with_the_space(mesh):
    gc.collect()
    before = len(vpgcr._inverse._spares)
    a, f = eddy_forms(ng.HCurl(mesh, order=0, complex=True, dirichlet="wall"))
    applied(vpgcr.ngsolve.inverse(a), f)
    del a, f
    gc.collect()
    assert len(vpgcr._inverse._spares) == before


def test_in_expressions(mesh):
    a, f = eddy_forms(ng.HCurl(mesh, order=0, complex=True, dirichlet="wall"), air=100)
    inverse, expected = vpgcr.ngsolve.inverse(a), direct(a, f).vec
    x = f.vec.CreateVector()
    x.data = expected + 2j * inverse * f.vec
    assert error_of(x.FV().NumPy(), (1 + 2j) * expected.FV().NumPy()) < 1e-6
    x.data = (inverse @ a.mat) * expected
    assert error_of(x.FV().NumPy(), expected.FV().NumPy()) < 1e-6


def test_failure_and_misuse_raise(mesh):
    a, f = eddy_forms(ng.HCurl(mesh, order=0, complex=True, dirichlet="wall"))
    with pytest.raises(vpgcr.ConvergenceError, match="iteration_limit"):
        applied(vpgcr.ngsolve.inverse(a, max_iterations=1, **ITERATE), f)
    with pytest.warns(RuntimeWarning, match="FP64 cannot reach"):
        assert_same_fields(applied(vpgcr.ngsolve.inverse(a, tolerance=1e-17), f), direct(a, f))
    with pytest.raises(TypeError, match="not a.mat"):
        vpgcr.ngsolve.inverse(a.mat)
    with pytest.raises(TypeError, match="'tolerance' meant"):
        vpgcr.ngsolve.inverse(a, tolerence=1e-6)
    with pytest.raises(ValueError, match="freedofs has 3 bits"):
        vpgcr.ngsolve.inverse(a, ng.BitArray(3))


def test_team7_tutorial(tmp_path):
    lowest, _, refined, faster = (float(row[-1][:-1]) for row in run_tutorial("team7", tmp_path)[-4:])
    assert max(refined, faster) < 5 < lowest


def test_cavity_tutorial(tmp_path):
    *stages, computed, _ = run_tutorial("cavity_modes", tmp_path, "--size", "0.05")[1:]
    assert len(stages) == 4 and all(float(stage[-1]) < 1e-2 for stage in stages[1:])
    assert float(computed[2]) == pytest.approx(2.404826 * 0.299792458 / (2 * np.pi * 0.1), rel=3e-3)
