"""Fit several windows at once, one in each lane of the processor's vector instructions.

A single fit is a long chain of dependent divisions, so eight take hardly longer than one. Each
lane is `pose`d apart, all are `fit` together, and the results are read lane by lane.
"""

from typing import Any, NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, inlined, large_kernel
from leanfit.compiled.unroll import LANES, lanes, unrolled
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.data.prior import excursions
from leanfit.spline.solvers.messages import algebra
from leanfit.spline.solvers.messages.algebra import Message, load, order_of, plus, store, translate
from leanfit.spline.solvers.messages.moments import Table, locate, moments_between
from leanfit.spline.solvers.messages.window import KnotRules, well_formed

# The entries of a span, with room for degree 5. Its polynomial and the jumps are those at its
# right end, by power. A jump's compliance is one over its stiffness: infinite at a knot, else 0.
# So a span of zeros changes nothing, and such spans fill out the shorter lanes.
_STEP, _OFFSET, _COMPLIANCES, _JUMPS, _PIECE, _MOMENTS = 0, 1, 2, 8, 14, 20
_LEFT, _RIGHT, _CARRIED = range(3)
_RIGID = 1e40  # a stiffness beside which all the rows, whose weights sum to 1, are round-off


class Batch(NamedTuple):
    """One thread's windows. The last axis of each array is the lane."""

    spans: Floats
    messages: Floats
    lengths: Ints
    """The number of spans."""

    @classmethod
    def sized(cls, table: Table, knots: int) -> "Batch":
        spans = lanes(knots, _gains(table.empty, table.degree + 1))
        return cls(spans, lanes(3, len(table.empty)), np.zeros(LANES, dtype=np.int64))


@inlined
def bound(table: Table, batch: Batch, lane: int, left: Floats, right: Floats) -> None:
    """Give a lane the messages that the rest of the spline sends to its two bounds."""
    store(batch.messages[_LEFT, :, lane], load(left, table.empty))
    store(batch.messages[_RIGHT, :, lane], load(right, table.empty))


@helper
def pose(table: Table, batch: Batch, lane: int, knots: Floats) -> None:
    """Give a lane its knots, which must be well formed."""
    spans, site, span, power = batch.spans, locate(table, knots[0]), -1, table.degree
    for i in range(1, len(knots)):
        if knots[i] != knots[i - 1]:
            reached = locate(table, knots[i])
            moments, centre = moments_between(table, site, reached)
            site, span, power = reached, span + 1, table.degree
            _write(
                table.empty,
                spans[span, :, lane],
                knots[i] - knots[i - 1],
                centre - knots[i],
                moments,
            )
        spans[span, _COMPLIANCES + power, lane] = np.inf if i < len(knots) - 1 else 0.0
        power -= 1
    for stale in range(span + 1, batch.lengths[lane]):
        _write(table.empty, spans[stale, :, lane], 0.0, 0.0, table.empty)
    batch.lengths[lane] = span + 1


@helper
def soften(table: Table, batch: Batch, lane: int, knots: Floats, compliances: Floats) -> None:
    """Let the next power down jump too, at a cost of jump² / compliance.

    A repeated knot uses the entry of its last copy, and the others must be 0.
    """
    span, power = -1, table.degree
    for i in range(1, len(knots) - 1):
        span, power = (span + 1, table.degree) if knots[i] != knots[i - 1] else (span, power - 1)
        if power:
            batch.spans[span, _COMPLIANCES + power - 1, lane] += compliances[i]


@helper
def fit(table: Table, batch: Batch, length: int) -> None:
    """Find the `loss_in` each lane of up to `length` spans."""
    like, spans, carried = table.empty, batch.spans, batch.messages[_CARRIED]
    _copy(like, batch.messages[_LEFT], carried)
    for span in range(length):
        _absorb(like, spans[span], carried)
        for power in range(table.degree, -1, -1):
            if _jumps(spans, span, power):
                _release(like, spans[span], carried, power)
    _meet(like, batch.messages[_RIGHT], carried)


@helper
def solve(table: Table, batch: Batch, length: int) -> None:
    """After a `fit`, find each lane's curve and its jumps."""
    like, spans, carried = table.empty, batch.spans, batch.messages[_CARRIED]
    for span in range(length - 1, -1, -1):
        for power in range(table.degree + 1):
            if _jumps(spans, span, power):
                _restore(like, spans[span], carried, power)
        _step_back(like, spans[span], carried)


@inlined
def loss_in(table: Table, batch: Batch, lane: int) -> float:
    """Return a lane's RSS after a `fit`."""
    return table.total + batch.messages[_CARRIED, len(table.empty) - 1, lane]


