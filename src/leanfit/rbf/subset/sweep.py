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


class CandidatePool(NamedTuple):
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
    coefficients: Floats
    """Every column regressed on the members, as (size, columns). Those of y are the weights."""
    pivots: Floats
    """Every column's residual variance. That of y is the loss."""
    covariances: Floats
    """Every column's residual covariance with y."""


@kernel
def improve(
    pool: CandidatePool, masks: Bools, sizes: Ints, swaps: int, bounds: Floats, out: Floats
) -> None:
    """Bring each subset in `masks` to its size greedily, then make its best swaps, in place.

    `out` gets the losses. A subset scores infinity if it is unsafe or no better than `bounds` at
    its size, which is lowered as better ones are found. With `swaps` of −1 the bounds are ignored.
    """
    columns, most = len(pool.gram), len(bounds)
    for child in range(len(masks)):
        count = 0
        for c in range(columns - 1):
            count += masks[child, c]
        most = max(most, count + 1)
    vectors, values = np.empty((2, columns)), np.empty(pool.probes.shape[1])
    inverse, coefficients = np.empty((most, most)), np.empty((most, columns))
    sweep = _Sweep(np.empty(most, np.int64), inverse, coefficients, vectors[0], vectors[1])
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
        if sweep.pivots[-1] < bounds[size] and _load(pool.gram, sweep, mask) == size:
            loss = max(sweep.pivots[-1], 0.0)
            if loss < bounds[size] and _safe(pool, sweep, size, values):
                out[child] = loss
                bounds[size] = loss if swaps >= 0 else np.inf


@helper
def _load(gram: Floats, sweep: _Sweep, mask: Bools) -> int:
    """Sweep in the subset, clearing from `mask` any member that adds nothing. Return the count."""
    for c in range(len(gram)):
        sweep.pivots[c], sweep.covariances[c] = gram[c, c], gram[-1, c]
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
            weakest = i if _removal_cost(sweep, i) < _removal_cost(sweep, weakest) else weakest
        _drop(sweep, mask, count, weakest)
        count -= 1
    while count < size:
        best, most = -1, -1.0
        for c in range(len(mask)):
            covariance, pivot = sweep.covariances[c], sweep.pivots[c]
            if (
                covariance * covariance > most * pivot
                and not mask[c]
                and _admissible(covariance, pivot)
            ):
                best, most = c, covariance * covariance / pivot
        if best < 0:
            break
        _add(gram, sweep, mask, count, best)
        count += 1
    return count


@helper
def _swap(gram: Floats, sweep: _Sweep, mask: Bools, size: int) -> bool:
    """Make the best exchange of a member for an outsider. Return whether any gains."""
    leaving, entering, most = -1, -1, _GAIN * sweep.pivots[-1] + 1e-14
    covariances, pivots = sweep.covariances, sweep.pivots
    for i in range(size):
        coefficients, cost, scale = (
            sweep.coefficients[i],
            _removal_cost(sweep, i),
            1 / sweep.inverse[i, i],
        )
        weight = coefficients[-1] * scale
        if not _count_improvers(coefficients, covariances, pivots, scale, most + cost):
            continue
        for c in range(len(mask)):
            covariance = covariances[c] + coefficients[c] * weight
            pivot = pivots[c] + coefficients[c] * coefficients[c] * scale
            if (
                covariance * covariance > (most + cost) * pivot
                and not mask[c]
                and _admissible(covariance, pivot)
            ):
                leaving, entering, most = i, c, covariance * covariance / pivot - cost
    if leaving < 0:
        return False
    _drop(sweep, mask, size, leaving)
    _add(gram, sweep, mask, size - 1, entering)
    return True


@helper
def _count_improvers(
    coefficients: Floats, covariances: Floats, pivots: Floats, scale: float, bound: float
) -> int:
    """Count the candidates that would gain by replacing a member, in a loop that vectorises."""
    count, weight = 0, coefficients[-1] * scale
    for c in range(len(coefficients) - 1):
        covariance = covariances[c] + coefficients[c] * weight
        pivot = pivots[c] + coefficients[c] * coefficients[c] * scale
        count += (covariance * covariance > bound * pivot) & (pivot > _PIVOT)
    return count


@helper
def _add(gram: Floats, sweep: _Sweep, mask: Bools, count: int, new: int) -> None:
    members, inverse, coefficients, pivots, _ = sweep
    row, scale = coefficients[count], 1 / pivots[new]
    for c in range(len(row)):
        row[c] = gram[new, c] * scale
    for i in range(count):
        inverse[count, i] = inverse[i, count] = -coefficients[i, new] * scale
        add(row, inverse[count, i], gram[members[i]])
    inverse[count, count] = scale
    _deflate(sweep, count, -1 / scale)
    members[count], mask[new] = new, True


@helper
def _drop(sweep: _Sweep, mask: Bools, count: int, leaving: int) -> None:
    members, inverse, coefficients = sweep.members, sweep.inverse, sweep.coefficients
    last = count - 1
    mask[members[leaving]], members[leaving] = False, members[last]
    for c in range(coefficients.shape[1]):
        coefficients[leaving, c], coefficients[last, c] = (
            coefficients[last, c],
            coefficients[leaving, c],
        )
    for i in range(count):
        inverse[leaving, i], inverse[last, i] = inverse[last, i], inverse[leaving, i]
    for i in range(count):
        inverse[i, leaving], inverse[i, last] = inverse[i, last], inverse[i, leaving]
    _deflate(sweep, last, 1 / inverse[last, last])


@helper
def _deflate(sweep: _Sweep, last: int, factor: float) -> None:
    """Pass on to the rest that the last member leaves (`factor` > 0) or joins (`factor` < 0)."""
    inverse, coefficients, pivots, covariances = (
        sweep.inverse,
        sweep.coefficients,
        sweep.pivots,
        sweep.covariances,
    )
    row, weight = coefficients[last], coefficients[last, -1]
    for i in range(last):
        share = -factor * inverse[last, i]
        add(coefficients[i], share, row)
        add(inverse[i, :last], share, inverse[last])
    for c in range(len(row)):
        pivots[c] += factor * row[c] * row[c]
        covariances[c] += factor * row[c] * weight


@inlined
def _removal_cost(sweep: _Sweep, member: int) -> float:
    """Return the rise in loss from dropping a member."""
    return (
        sweep.coefficients[member, -1]
        * sweep.coefficients[member, -1]
        / sweep.inverse[member, member]
    )


@inlined
def _admissible(covariance: float, pivot: float) -> bool:
    return pivot > _PIVOT and abs(covariance) <= _WEIGHT * pivot


@helper
def _safe(pool: CandidatePool, sweep: _Sweep, size: int, values: Floats) -> bool:
    """Return whether the weights are moderate and the network bounded between the rows."""
    for p in range(len(values)):
        values[p] = 0.0
    safe = True
    for i in range(size):
        safe &= abs(sweep.coefficients[i, -1]) <= _WEIGHT and sweep.inverse[i, i] * _PIVOT < 1
        add(values, sweep.coefficients[i, -1], pool.probes[sweep.members[i]])
    for p in range(len(values)):
        safe &= pool.low <= values[p] <= pool.high
    return safe
