"""An additive model as a spreadsheet formula."""

from collections.abc import Iterable

from leanfit.additive.factors import CurveFactor, Factor, GapFactor
from leanfit.additive.model import AdditiveModel
from leanfit.io.exporters.excel import MEANS, SheetRow, days, minus, number, quoted
from leanfit.kinds.additive.exporters.formula import Stretch, curve_text


def export(model: AdditiveModel, *, cell: str) -> str:
    """Return the formula that reads a row of the table from `cell` and those to its right."""
    row = SheetRow(cell, len(model.variables))

    def unit(stretch: Stretch) -> str:
        column, start, end = stretch
        cell, typical = row.inputs[column], model.knot_vectors[column].typical
        given = days(cell) if model.variables[column].dates else cell
        x = f'IF({cell}="",{number(typical)},{given})'
        return f"MAX(0,MIN(1,{minus(x, start)}/{number(end - start)}))"

    def among(column: int, labels: Iterable[str]) -> str:
        tests = [f"IF(EXACT({row.inputs[column]},{quoted(label)}),1,0)" for label in labels]
        return row.shared(row.total(tests))

    seen = {
        column: among(column, levels)
        for column in model.columns
        if (levels := model.variables[column].levels)
    }

    def written(factor: Factor) -> str:
        if isinstance(factor, CurveFactor):
            return f"({curve_text(model, factor, unit, number, '{u}^2')})"
        gap = f'{row.inputs[factor.column]}=""'
        if isinstance(factor, GapFactor):
            return f"IF({gap},1,0)"
        levels = model.variables[factor.column].levels or ()
        inside = among(factor.column, (levels[place] for place in factor.levels))
        known = f"IF({seen[factor.column]}>0,{inside},{number(factor.share)})"
        return f"IF({gap},{number(factor.gap)},{known})"

    factors = {factor: written(factor) for factor in model.factors}
    products = (
        "*".join([number(product.coefficient), *map(factors.__getitem__, product.factors)])
        for product in model.products
    )
    return row.formula(MEANS[model.link].format(row.total([number(model.intercept), *products])))
