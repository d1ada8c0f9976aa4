import subprocess

import numpy as np
import pytest

from leanfit import Spline, export
from leanfit.core.axis import Axis
from tests.io.exporters.test_c import COMPILER, STRICT, needs_compiler
from tests.samples import MODELS

CURVES = [
    Spline(3, [-2, 1, 4], [0, 1, 1.5, 3, 4]),
    Spline(2, [1.7e9, 1.7e9 + 5], [4, 1, 0], "constant"),
    Spline(1, [0, 1, 2, 3, 3, 4], [0, 2, 2, 3, 3.8, 4], "nan"),  # flat at 2, and skips 3.5
    Spline(1, [0, 1, 2], [0, 0, 4]),
    Spline(1, [0, 2], [1, 5], nonnegative=True),
    Spline(2, [-9, -1, 2], [0, 1, 3, 4], "nan", Axis("log")),
    Spline(3, [-5, 1], [-4, -1, 0, 1.5], axis=Axis("log"), link="log"),
    Spline(1, [0, 1, 2], [3, 0.5, -2], link="logit"),
]
Y = [-np.inf, -1.0, 0.0, 0.7, 1.0, 2.0, 3.5, 4.0, 6.0, np.inf]


@pytest.mark.parametrize("curve", CURVES)
def test_python(curve):
    namespace = {}
    exec(export(curve, "python", inverse=True), namespace)
    found = list(map(namespace["curve_inverse"], Y))
    np.testing.assert_allclose(found, curve.inverse(Y), rtol=1e-15, atol=1e-9)


@needs_compiler
@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-9), ("float", 1e-4)])
def test_c(precision, tolerance, tmp_path):
    parts = [
        export(curve, name=f"f{n}", precision=precision, inverse=True)
        for n, curve in enumerate(CURVES)
    ]
    calls = [
        f'printf("%.17g ", (double)f{n}_inverse(({precision}){y}));'.replace("inf", "INFINITY")
        for n in range(len(CURVES))
        for y in Y
    ]
    program = ["#include <stdio.h>", *parts, "int main(void) {", *calls, "}\n"]
    (tmp_path / "all.c").write_text("\n".join(program))
    subprocess.run([COMPILER, *STRICT, "all.c", "-o", "all", "-lm"], cwd=tmp_path, check=True)
    found = np.array(subprocess.check_output([tmp_path / "all"]).split(), dtype=float)
    expected = np.concatenate([curve.inverse(Y) for curve in CURVES])
    np.testing.assert_allclose(found, expected, rtol=1e-15, atol=tolerance)


@pytest.mark.parametrize(
    ("model", "to", "message"),
    [
        (MODELS["linear"], "c", "no inverse"),
        (MODELS["network"], "c", "network cannot be exported with its inverse"),
    ],
)
def test_refusals(model, to, message):
    with pytest.raises(ValueError, match=message):
        export(model, to, inverse=True)
