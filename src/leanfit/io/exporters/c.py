"""A model as a C99 function, in double or float arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from leanfit import models
from leanfit.core.arrays import Floats
from leanfit.io.exporters import text
from leanfit.io.exporters.segments import PieceTable, short_origin

if TYPE_CHECKING:
    from leanfit.rbf.model import Network
    from leanfit.spline.model import Spline

_TOO_NARROW = """\
#if DBL_MANT_DIG < 53
#error "This model needs a 64-bit double (avr-gcc: -mdouble=64), or a refit with x nearer 0 to 1."
#endif
"""

# Where double has only 32 bits, as on AVR, the function compiles if it is then within these shares
# of the model's range of values, and of their size. The second is ten times a float's resolution.
_NARROW_SHARES = 1e-4, 1e-6


@dataclass(frozen=True)
class FloatType:
    """The floating-point type that the function computes in."""

    name: str

    @property
    def type(self) -> Any:
        return np.float32 if self.suffix else np.float64

    @property
    def suffix(self) -> str:
        return "f" if self.name == "float" else ""

    def round(self, values: Any) -> NDArray[Any]:
        with np.errstate(over="ignore"):
            rounded = np.asarray(values, self.type)
        if not np.isfinite(rounded).all():
            raise ValueError(f"The model's numbers are too large for a {self.name}.")
        return rounded

    def literal(self, value: Any) -> str:
        return f"{self.round(value)[()]!s}{self.suffix}"

    def table(self, name: str, array: NDArray[Any]) -> str:
        """Return the definition of a constant array of one or two dimensions."""
        if array.ndim == 1:
            items = list(map(self.literal, array))
        else:
            items = [f"{{{', '.join(map(self.literal, row))}}}" for row in array]
        shape = "".join(f"[{length}]" for length in array.shape)
        return f"    static const {self.name} {name}{shape} = {{\n{text.wrapped(items, 8)}\n    }};"


@dataclass(frozen=True)
class CFunction:
    """A model's function, all but its name.

    Attributes
    ----------
    argument : str
        The type of x: "double" even in float arithmetic, if it is far from zero or periodic.
    error : float
        The largest departure from the model that was found within its range.
    needs_64_bits : bool
        Whether it would be wrong where double has 32 bits.
    """

    model: Any
    real: FloatType
    argument: str
    body: str
    needs_math: bool
    error: float
    needs_64_bits: bool

    @classmethod
    def of(cls, model: Any, precision: str) -> CFunction:
        real = FloatType(precision)
        return _spline(model, real) if models.kind(model) == "spline" else _network(model, real)

    def source(self, name: str, static: bool = False) -> str:
        """Return the text of a file that defines the function as `name`."""
        taken = resources.files(__package__).joinpath("c_names.txt")  # from tools/c_names.py
        text.check_name(name, taken.read_text("ascii").split(), "C")
        lines = text.description(self.model)
        if self.real.name == "float":
            lines += ["", f"Rounding to float moves it by up to {self.error:.2g} within the range."]
        if self.argument != self.real.name:
            lines += ["x is a double, because a float could not tell its values apart."]
        parameter = f"{self.argument} x"
        if models.kind(self.model) == "network":
            parameter = f"const {parameter}[{self.model.inputs}]"
        head = f"{'static ' * static}{self.real.name} {name}({parameter})"
        top = "#include <math.h>\n\n" * self.needs_math
        top += f"#include <float.h>\n{_TOO_NARROW}\n" * self.needs_64_bits
        return f"{top}{comment(lines)}{head}\n{{\n{self.body}}}\n"


def comment(lines: list[str]) -> str:
    """Return lines as a block comment."""
    return "/*\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */\n"


def _accuracy(
    real: FloatType, exact: Floats, compute: Callable[[Any, Any], Floats]
) -> tuple[float, bool]:
    """Return `Function.error` and `Function.needs_64_bits`.

    `compute` does what the C does, given the types of a double and of its arithmetic.
    """
    with np.errstate(all="ignore"):
        error = np.abs(compute(np.float64, real.type) - exact).max()
        narrow = np.abs(compute(np.float32, np.float32) - exact).max()
    allowed = 2 * error + np.dot(_NARROW_SHARES, [np.ptp(exact), np.abs(exact).max()])
    return error, not narrow <= allowed


def _spline(spline: Spline, real: FloatType) -> CFunction:
    table = PieceTable.of(spline)
    low, high = spline.breaks[0], spline.breaks[-1]
    base = float(short_origin(low, high)) if real.suffix else 0.0
    # In float, powers of x − start could overflow or vanish. A power of two rescales exactly.
    scale = 2.0 ** -np.round(np.log2(high - low)) if real.suffix else 1.0
    starts = real.round(table.starts - base)
    coefficients = real.round(table.coefficients / scale ** np.arange(spline.degree + 1))
    origin = float(spline.axis.origin) + base
    argument = "double" if origin or spline.period else real.name
    steps = [f"x = {text.minus('x', origin)};"] if origin else []
    if spline.period:
        period, first = float(spline.period), float(low - base)
        past = f"({text.minus('x', first)})" if first else "x"
        steps += [f"x -= {period} * floor({past} / {period});"]
    steps += [f"u = {'(float)' * (argument != real.name)}x;", "if (u != u) return u; /* NaN */"]
    last = len(starts) - 1
    steps += [f"if (u < starts[0] || u > starts[{last}]) return NAN;"] * table.bounded
    local = "u - starts[row]" if scale == 1 else f"(u - starts[row]) * {real.literal(scale)}"
    start = "".join(f"    {step}\n" for step in steps)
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
    return y;
"""
    edges = table.starts[1:]
    grid = (edges[:-1, None] + np.diff(edges)[:, None] * np.linspace(0.001, 0.999, 201)).ravel()

    def compute(double: Any, kind: Any) -> Floats:
        u = double(grid + spline.axis.origin) - double(origin)
        return _piecewise(kind(u), kind(starts), kind(coefficients), kind(scale))

    needs_math = bool(spline.period) or table.bounded
    accuracy = _accuracy(real, spline.at(grid), compute)
    return CFunction(spline, real, argument, body, needs_math, *accuracy)


