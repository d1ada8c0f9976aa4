"""Splitting a text's rows of data into cells, which pandas does."""

import contextlib
import io
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leanfit.core.arrays import Bools
from leanfit.io.readers.aligned import shifted
from leanfit.io.readers.cells import CellType, kind
from leanfit.io.readers.layout import COMMENT, SPACES, TableLayout

# Any other word is no number either, but these keep a column on pandas' fast path.
_NOT_NUMBERS = ["", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "-", "?"]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?")


@dataclass(frozen=True)
class TextBlock:
    """The rows of data in ``text[start:stop]``.

    Attributes
    ----------
    line : int
        The line of the first row, from 0.
    mark : str
        The decimal mark.
    file : Path or None
        A large file that has this very text. pandas parses a path on all cores, and text on one.
    """

    text: str
    start: int
    stop: int
    line: int
    width: int
    layout: TableLayout
    mark: str
    file: Path | None

    def read(self) -> tuple[pd.DataFrame, Bools]:
        """Return the rows that are not blank, by line, and which have their cells in place."""
        kinds = dict(enumerate(self.layout.typical.kinds))
        places = range(self.width + 1)  # one spare column takes the overflow of long rows
        gaps = {at: _NOT_NUMBERS if kinds.get(at) is CellType.NUMBER else [""] for at in places}
        # Dates are read several times faster along with the rest, which only a large file repays.
        cells = enumerate(self.layout.typical.cells if self.file else ())
        iso = [at for at, cell in cells if _ISO.fullmatch(cell)]
        dates = {"parse_dates": iso, "date_format": "ISO8601"} if iso else {}
        options = {"na_values": gaps, "decimal": self.mark, **dates}
        frame = self._from_file(options)
        if frame is None:
            frame = self._from_text(usecols=places, **options)
        aligned = self._aligned(frame)
        if frame.iloc[:, 0].hasnans:
            filled = ~self._blank(frame)
            frame, aligned = frame[filled], aligned[filled]
        return frame.iloc[:, : self.width], aligned

    def spelling(self, place: int) -> pd.Series:
        """Return a column's cells as text."""
        return self._from_text(usecols=[place], dtype=str, na_filter=False).iloc[:, 0]

    def _rows(self) -> bytes:
        """Return the lines under a row of names, with comments blanked."""
        names = self.layout.separator.join(map(str, range(self.width + 1)))
        rows = f"{names}\n{self.text[self.start : self.stop]}\n"
        if may_have_comments(self.text, self.start):
            rows = re.sub(f"\n{COMMENT}.*", "\n", rows)
        return rows.encode()

    @cached_property
    def _lines(self) -> list[bytes]:
        return self._rows().splitlines()[1:]

    def _from_text(self, **options: Any) -> pd.DataFrame:
        return self._parse(io.BytesIO(self._rows()), low_memory=False, **options)

    def _from_file(self, options: dict[str, Any]) -> pd.DataFrame | None:
        """Parse the file itself, if it has nothing but the rows from their first line on."""
        above, below = self.text[: self.start], self.text[self.stop :]
        if (
            self.file is None
            or not re.fullmatch(rf"[ {self.layout.separator}]*\r?\n?", below)
            or may_have_comments(self.text, self.start)
            or any(line.count('"') % 2 for line in above.split("\n"))  # pandas would skip too far
        ):
            return None
        with contextlib.suppress(ValueError):  # a row is too long, or its bytes are not UTF-8
            frame = self._parse(self.file, header=None, skiprows=self.line, **options)
            if frame.shape[1] == self.width:
                return frame
        return None

    def _parse(self, source: Path | io.BytesIO, **options: Any) -> pd.DataFrame:
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    source,
                    sep=r"\s+" if self.layout.separator == SPACES else self.layout.separator,
                    index_col=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    keep_default_na=False,
                    compression=None,
                    **options,
                )
        except pd.errors.ParserError as error:
            found = re.search(r"EOF inside string starting at row (\d+)", str(error))
            cause = f"a quote on line {self.line + int(found[1])} is not closed" if found else error
            raise ValueError(f"The file cannot be split into cells: {cause}.") from None
        frame.index += self.line + 1
        return frame

    def _blank(self, frame: pd.DataFrame) -> Bools:
        """Find the lines that have nothing on them, unlike those that have only NaN."""
        blank = frame.isna().all(axis=1).to_numpy(copy=True)
        if blank.any() and len(self._lines) == len(frame):  # or else some cell holds a line end
            blank[blank] = [not self._lines[at].strip(b' \t,;|"') for at in np.flatnonzero(blank)]
        return blank

    def _aligned(self, frame: pd.DataFrame) -> Bools:
        """Tell the rows whose cells are in place from those with a value too many or too few."""
        aligned, last = np.ones(len(frame), bool), frame.iloc[:, self.width - 1]
        if frame.shape[1] > self.width:
            spare = frame.iloc[:, self.width]
            fits = [not kind(str(cell).strip()).is_value for cell in spare.dropna()]
            aligned[spare.notna()] = fits
        if self.layout.separator == SPACES and len(short := np.flatnonzero(last.isna())):
            if len(self._lines) == len(frame):
                lines = [self._lines[at].decode() for at in short]
                short = short[shifted(lines, self.width, self.layout)]
            aligned[short] = False
        return aligned


def may_have_comments(text: str, start: int = 0) -> bool:
    """Look for the marks of comments, many times faster than their pattern can."""
    found = {mark for mark in "#%`/" if text.find(mark, start) >= 0}
    return bool(found) and (found != {"/"} or text.find("//", start) >= 0)
