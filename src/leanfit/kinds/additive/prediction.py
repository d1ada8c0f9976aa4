"""``leanfit predict`` for an additive model."""

from collections.abc import Sequence

import numpy as np

from leanfit.additive.model import AdditiveModel
from leanfit.cli.columns import locate
from leanfit.cli.prediction import announce, result
from leanfit.core.variables import UNSEEN, Variable
from leanfit.io.readers import Column, DataTable
from leanfit.kinds.additive import description


def predict(
    model: AdditiveModel, table: DataTable, *, x: Sequence[str] | None = None, terms: bool = False
) -> list[Column]:
    """Return the columns that the model uses, its predictions and, if asked, their terms."""
    names = [variable.name for variable in model.variables]
    # The file need not have the columns that the model ignores, unless it goes by their places.
    by_name = not x and all(names[column] in table for column in model.columns)
    wanted = model.columns if by_name else range(len(names))
    found = locate(table, [names[k] for k in wanted], x, text=True)
    located = dict(zip(wanted, found, strict=True))
    inputs = [_as(model.variables[k], located[k], table) for k in model.columns]
    cells, outside = np.zeros((len(table), len(names)), order="F"), np.zeros(len(table), bool)
    for place, column in zip(model.columns, inputs, strict=True):
        cells[:, place] = encoded = model.variables[place].encode(column.filled())
        if vector := model.knot_vectors.get(place):
            outside |= (encoded < vector.breaks[0]) | (encoded > vector.breaks[-1])
        elif column.has_labels:
            outside |= encoded == UNSEEN
    predictor, known = model.at(cells), table.aligned
    values = {f"predicted {description.output_name(model)}": model.mean(predictor)}
    if model.classes:
        labels = np.array(model.classes, object)[(predictor > 0).astype(int)]
        values[f"predicted {model.y_name or 'y'}"] = labels
    if terms:
        values["baseline"] = np.full(len(table), model.baseline)
        values |= {f"term {term.name}": term.of_rows(cells) for term in model.terms.values()}
    announce(table, inputs, known, outside[known])
    return [*inputs, *(result(name, each[known], known) for name, each in values.items())]


def _as(variable: Variable, column: Column, table: DataTable) -> Column:
    """Return a column as labels if the model takes it so, though this file's look like numbers."""
    if variable.levels is None or column.has_labels:
        return column
    return table.labels(column.places[0] + 1)
