"""An additive model's curves as every exporter writes them: sums of rises.

A rise is a polynomial in u, which goes from 0 at its start to 1 at its end and stays there.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from leanfit.additive.factors import CurveFactor, Factor
from leanfit.additive.model import AdditiveModel

RISES = {
    "line": "{u}",
    "convex": "{square}",
    "concave": "{u}*(2-{u})",
    "step": "{square}*(3-2*{u})",
}

_BY_COEFFICIENTS = dict(zip([(1, 0, 0), (0, 1, 0), (2, -1, 0), (0, 3, -2)], RISES, strict=True))


class Stretch(NamedTuple):
    """The values of a column over which u goes from 0 to 1."""

    column: int
    start: float
    end: float


class Rise(NamedTuple):
    """A multiple of one of `RISES`."""

    height: float
    kind: str
    stretch: Stretch


def rises(model: AdditiveModel, curve: Factor) -> Iterator[Rise]:
    """Yield the one or two rises that sum to a curve."""
    knots, pieces = model.splines[curve]
    for start, end, piece in zip(knots.tolist(), knots[1:].tolist(), pieces, strict=False):
        if start != end and (height := float(piece.sum())):
            a, b, c = (round(coefficient / height) for coefficient in piece)
            yield Rise(height, _BY_COEFFICIENTS[a, b, c], Stretch(curve.column, start, end))


def stretches(model: AdditiveModel) -> list[Stretch]:
    """Return the distinct stretches of all the curves."""
    return sorted({rise.stretch for curve in model.splines for rise in rises(model, curve)})


def curve_text(
    model: AdditiveModel,
    curve: CurveFactor,
    unit: Callable[[Stretch], str],
    number: Callable[[float], str],
    square: str = "{u}*{u}",
) -> str:
    """Return a curve as arithmetic, given how to write u, a constant and the square of u."""
    text = ""
    for height, kind, stretch in rises(model, curve):
        u = unit(stretch)
        multiple = "" if abs(height) == 1 else f"{number(abs(height))}*"
        text += "+-"[height < 0] + multiple + RISES[kind].format(u=u, square=square.format(u=u))
    return text.removeprefix("+")
