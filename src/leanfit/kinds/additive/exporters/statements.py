"""An additive model as a run of assignments, which C and Python spell differently."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from leanfit.additive.factors import CurveFactor, Factor, GapFactor, LevelFactor
from leanfit.additive.model import AdditiveModel
from leanfit.io.exporters.text import inert
from leanfit.kinds.additive.exporters.formula import Stretch, curve_text, stretches


class Statements(ABC):
    """Writes x0, x1 and so on for the inputs, u for their stretches, f for the factors, and y."""

    end = ""

    def __init__(self, model: AdditiveModel) -> None:
        self.model = model

    @abstractmethod
    def number(self, value: float) -> str: ...

    @abstractmethod
    def comment(self, words: str) -> str: ...

    @abstractmethod
    def define(self, name: str, value: str) -> str: ...

    @abstractmethod
    def read(self, column: int) -> str:
        """Return the statement that defines a column's x, with a gap in numbers filled."""

    @abstractmethod
    def unit(self, stretch: Stretch) -> str: ...

    @abstractmethod
    def indicator(self, factor: LevelFactor | GapFactor) -> str: ...

    def lines(self) -> Iterator[str]:
        """Yield the statements that add every product to y."""
        model = self.model
        units = {stretch: f"u{number}" for number, stretch in enumerate(stretches(model))}
        ordered = sorted(model.factors, key=lambda factor: factor.column)
        names = {factor: f"f{number}" for number, factor in enumerate(ordered)}

        def value(factor: Factor) -> str:
            if isinstance(factor, CurveFactor):
                return curve_text(model, factor, units.__getitem__, self.number)
            return self.indicator(factor)

        for column in model.columns:
            yield from ("", self.comment(inert(model.variables[column].name)))
            if column in model.knot_vectors or model.variables[column].levels:
                yield self.read(column)
            yield from (
                self.define(u, self.unit(s)) for s, u in units.items() if s.column == column
            )
            yield from (self.define(names[f], value(f)) for f in ordered if f.column == column)
        yield ""
        for product in sorted(model.products, key=lambda each: (len(each.columns), each.columns)):
            parts = [self.number(product.coefficient), *map(names.__getitem__, product.factors)]
            yield f"y += {' * '.join(parts)}{self.end}"

    def body(self, *lines: str) -> str:
        """Return lines, indented as a function's."""
        return "".join(f"    {line}".rstrip() + "\n" for line in lines)
