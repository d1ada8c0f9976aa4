"""The compiled evaluator and moves, against dense least squares and enumeration."""

import itertools
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from leanfit import SplineRegressor
from leanfit.spline.data import prior
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.rows import Rows
from leanfit.spline.data.sites import Sites
from leanfit.spline.solvers.messages.evaluator import Evaluator
from tests.spline.curves import noise, slow_rss

quickly = settings(max_examples=60, deadline=None, derandomize=True)


def without_prior(problem):
    evaluator = Evaluator.of(problem)
    wide = evaluator.rules.corridor._replace(variance=np.inf)
    return replace(evaluator, rules=evaluator.rules._replace(corridor=wide))


def random_case(seed, degree):
    rng = np.random.default_rng(seed)
    x = np.sort(np.linspace(0, 1, 120) + rng.uniform(0, 0.008, 120))
    problem = Problem.of(
        Rows.of(x, np.sin(9 * x) + rng.normal(0, 0.1, 120), rng.uniform(1, 4, 120)), degree
    )
    places = problem.rows.x[rng.choice(np.arange(10, 111, 12), rng.integers(5), replace=False)]
    places = np.sort(places + rng.choice([0, 0.003], len(places)))
    return problem, np.repeat(places, rng.integers(1, degree + 2, len(places)))


@quickly
@given(st.integers(0, 10**6), st.integers(0, 5))
def test_messages_give_the_least_squares_loss(seed, degree):
    problem, knots = random_case(seed, degree)
    loss = without_prior(problem).losses(knots[None])[0]
    assert loss == pytest.approx(slow_rss(*problem.points, knots, degree), rel=1e-7)


@quickly
@given(st.integers(0, 10**6), st.sampled_from([1, 3]), st.integers(1, 7))
def test_each_lane_gives_the_least_squares_loss(seed, degree, size):
    problem, rng = random_case(seed, degree)[0], np.random.default_rng(seed)
    candidates = np.sort(rng.choice(problem.sites.x[20:101:20], (11, size)))
    for knots, rss in zip(candidates, without_prior(problem).losses(candidates), strict=True):
        allowed = np.unique(knots, return_counts=True)[1].max() <= degree + 1
        expected = slow_rss(*problem.points, knots, degree) if allowed else np.inf
        assert rss == pytest.approx(expected, rel=1e-7)


@quickly
@given(st.integers(0, 10**6), st.integers(0, 8))
def test_rotations_give_the_least_squares_fit(seed, degree):
    problem, knots = random_case(seed, degree)
    x, y, w = problem.points
    curve, rss = problem.solve(knots, (x, y, w))
    assert rss == pytest.approx(slow_rss(x, y, w, knots, degree), rel=1e-8)
    assert rss == pytest.approx(w @ (curve(x) - y) ** 2, rel=1e-8)
    assert_allclose(problem.rows.fitted(curve), curve(x), atol=1e-8)
    assert problem.rows.errors(curve) == pytest.approx((rss, abs(curve(x) - y).max()), rel=1e-7)


def test_short_spans_after_long_ones_lose_no_digits():
    x = np.arange(8000.0)
    problem = Problem.of(Rows.of(x, (x > 5000) + noise(0, 0.01, 8000)), 3)
    knots = np.array([4998.7, 5000.2, 5000.9, 5002.4]) / problem.rows.unit
    loss = without_prior(problem).losses(knots[None])[0]
    assert loss == pytest.approx(slow_rss(*problem.points, knots, 3), rel=1e-7)


@quickly
@given(st.integers(0, 10**6))
def test_knots_pay_for_leaving_the_corridor(seed):
    x = np.linspace(0, 1.5, 24)
    problem = Problem.of(Rows.of(x, 1.0 * (x > 0.7)), 3)
    knots = np.sort(np.random.default_rng(seed).uniform(0.3, 1.2, 8))
    (curve, rss), dense = problem.solve(knots), np.linspace(0, 1.5, 2000)
    low, high = prior.bounds_at(problem.corridor, dense)
    strayed = np.maximum(low - curve(dense), curve(dense) - high).max()
    charge = problem.oscillation(curve)[0]
    assert charge <= 9 * max(strayed, 0) ** 2
    assert charge > 0 or strayed < 0.1 + 2 * abs(curve(x) - (x > 0.7)).max()
    if strayed < 100:
        loss = Evaluator.of(problem).losses(knots[None])[0]
        assert loss == pytest.approx(rss + charge, rel=1e-3)


@pytest.mark.parametrize("y", [noise(0, 1, 14), np.exp(-np.arange(14.0) / 2)])
def test_steps_equal_enumeration(y):
    x, w = np.arange(14.0), np.random.default_rng(1).uniform(1, 5, 14)
    for fixed in ([], [6.25]):
        front = (
            SplineRegressor(degree=0, max_size=4, fixed_knots=fixed, noise="independent")
            .fit(x, y, w)
            .front_
        )
        for size in range(len(fixed), 5):
            choices = itertools.combinations(x[1:] - 0.5, size - len(fixed))
            best = min(slow_rss(x, y, w, sorted([*knots, *fixed]), 0) for knots in choices)
            assert front.member(size).rss == pytest.approx(best)


@pytest.mark.parametrize("degree", [1, 3])
def test_search_is_no_worse_than_a_grid_and_a_simplex(degree):
    x, w = np.linspace(0, 1, 50), np.ones(50)
    y = np.exp(-40 * (x - 0.4) ** 2) + noise(degree, 0.03, 50)

    def rss(knots):
        return slow_rss(x, y, w, np.sort(np.clip(knots, 0.1, 0.9)), degree)

    start = min(itertools.combinations(np.linspace(0.1, 0.9, 14), 3), key=rss)
    found = (
        SplineRegressor(degree=degree, size=3, noise="independent").fit(x, y).front_.member(3).rss
    )
    assert found <= minimize(rss, start, method="Nelder-Mead").fun * (1 + 1e-6)


def test_bins_stand_for_their_rows():
    x = np.sort(np.random.default_rng(0).random(30_000))
    rows = Rows.of(x, np.sin(20 * x) + noise(1, 0.1, len(x)), 1 + x)
    sites, knots = Sites.of(rows), np.linspace(rows.x[0], rows.x[-1], 12)[1:-1]
    assert len(sites) < 5000
    summary = slow_rss(sites.x, sites.y, sites.w, knots, 3) + sites.scatter
    assert summary == pytest.approx(slow_rss(rows.x, rows.y, rows.w, knots, 3), rel=1e-5)


def test_kernels_are_plain_python_too():
    code = (
        "import numpy as np, leanfit; x = np.arange(12.0);"
        "print(*leanfit.SplineRegressor(degree=1).fit(x, abs(x - 4.3)).model_.knots)"
    )
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert_allclose(float(printed), 4.3)
