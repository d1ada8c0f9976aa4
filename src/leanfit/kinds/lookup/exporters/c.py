"""A look-up table as a C99 function on 32-bit integers.

Every operand is widened to 32 bits before any arithmetic, so that the width of int does not matter.
The model has proven that nothing overflows.
"""

from leanfit.io.exporters import c, text
from leanfit.kinds.lookup import description
from leanfit.kinds.lookup.exporters import arithmetic
from leanfit.kinds.lookup.exporters.arithmetic import shifted, times
from leanfit.lookup.layouts import INT32, Array, Even, Uneven
from leanfit.lookup.model import Domain, IntegerTable

_HEAD = """\
#include <stdint.h>

#if (-1 >> 1) != -1
#error "This function needs a right shift that keeps the sign."
#endif

"""

_SCANNED = 8  # up to so many pieces, a scan takes no more instructions than a bisection


def export(table: IntegerTable, *, name: str = "lookup") -> str:
    """Return a file that defines ``int32_t name(int32_t x)``."""
    c.check_name(name)
    layout = table.layout
    find = _even(table, layout) if isinstance(layout, Even) else _uneven(table, layout)
    lines = [*_clamp(table.domain), *find, *_evaluate(table)]
    arrays = "".join(map(_array, layout.arrays))
    body = "".join(f"    {line}\n" for line in lines)
    comment = c.comment(description.comment(table))
    return f"{_HEAD}{comment}int32_t {name}(int32_t x)\n{{\n{arrays}{body}}}\n"


def _array(array: Array) -> str:
    values = text.wrapped(map(str, array.values.tolist()), 8)
    head = f"static const {array.word}_t {array.name}[{len(array.values)}]"
    return f"    {head} = {{\n{values}\n    }};\n"


def _clamp(domain: Domain) -> list[str]:
    """Return the lines that leave the input in u. Unsigned subtraction wraps, as C defines."""
    first, last = domain.first, domain.last
    lines = [f"if (x < {first}) x = {first};"] * (first > INT32.min)
    lines += [f"if (x > {last}) x = {last};"] * (last < INT32.max)
    lines += [f"uint32_t u = {text.minus('(uint32_t)x', first)}{'u' * bool(first)};"]
    return lines + [f"u >>= {domain.ignored_bits};"] * bool(domain.ignored_bits)


def _even(table: IntegerTable, layout: Even) -> list[str]:
    names = arithmetic.NEIGHBOURS[: table.degree + 1]
    lines = [f"u *= {layout.rate}u;"] * (layout.rate > 1)
    lines += [
        f"const {layout.arrays[0].word}_t *v = values + {shifted('u', layout.shift)};",
        f"const int32_t {', '.join(f'{name} = v[{k}]' for k, name in enumerate(names))};",
    ]
    return lines + _position(table, f"(u & {2**layout.shift - 1:#x}u)")


def _uneven(table: IntegerTable, layout: Uneven) -> list[str]:
    if layout.pieces == 1:
        return ["const uint32_t i = 0;", *(_position(table, _zoomed("u", layout)) or ["(void)u;"])]
    key = shifted("u", layout.grid)
    if layout.pieces <= _SCANNED:
        search = [
            f"const {layout.arrays[0].word}_t *start = starts + {layout.pieces - 1};",
            f"while ((uint32_t)*start > {key}) start--;",
            "const uint32_t i = (uint32_t)(start - starts);",
        ]
    else:
        search = [
            f"uint32_t i = 0, above = {layout.pieces};",
            "while (above - i > 1) {",
            "    const uint32_t middle = (i + above) >> 1;",
            f"    if ((uint32_t)starts[middle] > {key}) above = middle; else i = middle;",
            "}",
        ]
    start = f"((uint32_t)starts[i] << {layout.grid})" if layout.grid else "(uint32_t)starts[i]"
    return search + _position(table, _zoomed(f"(u - {start})", layout))


def _zoomed(distance: str, layout: Uneven) -> str:
    return f"({distance} << zooms[i])" if layout.zooms.any() else distance


def _position(table: IntegerTable, position: str) -> list[str]:
    t = shifted(position, table.layout.shift - table.t_bits)
    return [f"const int32_t t = (int32_t){t};"] * bool(table.degree)


def _evaluate(table: IntegerTable) -> list[str]:
    columns = [f"(int32_t)c{power}[i]" for power in range(table.degree + 1)]
    first, *others = arithmetic.horner(table, columns)
    lines = [f"int32_t {first};", *(f"{step};" for step in others)]
    if table.capped:
        cap, beyond = times("(int32_t)c0[i + 1]", table.scales[0]), "<>"[table.domain.sign > 0]
        lines.append(f"if (i < {table.layout.pieces - 1} && y {beyond} {cap}) y = {cap};")
    lines += [f"y >>= {table.point};"] * bool(table.point)
    for beyond, limit in zip("<>", table.saturation, strict=True):
        lines += [f"if (y {beyond} {limit}) y = {limit};"] * (limit is not None)
    return [*lines, f"return {arithmetic.result(table)};"]
