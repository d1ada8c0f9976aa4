"""The general search against known optima."""

from itertools import combinations

import numpy as np
import pytest

from leanfit import GAS, SplineRegressor
from leanfit.spline.solvers.refit import refit
from tests.spline.curves import noise

X = np.linspace(0, 1, 200)
WAVE = np.sin(9 * X) + 2 * X + noise(3, 0.05, 200)
DENSE = np.linspace(0, 1, 4001)


@pytest.mark.parametrize("degree", [6, 11, 18])
def test_exact_data_give_the_exact_model(degree):
    def truth(x):
        return (x - 0.2) ** degree + (2 * np.maximum(x - 0.6, 0)) ** degree

    model = SplineRegressor(degree=degree).fit(X, truth(X)).model_
    assert model.knots == pytest.approx([0.6], abs=1e-6)
    assert model(DENSE) == pytest.approx(truth(DENSE), abs=1e-12)


@pytest.mark.parametrize("search", [None, GAS(population=10, generations=5)])
@pytest.mark.parametrize("degree", [8, 18])
def test_high_degrees_do_not_swing(degree, search):
    x = np.r_[np.linspace(0, 0.35, 60), np.linspace(0.6, 1, 60)]
    fit = SplineRegressor(degree=degree, size=4, search=search)
    for model in fit.fit(x, np.sin(8 * x) + noise(4, 0.1, 120)).front_:
        assert np.abs(model(DENSE)).max() < 2


@pytest.mark.parametrize(
    "options",
    [
        {"shape": "increasing"},
        {"shape": "convex", "through": [(0.5, 0.2)]},
        {"loss": "max"},
        {"periodic": 1.25},
        {"min_spacing": 0.3},
        {"degree": 0, "shape": "increasing"},
        {"degree": 0, "loss": "max"},
    ],
    ids=str,
)
@pytest.mark.parametrize("step", [None, 0.05])
def test_no_pair_of_knots_on_a_grid_does_better(options, step):
    options = {"degree": 1, "size": 2, "knot_step": step, "noise": "independent"} | options
    fit = SplineRegressor(**options).fit(X, WAVE)
    problem, spacing = fit._problem, options.get("min_spacing", 0) - 1e-9
    pairs = combinations(np.arange(1, 20) * 0.05, 2)
    allowed = [np.array(pair) for pair in pairs if np.diff([0, *pair, 1]).min() >= spacing]
    best = min(refit(problem, pair / problem.rows.unit).loss for pair in allowed)
    assert fit.front_.member(2).loss <= best * 1.001


def test_constrained_knots_beat_a_refit_of_free_ones():
    fit = SplineRegressor(degree=1, size=3, shape="increasing").fit(X, WAVE)
    free = SplineRegressor(degree=1, size=3).fit(X, WAVE).model_.knots / fit._problem.rows.unit
    assert fit.front_.member(3).rss < 0.9 * refit(fit._problem, free).rss


def test_a_parabola_needs_nine_knots():
    fit = SplineRegressor(degree=1, loss="max", tolerance=0.0013).fit(DENSE, DENSE**2)
    # Even knots are best, but a corner between two samples may move by a step at no cost.
    assert fit.front_.max_error[9] == pytest.approx(1 / 800, rel=2e-4)
    assert np.diff(fit.model_.knots, prepend=0) == pytest.approx(0.1, abs=2 * DENSE[1])
    assert fit.front_.max_error[:10] == pytest.approx(1 / (8 * np.arange(1, 11) ** 2), rel=0.01)


def test_thermistor_table_has_whole_knots():
    code = np.arange(64, 961)
    celsius = 1 / (1 / 298.15 + np.log(code / (1023 - code)) / 3900) - 273.15
    fit = SplineRegressor(degree=1, loss="max", tolerance=0.25, knot_step=1).fit(code, celsius)
    assert fit.model_.size <= 9
    assert (fit.model_.knots % 1 == 0).all()
    assert np.abs(fit.predict(code) - celsius).max() <= 0.25


@pytest.mark.parametrize("fixed", [None, [77]])
def test_a_convex_table_has_the_fewest_whole_knots(fixed):
    code, tolerance = np.arange(256), 0.03
    y = np.exp(code / 60)

    def links(start, end):
        """Make each chord as long as it can be; half its greatest distance is the error."""
        for stop in range(end, start, -1):
            chord = np.linspace(y[start], y[stop], stop + 1 - start)
            if (chord - y[start : stop + 1]).max() <= 2 * tolerance:
                return 1 + links(stop, end)
        return 0

    edges = [0, *(fixed or []), 255]
    fit = SplineRegressor(degree=1, loss="max", tolerance=tolerance, knot_step=1, fixed_knots=fixed)
    assert fit.fit(code, y).model_.size == sum(map(links, edges, edges[1:])) - 1


def test_minimax_sees_every_row_of_a_long_table_and_of_ties():
    x, y = np.repeat(np.linspace(0, 1, 15_000), 2), np.zeros(30_000)
    y[12_345] = 1
    fit = SplineRegressor(degree=1, loss="max", size=0).fit(x, x + y)
    assert fit.front_.max_error[0] == pytest.approx(0.5)


def test_threads_do_not_change_the_result():
    fits = [SplineRegressor(shape="increasing", size=14, n_jobs=n).fit(X, WAVE) for n in (1, 2)]
    assert fits[0].front_.rss.tolist() == fits[1].front_.rss.tolist()


def test_errors_are_true_to_round_off_at_the_highest_degree():
    rng = np.random.default_rng(0)
    x, y = np.sort(rng.random(100)), rng.normal(size=100)
    (member,) = SplineRegressor(degree=18, max_size=0).fit(x, y).front_.members
    assert member.max_error == pytest.approx(abs(member.model(x) - y).max(), rel=1e-13)


@pytest.mark.parametrize("seed", range(4))
def test_no_step_sweeps_a_fixed_knot_away(seed):
    options = {"through": [(0.1, 3)], "fixed_knots": [0.2, 0.8], "random_state": seed}
    for model in SplineRegressor(**options).fit(X, WAVE).front_:
        assert np.isin([0.2, 0.8], model.knots).all()
