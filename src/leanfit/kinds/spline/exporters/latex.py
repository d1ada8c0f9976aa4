"""A spline as a LaTeX formula."""

from leanfit.core.arrays import Floats
from leanfit.io.exporters import latex
from leanfit.kinds.spline.exporters import addends
from leanfit.kinds.spline.exporters.pieces import PieceTable
from leanfit.spline.model import Spline

_MEANS = {"identity": "{}", "log": r"\exp {}", "logit": r"1 / (1 + \exp(-{}))"}
_PLACE_DIGITS = 12


def export(spline: Spline) -> str:
    """Return y in terms of s(u), u in terms of x, and then s with a line for each piece."""
    table = PieceTable.of(spline)
    edges = [latex.number(edge, _PLACE_DIGITS) for edge in table.starts[1:]]
    signs = ["<"] * (len(edges) - 2) + [r"\le"]
    inner = zip(edges[:-1], signs, edges[1:], strict=True)
    ranges = [f"u < {edges[0]}", *(rf"{a} \le u {sign} {b}" for a, sign, b in inner)]
    rows = zip(table.starts, table.coefficients, [*ranges, f"u > {edges[-1]}"], strict=True)
    cases = [_case(*row) for row in rows]
    lines = " \\\\\n".join(cases[1:-1] if table.bounded or spline.period else cases)
    outer = r"\max(0, {})" if spline.nonnegative else _MEANS[spline.link]
    columns = list(map(_name, addends.column_names(spline)))
    added = addends.addends(spline, "u", columns, latex.number, (r"\cos", r"\sin"), r"\,")
    terms = [f"- {term[1:]}" if term[0] == "-" else f"+ {term}" for term in added]
    equations = [
        (_name(spline.y_name or "y"), [outer.format(r"\eta" if terms else "s(u)")]),
        *[(r"\eta", ["s(u)", *terms])] * bool(terms),
        ("u", [_offset(spline)]),
        ("s(u)", [f"\\begin{{cases}}\n{lines}\n\\end{{cases}}"]),
    ]
    return latex.aligned(equations)


def _offset(spline: Spline) -> str:
    u, start = _name(spline.x_name or "x"), spline.breaks[0]
    if spline.axis.kind == "log":
        return rf"\ln {u}"
    if spline.axis.kind == "datetime":
        u += r"\text{ (seconds since 1970)}"
    if spline.axis.origin:
        u += f" {'+-'[spline.axis.origin > 0]} {abs(spline.axis.origin)}"
    if not spline.period:
        return u
    first, period = (latex.number(value, _PLACE_DIGITS) for value in (start, spline.period))
    return rf"{first} + \bigl(({u} {latex.signed(-start, _PLACE_DIGITS)}) \bmod {period}\bigr)"


def _case(start: float, coefficients: Floats, where: str) -> str:
    """Return a piece and its range. One that bends takes a line for every two terms."""
    if not coefficients[2:].any():
        return f"{_sum(_terms(_less('u', start), coefficients))} & {where}"
    terms = _terms("t", coefficients)
    pairs = [terms[first : first + 2] for first in range(2, max(len(terms), 3), 2)]
    lines = [f"{_sum(terms[:2])} & {where},", *(rf"\quad {{}} {' '.join(each)}" for each in pairs)]
    lines[1] += rf" & \quad t = {_less('u', start).strip('()')}"
    return " \\\\\n".join(lines)


def _terms(t: str, coefficients: Floats) -> list[str]:
    powers = ["", rf"\,{t}", *(rf"\,{t}^{{{p}}}" for p in range(2, len(coefficients)))]
    return [latex.signed(c) + power for c, power in zip(coefficients, powers, strict=False) if c]


def _sum(terms: list[str]) -> str:
    return " ".join(terms).removeprefix("+ ") or "0"


def _less(variable: str, constant: float) -> str:
    return f"({variable} {latex.signed(-constant, _PLACE_DIGITS)})" if constant else variable


def _name(column: str) -> str:
    """Return a column's variable, which is upright if the formula has its own of that name."""
    return latex.text(column) if column in ("s", "t", "u") else latex.name(column)
