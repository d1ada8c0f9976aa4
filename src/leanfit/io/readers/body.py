"""The cells below a table's header, and the values that they stand for."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_datetime64_any_dtype, is_integer_dtype, is_numeric_dtype

from leanfit.core.arrays import Bools, Floats
from leanfit.io.readers import cells, dates
from leanfit.io.readers.cells import CellType


@dataclass(frozen=True)
class Conventions:
    """What the user has said of how the file spells its values."""

    missing: tuple[str, ...] = ()
    mark: str | None = None
    date_order: str | None = None


@dataclass(frozen=True)
class Body:
    """A table's rows. Columns go by place, from 0; their names serve only in messages.

    Attributes
    ----------
    frame : DataFrame
        The cells as split, by line, before markers and spellings are interpreted.
    spelling : callable
        Given a place, returns that column's cells as the file spells them.
    aligned : ndarray of bool
        Which rows have the right number of cells.
    usual_mark : str or None
        The file's decimal mark, for a column whose own numbers leave it open.
    """

    frame: pd.DataFrame
    spelling: Callable[[int], pd.Series]
    aligned: Bools
    conventions: Conventions
    usual_mark: str | None = None
    _kinds: dict[int, CellType] = field(default_factory=dict)

    def kind(self, place: int) -> CellType:
        """Return what a column holds."""
        if place not in self._kinds:
            self._kinds[place] = self._judge(place)
        return self._kinds[place]

    def values(self, place: int, name: str) -> tuple[NDArray[Any], Bools]:
        """Return a column as numbers or dates, and which rows have one that is no marker."""
        values, known = self._converted(place, name)
        missing = self.conventions.missing
        if values.dtype.kind != "M" and missing:
            known = known & ~np.isin(values, self._markers(place))
        typed_times = self.frame.dtypes.iloc[place].kind in "Mm"
        if typed_times and self.kind(place) in map(cells.kind, missing):
            known = known & ~self.text(place).isin(missing).to_numpy()
        return values, known

    def text(self, place: int) -> pd.Series:
        """Return a column's cells as text, without the spaces around them."""
        stored = self.frame.iloc[:, place]
        as_spelled = isinstance(stored.dtype, pd.StringDtype) and not stored.hasnans
        spelled = stored if as_spelled else self.spelling(place)
        return spelled.reindex(self.frame.index).astype("string").fillna("").str.strip()

    def same(self, one: int, other: int) -> bool:
        """Say whether two columns have equal cells."""
        return self.frame.iloc[:, one].equals(self.frame.iloc[:, other])

    def _judge(self, place: int) -> CellType:
        stored = self.frame.iloc[:, place]
        if stored.isna().all():
            return CellType.MISSING
        if stored.dtype.kind == "m":
            return CellType.CLOCK
        if is_numeric_dtype(stored):
            return CellType.WORD if stored.dtype.kind == "b" else CellType.NUMBER
        if is_datetime64_any_dtype(stored):
            return CellType.DATE
        filled = np.flatnonzero(stored.notna())
        sample = [str(cell).strip() for cell in stored.iloc[filled[:: len(filled) // 200 + 1]]]
        votes = Counter(cells.kind(cell) for cell in sample if cell not in self.conventions.missing)
        del votes[CellType.MISSING]
        votes[CellType.WORD] //= 4  # a column of readings may be mostly "overload" or the like
        kind = votes.most_common(1)[0][0]
        if kind is CellType.DATE and re.fullmatch(cells.CLOCK, sample[0]):  # 18.30.00
            no_date = any(re.search(r"\.(?:00|3[2-9]|[45]\d)\.", cell) for cell in sample)
            return (
                CellType.CLOCK
                if no_date or (place and self.kind(place - 1) is CellType.DATE)
                else kind
            )
        return kind

    def _converted(self, place: int, name: str) -> tuple[NDArray[Any], Bools]:
        stored = self.frame.iloc[:, place]
        if is_integer_dtype(stored):
            return stored.to_numpy(f"{stored.dtype.kind}8", na_value=0), stored.notna().to_numpy()
        if is_datetime64_any_dtype(stored):
            values = (stored.dt.tz_convert(None) if stored.dt.tz else stored).to_numpy()
        elif stored.dtype.kind == "m":
            values = stored.dt.total_seconds().to_numpy()
        elif is_numeric_dtype(stored):
            values = stored.to_numpy(float, na_value=np.nan)
            if stored.hasnans and np.nanmax(np.abs(values), initial=0) >= 2**53:
                return self._large_integers(place, values)
        else:
            values = self._parsed(self.text(place).rename(name), self.kind(place))
            if stored.dtype == object and self.kind(place) is CellType.NUMBER:
                # A workbook's numbers stand, whatever decimal mark the text among them has.
                typed = stored.map(type).isin([float]).to_numpy()
                values[typed] = stored[typed]
        return values, np.isfinite(values)

    def _large_integers(self, place: int, rounded: Floats) -> tuple[NDArray[Any], Bools]:
        """Recover the digits that integers lose when a gap makes their column one of floats."""
        known = np.isfinite(rounded)
        try:
            return self.text(place).where(known, "0").to_numpy(str).astype(np.int64), known
        except (ValueError, OverflowError):
            return rounded, known

    def _parsed(self, text: pd.Series, kind: CellType) -> NDArray[Any]:
        if self.conventions.missing:
            text = text.mask(text.isin(self.conventions.missing), "")
        if kind is CellType.DATE:
            return dates.dates(text, self.conventions.date_order)
        if kind is CellType.CLOCK:
            return dates.seconds(text)
        own = cells.decimal_mark(text.iloc[:: len(text) // 2000 + 1])
        return cells.numbers(text, self.conventions.mark or own or self.usual_mark)

    def _markers(self, place: int) -> NDArray[Any]:
        """Return the markers as numbers, under either decimal mark, at the column's precision."""
        marks = {".", self.usual_mark or "."}
        markers = [cells.number(text, mark) for text in self.conventions.missing for mark in marks]
        single = self.frame.dtypes.iloc[place] == "Float32"  # only Parquet has these
        with np.errstate(over="ignore"):
            return np.array(markers, np.float32 if single else float)
