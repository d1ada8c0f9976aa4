"""A window is a run of knots, on which the rest of the spline bears through two messages.

Throughout, `knots` ascends and includes a bound at each end: a knot that stays put, or an end of
the range. A repeated knot appears once for each of its multiplicity.
"""

from typing import NamedTuple

from leanfit.compiled.jit import helper, inlined
from leanfit.core.arrays import Floats
from leanfit.spline.data.prior import Corridor
from leanfit.spline.solvers.messages.algebra import Message, Polynomial, load, meet, release, store
from leanfit.spline.solvers.messages.moments import Table, cross, locate


class KnotRules(NamedTuple):
    """What a set of knots must obey."""

    corridor: Corridor
    trend: Polynomial
    """What was subtracted from y, as Taylor coefficients at the first site."""
    fixed: Floats
    """Knots that every model keeps."""
    first: float
    last: float
    """The outermost places for a knot. One further out would fit no row better."""
    floor: float
    """The loss that round-off leaves of an exact fit."""


class Window(NamedTuple):
    """The messages that the rest of the spline sends to the two bounds."""

    left: Message
    right: Message


@helper
def sweep(table: Table, knots: Floats, message: Message, step: int, messages: Floats) -> None:
    """Pass a message from one bound to the other: rightwards if `step` is 1, leftwards if −1.

    ``messages[i]`` becomes the message that leaves knot i, or that arrives at the far bound.
    """
    first = 0 if step > 0 else len(knots) - 1
    last = len(knots) - 1 - first
    site, power = locate(table, knots[first]), table.degree
    store(messages[first], message)
    for i in range(first + step, last + step, step):
        if knots[i] != knots[i - step]:
            reached = locate(table, knots[i])
            message = cross(table, message, knots[i - step], knots[i], site, reached)
            site, power = reached, table.degree
        if i != last:
            message = release(message, power, 0.0)[0]
            power -= 1
        store(messages[i], message)


@helper
def exchange(table: Table, window: Window, knots: Floats, messages: Floats) -> float:
    """Fill ``messages[0]`` from the left and ``messages[1]`` from the right. Return the loss."""
    for side in range(2):
        sweep(table, knots, window.right if side else window.left, 1 - 2 * side, messages[side])
    return table.total + meet(load(messages[0, len(knots) - 1], table.empty), window.right)[-1]


@inlined
def between(table: Table, messages: Floats, first: int, last: int) -> Window:
    """Return the window whose bounds are the knots `first` and `last`, after an `exchange`."""
    return Window(load(messages[0, first], table.empty), load(messages[1, last], table.empty))


@helper
def meet_after(table: Table, knots: Floats, messages: Floats, span: int) -> Message:
    """Return the whole problem as seen from the right end of a span, after an `exchange`."""
    start, end = knots[span], knots[span + 1]
    window = between(table, messages, span, span + 1)
    left = cross(table, window.left, start, end, locate(table, start), locate(table, end))
    return meet(left, window.right)


@helper
def well_formed(table: Table, rules: KnotRules, knots: Floats) -> bool:
    """Return whether the knots ascend strictly inside their bounds, none repeated too often."""
    repeats = 0
    for i in range(1, len(knots)):
        repeats = repeats + 1 if knots[i] == knots[i - 1] else 0
        if not knots[i] >= knots[i - 1] or repeats > table.degree:
            return False
    inside = len(knots) == 2 or (knots[1] >= rules.first and knots[-2] <= rules.last)
    return inside and knots[0] < knots[1] and repeats == 0
