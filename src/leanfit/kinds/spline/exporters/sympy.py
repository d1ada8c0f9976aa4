"""A spline as an expression for SymPy."""

from leanfit.core.arrays import Floats
from leanfit.io.exporters.symbolic import mean, number, symbol, total
from leanfit.kinds.spline.exporters import addends
from leanfit.kinds.spline.exporters.pieces import PieceTable
from leanfit.spline.model import Spline


def export(spline: Spline) -> str:
    """Return a Piecewise in a symbol named after x. Dates are seconds since 1970."""
    table, u = PieceTable.of(spline), symbol(spline.x_name or "x")
    if spline.axis.kind == "log":
        u = f"log({u})"
    if spline.axis.origin:
        u = f"({u} - ({spline.axis.origin}))"
    columns = list(map(symbol, addends.column_names(spline)))
    added = addends.addends(spline, u, columns, number)
    if spline.period:
        first = number(table.starts[0])
        u = f"({first} + Mod({u} - {first}, {number(spline.period)}))"
    rows = zip(table.starts, table.coefficients, strict=True)
    pieces = [_polynomial(f"({u} - {number(start)})", row) for start, row in rows]
    if spline.nonnegative:
        pieces = [f"Max(0, {piece})" for piece in pieces]
    if table.bounded:
        pieces[0] = pieces[-1] = "nan"
    *inner, end = map(number, table.starts[1:])
    tests = [*(f"{u} < {start}" for start in inner), f"{u} <= {end}", "True"]
    cases = ", ".join(f"({piece}, {test})" for piece, test in zip(pieces, tests, strict=True))
    return mean(spline.link, total([f"Piecewise({cases})", *added])) + "\n"


def _polynomial(t: str, coefficients: Floats) -> str:
    return total(number(c) + f"*{t}**{p}" * (p > 0) for p, c in enumerate(coefficients) if c)
