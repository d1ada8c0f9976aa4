"""``leanfit predict`` for a look-up table."""

from collections.abc import Sequence

from leanfit.cli.columns import locate
from leanfit.cli.prediction import announce, result
from leanfit.io.readers import Column, DataTable
from leanfit.lookup.model import IntegerTable


def predict(
    model: IntegerTable, table: DataTable, *, x: Sequence[str] | None = None
) -> list[Column]:
    """Return the codes, the table's values, and the counts that the C function gives."""
    domain = model.domain
    (column,) = locate(table, [domain.x_name or "x"], x)
    known, codes = column.known, column.values[column.known]
    counts = model.counts(codes)
    announce(table, [column], known, (codes < domain.first) | (codes > domain.last))
    predicted = result(f"predicted {domain.y_name or 'y'}", counts * domain.y_step, known)
    return [column, predicted, result("counts", counts, known)]
