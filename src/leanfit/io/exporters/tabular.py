"""A model's numbers as a table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit import models
from leanfit.core.arrays import Floats
from leanfit.io.exporters.delimited import plain, rows_to_csv

if TYPE_CHECKING:
    from leanfit.narx.model import DynamicModel
    from leanfit.rbf.model import Network
    from leanfit.spline.model import Spline

Rows = list[list[Any]]


def csv_text(model: Any) -> str:
    """Return a model's table as CSV. A spline says how it extrapolates, unless that is linearly."""
    headings, *rows = model_table(model)
    mode = "periodic" if getattr(model, "period", None) else getattr(model, "extrapolate", "linear")
    if mode != "linear":
        headings, rows = [*headings, "extrapolate"], [[*row, mode] for row in rows]
    return rows_to_csv([headings, *rows])


def model_table(model: Any, short: bool = False) -> Rows:
    """Return headings, then a row per piece, corner or unit. `short` rounds x for reading."""
    if models.kind(model) == "network":
        return _units(model)
    if models.kind(model) == "narx":
        return _terms(model)
    spell = model.axis.labels if short else lambda offsets: plain(model.axis.values(offsets))
    return _corners(model, spell) if model.degree == 1 else _pieces(model, spell)


def _pieces(spline: Spline, spell: Callable[[Floats], list[Any]]) -> Rows:
    edges, coefficients = spline.polynomials()
    ends = spell(edges)
    rows = zip(ends[:-1], ends[1:], coefficients.tolist(), strict=True)
    headings = ["start", "end", *(f"c{power}" for power in range(spline.degree + 1))]
    return [headings, *([start, end, *row] for start, end, row in rows)]


def _corners(spline: Spline, spell: Callable[[Floats], list[Any]]) -> Rows:
    """A broken line's B-spline coefficients are its corners; a jump is two at one x."""
    corners = zip(spell(spline.breaks), spline.coefficients.tolist(), strict=True)
    return [[spline.x_name or "x", spline.y_name or "y"], *map(list, corners)]


def _units(network: Network) -> Rows:
    names = models.input_names(network)
    headings = [f"{part}_{name}" for part in ("center", "width") for name in names]
    units = np.column_stack([network.weights, network.centers, network.widths]).tolist()
    return [
        ["unit", "weight", *headings],
        ["bias", network.bias, *[""] * len(headings)],
        *([number, *unit] for number, unit in enumerate(units, 1)),
    ]


def _terms(model: DynamicModel) -> Rows:
    """The network's table, with a row for each linear coefficient and each limit."""
    headings, bias, *units = _units(replace(model.network, x_names=tuple(model.terms)))
    numbers = [*zip(model.terms, model.linear.tolist(), strict=True)]
    numbers += [("floor", model.floor), ("ceiling", model.ceiling)]
    single = [[name, value, *bias[2:]] for name, value in numbers if value is not None]
    return [["term", *headings[1:]], bias, *single, *units]
