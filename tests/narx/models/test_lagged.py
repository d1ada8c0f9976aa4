from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leanfit import load
from tests.narx.systems import MODELS, drive, model, slow_run

each_model = pytest.mark.parametrize("system", MODELS.values(), ids=MODELS)


@each_model
@pytest.mark.parametrize("extra", [0, 3])
def test_free_run_equals_the_slow_one(system, extra):
    u, y = drive(system)
    start = y[: system.memory + extra]
    assert system.simulate(u, start) == pytest.approx(slow_run(system, u, start), abs=1e-11)


@each_model
@pytest.mark.parametrize("steps", [1, 2, 5, 1000])
def test_prediction_is_the_end_of_a_short_free_run(system, steps):
    u, y = drive(system, 20)
    known = [max(t + 1 - steps, system.memory) for t in range(len(y))]
    expected = [slow_run(system, u[: t + 1], y[: known[t]])[t] for t in range(len(y))]
    assert system.predict(u, y, steps) == pytest.approx(expected, abs=1e-11)


def test_the_first_saved_format_still_opens():
    tank = load(Path(__file__).parents[2] / "saved/version1/narx.json")
    assert tank.terms == ["level[t-1]", "pump[t-2]"]
    assert tank.simulate([2, 2, 2, 2], [0, 0]) == pytest.approx([0, 0, 2.25, 3])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, u, y: m.simulate(u, y[:3]), "Too few start values.*4 samples back"),
        (lambda m, u, y: m.simulate(u[:5], y), "u has only 5"),
        (lambda m, u, y: m.simulate(u[:, :2], y[:4]), r"\(samples, 3\)"),
        (lambda m, u, y: m.simulate(u * [1, np.nan, 1], y[:4]), r"u\[:, 1\] is NaN"),
        (lambda m, u, y: m.simulate(u, y[:4] * np.nan), "y_start is NaN"),
        (lambda m, u, y: m.simulate(pd.DataFrame(u, columns=list("bac")), y[:4]), "in that order"),
        (lambda m, u, y: m.predict(u, y[1:]), "lengths must be equal"),
        (lambda m, u, y: m.predict(u[:4], y[:4]), "Too few samples"),
        (lambda m, u, y: m.predict(u, y, steps=0), "steps must be"),
        (lambda m, u, y: replace(m, output_lags=(0, 1)), "output_lags"),
        (lambda m, u, y: replace(m, output_lags=(3, 1)), "ascending"),
        (lambda m, u, y: replace(m, output_lags=(1,)), "one entry per lag"),
        (lambda m, u, y: replace(m, floor=1, ceiling=0), "below ceiling"),
    ],
)
def test_misuse_names_its_cause(call, message):
    system = model(u_names=("a", "b", "c"))
    with pytest.raises(ValueError, match=message):
        call(system, *drive(system))
