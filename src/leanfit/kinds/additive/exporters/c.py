"""An additive model as a C99 function."""

from functools import reduce
from typing import Any

import numpy as np

from leanfit.additive import forms
from leanfit.additive.factors import Factor, GapFactor, LevelFactor
from leanfit.additive.model import AdditiveModel
from leanfit.core.arrays import Floats
from leanfit.io.exporters import c, text
from leanfit.kinds.additive import description
from leanfit.kinds.additive.exporters.formula import Stretch
from leanfit.kinds.additive.exporters.statements import Statements

_MEANS = {"identity": "y", "log": "exp{f}(y)", "logit": "1 / (1 + exp{f}(-y))"}
_PROBES = 2000  # rows at which the effect of rounding is measured


def export(model: AdditiveModel, *, name: str = "additive", precision: str) -> str:
    """Return a file that defines the function `name`, which takes a row of the table."""
    real, ranges = c.FloatType(precision), (v.breaks[[0, -1]] for v in model.knot_vectors.values())
    argument = c.FloatType("double") if any(text.short_origin(*ends) for ends in ranges) else real
    writer = _C(model, real, argument)
    body = writer.body(
        f"{real.name} y = {real.literal(model.intercept)};",
        *(writer.lines() if model.products else ["(void)x;"]),
        f"return {_MEANS[model.link].format(f=real.suffix)};",
    )
    comment = description.comment(model, "NAN", _codes)
    accuracy = _accuracy(model, real, argument)
    function = c.CFunction(
        comment, len(model.variables), real, argument.name, body, True, *accuracy
    )
    return function.source(name)


def _codes(levels: tuple[str, ...]) -> str:
    codes = (f"{place} for {text.inert(level)}" for place, level in enumerate(levels))
    return f"{', '.join(codes)}, or -1 for any other"


def _accuracy(model: AdditiveModel, real: c.FloatType, argument: c.FloatType) -> tuple[float, bool]:
    rng, table = np.random.default_rng(0), np.zeros((_PROBES, len(model.variables)))
    for column, vector in model.knot_vectors.items():
        places = np.arange(len(vector.breaks))
        table[:, column] = np.interp(rng.uniform(0, places[-1], _PROBES), places, vector.breaks)

    def compute(double: Any, kind: Any) -> Floats:
        given = double if argument.name == "double" else kind

        def values(factor: Factor) -> Floats:
            if factor not in model.splines:
                return kind(model.values(factor, table[:, factor.column]))
            knots, pieces = model.splines[factor]
            return kind(forms.evaluate(given(table[:, factor.column]), given(knots), kind(pieces)))

        factors, y = {each: values(each) for each in model.factors}, kind([model.intercept])
        for product in model.products:
            parts = map(factors.__getitem__, product.factors)
            y = y + reduce(np.multiply, parts, kind(product.coefficient))
        return model.mean(y)

    return c.accuracy(real, model.mean(model.at(table)), compute)


class _C(Statements):
    end = ";"

    def __init__(self, model: AdditiveModel, real: c.FloatType, argument: c.FloatType) -> None:
        super().__init__(model)
        self.real, self.argument = real, argument

    def number(self, value: float) -> str:
        return self.real.literal(value)

    def comment(self, words: str) -> str:
        return f"/* {words} */"

    def define(self, name: str, value: str) -> str:
        return f"const {self.real.name} {name} = {value};"

    def read(self, column: int) -> str:
        x, kind = f"x[{column}]", self.argument.name
        if levels := self.model.variables[column].levels:
            return f"const long x{column} = {x} >= 0 && {x} < {len(levels)} ? (long){x} : -1;"
        typical = self.argument.literal(self.model.knot_vectors[column].typical)
        return f"const {kind} x{column} = isnan({x}) ? {typical} : {x};"

    def unit(self, stretch: Stretch) -> str:
        column, start, end = stretch
        literal, f = self.argument.literal, self.argument.suffix
        offset = f"x{column} {'+' if start < 0 else '-'} {literal(abs(start))}"
        cast = f"({self.real.name})" * (self.real != self.argument)
        return f"{cast}fmin{f}(fmax{f}(({offset}) / {literal(end - start)}, 0), 1)"

    def indicator(self, factor: LevelFactor | GapFactor) -> str:
        gap, x = f"isnan(x[{factor.column}])", f"x{factor.column}"
        if isinstance(factor, GapFactor):
            return f"{gap} ? {self.number(1)} : {self.number(0)}"
        inside = " || ".join(f"{x} == {place}" for place in factor.levels) or "0"
        return (
            f"{gap} ? {self.number(factor.gap)} : {x} < 0 ? {self.number(factor.share)} : {inside}"
        )
