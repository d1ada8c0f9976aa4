"""A table that has been read: finding its columns and turning their cells into values."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_datetime64_any_dtype, is_integer_dtype, is_numeric_dtype

from leanfit.arrays import Bools, Floats, Ints
from leanfit.tables import cells, dates
from leanfit.tables.cells import Kind

_TIME_OF_DAY = re.compile(r"(?i)(?:time|hour|(?:uhr)?zeit|heure|h?ora|tijd|column \d+)(?:\W.*)?")


@dataclass(frozen=True)
class Conventions:
    """What the user has said of how the file spells its values."""

    missing: tuple[str, ...] = ()
    mark: str | None = None
    date_order: str | None = None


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

    def filled(self) -> NDArray[Any]:
        """Return the values, with NaN or NaT where there is none."""
        if self.known.all():
            return self.values
        gap = np.datetime64("NaT") if self.values.dtype.kind == "M" else np.nan
        return np.where(self.known, self.values, gap)


class Table:
    """The rows of a file. ``table[key]`` is a column as an array, NaN where a value is missing.

    A key is a column's name in any letter case, its number from 1, or "Date+Time".

    Attributes
    ----------
    source : str
        The file's name.
    names : list of str
        The columns' names; "column 3" where the file gives none.
    cells : DataFrame
        The cells as split, before markers and spellings are interpreted.
    """

    def __init__(
        self,
        source: str,
        headings: list[list[str]],
        frame: pd.DataFrame,
        spelling: Callable[[int], pd.Series],
        conventions: Conventions,
        usual_mark: str | None = None,
        misaligned: Bools | None = None,
    ) -> None:
        self.source = source
        self.cells, self._spelling, self._conventions = frame, spelling, conventions
        self._usual_mark = usual_mark
        self._aligned = np.ones(len(frame), bool) if misaligned is None else ~misaligned
        stacks = list(zip_longest(*headings or [[]], [""] * frame.shape[1], fillvalue=""))
        while stacks and not any(stacks[-1]) and frame.iloc[:, len(stacks) - 1].isna().all():
            stacks.pop()  # left by separators at the ends of the lines
        self._headings = [[_printable(cell) for cell in stack] for stack in stacks]
        given = Counter(stack[0] for stack in self._headings)
        self.names = [
            stack[0] if stack[0] and given[stack[0]] == 1 else f"column {number}"
            for number, stack in enumerate(self._headings, 1)
        ]

    @property
    def lines(self) -> Ints:
        """The line of the file that each row is on, from 1."""
        return self.cells.index.to_numpy()

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, key: str) -> bool:
        return bool(self._matches(key))

    def __getitem__(self, key: str | int) -> NDArray[Any]:
        return self.column(key).filled()

    def __repr__(self) -> str:
        return f"<Table of {len(self)} rows: {', '.join(self.names)}>"

    def place(self, key: str | int) -> int:
        """Return where a column is, from 0."""
        found = self._matches(key)
        if len(found) != 1:
            fault = "several columns called" if found else "no column"
            raise ValueError(f"{self.source} has {fault} {key!r}. {self.listing()}")
        return found[0]

    def column(self, key: str | int) -> Column:
        """Return a column of numbers or dates. A date takes in a time of day that follows it."""
        if isinstance(key, str) and key not in self and key.count("+") == 1:
            return self._joined(*map(self.place, key.split("+")))
        place = self.place(key)
        return self._joined(place, place + 1) if self._has_time(place) else self._single(place)

    def numbers(self, key: str | int, may_be_empty: bool = False) -> Column:
        """Return a column that must hold numbers."""
        column = self._single(self.place(key), may_be_empty)
        if column.values.dtype.kind == "M":
            raise ValueError(f"Column {column.name} holds dates, which can only be x.")
        return column

    def labels(self, key: str | int) -> Column:
        """Return a column as the file spells it, so that 007 and NA can name things."""
        place = self.place(key)
        values = np.where(self._aligned, self._text(place).to_numpy(object), "")
        return Column(self.names[place], (place,), values, values != "")

    def value_columns(self, without: Collection[int] = ()) -> list[int]:
        """Return the places of the columns of numbers and dates, less a nameless row counter."""
        return [
            place
            for place in range(len(self.names))
            if place not in without
            and self._kind(place).is_value
            and not (place and self._has_time(place - 1))
            and not (place == 0 and self._counts_rows())
        ]

    def listing(self) -> str:
        """Return the columns with their numbers and first cells, for an error message."""
        names = [stack[0][:40] or "(no name)" for stack in self._headings[:60]]
        lines = [
            f"{place + 1:4}  {name:{max(map(len, names))}}  "
            + "  ".join(str(cell)[:24] for cell in self.cells.iloc[:3, place].dropna())
            for place, name in enumerate(names)
        ]
        more = [f"      and {len(self.names) - 60:,} more"] if len(self.names) > 60 else []
        return "\n".join(["The columns are:", *lines, *more])

    def first_gap(self, columns: Sequence[Column], among: Bools) -> str:
        """Say why the first of these rows lacks a value in one of the columns."""
        row = int(np.argmax(among))
        where = f"{'first on ' if among.sum() > 1 else ''}line {self.lines[row]}"
        if not self._aligned[row]:
            return f"{where}: too many or too few cells"
        column = next(column for column in columns if not column.known[row])
        found = self.cells.iloc[row, list(column.places)].dropna()
        spelled = " ".join(map(str, found))[:40]
        return f"{where}: {column.name} is {repr(spelled) if spelled else 'missing'}"

    def _matches(self, key: str | int) -> list[int]:
        """Return the columns that answer to the key most exactly."""
        places = range(len(self.names))
        if not isinstance(key, str):
            return [key - 1] if key - 1 in places else []
        tests: list[Callable[[int], bool]] = [
            lambda place: key == self.names[place],
            lambda place: _folded(key) == _folded(self._headings[place][0]),
            lambda place: key.strip() in (str(place + 1), f"column {place + 1}"),
            lambda place: _folded(key) in map(_folded, self._headings[place]),
            lambda place: _folded(key) == _folded(re.split(r"[(\[]", self.names[place])[0]),
        ]
        found = ([place for place in places if test(place)] for test in tests)
        return next(filter(None, found), []) if _folded(key) else []

    def _kind(self, place: int) -> Kind:
        """Return what a column holds, judged from cells spread through it."""
        stored = self.cells.iloc[:, place]
        if stored.isna().all():
            return Kind.MISSING
        if is_numeric_dtype(stored) or stored.dtype.kind == "m":
            return Kind.WORD if stored.dtype.kind == "b" else Kind.NUMBER
        if is_datetime64_any_dtype(stored):
            return Kind.DATE
        filled = np.flatnonzero(stored.notna())
        sample = [str(cell).strip() for cell in stored.iloc[filled[:: len(filled) // 200 + 1]]]
        votes = Counter(
            cells.kind(cell) for cell in sample if cell not in self._conventions.missing
        )
        del votes[Kind.MISSING]
        votes[Kind.WORD] //= 4  # a column of readings may be mostly "overload" or the like
        kind = votes.most_common(1)[0][0]
        if kind is Kind.DATE and place and re.fullmatch(cells.CLOCK, sample[0]):
            return Kind.CLOCK if self._kind(place - 1) is Kind.DATE else kind  # 18.30.00
        return kind

    def _has_time(self, place: int) -> bool:
        following = self.names[place + 1 : place + 2]
        return (
            any(map(_TIME_OF_DAY.fullmatch, following))
            and self._kind(place) is Kind.DATE
            and self._kind(place + 1) is Kind.CLOCK
        )

    def _counts_rows(self) -> bool:
        """Say whether the first column is the nameless index that pandas and R write."""
        named = [bool(stack[0]) for stack in self._headings]
        if len(named) <= 2 or named[0] or not all(named[1:]) or self._kind(0) is not Kind.NUMBER:
            return False
        values, known = self._values(0)
        return not (values[known] % 1).any()

    def _joined(self, date: int, time: int) -> Column:
        if (self._kind(date), self._kind(time)) != (Kind.DATE, Kind.CLOCK):
            raise ValueError(f"Only a date and a time of day can be joined by +. {self.listing()}")
        day, clock = self._single(date), self._single(time)
        elapsed = np.round(np.where(clock.known, clock.values, 0) * 1e6).astype("timedelta64[us]")
        values = day.values.astype("datetime64[D]") + elapsed
        return Column(f"{day.name}+{clock.name}", (date, time), values, day.known & clock.known)

    def _single(self, place: int, may_be_empty: bool = False) -> Column:
        values, known = self._values(place)
        if values.dtype.kind != "M" and self._conventions.missing:
            markers = [cells.number(marker, ".") for marker in self._conventions.missing]
            known = known & ~np.isin(values, markers)
        if not (known.any() or may_be_empty):
            lacks = "dates that can be read" if values.dtype.kind == "M" else "numbers"
            raise ValueError(f"Column {self.names[place]} holds no {lacks}. {self.listing()}")
        return Column(self.names[place], (place,), values, known & self._aligned)

    def _values(self, place: int) -> tuple[NDArray[Any], Bools]:
        stored = self.cells.iloc[:, place]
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
            values = self._parsed(place)
        return values, np.isfinite(values)

    def _large_integers(self, place: int, rounded: Floats) -> tuple[NDArray[Any], Bools]:
        """Recover the digits that integers lose when a gap makes their column one of floats."""
        known = np.isfinite(rounded)
        try:
            return self._text(place).where(known, "0").to_numpy(str).astype(np.int64), known
        except (ValueError, OverflowError):
            return rounded, known

    def _text(self, place: int) -> pd.Series:
        stored = self.cells.iloc[:, place]
        as_spelled = isinstance(stored.dtype, pd.StringDtype) and not stored.hasnans
        spelled = stored if as_spelled else self._spelling(place)
        spelled = spelled.reindex(self.cells.index).astype("string")
        return spelled.fillna("").str.strip().rename(self.names[place])

    def _parsed(self, place: int) -> NDArray[Any]:
        text, kind = self._text(place), self._kind(place)
        if self._conventions.missing:
            text = text.mask(text.isin(self._conventions.missing), "")
        if kind is Kind.DATE:
            return dates.dates(text, self._conventions.date_order)
        if kind is Kind.CLOCK:
            return dates.seconds(text)
        own = cells.decimal_mark(text.iloc[:: len(text) // 2000 + 1])
        return cells.numbers(text, self._conventions.mark or own or self._usual_mark)


def _printable(name: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in name).split())


def _folded(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
