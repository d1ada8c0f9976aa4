"""Telling where a table's data begin, and which of the rows above them name its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from leanfit.tables.cells import Kind
from leanfit.tables.layout import SPACES, Row, Shape

_BRACKETED = r"\(.*\)|\[.*\]"
_UNIT = re.compile(
    rf"{_BRACKETED}|.*[°%].?|[^\s/]{{1,4}}/[^\s/]{{1,4}}|-|[kMmµμunc]?(?:[smgVAWNJK]|Hz|Pa|Ohm|Ω)"
    r"|sec|seconds|volts|min|h|deg[CF]?|bar|ppm|rpm|dB|a\.u\.|units?"
)


@dataclass(frozen=True)
class Header:
    """The top of a table.

    Attributes
    ----------
    start : int
        The line of the first row of data, from 0.
    rows : list of list of str
        The row of names, then any other heading rows, whose cells serve as names too.
    stray : Row or None
        A row that might have been data or names but is neither, which the user should hear of.
    """

    start: int
    rows: list[list[str]] = field(default_factory=list)
    stray: Row | None = None


def find_header(rows: Sequence[Row], lines: Sequence[str], shape: Shape) -> Header | None:
    """Return the header among a text's first rows; None if none of them is data."""
    data = [place for place, row in enumerate(rows) if shape.holds(row)]
    if not data:
        return None
    first, header = rows[data[0]], _above(rows[: data[0] + 1], lines, shape)
    if len(data) > 1 and not header.rows and _numbers_columns(first, shape):
        return Header(first.line + 1, [first.cells])
    if len(data) > 3 and (between := rows[data[0] + 1 : data[1]]):
        # One row of settings, such as "rate, gain" over "1000, 2", may precede the table itself.
        later = _above(rows[data[0] + 1 : data[1] + 1], lines, shape)
        apart = between[0].line > first.line + 1 or not header.rows
        plain = not any(row.comment or row.values for row in between)
        if apart and plain and later.rows not in ([], header.rows) and _distinct(later.rows[0]):
            return replace(later, stray=first)
    return header


def _above(rows: Sequence[Row], lines: Sequence[str], shape: Shape) -> Header:
    """Return the header of the data that begin with the last of `rows`. Lists here run upward."""
    *above, first = rows
    above = [
        _aligned(row, lines[row.line], shape) if shape.separator == SPACES else row
        for row in reversed(above)
        if re.search(r"[^-=_+: ]", "".join(row.cells))  # not a rule under the names
    ]
    plain = [row for row in above if not row.comment]
    damaged = list(takewhile(lambda row: _is_damaged_data(row, shape), plain))
    block = list(takewhile(lambda row: _could_name(row, shape), plain[len(damaged) :]))
    doubtful = list(takewhile(lambda row: _is_doubtful(row, shape), block))
    if len(doubtful) != 1 or len(block) > 1:  # a lone one holds names, such as "site, 2020"
        damaged, block = damaged + doubtful, block[len(doubtful) :]
    block = block[:3] or [
        row for row in above[:1] if shape.spans(row) and row.comment and not row.values
    ]
    if len(block) > 1 and _are_units(block[0], block[1]):
        block[:2] = block[1], block[0]
    start = (damaged[-1] if damaged else first).line
    misfits = (row for row in plain if row.line == start - 1 and row.filled > 1 and not block)
    return Header(start, [row.cells for row in block], next(misfits, None))


def _numbers_columns(row: Row, shape: Shape) -> bool:
    """Say whether the row is the "0, 1, 2" that pandas writes over columns without names."""
    counted = row.cells[1:] if row.cells[0] == "" else row.cells
    fractional = sum("." in cell for cell in shape.typical.cells) >= len(counted)
    return len(row.cells) > 2 and fractional and counted == list(map(str, range(len(counted))))


def _distinct(names: list[str]) -> bool:
    return len(set(names)) == len(names) > 1


def _is_doubtful(row: Row, shape: Shape) -> bool:
    """Say whether a row that could hold names looks more like failed readings, such as ERR, ERR."""
    same = len(set(row.cells)) == 1 < len(row.cells) and not _UNIT.fullmatch(row.cells[0])
    return same or shape.has_value(row)


def _is_damaged_data(row: Row, shape: Shape) -> bool:
    """Say whether the row begins as the data do, though it is short or has a word further on."""
    if all(kind is Kind.MISSING for kind in row.kinds):
        return True
    place = next(place for place, kind in enumerate(shape.typical.kinds) if kind.is_value)
    return row.kinds[: place + 1] == shape.typical.kinds[: place + 1] and (
        place == 0 or shape.spans(row)
    )


def _could_name(row: Row, shape: Shape) -> bool:
    """Say whether the row is wide enough for a heading. It may name columns that are empty."""
    filled = sum(map(bool, row.cells))
    alone = filled == 1 and row.cells[0] and shape.typical.filled > 1  # a title
    wide = shape.spans(row) or (row.filled > shape.typical.filled and shape.separator != SPACES)
    return wide and not alone and not row.cells[0].endswith((":", "="))


def _are_units(row: Row, above: Row) -> bool:
    def units(row: Row) -> int:
        cells = [row.cells[0], *(cell for cell in row.cells[1:] if len(cell) != 1)]  # not "t, V"
        return sum(not cell or bool(_UNIT.fullmatch(cell)) for cell in cells)

    return units(row) > units(above) and not above.values


def _aligned(row: Row, line: str, shape: Shape) -> Row:
    """Regroup a heading's words where spaces separate both the columns and the words of a name."""
    width = len(shape.typical.cells)
    words = row.cells[1:] if row.cells[0].endswith(":") else row.cells
    clock = shape.typical.kinds.index(Kind.CLOCK) if Kind.CLOCK in shape.typical.kinds else 0
    groupings = (
        words,
        re.split(r"\s{2,}|\t", line.strip().lstrip("#% ")),
        re.findall(r"\S+(?: \(.*?\)| \[.*?\])?", " ".join(words)),
        [*words[:clock], "", *words[clock:]] if clock else [],  # one name over date and time
        ["", *words] if line.startswith('"') else [],  # R's row names have no heading
    )
    if row.values:
        return row
    return next((replace(row, cells=cells) for cells in groupings if len(cells) == width), row)
