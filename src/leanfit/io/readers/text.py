"""Reading a table out of text: its separator, and where its rows of data begin and end."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from leanfit.io.readers import cells
from leanfit.io.readers.block import TextBlock, may_have_comments
from leanfit.io.readers.body import Body, Conventions
from leanfit.io.readers.cells import CellType
from leanfit.io.readers.header import find_header
from leanfit.io.readers.layout import (
    COMMENT,
    SAMPLE,
    SPACES,
    TableLayout,
    TextRow,
    announce,
    spread,
)
from leanfit.io.readers.table import DataTable

MAX_COLUMNS = 20_000

_EDGE = 50_000  # characters that count as a text's beginning or end
_LINE = re.compile(r"(?m)^.*")


def from_text(text: str, source: str, conventions: Conventions, file: Path | None) -> DataTable:
    """Read the table in a text. `file` is where a long one is, if pandas can read it there."""
    if re.search(r"\r[^\n]", text[:_EDGE]):
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        file = None
    try:
        layout = _layout(_sample(text), _separators(text, conventions))
        lines = (line[0] for line in _LINE.finditer(text))
        if not (layout and (header := find_header(_split(lines, layout.separator), layout))):
            raise ValueError(f"{source} has no rows of numbers{_contents(text)}.")
        start = next(islice(_LINE.finditer(text), header.start, None)).start()
        stop, footer = _end(text, start, layout)
        announce(source, header.stray, footer, _commented_data(text, layout))
    except csv.Error as error:
        raise ValueError(f"{source} is not a table: {error}.") from None
    width = max([layout.widths[-1], *map(len, header.rows)])
    if width > MAX_COLUMNS:
        raise ValueError(f"{source} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    mark = conventions.mark or _decimal_mark(layout, source)
    block = TextBlock(text, start, stop, header.start, width, layout, mark or ".", file)
    frame, aligned = block.read()
    usual_mark = mark or ("," if layout.separator == ";" else None)
    return DataTable(
        source, header.rows, Body(frame, block.spelling, aligned, conventions, usual_mark)
    )


def _split(lines: Iterable[str], separator: str) -> Iterator[TextRow]:
    """Yield the rows that are not blank."""
    pending: list[str] = []  # the lines of the row being read

    def texts() -> Iterator[str]:
        for line in lines:
            pending.append(line)
            if mark := re.match(COMMENT, line):
                line = line[mark.end() :].replace('"', "")
            line = line.rstrip("\r").replace("\r", " ")
            yield (line.strip().replace("\t", " ") if separator == SPACES else line) + "\n"

    reader = csv.reader(texts(), delimiter=separator, skipinitialspace=True)
    for record in reader:
        if any(spelled := [" ".join(cell.split()) for cell in record]):
            comment = bool(re.match(COMMENT, pending[0]))
            yield TextRow(reader.line_num - len(pending), spelled, comment, pending[0].rstrip())
        pending.clear()


def _separators(text: str, conventions: Conventions) -> str:
    """Only quotes let a comma be both the decimal mark and the separator."""
    return "\t;|" + ("" if conventions.mark == "," and '"' not in text else ",") + SPACES


def _sample(text: str) -> Sequence[str]:
    """Return lines spread evenly through the text."""
    if len(text) <= 2 * _EDGE:
        lines = text.split("\n")
    else:
        starts = {text.find("\n", at) + 1 for at in range(0, len(text), len(text) // SAMPLE)}
        lines = [text[start : text.find("\n", start)] for start in sorted(starts)]
    comment = re.compile(COMMENT)
    lines = [line for line in lines if line.strip(' \t\r,;|"') and not comment.match(line)]
    # Wide rows tell as much in fewer lines.
    return spread(lines, min(SAMPLE, max(10, len(lines) * 20_000 // max(sum(map(len, lines)), 1))))


def _layout(lines: Sequence[str], separators: str) -> TableLayout | None:
    """Return the layout of these sampled lines under the separator that suits them best.

    A true separator leaves whole values between its marks. Spaces also occur inside cells, so they
    must leave fewer words too.
    """
    best = None
    for separator in separators:
        if separator != SPACES and not any(separator in line for line in lines):
            continue
        layout = TableLayout.of(
            (row for line in lines for row in _split([line], separator)), separator
        )
        if layout is None or (len(layout.typical.cells) == 1 and separator != SPACES):
            continue
        if best is None or (
            _in_values(layout) > _in_values(best)
            and (separator != SPACES or _words(layout) < _words(best))
        ):
            best = layout
    return best


def _in_values(layout: TableLayout) -> int:
    """Count the characters that the sampled rows of the typical width have in values."""
    return sum(
        len(cell)
        for row in layout.sample
        if len(row.cells) == len(layout.typical.cells)
        for cell, kind in zip(row.cells, row.kinds, strict=True)
        if kind.is_value
    )


def _words(layout: TableLayout) -> int:
    return layout.typical.kinds.count(CellType.WORD) + layout.typical.kinds.count(CellType.QUANTITY)


def _end(text: str, start: int, layout: TableLayout) -> tuple[int, TextRow | None]:
    """Return where the rows of data end, and the first row of any footer below them."""
    stop, padding = len(text), f"\r\n\x1a {layout.separator}"
    while stop > start and text[stop - 1] in padding:
        stop -= 1
    cut = stop - _EDGE > start
    whole = stop + len(re.split("[\r\n\x1a]", text[stop:], maxsplit=1)[0])  # with its empty cells
    lines = text[max(start, stop - _EDGE) : whole].split("\n")[cut:][-SAMPLE:]
    if not (footer := layout.footer(list(_split(lines, layout.separator)))):
        return stop, None
    stop = whole - len("\n".join(lines[footer.line :]))
    return max(stop - 1, start), replace(footer, line=text.count("\n", 0, stop))


def _commented_data(text: str, layout: TableLayout) -> TextRow | None:
    """Find a comment that would pass for a row of data, as one whose label is #1 would."""
    if not may_have_comments(text):
        return None
    for comment in islice(re.finditer(f"\n({COMMENT}.*)", "\n" + text), 10 * SAMPLE):
        for row in _split([comment[1]], layout.separator):
            if layout.holds(replace(row, comment=False)):
                return replace(row, line=text.count("\n", 0, comment.start()))
    return None


def _decimal_mark(layout: TableLayout, source: str) -> str | None:
    sampled = [
        cell
        for row in filter(layout.has_value, layout.sample)
        for cell, kind in zip(row.cells, layout.typical.kinds, strict=False)
        if kind is not CellType.WORD
    ]
    mark = cells.decimal_mark(sampled)
    pointed = [cell for cell in sampled if re.fullmatch(r"\d+\.\d{3}", cell)]
    if pointed and mark is None and layout.separator == ";":
        advice = "If that point stands between thousands, give --decimal comma."
        warnings.warn(f"{source}: read {pointed[0]} as a fraction. {advice}", stacklevel=4)
    return mark


def _contents(text: str) -> str:
    """Say what a text without data has instead."""
    first = re.search(r"\S[^\r\n]{0,59}", text)
    if not first:
        return ": it is empty"
    comment = re.search(f"(?m)^{COMMENT}", text)
    hint = f", and lines that begin with {comment[0].strip()} are comments" if comment else ""
    return f". It begins {first[0]!r}{hint}"
