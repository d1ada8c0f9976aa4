"""An additive model in words and as a table, for exports, pictures and reports."""

import textwrap
from collections.abc import Callable
from typing import Any

from leanfit.additive.factors import CurveFactor, Factor, GapFactor, LevelFactor
from leanfit.additive.model import AdditiveModel
from leanfit.core.axis import IN_DAYS
from leanfit.core.variables import Variable
from leanfit.io.exporters.text import inert
from leanfit.kinds.additive.exporters.formula import rises


def input_name(variable: Variable) -> str:
    """Return a column's name, which for dates says how they become numbers."""
    return variable.name + IN_DAYS * variable.dates


def output_name(model: AdditiveModel) -> str:
    """Return the name of what the model predicts."""
    name = model.y_name or "y"
    if model.classes:
        return f"probability that {name} is {model.classes[1]}"
    return f"rate of {name}" if model.link == "log" else name


def effect_name(model: AdditiveModel) -> str:
    """Return the name of what the terms add to."""
    if model.classes:
        return f"log odds of {model.y_name or 'y'} = {model.classes[1]}"
    return "log " * (model.link == "log") + output_name(model)


def cases(model: AdditiveModel, factor: LevelFactor | GapFactor) -> list[str]:
    """Return the labels at which an indicator is 1, with "" for a gap."""
    if isinstance(factor, GapFactor):
        return [""]
    levels = model.variables[factor.column].levels or ()
    return [levels[place] for place in factor.levels] + [""] * (factor.gap == 1)


def comment(model: AdditiveModel, gap: str, levels: Callable[[tuple[str, ...]], str]) -> list[str]:
    """Return the lines above an exported function, given how it takes gaps and categories."""
    lines = [
        f"{inert(output_name(model))}: an additive model of {model.size} numbers, from leanfit.",
        "",
        f"The inputs, with the ranges that it was fitted on. Give {gap} for a missing one.",
    ]
    used = set(model.columns)
    for column, variable in enumerate(model.variables):
        what = "only whether it is missing" if column in used else "not used"
        if vector := model.knot_vectors.get(column):
            what = f"{vector.breaks[0]:.12g} to {vector.breaks[-1]:.12g}"
        elif variable.levels:
            what = levels(variable.levels)
        line = f"  x[{column}]  {inert(input_name(variable))}, {what}"
        lines += textwrap.wrap(line, 94, subsequent_indent=" " * 8)
    return lines


def table(model: AdditiveModel) -> list[list[Any]]:
    """Return headings, then a row for the intercept and one for each product."""
    rows: list[list[Any]] = [["coefficient", "input", "factor", "second input", "second factor"]]
    rows.append([model.intercept, "", "", "", ""])
    for product in sorted(model.products, key=lambda each: (len(each.columns), each.columns)):
        cells = [cell for factor in product.factors for cell in _cells(model, factor)]
        rows.append([product.coefficient, *cells, "", ""][:5])
    return rows


def _cells(model: AdditiveModel, factor: Factor) -> tuple[str, str]:
    name = input_name(model.variables[factor.column])
    if not isinstance(factor, CurveFactor):
        return name, f"is {' or '.join(case or 'missing' for case in cases(model, factor))}"
    parts = (
        f"{'+-'[height < 0]} {f'{abs(height)!r} ' * (abs(height) != 1)}{kind}({start!r}, {end!r})"
        for height, kind, (_, start, end) in rises(model, factor)
    )
    return name, " ".join(parts).removeprefix("+ ")
