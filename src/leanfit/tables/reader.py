"""Reading a file into a `Table`."""

import csv
import io
import re
import sys
import warnings
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from leanfit import validation
from leanfit.arrays import Bools
from leanfit.files import PathLike
from leanfit.tables import cells, dates, sources
from leanfit.tables.header import Header, find_header
from leanfit.tables.layout import COMMENT, SPACES, Shape, split
from leanfit.tables.table import Conventions, Table

MAX_COLUMNS = 20_000

_EDGE = 200_000  # characters at each end of a text in which headings and footers are sought
_SAMPLE = 100  # lines from which the shape of a row is judged


def read_table(
    path: PathLike,
    *,
    missing: Iterable[str | float] = (),
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Table:
    """Read delimited or aligned text, a workbook or Parquet, whatever the file is called.

    Parameters
    ----------
    path : path
        The file, or "-" for standard input.
    missing : iterable of str or float
        Values that mark a missing reading, beside empty cells and those that are no number.
    sheet : str or int, optional
        A workbook's sheet, by name or number from 1. The default is the first with rows of numbers.
    encoding : str, optional
        The text encoding, if it is not UTF-8, UTF-16 or cp1252.
    decimal : {"point", "comma"}, optional
        The decimal mark, where the numbers leave it open.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year, where the dates leave it open.

    Examples
    --------
    >>> from pathlib import Path
    >>> from leanfit import read_table
    >>> _ = Path("run.csv").write_text("Run 7\\nTime;Force\\ns;N\\n0,5;12\\n1,0;-200\\n1,5;14\\n")
    >>> table = read_table("run.csv", missing=[-200])
    >>> table["time"], table["force"]
    (array([0.5, 1. , 1.5]), array([12., nan, 14.]))
    """
    if decimal is not None:
        validation.one_of("decimal", decimal, cells.MARKS)
    if date_order is not None:
        validation.one_of("date_order", date_order, dates.ORDERS)
    markers = [missing] if isinstance(missing, str | float | int) else missing
    conventions = Conventions(tuple(map(str, markers)), cells.MARKS.get(decimal or ""), date_order)
    source = "standard input" if path in ("-", Path("-")) else str(path)
    data = sys.stdin.buffer.read() if source == "standard input" else Path(path).read_bytes()
    if data.startswith(sources.WORKBOOKS):
        return _from_text(sources.sheet_text(data, sheet, source), source, conventions, ",", ".")
    if sheet is not None:
        raise ValueError(f"{source} is not a workbook, so it has no sheets. Drop --sheet.")
    if data.startswith(sources.PARQUET) and data.endswith(sources.PARQUET):
        return _from_parquet(data, source, conventions)
    text = sources.decode(data, encoding, source)
    # Only quotes let a comma be both the decimal mark and the separator.
    commas = "" if decimal == "comma" and '"' not in text else ","
    return _from_text(text, source, conventions, f"\t;|{commas}{SPACES}")


def _from_parquet(data: bytes, source: str, conventions: Conventions) -> Table:
    try:
        import pyarrow
    except ModuleNotFoundError:
        raise ModuleNotFoundError("Reading Parquet needs pyarrow: pip install pyarrow") from None
    try:
        frame = pd.read_parquet(io.BytesIO(data), dtype_backend="numpy_nullable")
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"{source} cannot be read as Parquet: {error}") from None
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    names = list(map(str, frame.columns))
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    return Table(source, [names], frame, lambda place: frame.iloc[:, place], conventions)


