import re
import shutil
import subprocess

import numpy as np
import pytest

from leanfit import export
from tests.samples import MODELS, UNBOUNDED, probes, spline, values

COMPILER = shutil.which("cc")
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
needs_compiler = pytest.mark.skipif(COMPILER is None, reason="there is no C compiler")


def run(folder, precision, points):
    """Compile every model into one program, and return what each gives at its points."""
    sources, calls = [], []
    for number, (key, model) in enumerate(MODELS.items()):
        sources.append(export(model, "c", name=f"model{number}", precision=precision))
        real = re.search(r"\((?:const )?(\w+) x", sources[-1])[1]
        for point in points.get(key, []):
            numbers = ", ".join(f"({real}){value!r}" for value in np.atleast_1d(point).tolist())
            numbers = numbers.replace("inf", "INFINITY").replace("nan", "NAN")
            argument = f"({real}[]){{{numbers}}}" if np.ndim(point) else numbers
            calls.append(f'printf("%.17g\\n", (double)model{number}({argument}));')
    program = [
        "#include <math.h>\n#include <stdio.h>",
        *sources,
        "int main(void) {",
        *calls,
        "return 0; }\n",
    ]
    (folder / "all.c").write_text("\n".join(program), encoding="utf-8")
    flags = [*STRICT, "-Wdouble-promotion"]
    subprocess.run([COMPILER, *flags, "all.c", "-o", "all", "-lm"], cwd=folder, check=True)
    printed = iter(subprocess.check_output([folder / "all"], text=True).split())
    return {key: np.array([float(next(printed)) for _ in points[key]]) for key in points}


@needs_compiler
def test_double_reproduces_every_model(tmp_path):
    points = {key: probes(model) for key, model in MODELS.items()}
    for key, found in run(tmp_path, "double", points).items():
        expected = values(MODELS[key], points[key])
        np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-11, err_msg=key)


@needs_compiler
def test_float_stays_within_the_error_that_it_states(tmp_path):
    points = {}
    for key, model in MODELS.items():
        low, high = (
            model.breaks[[0, -1]] + model.axis.origin if hasattr(model, "axis") else model.domain
        )
        points[key] = np.random.default_rng(5).uniform(low, high, (30, *np.shape(low)))
        if hasattr(model, "axis") and model.axis.kind == "log":
            points[key] = np.exp(points[key])
    for key, found in run(tmp_path, "float", points).items():
        comment = export(MODELS[key], "c", precision="float")
        stated = float(re.search(r"by up to (\S+)", comment)[1])
        assert np.abs(found - values(MODELS[key], points[key])).max() <= 1.5 * stated < 1e-3, key


@needs_compiler
def test_float_keeps_its_precision_many_periods_on(tmp_path):
    points = {"mains": 86_400 + np.linspace(0.001, 0.019, 8), "daily": 1.9e9 + np.arange(8) * 9999}
    for key, found in run(tmp_path, "float", points).items():
        np.testing.assert_allclose(found, values(MODELS[key], points[key]), atol=1e-5)


@needs_compiler
@pytest.mark.parametrize("precision", ["double", "float"])
def test_infinity_and_nan_give_what_the_model_gives(precision, tmp_path):
    points = dict.fromkeys(UNBOUNDED, np.array([-np.inf, np.inf, np.nan]))
    for key, found in run(tmp_path, precision, points).items():
        np.testing.assert_allclose(found, MODELS[key](points[key]), rtol=1e-6, err_msg=key)


@needs_compiler
@pytest.mark.parametrize("precision", ["double", "float"])
@pytest.mark.parametrize(
    ("model", "compiles"),
    [
        *((MODELS[key], True) for key in ("linear", "periodic", "network")),
        (spline(start=1990.0, span=30.0), True),
        *((MODELS[key], False) for key in ("epoch", "daily", "epoch network")),
    ],
)
def test_a_32_bit_double_is_refused_where_it_would_be_wrong(model, compiles, precision):
    command = [COMPILER, "-U__DBL_MANT_DIG__", "-D__DBL_MANT_DIG__=24", "-E", "-"]
    source = export(model, precision=precision)
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert (done.returncode == 0, "64-bit double" in done.stderr) == (compiles, not compiles)


@needs_compiler
@pytest.mark.parametrize("key", ["linear", "nan", "network", "no units", "log x", "logit"])
def test_a_file_compiles_by_itself(key, tmp_path):
    (tmp_path / "model.c").write_text(export(MODELS[key], "c"))
    assert subprocess.run([COMPILER, *STRICT, "-c", "model.c"], cwd=tmp_path).returncode == 0


def test_the_signature():
    assert "\ndouble curve(double x)\n" in export(spline(), "c")
    assert "\nfloat gain(float x)\n" in export(spline(), "c", name="gain", precision="float")
    assert "\nfloat curve(double x)\n" in export(MODELS["epoch"], "c", precision="float")


@pytest.mark.parametrize(
    "name", ["", "2fast", "a b", "f(){}", "int", "exp", "time", "read", "é", "ok\n"]
)
def test_bad_names_are_refused(name):
    with pytest.raises(ValueError, match="name"):
        export(spline(), "c", name=name)
