"""The two ways in which a table stores its pieces.

Each finds the piece that an input `u` lies in, counted from 0, and its position there as a fraction
of ``2**shift``. Each gives a row of whole-number terms for every piece's polynomial.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Ints, keep

INT32 = np.iinfo(np.int32)
MAX_DEGREE = 3

STENCILS = (
    ((1,),),
    ((1, 0), (-1, 1)),
    ((1, 1, 0), (-1, 1, 0), (1, -2, 1)),
    ((1, 4, 1, 0), (-1, 0, 1, 0), (1, -2, 1, 0), (-1, 3, -3, 1)),
)
"""Uniform B-splines of each degree d. Row k times C(d, k) / d! gives the coefficient of t**k."""

_WORDS = [np.iinfo(name) for name in ("uint8", "int8", "uint16", "int16", "int32")]


class TooWideError(ValueError):
    """A table would overflow 32-bit arithmetic."""


class Array(NamedTuple):
    """One of the constant arrays that a table takes up in memory."""

    name: str
    values: Ints

    @property
    def word(self) -> np.dtype[Any]:
        """The shortest type that holds the values."""
        low, high = self.values.min(), self.values.max()
        return next(word.dtype for word in _WORDS if word.min <= low and high <= word.max)

    @property
    def bytes(self) -> int:
        return self.word.itemsize * len(self.values)


@dataclass(frozen=True, eq=False)
class Even:
    """Pieces of one width, which share their numbers: the coefficients of a uniform B-spline.

    The piece and the position are the high and low bits of ``u * rate``.
    """

    degree: int
    rate: int
    shift: int
    values: Ints

    def __post_init__(self) -> None:
        validation.whole_number("degree", self.degree, 0, MAX_DEGREE)
        validation.whole_number("shift", self.shift, 0, 30)
        validation.whole_number("rate", self.rate, 1, min(255, 2**self.shift))
        _keep_words(self, "values", 1)
        growth = max(sum(map(abs, row)) for row in STENCILS[self.degree])
        if self.degree and growth * np.abs(self.values).max() > INT32.max:
            raise TooWideError("The table's differences do not fit 32 bits.")

    @property
    def pieces(self) -> int:
        return len(self.values) - self.degree

    @property
    def arrays(self) -> list[Array]:
        return [Array("values", self.values)]

    def terms(self) -> Ints:
        neighbours = np.arange(self.pieces)[:, None] + np.arange(self.degree + 1)
        return self.values[neighbours] @ np.transpose(STENCILS[self.degree])

    def edges(self) -> Ints:
        """Return the first input of each piece."""
        return -(-(np.arange(self.pieces) << self.shift) // self.rate)

    def locate(self, u: Ints) -> tuple[Ints, Ints]:
        phase = u * self.rate
        return phase >> self.shift, phase & ((1 << self.shift) - 1)


@dataclass(frozen=True, eq=False)
class Uneven:
    """Pieces of any width, each with its own polynomial.

    Piece i begins at ``starts[i] << grid``. The distance from there, shifted left by ``zooms[i]``,
    is the position. Zooming keeps the coefficients of narrow pieces small, and costs a byte each.
    """

    starts: Ints
    grid: int
    zooms: Ints
    shift: int
    coefficients: Ints

    def __post_init__(self) -> None:
        for name, dimensions in (("starts", 1), ("zooms", 1), ("coefficients", 2)):
            _keep_words(self, name, dimensions)
        validation.whole_number("degree", self.degree, 0, MAX_DEGREE)
        for name in ("grid", "shift"):
            validation.whole_number(name, getattr(self, name), 0, 30)
        if not len(self.starts) == len(self.zooms) == self.pieces:
            raise ValueError(
                "Each piece must have one start, one zoom and one row of coefficients."
            )
        if self.starts[0] or (np.diff(self.starts) <= 0).any():
            raise ValueError("starts must ascend from 0.")
        if self.zooms.min() < 0 or self.zooms.max() > self.shift:
            raise ValueError("zooms must lie between 0 and shift.")

    @property
    def degree(self) -> int:
        return self.coefficients.shape[1] - 1

    @property
    def pieces(self) -> int:
        return len(self.coefficients)

    @property
    def arrays(self) -> list[Array]:
        places = [Array("starts", self.starts)] if self.pieces > 1 else []
        zooms = [Array("zooms", self.zooms)] if self.degree and self.zooms.any() else []
        columns = (Array(f"c{power}", column) for power, column in enumerate(self.coefficients.T))
        return [*places, *zooms, *columns]

    def terms(self) -> Ints:
        return self.coefficients

    def edges(self) -> Ints:
        """Return the first input of each piece."""
        return self.starts << self.grid

    def locate(self, u: Ints) -> tuple[Ints, Ints]:
        edges = self.edges()
        piece = np.searchsorted(edges, u, side="right") - 1
        return piece, (u - edges[piece]) << self.zooms[piece]


def _keep_words(layout: Even | Uneven, name: str, dimensions: int) -> None:
    values = np.asarray(getattr(layout, name))
    if values.dtype.kind not in "iu" or values.ndim != dimensions or not values.size:
        raise ValueError(f"{name} must be an array of whole numbers, with {dimensions} axes.")
    if values.min() < INT32.min or values.max() > INT32.max:
        raise TooWideError(f"The table's {name} do not fit 32 bits.")
    keep(layout, name, values.astype(np.int64))
