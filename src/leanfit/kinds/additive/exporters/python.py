"""An additive model as a Python function."""

from leanfit.additive.factors import GapFactor, LevelFactor
from leanfit.additive.model import AdditiveModel
from leanfit.io.exporters import python, text
from leanfit.kinds.additive import description
from leanfit.kinds.additive.exporters.formula import Stretch
from leanfit.kinds.additive.exporters.statements import Statements

_MEANS = {"identity": "y", "log": "math.exp(y)", "logit": "1 / (1 + math.exp(min(-y, 700)))"}
_LABEL = """
def label(cell):
    if cell is None or cell != cell:
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
"""


def export(model: AdditiveModel, *, name: str = "additive") -> str:
    """Return a file that defines the function `name`, which takes a row of the table."""
    writer, count = _Python(model), len(model.variables)
    has_levels = any(isinstance(factor, LevelFactor) for factor in model.factors)
    body = writer.body(
        *_LABEL.split("\n") * has_levels,
        f"if len(x) != {count}:",
        f'    raise ValueError("x must be a sequence of {count} inputs")',
        f"y = {model.intercept!r}",
        *writer.lines(),
        f"return {_MEANS[model.link]}",
    )
    comment = description.comment(model, "None or NaN", lambda _: "a label")
    return python.source(name, comment, "math", body)


class _Python(Statements):
    def number(self, value: float) -> str:
        return repr(float(value))

    def comment(self, words: str) -> str:
        return f"# {words}"

    def define(self, name: str, value: str) -> str:
        return f"{name} = {value}"

    def read(self, column: int) -> str:
        if levels := self.model.variables[column].levels:
            places = ", ".join(f"{level!a}: {place}" for place, level in enumerate(levels))
            return f"x{column} = {{{places}, '': None}}.get(label(x[{column}]), -1)"
        typical = self.model.knot_vectors[column].typical
        return f"x{column} = {typical!r} if {_gap(column)} else float(x[{column}])"

    def unit(self, stretch: Stretch) -> str:
        offset = text.minus(f"x{stretch.column}", stretch.start)
        return f"min(max(({offset}) / {stretch.end - stretch.start!r}, 0.0), 1.0)"

    def indicator(self, factor: LevelFactor | GapFactor) -> str:
        if isinstance(factor, GapFactor):
            return _gap(factor.column)
        x = f"x{factor.column}"
        inside = f"{x} in {{{', '.join(map(str, factor.levels))}}}" if factor.levels else "0"
        return f"{factor.gap!r} if {x} is None else {factor.share!r} if {x} < 0 else {inside}"


def _gap(column: int) -> str:
    return f"x[{column}] is None or math.isnan(x[{column}])"
