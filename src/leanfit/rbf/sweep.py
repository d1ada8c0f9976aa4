"""Subsets of given candidates, priced on their Gram matrix by the sweep operator. Compiled.

With a subset swept in, adding, dropping or swapping any one member costs O(size × candidates),
and so does pricing every such move at once.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, inlined, kernel
from leanfit.compiled.vectors import add
from leanfit.core.arrays import Bools, Floats, Ints

# Neighbouring Gaussians are nearly collinear, and a search would exploit the round-off. With
# weights of at most _WEIGHT standard deviations of y, it stays under 1e-11 of y's variance.
_WEIGHT = 100.0
_PIVOT = 1e-11
_GAIN = 1e-9  # the relative fall in loss that justifies a swap


class Pool(NamedTuple):
    """All that a search needs of the candidates and a standardised y."""

    gram: Floats
    """The weighted covariances of the candidates' activations, with y as the last column."""
    probes: Floats
    """Each candidate's activation less its mean, at points between the rows."""
    low: float
    high: float
    """The bounds that a network must keep at those points."""


class _Sweep(NamedTuple):
    members: Ints
    inverse: Floats
    """The inverse of the members' Gram matrix."""
    loadings: Floats
    """Every column regressed on the members, as (size, columns). Those of y are the weights."""
    pivots: Floats
    """Every column's residual variance. That of y is the loss."""
    pulls: Floats
    """Every column's residual covariance with y."""


@kernel
def improve(pool: Pool, masks: Bools, sizes: Ints, swaps: int, bars: Floats, out: Floats) -> None:
    """Bring each subset in `masks` to its size greedily, then make its best swaps, in place.

    `out` gets the losses. A subset scores infinity if it is unsafe or no better than ``bars`` at
    its size, which is lowered as better ones are found. With `swaps` of −1 the bars are ignored.
    """
    columns, most = len(pool.gram), len(bars)
    for child in range(len(masks)):
        count = 0
        for c in range(columns - 1):
            count += masks[child, c]
        most = max(most, count + 1)
    vectors, values = np.empty((2, columns)), np.empty(pool.probes.shape[1])
    inverse, loadings = np.empty((most, most)), np.empty((most, columns))
    sweep = _Sweep(np.empty(most, np.int64), inverse, loadings, vectors[0], vectors[1])
    for child in range(len(masks)):
        mask, size = masks[child], sizes[child]
        out[child] = np.inf
        count = _resize(pool.gram, sweep, mask, _load(pool.gram, sweep, mask), size)
        if count != size:
            continue
        for _ in range(swaps):
            if not _swap(pool.gram, sweep, mask, size):
                break
        # Swept afresh, so that the loss owes nothing to the path that led here.
        if sweep.pivots[-1] < bars[size] and _load(pool.gram, sweep, mask) == size:
            loss = max(sweep.pivots[-1], 0.0)
            if loss < bars[size] and _safe(pool, sweep, size, values):
                out[child] = loss
                bars[size] = loss if swaps >= 0 else np.inf


@helper
def _load(gram: Floats, sweep: _Sweep, mask: Bools) -> int:
    """Sweep in the subset, clearing from `mask` any member that adds nothing. Return the count."""
    for c in range(len(gram)):
        sweep.pivots[c], sweep.pulls[c] = gram[c, c], gram[-1, c]
    count = 0
    for c in range(len(mask)):
        if mask[c]:
            mask[c] = False
            if sweep.pivots[c] > _PIVOT:
                _add(gram, sweep, mask, count, c)
                count += 1
    return count


@helper
def _resize(gram: Floats, sweep: _Sweep, mask: Bools, count: int, size: int) -> int:
    while count > size:
        weakest = 0
        for i in range(count):
            weakest = i if _harm(sweep, i) < _harm(sweep, weakest) else weakest
        _drop(sweep, mask, count, weakest)
        count -= 1
    while count < size:
        best, most = -1, -1.0
        for c in range(len(mask)):
            pull, pivot = sweep.pulls[c], sweep.pivots[c]
            if pull * pull > most * pivot and not mask[c] and _admissible(pull, pivot):
                best, most = c, pull * pull / pivot
        if best < 0:
            break
        _add(gram, sweep, mask, count, best)
        count += 1
    return count


