"""A dynamic model's numbers as CSV."""

from leanfit.io.exporters.delimited import rows_to_csv
from leanfit.kinds.narx import description
from leanfit.narx.models import Model


def export(model: Model) -> str:
    """Return the table of numbers."""
    return rows_to_csv(description.table(model))
