"""The evidence for a list of events, and the curve that they imply.

An *event* is a place where some of the curve's Taylor coefficients jump, each by a Gaussian
amount. Its stiffness is noise² / that amount's variance. A spline's knot is an event of no
stiffness in the top coefficient. The coefficients and the noise are integrated out.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, inlined
from leanfit.core.arrays import Floats
from leanfit.spline.solvers.messages.algebra import (
    Message,
    determinant,
    load,
    meet,
    release,
    solve,
    store,
    translate,
    variance,
)
from leanfit.spline.solvers.messages.moments import Table, cross, locate

# Columns of an event. STIFFNESS starts one column per power, infinite where nothing jumps.
PLACE, POSITION, KIND, STRENGTH, WIDTH, STIFFNESS = range(6)

# Rows of the sums that `record` adds to.
FIRST, SECOND = range(2)


class Marginal(NamedTuple):
    """What turns a message's loss into a likelihood."""

    unexplained: float
    """Σw·y² plus the scatter within sites."""
    freedom: float
    """The independent rows, less the coefficients that have no prior."""
    floor: float


@helper
def carry(
    table: Table, message: Message, start: float, end: float, events: Floats
) -> tuple[Message, float]:
    """Carry a message from `start` to `end`, either way, through the ascending `events`.

    Also returns the log of the Occam factor: what the jumps' freedom costs in evidence.
    """
    site, occam, product = locate(table, start), 0.0, 1.0
    leftward = end < start
    for step in range(len(events) + 1):
        i = len(events) - 1 - step if leftward else step
        place = events[i, PLACE] if step < len(events) else end
        if place != start:
            reached = locate(table, place)
            message = cross(table, message, start, place, site, reached)
            start, site = place, reached
        for power in range(table.degree if step < len(events) else -1, -1, -1):
            if events[i, STIFFNESS + power] < np.inf:
                message, _, held = release(message, power, events[i, STIFFNESS + power])
                product *= held
        if product < 1e-100:
            occam, product = occam + 0.5 * np.log(product), 1.0
    return message, occam + 0.5 * np.log(product)


@inlined
def log_evidence(whole: Message, likelihood: Marginal) -> float:
    """Return the part of the log evidence that two messages' `meet` decides."""
    loss = max(likelihood.unexplained + whole[-1], likelihood.floor)
    return -0.5 * (likelihood.freedom * np.log(loss) + np.log(determinant(whole)))


@helper
def record(
    table: Table,
    first: Message,
    events: Floats,
    noise: float,
    nodes: Floats,
    messages: Floats,
    sums: Floats,
) -> None:
    """Add the curve's mean and mean square at each node to `sums`.

    A column of `nodes` holds an x, ascending, and an overhang, for value + overhang·slope.
    """
    start, end = table.x[0], np.nextafter(table.x[-1], np.inf)
    message, place = table.empty, end
    for i in range(len(events), 0, -1):
        store(messages[i], message)
        message = carry(table, message, place, events[i - 1, PLACE], events[i - 1 : i])[0]
        place = events[i - 1, PLACE]
    store(messages[0], message)
    message, node = first, 0
    for i in range(len(events) + 1):
        place = events[i, PLACE] if i < len(events) else end
        message = carry(table, message, start, place, events[max(i - 1, 0) : i])[0]
        whole = meet(message, load(messages[i], table.empty))
        piece, start = solve(whole), place
        while node < nodes.shape[1] and nodes[0, node] < place:
            offset, overhang = nodes[0, node] - place, nodes[1, node]
            value = translate(piece, offset)
            mean = value[0] + overhang * value[min(1, len(value) - 1)] * (table.degree > 0)
            sums[FIRST, node] += mean
            sums[SECOND, node] += mean * mean + noise * variance(whole, offset, overhang)
            node += 1
