"""L-BFGS on a network's penalised error, compiled.

The Gauss–Newton matrix costs as much as dozens of gradients, so one factor of it preconditions
many steps, and the L-BFGS pairs learn the curvature that it lacks.
"""

from typing import Any, NamedTuple

import numpy as np

from leanfit.compiled import lanes
from leanfit.compiled.jit import helper, large_kernel
from leanfit.compiled.vectors import add, copy, dot
from leanfit.core.arrays import Floats
from leanfit.rbf.units.algebra import back_solve, cholesky, forward_solve
from leanfit.rbf.units.kernels import BLOCK, DOUBLE, SINGLE, StandardRows, block_for, half_rss

_HALVINGS = 12
_SUFFICIENT = 1e-4  # the share of the promised fall that a step must deliver
_GAIN = 1e-5  # the relative fall under which a descent ends


class Hessian(NamedTuple):
    """The parts of an estimate of the Hessian."""

    gauss_newton: Floats
    penalties: Floats
    damping: float


def precision_for(rss: float, weights: Floats) -> Any:
    """Return single precision if its round-off is too small to end a descent, and else double.

    It puts an error of 2e-7·|weights| on each row, and so one of 4e-7·|weights|·√RSS on the RSS.
    """
    return SINGLE if _GAIN**2 * rss > 4e-7**2 * (1 + weights @ weights) else DOUBLE


@large_kernel
def descend(
    rows: StandardRows, parameters: Floats, hessian: Hessian, steps: int, precision: Any
) -> tuple[float, float, bool]:
    """Lower ``RSS + Σ penalties · parameters²`` in at most `steps`, changing `parameters` in place.

    Returns the RSS, the fall, and whether the first step could be taken in full.
    """
    (matrix, penalties, damping), count = hessian, len(parameters)
    factor = np.empty(matrix.shape)
    cholesky(matrix, penalties, damping, factor)
    size = (count - len(rows.linear)) // (2 * len(rows.x) + 1)
    rounded, vectors = np.empty(count, precision.dtype), np.empty((5, count + steps))
    scratch = rounded, block_for(rows, precision), lanes.workspace(size, BLOCK, precision)
    trial, slope, direction = vectors[0, :count], vectors[1, :count], vectors[2, :count]
    moves, changes = np.empty((steps, count)), np.empty((steps, count))
    before = value = _objective(rows, parameters, penalties, slope, scratch)
    forward_solve(factor, slope)
    first, pairs, curvatures = 0.0, 0, vectors[3]
    for step in range(steps):
        move, change = moves[pairs], changes[pairs]
        _two_loops(moves[:pairs], changes[:pairs], slope, move, curvatures, vectors[4])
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
        curvatures[pairs] = dot(move, change)
        pairs += curvatures[pairs] > 1e-10 * dot(change, change)
        gain, value = value - reached, reached
        if gain < _GAIN * value:
            break
    for i in range(count):
        trial[i] = penalties[i] * parameters[i]
    return max(2 * value - dot(trial, parameters), 0.0), 2 * (before - value), first == 1


@helper
def _objective(
    rows: StandardRows, parameters: Floats, penalties: Floats, gradient: Floats, scratch: Any
) -> float:
    rounded, block, activations = scratch
    for i in range(len(parameters)):
        gradient[i], rounded[i] = penalties[i] * parameters[i], parameters[i]
    return dot(gradient, parameters) / 2 + half_rss(rows, rounded, gradient, block, activations)


@helper
def _two_loops(
    moves: Floats, changes: Floats, slope: Floats, out: Floats, curvatures: Floats, shares: Floats
) -> None:
    """Set `out` to the L-BFGS direction, by Nocedal's recursion."""
    for i in range(len(out)):
        out[i] = -slope[i]
    for j in range(len(moves) - 1, -1, -1):
        shares[j] = dot(moves[j], out) / curvatures[j]
        add(out, -shares[j], changes[j])
    if len(moves):
        add(out, curvatures[len(moves) - 1] / dot(changes[-1], changes[-1]) - 1, out)
    for j in range(len(moves)):
        add(out, shares[j] - dot(changes[j], out) / curvatures[j], moves[j])
