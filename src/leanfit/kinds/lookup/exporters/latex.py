"""A look-up table as LaTeX."""

from leanfit.io.exporters import latex
from leanfit.kinds.lookup.exporters.formula import Formula
from leanfit.lookup.model import IntegerTable

_FLOOR = r"\left\lfloor \frac{{{}}}{{{}}} \right\rfloor"


def export(table: IntegerTable) -> str:
    """Return equations for the input u, the polynomial p and the value."""
    domain = table.domain
    formula = Formula(table, _FLOOR, r" \cdot ", r"\min({}, {})", r"\max({}, {})")
    pieces = list(formula.pieces("u"))
    starts = [0, *(stop for stop, _ in pieces[:-1])]
    cases = " \\\\\n".join(
        rf"{y} & {start} \le u < {stop}" for start, (stop, y) in zip(starts, pieces, strict=True)
    )
    value = rf"{latex.number(table.y_step, 16)} \left({formula.counts('p')}\right)"
    equations = [
        ("u", [formula.input(_name(domain.x_name or "x"))]),
        ("p", [f"\\begin{{cases}}\n{cases}\n\\end{{cases}}"]),
        (_name(domain.y_name or "y"), [value]),
    ]
    return latex.aligned(equations)


def _name(column: str) -> str:
    """Return a column's variable, which is upright if the formula has its own of that name."""
    return latex.text(column) if column in ("u", "p") else latex.name(column)
