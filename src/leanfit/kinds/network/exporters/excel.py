"""A network as a spreadsheet formula."""

from leanfit.core.arrays import Floats
from leanfit.core.axis import IN_DAYS
from leanfit.io.exporters.excel import SheetRow, days, minus, number
from leanfit.io.exporters.text import short_origin
from leanfit.kinds.network import description
from leanfit.rbf.model import IGNORED, Network


def export(network: Network, *, cell: str) -> str:
    """Return the formula that reads the inputs from `cell` and those to its right."""
    row = SheetRow(cell, network.inputs)
    bases = short_origin(*network.domain)
    named = zip(row.inputs, description.input_names(network), strict=True)
    cells = [days(each) if name.endswith(IN_DAYS) else each for each, name in named]
    inputs = list(map(minus, cells, bases))

    def unit(center: Floats, width: Floats, weight: float) -> str:
        squares = [
            f"({minus(x, c)}/{number(w)})^2"
            for x, c, w in zip(inputs, center, width, strict=True)
            if w < IGNORED
        ]
        # Far from a unit, LibreOffice's EXP would report an underflow as an error.
        return f"{number(weight)}*EXP(-0.5*MIN({row.total(squares)},1000))"

    units = map(unit, network.centers - bases, network.widths, network.weights)
    return row.formula(row.total([number(network.bias), *units]))
