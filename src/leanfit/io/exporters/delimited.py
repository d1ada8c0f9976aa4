"""Rows and columns as CSV that a spreadsheet opens safely."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
from numpy.typing import NDArray

if TYPE_CHECKING:
    from leanfit.io.readers import Column

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_SIGN = r"(?=[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20])"  # starts a formula, in either width
_BREAK = r"[;\t\r\n]"  # where a spreadsheet that does not split at commas starts a new cell
_CHUNK = 2**16  # rows turned into text at once


def rows_to_csv(rows: Iterable[Sequence[Any]]) -> str:
    """Return rows as CSV, in which no text can be taken for a formula."""
    lines = (",".join(_field(cell, place) for place, cell in enumerate(row)) for row in rows)
    return "".join(f"{line}\n" for line in lines)


def columns_to_csv(columns: Sequence[Column]) -> str:
    """Return columns as CSV, with every digit, and empty cells where there is none."""
    chunks = [rows_to_csv([[column.name for column in columns]])]
    texts = (
        _labels(each, place) if each.has_labels else _cells(each)
        for place, each in enumerate(columns)
    )
    for cells in zip(*texts, strict=True):
        chunks.append("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")
    return "".join(chunks)


def plain(values: NDArray[Any]) -> list[Any]:
    """Return numbers as Python's own, and dates as ISO text no longer than they need."""
    return (_coarsest(values).astype(str) if values.dtype.kind == "M" else values).tolist()


def _coarsest(dates: NDArray[Any]) -> NDArray[Any]:
    known = dates[~np.isnat(dates)]
    units = (f"M8[{unit}]" for unit in ("D", "s", "ms", "us"))
    exact = (unit for unit in units if (known.astype(unit) == known).all())
    return dates.astype(next(exact, "M8[ns]"))


def _labels(column: Column, place: int) -> Iterator[list[str]]:
    """Yield a column of text, some rows at a time."""
    values = column.filled()
    for start in range(0, len(values), _CHUNK):
        yield [_field(label, place) for label in values[start : start + _CHUNK]]


def _cells(column: Column) -> Iterator[list[str]]:
    """Yield a column of numbers or dates, some rows at a time."""
    values = _coarsest(column.filled()) if column.has_dates else column.values
    for start in range(0, len(values), _CHUNK):
        chunk, known = values[start : start + _CHUNK], column.known[start : start + _CHUNK]
        cells = chunk.astype(str).tolist() if column.has_dates else _digits(chunk)
        for row in np.flatnonzero(~known | np.isinf(chunk)):
            cells[row] = str(chunk[row]) if known[row] else ""
        yield cells


def _digits(numbers: NDArray[Any]) -> list[str]:
    """Return the shortest exact text of each finite number, many times faster than `repr`."""
    text = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)
    return text[1:-1].decode().split(",")


def _field(cell: Any, place: int) -> str:
    """Return a cell as it is written. Python's `csv` would not quote every separator."""
    if not isinstance(cell, str):
        return "" if cell is None else str(cell)
    text = _guarded(cell)
    if place:  # a reader that splits elsewhere heeds a quote only at the start of the line
        text = re.sub(f"({_BREAK}){_SIGN}", r"\1'", text)
    return '"' + text.replace('"', '""') + '"' if re.search(f'[,"]|{_BREAK}', text) else text


def _guarded(cell: str) -> str:
    if not re.match(_SIGN, cell):
        return cell
    if not re.fullmatch(f"{_NUMBER}(?: {_NUMBER})*", cell):
        return "'" + cell
    # Excel would work out the list "-3 -2" as -5. A space stops that, and troubles no program.
    return " " + cell if " " in cell else cell
