from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.signal import lfilter, lfiltic

from leanfit.narx import kernels, moves
from leanfit.narx.freerun import FreeRun
from leanfit.narx.lags import Lags
from leanfit.narx.record import Record
from leanfit.narx.refine import correlation_time, held_out_error, refine
from leanfit.rbf.refine import Fit


@pytest.mark.parametrize("limits", [(-np.inf, np.inf), (-0.6, 0.5)])
@pytest.mark.parametrize("samples", [90, 9000])
def test_sensitivities_equal_finite_differences(limits, samples):
    rng = np.random.default_rng(0)
    record = Record(rng.normal(size=(3, samples)), np.arange(samples) % (samples // 2), 4, limits)
    lags, awake = Lags.of([(1, 2, 4), (0, 2), (3,)]), np.array([1.0, 0, 1, 1, 0, 1])
    fit = Fit(rng.uniform(-0.3, 0.3, 7), rng.normal(0, 0.4, (2, 13)), awake)
    problem, parameters = FreeRun(record, lags, fit), fit.awake_part().parameters
    run = problem.run(parameters)
    nudges = 1e-7 * np.eye(len(parameters))
    slopes = np.array([(run.errors - problem.run(parameters + n).errors) / 1e-7 for n in nudges])
    normal = problem.linearise(run)
    for stretch, part in enumerate(np.split(np.arange(samples), record.edges[:-1])[1:]):
        block = slopes[:, part]
        assert normal.matrices[stretch] == pytest.approx(block @ block.T, rel=1e-3, abs=1e-3)
        assert normal.pulls[stretch] == pytest.approx(block @ run.errors[part], rel=1e-3, abs=1e-3)


def test_stability_agrees_with_the_roots():
    rng, verdicts = np.random.default_rng(1), set()
    for _ in range(300):
        lags = np.sort(rng.choice(np.arange(1, 8), rng.integers(1, 5), replace=False))
        coefficients, polynomial = rng.normal(0, 0.6, len(lags)), np.eye(lags[-1] + 1)[0]
        polynomial[lags] = -coefficients
        verdicts.add(stable := np.abs(np.roots(polynomial)).max() < 1)
        assert kernels.is_stable(lags, coefficients) == stable
    assert verdicts == {True, False}


def test_refining_and_holding_out_agree_with_scipy():
    rng = np.random.default_rng(2)
    u = rng.normal(size=400)
    y = lfilter([0, 0.4], [1, -0.9], u) + rng.normal(0, 0.3, 400)
    record, lags = Record(np.array([y, u]), np.arange(400), 1), Lags.of([(1,), (1,)])

    def errors(p):
        poles = [1, -p[1]]
        run, _ = lfilter([1], poles, p[0] + p[2] * u[:-1], zi=lfiltic([1], poles, y[:1]))
        return np.r_[0, y[1:] - run]

    biased = moves.one_step(record, lags, 0, rng)
    refined = refine(record, biased, 30)
    assert biased.fit.linear[1] < 0.85
    assert refined.fit.linear == pytest.approx(least_squares(errors, [0, 0.8, 1]).x, abs=1e-3)

    total = 0.0
    for held in np.split(np.arange(400), record.edges[:-1])[1:]:
        best = least_squares(lambda p, held=held: np.delete(errors(p), held), [0, 0.8, 1]).x
        total += np.sum(errors(best)[held] ** 2)
    assert held_out_error(record, refined, 6) == pytest.approx(total / 399, rel=1e-3)


def test_correlation_time_of_a_first_order_process():
    errors = lfilter([1], [1, -0.8], np.random.default_rng(3).normal(size=100_000))
    assert correlation_time(errors) == pytest.approx((1 + 0.8) / (1 - 0.8), rel=0.1)


def test_a_sample_keeps_lags_within_its_pieces():
    count = 50_000
    wave = np.sin(np.arange(count))
    record = Record(np.array([np.arange(count), wave], dtype=float), np.arange(count) % 7001, 5)
    for part in (record.sample(), replace(record, reach=9).restarted(20)):
        rows = part.regression(Lags.of([(5,), (0,)]))
        assert 1000 < len(rows.y) < record.rows
        assert (rows.y - rows.x[0] == 5).all()
        assert (rows.y % 7001 >= 5).all()
