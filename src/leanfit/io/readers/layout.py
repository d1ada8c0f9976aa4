"""Finding the block of values among a file's titles, comments, headings and footers."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self, TypeVar

from leanfit.io.readers.cells import CellType, kind

T = TypeVar("T")

SAMPLE = 100  # rows from which a table's layout, or its footer, is judged
SPACES = " "
COMMENT = r"[ \t]*(?:#(?!N/A|DIV/0|VALUE!|REF!|NUM!|NAME\?|NULL!)|%[ \t%]|//|```)"

_SUMMARY = re.compile(
    r"(?i)(?:(?:grand |sub)?totals?|summe?|gesamt|mean|average|avg|median|min|max|std|sd|count):?"
)


@dataclass(frozen=True)
class TextRow:
    """The cells that begin on one line, counted from 0. A comment's are what follows its mark."""

    line: int
    cells: list[str]
    comment: bool = False
    text: str = ""

    @cached_property
    def kinds(self) -> tuple[CellType, ...]:
        return tuple(map(kind, self.cells))

    @cached_property
    def values(self) -> int:
        return sum(kind.is_value for kind in self.kinds)

    @property
    def filled(self) -> int:
        """The number of cells, less the empty ones at the end."""
        return max((place + 1 for place, cell in enumerate(self.cells) if cell), default=0)


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """Return up to `most` of the items, evenly spaced."""
    return items[:: len(items) // most + 1]


def announce(
    source: str, stray: TextRow | None, footer: TextRow | None, comment: TextRow | None
) -> None:
    """Warn of the rows that were left out, though they might have been data."""
    for what, row in (
        ("line {}, which does not fit the table", stray),
        ("the footer from line {}", footer),
        ("comments that look like data, from line {}", comment),
    ):
        if row:
            spelled = (row.text.strip() if row.comment else "") or " ".join(row.cells).strip()
            left_out = what.format(row.line + 1)
            warnings.warn(f"{source}: left out {left_out}: {spelled[:60]!r}", stacklevel=4)


@dataclass(frozen=True)
class TableLayout:
    """What a typical row of the table looks like. A workbook's has no separator."""

    separator: str
    typical: TextRow
    sample: list[TextRow]

    @classmethod
    def of(cls, sample: Iterable[TextRow], separator: str = "") -> Self | None:
        """Return the layout of these sampled rows; None if they hold no values."""
        rows = [row for row in sample if not row.comment]
        # Squared, so that a few rows of data outweigh many "name, value" lines above them.
        weights: Counter[tuple[CellType, ...]] = Counter()
        for row in rows:
            weights[row.kinds] += row.values**2
        typical = max(rows, key=lambda row: (weights[row.kinds], row.line), default=None)
        return cls(separator, typical, rows) if typical and typical.values else None

    @cached_property
    def lengths(self) -> Counter[int]:
        """How many of the sampled rows that begin like the typical one have each length."""
        first = next(at for at, row in enumerate(self.sample) if row.kinds == self.typical.kinds)
        top = max((at for at in range(first) if not self.sample[at].values), default=0)
        usual = self.typical.kinds[: self.typical.filled]
        return Counter(
            row.filled
            for row in self.sample[top:]
            if row.values > 1
            and row.kinds[: min(row.filled, len(usual))] == usual[: row.filled]
            and not (row.filled > len(usual) and self._splits_a_number(row))
        )

    @cached_property
    def widths(self) -> range:
        """The numbers of cells that a row may have.

        The last columns are optional where a tenth of the rows, and at least three, are alike in
        having or lacking them. Fewer are taken for damaged.
        """
        enough = max(3, len(self.sample) / 10)
        usual = [length for length, rows in self.lengths.items() if rows >= enough]
        usual += [self.typical.filled, len(self.typical.cells)]
        return range(min(usual), max(usual) + 1)

    def _splits_a_number(self, row: TextRow) -> bool:
        """Say whether two cells may be one number with the separator in it, as 1,000 is."""
        pairs = filter(all, pairwise(row.cells)) if self.separator else ()
        return any(kind(self.separator.join(pair)) is CellType.NUMBER for pair in pairs)

    def spans(self, row: TextRow) -> bool:
        """Say whether the row has as many cells as the table, besides any note after them."""
        width = self.widths[-1]
        noted = self.has_value(row) and not any(kind.is_value for kind in row.kinds[width:])
        return self.widths[0] <= len(row.cells) and (row.filled <= width or noted)

    def holds(self, row: TextRow) -> bool:
        """Say whether this is a row of data: it has a value, and no word in a value's place."""
        found = self._in_value_columns(row)
        return (
            not row.comment
            and self.spans(row)
            and any(kind is wanted for kind, wanted in found)
            and all(kind in (wanted, CellType.MISSING) for kind, wanted in found)
        )

    def has_value(self, row: TextRow) -> bool:
        """Say whether the row has any value where the table has one."""
        return any(kind is wanted for kind, wanted in self._in_value_columns(row))

    def _in_value_columns(self, row: TextRow) -> list[tuple[CellType, CellType]]:
        pairs = zip(row.kinds, self.typical.kinds, strict=False)
        return [(kind, wanted) for kind, wanted in pairs if wanted.is_value]

    def footer(self, rows: Sequence[TextRow]) -> TextRow | None:
        """Return the first of the closing rows that are notes or totals, not data."""
        return self._closing_block(rows) or self._closing_notes(rows)

    def _closing_block(self, rows: Sequence[TextRow]) -> TextRow | None:
        """Find a last paragraph that opens with no data, and has a row of them at most."""
        gaps = [at for at in range(1, len(rows)) if rows[at].line > rows[at - 1].line + 1]
        if not 0 < len(gaps) < len(rows) / 3:  # some files have a blank line after every row
            return None
        block = [row for row in rows[gaps[-1] :] if not row.comment]
        if not block or self.holds(block[0]) or sum(map(self.holds, block)) > 1:
            return None
        opens_as_data = self._begins_as_data(block[0]) or CellType.WORD not in block[0].kinds
        return None if opens_as_data else self._closing_notes(rows[: gaps[-1]]) or block[0]

    def _closing_notes(self, rows: Sequence[TextRow]) -> TextRow | None:
        seen = Counter(cell for row in rows for cell in row.cells)
        first = None
        for row in reversed([row for row in rows if not row.comment]):
            total = any(seen[cell] == 1 and _SUMMARY.fullmatch(cell) for cell in row.cells)
            note = CellType.WORD in row.kinds and not (self.has_value(row) and self.spans(row))
            if self.holds(row) and not total:
                break
            if total or (note and not self._begins_as_data(row)):
                first = row
            elif self.has_value(row) and self._begins_as_data(row):
                break
        return first

    def _begins_as_data(self, row: TextRow) -> bool:
        return row.kinds[0] is self.typical.kinds[0] and (self.spans(row) or row.kinds[0].is_value)