@helper
def _swap(gram: Floats, sweep: _Sweep, mask: Bools, size: int) -> bool:
    """Make the best exchange of a member for an outsider. Return whether any gains."""
    leaver, joiner, most = -1, -1, _GAIN * sweep.pivots[-1] + 1e-14
    pulls, pivots = sweep.pulls, sweep.pivots
    for i in range(size):
        loadings, harm, scale = sweep.loadings[i], _harm(sweep, i), 1 / sweep.inverse[i, i]
        weight = loadings[-1] * scale
        if not _gainers(loadings, pulls, pivots, scale, most + harm):
            continue
        for c in range(len(mask)):
            pull = pulls[c] + loadings[c] * weight
            pivot = pivots[c] + loadings[c] * loadings[c] * scale
            if pull * pull > (most + harm) * pivot and not mask[c] and _admissible(pull, pivot):
                leaver, joiner, most = i, c, pull * pull / pivot - harm
    if leaver < 0:
        return False
    _drop(sweep, mask, size, leaver)
    _add(gram, sweep, mask, size - 1, joiner)
    return True


@helper
def _gainers(loadings: Floats, pulls: Floats, pivots: Floats, scale: float, bar: float) -> int:
    """Count the candidates that would gain by replacing a member, in a loop that vectorises."""
    count, weight = 0, loadings[-1] * scale
    for c in range(len(loadings) - 1):
        pull = pulls[c] + loadings[c] * weight
        pivot = pivots[c] + loadings[c] * loadings[c] * scale
        count += (pull * pull > bar * pivot) & (pivot > _PIVOT)
    return count


@helper
def _add(gram: Floats, sweep: _Sweep, mask: Bools, count: int, new: int) -> None:
    members, inverse, loadings, pivots, _ = sweep
    row, scale = loadings[count], 1 / pivots[new]
    for c in range(len(row)):
        row[c] = gram[new, c] * scale
    for i in range(count):
        inverse[count, i] = inverse[i, count] = -loadings[i, new] * scale
        add(row, inverse[count, i], gram[members[i]])
    inverse[count, count] = scale
    _deflate(sweep, count, -1 / scale)
    members[count], mask[new] = new, True


@helper
def _drop(sweep: _Sweep, mask: Bools, count: int, leaver: int) -> None:
    members, inverse, loadings = sweep.members, sweep.inverse, sweep.loadings
    last = count - 1
    mask[members[leaver]], members[leaver] = False, members[last]
    for c in range(loadings.shape[1]):
        loadings[leaver, c], loadings[last, c] = loadings[last, c], loadings[leaver, c]
    for i in range(count):
        inverse[leaver, i], inverse[last, i] = inverse[last, i], inverse[leaver, i]
    for i in range(count):
        inverse[i, leaver], inverse[i, last] = inverse[i, last], inverse[i, leaver]
    _deflate(sweep, last, 1 / inverse[last, last])


@helper
def _deflate(sweep: _Sweep, last: int, factor: float) -> None:
    """Pass on to the rest that the last member leaves (`factor` > 0) or joins (`factor` < 0)."""
    inverse, loadings, pivots, pulls = sweep.inverse, sweep.loadings, sweep.pivots, sweep.pulls
    row, weight = loadings[last], loadings[last, -1]
    for i in range(last):
        share = -factor * inverse[last, i]
        add(loadings[i], share, row)
        add(inverse[i, :last], share, inverse[last])
    for c in range(len(row)):
        pivots[c] += factor * row[c] * row[c]
        pulls[c] += factor * row[c] * weight


@inlined
def _harm(sweep: _Sweep, member: int) -> float:
    """Return the rise in loss from dropping a member."""
    return sweep.loadings[member, -1] * sweep.loadings[member, -1] / sweep.inverse[member, member]


@inlined
def _admissible(pull: float, pivot: float) -> bool:
    return pivot > _PIVOT and abs(pull) <= _WEIGHT * pivot


@helper
def _safe(pool: Pool, sweep: _Sweep, size: int, values: Floats) -> bool:
    """Return whether the weights are moderate and the network calm between the rows."""
    for p in range(len(values)):
        values[p] = 0.0
    safe = True
    for i in range(size):
        safe &= abs(sweep.loadings[i, -1]) <= _WEIGHT and sweep.inverse[i, i] * _PIVOT < 1
        add(values, sweep.loadings[i, -1], pool.probes[sweep.members[i]])
    for p in range(len(values)):
        safe &= pool.low <= values[p] <= pool.high
    return safe
