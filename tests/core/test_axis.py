import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from leanfit import RBFRegressor, SplineRegressor
from leanfit.core import validation
from leanfit.core.axis import Axis

YEARS = np.arange("1700", "2021", dtype="datetime64[Y]")
MINUTES = np.array([1, 2, 30], "timedelta64[m]")


@pytest.mark.parametrize("unit", ["Y", "D", "s", "us", "ns"])
def test_centuries_of_dates_do_not_wrap_round(unit):
    x = YEARS.astype(f"datetime64[{unit}]")
    axis, first = Axis.of(x), datetime.date(1700, 1, 1)
    seconds = [(datetime.date(year, 1, 1) - first).total_seconds() for year in range(1700, 2021)]
    assert axis.offsets(x).tolist() == seconds
    np.testing.assert_array_equal(axis.values(seconds), YEARS)


def test_fractions_of_a_second_and_gaps_are_kept():
    x = np.array(["1969-12-31T23:59:59.25", "NaT", "1970-01-01T00:00:01.5", "1999"], "M8[ns]")
    masked = np.ma.array(x, mask=[0, 0, 0, 1])
    np.testing.assert_array_equal(Axis.of(masked).offsets(masked), [0.25, np.nan, 2.5, np.nan])


@pytest.mark.parametrize(
    "durations",
    [
        MINUTES,
        MINUTES.astype("timedelta64[ns]"),
        MINUTES.tolist(),
        np.array(list(MINUTES.astype("timedelta64[ns]")), object),
        pd.Series(MINUTES),
        pd.Series(MINUTES).astype(object),
        pl.Series(MINUTES.tolist()),
    ],
)
def test_durations_are_seconds(durations):
    assert validation.finite_column("y", durations).tolist() == [60, 120, 1800]


def test_a_missing_duration_is_refused():
    with pytest.raises(ValueError, match="y is NaN or infinite in 1 row: 1"):
        SplineRegressor().fit([0, 1, 2], np.array([1, "NaT", 3], "timedelta64[s]"))


@pytest.mark.parametrize("dates", [YEARS, np.array(list(YEARS.astype("M8[ns]")), object)])
def test_dates_are_refused_where_numbers_are_needed(dates):
    numbers = np.arange(len(dates))
    with pytest.raises(ValueError, match="holds dates"):
        RBFRegressor().fit(dates[:, None], numbers)
    with pytest.raises(ValueError, match="holds dates"):
        SplineRegressor().fit(numbers, dates)
