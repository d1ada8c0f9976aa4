"""What a cell's text means: a number, a date, a missing value or a word."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto

import numpy as np
import pandas as pd

from leanfit.core.arrays import Floats

MARKS = {"point": ".", "comma": ","}

_GAPS = " '\u2019\u00a0\u2009\u202f"  # what may stand between thousands, besides the other mark
_MINUS = "\u2212\u2013-"  # the hyphen is last, to stand for itself in a character class
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def _magnitude(mark: str, other: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GAPS}]\d{{3}})+)"
    return rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eEdD][+{_MINUS}]?\d+)?"


_WITH_POINT, _WITH_COMMA = re.compile(_magnitude(".", ",")), re.compile(_magnitude(",", "."))
_MAGNITUDE = f"(?:{_WITH_POINT.pattern}|{_WITH_COMMA.pattern})"
_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBER = re.compile(rf"[+{_MINUS}]?{_MAGNITUDE}|{_MAGNITUDE}-|\({_MAGNITUDE}\)")
_UNIT = re.compile(r"^-?[$€£¥]|(?<=[\d)])\s*(?:[^\W\d_]|[%°$€£¥])[^\d\s]{0,7}$")
_MULTIPLIERS = set("pnuµμmkKMGB%")  # beside 900, the k of 1.2k cannot be dropped
_MISSING = re.compile(r"(?i)|[+-]?(?:nan|inf|infinity)|n/?a|null|none|[-–—*?.]+|#[A-Z/0]+[!?]?")
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# Hours and minutes, with any seconds; or a stopwatch's minutes, seconds and their fraction.
CLOCK = (
    r"(\d{1,4})(?::|\.(?=\d\d\.))(\d\d)(?:(?::|(?<!:\d\d)\.)(\d\d(?:[.,]\d+)?))?\s*([AaPp][Mm])?"
    r"|(\d{1,4}):(\d\d[.,]\d+)"
)
DATE = (
    r"(?i)(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4}-\d\d|\d\d/\d{4}"
    rf"|(?:\d\d?[- ]{MONTH}[- ](?:\d\d)?|{MONTH}[- ](?:\d\d?,? )?\d\d)\d\d)(?:(?:T|,? )\s*\d.*)?"
)


class CellType(Enum):
    """The kinds of cell. A quantity is a number with a unit beside it."""

    MISSING = auto()
    WORD = auto()
    NUMBER = auto()
    QUANTITY = auto()
    DATE = auto()
    CLOCK = auto()

    @property
    def is_value(self) -> bool:
        return self not in (CellType.MISSING, CellType.WORD)


def kind(cell: str) -> CellType:
    """Classify a cell that has no spaces around it."""
    if len(cell) > 400:  # the longest float in fixed notation
        return CellType.WORD
    cell = cell.translate(_FULL_WIDTH)
    if _NUMBER.fullmatch(cell):
        return CellType.NUMBER
    if _MISSING.fullmatch(cell):
        return CellType.MISSING
    if re.fullmatch(DATE, cell):
        return CellType.DATE
    if re.fullmatch(CLOCK, cell):
        return CellType.CLOCK
    return CellType.QUANTITY if _NUMBER.fullmatch(_UNIT.sub("", cell)) else CellType.WORD


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most of these numbers need, if any of them needs one."""
    votes: Counter[str] = Counter()
    for cell in cells:
        marks = _readings(_UNIT.sub("", cell).strip(f"+(){_MINUS}")).keys()
        if len(marks) == 1:
            votes.update(marks)
    return votes.most_common(1)[0][0] if votes else None


def numbers(cells: pd.Series, mark: str | None) -> Floats:
    """Return the cells as floats, NaN where they are no number.

    `mark` settles cells such as 1,234. A unit is dropped where most cells have it and none differs.
    """
    plain = cells.str.fullmatch(_PLAIN).to_numpy(bool)
    if mark == ",":
        plain = plain & ~cells.str.contains(".", regex=False).to_numpy(bool)
    values = np.full(len(cells), np.nan)
    values[plain] = cells[plain].to_numpy(object).astype(float)
    codes, others = pd.factorize(cells[~plain].to_numpy(object))
    if plain.mean() < 0.5:
        others = _without_unit(others, cells.name, bare=bool(values[plain].any()))
    values[~plain] = np.array([number(cell, mark) for cell in others])[codes]
    return values


def number(cell: str, mark: str | None) -> float:
    """Return one cell as a float, or NaN."""
    cell = cell.translate(_FULL_WIDTH)
    if not _NUMBER.fullmatch(cell):
        return np.nan
    readings = _readings(cell.strip(f"+(){_MINUS}"))
    if mark is None and len(readings) == 2 and "," in cell:
        raise ValueError(
            f"The comma in {cell!r} may be a decimal mark or stand between thousands. "
            "Say which is the decimal mark: --decimal comma or --decimal point."
        )
    digits = readings.get(mark or ".") or next(iter(readings.values()))
    return -float(digits) if cell[0] in f"({_MINUS}" or cell[-1] == "-" else float(digits)


_SPELLING = str.maketrans("dD\u2212\u2013", "ee--", _GAPS)


def _readings(magnitude: str) -> dict[str, str]:
    """Return an unsigned number in Python's spelling, under each decimal mark that suits it."""
    digits = magnitude.translate(_SPELLING)
    readings = {}
    if _WITH_POINT.fullmatch(magnitude):
        readings["."] = digits.replace(",", "")
    if _WITH_COMMA.fullmatch(magnitude):
        readings[","] = digits.replace(".", "").replace(",", ".")
    return readings


def _without_unit(cells: Iterable[str], name: object, bare: bool) -> list[str]:
    """Drop the cells' one unit. `bare` says that the column also has numbers without any."""
    units = set()
    stripped = []
    for cell in cells:
        if (unit := _UNIT.search(cell)) and kind(cell) is CellType.QUANTITY:
            units.add(unit[0].strip("- \u00a0"))
            cell = ("-" if unit[0][0] == "-" else "") + _UNIT.sub("", cell)
        stripped.append(cell)
    if bare and units & _MULTIPLIERS:
        units.add("none")
    if len(units) > 1:
        listed = ", ".join(sorted(units)[:4])
        raise ValueError(f"Column {name} mixes units ({listed}). Convert it to one of them.")
    return stripped
