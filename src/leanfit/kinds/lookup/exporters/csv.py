"""A look-up table's stored words as CSV."""

from leanfit.io.exporters.delimited import rows_to_csv
from leanfit.kinds.lookup import description
from leanfit.lookup.model import IntegerTable


def export(table: IntegerTable) -> str:
    """Return each piece's first code, and a column for each array of the C function."""
    return rows_to_csv(description.rows(table))
