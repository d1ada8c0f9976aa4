import numpy as np
import pytest

from leanfit import Spline, export
from leanfit.core.axis import Axis
from tests.samples import MODELS, probes, values

KEYS = ["degree 0", "nan", "periodic", "dates", "log x and y", "logit", "nonnegative"]


@pytest.mark.parametrize("key", [*KEYS, "hostile spline"])
def test_sympy_reproduces_the_model(key):
    sympy = pytest.importorskip("sympy")
    model, x = MODELS[key], probes(MODELS[key])[:23:2]
    expression = sympy.sympify(export(model, "sympy"))
    (variable,) = expression.free_symbols
    assert variable.name == (model.x_name or "x")
    found = [float(expression.subs(variable, place)) for place in x]
    np.testing.assert_allclose(found, values(model, x), rtol=1e-9, atol=1e-9)


def test_latex_gives_the_scales_and_each_piece():
    bent = Spline(1, [-1, 0, 2], [1, 3, 2], "nan", Axis("log"), "u", "rate_1", link="log")
    assert export(bent, "latex").splitlines()[1:-1] == [
        r"\text{rate\_1} &= \exp s(u) \\",
        r"u &= \ln \text{u} \\",
        r"s(u) &= \begin{cases}",
        r"1 + 2\,(u + 1) & -1 \le u < 0 \\",
        r"3 - 0.5\,u & 0 \le u \le 2",
        r"\end{cases}",
    ]


def test_latex_gives_the_extrapolation_the_floor_and_the_period():
    ramp = export(Spline(1, [0, 2], [0, 4], nonnegative=True), "latex")
    assert all(part in ramp for part in (r"\max(0, s(u))", r"4 + 2\,(u - 2) & u > 2"))
    wave = export(Spline(1, [1, 2, 4], [0, 1, 0], period=3), "latex")
    assert r"u &= 1 + \bigl((x - 1) \bmod 3\bigr)" in wave


def test_latex_breaks_a_cubic_piece_and_spells_greek():
    cubic = Spline(3, [1, 2], [0, 1, 0, 1], "nan", y_name="Δλ₀")
    lines = export(cubic, "latex").splitlines()
    assert lines[1].startswith(r"\text{\ensuremath{\Delta}\ensuremath{\lambda}\ensuremath{_0}}")
    assert lines[4:6] == [
        r"3\,t - 6\,t^{2} & 1 \le u \le 2, \\",
        r"\quad {} + 4\,t^{3} & \quad t = u - 1",
    ]
