"""A Markov chain over lists of events.

A sweep cuts the range into blocks at random and visits them from left to right. The rest of the
curve reaches a block as two messages, so a move costs only the few events within it.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, kernel
from leanfit.compiled.lists import Stream, integer, uniform
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.solvers.messages.algebra import Message, load, meet, store
from leanfit.spline.solvers.messages.moments import Table
from leanfit.spline.uncertainty.events import (
    FIRST_PIECE,
    GRID,
    GRID_EVENT,
    NONE,
    Prior,
    copy_events,
    place_at,
    propose,
    stiffness_of,
)
from leanfit.spline.uncertainty.evidence import (
    KIND,
    POSITION,
    STIFFNESS,
    STRENGTH,
    WIDTH,
    Marginal,
    carry,
    log_evidence,
    record,
)

# Rows of `State.smoothness`: strengths by power, and then the height and shape of the profile,
# by which the grid's log stiffness varies along the curve.
GRID_ROW, FIRST_ROW, PROFILE_ROW = range(3)
SMOOTHNESS_SHAPE = 3, 6

_PROFILE_HEIGHT = 15.0
_RETUNES = 6  # moves on the smoothness, per sweep
_MOVES = 8  # moves on the events, per block
_EVENTS_PER_BLOCK = 5
_CROWD = 40  # the most events in a block


class State(NamedTuple):
    """A chain's current events and smoothness, with working memory."""

    events: Floats
    length: Ints
    smoothness: Floats
    noise: Floats
    """The noise's variance, as the current events estimate it."""
    blocks: float
    spare: Floats
    trial: Floats
    messages: Floats
    tally: Floats

    @classmethod
    def starting(cls, table: Table, prior: Prior, events: Floats, smoothness: Floats) -> "State":
        room = 3 * len(events) + 64
        current, spare, trial = np.empty((3, room, events.shape[1]))
        current[: len(events)] = events
        messages, tally = np.empty((room + 1, len(table.empty))), np.zeros(len(prior.kinds) + 1)
        length, blocks = np.array([len(events)]), max(len(events) / _EVENTS_PER_BLOCK, 1.0)
        return cls(current, length, smoothness, np.zeros(1), blocks, spare, trial, messages, tally)


@kernel
def advance(
    table: Table,
    prior: Prior,
    likelihood: Marginal,
    state: State,
    sweeps: int,
    nodes: Floats,
    sums: Floats,
    stream: Stream,
) -> None:
    """Run some sweeps. Before each, `record` the curve at the nodes."""
    for _ in range(sweeps):
        first = _retune(table, prior, likelihood, state, stream)
        if nodes.shape[1]:
            events = state.events[: state.length[0]]
            record(table, first, events, state.noise[0], nodes, state.messages, sums)
        _sweep(table, prior, likelihood, state, first, stream)


@helper
def _retune(
    table: Table, prior: Prior, likelihood: Marginal, state: State, stream: Stream
) -> Message:
    """Update the smoothness, which bears on the whole curve. Return the first piece's prior."""
    events, smoothness = state.events[: state.length[0]], state.smoothness
    start, end = place_at(table, prior, 0.0), place_at(table, prior, 1.0)
    gridded = prior.stiffnesses[GRID_EVENT, table.degree, 0] < np.inf
    best, first = -np.inf, table.empty
    for move in range(1 + _RETUNES * gridded):
        row = min(integer(stream, 0, 4), PROFILE_ROW)
        entry = integer(stream, min(table.degree, 2), table.degree + 1)
        if row == PROFILE_ROW:
            entry = integer(stream, 0, smoothness.shape[1])
        before = smoothness[row, entry]
        if move:  # a step at a random scale, round the circle from −0.5 to 1; below 0 is off
            step = (2 * uniform(stream) - 1) * 0.03 ** uniform(stream)
            smoothness[row, entry] = (before + step + 0.5) % 1.5 - 0.5
        _stiffen_grid(table, prior, smoothness, events)
        message, evidence = _first_piece(table, prior, smoothness[FIRST_ROW], state.messages[0])
        arrived, occam = carry(table, message, start, end, events)
        whole = meet(arrived, table.empty)
        evidence += occam + log_evidence(whole, likelihood)
        if not move or np.log(uniform(stream)) < evidence - best:
            best, first = evidence, message
            state.noise[0] = (
                max(likelihood.unexplained + whole[-1], likelihood.floor) / likelihood.freedom
            )
        else:
            smoothness[row, entry] = before
    _stiffen_grid(table, prior, smoothness, events)
    return first


