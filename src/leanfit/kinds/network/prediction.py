"""``leanfit predict`` for a network."""

from collections.abc import Sequence

import numpy as np

from leanfit.cli.columns import in_days, locate
from leanfit.cli.prediction import announce, bands, result
from leanfit.core.arrays import Floats
from leanfit.core.axis import IN_DAYS
from leanfit.io.readers import Column, DataTable
from leanfit.kinds.network import description
from leanfit.rbf.model import Network


def predict(
    network: Network,
    table: DataTable,
    *,
    x: Sequence[str] | None = None,
    level: float | None = None,
) -> list[Column]:
    """Return the input columns, the network's values, and its bands if it has any."""
    names = description.input_names(network)
    inputs = locate(table, [name.removesuffix(IN_DAYS) for name in names], x)
    known = np.all([column.known for column in inputs], axis=0)
    points, (low, high) = np.column_stack(list(map(_numbers, inputs, names)))[known], network.domain
    predicted = result(f"predicted {network.y_name or 'y'}", network(points), known)
    columns = [*inputs, predicted, *bands(network, points, known, level)]
    announce(table, inputs, known, ((points < low) | (points > high)).any(axis=1))
    return columns


def _numbers(column: Column, name: str) -> Floats:
    if column.has_dates and not name.endswith(IN_DAYS):
        raise ValueError(f"Column {column.name} holds dates, but the model's {name} is a number.")
    return in_days(column).values
