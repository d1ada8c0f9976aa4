"""A dynamic model's numbers as CSV."""

from leanfit.io.exporters.delimited import rows_to_csv
from leanfit.kinds.narx import description
from leanfit.narx.model import DynamicModel


def export(model: DynamicModel) -> str:
    """Return the table of terms."""
    return rows_to_csv(description.table(model))
