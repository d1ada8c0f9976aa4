"""An additive model as a LaTeX formula."""

from itertools import chain

from leanfit.additive.factors import CurveFactor, Factor, Product
from leanfit.additive.model import AdditiveModel
from leanfit.io.exporters import latex
from leanfit.kinds.additive import description
from leanfit.kinds.additive.exporters.formula import Rise, rises

_RISES = {"line": "u", "convex": "u^2", "concave": "u (2 - u)", "step": "u^2 (3 - 2 u)"}
_UNIT = r"\min\left(1, \max\left(0, \frac{x - a}{b - a}\right)\right)"
_DIGITS = 6


def export(model: AdditiveModel) -> str:
    """Return the model with a line for each product, and then the curves that it uses."""
    left = latex.name(model.y_name or "y")
    if model.classes:
        left = rf"\Pr({left} = {latex.text(model.classes[1])})"
    if model.link != "identity":
        left = rf"\operatorname{{{model.link}}} {left}"
    products = sorted(model.products, key=lambda each: (len(each.columns), each.columns))
    lines = [latex.number(model.intercept), *chain(*(_product(model, each) for each in products))]
    used = {rise.kind for curve in model.splines for rise in rises(model, curve)}
    definitions = [
        (rf"\operatorname{{{kind}}}(x; a, b)", [formula])
        for kind, formula in _RISES.items()
        if kind in used
    ]
    return latex.aligned([(left, lines), *definitions, *[("u", [_UNIT])] * bool(used)])


def _product(model: AdditiveModel, product: Product) -> list[str]:
    """Return a product's line, and any further ones that it needs, which are indented."""
    first, *others = (_factor(model, factor) for factor in product.factors)
    first[0] = rf"{latex.signed(product.coefficient, _DIGITS)}\,{first[0]}"
    for parts in others:
        parts[0] = rf"\cdot {parts[0]}"
    line, *more = latex.wrapped(chain(first, *others))
    return [line, *(rf"\qquad {each}" for each in more)]


def _factor(model: AdditiveModel, factor: Factor) -> list[str]:
    """Return a factor, in parts between which a line may break."""
    x = latex.name(description.input_name(model.variables[factor.column]))
    if not isinstance(factor, CurveFactor):
        cases = [latex.text(case or "missing") for case in description.cases(model, factor)]
        test = f"= {cases[0]}" if len(cases) == 1 else rf"\in \{{{', '.join(cases)}\}}"
        return [rf"\mathbf{{1}}[{x} {test}]"]

    def written(rise: Rise) -> str:
        height, kind, (_, start, end) = rise
        multiple = "" if abs(height) == 1 else latex.number(abs(height), _DIGITS)
        ends = ", ".join(latex.number(knot, 15) for knot in (start, end))
        return rf"{'+-'[height < 0]} {multiple}\operatorname{{{kind}}}({x}; {ends})"

    parts = list(map(written, rises(model, factor)))
    parts[0] = parts[0].removeprefix("+ ")
    if len(parts) > 1 or parts[0].startswith("-"):
        parts[0] = rf"\bigl({parts[0]}"
        parts[-1] += r"\bigr)"
    return parts
