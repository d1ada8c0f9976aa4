from dataclasses import replace

import numpy as np
import pytest

from leanfit.narx.hidden import moves
from leanfit.narx.hidden.subspace import linear_models
from leanfit.narx.models.lags import Lags
from tests.narx.systems import record_of, rms, two_outputs


@pytest.fixture(params=[1, 12], ids=["one run", "many runs"])
def record(request):
    u, y = two_outputs(0, 600, sigma=1e-4)
    return record_of(y.T / [[1], [10]], u, 6, request.param)


def linear(record, states):
    models = linear_models(record, Lags.of([(), (), (0,)]))
    return moves.started(record, next(model for model in models if model.states == states))


def nonlinear(record):
    rng = np.random.default_rng(0)
    child = moves.grown(record, moves.grown(record, linear(record, 2), 1, rng)[0], 2, rng)[1]
    matrix = child.matrix.copy()
    matrix[:, -1] = 0.1
    return replace(child, matrix=matrix)


def test_the_subspace_method_finds_the_poles(record):
    model = linear(record, 2)
    assert sorted(np.linalg.eigvals(model.matrix[:2, :2])) == pytest.approx([0.7, 0.8], abs=1e-3)
    assert rms(model.run(record).errors) < 1e-3


def test_balancing_changes_the_states_but_not_the_run(record):
    before, after = (model := nonlinear(record)).run(record), moves.balanced(record, model)
    assert after.run(record).errors == pytest.approx(before.errors, abs=1e-9)
    states = after.run(record).trajectory[record.scored, :2]
    assert np.cov(states.T) == pytest.approx(np.eye(2), abs=1e-9)
    assert states.mean(axis=0) == pytest.approx(0, abs=1e-9)


def test_an_idle_state_comes_and_goes_unnoticed(record):
    model = nonlinear(record)
    more = moves.with_state(record, model, np.random.default_rng(1))
    fewer = moves.without_state(record, more)
    assert (more.states, fewer.states) == (3, 2)
    assert more.run(record).errors == pytest.approx(model.run(record).errors, abs=1e-9)
    assert rms((fewer.run(record).errors - model.run(record).errors)[record.scored]) < 0.03


def test_the_linear_part_takes_over_from_a_straight_unit(record):
    model = replace(nonlinear(record), units=np.array([[0.3, 1, 0], [200, 1e-3, 1e-3]]))
    rest = moves.without_unit(record, model, 1)
    assert rest.run(record).errors == pytest.approx(model.run(record).errors, abs=1e-3)
    assert moves.without_unit(record, rest, 0).matrix.shape == linear(record, 2).matrix.shape
