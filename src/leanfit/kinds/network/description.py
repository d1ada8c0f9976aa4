"""A network in words and as a table, for exports, pictures and reports."""

from typing import Any

import numpy as np

from leanfit.io.exporters.text import inert
from leanfit.rbf.model import Network


def input_names(network: Network) -> list[str]:
    """Return the names of the inputs: those saved, or else x1, x2 and so on."""
    return list(network.x_names or (f"x{number + 1}" for number in range(network.inputs)))


def comment(network: Network) -> list[str]:
    """Return the lines of the comment above an exported function."""
    output, names = inert(network.y_name or "y"), map(inert, input_names(network))
    ranges = zip(names, *network.domain, strict=True)
    return [
        f"{output}: a network of {network.size} Gaussian units, from leanfit.",
        "",
        "The inputs, with the ranges that it was fitted on:",
        *(f"  x[{k}]  {name}, {a:.12g} to {b:.12g}" for k, (name, a, b) in enumerate(ranges)),
    ]


def table(network: Network) -> list[list[Any]]:
    """Return headings, then a row for the bias and one for each unit."""
    names = input_names(network)
    headings = [f"{part}_{name}" for part in ("center", "width") for name in names]
    units = np.column_stack([network.weights, network.centers, network.widths]).tolist()
    return [
        ["unit", "weight", *headings],
        ["bias", network.bias, *[""] * len(headings)],
        *([number, *unit] for number, unit in enumerate(units, 1)),
    ]
