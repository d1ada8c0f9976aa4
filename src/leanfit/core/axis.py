"""Dates, logarithms and very large integers as x: the way to plain floats and back."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from leanfit.core import validation
from leanfit.core.arrays import Floats

MOST_SECONDS = 9e12
"""The seconds from 1970 that datetime64 can hold, in microseconds."""

IN_DAYS = " (days since 1970)"
"""How an input's name ends if it was made from dates, for a model that takes only numbers."""

_DATES = (date, np.datetime64)
_SECOND = np.timedelta64(1, "s")
_EXACT = 2**53  # floats hold every integer below this
_NANOSECOND_RANGE = 9e9  # seconds from 1970 that datetime64[ns] can hold


@dataclass(frozen=True)
class Axis:
    """How a model's x relates to the float offsets that it computes with.

    Attributes
    ----------
    kind : {"number", "datetime", "log"}
        Datetimes become seconds, in UTC where they have a time zone. On a log axis, the offset is
        the natural logarithm of x.
    origin : int
        The x at offset zero; for datetimes, in seconds since 1970. It is 0 for numbers, except
        integers too large for a float to tell apart.
    """

    kind: Literal["number", "datetime", "log"] = "number"
    origin: int = 0

    @classmethod
    def of(cls, x: Any) -> Self:
        """Return the axis that keeps these values' full precision."""
        values = _array(x)
        if values.dtype.kind == "M":
            known = values[~np.isnat(values)].astype("datetime64[s]").astype(np.int64)
            return cls("datetime", int(known.min()) if known.size else 0)
        if values.dtype.kind in "iu" and values.size:
            low, high = int(values.min()), int(values.max())
            if max(-low, high) >= _EXACT:
                return cls("number", (low + high) // 2)
        return cls()

    def offsets(self, x: Any, name: str = "x") -> Floats:
        """Return `x` as float offsets of the same shape."""
        if self.kind == "datetime":
            # Nanoseconds overflow in a difference of 292 years, so whole seconds go apart.
            moments = _datetimes(x, name)
            whole = moments.astype("datetime64[s]")
            elapsed = (whole - np.datetime64(self.origin, "s")) / _SECOND
            return np.asarray(elapsed + (moments - whole) / _SECOND)
        values = _array(x)
        if values.dtype.kind == "M":
            raise ValueError(f"{name} holds dates, but the model's x is a number.")
        if self.kind == "log":
            return validation.logarithms(name, validation.numbers(name, values), "log_x")
        if self.origin and values.dtype.kind in "iu":
            # Subtracting the high and low halves apart is exact and cannot overflow.
            high, low = np.divmod(values.astype(f"{values.dtype.kind}8"), 2**32)
            origin_high, origin_low = divmod(self.origin, 2**32)
            return (high - float(origin_high)) * 2.0**32 + (low - float(origin_low))
        floats = validation.numbers(name, values)
        return np.asarray(floats - self.origin) if self.origin else floats

    def values(self, offsets: Any) -> NDArray[Any]:
        """Return float offsets in x's own units. A date beyond all calendars is NaT."""
        offsets = np.asarray(offsets, dtype=float)
        if self.kind == "number":
            return offsets + self.origin
        if self.kind == "log":
            with np.errstate(over="ignore"):
                return np.asarray(np.exp(offsets))
        offsets = np.where(np.abs(offsets) + abs(self.origin) <= MOST_SECONDS, offsets, np.nan)
        widest = np.abs(offsets[np.isfinite(offsets)]).max(initial=0.0) + abs(self.origin)
        unit, ticks = ("ns", 1e9) if widest < _NANOSECOND_RANGE else ("us", 1e6)
        elapsed = np.round(offsets * ticks).astype(f"timedelta64[{unit}]")
        return np.datetime64(self.origin, "s") + elapsed

    def labels(self, offsets: Any) -> list[str]:
        """Return offsets as text, with digits enough for the distances between them."""
        offsets = np.asarray(offsets, dtype=float)
        if self.kind == "log":
            return [f"{x:.6g}" for x in self.values(offsets)]
        distinct = np.unique(offsets)
        grain = min(np.ptp(distinct) / 1e5, np.diff(distinct).min(initial=np.inf) / 100) or 1e-9
        if self.kind == "datetime":
            units = {"D": 86400, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 0}
            unit: Any = next(name for name, seconds in units.items() if seconds <= 30 * grain)
            half = units[unit] / 2  # so that cutting the digits off rounds
            return list(np.datetime_as_string(self.values(offsets + half), unit))
        if self.origin:
            return [str(self.origin + round(offset)) for offset in offsets]
        digits = np.log10(np.maximum(np.abs(offsets), grain) / grain).astype(int) + 1
        return [f"{x:.{min(max(n, 4), 17)}g}" for x, n in zip(offsets, digits, strict=True)]


def _array(x: Any) -> NDArray[Any]:
    """Return `x` as an array, with date objects of any library as datetime64."""
    values = np.asanyarray(x)
    if values.dtype.kind == "M":
        return np.ma.filled(values, np.datetime64("NaT", "s"))
    if values.dtype == object and any(isinstance(cell, _DATES) for cell in values.flat):
        import pandas as pd

        utc = pd.to_datetime(values.ravel(), utc=True)
        return utc.tz_localize(None).to_numpy().reshape(values.shape)
    return values


def _datetimes(x: Any, name: str) -> NDArray[np.datetime64]:
    values = _array(x)
    if values.dtype.kind in "MU" or not values.size:
        try:
            return values.astype("datetime64" if values.size else "datetime64[s]")
        except ValueError as error:
            raise ValueError(f"{name} must hold dates, such as 2024-03-31: {error}.") from None
    raise ValueError(f"{name} must hold dates, as the model's x does, not {values.dtype} values.")
