"""Reading a table out of text."""

import csv
import re
import warnings
from itertools import islice
from pathlib import Path

import pandas as pd

from leanfit.tables import cells, sources
from leanfit.tables.body import Body, Conventions
from leanfit.tables.cells import Kind
from leanfit.tables.grid import Grid
from leanfit.tables.header import Header, find_header
from leanfit.tables.layout import COMMENT, SPACES, Row, Shape, split
from leanfit.tables.table import Table

MAX_COLUMNS = 20_000

_EDGE = 50_000  # characters that count as a text's beginning or end
_SAMPLE = 100  # lines from which the shape of a row is judged


def from_text(text: str, source: str, conventions: Conventions, workbook: bool = False) -> Table:
    """Read the table in a text. A workbook's text has commas between cells and decimal points."""
    try:
        shape = Shape.of(_sample(text), "," if workbook else _separators(text, conventions))
        header = shape and _header(text, shape)
        if not (shape and header):
            raise ValueError(f"{source} has no rows of numbers{_contents(text)}.")
        rows = _rows(text, header, shape, source)
    except csv.Error as error:
        raise ValueError(f"{source} is not a table: {error}.") from None
    body = _body(rows, header, shape, source, conventions, "." if workbook else None)
    return Table(source, header.rows, body)


def from_clean_file(path: Path, conventions: Conventions) -> Table | None:
    """Read a large file that has only data below its header; return None for any other.

    This is `from_text` at several times the speed: only the file's ends are decoded here, and
    pandas, given the path, parses it on all cores.
    """
    if not path.is_file() or path.stat().st_size < 10 * _EDGE:
        return None
    with path.open("rb") as file:
        first = file.read(_EDGE).rpartition(b"\n")[0]
        file.seek(-_EDGE, 2)
        last = file.read().partition(b"\n")[2]
    if b"\0" in first or b"\r\r" in first:
        return None
    try:
        head, tail = (sources.decode(part, None, str(path)) for part in (first, last))
        shape = Shape.of(_sample(head)[::3] + _sample(tail)[::3], _separators(head, conventions))
        header = shape and _header(head, shape)
        if not (shape and header) or header.stray or _footer(tail, shape):
            return None
        if _commented_data(head, shape):
            return None
        if any(line.count('"') % 2 for line in head.split("\n")[: header.start]):
            return None  # pandas would skip these lines as fewer rows
        body = _body(path, header, shape, str(path), conventions)
    except (ValueError, csv.Error):
        return None
    clean = _has_only_data(body.frame, shape, header)
    return Table(str(path), header.rows, body) if clean else None


def _contents(text: str) -> str:
    """Say what a text without data has instead."""
    first = re.search(r"\S.{0,59}", text)
    if not first:
        return ": it is empty"
    comment = re.search(f"(?m)^{COMMENT}", text)
    hint = f", and lines that begin with {comment[0].strip()} are comments" if comment else ""
    return f". It begins {first[0]!r}{hint}"


def _has_only_data(frame: pd.DataFrame, shape: Shape, header: Header) -> bool:
    """Say whether the rows are as wide as expected, and none of them is a comment."""
    first = frame.iloc[:, 0]
    words = () if first.dtype.kind in "ifM" else first.unique()
    comment = re.compile(COMMENT)
    return frame.shape[1] == _width(shape, header) and not any(map(comment.match, map(str, words)))


def _body(
    content: bytes | Path,
    header: Header,
    shape: Shape,
    source: str,
    conventions: Conventions,
    mark: str | None = None,
) -> Body:
    width = _width(shape, header)
    if width > MAX_COLUMNS:
        raise ValueError(f"{source} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    sampled = [
        cell
        for row in filter(shape.has_value, shape.sample)
        for cell, kind in zip(row.cells, shape.typical.kinds, strict=False)
        if kind is not Kind.WORD
    ]
    mark = conventions.mark or mark or cells.decimal_mark(sampled)
    pointed = [cell for cell in sampled if re.fullmatch(r"\d+\.\d{3}", cell)]
    if pointed and mark is None and shape.separator == ";":
        advice = "If that point stands between thousands, give --decimal comma."
        warnings.warn(f"{source}: read {pointed[0]} as a fraction. {advice}", stacklevel=4)
    hurry = isinstance(content, Path) and not conventions.missing
    grid = Grid(content, header.start, width, shape, mark or ".", parse_dates=hurry)
    frame, misaligned = grid.read()
    usual_mark = mark or ("," if shape.separator == ";" else None)
    return Body(frame, grid.spelling, ~misaligned, conventions, usual_mark)


def _width(shape: Shape, header: Header) -> int:
    return max(map(len, [shape.typical.cells, *header.rows]))


def _separators(text: str, conventions: Conventions) -> str:
    """Only quotes let a comma be both the decimal mark and the separator."""
    return "\t;|" + ("" if conventions.mark == "," and '"' not in text else ",") + SPACES


def _sample(text: str) -> list[str]:
    """Return lines spread evenly through the text, without splitting all of a long one."""
    if len(text) <= 2 * _EDGE:
        lines = text.split("\n")
    else:
        starts = {text.find("\n", at) + 1 for at in range(0, len(text), len(text) // _SAMPLE)}
        lines = [text[start : text.find("\n", start)] for start in sorted(starts)]
    comment = re.compile(COMMENT)
    lines = [line for line in lines if line.strip(' \t,;|"') and not comment.match(line)]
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


def _footer(text: str, shape: Shape) -> tuple[int, Row] | None:
    """Return the length of the text's footer and its first row, if it has one."""
    lines = text[-_EDGE:].split("\n")[len(text) > _EDGE :][-_SAMPLE:]
    row = shape.footer(list(split(lines, shape.separator)))
    return (len("\n".join(lines[row.line :])), row) if row else None


def _rows(text: str, header: Header, shape: Shape, source: str) -> bytes:
    """Return the lines from the first row of data to the last, with comments blanked."""
    if header.stray:
        _leave_out(
            source, f"line {header.stray.line + 1}, which does not fit the table", header.stray
        )
    rows = text.split("\n", header.start)[-1].rstrip(f"\n\x1a {shape.separator}")
    if footer := _footer(rows, shape):
        rows = rows[: -footer[0] - 1]
        line = header.start + rows.count("\n") + 2
        _leave_out(source, f"the footer from line {line}", footer[1])
    if any(mark in text for mark in "#%`") or ("/" in text and "//" in text):
        if row := _commented_data(text, shape):
            _leave_out(source, f"comments that look like data, from line {row.line + 1}", row)
        rows = re.sub(f"\n{COMMENT}.*", "\n", rows)
    return rows.encode()


def _commented_data(text: str, shape: Shape) -> Row | None:
    """Find a comment that would pass for a row of data, as one whose label is #1 would."""
    for comment in islice(re.finditer(f"\n{COMMENT}(.*)", "\n" + text), 10 * _SAMPLE):
        if any(map(shape.holds, split([comment[1]], shape.separator))):
            return Row(text.count("\n", 0, comment.start()), [comment[0].strip()])
    return None


def _leave_out(source: str, what: str, row: Row) -> None:
    warnings.warn(f"{source}: left out {what}: {' '.join(row.cells)[:60]!r}", stacklevel=5)
