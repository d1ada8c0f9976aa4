"""A spline in words and as a table, for exports, pictures and reports."""

from collections.abc import Callable
from typing import Any

from leanfit.core.arrays import Floats
from leanfit.io.exporters.text import inert
from leanfit.spline.model import Spline

_EXTRAPOLATIONS = {
    "linear": "it continues as a straight line",
    "constant": "it keeps its end value",
    "polynomial": "the end pieces continue",
    "nan": "it has no value",
    "error": "it has no value",
}


def x_label(spline: Spline) -> str:
    """Return the label of a picture's horizontal axis."""
    return (spline.x_name or "x") + (", folded into one period" if spline.period else "")


def comment(spline: Spline) -> list[str]:
    """Return the lines of the comment above an exported function."""
    name, output = inert(spline.x_name or "x"), inert(spline.y_name or "y")
    start, end = (f"{x + spline.axis.origin:.15g}" for x in spline.breaks[[0, -1]])
    units = ", in seconds since 1970-01-01 UTC" if spline.axis.kind == "datetime" else ""
    return [
        f"{output}: a spline of degree {spline.degree} with {spline.size} knots, from leanfit.",
        "",
        f"x is {name}{units}. The fitted range is {start} to {end};",
        f"outside it, {'it repeats' if spline.period else _EXTRAPOLATIONS[spline.extrapolate]}.",
    ]


def table(spline: Spline, spell: Callable[[Floats], list[Any]]) -> list[list[Any]]:
    """Return headings, then a row per piece or corner. `spell` turns offsets into cells."""
    return _corners(spline, spell) if spline.degree == 1 else _pieces(spline, spell)


def _pieces(spline: Spline, spell: Callable[[Floats], list[Any]]) -> list[list[Any]]:
    edges, coefficients = spline.polynomials()
    ends = spell(edges)
    rows = zip(ends[:-1], ends[1:], coefficients.tolist(), strict=True)
    headings = ["start", "end", *(f"c{power}" for power in range(spline.degree + 1))]
    return [headings, *([start, end, *row] for start, end, row in rows)]


def _corners(spline: Spline, spell: Callable[[Floats], list[Any]]) -> list[list[Any]]:
    """A broken line's B-spline coefficients are its corners; a jump is two at one x."""
    corners = zip(spell(spline.breaks), spline.coefficients.tolist(), strict=True)
    return [[spline.x_name or "x", spline.y_name or "y"], *map(list, corners)]
