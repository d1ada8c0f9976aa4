"""What a kind of model tells the report: panels and tables, in the user's own units.

The page does the rest. It thins the rows, adds the residuals, and offers the downloads.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from leanfit.core.arrays import Bools, Floats, Ints

CURVE_POINTS = 600
"""Enough evenly spaced points for a smooth curve."""

Rows = Ints | slice
"""Which of the fit's rows a panel is asked for."""


class Scale(NamedTuple):
    """One axis of a panel.

    Dates are given as seconds since 1970 in UTC, and categories as their places, from 0.
    """

    label: str
    log: bool = False
    dates: bool = False
    categories: Sequence[str] = ()


class Points(NamedTuple):
    """The rows that were asked for, in that order. One with a NaN is not drawn.

    With `fitted`, the residuals are drawn under the panel. The rows that are `marked`, such as
    those set aside, get a colour of their own and `marked_label` in the legend.
    """

    x: Floats
    y: Floats
    fitted: Floats | None = None
    marked: Bools | None = None
    label: str = "data"
    marked_label: str = "set aside"


class Curve(NamedTuple):
    """A line along ascending x, or dots if it is not `joined`. A long one is thinned."""

    x: Floats
    y: Floats
    label: str = "model"
    joined: bool = True


class Band(NamedTuple):
    """An interval around the panel's first curve, along ascending x."""

    x: Floats
    low: Floats
    high: Floats
    label: str = "95% interval of the curve"


@dataclass(frozen=True, kw_only=True)
class Panel:
    """One plot. Panels of different sizes are compared where their titles and labels agree.

    Attributes
    ----------
    marks : mapping
        Places along x to mark with upright lines, by their name in the legend, such as "knots".
    levels : mapping
        Values of y to mark with level lines, by their name in the legend, such as "tolerance".
    """

    x: Scale
    y: Scale
    title: str = ""
    points: Points | None = None
    curves: Sequence[Curve] = ()
    band: Band | None = None
    marks: Mapping[str, Sequence[float] | Floats] = field(default_factory=dict)
    levels: Mapping[str, Sequence[float] | Floats] = field(default_factory=dict)


class Listing(NamedTuple):
    """A table: headings, then rows. With `bars`, its last column holds shares from 0 to 1."""

    title: str
    cells: Sequence[Sequence[Any]]
    note: str = ""
    bars: bool = False


@dataclass(frozen=True, kw_only=True)
class Chart:
    """How any model on a fit's front is shown.

    Attributes
    ----------
    panels : callable
        Given a model and rows, returns its panels. It is asked for every row once, with the
        fit's own model, and then for a few thousand rows with each other size. A model that has
        `uncertainty` should give its band.
    listings : callable
        Given a model, returns its tables.
    facts : mapping
        What the page says under its title, such as ``{"Degree": "3"}``.
    unit : str
        What the size counts, such as "knots".
    error : {"rmse", "max_error"}
        What the front is drawn in. A `tolerance` on the estimator makes it the max error.
    losses : tuple of str and ndarray, optional
        Another name and other values for the RMSE, if the sizes were compared on another scale.
    figures : callable
        Given a model, returns further columns for the table of sizes, such as a test error.
    """

    panels: Callable[[Any, Rows], Sequence[Panel]]
    listings: Callable[[Any], Sequence[Listing]]
    facts: Mapping[str, str] = field(default_factory=dict)
    unit: str = ""
    error: Literal["rmse", "max_error"] = "rmse"
    losses: tuple[str, Floats] | None = None
    figures: Callable[[Any], Mapping[str, float]] = lambda _: {}
