"""From a file's bytes to text, whether it is a text file or a workbook."""

import codecs
import csv
import datetime
import io
import re
import warnings
from typing import Any

from charset_normalizer import from_bytes

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1"


def decode(data: bytes, encoding: str | None, source: str) -> str:
    """Return the text, with every kind of line end as a line feed."""
    try:
        allowed = [codecs.lookup(encoding).name] if encoding else ["utf_8", "utf_16", "cp1252"]
    except LookupError:
        raise ValueError(f"Unknown encoding {encoding!r}. Try a name such as cp1251.") from None
    # A table looks nothing like prose, so the library's opinion of the text is not asked for.
    matches = from_bytes(data, cp_isolation=allowed, threshold=float("inf"))
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)):
        raise ValueError(
            f"{source} is not text in {encoding or 'UTF-8, UTF-16 or cp1252'}, a workbook or "
            "Parquet. If it is text, name its encoding with --encoding."
        )
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text


def sheet_text(data: bytes, sheet: str | int | None, source: str) -> str:
    """Return a workbook's sheet as comma-separated text, with a line for each of its rows."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names if sheet is None else [_name(book.sheet_names, sheet, source)]
        rows: list[list[Any]] = []
        for name in names:
            found = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = [[]] * (found.start or (0, 0))[0] + found.to_python()
            if sum(any(re.match(r"-?\d", str(cell)) for cell in row) for row in rows[-200:]) > 2:
                break  # not empty, and not a cover sheet
    except CalamineError as error:
        raise ValueError(f"{source} cannot be read as a workbook: {error}.") from None
    if len(names) > 1:
        listed = ", ".join(names)
        warnings.warn(f"{source}: read sheet {name!r}; --sheet picks from {listed}.", stacklevel=3)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _name(names: list[str], sheet: str | int, source: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    found = (numbered | {name.casefold(): name for name in names}).get(str(sheet).casefold())
    if found is None:
        raise ValueError(f"{source} has no sheet {sheet!r}. Its sheets are: {', '.join(names)}.")
    return found


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return " ".join(value.split())
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return int(value) if isinstance(value, float) and value.is_integer() else value
