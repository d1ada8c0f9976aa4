"""A spline as a spreadsheet formula."""

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.axis import IN_DAYS
from leanfit.io.exporters.excel import MEANS, SheetRow, days, minus, number
from leanfit.io.exporters.text import short_origin
from leanfit.kinds.spline.exporters import addends
from leanfit.kinds.spline.exporters.pieces import PieceTable
from leanfit.spline.model import Spline


def export(spline: Spline, *, cell: str) -> str:
    """Return the formula that reads x from `cell`, and any covariates from those to its right."""
    row = SheetRow(cell, 1 + len(addends.column_names(spline)))
    return row.formula(expression(spline, row.inputs[0], row))


def expression(spline: Spline, cell: str, row: SheetRow) -> str:
    """Return the curve at `cell`, as a balanced tree of IFs."""
    table = PieceTable.of(spline)
    # Excel keeps 15 digits of a constant, so a large part that all starts share is split off.
    base = float(short_origin(spline.breaks[0], spline.breaks[-1]))
    starts = table.starts - base
    x = minus(f"LN({cell})" if spline.axis.kind == "log" else cell, spline.axis.origin + base)
    if spline.axis.kind == "datetime":
        day, seconds = divmod(spline.axis.origin, 86_400)
        elapsed = f"{minus(days(cell), day)}*86400"
        x = f"ROUND({minus(elapsed, seconds + base)},5)"  # a serial number is good to 1 µs
    if spline.period:
        x = f"({number(starts[0])}+MOD({minus(x, starts[0])},{number(spline.period)}))"
    pieces = [
        _horner(minus(x, start), coefficients)
        for start, coefficients in zip(starts, table.coefficients, strict=True)
    ]
    if table.bounded:
        pieces[0] = pieces[-1] = "NA()"

    def choose(first: int, last: int) -> str:
        if first == last:
            return pieces[first]
        middle = (first + last + 1) // 2
        left, right = row.fit(choose(first, middle - 1), choose(middle, last))
        below = "<=" if middle == len(pieces) - 1 else "<"
        return f"IF({x}{below}{number(starts[middle])},{left},{right})"

    outer = "MAX(0,{})" if spline.nonnegative else MEANS[spline.link]
    named = zip(row.inputs[1:], addends.column_names(spline), strict=False)
    columns = [days(each) if name.endswith(IN_DAYS) else each for each, name in named]
    terms = addends.addends(spline, minus(x, -base), columns, number, ("COS", "SIN"), "*")
    whole = row.total([choose(0, len(pieces) - 1), *(term.replace(" ", "") for term in terms)])
    return outer.format(whole)


def _horner(t: str, coefficients: Floats) -> str:
    *lower, highest = np.trim_zeros(coefficients, "b") if coefficients.any() else [0.0]
    expression = number(highest)
    for coefficient in reversed(lower):
        expression = f"{number(coefficient)}+{t}*({expression})"
    return expression
