"""Reading a file into a `Table`."""

import contextlib
import io
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from leanfit.core import validation
from leanfit.io.files import PathLike
from leanfit.io.readers import cells, dates
from leanfit.io.readers.body import Body, Conventions
from leanfit.io.readers.table import DataTable
from leanfit.io.readers.text import from_text

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = b"PAR1"
_LARGE = 2**20  # bytes, from which it pays to let pandas read the file itself


def read_table(
    path: PathLike,
    *,
    missing: Iterable[str | float] = (),
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> DataTable:
    """Read delimited or aligned text, a workbook or Parquet, whatever the file is called.

    Parameters
    ----------
    path : path
        The file, or "-" for standard input.
    missing : iterable of str or float
        Values that mark a missing reading, beside empty cells and those that are no number.
    sheet : str or int, optional
        A workbook's sheet, by name or number from 1. The default is the first visible one with
        rows of numbers.
    encoding : str, optional
        The text encoding, if it is not UTF-8, UTF-16 or cp1252.
    decimal : {"point", "comma"}, optional
        The decimal mark, where the numbers leave it open.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year, where the dates leave it open.

    Returns
    -------
    Table
        ``table[name]`` is a column as an array, and ``table.names`` lists them.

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
    if data.startswith(_WORKBOOKS):
        from leanfit.io.readers.workbook import from_workbook

        return from_workbook(data, sheet, source, conventions)
    if sheet is not None:
        raise ValueError(f"{source} is not a workbook, so it has no sheets. Drop --sheet.")
    if data.startswith(_PARQUET) and data.endswith(_PARQUET):
        return _from_parquet(data, source, conventions)
    text = _decode(data, encoding, source)
    # Text that has no zero byte and was not given an encoding is ASCII, as far as numbers go.
    plain = len(data) > _LARGE and encoding is None and b"\0" not in data[:_LARGE]
    del data  # a large file need not be in memory twice
    file = Path(path) if plain and source != "standard input" and Path(path).is_file() else None
    return from_text(text, source, conventions, file)


def _decode(data: bytes, encoding: str | None, source: str) -> str:
    text = None
    if encoding is None:
        # A table looks nothing like prose, so the library's opinion of the text is not asked for.
        matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=np.inf)
        if matches:
            text = str(min(matches, key=lambda match: match.encoding == "cp1252"))
    else:
        try:
            with contextlib.suppress(UnicodeError):
                text = data.decode(encoding).removeprefix("\ufeff")
        except LookupError:
            raise ValueError(f"Unknown encoding {encoding!r}. Try a name such as cp1251.") from None
    if text is None or "\0" in text:
        raise ValueError(
            f"{source} is not text in {encoding or 'UTF-8, UTF-16 or cp1252'}, a workbook or "
            "Parquet. If it is text, name its encoding with --encoding."
        )
    return text


def _from_parquet(data: bytes, source: str, conventions: Conventions) -> DataTable:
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
    body = Body(frame, lambda place: frame.iloc[:, place], np.ones(len(frame), bool), conventions)
    return DataTable(source, [names], body)
