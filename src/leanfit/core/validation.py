"""Checks on what users pass in. Each error names the argument and, for data, the rows."""

from collections.abc import Collection
from datetime import date, timedelta
from numbers import Integral, Real
from operator import truediv
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanfit.core.arrays import Bools, Floats


class NotNumbersError(TypeError, ValueError):
    """Data hold something other than real numbers."""


def column(name: str, values: Any) -> NDArray[Any]:
    """Return `values` as a one-dimensional array, accepting a table of one column."""
    array = np.asanyarray(values) if np.ma.isMaskedArray(values) else np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must be one column of values, but has shape {array.shape}.")
    return array


def name_of(values: Any) -> str | None:
    """Return the name of a pandas or polars series, or of a data frame's one column."""
    name = values.columns[0] if hasattr(values, "columns") else getattr(values, "name", None)
    return name if isinstance(name, str) and name else None


def numbers(name: str, values: Any) -> Floats:
    """Return `values` as floats of any shape. Durations become seconds, and gaps NaN."""
    try:
        array = np.asanyarray(values) if np.ma.isMaskedArray(values) else np.asarray(values)
        kinds = set(map(type, array.flat)) if array.dtype == object else {array.dtype.type}
        if array.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        # Cast to float, NumPy's dates and durations would be their ticks, and NaT -9.2e18.
        if any(issubclass(kind, date | np.datetime64) for kind in kinds):
            raise ValueError("it holds dates. Give a number, such as days since the start")
        if any(issubclass(kind, timedelta | np.timedelta64) for kind in kinds):
            array = _seconds(array)
        return np.ma.filled(array.astype(float, copy=False), np.nan)
    except (TypeError, ValueError) as error:
        raise NotNumbersError(f"{name} must hold only numbers: {error}.") from None


def _seconds(durations: NDArray[Any]) -> Floats:
    second = np.timedelta64(1, "s")
    if durations.dtype == object:  # NumPy 2.0 cannot divide Python's durations by its own
        units = (second.item() if isinstance(d, timedelta) else second for d in durations.flat)
        return np.reshape(list(map(truediv, durations.flat, units)), durations.shape)
    return np.asanyarray(durations / second)


def finite_column(name: str, values: Any, rows: int | None = None) -> Floats:
    """Return one column of finite floats, of length `rows` if that is given."""
    array = column(name, numbers(name, values))
    if rows is not None and len(array) != rows:
        raise ValueError(f"{name} has {len(array)} rows, but x has {rows}. They must match.")
    refuse_rows(~np.isfinite(array), f"{name} is NaN or infinite")
    return array


def weights(values: Any, rows: int) -> Floats:
    """Return the checked sample weights; ones if there are none."""
    if values is None:
        return np.ones(rows)
    array = finite_column("sample_weight (the weights)", values, rows)
    refuse_rows(array < 0, "sample_weight (the weights) is negative")
    if not array.any():
        raise ValueError("Every sample_weight is zero: no weight is positive, so no row is left.")
    return array


def logarithms(name: str, values: Floats, option: str) -> Floats:
    """Return the logarithms that `option` calls for."""
    refuse_rows(values <= 0, f"{option} takes logarithms, but {name} is zero or negative")
    return np.asarray(np.log(values))


def refuse_rows(bad: Bools, fault: str) -> None:
    """Raise an error that lists the first few rows where `bad` holds, if there are any."""
    rows = np.flatnonzero(bad)
    if len(rows):
        count = "1 row" if len(rows) == 1 else f"{len(rows)} rows"
        listed = ", ".join(map(str, rows[:5])) + (", ..." if len(rows) > 5 else "")
        raise ValueError(f"{fault} in {count}: {listed} (counted from 0). Correct or drop them.")


def whole_number(name: str, value: Any, least: int = 0, most: float = np.inf) -> int:
    """Return `value` if it is an integer from `least` to `most`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        bounds = f"of at least {least}" if most == np.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}.")
    return int(value)


def positive(name: str, value: Any) -> float:
    """Return `value` if it is a finite number above zero."""
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def probability(name: str, value: Any) -> float:
    """Return `value` if it is a number from 0 to 1."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return float(value)


def level(value: Any) -> float:
    """Return `value` if an interval can cover that share of cases."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95, not {value!r}.")
    return float(value)


def interval(
    uncertainty: Any, share: Any, kind: Any, sample_weight: Any, rows: int
) -> Floats | None:
    """Check the arguments of a model's `interval`, and return the new rows' weights."""
    level(share)
    one_of("kind", kind, ("curve", "observation"))
    if uncertainty is None:
        raise ValueError(
            "This model has no intervals. Take it from fit.with_intervals(), or save it with "
            "--intervals."
        )
    if sample_weight is None:
        return None
    if not np.ndim(sample_weight):
        return np.full(rows, positive("sample_weight", sample_weight))
    return weights(np.ravel(sample_weight), rows)


def one_of(name: str, value: Any, choices: Collection[str]) -> None:
    """Raise unless `value` is among `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
