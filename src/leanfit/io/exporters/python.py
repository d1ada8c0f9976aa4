"""A model as a Python function that needs only the standard library."""

from __future__ import annotations

import builtins
import keyword
from typing import TYPE_CHECKING, Any

from leanfit import models
from leanfit.core.arrays import Floats
from leanfit.io.exporters import text
from leanfit.io.exporters.segments import PieceTable

if TYPE_CHECKING:
    from leanfit.rbf.model import Network
    from leanfit.spline.model import Spline

_RESERVED = {*keyword.kwlist, *dir(builtins), "bisect", "math"}


def source(model: Any, name: str) -> str:
    """Return the text of a module that defines the function `name`."""
    text.check_name(name, _RESERVED, "Python")
    spline = models.kind(model) == "spline"
    module, body = ("bisect", _spline(model)) if spline else ("math", _network(model))
    docstring = "\n".join(f"    {line}".rstrip() for line in text.description(model)).lstrip()
    return f'import {module}\n\n\ndef {name}(x):\n    """{docstring}\n    """\n{body}'


def _spline(spline: Spline) -> str:
    table = PieceTable.of(spline)
    steps = [f"x = {text.minus('x', spline.axis.origin)}"] if spline.axis.origin else []
    if spline.period:
        steps += [f"x -= {spline.period} * ((x - starts[0]) // {spline.period})"]
    steps += ["if x != x:", "    return x"]
    if table.bounded:
        refusal = 'raise ValueError("x is outside the fitted range")'
        steps += [
            "if not starts[0] <= x <= starts[-1]:",
            "    " + (refusal if spline.extrapolate == "error" else 'return float("nan")'),
        ]
    guards = "".join(f"    {step}\n" for step in steps)
    return f"""\
{_constant("starts", table.starts)}
    # Ascending powers of (x - start). The first and last rows apply outside the range.
{_constant("coefficients", table.coefficients)}
{guards}\
    row = -1 if x > starts[-1] else bisect.bisect_right(starts, x, 1, len(starts) - 1) - 1
    y = 0.0
    for coefficient in reversed(coefficients[row]):
        y = y * (x - starts[row]) + coefficient if y else coefficient  # x may be infinite
    return y
"""


def _network(network: Network) -> str:
    return f"""\
{_constant("centers", network.centers)}
{_constant("widths", network.widths)}
{_constant("weights", network.weights)}
    if len(x) != {network.inputs}:
        raise ValueError("x must be a sequence of {network.inputs} inputs")
    y = {network.bias!r}
    for center, width, weight in zip(centers, widths, weights):
        offsets = [(value - c) / w for value, c, w in zip(x, center, width)]
        y += weight * math.exp(-0.5 * sum(offset * offset for offset in offsets))
    return y
"""


def _constant(name: str, array: Floats) -> str:
    """Return the assignment of an array as tuples, which Python builds once, when it compiles."""
    if not array.size:
        return f"    {name} = ()"
    items = array.tolist() if array.ndim == 1 else map(tuple, array.tolist())
    return f"    {name} = (\n{text.wrapped(map(repr, items), 8)}\n    )"
