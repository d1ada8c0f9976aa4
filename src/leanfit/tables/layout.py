"""Finding the block of values among a text's titles, comments, headings and footers."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from leanfit.tables.cells import Kind, kind

SPACES = " "
COMMENT = r"[ \t]*(?:#(?!N/A|DIV/0|VALUE!|REF!|NUM!|NAME\?|NULL!)|%[ \t%]|//|```)"

_SUMMARY = re.compile(
    r"(?i)(?:(?:grand |sub)?totals?|summe?|gesamt|mean|average|avg|median|min|max|std|sd|count):?"
)


@dataclass(frozen=True)
class Row:
    """The cells that begin on one line, counted from 0."""

    line: int
    cells: list[str]
    comment: bool = False

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        return tuple(map(kind, self.cells))

    @cached_property
    def values(self) -> int:
        return sum(kind.is_value for kind in self.kinds)

    @property
    def filled(self) -> int:
        """The number of cells, less the empty ones at the end."""
        return max((place + 1 for place, cell in enumerate(self.cells) if cell), default=0)


def split(lines: Sequence[str], separator: str) -> Iterator[Row]:
    """Yield the rows that are not blank. A comment's row is what follows its mark."""
    marks = [re.match(COMMENT, line) for line in lines]
    texts = [
        line[mark.end() :].replace('"', "") if mark else line
        for line, mark in zip(lines, marks, strict=True)
    ]
    if separator == SPACES:
        texts = [text.strip().replace("\t", " ") for text in texts]
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True)
    line = 0
    for record in reader:
        cells = [" ".join(cell.split()) for cell in record]
        if any(cells):
            yield Row(line, cells, bool(marks[line]))
        line = reader.line_num


@dataclass(frozen=True)
class Shape:
    """What a typical row of the table looks like."""

    separator: str
    typical: Row
    sample: list[Row]

    @classmethod
    def of(cls, lines: Sequence[str], separators: str) -> "Shape | None":
        """Return the shape of these sampled lines; None if they hold no values.

        A true separator leaves whole values between its marks. Spaces also occur inside cells,
        so they must leave fewer words too.
        """
        best = None
        for separator in separators:
            if separator != separators[-1] and not any(separator in line for line in lines):
                continue
            shape = cls._split_by(lines, separator)
            if shape is None or (len(shape.typical.cells) == 1 and separator != separators[-1]):
                continue
            if best is None or (
                shape._yield > best._yield and (separator != SPACES or shape._words < best._words)
            ):
                best = shape
        return best

    @classmethod
    def _split_by(cls, lines: Sequence[str], separator: str) -> "Shape | None":
        rows = [row for line in lines for row in split([line], separator) if not row.comment]
        # Squared, so that a few rows of data outweigh many "name, value" lines above them.
        weights: Counter[tuple[Kind, ...]] = Counter()
        for row in rows:
            weights[row.kinds] += row.values**2
        typical = max(rows, key=lambda row: (weights[row.kinds], row.line), default=None)
        return cls(separator, typical, rows) if typical and typical.values else None

    @property
    def _yield(self) -> int:
        """The number of characters that the sampled rows of this width have in values."""
        return sum(
            len(cell)
            for row in self.sample
            if len(row.cells) == len(self.typical.cells)
            for cell, kind in zip(row.cells, row.kinds, strict=True)
            if kind.is_value
        )

    @property
    def _words(self) -> int:
        return self.typical.kinds.count(Kind.WORD) + self.typical.kinds.count(Kind.QUANTITY)

    def spans(self, row: Row) -> bool:
        """Say whether the row has as many cells as the table, besides any note after them."""
        width = len(self.typical.cells)
        noted = self.has_value(row) and not any(kind.is_value for kind in row.kinds[width:])
        return self.typical.filled <= len(row.cells) and (row.filled <= width or noted)

    def holds(self, row: Row) -> bool:
        """Say whether this is a row of data: it has a value, and no word in a value's place."""
        found = self._in_value_columns(row)
        return (
            not row.comment
            and self.spans(row)
            and any(kind is wanted for kind, wanted in found)
            and all(kind in (wanted, Kind.MISSING) for kind, wanted in found)
        )

    def has_value(self, row: Row) -> bool:
        """Say whether the row has any value where the table has one."""
        return any(kind is wanted for kind, wanted in self._in_value_columns(row))

    def _in_value_columns(self, row: Row) -> list[tuple[Kind, Kind]]:
        pairs = zip(row.kinds, self.typical.kinds, strict=False)
        return [(kind, wanted) for kind, wanted in pairs if wanted.is_value]

    def footer(self, rows: Sequence[Row]) -> Row | None:
        """Return the first of the closing rows that are notes or totals, not data."""
        return self._closing_block(rows) or self._closing_notes(rows)

    def _closing_block(self, rows: Sequence[Row]) -> Row | None:
        """Find a last paragraph that opens with no data, and has a row of them at most."""
        gaps = [at for at in range(1, len(rows)) if rows[at].line > rows[at - 1].line + 1]
        if not 0 < len(gaps) < len(rows) / 3:  # some files have a blank line after every row
            return None
        block = [row for row in rows[gaps[-1] :] if not row.comment]
        if not block or self.holds(block[0]) or sum(map(self.holds, block)) > 1:
            return None
        opens_as_data = self._begins_as_data(block[0]) or Kind.WORD not in block[0].kinds
        return None if opens_as_data else self._closing_notes(rows[: gaps[-1]]) or block[0]

    def _closing_notes(self, rows: Sequence[Row]) -> Row | None:
        seen = Counter(cell for row in rows for cell in row.cells)
        first = None
        for row in reversed([row for row in rows if not row.comment]):
            total = any(seen[cell] == 1 and _SUMMARY.fullmatch(cell) for cell in row.cells)
            note = Kind.WORD in row.kinds and not (self.has_value(row) and self.spans(row))
            if self.holds(row) and not total:
                break
            if total or (note and not self._begins_as_data(row)):
                first = row
            elif self.has_value(row) and self._begins_as_data(row):
                break
        return first

    def _begins_as_data(self, row: Row) -> bool:
        return row.kinds[0] is self.typical.kinds[0] and (self.spans(row) or row.kinds[0].is_value)
