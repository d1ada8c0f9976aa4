"""A spline as a C99 function."""

from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.scales import LINKS
from leanfit.io.exporters import c, text
from leanfit.kinds.spline import description
from leanfit.kinds.spline.exporters import addends, scales
from leanfit.kinds.spline.exporters.inverse import Inverse
from leanfit.kinds.spline.exporters.pieces import PieceTable
from leanfit.spline.model import Spline


def export(spline: Spline, *, name: str = "curve", precision: str, inverse: bool) -> str:
    """Return a file that defines the function `name`, and if asked its inverse."""
    curve = function(spline, c.FloatType(precision))
    if not inverse:
        return curve.source(name)
    curve = replace(curve, needs_math=True)  # for isnan
    return curve.source(name) + Inverse.of(spline, precision).c_source(
        name, precision, curve.argument
    )


def function(spline: Spline, real: c.FloatType) -> c.CFunction:
    """Return the function that finds the piece by bisection and applies Horner's rule."""
    table = PieceTable.of(spline, 3e-7) if real.suffix else PieceTable.of(spline)
    low, high = spline.breaks[0], spline.breaks[-1]
    base = float(text.short_origin(low, high)) if real.suffix else 0.0
    # In float, powers of x − start could overflow or vanish. A power of two rescales exactly.
    scale = 2.0 ** -np.round(np.log2(high - low)) if real.suffix else 1.0
    starts = real.round(table.starts - base)
    coefficients = real.round(table.coefficients / scale ** np.arange(spline.degree + 1))
    origin = float(spline.axis.origin) + base
    argument = "double" if origin or spline.period else real.name
    steps = _to_offset(spline, base, argument)
    steps += [f"u = {'(float)' * (argument != real.name)}x;", "if (u != u) return u; /* NaN */"]
    last = len(starts) - 1
    steps += [f"if (u < starts[0] || u > starts[{last}]) return NAN;"] * table.bounded
    local = "u - starts[row]" if scale == 1 else f"(u - starts[row]) * {real.literal(scale)}"
    value = "y < 0 ? 0 : y" if spline.nonnegative else scales.c_inverse(spline.link, "y", real.name)
    start = "".join(f"    {step}\n" for step in steps)
    columns = [f"covariates[{i}]" for i in range(len(addends.column_names(spline)))]
    terms = addends.addends(spline, f"({text.minus('x', -base)})" if base else "x", columns)
    added = "".join(f"    y += {'(float)' * bool(real.suffix)}({term});\n" for term in terms)
    body = f"""\
{real.table("starts", starts)}
    /* Ascending powers of t. The first and last rows apply outside the range. */
{real.table("coefficients", coefficients)}
    {real.name} u, t, y;
    int row = 0, above = {last}, power = {spline.degree};

{start}\
    if (u > starts[{last}]) row = {last};
    while (above - row > 1) {{
        const int middle = (row + above) / 2;
        if (u >= starts[middle]) row = middle; else above = middle;
    }}
    t = {local};
    while (power > 0 && coefficients[row][power] == 0) power--; /* t may be infinite */
    y = coefficients[row][power];
    while (power > 0) y = y * t + coefficients[row][--power];
{added}\
    return {value};
"""
    edges = table.starts[1:]
    grid = (edges[:-1, None] + np.diff(edges)[:, None] * np.linspace(0.001, 0.999, 201)).ravel()
    mean = LINKS[spline.link].inverse

    def compute(double: Any, kind: Any) -> Floats:
        x = double(grid + spline.axis.origin)
        if spline.axis.kind == "log":
            x = np.log((double if argument == "double" else kind)(np.exp(grid)))
        u = x - double(origin)
        y = _piecewise(kind(u), kind(starts), kind(coefficients), kind(scale))
        return mean(y + kind(spline.season(kind(u) + base)) if spline.season else y)

    needs_math = bool(spline.period or spline.season) or table.bounded or spline.transformed
    accuracy = c.accuracy(real, mean(spline.at(grid)), compute)
    further = f", const {real.name} covariates[{len(columns)}]" * bool(columns)
    return c.CFunction(
        description.comment(spline), None, real, argument, body, needs_math, *accuracy, further
    )


def _to_offset(spline: Spline, base: float, argument: str) -> list[str]:
    """Return the statements that turn x into its offset on the model's axis, less `base`."""
    steps = []
    if spline.axis.kind == "log":
        steps += ["if (x <= 0) return NAN;", f"x = log{'f' * (argument == 'float')}(x);"]
    if origin := float(spline.axis.origin) + base:
        steps += [f"x = {text.minus('x', origin)};"]
    if spline.period:
        period, first = float(spline.period), float(spline.breaks[0] - base)
        past = f"({text.minus('x', first)})" if first else "x"
        steps += [f"x -= {period} * floor({past} / {period});"]
    return steps


def _piecewise(u: Floats, starts: Floats, coefficients: Floats, scale: Floats) -> Floats:
    """Compute what the exported spline does inside its range, in the arrays' own precision."""
    rows = np.searchsorted(starts[1:-1], u, side="right")
    t, y = (u - starts[rows]) * scale, np.zeros_like(u)
    for column in coefficients.T[::-1]:
        y = y * t + column[rows]
    return y
