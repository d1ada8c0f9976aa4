"""Text in which spaces separate the columns, and so also hide empty cells and split names."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from leanfit.io.readers.cells import CellType
from leanfit.io.readers.layout import TableLayout, TextRow

_CELL = re.compile(r'(\s*)("[^"]*"|\S+)')


def shifted(lines: Iterable[str], width: int, layout: TableLayout) -> list[bool]:
    """Say which lines lack a cell, other than optional ones at their end.

    A cell that is missing further left leaves a gap wider than full rows have there, and in padded
    columns it also lets the line reach as far as the next column.
    """
    rows = (list(_CELL.finditer(row.text)) for row in layout.sample if layout.has_value(row))
    full = [cells for cells in rows if len(cells) == width]
    gaps = np.reshape([[len(cell[1]) for cell in cells] for cells in full], (-1, width))
    starts = np.reshape([[cell.start(2) for cell in cells] for cells in full], (-1, width))
    widest = gaps.max(axis=0, initial=0).tolist()
    padded = len(np.unique(gaps[:, 1:])) > 1
    reach = starts.min(axis=0).tolist() if padded else [0] * width

    def is_shifted(line: str) -> bool:
        cells = _CELL.findall(line)
        if len(cells) not in range(layout.widths[0], width):
            return len(cells) < width
        hole = any(len(gap) > most for (gap, _), most in zip(cells, widest, strict=False))
        return hole and len(line.rstrip()) > reach[len(cells)]

    return list(map(is_shifted, lines))


def regrouped(row: TextRow, layout: TableLayout) -> TextRow:
    """Return a heading with its words joined into one name for each column."""
    if row.values:
        return row
    words = row.cells[1:] if row.cells[0].endswith(":") else row.cells
    clock = (
        layout.typical.kinds.index(CellType.CLOCK) if CellType.CLOCK in layout.typical.kinds else 0
    )
    groupings = (
        words,
        re.split(r"\s{2,}|\t", row.text.strip().lstrip("#% ")),
        re.findall(r"\S+(?: \(.*?\)| \[.*?\])?", " ".join(words)),
        [*words[:clock], "", *words[clock:]] if clock else [],  # one name over date and time
        ["", *words] if row.text.startswith('"') else [],  # R's row names have no heading
    )
    fitting = (
        cells for width in reversed(layout.widths) for cells in groupings if len(cells) == width
    )
    return replace(row, cells=next(fitting, row.cells))
