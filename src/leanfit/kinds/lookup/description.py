"""A look-up table in words and as rows, for exports, reports and the command."""

from itertools import zip_longest
from typing import Any

import numpy as np

from leanfit.io.exporters.text import inert
from leanfit.lookup.model import IntegerTable


def structure(table: IntegerTable) -> str:
    """Return a phrase such as "40 bytes of data: 5 uneven pieces of degree 3"."""
    size, pieces = table.size, table.layout.pieces
    spaced = f"{pieces} {table.spacing} pieces" if pieces > 1 else "1 piece"
    return f"{size} byte{'s' * (size > 1)} of data: {spaced} of degree {table.degree}"


def comment(table: IntegerTable) -> list[str]:
    """Return the lines of the comment above an exported function."""
    domain = table.domain
    name, output = inert(domain.x_name or "the code"), inert(domain.y_name or "y")
    counts = table.at(np.arange(domain.inputs))
    promises = [f"The result is {' and '.join(domain.shape)}, code by code."] * bool(domain.shape)
    return [
        f"{output}: a look-up table from leanfit, in {structure(table)}.",
        "",
        f"x is {name}, from {domain.first} to {domain.last}. Outside that range it is clamped.",
        f"The result is {output} in units of {domain.y_step!r}, from {counts.min()} to "
        f"{counts.max()}.",
        f"The worst error over all codes is {table.max_error:.6g}, or "
        f"{table.max_error / domain.y_step:.4g} units.",
        *promises,
    ]


def rows(table: IntegerTable) -> list[list[Any]]:
    """Return headings, then each piece's first code beside the stored arrays."""
    arrays = table.layout.arrays
    columns = [table.starts.tolist(), *(array.values.tolist() for array in arrays)]
    headings = ["first code", *(f"{array.name} ({array.word})" for array in arrays)]
    return [headings, *map(list, zip_longest(*columns, fillvalue=""))]
