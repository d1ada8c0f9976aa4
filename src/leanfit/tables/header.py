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
    r"|sec|min|h|deg[CF]?|bar|ppm|rpm|dB|a\.u\.|units?"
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
        A row of values that stands above the headings and so is not data.
    """

    start: int
    rows: list[list[str]] = field(default_factory=list)
    stray: Row | None = None


def find_header(rows: Sequence[Row], lines: Sequence[str], shape: Shape) -> Header | None:
    """Return the header among a text's first rows; None if none of them is data."""
    data = [place for place, row in enumerate(rows) if shape.holds(row)]
    if not data:
        return None
    header = _above(rows[: data[0] + 1], lines, shape)
    if len(data) > 3 and data[1] > data[0] + 1:
        # One row of settings, such as "rate, gain" over "1000, 2", may precede the table itself.
        later = _above(rows[data[0] + 1 : data[1] + 1], lines, shape)
        names = later.rows[0] if later.rows else []
        between = rows[data[0] + 1 : data[1]]
        apart = between[0].line > rows[data[0]].line + 1
        plain = not any(row.comment or row.values for row in between)
        if apart and plain and len(set(names)) == len(names) > 1 and later.rows != header.rows:
            return replace(later, stray=rows[data[0]])
    return header


def _above(rows: Sequence[Row], lines: Sequence[str], shape: Shape) -> Header:
    """Return the header of the data that begin with the last of `rows`."""
    *above, first = rows
    above = [
        _aligned(row, lines[row.line], shape) if shape.separator == SPACES else row
        for row in reversed(above)
        if re.search(r"[^-=_+: ]", "".join(row.cells))  # not a rule under the names
    ]
    plain = [row for row in above if not row.comment]
    ragged = list(takewhile(lambda row: _is_damaged_data(row, shape), plain))
    block = list(takewhile(lambda row: _could_name(row, shape), plain[len(ragged) :]))[:3]
    if len(block) > 1 and shape.has_value(block[0]) and not any(map(shape.has_value, block[1:2])):
        ragged.append(block.pop(0))  # a word in place of the first row's first value
    start = (ragged[-1] if ragged else first).line
    if not block and ragged and _could_name(ragged[-1], shape) and Kind.WORD in ragged[-1].kinds:
        block = [ragged.pop()]  # names that begin with a number
        start = (ragged[-1] if ragged else first).line
    comments = [row for row in above[:1] if row.comment and shape.spans(row) and not row.values]
    block = block or comments
    if len(block) > 1 and _are_units(block[0], block[1]):
        block[:2] = block[1], block[0]
    return Header(start, [row.cells for row in block])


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
        return sum(not cell or bool(_UNIT.fullmatch(cell)) for cell in row.cells)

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
    )
    if row.values:
        return row
    return next((replace(row, cells=cells) for cells in groupings if len(cells) == width), row)
