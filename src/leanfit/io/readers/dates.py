"""Columns of dates and of clock times."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leanfit.core.arrays import Floats
from leanfit.io.readers.cells import CLOCK, DATE, MONTH

ORDERS = {"dmy": "%d-%m-%Y", "mdy": "%m-%d-%Y", "ymd": "%Y-%m-%d"}

_DAY = 86_400
_OPEN_DATE = (
    rf"(?i)^(\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)|\d\d?[- ]{MONTH}[- ]\d\d)(?:(?:,? +|T)(.*))?$"
)


def dates(cells: pd.Series, order: str | None) -> NDArray[np.datetime64]:
    """Return the cells as datetimes, in UTC where they have a zone; NaT where they are none."""
    iso = cells.str.match("[0-9]{4}[-/.]").to_numpy(bool)
    if not iso.all():
        others = cells[~iso].where(cells[~iso].str.fullmatch(DATE), "")
        cells = cells.mask(~iso, _year_first(others, order))
    values = _parse(cells, "ISO8601")
    other = np.isnat(values)
    other[other] = cells[other].str.fullmatch(DATE).to_numpy(bool)
    if other.any():
        colons = cells[other].str.replace(r" (\d\d?)\.(\d\d)\.", r" \1:\2:", regex=True)
        # pandas would take GMT+2 as POSIX does, for two hours behind.
        spelled = _parse(colons.str.replace(r"(?:GMT|UTC) ?([+-])", r"\1", regex=True))
        values = values.astype(np.result_type(values, spelled))
        values[other] = spelled
    return values


def seconds(cells: pd.Series) -> Floats:
    """Return clock times as seconds from midnight, and a stopwatch's as seconds; else NaN."""
    codes, distinct = pd.factorize(cells)
    parts = pd.Series(distinct, dtype=object).str.extract(f"^(?:{CLOCK})$")
    half = parts.pop(3).fillna("").str.lower().to_numpy(object)
    hour, minute, second, lap_minute, lap_second = (
        pd.to_numeric(part.fillna("").str.replace(",", ".")).to_numpy(float)
        for _, part in parts.items()
    )
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    second = np.nan_to_num(second)
    clock = np.where((minute < 60) & (second < 61), 3600 * hour + 60 * minute + second, np.nan)
    return np.where(lap_second < 60, 60 * lap_minute + lap_second, clock)[codes]


def past_midnight(clock: pd.Series, name: str) -> pd.Series:
    """Add a day to a log's seconds each time that it passes midnight. The index is the line.

    Times of day are a log if nine in ten of their steps round the dial, and two at least, go the
    same way.
    """
    known = clock.dropna()
    steps = np.diff(known)
    turns = np.sign((steps + _DAY / 2) % _DAY - _DAY / 2)
    moves = np.count_nonzero(turns)
    if moves < 2 or known.max() > _DAY or abs(turns.sum()) < 0.8 * moves:
        return clock
    way = np.sign(turns.sum())
    passed = way * steps < -_DAY / 2
    # Summer time ends by one hour. A longer way back may be a night's pause, or a second run.
    if (back := ~passed & (way * steps < -3600)).any():
        line = known.index[1:][back][0]
        doubt = "which was taken as the same day. If it is the next, add a column of dates."
        warnings.warn(f"{name} turns back on line {line}, {doubt}", stacklevel=2)
    days = way * np.r_[0, np.cumsum(passed)]
    return (known + _DAY * (days - days.min())).reindex(clock.index)


def _parse(cells: pd.Series, form: str = "mixed") -> NDArray[Any]:
    with warnings.catch_warnings(action="ignore"):  # of zone names, which pandas then ignores
        moments = pd.to_datetime(cells, format=form, errors="coerce", utc=True, cache=False)
    return moments.dt.tz_localize(None).to_numpy(copy=True)


def _year_first(cells: pd.Series, order: str | None) -> pd.Series:
    """Rewrite dates such as 31/01/2024 and 31-Jan-24 as 2024-01-31. Other cells stay."""
    parts = cells.str.extract(_OPEN_DATE).dropna(subset=[0]).fillna("")
    if parts.empty:
        return cells
    codes, days = pd.factorize(parts[0])
    spelled = _days(pd.Series(days), order, cells.name).dt.strftime("%Y-%m-%d").to_numpy(object)
    times = parts[1].str.replace(r"^(\d\d?)\.(\d\d)\.", r"\1:\2:", regex=True)
    rewritten = pd.Series(spelled[codes], parts.index, dtype="string") + " " + times
    return rewritten.str.strip().fillna("").reindex(cells.index).fillna(cells)


def _days(days: pd.Series, order: str | None, name: object) -> pd.Series:
    """Parse distinct days in the one order of day, month and year that suits them all."""
    named = days.str.contains("[A-Za-z]")
    dashed = days.str.replace(f"(?i){MONTH}", _month_number, regex=True)
    dashed = dashed.str.replace(r"[/. ]", "-", regex=True)
    if named.any() and order != "ymd":  # a month's name stands in the middle
        order = "dmy"

    def parse(form: str) -> pd.Series:
        short = pd.to_datetime(dashed, format=form.lower(), errors="coerce")
        return short.fillna(pd.to_datetime(dashed, format=form, errors="coerce"))

    readings = {key: parse(form) for key, form in ORDERS.items()}
    valid = pd.DataFrame(readings).notna()
    valid = valid[valid.any(axis=1)]
    suited = [key for key in ([order] if order else ORDERS) if valid[key].all()]
    if not suited:
        misfit = days[valid[order or valid.sum().idxmax()].idxmin()]
        raise ValueError(
            f"The date {misfit!r} in column {name} does not have the order of day and month that "
            f"{'--date-order gives' if order else 'the others have'}."
        )
    if not all(readings[key].equals(readings[suited[0]]) for key in suited):
        raise ValueError(
            f"The dates in column {name}, such as {days.iloc[0]!r}, leave the order of day and "
            f"month open. Give {' or '.join(f'--date-order {key}' for key in suited)}."
        )
    return _in_one_century(readings[suited[0]], days, name)


def _month_number(name: re.Match[str]) -> str:
    return str("janfebmaraprmayjunjulaugsepoctnovdec".index(name[0][:3].lower()) // 3 + 1)


def _in_one_century(moments: pd.Series, days: pd.Series, name: object) -> pd.Series:
    """Refuse years of two digits that run from 68 to 69, where the parser goes back to 1969."""
    years = moments.dt.year[~days.str.contains(r"\d{4}")]
    if years.max() - years.min() > 80:
        raise ValueError(
            f"The dates in column {name}, such as {days[years.idxmax()]!r}, leave the century "
            "open. Write the years with four digits."
        )
    return moments