def _from_text(
    text: str,
    source: str,
    conventions: Conventions,
    separators: str,
    mark: str | None = None,
) -> Table:
    """Read a text whose separator is one of `separators`, and whose decimal mark may be known."""
    try:
        shape = Shape.of(_sample(text), separators)
        header = shape and _header(text, shape)
        if not (shape and header):
            raise ValueError(f"{source} has no rows of numbers{_first_line(text)}.")
        body = _body(text, header, shape, source)
    except csv.Error as error:
        raise ValueError(f"{source} is not a table: {error}.") from None
    width = max(map(len, [shape.typical.cells, *header.rows]))
    if width > MAX_COLUMNS:
        raise ValueError(f"{source} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    sampled = (cell for row in shape.sample if shape.has_value(row) for cell in row.cells)
    mark = conventions.mark or mark or cells.decimal_mark(sampled)
    parse = partial(_parse, body, shape.separator, width, header.start, source)
    frame = parse(range(width + 1), decimal=mark or ".")
    frame = frame[frame.notna().any(axis=1)]
    return Table(
        source,
        header.rows,
        frame.iloc[:, :width],
        lambda place: parse([place], dtype="string").iloc[:, 0].loc[frame.index],
        conventions,
        usual_mark=mark or ("," if shape.separator == ";" else None),
        misaligned=_misaligned(frame, shape.separator),
    )


def _sample(text: str) -> list[str]:
    """Return lines spread evenly through the text, without splitting all of it."""
    if len(text) < _EDGE:
        lines = [line for line in text.split("\n") if line.strip(' \t,;|"')]
        lines = [line for line in lines if not re.match(COMMENT, line)]
    else:
        starts = {text.find("\n", at) + 1 for at in range(0, len(text), len(text) // _SAMPLE)}
        lines = [text[start : text.find("\n", start)] for start in sorted(starts)]
    # Wide rows tell as much in fewer lines.
    wanted = min(_SAMPLE, max(10, len(lines) * 20_000 // max(sum(map(len, lines)), 1)))
    return lines[:: len(lines) // wanted + 1]


def _header(text: str, shape: Shape) -> Header | None:
    """Look for the header in ever more lines, until they also hold some rows of data."""
    for count in (20, 200, 5_000, 100_000):
        lines = [line[0] for line in islice(re.finditer(r"(?m)^.*", text), count)]
        rows = list(split(lines, shape.separator))
        if len(lines) < count or len(list(islice(filter(shape.holds, rows), 4))) == 4:
            break
    return find_header(rows, lines, shape)


def _body(text: str, header: Header, shape: Shape, source: str) -> bytes:
    """Return the lines from the first row of data to the last, with comments blanked."""
    if header.stray:
        _leave_out(source, f"line {header.stray.line + 1}, above the headings", header.stray.cells)
    body = text.split("\n", header.start)[-1].rstrip(f"\n\x1a {shape.separator}")
    tail = body[-_EDGE:].split("\n")[len(body) > _EDGE :][-_SAMPLE:]
    if footer := shape.footer(list(split(tail, shape.separator))):
        body = body[: max(len(body) - len("\n".join(tail[footer.line :])) - 1, 0)]
        line = header.start + body.count("\n") + 2
        _leave_out(source, f"the footer from line {line}", footer.cells)
    if any(mark in body for mark in "#%`") or ("/" in body and "//" in body):
        body = re.sub(f"\n{COMMENT}.*", "\n", body)
    return body.encode()


def _leave_out(source: str, what: str, row: list[str]) -> None:
    warnings.warn(f"{source}: left out {what}: {' '.join(row)[:60]!r}", stacklevel=5)


def _parse(
    body: bytes, separator: str, width: int, start: int, source: str, places: Any, **options: Any
) -> pd.DataFrame:
    """Split the body into cells, indexed by line. One spare column shows rows that are too long."""
    names = separator.join(map(str, range(width + 1)))
    try:
        frame = pd.read_csv(
            io.BytesIO(b"%s\n%s\n" % (names.encode(), body)),
            sep=r"\s+" if separator == SPACES else separator,
            usecols=places,
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            dtype_backend="numpy_nullable",
            **options,
        )
    except pd.errors.ParserError as error:
        unclosed = re.search(r"EOF inside string starting at row (\d+)", str(error))
        cause = f"a quote on line {start + int(unclosed[1])} is not closed" if unclosed else error
        raise ValueError(f"{source} cannot be split into cells: {cause}.") from None
    frame.index += start + 1
    return frame


def _misaligned(frame: pd.DataFrame, separator: str) -> Bools:
    """Find the rows with a value too many or too few, whose cells may be in the wrong columns."""
    spare = frame.iloc[:, -1].dropna().astype(str).str.strip()
    long = frame.index.isin(spare.index[[cells.kind(cell).is_value for cell in spare]])
    return long | frame.iloc[:, -2].isna().to_numpy() if separator == SPACES else long


def _first_line(text: str) -> str:
    first = re.search(r"\S.{0,59}", text)
    return f". It begins {first[0]!r}" if first else ": it is empty"
