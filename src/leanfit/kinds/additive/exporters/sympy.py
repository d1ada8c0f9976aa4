"""An additive model as an expression for SymPy."""

from leanfit.additive.factors import CurveFactor, Factor
from leanfit.additive.model import AdditiveModel
from leanfit.io.exporters.symbolic import mean, number, symbol, total
from leanfit.kinds.additive import description
from leanfit.kinds.additive.exporters.formula import Stretch, curve_text


def export(model: AdditiveModel) -> str:
    """Return the prediction in symbols named after the columns.

    A level is a symbol such as ``kind=steel``, and a gap is ``kind missing``. Each is 1 or 0.
    """

    def unit(stretch: Stretch) -> str:
        x, start, end = symbol(model.variables[stretch.column].name), stretch.start, stretch.end
        return f"Min(1, Max(0, ({x} - {number(start)})/{number(end - start)}))"

    def written(factor: Factor) -> str:
        if isinstance(factor, CurveFactor):
            return f"({curve_text(model, factor, unit, number, '{u}**2')})"
        name = model.variables[factor.column].name
        cases = description.cases(model, factor)
        return total(symbol(f"{name}={case}" if case else f"{name} missing") for case in cases)

    products = (
        "*".join([number(product.coefficient), *map(written, product.factors)])
        for product in model.products
    )
    return mean(model.link, total([number(model.intercept), *products])) + "\n"
