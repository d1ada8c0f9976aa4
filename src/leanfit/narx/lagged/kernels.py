"""The sensitivities of a lagged model's free run, and its stability, compiled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanfit.compiled.jit import helper, kernel
from leanfit.compiled.vectors import add, copy
from leanfit.core.arrays import Bools, Floats
from leanfit.narx.models.lagged_kernels import LagLayout
from leanfit.narx.solver.candidate import STEEPEST
from leanfit.rbf.units import StandardRows, jacobian

_BLOCK = 112  # samples held at once; at a power of two their columns would collide in the cache


@kernel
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
    count, terms = len(parameters), layout.terms
    x, linear = np.zeros((len(layout.seen), _BLOCK)), np.zeros((1 + len(terms), _BLOCK))
    direct, slopes = np.empty((count, _BLOCK), np.float32), np.zeros((layout.order, _BLOCK))
    live = np.zeros(_BLOCK)
    block = StandardRows(x, linear, live, live)
    zero: Any = np.intp(0)  # for a literal 0, numba would compile `jacobian` again
    i = _BLOCK
    for now in range(first, len(rows)):
        t, row = start + now - first, rows[now, 0, :count]
        if not free[t]:
            for p in range(count):
                row[p] = 0.0
            i += 1
            continue
        if i >= _BLOCK:
            _gather(layout, free, signals, t, block)
            jacobian(block, zero, parameters, direct)
            _feedback(layout, parameters, direct, slopes)
            i = 0
        for p in range(count):
            row[p] = direct[p, i]
        for k in range(layout.order if live[i] else 0):
            add(row, slopes[k, i], rows[now - terms[k, 1], 0])
        for p in range(count):
            row[p] = min(max(row[p], -STEEPEST), STEEPEST)
        i += 1


@helper
def _gather(layout: LagLayout, free: Bools, signals: Floats, start: int, out: StandardRows) -> None:
    """Fill `out` with the steps from `start` on, weighing 0 those that no parameter moves."""
    count, output = min(_BLOCK, len(free) - start), signals[0, start:]
    for i in range(count):
        out.linear[0, i] = 1.0
        out.weights[i] = free[start:][i] & (layout.floor < output[i]) & (output[i] < layout.ceiling)
    for k in range(len(layout.terms)):
        copy(out.linear[1 + k, :count], signals[layout.terms[k, 0], start - layout.terms[k, 1] :])
    for k in range(len(layout.seen)):
        copy(out.x[k], out.linear[1 + layout.seen[k]])


@helper
def _feedback(
    layout: LagLayout, parameters: Floats, direct: NDArray[np.float32], out: Floats
) -> None:
    """Fill `out` with each step's slope along each lagged output."""
    seen = layout.seen
    for k in range(layout.order):
        for i in range(_BLOCK):
            out[k, i] = parameters[1 + k]
    for k in range(len(seen)):
        if seen[k] < layout.order:
            # Moving a lagged value is moving each unit's shift the other way.
            for scale in range(2 + len(layout.terms) + k, len(parameters), 1 + 2 * len(seen)):
                add(out[seen[k]], -parameters[scale], direct[scale + len(seen)])


@kernel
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
