"""L-BFGS on a network's penalised error, compiled.

The Gauss–Newton matrix costs as much as dozens of gradients, so one factor of it preconditions
many steps, and the L-BFGS pairs learn the curvature that it lacks.
"""

from typing import Any

import numpy as np

from leanfit.compiled import lanes
from leanfit.compiled.jit import helper, large_kernel
from leanfit.compiled.vectors import add, copy, dot
from leanfit.core.arrays import Floats
from leanfit.rbf.units.algebra import back_solve, forward_solve
from leanfit.rbf.units.kernels import BLOCK, StandardRows, block_for, half_rss

_HALVINGS = 12
_SUFFICIENT = 1e-4  # the share of the promised fall that a step must deliver


@large_kernel
def descend(
    rows: StandardRows,
    parameters: Floats,
    penalties: Floats,
    factor: Floats,
    steps: int,
    least: float,
    precision: Any,
) -> tuple[float, float]:
    """Lower ``(RSS + Σ penalties · parameters²) / 2``, changing `parameters` in place.

    `factor` is the lower Cholesky factor of the Hessian's estimate. The descent
    ends after `steps` steps, or at one that gains less than the fraction `least`. Returns the
    value reached and the length of the first step, which is 1 where the estimate is good.
    """
    count = len(parameters)
    size = (count - len(rows.linear)) // (2 * len(rows.x) + 1)
    rounded, vectors = np.empty(count, precision.dtype), np.empty((4, count + steps))
    scratch = rounded, block_for(rows, precision), lanes.workspace(size, BLOCK, precision)
    trial, slope, direction = vectors[0, :count], vectors[1, :count], vectors[2, :count]
    moves, changes = np.empty((steps, count)), np.empty((steps, count))
    value = _objective(rows, parameters, penalties, slope, scratch)
    forward_solve(factor, slope)
    first, pairs = 0.0, 0
    for step in range(steps):
        move, change = moves[pairs], changes[pairs]
        _two_loops(moves[:pairs], changes[:pairs], slope, move, vectors[3])
        copy(direction, move)
        back_solve(factor, direction)
        derivative, length = dot(move, slope), 1.0
        for _ in range(_HALVINGS):
            for i in range(count):
                trial[i] = parameters[i] + length * direction[i]
            reached = _objective(rows, trial, penalties, change, scratch)
            if reached < value + _SUFFICIENT * length * derivative:
                break
            length *= 0.3
        else:
            break
        first = first if step else length
        forward_solve(factor, change)
        for i in range(count):
            parameters[i] = trial[i]
            move[i] *= length
            slope[i], change[i] = change[i], change[i] - slope[i]
        pairs += dot(move, change) > 1e-10 * dot(change, change)
        gain, value = value - reached, reached
        if gain < least * value:
            break
    return value, first


@helper
def _objective(
    rows: StandardRows, parameters: Floats, penalties: Floats, gradient: Floats, scratch: Any
) -> float:
    rounded, block, activations = scratch
    for i in range(len(parameters)):
        gradient[i], rounded[i] = penalties[i] * parameters[i], parameters[i]
    return dot(gradient, parameters) / 2 + half_rss(rows, rounded, gradient, block, activations)


@helper
def _two_loops(moves: Floats, changes: Floats, slope: Floats, out: Floats, shares: Floats) -> None:
    """Set `out` to the L-BFGS direction, by Nocedal's recursion."""
    for i in range(len(out)):
        out[i] = -slope[i]
    for j in range(len(moves) - 1, -1, -1):
        shares[j] = dot(moves[j], out) / dot(moves[j], changes[j])
        add(out, -shares[j], changes[j])
    if len(moves):
        add(out, dot(moves[-1], changes[-1]) / dot(changes[-1], changes[-1]) - 1, out)
    for j in range(len(moves)):
        add(out, shares[j] - dot(changes[j], out) / dot(moves[j], changes[j]), moves[j])
