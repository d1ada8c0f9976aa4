"""Reading a table out of a workbook, whose cells have types of their own."""

import datetime
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import python_calamine as calamine

from leanfit.io.readers.body import Body, Conventions
from leanfit.io.readers.header import find_header
from leanfit.io.readers.layout import COMMENT, SAMPLE, TableLayout, TextRow, announce, spread
from leanfit.io.readers.table import DataTable


@dataclass(frozen=True)
class Sheet:
    """A sheet's cells from A1 on. `margin` counts the empty columns at its left."""

    name: str
    cells: list[list[Any]]
    margin: int

    @classmethod
    def load(cls, book: calamine.CalamineWorkbook, name: str) -> Self:
        """Read a sheet. A merged cell gives its value to each of its rows."""
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except calamine.MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
        cells: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        for (top, left), (bottom, _) in merged:
            for row in cells[top + 1 : bottom + 1]:
                row[left : left + 1] = cells[top][left : left + 1]
        return cls(name, cells, (sheet.start or (0, 0))[1])

    @cached_property
    def lines(self) -> list[int]:
        """The rows that are not blank, from 0."""
        return [line for line, row in enumerate(self.cells) if any(map(_is_filled, row))]

    @cached_property
    def layout(self) -> TableLayout | None:
        return TableLayout.of(self.rows(spread(self.lines, SAMPLE)))

    @property
    def has_table(self) -> bool:
        """Whether there is more here than a cover sheet's date and version."""
        return self.layout is not None and sum(row.values > 0 for row in self.layout.sample) > 2

    def rows(self, lines: Iterable[int]) -> Iterator[TextRow]:
        """Yield these rows as text, to judge the layout by."""
        for line in lines:
            first, *rest = map(_spelled, self.cells[line][self.margin :])
            yield TextRow(line, [re.sub(f"^{COMMENT} ?", "", first), *rest], _is_comment(first))


def from_workbook(
    data: bytes, choice: str | int | None, source: str, conventions: Conventions
) -> DataTable:
    """Read the table on the chosen sheet, or else on the first visible one that has a table."""
    try:
        sheet = _choose(calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)), choice, source)
    except calamine.CalamineError as error:
        raise ValueError(f"{source} cannot be read as a workbook: {error}.") from None
    layout = sheet.layout
    if not (layout and (header := find_header(sheet.rows(sheet.lines), layout))):
        raise ValueError(f"{source} has no rows of numbers on sheet {sheet.name!r}.")
    lines = [line for line in sheet.lines if line >= header.start]
    footer = layout.footer(list(sheet.rows(lines[-SAMPLE:])))
    comments = {line for line in lines if _is_comment(sheet.cells[line][sheet.margin])}
    like_data = (row for row in sheet.rows(sorted(comments)) if layout.has_value(row))
    announce(source, header.stray, footer, next(like_data, None))
    end = footer.line if footer else len(sheet.cells)
    lines = [line for line in lines if line < end and line not in comments]
    columns = list(map(_times, zip(*(sheet.cells[line] for line in lines), strict=True)))
    index = pd.Index(lines) + 1
    frame = pd.DataFrame(dict(enumerate(map(_typed, columns)))).set_axis(index)

    def spelling(place: int) -> pd.Series:
        return pd.Series(map(_spelled, columns[place]), index)

    body = Body(frame, spelling, np.ones(len(frame), bool), conventions, usual_mark=".")
    return DataTable(source, [[""] * sheet.margin + row for row in header.rows], body)


def _choose(book: calamine.CalamineWorkbook, choice: str | int | None, source: str) -> Sheet:
    visible = calamine.SheetVisibleEnum.Visible
    shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
    names = shown + [name for name in book.sheet_names if name not in shown]
    listed = ", ".join(name if name in shown else f"{name} (hidden)" for name in names)
    if choice is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        name = (numbered | {name.casefold(): name for name in names}).get(str(choice).casefold())
        if name is None:
            raise ValueError(f"{source} has no sheet {choice!r}. Its sheets are: {listed}.")
        return Sheet.load(book, name)
    found = None
    for sheet in (Sheet.load(book, name) for name in shown):
        found = sheet if sheet.layout or not found else found
        if sheet.has_table:
            break
    if found is None:
        raise ValueError(f"{source} has no visible sheet. --sheet picks from: {listed}.")
    if len(names) > 1:
        warnings.warn(
            f"{source}: read sheet {found.name!r}; --sheet picks from {listed}.", stacklevel=4
        )
    return found


def _is_filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _is_comment(cell: Any) -> bool:
    return isinstance(cell, str) and bool(re.match(COMMENT, cell))


def _typed(cells: Sequence[Any]) -> pd.Series:
    """Return a column with the dtype that all its cells share, or else as numbers and text."""
    cells = [cell if _is_filled(cell) else None for cell in cells]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int, float}:
        numbers = np.array(cells, float)
        whole = (np.abs(numbers) < 2**63).all() and not (numbers % 1).any()
        return pd.Series(numbers.astype(np.int64) if whole else numbers)
    if kinds <= {datetime.date, datetime.datetime}:
        return pd.Series(pd.to_datetime(cells))
    if kinds == {datetime.timedelta}:
        return pd.Series(pd.to_timedelta(cells))
    mixed = [cell if cell is None or type(cell) is float else _spelled(cell) for cell in cells]
    return pd.Series(mixed, dtype=object)


def _times(cells: Sequence[Any]) -> Sequence[Any]:
    """Return a column's times as durations, including those from 24:00 on.

    A sheet holds a time as a fraction of day zero. Later ones come as dates in the first days of
    its calendar, which begins in 1900 or 1904.
    """
    if not {datetime.time, datetime.timedelta} & set(map(type, cells)):
        return cells

    def elapsed(cell: Any) -> Any:
        if isinstance(cell, datetime.time):
            return datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
        if not (isinstance(cell, datetime.date) and cell.year in (1900, 1904)):
            return cell
        if cell.year == 1904:
            zero = "1904-01-01"
        else:  # spreadsheets count a 29 February 1900
            zero = "1899-12-31" if cell.month < 3 else "1899-12-30"
        return (pd.Timestamp(cell) - pd.Timestamp(zero)).to_pytimedelta()

    return list(map(elapsed, cells))


def _spelled(cell: Any) -> str:
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
        return "-" * (cell.days < 0) + clock.rstrip("0").rstrip(".")
    if isinstance(cell, calamine.CellError):
        return cell.value
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).split())
