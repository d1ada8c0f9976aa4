from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from leanfit.narx.models.recordings import read
from tests.narx.systems import HIDDEN, drive, hidden, slow_states

each_model = pytest.mark.parametrize("system", HIDDEN.values(), ids=HIDDEN)


@each_model
@pytest.mark.parametrize("count", [3, 12])
def test_free_run_equals_the_slow_one(system, count):
    u, y = drive(system)
    start = y[:count] / 10  # within the limits
    assert system.simulate(u, start) == pytest.approx(slow_states(system, u, start), abs=1e-8)


@each_model
@pytest.mark.parametrize("steps", [1, 2, 5, 1000])
def test_prediction_is_the_end_of_a_short_free_run(system, steps):
    u, y = drive(system, 20)
    known = [max(t + 1 - steps, system.memory) for t in range(len(y))]
    expected = np.array([system.simulate(u, y[: known[t]])[t] for t in range(len(y))])
    assert system.predict(u, y, steps) == pytest.approx(expected, abs=1e-11)


def test_nested_lists_are_rows_or_recordings_by_their_shape():
    u, y = drive(hidden())
    assert [each.y.shape for each in read(u.tolist(), y.tolist())] == [(40, 2)]
    assert [each.y.shape for each in read(u.T[:2].tolist(), y.T.tolist())] == [(40, 1)] * 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, u, y: m.simulate(u, y[:2]), "Too few start values.*3 samples back"),
        (lambda m, u, y: m.simulate(u, y[:5, 0]), r"y_start must have shape \(samples, 2\)"),
        (lambda m, u, y: m.predict(u, pd.DataFrame(y, columns=["b", "a"])), "in that order"),
        (lambda m, u, y: replace(m, bias=[1]), r"bias must .* shape \(5,\)"),
        (lambda m, u, y: replace(m, channels=[0, 2, 0]), "channels must number"),
        (lambda m, u, y: replace(m, variances=np.zeros(5)), "variances must"),
        (lambda m, u, y: replace(m, limits=((1, 0), (0, 1))), "floor below a ceiling"),
        (lambda m, u, y: replace(m, y_names=("a",)), "one name per output"),
    ],
)
def test_misuse_names_its_cause(call, message):
    system = hidden(y_names=("a", "b"))
    with pytest.raises(ValueError, match=message):
        call(system, *drive(system))
