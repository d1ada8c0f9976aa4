"""Telling where a table's data begin, and which of the rows above them name its columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from leanfit.io.readers.aligned import regrouped
from leanfit.io.readers.cells import CellType, kind
from leanfit.io.readers.layout import SPACES, TableLayout, TextRow

MAX_LINES = 100_000  # above the data

_DATA_ROWS = 30  # enough to see past any settings that look like data
_BRACKETED = r"\(.*\)|\[.*\]"
_UNIT = re.compile(
    rf"{_BRACKETED}|.*[°%].?|[^\s/]{{1,4}}/[^\s/]{{1,4}}|-|[kMmµμunc]?(?:[smgVAWNJK]|Hz|Pa|Ohm|Ω)"
    r"|sec|min|h|deg[CF]?|bar|ppm|rpm|dB|a\.u\.|units?"
)
_SPELLED_UNIT = re.compile(
    r"(?i)(?:milli|micro|kilo)?(?:second|minute|volt|amp(?:ere)?|watt|ohm|newton|pascal|hertz"
    r"|met(?:er|re)|gram|joule|kelvin|degree)s?|celsius|percent|deg\.? ?[CF]"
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
    stray: TextRow | None = None


def find_header(rows: Iterable[TextRow], layout: TableLayout) -> Header | None:
    """Return the header among a file's first rows; None if none of them is data."""
    head: list[TextRow] = []
    data: list[int] = []
    for row in rows:
        if len(data) == _DATA_ROWS or (row.line > MAX_LINES and not data):
            break
        data += [len(head)] * layout.holds(row)
        head.append(row)
    if not data:
        return None
    first, header = head[data[0]], _above(head[: data[0] + 1], layout)
    if len(data) > 1 and not header.rows and _numbers_columns(first, layout):
        return Header(first.line + 1, [first.cells])
    return _below_settings(head, data, header, layout) or header


def _below_settings(
    head: Sequence[TextRow], data: Sequence[int], header: Header, layout: TableLayout
) -> Header | None:
    """Return the header further down, if the rows under `header` are settings and not data.

    Settings are one row, as "1000, 2" under "rate, gain" is, or rows that each begin with a label
    of their own, as "Samples, 12, 12" does. New names follow them.
    """
    labels: list[str] = []
    for row in (head[at] for at in data):
        if row.kinds[0] is not CellType.WORD or row.cells[0] in labels:
            break
        labels.append(row.cells[0])
    # If the table has no labels, these are settings beyond doubt.
    certain = bool(labels) and layout.typical.kinds[0] is not CellType.WORD
    most = len(data) - 1 if certain else min(len(data) - 3, (len(data) - 1) // 2)
    for count in range(min(max(len(labels), 1), most), 0, -1):
        last, *between = head[data[count - 1] : data[count]]
        if all(row.comment or row.values for row in between):
            continue
        later = _above([*between, head[data[count]]], layout)
        apart = certain or between[0].line > last.line + 1 or not header.rows
        if apart and later.rows not in ([], header.rows) and _are_names(later.rows[0]):
            return later if certain else replace(later, stray=head[data[0]])
    return None


def _above(rows: Sequence[TextRow], layout: TableLayout) -> Header:
    """Return the header of the data that begin with the last of `rows`. Lists here run upward."""
    *above, first = rows
    above = [
        regrouped(row, layout) if layout.separator == SPACES else row
        for row in reversed(above)
        if re.search(r"[^-=_+: ]", "".join(row.cells))  # not a rule under the names
    ]
    plain = [row for row in above if not row.comment]
    damaged = list(takewhile(lambda row: _is_damaged_data(row, layout), plain))
    block = list(takewhile(lambda row: _could_name(row, layout), plain[len(damaged) :]))
    doubtful = list(takewhile(lambda row: _is_doubtful(row, layout), block))
    if len(doubtful) != 1 or len(block) > 1:  # a lone one holds names, such as "site, 2020"
        damaged, block = damaged + doubtful, block[len(doubtful) :]
    block = block[:3] or [
        row for row in above[:1] if layout.spans(row) and row.comment and not row.values
    ]
    if block:
        block.insert(0, block.pop(_row_of_names(block, layout)))
    start = (damaged[-1] if damaged else first).line
    misfits = (row for row in plain if row.line == start - 1 and row.filled > 1 and not block)
    return Header(start, [row.cells for row in block], next(misfits, None))


def _numbers_columns(row: TextRow, layout: TableLayout) -> bool:
    """Say whether the row is the "0, 1, 2" that pandas writes over columns without names."""
    counted = row.cells[1:] if row.cells[0] == "" else row.cells
    fractional = sum("." in cell for cell in layout.typical.cells) >= len(counted)
    return len(row.cells) > 2 and fractional and counted == list(map(str, range(len(counted))))


def _are_names(cells: list[str]) -> bool:
    names = list(filter(None, cells))
    return len(set(names)) == len(names) > 1 and not any(kind(name).is_value for name in names)


def _is_doubtful(row: TextRow, layout: TableLayout) -> bool:
    """Say whether a row that could hold names looks more like failed readings, such as ERR, ERR."""
    same = len(set(row.cells)) == 1 < len(row.cells) and _distinct_names(row.cells) > 0
    return same or layout.has_value(row)


def _is_damaged_data(row: TextRow, layout: TableLayout) -> bool:
    """Say whether the row begins as the data do, though it is short or has a word further on."""
    if all(kind is CellType.MISSING for kind in row.kinds):
        return True
    place = next(place for place, kind in enumerate(layout.typical.kinds) if kind.is_value)
    return row.kinds[: place + 1] == layout.typical.kinds[: place + 1] and (
        place == 0 or layout.spans(row)
    )


def _could_name(row: TextRow, layout: TableLayout) -> bool:
    """Say whether the row is wide enough for a heading. It may name columns that are empty."""
    filled = sum(map(bool, row.cells))
    alone = filled == 1 and row.cells[0] and layout.typical.filled > 1  # a title
    extra = row.filled > layout.typical.filled
    wide = layout.spans(row) or (
        extra and (layout.separator != SPACES or row.filled in layout.lengths)
    )
    return wide and not alone and not row.cells[0].endswith((":", "="))


def _row_of_names(block: Sequence[TextRow], layout: TableLayout) -> int:
    """Return which heading row, counted upward, tells the most columns apart by other than units.

    Among equals it is the lowest, as titles and settings stand above the names. But a lowest row
    of neither names nor units has the units above it, so the names are then the highest.
    """
    width = layout.typical.filled
    scores = [_distinct_names(row.cells[:width]) - row.values for row in block]
    best = [at for at, score in enumerate(scores) if score == max(scores)]
    lowest_names_or_units = best[0] == 0 or any(map(_is_unit, block[0].cells))
    return best[0] if lowest_names_or_units or width <= 2 else best[-1]  # two may be "name, value"


def _is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell) or _SPELLED_UNIT.fullmatch(cell))


def _distinct_names(cells: Sequence[str]) -> int:
    """Count the cells that are not units. V and Volts are names, unless a unit opens the row."""
    units = set(filter(_is_unit, cells))
    if cells[0] not in units:
        units = {cell for cell in units if len(cell) > 1 and _UNIT.fullmatch(cell)}
    return len(set(cells) - units - {""})
