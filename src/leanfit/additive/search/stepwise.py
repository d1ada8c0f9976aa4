"""Stepwise selection among a pool of products, by sweeps of their penalised Gram matrix.

Products share *resources*. A knot adds one to the size, however many products use it. An input or a
pair multiplies the loss by its toll, so it enters only if it is significant. The search minimises
the loss times the tolls, within a budget for the size.

After the chosen products are swept (Goodnight, 1979), the last column holds their coefficients, and
the others' inner products with the residual. Every move can then be priced without a solve.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from leanfit.compiled.jit import helper, kernel
from leanfit.core.arrays import Bools, Floats, Ints

_DEPENDENT = 1e-10  # a product with less than this share of its square outside the model's span
_PROGRESS = 1e-5  # the relative fall in loss for which a swap is made


class Resources(NamedTuple):
    """What the products of a pool use.

    Attributes
    ----------
    uses : ndarray of shape (products, slots)
        The resources of each product, with -1 in the slots that it does not need.
    numbers, tolls : ndarray of shape (resources,)
        What each adds to the size, and what it multiplies the loss by.
    """

    uses: Ints
    numbers: Ints
    tolls: Floats


class _State(NamedTuple):
    swept: Floats
    chosen: Bools
    users: Ints  # for each resource, how many chosen products use it
    barred: Bools
    least: Floats  # for each product, the smallest pivot to trust
    signs: Bools
    pivots: Floats  # a copy of the diagonal, which is slow to read in place
    line: Floats


def select(
    gram: Floats,
    start: int,
    loss: float,
    resources: Resources,
    signs: Bools,
    budget: int,
    kicks: Bools,
) -> Bools:
    """Return the best products found, starting from the first `start`, whose loss is `loss`.

    Each row of `kicks` marks products to remove before the search descends again.
    """
    count = len(gram) - 1
    swept, chosen = _swept(gram, start), np.arange(count) < start
    swept[-1, -1] = loss
    used = resources.uses[:start]
    users = np.bincount(used[used >= 0], minlength=len(resources.tolls))
    least, barred = _DEPENDENT * np.diag(gram)[:-1], np.zeros(count, bool)
    pivots, line = np.diag(swept).copy(), np.empty(count + 1)
    state = _State(swept, chosen, users, barred, least, signs, pivots, line)
    best, lowest = chosen.copy(), np.inf
    for kick in [barred.copy(), *kicks]:
        if (first := not np.isfinite(lowest)) or (kick & best).any():
            found = _descend(state, resources, budget, 2 + first * budget // 16, best, kick)
            if found < lowest:
                best, lowest = chosen.copy(), found
    return best


def _swept(gram: Floats, start: int) -> Floats:
    """Return the matrix with its first `start` pivots swept."""
    factor = linalg.cho_factor(gram[:start, :start], check_finite=False)
    solved = linalg.cho_solve(
        factor, np.c_[-np.eye(start), gram[:start, start:]], check_finite=False
    )
    swept = np.empty_like(gram)
    swept[:start], swept[start:, :start] = solved, solved[:, start:].T
    swept[start:, start:] = gram[start:, start:] - gram[start:, :start] @ solved[:, start:]
    return swept


@kernel
def _descend(
    state: _State, resources: Resources, budget: int, excess: int, start: Bools, kick: Bools
) -> float:
    """Go to `start` less the `kick`, improve on that, and return the loss times the tolls.

    It first grows past the budget by `excess`, since some products help only together.
    """
    for entering in range(2):
        for product in range(1, len(start)):
            wanted = start[product] and not kick[product]
            if wanted == entering and state.chosen[product] != wanted:
                _sweep(state, resources, product)
            state.barred[product] = kick[product]
    _grow(state, resources, budget + excess)
    for product in range(len(start)):
        state.barred[product] = False
    for _ in range(len(start)):
        _prune(state, resources, budget)
        _grow(state, resources, budget)
        if not _swap(state, resources, budget):
            break
    _prune(state, resources, budget)
    loss = state.swept[-1, -1]
    for resource in range(len(state.users)):
        if state.users[resource]:
            loss *= resources.tolls[resource]
    return loss


@helper
def _grow(state: _State, resources: Resources, budget: int) -> None:
    """Add the product that gains most for each number, while any gains and fits."""
    residual = state.swept[-1]
    for _ in range(len(state.chosen)):
        room, best, most = budget - _size(state, resources), -1, _PROGRESS * abs(residual[-1])
        for product in range(1, len(state.chosen)):
            gain = _gain(state, product, residual[product], state.pivots[product])
            if gain > most:
                numbers, toll = _cost(state, resources, product, 0)
                gain = (residual[-1] - max(residual[-1] - gain, 0.0) * toll) / numbers
                if gain > most and numbers <= room:
                    best, most = product, gain
        if best < 0:
            return
        _sweep(state, resources, best)


@helper
def _prune(state: _State, resources: Resources, budget: int) -> None:
    """Drop the product that gives least for each number, while one must or should go."""
    residual = state.swept[-1]
    while True:
        worst, least = -1, np.inf if _size(state, resources) > budget else 0.0
        for product in range(1, len(state.chosen)):
            if state.chosen[product]:
                numbers, toll = _cost(state, resources, product, 1)
                without = residual[-1] - residual[product] ** 2 / state.pivots[product]
                worth = (without / toll - residual[-1]) / numbers
                if not state.signs[product, int(residual[product] > 0)]:
                    worth = -np.inf
                if worth < least:
                    worst, least = product, worth
        if worst < 0:
            return
        _sweep(state, resources, worst)
        state.barred[worst] = least == -np.inf


@helper
def _swap(state: _State, resources: Resources, budget: int) -> bool:
    """Make the best exchange of one product for another, and say whether any helped."""
    residual, room = state.swept[-1], budget - _size(state, resources)
    leaving, entering, least = -1, -1, residual[-1] * (1 - _PROGRESS)
    for old in range(1, len(state.chosen)):
        if not state.chosen[old]:
            continue
        freed, refund = _cost(state, resources, old, 1)
        links, variance = state.swept[old], -1 / state.pivots[old]
        without = residual[-1] + residual[old] ** 2 * variance
        _count(state, resources, old, -1)
        for new in range(1, len(state.chosen)):
            inner = residual[new] + links[new] * residual[old] * variance
            pivot = state.pivots[new] + links[new] ** 2 * variance
            if inner**2 > (without - least * refund) * pivot and not state.chosen[new]:
                numbers, toll = _cost(state, resources, new, 0)
                gain = _gain(state, new, inner, pivot)
                loss = max(without - gain, 0.0) * toll / refund
                if gain > 0 and loss < least and numbers - freed <= room:
                    leaving, entering, least = old, new, loss
        _count(state, resources, old, 1)
    if leaving >= 0:
        _sweep(state, resources, leaving)
        _sweep(state, resources, entering)
    return leaving >= 0


@helper
def _gain(state: _State, product: int, inner: float, pivot: float) -> float:
    """Return the fall in loss from adding a product, or 0 if it may not enter."""
    if state.chosen[product] or state.barred[product] or pivot <= state.least[product]:
        return 0.0
    return inner**2 / pivot if state.signs[product, int(inner > 0)] else 0.0


@helper
def _cost(state: _State, resources: Resources, product: int, users: int) -> tuple[int, float]:
    """Return the size and toll of a product, with those of its resources that have these users."""
    numbers, toll = 1, 1.0
    for slot in range(resources.uses.shape[1]):
        resource = resources.uses[product, slot]
        if resource >= 0 and state.users[resource] == users:
            numbers += resources.numbers[resource]
            toll *= resources.tolls[resource]
    return numbers, toll


@helper
def _size(state: _State, resources: Resources) -> int:
    size = 0
    for product in range(len(state.chosen)):
        size += state.chosen[product]
    for resource in range(len(state.users)):
        size += resources.numbers[resource] * (state.users[resource] > 0)
    return size


@helper
def _count(state: _State, resources: Resources, product: int, change: int) -> None:
    for slot in range(resources.uses.shape[1]):
        if resources.uses[product, slot] >= 0:
            state.users[resources.uses[product, slot]] += change


@helper
def _sweep(state: _State, resources: Resources, product: int) -> None:
    """Take a product into the model, or out of it."""
    swept, line, pivot = state.swept, state.line, state.pivots[product]
    for other in range(len(line)):
        line[other] = swept[product, other]
    for row in range(len(line)):
        entries, multiple = swept[row], line[row] / pivot
        for other in range(len(line)):
            entries[other] -= multiple * line[other]
        entries[product] = line[row] / abs(pivot)
        state.pivots[row] = entries[row]
    for other in range(len(line)):
        swept[product, other] = line[other] / abs(pivot)
    swept[product, product] = state.pivots[product] = -1 / pivot
    state.chosen[product] = not state.chosen[product]
    _count(state, resources, product, 1 if state.chosen[product] else -1)
