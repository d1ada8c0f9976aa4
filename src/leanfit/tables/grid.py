"""Splitting the rows of data into cells, which pandas does."""

import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leanfit.arrays import Bools
from leanfit.tables.cells import Kind, kind
from leanfit.tables.layout import SPACES, Shape

# Any other word is no number either, but these keep a column on pandas' fast path.
_NOT_NUMBERS = ["", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "-", "?"]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?")


@dataclass(frozen=True)
class Grid:
    """The rows of data of a text.

    Attributes
    ----------
    content : bytes or Path
        The rows alone, or a file that has them from line `start` to its end.
    start : int
        The line of the first row, from 0.
    mark : str
        The decimal mark.
    parse_dates : bool
        Whether pandas may convert ISO dates as it goes, which is quicker but loses their spelling.
    """

    content: bytes | Path
    start: int
    width: int
    shape: Shape
    mark: str
    parse_dates: bool

    def read(self) -> tuple[pd.DataFrame, Bools]:
        """Return the rows that are not blank, by line, and which of them are misaligned."""
        kinds = dict(enumerate(self.shape.typical.kinds))
        places = range(self.width + 1)
        gaps = {at: _NOT_NUMBERS if kinds.get(at) is Kind.NUMBER else [""] for at in places}
        cells = enumerate(self.shape.typical.cells if self.parse_dates else ())
        iso = [at for at, cell in cells if _ISO.fullmatch(cell)]
        dates = {"parse_dates": iso, "date_format": "ISO8601"} if iso else {}
        frame = self._parse(na_values=gaps, decimal=self.mark, **dates)
        if frame.iloc[:, 0].hasnans:
            frame = frame.drop(self._blank(frame))
        return frame.iloc[:, : self.width], self._misaligned(frame)

    def spelling(self, place: int) -> pd.Series:
        """Return a column's cells as text."""
        return self._parse(usecols=[place], dtype=str, na_filter=False).iloc[:, 0]

    def _parse(self, **options: Any) -> pd.DataFrame:
        source: Path | io.BytesIO
        extent: dict[str, Any]
        if isinstance(self.content, Path):
            source, extent = self.content, {"header": None, "skiprows": self.start}
        else:  # one spare column takes the overflow of rows that are too long
            names = self.shape.separator.join(map(str, range(self.width + 1))).encode()
            source = io.BytesIO(b"%s\n%s\n" % (names, self.content))
            extent = {"usecols": range(self.width + 1), "low_memory": False}
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                frame = pd.read_csv(
                    source,
                    sep=r"\s+" if self.shape.separator == SPACES else self.shape.separator,
                    index_col=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    keep_default_na=False,
                    compression=None,
                    **(extent | options),
                )
        except pd.errors.ParserError as error:
            found = re.search(r"EOF inside string starting at row (\d+)", str(error))
            cause = (
                f"a quote on line {self.start + int(found[1])} is not closed" if found else error
            )
            raise ValueError(f"The file cannot be split into cells: {cause}.") from None
        frame.index += self.start + 1
        return frame

    def _blank(self, frame: pd.DataFrame) -> list[int]:
        """Return the lines that have nothing on them, unlike those that have only NaN."""
        empty = frame.index[frame.isna().all(axis=1)]
        if empty.empty:
            return []
        if isinstance(self.content, Path):
            lines = self.content.read_bytes().splitlines()[self.start :]
        else:
            lines = self.content.split(b"\n")
        if len(lines) != len(frame):  # some cell holds a line end
            return list(empty)
        return [line for line in empty if not lines[line - self.start - 1].strip(b' \t,;|"')]

    def _misaligned(self, frame: pd.DataFrame) -> Bools:
        """Find the rows with a value too many or too few, whose cells may be in wrong columns."""
        misaligned = np.zeros(len(frame), bool)
        if frame.shape[1] > self.width:
            spare = frame.iloc[:, self.width]
            misaligned[spare.notna()] = [
                kind(str(cell).strip()).is_value for cell in spare.dropna()
            ]
        if self.shape.separator == SPACES and frame.iloc[:, self.width - 1].hasnans:
            misaligned |= (self.spelling(self.width - 1).loc[frame.index] == "").to_numpy(bool)
        return misaligned
