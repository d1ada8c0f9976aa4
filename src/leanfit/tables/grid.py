"""Splitting a text's rows of data into cells, which pandas does, a block of lines to a thread."""

import io
import os
import re
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from leanfit.arrays import Bools
from leanfit.tables.aligned import shifted
from leanfit.tables.cells import Kind, kind
from leanfit.tables.layout import COMMENT, SPACES, Shape

# Any other word is no number either, but these keep a column on pandas' fast path.
_NOT_NUMBERS = ["", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "-", "?"]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?")
# Characters in a block, in all and for each column: enough to outweigh pandas' cost for either.
_BLOCK, _BLOCK_COLUMN = 2**21, 2**16


@dataclass(frozen=True)
class Grid:
    """The rows of data in ``text[start:stop]``.

    Attributes
    ----------
    line : int
        The line of the first row, from 0.
    mark : str
        The decimal mark.
    """

    text: str
    start: int
    stop: int
    line: int
    width: int
    shape: Shape
    mark: str

    def read(self) -> tuple[pd.DataFrame, Bools]:
        """Return the rows that are not blank, by line, and which have their cells in place."""
        kinds = dict(enumerate(self.shape.typical.kinds))
        places = range(self.width + 1)
        gaps = {at: _NOT_NUMBERS if kinds.get(at) is Kind.NUMBER else [""] for at in places}
        # Dates are read several times faster along with the rest, which only a long text repays.
        cells = enumerate(self.shape.typical.cells if len(self._cuts) > 2 else ())
        iso = [at for at, cell in cells if _ISO.fullmatch(cell)]
        dates = {"parse_dates": iso, "date_format": "ISO8601"} if iso else {}
        options = {"usecols": places, "na_values": gaps, "decimal": self.mark, **dates}
        frame = self._by_blocks(partial(self._rows, options))
        blank, aligned = (frame.pop(name).to_numpy() for name in ("blank", "aligned"))
        return (frame[~blank], aligned[~blank]) if blank.any() else (frame, aligned)

    def spelling(self, place: int) -> pd.Series:
        """Return a column's cells as text."""
        options = {"usecols": [place], "dtype": str, "na_filter": False}
        return self._by_blocks(partial(self._cells, options)).iloc[:, 0]

    @cached_property
    def _cuts(self) -> list[int]:
        """Where each block begins, and where the last ends."""
        size = max(_BLOCK, _BLOCK_COLUMN * self.width)
        cuts = [self.start]
        while (end := self.text.find("\n", cuts[-1] + size, self.stop - 1)) >= 0:
            cuts.append(end + 1)
        return [*cuts, self.stop + 1]

    def _block(self, start: int, stop: int) -> bytes:
        """Return whole lines under a row of names, with comments blanked."""
        # One spare column takes the overflow of rows that are too long.
        names = self.shape.separator.join(map(str, range(self.width + 1)))
        block = f"{names}\n{self.text[start : stop - 1]}\n"
        if may_have_comments(block):
            block = re.sub(f"\n{COMMENT}.*", "\n", block)
        return block.encode()

    def _by_blocks(self, read: Callable[[bytes], pd.DataFrame]) -> pd.DataFrame:
        def part(start: int, stop: int) -> pd.DataFrame:
            return read(self._block(start, stop))

        try:
            # pandas changes the filters of warnings for a moment, which threads could make last.
            with warnings.catch_warnings(), ThreadPoolExecutor(os.cpu_count()) as pool:
                frames = list(pool.map(part, self._cuts, self._cuts[1:]))
        except ValueError:  # a quoted cell may run from one block into the next
            frames = [part(self.start, self.stop + 1)]
        frame = pd.concat(frames, ignore_index=True)
        frame.index += self.line + 1
        return frame

    def _cells(self, options: dict[str, Any], block: bytes) -> pd.DataFrame:
        try:
            return pd.read_csv(
                io.BytesIO(block),
                sep=r"\s+" if self.shape.separator == SPACES else self.shape.separator,
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                low_memory=False,
                **options,
            )
        except pd.errors.ParserError as error:
            found = re.search(r"EOF inside string starting at row (\d+)", str(error))
            cause = f"a quote on line {self.line + int(found[1])} is not closed" if found else error
            raise ValueError(f"The file cannot be split into cells: {cause}.") from None

    def _rows(self, options: dict[str, Any], block: bytes) -> pd.DataFrame:
        """Return a block's cells, and two columns that say which rows are blank and aligned.

        A row is aligned unless it has a value too many, or too few between spaces.
        """
        frame = self._cells(options, block)
        gaps, spare = frame.isna().to_numpy(), frame.pop(str(self.width))
        aligned = gaps[:, -1].copy()
        if not aligned.all():
            aligned[~aligned] = [not kind(str(cell).strip()).is_value for cell in spare.dropna()]
        blank = gaps.all(axis=1)
        short = gaps[:, -2] & (self.shape.separator == SPACES)
        # NaN is a gap too, so the lines must tell, unless some cell holds a line end.
        if (blank | short).any() and len(lines := block.splitlines()[1:]) == len(frame):
            blank[blank] = [not lines[at].strip(b' \t,;|"') for at in np.flatnonzero(blank)]
            if short.any():
                texts = [lines[at].decode() for at in np.flatnonzero(short)]
                short[short] = shifted(texts, self.width, self.shape)
        flags = pd.DataFrame({"blank": blank, "aligned": aligned & ~short})
        return pd.concat([frame, flags], axis=1)


def may_have_comments(text: str) -> bool:
    """Look for the marks of comments, many times faster than their pattern can."""
    return any(mark in text for mark in "#%`") or ("/" in text and "//" in text)