@helper
def _stiffen_grid(table: Table, prior: Prior, smoothness: Floats, events: Floats) -> None:
    height, profile = (
        _PROFILE_HEIGHT * max(smoothness[PROFILE_ROW, 0], 0.0),
        smoothness[PROFILE_ROW, 1:],
    )
    for i in range(len(events)):
        if events[i, KIND] == GRID:
            at = events[i, POSITION] * (len(profile) - 1)
            low = int(at)
            local = profile[low] + (at - low) * (profile[low + 1] - profile[low])
            events[i, STRENGTH] = np.exp(height * (local - 0.25))
    for power in range(table.degree + 1):
        strength = smoothness[GRID_ROW, power]
        stiffness = stiffness_of(prior, GRID_EVENT, power, strength) if strength >= 0 else np.inf
        for i in range(len(events)):
            if events[i, KIND] == GRID:
                local = events[i, STRENGTH] * events[i, WIDTH] ** (2 * power)
                events[i, STIFFNESS + power] = stiffness * local


@helper
def _first_piece(
    table: Table, prior: Prior, strengths: Floats, packed: Floats
) -> tuple[Message, float]:
    """Return the message that draws the first piece towards level, and its log normaliser."""
    store(packed, table.empty)
    entry, normaliser = 0, 0.0
    for power in range(table.degree + 1):
        strength = strengths[power] if strengths[power] >= 0 else -2.0  # off: all but rigid
        weight = stiffness_of(prior, FIRST_PIECE, power, strength) * prior.widths[0] ** (2 * power)
        target = entry + table.degree + 1 - power
        if weight < np.inf:
            packed[entry], packed[target] = weight, prior.level[power]
            normaliser += 0.5 * np.log(weight)
        entry = target + 1
    return load(packed, table.empty), normaliser


@helper
def _sweep(
    table: Table, prior: Prior, likelihood: Marginal, state: State, left: Message, stream: Stream
) -> None:
    old, new = state.spare[: state.length[0]], state.events
    copy_events(old, new[: len(old)])
    for kind in range(len(prior.kinds)):
        state.tally[kind] = 0
    for i in range(len(old)):
        state.tally[max(int(old[i, KIND]), NONE)] += 1  # the last entry is a spare
    width, shift = 1.0 / (state.blocks * (0.4 + 0.6 * uniform(stream))), uniform(stream)
    blocks = int(np.ceil(1 / width + shift))
    right, stop, end = table.empty, len(old), place_at(table, prior, 1.0)
    for block in range(blocks - 1, -1, -1):
        store(state.messages[block], right)
        low, first = max((block - shift) * width, 0.0), stop
        while first and old[first - 1, POSITION] >= low:
            first -= 1
        start = place_at(table, prior, low)
        right, stop, end = carry(table, right, end, start, old[first:stop])[0], first, start
    first = count = 0
    for block in range(blocks):
        span = max((block - shift) * width, 0.0), min((block + 1 - shift) * width, 1.0)
        stop = first
        while stop < len(old) and old[stop, POSITION] < span[1]:
            stop += 1
        room = min(len(new) - count - (len(old) - stop), max(_CROWD, stop - first))
        events, ends = new[count : count + room], (left, load(state.messages[block], table.empty))
        copy_events(events, old[first:stop])
        left, length = _visit(
            table, prior, likelihood, state, ends, span, events, stop - first, stream
        )
        first, count = stop, count + length
    state.length[0] = count


@helper
def _visit(
    table: Table,
    prior: Prior,
    likelihood: Marginal,
    state: State,
    ends: tuple[Message, Message],
    span: tuple[float, float],
    events: Floats,
    length: int,
    stream: Stream,
) -> tuple[Message, int]:
    """Make moves among a block's first `length` events. Return its last message and new length."""
    start, end = place_at(table, prior, span[0]), place_at(table, prior, span[1])
    best, leaving, trial, tally = -np.inf, table.empty, state.trial[: len(events)], state.tally
    for move in range(_MOVES + 1):
        copy_events(trial, events[:length])
        tried, lost, gained, odds = length, NONE, NONE, 0.0
        if move:
            tried, lost, gained, odds = propose(table, prior, tally, span, trial, length, stream)
            if odds == -np.inf:
                continue
        arrived, evidence = carry(table, ends[0], start, end, trial[:tried])
        evidence += log_evidence(meet(arrived, ends[1]), likelihood)
        if not move or np.log(uniform(stream)) < evidence - best + odds:
            best, leaving, length = evidence, arrived, tried
            copy_events(events, trial[:tried])
            tally[lost] -= 1
            tally[gained] += 1
    return leaving, length
