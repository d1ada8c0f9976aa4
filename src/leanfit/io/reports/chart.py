"""What a kind of model tells the report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from leanfit.core.arrays import Floats, Ints

MAX_ROWS = 3000
"""The most rows that a page draws."""

CURVE_POINTS = 600
"""Enough evenly spaced points for a smooth curve."""


class Overlay(NamedTuple):
    """A model's curve over the rows, and places to mark along x, such as knots."""

    x: Floats
    y: Floats
    marks: Floats | None = None


@dataclass(frozen=True, kw_only=True)
class Chart:
    """The rows of a fit, and how any model on its front is shown with them.

    Attributes
    ----------
    x : ndarray or None
        Each row's place on the horizontal axis; None to place rows by their predictions.
    dates : bool
        Whether `x` is in seconds since 1970.
    predict : callable
        Given a model and row numbers, returns its values there.
    table : callable
        Given a model, returns its numbers: headings, then rows.
    overlay : callable or None
        Given a model, returns its `Overlay`.
    interval : callable or None
        Given a model with `uncertainty` and places along `x`, returns the ends of its 95% band.
    """

    x: Floats | None
    y: Floats
    x_label: str
    y_label: str
    predict: Callable[[Any, Ints | slice], Floats]
    table: Callable[[Any], list[list[Any]]]
    overlay: Callable[[Any], Overlay] | None = None
    interval: Callable[[Any, Floats], tuple[Floats, Floats]] | None = None
    dates: bool = False
