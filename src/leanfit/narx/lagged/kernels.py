"""The sensitivities of a lagged model's free run, and its stability, compiled."""

import numpy as np

from leanfit.compiled import lanes
from leanfit.compiled.jit import helper, large_kernel
from leanfit.compiled.vectors import add, copy
from leanfit.core.arrays import Bools, Floats
from leanfit.narx.models.lagged_kernels import LagLayout
from leanfit.narx.solver.candidate import STEEPEST
from leanfit.rbf.units import StandardRows, jacobian

_BLOCK = 112  # samples held at once; at a power of two their columns would collide in the cache


@large_kernel
def differentiate(
    layout: LagLayout,
    parameters: Floats,
    signals: Floats,
    free: Bools,
    start: int,
    rows: Floats,
    first: int,
) -> None:
    """Fill ``rows[first:]`` with the sensitivities S from `start` on, by the chain rule in time.

    With a[k] the slope of a step along the output at lag k, and D its derivatives with the lagged
    values held, ``S[t] = D[t] + Σ a[k]·S[t−k]``. It is zero at measured or saturated outputs.
    """
    count, terms, inputs = len(parameters), layout.terms, len(layout.seen)
    space = lanes.workspace(inputs + len(terms) + 2, _BLOCK, parameters)
    block = StandardRows(space[:inputs], space[inputs:-1], space[-1], space[-1])
    direct = lanes.workspace(count, _BLOCK, parameters)
    slopes = lanes.workspace(layout.order, _BLOCK, parameters)
    for now in range(first, len(rows), _BLOCK):
        length = min(_BLOCK, len(rows) - now)
        _gather(layout, free, signals, start + now - first, length, block)
        jacobian(block, length, parameters, direct)
        _feedback(layout, parameters, block.weights, direct, slopes)
        for i in range(length):
            for p in range(rows.shape[2]):
                rows[now + i, 0, p] = direct[p, i] if p < count else 0.0
        for i in range(length):
            for p in range(0, count, lanes.width(rows)):
                row = lanes.load(rows[now + i, 0], p)
                for k in range(layout.order - 1, -1, -1):
                    row += slopes[k, i] * lanes.load(rows[now + i - terms[k, 1], 0], p)
                lanes.store(rows[now + i, 0], p, lanes.clip(row, -STEEPEST, STEEPEST))


@helper
def _gather(
    layout: LagLayout, free: Bools, signals: Floats, start: int, count: int, out: StandardRows
) -> None:
    """Fill `out` with the steps from `start` on, weighing 0 those that no parameter moves."""
    output, computed = signals[0, start:], free[start:]
    for i in range(count):
        out.linear[0, i] = 1.0
        out.weights[i] = computed[i] & (layout.floor < output[i]) & (output[i] < layout.ceiling)
    for k in range(len(layout.terms)):
        signal, since = layout.terms[k, 0], start - layout.terms[k, 1]
        copy(out.linear[1 + k, max(-since, 0) : count], signals[signal, max(since, 0) :])
    for k in range(len(layout.seen)):
        copy(out.x[k], out.linear[1 + layout.seen[k]])


@helper
def _feedback(
    layout: LagLayout, parameters: Floats, live: Floats, direct: Floats, out: Floats
) -> None:
    """Fill `out` with each step's slope along each lagged output."""
    seen = layout.seen
    for k in range(layout.order):
        for i in range(_BLOCK):
            out[k, i] = live[i] * parameters[1 + k]
    for k in range(len(seen)):
        if seen[k] < layout.order:
            # Moving a lagged value is moving each unit's shift the other way.
            for scale in range(2 + len(layout.terms) + k, len(parameters), 1 + 2 * len(seen)):
                add(out[seen[k]], -parameters[scale], direct[scale + len(seen)])


@large_kernel
def is_stable(layout: LagLayout, parameters: Floats) -> bool:
    """Say whether the linear part decays, by the Schur–Cohn test. Then no run can diverge."""
    longest = layout.terms[layout.order - 1, 1] if layout.order else 0
    a = np.zeros(longest + 1)
    for k in range(layout.order):
        a[layout.terms[k, 1]] = -parameters[1 + k]
    for m in range(longest, 0, -1):
        reflection = a[m]
        if not abs(reflection) < 1.0:
            return False
        for i in range(1, m // 2 + 1):
            low, high, shrink = a[i], a[m - i], 1 - reflection * reflection
            a[i], a[m - i] = (low - reflection * high) / shrink, (high - reflection * low) / shrink
    return True
