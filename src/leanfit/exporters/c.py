"""A model as a C99 function, in double or float arithmetic."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from leanfit import models
from leanfit.arrays import Floats
from leanfit.exporters import text
from leanfit.exporters.segments import Segments, remote

if TYPE_CHECKING:
    from leanfit.rbf.model import Network
    from leanfit.spline.model import Spline

_MATH = "#include <math.h>\n\n"

_RESERVED = """
    auto bool break case char const continue default do double else enum extern false float for
    goto if inline int long register restrict return short signed sizeof static struct switch true
    typedef union unsigned void volatile while asm main NAN INFINITY abs div exit expf fdim fma
    fmax fmin free index j0 j1 jn logb logf powf printf rand rint round signbit sqrtf y0 y1 yn
"""


@dataclass(frozen=True)
class Real:
    """The floating-point type that the function computes in."""

    name: str

    @property
    def suffix(self) -> str:
        return "f" if self.name == "float" else ""

    def round(self, values: Any) -> NDArray[Any]:
        with np.errstate(over="ignore"):
            rounded = np.asarray(values, np.float32 if self.suffix else np.float64)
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
class Function:
    """A model's function, all but its name.

    Attributes
    ----------
    argument : str
        The type of x: "double" even in float arithmetic, if a float cannot tell its values apart.
    error : float
        The largest departure from the model that was found within its range.
    """

    model: Any
    real: Real
    argument: str
    body: str
    needs_math: bool
    error: float

    @classmethod
    def of(cls, model: Any, precision: str) -> Function:
        real = Real(precision)
        return _spline(model, real) if models.kind(model) == "spline" else _network(model, real)

    def source(self, name: str, static: bool = False) -> str:
        """Return the text of a file that defines the function as `name`."""
        text.check_name(name, _RESERVED.split(), "C")
        lines = text.description(self.model)
        if self.real.name == "float":
            lines += ["", f"Rounding to float moves it by up to {self.error:.2g} within the range."]
        if self.argument != self.real.name:
            lines += ["x is a double, because a float could not tell its values apart."]
        parameter = f"{self.argument} x"
        if models.kind(self.model) == "network":
            parameter = f"const {parameter}[{self.model.inputs}]"
        head = f"{'static ' * static}{self.real.name} {name}({parameter})"
        return f"{_MATH * self.needs_math}{comment(lines)}{head}\n{{\n{self.body}}}\n"


def comment(lines: list[str]) -> str:
    """Return lines as a block comment."""
    return "/*\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */\n"


def _spline(spline: Spline, real: Real) -> Function:
    segments = Segments.of(spline)
    low, high = spline.breaks[0], spline.breaks[-1]
    base = float(remote(low, high)) if real.suffix else 0.0
    # In float, powers of x − start could overflow or vanish. A power of two rescales exactly.
    scale = 2.0 ** -np.round(np.log2(high - low)) if real.suffix else 1.0
    starts = real.round(segments.starts - base)
    coefficients = real.round(segments.coefficients / scale ** np.arange(spline.degree + 1))
    origin = float(spline.axis.origin) + base
    offset = f"(float)({text.minus('x', origin)})" if origin and real.suffix else None
    last = len(starts) - 1
    local = "u - starts[row]" if scale == 1 else f"(u - starts[row]) * {real.literal(scale)}"
    guard = f"    if (u < starts[0] || u > starts[{last}]) return NAN;\n" * segments.bounded
    if spline.period:
        period = real.literal(spline.period)
        guard = f"    u -= {period} * floor{real.suffix}((u - starts[0]) / {period});\n"
    body = f"""\
{real.table("starts", starts)}
    /* Ascending powers of t. The first and last rows apply outside the range. */
{real.table("coefficients", coefficients)}
    {real.name} u = {offset or text.minus("x", origin)};
    {real.name} t, y = 0;
    int row = 0, above = {last};

{guard}\
    if (u > starts[{last}]) row = {last};
    while (above - row > 1) {{
        const int middle = (row + above) / 2;
        if (u >= starts[middle]) row = middle; else above = middle;
    }}
    t = {local};
    for (int power = {spline.degree}; power >= 0; power--) y = y * t + coefficients[row][power];
    return y;
"""
    edges = segments.starts[1:]
    fractions = np.linspace(0.001, 0.999, 201)
    grid = (edges[:-1, None] + np.diff(edges)[:, None] * fractions).ravel()
    values = _piecewise(real.round(grid - base), starts, coefficients, real.round(scale))
    error = np.abs(values - spline.at(grid)).max()
    return Function(spline, real, "double" if origin else real.name, body, bool(guard), error)


def _piecewise(u: Floats, starts: Floats, coefficients: Floats, scale: Floats) -> Floats:
    """Compute what the exported spline does inside its range, in the arrays' own precision."""
    rows = np.searchsorted(starts[1:-1], u, side="right")
    t, y = (u - starts[rows]) * scale, np.zeros_like(u)
    for column in coefficients.T[::-1]:
        y = y * t + column[rows]
    return y


def _network(network: Network, real: Real) -> Function:
    size, inputs, f = network.size, network.inputs, real.suffix
    low, high = network.domain
    origins = remote(low, high) * (high > low) if f else np.zeros(inputs)
    centers = real.round(network.centers - origins)
    scales, weights = real.round(1 / network.widths), real.round(network.weights)
    argument = "double" if origins.any() else real.name

    points = np.random.default_rng(0).uniform(low, high, (2000, inputs))
    points = np.vstack([points, network.centers.clip(low, high)])
    values = np.full(len(points), real.round(network.bias))
    for center, scale, weight in zip(centers, scales, weights, strict=True):
        squares = ((real.round(points - origins) - center) * scale) ** 2
        values += weight * np.exp(-0.5 * squares.sum(axis=1))
    error = np.abs(values - network(points)).max()

    if not size:
        body = f"    (void)x;\n    return {real.literal(network.bias)};\n"
        return Function(network, real, argument, body, False, error)
    shift = Real("double").table("origins", origins) + "\n" if origins.any() else ""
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
    return Function(network, real, argument, body, True, error)