@helper
def read_jumps(
    table: Table, batch: Batch, lane: int, knots: Floats, soft: bool, out: Floats
) -> None:
    """Find each knot's power × jump, or the `soft` jump in the next power down."""
    span, power = -1, table.degree
    for i in range(1, len(knots) - 1):
        span, power = (span + 1, table.degree) if knots[i] != knots[i - 1] else (span, power - 1)
        out[i] = batch.spans[span, _JUMPS + power - soft, lane] * (1 if soft else power)


@helper
def oscillation(
    rules: KnotRules, batch: Batch, lane: int, knots: Floats, pieces: Floats, found: Floats
) -> float:
    """Return what a lane's curve pays for leaving the corridor. See `prior.excursions`."""
    span = -1
    for i in range(len(knots) - 1):
        span += knots[i] != knots[i + 1]
        middle = 0.5 * (knots[i] + knots[i + 1])
        piece = translate(
            load(batch.spans[span, _PIECE:, lane], rules.trend), middle - knots[i + 1]
        )
        store(pieces[i], plus(piece, translate(rules.trend, middle - rules.corridor.x[0])))
    return excursions(rules.corridor, knots, pieces, found)


@large_kernel
def score(
    table: Table, rules: KnotRules, candidates: Floats, ceiling: float, batch: Batch, losses: Floats
) -> None:
    """Find the RSS of each row of `candidates`, and below `ceiling`, add what the prior charges."""
    length = candidates.shape[1]
    pieces, found = np.empty((length, table.degree + 1)), np.empty(length)
    for first in range(0, len(candidates), LANES):
        rows = range(first, min(first + LANES, len(candidates)))
        for i in rows:
            losses[i] = 0.0 if well_formed(table, rules, candidates[i]) else np.inf
            if not losses[i]:
                pose(table, batch, i - first, candidates[i])
        fit(table, batch, length - 1)
        solved = False
        for i in rows:
            losses[i] = losses[i] or loss_in(table, batch, i - first)
            if losses[i] < ceiling:
                if not solved:
                    solve(table, batch, length - 1)
                losses[i] += oscillation(rules, batch, i - first, candidates[i], pieces, found)
                solved = True


@inlined
def _jumps(spans: Floats, span: int, power: int) -> bool:
    """Return whether any lane lets this power jump."""
    return _total(spans[span, _COMPLIANCES + power]) != 0


@unrolled
def _total(row: Any) -> float:
    return sum(row[lane] for lane in range(LANES))


@unrolled
def _write(
    like: Message, span: Any, step: float, offset: float, moments: tuple[float, ...]
) -> None:
    span[_STEP], span[_OFFSET] = step, offset
    store(span[_COMPLIANCES:], (0.0,) * order_of(like))
    store(span[_MOMENTS:], moments[: 3 * order_of(like) - 1])


@unrolled
def _copy(like: Message, source: Any, target: Any) -> None:
    store(target, load(source, like))


@unrolled
def _absorb(like: Message, span: Any, carried: Any) -> None:
    moments = load(span[_MOMENTS:], like[: 3 * order_of(like) - 1])
    store(carried, algebra.absorb(load(carried, like), span[_STEP], moments, span[_OFFSET]))


@unrolled
def _release(like: Message, span: Any, carried: Any, power: int) -> None:
    if power < order_of(like):
        stiffness = 1.0 / (span[_COMPLIANCES + power] + 1 / _RIGID)
        message, gain, _ = algebra.release(load(carried, like), power, stiffness)
        store(carried, message)
        store(span[_gains(like, power) :], gain)


@unrolled
def _meet(like: Message, right: Any, carried: Any) -> None:
    """Leave the last piece at the start of `carried`, and the loss at its end."""
    whole = algebra.meet(load(carried, like), load(right, like))
    store(carried, algebra.solve(whole))
    carried[len(like) - 1] = whole[-1]


@unrolled
def _restore(like: Message, span: Any, carried: Any, power: int) -> None:
    if power < order_of(like):
        piece = load(carried, like[: order_of(like)])
        piece, span[_JUMPS + power] = algebra.restore(piece, span[_gains(like, power) :], power)
        store(carried, piece)


@unrolled
def _step_back(like: Message, span: Any, carried: Any) -> None:
    piece = load(carried, like[: order_of(like)])
    store(span[_PIECE:], piece)
    store(carried, translate(piece, span[_STEP] * -1.0))


def _gains(like: Message, power: int) -> int:
    """Return the entry at which a span keeps the gain of a release."""
    order = order_of(like)
    return _MOMENTS + 3 * order - 1 + power * (order + 1)
