"""The loss and the guard of a run of knots, with the rest of the spline held as it is.

Throughout, `knots` ascends and includes a bound at each end: a knot that stays put, or an end of
the range. A repeated knot appears once for each of its multiplicity.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, inlined, kernel
from leanfit.core.arrays import Floats
from leanfit.spline.solvers.messages.algebra import (
    Message,
    load,
    meet,
    release,
    store,
    variance,
)
from leanfit.spline.solvers.messages.moments import Table, cross, locate

CALM = -1


class Rules(NamedTuple):
    """What a set of knots must obey."""

    limits: Floats
    """The most variance, per unit of noise, allowed below each site and past the last."""
    levers: tuple[float, float]
    """How far beyond each end the linear extrapolation is held to its limit."""
    fixed: Floats
    """Knots that every model keeps."""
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
def find_swing(table: Table, rules: Rules, window: Window, knots: Floats, messages: Floats) -> int:
    """Return the first span in which the rows leave the curve free to swing, or `CALM`.

    Least squares would gladly fit the rows with a curve that is wild between them. The sign of
    that is a large variance there, so it is bounded at probes in each span and past each end.
    """
    exact = exchange(table, window, knots, messages) <= rules.floor
    leniency = 1e4 if exact and 3 * len(knots) < len(table.x) else 1.0  # no noise, no harm
    probes = table.degree + 2 if table.degree > 1 else 1
    for span in range(len(knots) - 1):
        start, end = knots[span], knots[span + 1]
        if start == end:
            continue
        whole = meet_after(table, knots, messages, span)
        for probe in range(probes + 1):
            offset = (start - end) * (probe / probes)
            site = locate(table, end + offset if probe < probes else start)
            lever = rules.levers[0] * (site == 0) + rules.levers[1] * (site == len(table.x))
            if not variance(whole, offset, lever) <= leniency * rules.limits[site]:
                return span
    return CALM


@helper
def well_formed(table: Table, knots: Floats) -> bool:
    """Return whether the knots ascend strictly inside their bounds, none repeated too often."""
    repeats = 0
    for i in range(1, len(knots)):
        repeats = repeats + 1 if knots[i] == knots[i - 1] else 0
        if not knots[i] >= knots[i - 1] or repeats > table.degree:
            return False
    return knots[0] < knots[1] and knots[-2] < table.x[-1] and repeats == 0


@kernel
def score(table: Table, rules: Rules, candidates: Floats, messages: Floats, losses: Floats) -> None:
    """Find the loss of each row of `candidates`: infinity where the guard refuses it."""
    whole = Window(table.empty, table.empty)
    for i in range(len(candidates)):
        knots = candidates[i]
        allowed = well_formed(table, knots)
        allowed = allowed and find_swing(table, rules, whole, knots, messages) == CALM
        arrived = load(messages[0, len(knots) - 1], table.empty)
        losses[i] = table.total + meet(arrived, table.empty)[-1] if allowed else np.inf
