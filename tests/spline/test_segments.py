import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.simulated_trends import SCENARIOS, outcomes
from leanfit import SplineRegressor

YEARS = np.arange(1980, 2020)
NOISE = np.random.default_rng(0).normal(0, 0.01, 40)
RATES = 50 * np.where(YEARS < 2000, 1.03, 0.98) ** (YEARS - 2000) * np.exp(NOISE)


@pytest.fixture(scope="module")
def fit():
    return SplineRegressor(degree=1, log_y=True).fit(YEARS, RATES)


def test_segments_give_percent_changes_inside_their_intervals(fit):
    table = fit.segments()
    assert table.end.tolist() == pytest.approx([2000, 2019], abs=0.3)
    np.testing.assert_allclose(table.percent_change, 100 * np.expm1(table.slope))
    assert ((table.percent_change_low < [3, -2]) & (table.percent_change_high > [3, -2])).all()
    assert (table.percent_change_high - table.percent_change_low < 0.3).all()
    assert table.start_low[1] < 2000 < table.start_high[1]


def test_the_average_change_compounds_to_the_whole_change(fit):
    estimate, low, high = fit.average_percent_change(1990, 2015)
    first, last = fit.predict([1990, 2015])
    assert first * (1 + estimate / 100) ** 25 == pytest.approx(last)
    assert estimate - 0.1 < low < estimate < high < estimate + 0.1
    with pytest.raises(ValueError, match="must lie from 1980 to 2019"):
        fit.average_percent_change(1970)


def test_dates_change_by_the_year():
    dates = pd.to_datetime([f"{year}-07-01" for year in YEARS])
    table = SplineRegressor(degree=1, log_y=True).fit(dates, RATES).segments()
    assert table.percent_change.tolist() == pytest.approx([3, -2], abs=0.15)
    assert table.start_low[1] < pd.Timestamp("2000-07-01") < table.start_high[1]


def test_a_level_has_students_interval():
    row = (
        SplineRegressor(degree=0, size=0, noise="independent").fit(YEARS, NOISE).segments().iloc[0]
    )
    expected = stats.ttest_1samp(NOISE, 0).confidence_interval()
    assert [row.level_low, row.level_high] == pytest.approx(expected, abs=0.15 * stats.sem(NOISE))


def test_what_a_fit_lacks_is_refused():
    fit = SplineRegressor().fit(YEARS, RATES)
    asked = {
        fit.segments: "degree 0 or 1",
        fit.average_percent_change: "log scale",
        fit.effects: "no covariates",
    }
    for method, words in asked.items():
        with pytest.raises(ValueError, match=words):
            method()


def test_intervals_for_counts_with_a_confounder_cover_the_truth():
    (scenario,) = [each for each in SCENARIOS if each.name == "counts near 50, a confounder"]
    false, found, *covered = np.mean(list(outcomes(scenario, 8, 0)), axis=0)
    assert (false, found) == (0, 1)
    assert min(covered) >= 0.75
