"""The fit of a run of knots, with the rest of the spline held as it is.

Throughout, `knots` ascends and includes a bound at each end: a knot that stays put, or an end of
the range. A repeated knot appears once for each of its multiplicity.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, inlined, large_kernel
from leanfit.core.arrays import Floats
from leanfit.spline.data.prior import Corridor, excursions
from leanfit.spline.solvers.messages.algebra import (
    Message,
    Polynomial,
    load,
    meet,
    plus,
    release,
    restore,
    solve,
    store,
    translate,
)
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


class Solution(NamedTuple):
    """What `fit` leaves for each knot. A repeated knot uses the entry of its last copy."""

    pieces: Floats
    """The polynomial that ends at the next knot, as Taylor coefficients there."""
    gains: Floats
    powers: Floats
    extras: Floats
    """The extra jump in the next power down, where that was allowed."""
    excursions: Floats
    """By span, the place at which the curve leaves the corridor, or NaN."""

    @classmethod
    def sized(cls, degree: int, knots: int) -> "Solution":
        pieces, gains = np.empty((knots, degree + 1)), np.empty((knots, 2, degree + 2))
        return cls(pieces, gains, *np.empty((3, knots)))


@helper
def fit(
    table: Table,
    window: Window,
    knots: Floats,
    stiffness: Floats,
    out: Solution,
    sensitivities: Floats,
) -> float:
    """Fit the window and return its loss. Leave each knot's power × jump in `sensitivities`.

    Where `stiffness` has a finite entry, the next power down may jump too, at that cost.
    """
    last, powers, extras = len(knots) - 1, out.powers, out.extras
    message, site, power = window.left, locate(table, knots[0]), table.degree
    for i in range(1, last + 1):
        if knots[i] != knots[i - 1]:
            reached = locate(table, knots[i])
            message = cross(table, message, knots[i - 1], knots[i], site, reached)
            site, power = reached, table.degree
        powers[i], extras[i] = power, len(stiffness) > 0 and stiffness[i] < np.inf
        for extra in range(int(extras[i]) + 1 if i < last else 0):
            message, gain, _ = release(message, power - extra, stiffness[i] if extra else 0.0)
            store(out.gains[i, extra], gain)
        power -= 1
    whole = meet(message, window.right)
    piece = solve(whole)
    for i in range(last - 1, 0, -1):
        store(out.pieces[i], piece)
        piece, power = translate(piece, knots[i] - knots[i + 1]), int(powers[i])
        if extras[i]:
            piece, extras[i] = restore(piece, out.gains[i, 1], power - 1)
        piece, jump = restore(piece, out.gains[i, 0], power)
        sensitivities[i] = power * jump
    store(out.pieces[0], piece)
    return table.total + whole[-1]


@helper
def oscillation(rules: KnotRules, knots: Floats, out: Solution) -> float:
    """Return what the last `fit` pays for leaving the corridor, and mark where in `out`."""
    pieces = out.pieces
    for span in range(len(knots) - 1):
        middle = 0.5 * (knots[span] + knots[span + 1])
        piece = translate(load(pieces[span], rules.trend), middle - knots[span + 1])
        store(pieces[span], plus(piece, translate(rules.trend, middle - rules.corridor.x[0])))
    return excursions(rules.corridor, knots, pieces, out.excursions)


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


@large_kernel
def score(
    table: Table, rules: KnotRules, candidates: Floats, out: Solution, losses: Floats
) -> None:
    """Find the loss of each row of `candidates`: its RSS, plus what the prior charges."""
    whole, sensitivities = Window(table.empty, table.empty), np.empty(candidates.shape[1])
    for i in range(len(candidates)):
        knots, losses[i] = candidates[i], np.inf
        if well_formed(table, rules, knots):
            loss = fit(table, whole, knots, knots[:0], out, sensitivities)
            losses[i] = loss + oscillation(rules, knots, out)
