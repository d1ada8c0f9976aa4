from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.signal import lfilter, lfiltic

from leanfit.narx.data.record import FOLDS
from leanfit.narx.hidden.candidate import StateSpaceCandidate, start_features
from leanfit.narx.lagged import moves
from leanfit.narx.lagged.candidate import LaggedCandidate
from leanfit.narx.models.lags import Lags
from leanfit.narx.selection.validation import held_out
from leanfit.narx.solver import noise
from leanfit.narx.solver.problem import RunProblem
from leanfit.narx.solver.refine import refine
from leanfit.narx.solver.score import optimism
from leanfit.rbf.units import StandardNetwork
from tests.narx.systems import record_of


def lagged(record, rng):
    lags, active = Lags.of([(1, 2, 4), (0, 2), (3,)]), np.array([1.0, 0, 1, 1, 0, 1])
    units = rng.normal(0, 0.4, (2, 13))
    return LaggedCandidate(lags, StandardNetwork(rng.uniform(-0.3, 0.3, 7), units, active))


def hidden(record, rng):
    lags = Lags.of([(), (), (0, 2), (1,)])
    shapes = (4, 8), (2, 5), (3, 3), (2, start_features(record, lags).shape[1])
    matrix, directions, units, starts = (rng.normal(0, 0.3, shape) for shape in shapes)
    return StateSpaceCandidate(lags, matrix, directions, units, np.array([0, 1, 0]), starts)


@pytest.mark.parametrize(("form", "outputs"), [(lagged, 1), (hidden, 2)])
@pytest.mark.parametrize(
    ("samples", "recordings", "order", "limit"), [(300, 10, 0, 0.3), (14000, 2, 3, np.inf)]
)
def test_moments_equal_finite_differences(form, outputs, samples, recordings, order, limit):
    rng = np.random.default_rng(0)
    y = lfilter([1], [1, -0.9], rng.normal(size=(outputs, samples)))
    record = record_of(y, rng.normal(size=(2, samples)), 4, recordings)
    record = replace(record, noise_order=order, limits=np.tile([-limit, limit], (outputs, 1)))
    problem = RunProblem(record, form(record, rng))
    assert (len(problem.taps) > 1) == (order > 0)

    def residuals(parameters):
        out, errors = np.empty((samples, outputs)), problem.simulator.run(parameters).errors
        noise.whiten(problem.taps, problem.simulator.clock, errors, out)
        return out

    at = problem.run.parameters
    slopes = [(problem.residuals - residuals(at + d)) / 1e-7 for d in 1e-7 * np.eye(len(at))]
    rows = np.stack([*slopes, problem.residuals], axis=-1)
    for fold, moments in enumerate(problem.moments_by_fold()):
        own = rows[record.folds == fold].reshape(-1, len(at) + 1)
        assert moments == pytest.approx(own.T @ own, abs=1e-4 * (1 + moments.max()) ** 0.5)


@pytest.mark.parametrize(("form", "outputs"), [(lagged, 1), (hidden, 2)])
def test_poles_are_drawn_in_only_if_they_are_unstable(form, outputs):
    rng, verdicts = np.random.default_rng(1), set()
    record = record_of(np.ones((outputs, 20)), np.ones((2, 20)), 4)
    simulator = (candidate := form(record, rng)).simulator(record)

    def radius(p):
        poles = np.roots([1, -p[1], -p[2], 0, -p[3]]) if outputs == 1 else None
        return abs(np.linalg.eigvals([p[:2], p[8:10]]) if poles is None else poles).max()

    for parameters in rng.normal(0, 0.7, (100, len(candidate.parameters))):
        verdicts.add(stable := radius(parameters) < 1)
        assert ((kept := simulator.stabilised(parameters)) is parameters) == stable
        assert radius(kept) < 1
    assert verdicts == {True, False}


def test_refining_and_holding_out_agree_with_scipy():
    rng = np.random.default_rng(2)
    u = rng.normal(size=400)
    y = lfilter([0, 0.4], [1, -0.9], u) + rng.normal(0, 0.3, 400)
    record, lags = record_of(y, u, 1), Lags.of([(1,), (1,)])

    def errors(p):
        poles = [1, -p[1]]
        run, _ = lfilter([1], poles, p[0] + p[2] * u[:-1], zi=lfiltic([1], poles, y[:1]))
        return np.r_[0, y[1:] - run]

    biased = moves.one_step(record, lags, 0, rng)
    refined = refine(record, biased, 30)
    assert biased.parameters[1] < 0.85
    assert refined.parameters == pytest.approx(least_squares(errors, [0, 0.8, 1]).x, abs=1e-3)

    total = 0.0
    for held in record.folds == np.arange(FOLDS)[:, None]:
        best = least_squares(lambda p, held=held: errors(p)[~held], [0, 0.8, 1]).x
        total += np.sum(errors(best)[held] ** 2)
    assert held_out(record, refined, 6) == pytest.approx([total / 399], rel=3e-3)
    rise = total / 399 / refined.loss - 1
    assert optimism(RunProblem(record, refined)) - 1 == pytest.approx(rise, rel=0.15)
