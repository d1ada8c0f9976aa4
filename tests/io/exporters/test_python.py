import ast
import math

import numpy as np
import pytest

from leanfit import Spline, export
from leanfit.core.axis import Axis
from tests.samples import MODELS, UNBOUNDED, probes, spline, values


def function(model):
    namespace = {}
    exec(export(model, "python", name="f"), namespace)
    return namespace["f"]


@pytest.mark.parametrize("key", MODELS)
def test_reproduces_the_model(key):
    model, x = MODELS[key], probes(MODELS[key])
    found = list(map(function(model), x.tolist()))
    np.testing.assert_allclose(found, values(model, x), rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("key", UNBOUNDED)
def test_infinity_and_nan_give_what_the_model_gives(key):
    x = [-math.inf, math.inf, math.nan]
    np.testing.assert_allclose(list(map(function(MODELS[key]), x)), MODELS[key](x))


def test_nanoseconds_keep_every_digit():
    origin = 1_700_000_000_000_000_001
    ramp = Spline(1, [-5, 5], [-5, 5], axis=Axis("number", origin))
    assert function(ramp)(origin + 3) == 3


def test_no_value_where_the_model_has_none():
    assert math.isnan(function(spline(0))(math.nan))
    with pytest.raises(ValueError, match="outside the fitted range"):
        function(spline(extrapolate="error"))(10.5)


@pytest.mark.parametrize("key", ["hostile spline", "hostile network"])
def test_names_stay_inside_the_docstring(key):
    module = ast.parse(export(MODELS[key], "python"))
    assert [type(node) for node in module.body] == [ast.Import, ast.FunctionDef]
    assert "#error" in ast.get_docstring(module.body[1])


@pytest.mark.parametrize("name", ["lambda", "len", "math", "a.b"])
def test_bad_names_are_refused(name):
    with pytest.raises(ValueError, match="name"):
        export(spline(), "python", name=name)
