"""Odd data under combined options: each fit is finite and right, or is refused by name."""

import json

import numpy as np
import pandas as pd
import pytest

import leanfit
from leanfit import GAS, SplineRegressor
from leanfit.cli import main
from leanfit.spline.data.rows import Rows
from leanfit.spline.data.sites import Sites

pytestmark = pytest.mark.filterwarnings("ignore::leanfit.SearchWarning")

DESIGNS = [
    lambda u: np.linspace(0, 1, len(u)),
    lambda u: u,
    lambda u: np.round(u, 1),  # ties
    lambda u: np.round(u, 1) * (1 + 2e-16 * (np.arange(len(u)) % 2)),  # ties but for round-off
    lambda u: np.arange(len(u)) % 2.0,  # two distinct x
    lambda u: 0.2 * u + 0.8 * (np.arange(len(u)) % 2),  # a gap
    lambda u: np.where(np.arange(len(u)) % 3, 0.5 + 1e-9 * u, u),  # a pile
    lambda u: 1e-9**u,  # decades
]
TRUTHS = [np.ones_like, np.sqrt, lambda t: abs(t - 0.4), lambda t: 1.0 * (t > 0.45), np.sin]
AXES = [
    lambda t: t,
    lambda t: 1e30 * t,
    lambda t: 1e-30 * t,
    lambda t: 1.7e9 + 100 * t,
    lambda t: np.datetime64("2020-01-01") + (3e10 * t).astype("timedelta64[ms]"),
]
OPTIONS = [
    {"criterion": "cv"},
    {"criterion": "aicc"},
    {"size": 2},
    {"max_size": 1},
    {"extrapolate": "error"},
    {"loss": "huber"},
    {"shape": "increasing"},
    {"search": GAS(generations=5), "max_size": 3},
]


def odd_case(seed):
    """Return x, y, weights, the estimator's options, and a dense grid of x."""
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    rows, axis = pick([2, 5, 12, 40, 100]), pick(AXES)
    t = pick(DESIGNS)(rng.random(rows))
    y = pick(TRUTHS)(t) + pick([0, 1e-9, 0.02, 1]) * rng.standard_t(3, rows)
    w = pick([1, 1e60, 1e-60]) * pick([np.ones(rows), rng.uniform(0.2, 5, rows)])
    options = {"degree": pick([0, 1, 3]), "average": pick([False, True])}
    options |= pick([{}, *OPTIONS]) | pick([{}, *OPTIONS])
    grid = axis(np.linspace(t.min(), t.max(), 300))
    return axis(t), y * pick([1, 1e100, 1e-100]), w, options, grid


def refusal(x, y, w, options, grid):
    """Return what the error must say, if the case has too few x or contradicts itself."""
    if options.get("size", 0) > options.get("max_size", 2):
        return "above max_size"
    sites = len(Sites.of(Rows.of(x, y)))
    needed = max(options["degree"] + 1, 2)
    if sites < max(needed, options["degree"] + 1 + options.get("size", 0)):
        return "distinct x values"
    return "too few rows" if options.get("criterion") == "cv" and 2 < sites == needed else None


CASES = [odd_case(seed) for seed in range(80)]


@pytest.mark.parametrize("case", [case for case in CASES if refusal(*case)])
def test_impossible_requests_are_refused_by_name(case):
    with pytest.raises(ValueError, match=refusal(*case)):
        SplineRegressor(n_jobs=1, **case[3]).fit(*case[:3])


@pytest.mark.parametrize("case", [case for case in CASES if not refusal(*case)])
def test_odd_data_give_a_sound_fit(case, tmp_path):
    x, y, w, options, grid = case
    fit = SplineRegressor(n_jobs=1, **options).fit(x, y, w)
    spread = np.ptp(y) + 1e-6 * abs(y).max()
    for member in fit.front_.members:
        assert abs(member.model(x) - y).max() == pytest.approx(member.max_error, abs=1e-6 * spread)
    for model in (*fit.front_, fit.model_):
        assert abs(model(grid) - np.median(y)).max() <= 2.5 * spread

    model = fit.model_
    if len(y) > options["degree"] + 1:
        model = fit.with_intervals()
        low, high = model.interval(grid)
        outer_low, outer_high = model.interval(grid, kind="observation")
        assert np.isfinite([low, high, outer_low, outer_high]).all()
        low, high = model.interval(x, 0.99, "observation", w)
        assert np.mean((low - 1e-6 * spread <= y) & (y <= high + 1e-6 * spread)) > 0.6
    leanfit.save(model, tmp_path / "model.json")
    assert (leanfit.load(tmp_path / "model.json")(grid) == model(grid)).all()


@pytest.mark.parametrize("seed", range(100, 108))
def test_knot_intervals_hold_the_true_corner_on_any_design(seed):
    rng = np.random.default_rng(seed)
    t = DESIGNS[seed % len(DESIGNS)](rng.random(50))
    x, y = AXES[seed % len(AXES)](t), abs(t - 0.4) + rng.normal(0, 0.01, 50)
    fit = SplineRegressor(degree=1).fit(x, y)
    low, high = fit.knot_intervals(0.999).T
    corner = AXES[seed % len(AXES)](np.array(0.4))
    assert ((low <= corner) & (corner <= high)).any() == (len(np.unique(t)) > 2)
    assert sum(fit.size_probabilities().values()) == pytest.approx(1)


