"""What a report shows of an additive model."""

from typing import Any

import numpy as np

from leanfit.additive import results
from leanfit.additive.model import AdditiveModel, Term
from leanfit.core import validation, variables
from leanfit.core.arrays import Floats
from leanfit.io.reports.chart import Band, Chart, Curve, Listing, Panel, Points, Rows, Scale
from leanfit.kinds.additive import description
from leanfit.kinds.additive.grids import Grid, grid, slices

_TERMS, _POINTS = 12, 120


def chart(fit: Any, x: Any, y: Any) -> Chart:
    """Return the rows against their predictions, and a panel for each leading term."""
    own: AdditiveModel = fit.model_
    if own.classes:
        measured = variables.Variable("y", own.classes).encode(validation.column("y", y))
    else:
        measured = validation.finite_column("y", y, len(x))
    # Models of different sizes use different columns, and each keeps the labels of its own.
    labelled = {v.name: v for model in (own, *fit.front_) for v in model.variables if v.levels}
    table = variables.encode([labelled.get(each.name, each) for each in own.variables], x)

    def panels(model: AdditiveModel, rows: Rows) -> list[Panel]:
        cells, band = table[rows], fit.bands(model)
        fitted = model.mean(model.at(cells))
        residuals = measured[rows] - fitted if model.link == "identity" else None
        terms = [
            _single(term, table, cells, residuals, band)
            if len(term.columns) == 1
            else _pair(term, table)
            for term, *_ in fit.ranks(model)[:_TERMS]
        ]
        return [_agreement(model, fitted, measured[rows]), *terms]

    def listings(model: AdditiveModel) -> list[Listing]:
        ranks = [(term.name, f"{effect:.3g}", share) for term, effect, share in fit.ranks(model)]
        note = "A term's effect is its standard deviation over the rows."
        return [
            Listing(
                "How much each term matters", [("term", "effect", "share"), *ranks], note, True
            ),
            Listing("Products", description.table(model)),
        ]

    facts = {"Model": f"terms that add up to the {description.effect_name(own)}"}
    return Chart(panels=panels, listings=listings, facts=facts, unit="numbers")


def _agreement(model: AdditiveModel, fitted: Floats, measured: Floats) -> Panel:
    ends = np.array([fitted.min(), fitted.max()])
    curves = [Curve(ends, ends, "perfect agreement")]
    if model.classes:
        tenths = np.array_split(np.argsort(fitted), min(10, len(fitted)))
        means = np.array([(fitted[rows].mean(), measured[rows].mean()) for rows in tenths]).T
        curves.append(Curve(means[0], means[1], "each tenth of the rows", joined=False))
    return Panel(
        x=Scale(f"predicted {description.output_name(model)}"),
        y=Scale(model.y_name or "y"),
        points=Points(fitted, measured, fitted if model.link == "identity" else None),
        curves=curves,
    )


def _single(
    term: Term, table: Floats, rows: Floats, residuals: Floats | None, band: results.Band
) -> Panel:
    (column,) = term.columns
    along, values = grid(term, column, table[:, column], _POINTS), term.of_rows(rows)
    x, scale, factor = along.locate(rows[:, column]), *_scale(term, 0, along)
    points = Points(x * factor, values, label="rows")
    if residuals is not None:
        points = Points(x * factor, values + residuals, label="term plus residual")
    return Panel(
        title=term.name,
        x=scale,
        y=_effect(term),
        points=points,
        curves=[Curve(along.places * factor, term.at(along.cells), "term", not along.labels)],
        band=Band(along.places * factor, *band(term, [along.cells], 0.95), "95% interval"),
    )


def _pair(term: Term, table: Floats) -> Panel:
    """Return a curve along one input for a few values of the other."""
    cells = table[:, list(term.columns)].T
    grids = [grid(term, *each, _POINTS) for each in zip(term.columns, cells, strict=True)]
    first, lines = slices(term, grids, cells)
    along, (scale, factor) = grids[first], _scale(term, first, grids[first])
    curves = [Curve(along.places * factor, y, name, not along.labels) for name, y in lines.items()]
    return Panel(title=term.name, x=scale, y=_effect(term), curves=curves)


def _scale(term: Term, place: int, along: Grid) -> tuple[Scale, int]:
    """Return an input's axis, and what its places are multiplied by."""
    variable = term.variables[place]
    dates = variable.dates and not along.labels
    return Scale(variable.name, dates=dates, categories=along.labels), 86_400 if dates else 1


def _effect(term: Term) -> Scale:
    return Scale(f"change in {description.effect_name(term.model)}")
