"""A network's formulas for SymPy and LaTeX."""

import re

import numpy as np
import pytest
import sympy

from leanfit import Network, export
from tests.samples import MODELS, probes, values

SHORT = ["network", "no units", "epoch network", "hostile network"]


@pytest.mark.parametrize("key", SHORT)
def test_sympy_reads_the_model(key):
    model, points = MODELS[key], probes(MODELS[key])
    names = model.x_names or [f"x{k + 1}" for k in range(model.inputs)]
    plain = {sympy.Symbol(name): sympy.Symbol(f"v{k}") for k, name in enumerate(names)}
    expression = sympy.sympify(export(model, "sympy")).xreplace(plain)
    function = sympy.lambdify(list(plain.values()), expression, "math")
    found = [function(*np.atleast_1d(point).tolist()) for point in points]
    np.testing.assert_allclose(found, values(model, points), rtol=1e-8, atol=1e-8)


def test_latex_of_a_network():
    network = Network([[-1.0]], [[0.5]], [-2e-7], 3.0, [[0.0], [1.0]])
    assert export(network, "latex").splitlines()[1:3] == [
        r"y &= 3 \\",
        r"&\quad {} - 2 \times 10^{-7} \exp\biggl(-\frac{1}{2} "
        r"\biggl[\left(\frac{x_{1} + 1}{0.5}\right)^2\biggr]\biggr)",
    ]


def test_a_name_stays_text_in_latex():
    escaped = re.search(r"\\text\{(=1.*?img.*?)\} &=", export(MODELS["hostile network"], "latex"))[
        1
    ]
    assert not set(re.sub(r"\\text[a-z]+\{\}|\\#", "", escaped)) & set("\\{}#$%&^_~\n")