@pytest.fixture(scope="module")
def ramp():
    x = np.linspace(0, 10, 60)
    return x, np.maximum(x - 4, 0) + 0.2 * x + np.random.default_rng(0).normal(0, 0.1, 60)


@pytest.mark.parametrize("degree", [0, 1])
def test_round_off_in_x_separates_no_rows(ramp, degree):
    x, y = np.repeat(ramp[0][1::2], 2), ramp[1] + np.tile([-1, 1], 30)
    blurred = np.where(np.arange(60) % 2, np.nextafter(x, 11), x)
    tied, apart = (SplineRegressor(degree=degree, max_size=6).fit(at, y) for at in (x, blurred))
    assert apart.front_.rss[-1] == pytest.approx(tied.front_.rss[-1], rel=0.01)


def test_the_average_does_not_swing_on_its_way_to_a_lone_row():
    x = np.append(np.linspace(0, 1e-3, 39), 1)
    fit = SplineRegressor(average=True, max_size=6).fit(x, np.sqrt(x))
    assert abs(fit.predict(np.linspace(0, 1, 200)) - 0.5).max() < 1


def test_huber_keeps_a_lone_far_row():
    x = np.append(np.linspace(0, 1, 40), 100)
    y = np.sqrt(x) + np.random.default_rng(0).normal(0, 0.01, 41)
    assert SplineRegressor(degree=1, loss="huber").fit(x, y).predict([100]) == pytest.approx(
        10, 0.05
    )


def test_a_searched_knot_may_share_a_fixed_ones_place():
    x = np.arange(40.0)
    fit = SplineRegressor(fixed_knots=[20]).fit(x, abs(x - 20))
    assert fit.knot_intervals() == pytest.approx(np.full((3, 2), 20), abs=0.1)


def test_a_saturated_fit_claims_no_intervals():
    fit = SplineRegressor(degree=1).fit([0, 1], [0, 1])
    for ask in (lambda: fit.predict_interval(0.5), fit.slope_intervals):
        with pytest.raises(ValueError, match="noise is unknown"):
            ask()


def test_bands_reach_rows_that_defy_the_shape(ramp):
    x, y = ramp
    fit = SplineRegressor(degree=1, shape="decreasing").fit(x, y)
    low, high = fit.predict_interval(x, kind="observation")
    assert np.mean((low < y) & (y < high)) > 0.9


def test_readings_come_in_any_shape_and_may_lie_past_the_range(ramp):
    fit = SplineRegressor(degree=1, extrapolate="nan").fit(*ramp)
    low, high = fit.inverse_interval([[3], [8.2]], sample_weight=4)
    assert (low < [7 / 1.2, 12.2 / 1.2]).all()
    assert (high > [7 / 1.2, 12.2 / 1.2]).all()
    assert low.shape == (2,)


def test_an_unbounded_date_is_not_a_time(ramp):
    fit = SplineRegressor(degree=1).fit(pd.date_range("2020", periods=60), ramp[1])
    assert np.isnat(fit.inverse_interval(1000)[1])


def test_gas_keeps_to_its_least_size(ramp):
    search = GAS(generations=5, min_size=3)
    assert SplineRegressor(degree=1, search=search).fit(*ramp).front_.sizes[0] == 3
    with pytest.raises(ValueError, match="min_size=3 is above 2"):
        SplineRegressor(degree=1, search=search, max_size=2).fit(*ramp)


def test_a_periodic_picture_shows_every_row_in_one_period(ramp):
    from matplotlib.figure import Figure

    fit = SplineRegressor(degree=1, periodic=3, max_size=1).fit(*ramp)
    assert fit.plot(*ramp, ax=Figure().subplots()).dataLim.x1 == pytest.approx(3)


def test_a_group_too_small_for_intervals_fails_alone(ramp, tmp_path, capsys):
    file = tmp_path / "runs.csv"
    pd.DataFrame({"run": ["a"] * 58 + ["b"] * 2, "x": ramp[0], "y": ramp[1]}).to_csv(file)
    flags = ["--by", "run", "--degree", "1", "--intervals", "--json"]
    assert main(["spline", str(file), *flags]) == 1
    result = json.loads(capsys.readouterr().out)
    (fit,), (failure,) = result["fits"], result["failures"]
    assert fit["knots_low"][0] < 4 < fit["knots_high"][0]
    assert failure["key"] == "b"


def test_a_high_degree_does_not_fly_off_where_huber_sets_the_last_rows_aside():
    x, y, w, _, grid = odd_case(1058)
    fit = SplineRegressor(degree=10, loss="huber", max_size=0).fit(x, y, w)
    assert abs(fit.predict(grid) - np.median(y)).max() < np.ptp(y)


def test_a_nearly_exact_polynomial_does_not_swing_across_a_gap():
    u = np.random.default_rng(0).random(100)
    for seed in range(12):
        x = 0.2 * np.roll(u, seed)[: 100 - seed] + 0.8 * (np.arange(100 - seed) % 2)
        fit = SplineRegressor(degree=16, max_size=0).fit(x, np.sqrt(x))
        assert abs(fit.predict(np.linspace(x.min(), x.max(), 200)) - 0.5).max() < 1
