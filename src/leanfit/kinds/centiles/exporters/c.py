"""Centiles as a C99 function."""

from leanfit.io.exporters import c
from leanfit.kinds.spline.exporters.c import function
from leanfit.spline.centiles import Centiles


def export(centiles: Centiles, *, name: str = "centiles", precision: str) -> str:
    """Return a file that defines `name`, which fills an array with the quantiles at x."""
    c.check_name(name)
    curves = [function(curve, c.FloatType(precision)) for curve in centiles.curves]
    parts = [each.source(f"{name}_{place}", static=True) for place, each in enumerate(curves)]
    count, first = len(curves), curves[0]
    arguments = "x, covariates" if first.further else "x"
    calls = "".join(f"    y[{i}] = {name}_{i}({arguments});\n" for i in range(count))
    comment = c.comment([f"Fills y with {', '.join(centiles.labels)}, which never cross."])
    whole = f"""\
{comment}void {name}({first.argument} x{first.further}, {precision} y[{count}])
{{
    int i, j;

{calls}\
    for (i = 1; i < {count}; i++)
        for (j = i; j > 0 && y[j] < y[j - 1]; j--) {{
            const {precision} lower = y[j];
            y[j] = y[j - 1];
            y[j - 1] = lower;
        }}
}}
"""
    return "\n".join([*parts, whole])