def _piecewise(u: Floats, starts: Floats, coefficients: Floats, scale: Floats) -> Floats:
    """Compute what the exported spline does inside its range, in the arrays' own precision."""
    rows = np.searchsorted(starts[1:-1], u, side="right")
    t, y = (u - starts[rows]) * scale, np.zeros_like(u)
    for column in coefficients.T[::-1]:
        y = y * t + column[rows]
    return y


def _network(network: Network, real: FloatType) -> CFunction:
    size, inputs, f = network.size, network.inputs, real.suffix
    low, high = network.domain
    origins = short_origin(low, high) * (high > low) if f else np.zeros(inputs)
    centers = real.round(network.centers - origins)
    scales, weights = real.round(1 / network.widths), real.round(network.weights)
    argument = "double" if origins.any() else real.name

    points = np.random.default_rng(0).uniform(low, high, (2000, inputs))
    points = np.vstack([points, network.centers.clip(low, high)])

    def compute(double: Any, kind: Any) -> Floats:
        u, values = kind(double(points) - double(origins)), np.full(len(points), kind(network.bias))
        for center, scale, weight in zip(kind(centers), kind(scales), kind(weights), strict=True):
            values += weight * np.exp(-0.5 * (((u - center) * scale) ** 2).sum(axis=1))
        return values

    accuracy = _accuracy(real, network(points), compute)
    if not size:
        body = f"    (void)x;\n    return {real.literal(network.bias)};\n"
        return CFunction(network, real, argument, body, False, *accuracy)
    shift = FloatType("double").table("origins", origins) + "\n" if origins.any() else ""
    value = "(float)(x[k] - origins[k])" if shift else "x[k]"
    body = f"""\
{shift}{real.table("centers", centers)}
{real.table("inverse_widths", scales)}
{real.table("weights", weights)}
    {real.name} y = {real.literal(network.bias)};

    for (int unit = 0; unit < {size}; unit++) {{
        {real.name} square = 0;
        for (int k = 0; k < {inputs}; k++) {{
            const {real.name} offset = ({value} - centers[unit][k]) * inverse_widths[unit][k];
            square += offset * offset;
        }}
        y += weights[unit] * exp{f}(-0.5{f} * square);
    }}
    return y;
"""
    return CFunction(network, real, argument, body, True, *accuracy)
