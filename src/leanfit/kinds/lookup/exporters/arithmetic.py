"""A table's integer expressions, which C and Python write alike."""

from collections.abc import Sequence

from leanfit.io.exporters.text import minus
from leanfit.lookup.layouts import STENCILS, Even
from leanfit.lookup.model import IntegerTable

NEIGHBOURS = "abcd"
"""The names of the values that an even piece uses."""


def horner(table: IntegerTable, columns: Sequence[str]) -> list[str]:
    """Return the assignments that leave the polynomial's value in y.

    `columns` reads an uneven piece's coefficients. An even piece uses `NEIGHBOURS`.
    """
    if isinstance(table.layout, Even):
        columns = [_combination(row) for row in STENCILS[table.degree]]
    *lower, highest = zip(columns, table.scales, strict=True)
    steps = [f"y = {times(*highest)}"]
    for column, scale in reversed(lower):
        steps.append(f"y = ((y * t) >> {table.t_bits}) + {times(column, scale)}")
    return steps


def result(table: IntegerTable) -> str:
    """Return the expression that turns y into counts, once it is shifted and saturated."""
    total = minus("y", -table.offset)
    return total if table.gain == 1 else times(bracketed(total), table.gain)


def times(value: str, factor: int) -> str:
    """Return a product. Unlike a left shift, C defines it for negative values."""
    return value if factor == 1 else f"{value} * {factor}"


def shifted(value: str, bits: int) -> str:
    """Return a value shifted right, ready to be an operand."""
    return f"({value} >> {bits})" if bits else value


def _combination(weights: Sequence[int]) -> str:
    """Return a weighted sum of the neighbours, with those of one weight gathered."""
    named, groups = list(zip(NEIGHBOURS, weights, strict=False)), []
    for size in sorted({abs(weight) for weight in weights} - {0}):
        plus, less = ([name for name, weight in named if weight == w] for w in (size, -size))
        group = " - ".join([" + ".join(plus), *less]) if plus else " + ".join(less)
        if size > 1:
            group = f"{size} * {bracketed(group)}"
        groups.append(f"{'+' if plus else '-'} {group}")
    return bracketed(" ".join(groups).removeprefix("+ "))


def bracketed(expression: str) -> str:
    """Return an expression in brackets, unless it is one name or number."""
    return expression if expression.isalnum() else f"({expression})"
