"""A look-up table as an expression that `sympy.sympify` reads."""

from leanfit.io.exporters import symbolic
from leanfit.kinds.lookup.exporters.formula import Formula
from leanfit.lookup.model import IntegerTable


def export(table: IntegerTable) -> str:
    """Return the table's value at a whole-number code, in y's units."""
    formula = Formula(table, "floor(({})/{})", "*", "Min({}, {})", "Max({}, {})")
    u = formula.input(symbolic.symbol(table.domain.x_name or "x"))
    *others, (_, last) = formula.pieces(u)
    cases = "".join(f"({y}, {u} < {stop}), " for stop, y in others)
    counts = formula.counts(f"Piecewise({cases}({last}, True))")
    return f"{symbolic.number(table.y_step)}*({counts})\n"
