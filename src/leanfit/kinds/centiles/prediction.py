"""``leanfit predict`` for centiles."""

from collections.abc import Sequence

from leanfit.cli.prediction import result
from leanfit.io.readers import Column, DataTable
from leanfit.kinds.spline.prediction import read_inputs
from leanfit.spline.centiles import Centiles


def predict(
    centiles: Centiles, table: DataTable, *, x: Sequence[str] | None = None
) -> list[Column]:
    """Return the input columns, and one for each quantile."""
    inputs, name = read_inputs(centiles.curves[0], table, x), centiles.curves[0].y_name or "y"
    values = zip(centiles.labels, centiles(inputs.x, inputs.covariates).T, strict=True)
    return [
        *inputs.columns,
        *(result(f"{name} {label}", each, inputs.known) for label, each in values),
    ]
