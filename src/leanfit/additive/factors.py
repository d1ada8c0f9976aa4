"""The parts of an additive model: factors of one input each, and their products."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from leanfit.additive import forms
from leanfit.core.arrays import Floats, keep


@dataclass(frozen=True, eq=False)
class KnotVector:
    """What the curves of one input share.

    Attributes
    ----------
    breaks : ndarray
        The start of the training range, the knots and the end, ascending.
    typical : float
        The median, from which effects are measured and which stands in for a gap.
    """

    breaks: Floats
    typical: float

    def __post_init__(self) -> None:
        breaks = np.asarray(self.breaks, dtype=float)
        if breaks.ndim != 1 or len(breaks) < 2 or not (breaks[:-1] < breaks[1:]).all():
            raise ValueError("breaks must ascend, and hold the two ends of a range.")
        keep(self, "breaks", breaks)


@dataclass(frozen=True)
class CurveFactor:
    """One of `forms`, on a column of numbers. Its `knots` are three places among the breaks."""

    column: int
    form: Literal["ramp", "bump", "bend"]
    knots: tuple[int, int, int]

    def __post_init__(self) -> None:
        a, b, c = self.knots
        if min(self.knots) < 0 or a == b or (b - a) * (c - b) < 0:
            raise ValueError("A curve's knots must ascend or descend, and the first two differ.")

    def spline(self, vector: KnotVector) -> tuple[Floats, Floats]:
        """Return the three knots, and the coefficients of the two pieces between them."""
        places = np.array([self.knots])
        knots, inside = vector.breaks[places], (places > 0) & (places < len(vector.breaks) - 1)
        form = np.array([forms.CURVES.index(self.form)])
        return knots[0], forms.polynomials(form, knots, inside)[0]


@dataclass(frozen=True)
class LevelFactor:
    """1 at some `levels` of a column of categories, given by their places, and 0 at the others.

    Attributes
    ----------
    share : float
        Its mean over the training rows, which is its value at a level that they lacked.
    gap : float
        Its value at a gap: 0 or 1 if the training rows had gaps, else `share`.
    """

    column: int
    levels: tuple[int, ...]
    share: float
    gap: float


@dataclass(frozen=True)
class GapFactor:
    """1 where a column of numbers has a gap, and 0 elsewhere."""

    column: int


Factor = CurveFactor | LevelFactor | GapFactor


@dataclass(frozen=True)
class Product:
    """A coefficient times one factor, or two in the order of their columns."""

    coefficient: float
    factors: tuple[Factor, ...]

    def __post_init__(self) -> None:
        if len(self.factors) not in (1, 2) or list(self.columns) != sorted(set(self.columns)):
            raise ValueError("A product has one factor, or two with ascending columns.")

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(factor.column for factor in self.factors)
