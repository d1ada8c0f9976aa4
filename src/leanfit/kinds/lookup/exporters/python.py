"""A look-up table as a Python function that gives the C function's integers, for a test bench."""

from leanfit.io.exporters import python, text
from leanfit.kinds.lookup import description
from leanfit.kinds.lookup.exporters import arithmetic
from leanfit.kinds.lookup.exporters.arithmetic import shifted, times
from leanfit.lookup.layouts import Even, Uneven
from leanfit.lookup.model import IntegerTable


def export(table: IntegerTable, *, name: str = "lookup") -> str:
    """Return a file that defines the function `name`, from a code to counts."""
    domain, layout = table.domain, table.layout
    clamped = text.minus(f"min(max(int(x), {domain.first}), {domain.last})", domain.first)
    lines = [f"u = {clamped}", *[f"u >>= {domain.ignored_bits}"] * bool(domain.ignored_bits)]
    lines += _even(layout) if isinstance(layout, Even) else _uneven(layout)
    lines += [f"t = {shifted('position', layout.shift - table.t_bits)}"] * bool(table.degree)
    lines += arithmetic.horner(table, [f"c{power}[i]" for power in range(table.degree + 1)])
    if table.capped:
        bound, cap = "min" if domain.sign > 0 else "max", times("c0[i + 1]", table.scales[0])
        lines += [f"if i < {layout.pieces - 1}:", f"    y = {bound}(y, {cap})"]
    lines += [f"y >>= {table.point}"] * bool(table.point)
    for bound, limit in zip(("max", "min"), table.saturation, strict=True):
        lines += [f"y = {bound}(y, {limit})"] * (limit is not None)
    lines.append(f"return {arithmetic.result(table)}")
    arrays = [python.constant(array.name, array.values) for array in layout.arrays]
    body = "".join(f"{line}\n" for line in [*arrays, *(f"    {line}" for line in lines)])
    return python.source(name, description.comment(table), "bisect", body)


def _even(layout: Even) -> list[str]:
    names = arithmetic.NEIGHBOURS[: layout.degree + 1]
    return [
        f"i, position = divmod({times('u', layout.rate)}, {2**layout.shift})",
        *(f"{name} = values[{text.minus('i', -k)}]" for k, name in enumerate(names)),
    ]


def _uneven(layout: Uneven) -> list[str]:
    lines = ["i, position = 0, u"]
    if layout.pieces > 1:
        lines = [
            f"i = bisect.bisect_right(starts, {shifted('u', layout.grid)}) - 1",
            f"position = u - {times('starts[i]', 2**layout.grid)}",
        ]
    return lines + ["position <<= zooms[i]"] * bool(layout.degree and layout.zooms.any())
