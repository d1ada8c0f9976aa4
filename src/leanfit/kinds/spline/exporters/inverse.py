"""The inverse of a monotone spline, as a function that bisects the exported curve."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leanfit.io.exporters import text
from leanfit.kinds.spline.exporters import addends, scales
from leanfit.spline.model import Spline

_LOCALS = ("high", "level", "low", "middle", "side", "step", "sum", "target", "total", "x", "y")
"""The names inside the inverse, which would hide a curve called the same."""

_SUMMARY = "The x at which {name}(x) is y; the middle, if that holds along a stretch."


@dataclass(frozen=True)
class _End:
    """One end of the range, and how far x moves per unit of y beyond it; NaN if it cannot."""

    x: float
    y: float
    run: float


@dataclass(frozen=True)
class Inverse:
    """A monotone curve's ends, and the change in value that counts as none, on its own scales."""

    spline: Spline
    ends: tuple[_End, _End]
    slack: float

    @classmethod
    def of(cls, spline: Spline, precision: str) -> Inverse:
        addends.refuse(spline, "with its inverse")
        edges = spline.breaks[[0, -1]]
        values, slopes = spline.at(edges), spline.at(edges, 1)
        spline.predictor.inverse(values)  # refuses a curve that has none
        if spline.extrapolate == "polynomial":
            raise ValueError('The inverse cannot be exported with extrapolate="polynomial".')
        rounding = np.finfo(np.float32 if precision == "float" else float).eps
        size = np.abs(values).max() + (spline.link != "identity")
        runs = np.full(2, 0.0 if spline.extrapolate == "constant" else np.nan)
        if spline.extrapolate == "linear":
            steep = np.abs(slopes) * np.ptp(edges) > 1e-9 * np.ptp(values)
            np.divide(1, slopes, out=runs, where=steep)
        first, last = np.column_stack([edges + spline.axis.origin, values, runs]).tolist()
        slack = float(1e-12 * np.ptp(values) + 8 * rounding * size)
        return cls(spline, (_End(*first), _End(*last)), slack)

    def c_source(self, name: str, value: str, argument: str) -> str:
        """Return C that follows the function `name`, which takes `argument` and gives `value`."""
        text.check_name(name, _LOCALS, "the inverse")
        link = self.spline.link

        def number(x: float, real: str = value) -> str:
            return f"{np.float32(x)!s}f" if real == "float" else repr(x)

        def place(offset: str) -> str:
            return scales.c_inverse(scales.x_link(self.spline), offset, argument)

        def beyond(end: _End) -> str:
            shift = f" + ({argument})(y - {number(end.y)}) * {number(end.run, argument)}" * bool(
                end.run
            )
            return "NAN" if np.isnan(end.run) else place(number(end.x, argument) + shift)

        below, above = self._tests(number)
        start, end = self.ends
        linked = "" if link == "identity" else f"    y = {scales.c_forward(link, value)};\n"
        return f"""
/* {_SUMMARY.format(name=name)} */
{argument} {name}_inverse({value} y)
{{
    {argument} sum = 0;

    if ({" || ".join(["isnan(y)", *self._impossible])}) return NAN;
{linked}\
    if ({below}) return {beyond(start)};
    if ({above}) return {beyond(end)};
    for (int side = -1; side <= 1; side += 2) {{
        const {value} level = y + ({value})side * {number(self.slack)};
        const {value} target = {scales.c_inverse(link, "level", value)};
        {argument} low = {number(start.x, argument)}, high = {number(end.x, argument)};
        for (int step = 0; step < {24 if argument == "float" else 60}; step++) {{
            const {argument} middle = (low + high) / 2;
            if ({name}({place("middle")}) {self._before} target) low = middle; else high = middle;
        }}
        sum += low + high;
    }}
    return {place("sum / 4")};
}}
"""

    def python_source(self, name: str) -> str:
        """Return Python that follows the function `name`."""
        text.check_name(name, _LOCALS, "the inverse")
        link, x_link = self.spline.link, scales.x_link(self.spline)

        def beyond(end: _End) -> str:
            if np.isnan(end.run):
                return 'return float("nan")'
            return "x = " + repr(end.x) + f" + (y - {end.y}) * {end.run}" * bool(end.run)

        below, above = self._tests(repr)
        start, end = self.ends
        linked = "" if link == "identity" else f"    y = {scales.python_forward(link)}\n"
        middle = "math.exp(middle)" if x_link == "log" else "middle"
        return f'''

def {name}_inverse(y):
    """{_SUMMARY.format(name=name)}"""
    if {" or ".join(["y != y", *self._impossible])}:
        return float("nan")
{linked}\
    if {below}:
        {beyond(start)}
    elif {above}:
        {beyond(end)}
    else:
        total = 0.0
        for level in (y - {self.slack}, y + {self.slack}):
            target = {scales.python_inverse(link, "level")}
            low, high = {start.x}, {end.x}
            for _ in range(60):
                middle = (low + high) / 2
                if {name}({middle}) {self._before} target:
                    low = middle
                else:
                    high = middle
            total += low + high
        x = total / 4
    return {scales.python_inverse(x_link, "x")}
'''

    @property
    def _impossible(self) -> list[str]:
        """The conditions under which the curve never takes the value y."""
        link = self.spline.link
        negative = self.spline.nonnegative or link != "identity"
        return ["y < 0"] * negative + ["y > 1"] * (link == "logit")

    @property
    def _before(self) -> str:
        """The comparison that holds between a value and one further along the curve."""
        return "<" if self.ends[0].y <= self.ends[1].y else ">"

    def _tests(self, number: Callable[[float], str]) -> tuple[str, str]:
        """Return the conditions for y to lie before the curve's start, and past its end."""
        slack = self.slack if self._before == "<" else -self.slack
        return (
            f"y {self._before} {number(self.ends[0].y - slack)}",
            f"{number(self.ends[1].y + slack)} {self._before} y",
        )
