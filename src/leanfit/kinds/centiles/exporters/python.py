"""Centiles as a Python function."""

import textwrap

from leanfit.io.exporters import python
from leanfit.kinds.spline import description
from leanfit.kinds.spline.exporters import python as curves
from leanfit.spline.centiles import Centiles


def export(centiles: Centiles, *, name: str = "centiles") -> str:
    """Return a file that defines `name`, which returns a list of the quantiles at x."""
    first = centiles.curves[0]
    inputs, names = curves.parameters(first), [f"curve{i}" for i in range(len(centiles.curves))]
    inner = "".join(
        f"\n    def {each}({inputs}):\n{textwrap.indent(curves.body(curve), '    ')}"
        for each, curve in zip(names, centiles.curves, strict=True)
    )
    body = f"{inner}\n    return sorted(curve({inputs}) for curve in ({', '.join(names)},))\n"
    comment = [*description.comment(first), f"It returns {', '.join(centiles.labels)}."]
    return python.source(name, comment, "bisect math", body, inputs)
