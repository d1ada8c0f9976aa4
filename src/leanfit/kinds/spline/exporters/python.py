"""A spline as a Python function."""

from leanfit.io.exporters import python, text
from leanfit.kinds.spline import description
from leanfit.kinds.spline.exporters import addends, scales
from leanfit.kinds.spline.exporters.inverse import Inverse
from leanfit.kinds.spline.exporters.pieces import PieceTable
from leanfit.spline.model import Spline


def export(spline: Spline, *, name: str = "curve", inverse: bool) -> str:
    """Return a file that defines the function `name`, and if asked its inverse."""
    modules = "bisect math" if spline.transformed or spline.season else "bisect"
    curve = python.source(
        name, description.comment(spline), modules, body(spline), parameters(spline)
    )
    return curve + Inverse.of(spline, "double").python_source(name) if inverse else curve


def parameters(spline: Spline) -> str:
    """Return the function's parameters."""
    return "x, covariates" if spline.covariates else "x"


def body(spline: Spline) -> str:
    """Return the function's statements."""
    table = PieceTable.of(spline)
    steps = [f"x = {text.minus('x', spline.axis.origin)}"] if spline.axis.origin else []
    steps += ["x = math.log(x)"] * (spline.axis.kind == "log")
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
    value = "max(y, 0.0)" if spline.nonnegative else scales.python_inverse(spline.link, "y")
    columns = [f"covariates[{i}]" for i in range(len(addends.column_names(spline)))]
    terms = addends.addends(spline, "x", columns, waves=("math.cos", "math.sin"))
    added = "".join(f"    y += {term}\n" for term in terms)
    return f"""\
{python.constant("starts", table.starts)}
    # Ascending powers of (x - start). The first and last rows apply outside the range.
{python.constant("coefficients", table.coefficients)}
{guards}\
    row = -1 if x > starts[-1] else bisect.bisect_right(starts, x, 1, len(starts) - 1) - 1
    y = 0.0
    for coefficient in reversed(coefficients[row]):
        y = y * (x - starts[row]) + coefficient if y else coefficient  # x may be infinite
{added}\
    return {value}
"""
