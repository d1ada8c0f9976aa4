"""What a fit tells the user when it has set rows aside."""

import numpy as np

from leanfit.core.arrays import Bools, Ints
from leanfit.rbf.data.table import TrainingTable


def outlier_notice(data: TrainingTable, kept: Bools, places: Ints, outliers: Ints) -> str:
    """Name the first few outliers, each by its wild cell."""
    low, high = data.take(kept).domain

    def cell(row: int) -> str:
        if not data.remote[row]:
            return f"{data.y_name or 'y'} = {data.y[row]:g}"
        k = np.argmax(np.abs(2 * data.X[row] - low - high) / np.maximum(high - low, 1e-100))
        return f"{data.x_names[k] if data.x_names else f'X[:, {k}]'} = {data.X[row, k]:g}"

    listed = [f"{cell(places[row])} in row {row}" for row in outliers[:5]]
    count = "1 row is" if len(outliers) == 1 else f"{len(outliers)} rows are"
    return (
        f"{count} far from what the others show, and left out of the fit: {', '.join(listed)}"
        f"{', ...' * (len(outliers) > 5)} (counted from 0). To fit every row, set noise to "
        "independent."
    )
