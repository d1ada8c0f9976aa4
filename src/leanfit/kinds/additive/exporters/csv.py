"""An additive model's numbers as CSV."""

from leanfit.additive.model import AdditiveModel
from leanfit.io.exporters.delimited import rows_to_csv
from leanfit.kinds.additive import description


def export(model: AdditiveModel) -> str:
    """Return the table of products."""
    return rows_to_csv(description.table(model))
