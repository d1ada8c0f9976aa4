from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.signal import lfilter, lfiltic

from leanfit.narx import moves
from leanfit.narx.freerun import FreeRun
from leanfit.narx.kernels import Plant
from leanfit.narx.lags import Lags
from leanfit.narx.loss import correlation_time, extrapolate
from leanfit.narx.record import Record
from leanfit.narx.refine import Candidate, held_out_error, refine
from leanfit.narx.smoothing import smoothed
from leanfit.rbf.units import StandardNetwork


def record_of(signals, ages, *fields):
    return Record(signals, signals[0], ages, *fields)


@pytest.mark.parametrize("limits", [(-np.inf, np.inf), (-0.6, 0.5)])
@pytest.mark.parametrize(("samples", "tolerance"), [(300, 1e-4), (9000, 0.3)])
def test_sensitivities_equal_finite_differences(limits, samples, tolerance):
    rng = np.random.default_rng(0)
    ages = np.arange(samples) % (samples // 2)
    record = record_of(rng.normal(size=(3, samples)), ages, 4, limits)
    lags, active = Lags.of([(1, 2, 4), (0, 2), (3,)]), np.array([1.0, 0, 1, 1, 0, 1])
    fit = StandardNetwork(rng.uniform(-0.3, 0.3, 7), rng.normal(0, 0.4, (2, 13)), active)
    run = Candidate(lags, fit).run(record)
    nudged = run.parameters + 1e-7 * np.eye(len(run.parameters))
    slopes = np.array([run.errors - FreeRun(record, run.plant, p).errors for p in nudged]) / 1e-7
    linear, norms = run.linearise(), np.linalg.norm(slopes, axis=1)
    assert (abs(linear.gram() - slopes @ slopes.T) <= tolerance * np.outer(norms, norms)).all()
    for pull, part in zip(
        linear.pulls, np.split(np.arange(samples), record.edges)[1:-1], strict=True
    ):
        assert pull == pytest.approx(slopes[:, part] @ run.errors[part], rel=1e-3, abs=1e-3)


def test_poles_are_drawn_in_only_if_they_are_unstable():
    record = record_of(np.ones((1, 20)), np.arange(20), 8)
    rng, verdicts = np.random.default_rng(1), set()
    for _ in range(300):
        lags = Lags.of([rng.choice(np.arange(1, 8), rng.integers(1, 5), replace=False)]).array
        parameters, polynomial = rng.normal(0, 0.6, 1 + len(lags)), np.eye(lags.max() + 1)[0]
        polynomial[lags[:, 1]] = -parameters[1:]
        verdicts.add(stable := np.abs(np.roots(polynomial)).max() < 1)
        plant = Plant(lags, np.arange(0), len(lags), -np.inf, np.inf)
        kept = FreeRun(record, plant, parameters).parameters
        assert (kept == parameters).all() == stable
        polynomial[lags[:, 1]] = -kept[1:]
        assert np.abs(np.roots(polynomial)).max() < 1
    assert verdicts == {True, False}


def test_extrapolation_equals_refitting_a_linear_problem():
    rng = np.random.default_rng(4)
    (rows, elsewhere), errors = rng.normal(size=(2, 8, 10, 5)), rng.normal(size=(8, 10))
    errors -= rows @ np.linalg.lstsq(rows.reshape(80, 5), errors.ravel())[0]
    held = 0.0
    for k in range(8):
        others = np.delete(rows, k, 0).reshape(70, 5), np.delete(errors, k, 0).ravel()
        held += np.sum((errors[k] - rows[k] @ np.linalg.lstsq(*others)[0]) ** 2)
    matrix, other = (np.einsum("sip,siq->pq", each, each) for each in (rows, elsewhere))
    pulls = np.einsum("sip,si->sp", rows, errors)
    expected = held - np.sum(errors**2), np.trace(np.linalg.solve(matrix, other))
    assert extrapolate(matrix, np.zeros(5), rows, pulls, elsewhere) == pytest.approx(expected)


def test_only_a_slow_output_is_smoothed_and_never_across_a_join():
    ages, noise = np.arange(600) % 300, np.random.default_rng(5).normal(0, 0.05, 600)
    truth = np.sin(ages / 20) + 2 * (np.arange(600) >= 300)
    assert np.std(smoothed(truth + noise, ages) - truth) < 0.025
    for lively in (noise, np.sin(ages / 2) + noise / 10):
        assert (smoothed(lively, ages) == lively).all()


def test_refining_and_holding_out_agree_with_scipy():
    rng = np.random.default_rng(2)
    u = rng.normal(size=400)
    y = lfilter([0, 0.4], [1, -0.9], u) + rng.normal(0, 0.3, 400)
    record, lags = record_of(np.array([y, u]), np.arange(400), 1), Lags.of([(1,), (1,)])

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
    assert held_out_error(record, refined, 6) == pytest.approx(total / 399, rel=3e-3)


def test_correlation_time_of_a_first_order_process():
    errors = lfilter([1], [1, -0.8], np.random.default_rng(3).normal(size=100_000))
    assert correlation_time(errors) == pytest.approx((1 + 0.8) / (1 - 0.8), rel=0.1)


def test_a_sample_keeps_lags_within_its_pieces():
    count = 50_000
    wave = np.sin(np.arange(count))
    record = record_of(np.array([np.arange(count), wave], dtype=float), np.arange(count) % 7001, 5)
    for part in (record.sample(), replace(record, reach=9).restarted(20)):
        rows = part.regression(Lags.of([(5,), (0,)]))
        assert 1000 < len(rows.y) < record.rows
        assert (rows.y - rows.x[0] == 5).all()
        assert (rows.y % 7001 >= 5).all()
