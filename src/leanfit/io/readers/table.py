"""A table that has been read, and the columns that can be asked of it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leanfit.core.arrays import Bools, Ints
from leanfit.io.readers.body import Body
from leanfit.io.readers.cells import CellType
from leanfit.io.readers.dates import past_midnight
from leanfit.io.readers.names import Headings

_TIME_OF_DAY = re.compile(r"(?i)(?:time|hour|(?:uhr)?zeit|heure|h?ora|tijd|column \d+)(?:\W.*)?")
_LISTED = 60  # columns in a message


@dataclass(frozen=True)
class Column:
    """A column's values for every row: floats, integers, datetimes or labels.

    Attributes
    ----------
    places : tuple of int
        Where it is in the table, from 0; two places for a date joined with a time.
    known : ndarray of bool
        Which rows have a value. The other entries of `values` mean nothing.
    """

    name: str
    places: tuple[int, ...]
    values: NDArray[Any]
    known: Bools

    @property
    def has_dates(self) -> bool:
        return self.values.dtype.kind == "M"

    @property
    def has_labels(self) -> bool:
        return self.values.dtype == object

    def filled(self) -> NDArray[Any]:
        """Return the values, with NaN, NaT or, among labels, None where there is none."""
        if self.known.all():
            return self.values
        gaps: dict[str, Any] = {"M": np.datetime64("NaT", "s"), "O": None}
        return np.where(self.known, self.values, gaps.get(self.values.dtype.kind, np.nan))

    def take(self, rows: Ints) -> Self:
        """Return the column with only these rows."""
        return replace(self, values=self.values[rows], known=self.known[rows])

    def series(self) -> pd.Series:
        """Return the column under its name, with its gaps. Labels are categorical."""
        return pd.Series(
            self.filled(), name=self.name, dtype="category" if self.has_labels else None
        )

    def numeric(self) -> Self:
        """Return this column, unless it holds dates."""
        if self.has_dates:
            raise ValueError(f"Column {self.name} holds dates, which can only be x.")
        return self


class DataTable:
    """The rows of a file. ``table[key]`` is a column as an array of numbers, dates or text.

    Where a value is missing, it has NaN, NaT or None.
    A key is a column's name in any letter case, its number from 1, or "Date+Time".

    Attributes
    ----------
    source : str
        The file's name.
    names : list of str
        The columns' names; "column 3" where the file gives none.

    Examples
    --------
    >>> from pathlib import Path
    >>> from leanfit import read_table
    >>> _ = Path("run.csv").write_text("site,Force [N]\\n007,1.5\\n008,n/a\\n")
    >>> table = read_table("run.csv")
    >>> table["force"], table.labels("site").values.tolist()
    (array([1.5, nan]), ['007', '008'])
    """

    def __init__(self, source: str, headings: Sequence[Sequence[str]], body: Body) -> None:
        named = {place for row in headings for place, cell in enumerate(row) if cell}
        width = body.frame.shape[1]
        while width and width - 1 not in named and body.kind(width - 1) is CellType.MISSING:
            width -= 1  # left by separators at the ends of the lines
        self.source, self._body = source, body
        self._headings = Headings(headings, width, body.same)
        self.names = self._headings.names

    @property
    def lines(self) -> Ints:
        """The line of the file that each row is on, from 1."""
        return self._body.frame.index.to_numpy()

    @property
    def aligned(self) -> Bools:
        """Which rows have as many cells as the table has columns."""
        return self._body.aligned

    def __len__(self) -> int:
        return len(self._body.frame)

    def __contains__(self, key: str) -> bool:
        return bool(self._headings.matches(key))

    def __getitem__(self, key: str | int) -> NDArray[Any]:
        return self.variable(key).filled()

    def __repr__(self) -> str:
        return f"<DataTable of {len(self)} rows: {', '.join(self.names)}>"

    def place(self, key: str | int) -> int:
        """Return where a column is, from 0."""
        found = self._headings.matches(key)
        if len(found) != 1:
            fault = "several columns called" if found else "no column"
            raise ValueError(f"{self.source} has {fault} {key!r}. {self.listing()}")
        return found[0]

    def column(self, key: str | int, curves: Ints | None = None) -> Column:
        """Return a column of numbers or dates. A date takes in a time of day beside it.

        In a table without dates, a log's clock counts on past midnight. `curves` numbers the rows
        of each log, if there are several.
        """
        if isinstance(key, str) and key not in self and key.count("+") == 1:
            return self._joined(*map(self.place, key.split("+")))
        place = self.place(key)
        if (time := self._time_of(place)) is not None:
            return self._joined(place, time)
        column, kind = self._single(place), self._body.kind
        if kind(place) is not CellType.CLOCK or CellType.DATE in map(kind, range(len(self.names))):
            return column
        clock = pd.Series(column.filled(), self.lines, name=column.name)
        logs = clock.groupby(np.zeros(len(self)) if curves is None else curves)
        return replace(column, values=logs.transform(past_midnight, column.name).to_numpy())

    def numbers(self, key: str | int, may_be_empty: bool = False) -> Column:
        """Return a column that must hold numbers."""
        return self._single(self.place(key), may_be_empty).numeric()

    def labels(self, key: str | int) -> Column:
        """Return a column as the file spells it, so that 007 and NA can name things."""
        place = self.place(key)
        codes, distinct = self._body.text(place).where(self._body.aligned, "").factorize()
        labels = distinct.to_numpy(object)
        return Column(self.names[place], (place,), labels[codes], (labels != "")[codes])

    def variable(self, key: str | int) -> Column:
        """Return a column as what it holds: numbers, dates, or labels that are not markers."""
        if not self.is_text(key):
            return self.column(key)
        column = self.labels(key)
        marked = pd.Index(column.values, object).isin(self._body.conventions.missing)
        return replace(column, known=column.known & ~marked)

    def value_keys(self, besides: Collection[Column] = ()) -> list[int]:
        """Return a key to each column of numbers or dates, less copies and a nameless counter."""
        return [
            place + 1
            for place in self._free(besides)
            if self._body.kind(place).is_value
            and place not in (self._time_of(place - 1), self._time_of(place + 1))
            and not (place == 0 and self._counts_rows())
        ]

    def other_keys(self, besides: Collection[Column] = ()) -> list[int]:
        """Return a key to each column of text, and to each that has a name but is empty."""
        return [
            place + 1
            for place in self._free(besides)
            if self._body.kind(place) is CellType.WORD
            or (self._headings.given[place] and self.is_empty(place + 1))
        ]

    def is_text(self, key: str | int) -> bool:
        """Say whether a key finds one column, and it holds words."""
        found = self._headings.matches(key)
        return len(found) == 1 and self._body.kind(found[0]) is CellType.WORD

    def is_empty(self, key: str | int) -> bool:
        """Say whether a column has nothing but missing values."""
        return self._body.kind(self.place(key)) is CellType.MISSING

    def listing(self) -> str:
        """Return the columns with their numbers and first cells, for an error message."""
        names = [name[:40] or "(no name)" for name in self._headings.given[:_LISTED]]
        lines = [
            f"{place + 1:4}  {name:{max(map(len, names))}}  "
            + "  ".join(str(cell)[:24] for cell in self._body.frame.iloc[:3, place].dropna())
            for place, name in enumerate(names)
        ]
        if more := len(self.names) - len(names):
            lines.append(f"      and {more:,} more")
        return "\n".join(["The columns are:", *lines])

    def first_gap(self, columns: Sequence[Column], among: Bools) -> str:
        """Say why the first of these rows lacks a value in one of the columns."""
        row = int(np.argmax(among))
        where = f"{'first on ' if among.sum() > 1 else ''}line {self.lines[row]}"
        if not self._body.aligned[row]:
            return f"{where}: too many or too few cells"
        column = next(column for column in columns if not column.known[row])
        found = self._body.frame.iloc[row, list(column.places)].dropna()
        spelled = " ".join(map(str, found))[:40]
        return f"{where}: {column.name} is {repr(spelled) if spelled else 'missing'}"

    def _free(self, besides: Collection[Column]) -> list[int]:
        taken = self._headings.copies.union(*(column.places for column in besides))
        return [place for place in range(len(self.names)) if place not in taken]

    def _time_of(self, date: int) -> int | None:
        """Return the place of the time of day that follows a date, or else that precedes it."""

        def is_time(time: int, date: int) -> bool:
            inside = min(time, date) >= 0 and max(time, date) < len(self.names)
            return (
                inside
                and bool(_TIME_OF_DAY.fullmatch(self.names[time]))
                and self._can_join(date, time)
            )

        if is_time(date + 1, date):
            return date + 1
        return date - 1 if is_time(date - 1, date) and not is_time(date - 1, date - 2) else None

    def _can_join(self, date: int, time: int) -> bool:
        return self._body.kind(date) is CellType.DATE and self._body.kind(time) is CellType.CLOCK

    def _counts_rows(self) -> bool:
        """Say whether the first column is the nameless index that pandas and R write."""
        first, *others = self._headings.given
        if first or len(others) < 2 or not all(others) or self._body.kind(0) is not CellType.NUMBER:
            return False
        values, known = self._body.values(0, self.names[0])
        return not (values[known] % 1).any()

    def _joined(self, date: int, time: int) -> Column:
        if not self._can_join(date, time):
            raise ValueError(f"Only a date and a time of day can be joined by +. {self.listing()}")
        day, clock = self._single(date), self._single(time)
        elapsed = np.round(np.where(clock.known, clock.values, 0) * 1e6).astype("timedelta64[us]")
        values = day.values.astype("datetime64[D]") + elapsed
        return Column(f"{day.name}+{clock.name}", (date, time), values, day.known & clock.known)

    def _single(self, place: int, may_be_empty: bool = False) -> Column:
        name = self.names[place]
        values, known = self._body.values(place, name)
        if not (known.any() or may_be_empty):
            lacks = "dates that can be read" if values.dtype.kind == "M" else "numbers"
            raise ValueError(f"Column {name} holds no {lacks}. {self.listing()}")
        return Column(name, (place,), values, known & self._body.aligned)
