"""A network's numbers as CSV."""

from leanfit.io.exporters.delimited import rows_to_csv
from leanfit.kinds.network import description
from leanfit.rbf.model import Network


def export(network: Network) -> str:
    """Return the table of units."""
    return rows_to_csv(description.table(network))
