"""The prior over lists of events, and the moves that change a list."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper
from leanfit.compiled.lists import Stream, count_below, integer, uniform
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.solvers.messages.moments import Table
from leanfit.spline.uncertainty.evidence import KIND, PLACE, POSITION, STIFFNESS, STRENGTH, WIDTH

GRID, FIXED = -1, -2  # kinds of event that never move
FREE_EVENT, GRID_EVENT, FIRST_PIECE = range(3)  # the roles in `Prior.stiffnesses`
NONE = -1
# Cumulative chances of the moves. The rest change an event's kind and strength, and may shift it.
_BIRTH, _DEATH, _SHIFT, _STRENGTH = 0.25, 0.5, 0.8, 0.9


class Prior(NamedTuple):
    """What is believed before the data. Events fall evenly in *position*, from 0 to 1."""

    positions: Floats
    """Each site's position."""
    widths: Floats
    """The local length scale at each site, in which the sizes of jumps are measured."""
    kinds: Ints
    """For each kind of free event, the lowest and highest power that jumps."""
    stiffnesses: Floats
    """By role and power: the log stiffness at strength 0 and at strength 1, or infinity for a
    part that is not in use. Strengths are uniform, so no size of jump is favoured."""
    level: Floats
    """The first piece's coefficients if the curve is level. The table has the trend taken out."""
    shapes: Floats
    rate: float
    """The gamma prior on each kind's mean count. With shapes of 0, events only move and change
    strength."""


@helper
def propose(
    table: Table,
    prior: Prior,
    tally: Floats,
    span: tuple[float, float],
    events: Floats,
    length: int,
    stream: Stream,
) -> tuple[int, int, int, float]:
    """Add, remove or alter an event.

    Returns the new length, the kinds lost and gained, and the log odds of the change apart from
    its evidence. Each kind's mean count is integrated out, so a kind in use is cheaper.
    """
    shapes, share = prior.shapes, (span[1] - span[0]) * len(prior.kinds) / (1 + prior.rate)
    free = 0
    for i in range(length):
        free += events[i, KIND] >= 0
    draw = uniform(stream) if shapes[0] else _DEATH + (_STRENGTH - _DEATH) * uniform(stream)
    if draw < _BIRTH:
        if length == len(events):
            return length, NONE, NONE, -np.inf
        kind = integer(stream, 0, len(prior.kinds))
        position = span[0] + (span[1] - span[0]) * uniform(stream)
        insert_event(table, prior, events, length, position, kind, uniform(stream))
        return length + 1, NONE, kind, np.log(share * (shapes[kind] + tally[kind]) / (free + 1))
    if not free:
        return length, NONE, NONE, -np.inf
    chosen, skip = -1, integer(stream, 0, free)
    while skip >= 0:
        chosen += 1
        skip -= events[chosen, KIND] >= 0
    position, strength = events[chosen, POSITION], events[chosen, STRENGTH]
    lost = kind = int(events[chosen, KIND])
    copy_events(events[chosen:], events[chosen + 1 : length])
    if draw < _DEATH:
        return length - 1, lost, NONE, -np.log(share * (shapes[lost] + tally[lost] - 1) / free)
    if draw < _SHIFT or (draw >= _STRENGTH and uniform(stream) < 0.5):
        reach = span[1] - span[0]
        finest = 0.5 / (reach * len(table.x))  # steps range from the block to half a site
        position += (uniform(stream) - 0.5) * reach * finest ** uniform(stream)
    if draw >= _SHIFT:
        strength = (strength + 0.5 * (uniform(stream) - 0.5)) % 1.0
    if draw >= _STRENGTH:
        kind = integer(stream, 0, len(prior.kinds))
    if not span[0] < position < span[1]:
        return length, NONE, NONE, -np.inf
    insert_event(table, prior, events, length - 1, position, kind, strength)
    odds = 0.0
    if kind != lost:
        odds = np.log((shapes[kind] + tally[kind]) / (shapes[lost] + tally[lost] - 1))
    return length, lost, kind, odds


@helper
def insert_event(
    table: Table,
    prior: Prior,
    events: Floats,
    length: int,
    position: float,
    kind: int,
    strength: float,
) -> None:
    """Insert a free event in order among the first `length`."""
    i = length
    while i and events[i - 1, POSITION] > position:
        copy_events(events[i:], events[i - 1 : i])
        i -= 1
    width = prior.widths[count_below(prior.positions, position)]
    events[i, PLACE], events[i, POSITION] = place_at(table, prior, position), position
    events[i, KIND], events[i, STRENGTH], events[i, WIDTH] = kind, strength, width
    for power in range(table.degree + 1):
        events[i, STIFFNESS + power] = np.inf
        if prior.kinds[kind, 0] <= power <= prior.kinds[kind, 1]:
            stiffness = stiffness_of(prior, FREE_EVENT, power, strength)
            events[i, STIFFNESS + power] = stiffness * width ** (2 * power)


@helper
def place_at(table: Table, prior: Prior, position: float) -> float:
    """Return the x at a position. Position 1 lies just past the last site."""
    if position >= 1:
        return np.nextafter(table.x[-1], np.inf)
    site = max(count_below(prior.positions, position), 1)
    low, high = prior.positions[site - 1], prior.positions[site]
    return table.x[site - 1] + (table.x[site] - table.x[site - 1]) * (position - low) / (high - low)


@helper
def copy_events(target: Floats, source: Floats) -> None:
    """Copy all of `source` to the start of `target`, from the first event on."""
    for i in range(len(source)):
        for column in range(source.shape[1]):
            target[i, column] = source[i, column]


@helper
def stiffness_of(prior: Prior, role: int, power: int, strength: float) -> float:
    """Return a stiffness in local units; infinity for a part that is not in use."""
    weakest, strongest = prior.stiffnesses[role, power, 0], prior.stiffnesses[role, power, 1]
    return np.exp(weakest + (strongest - weakest) * strength) if weakest < np.inf else np.inf
