"""The least worst error of a model in which each row depends on a few neighbouring coefficients.

Row i predicts ``basis[i] @ coefficients[first[i] : first[i] + width]``. `first` ascends.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, kernel
from leanfit.core.arrays import Floats, Ints

_SWEEPS = 24
_LEAST_WEIGHT = 1e-7  # of the greatest, so that easy stretches still get a least-squares fit
_RIDGE = 1e-13  # holds a coefficient that no row decides at its starting value
_MOVES = (0, -1, 1)  # from the nearest whole number


class BandedRows(NamedTuple):
    """The rows of a banded design matrix, and the values that they should give."""

    first: Ints
    basis: Floats
    y: Floats


def lawson(band: BandedRows, start: Floats) -> tuple[Floats, float]:
    """Return nearly minimax coefficients and their worst error, by Lawson's reweighting."""
    best, step = start.copy(), np.empty(len(start))
    gram = np.empty((len(start), band.basis.shape[1]))
    return best, _lawson(band, best, start.copy(), np.ones(len(band.y)), gram, step)


def whole_numbers(band: BandedRows, coefficients: Floats, least: int, most: int) -> Ints:
    """Round all coefficients together, by Viterbi's algorithm over three choices for each."""
    width = band.basis.shape[1]
    choices = (np.rint(coefficients)[:, None] + _MOVES).clip(least, most)
    states = len(_MOVES) ** (width - 1)
    trail, picked = np.zeros((len(choices), states), np.uint8), np.empty(len(choices), np.int64)
    edges = np.searchsorted(band.first, np.arange(len(choices) - width + 2))
    _viterbi(band, edges, choices, np.zeros((2, states)), np.empty(width), trail, picked)
    return choices[np.arange(len(choices)), picked].astype(np.int64)


@kernel
def _lawson(
    band: BandedRows, best: Floats, current: Floats, weights: Floats, gram: Floats, step: Floats
) -> float:
    least = np.inf
    for _ in range(_SWEEPS):
        _normal_equations(band, current, weights, gram, step)
        _solve(gram, step)
        for j in range(len(step)):
            current[j] += step[j]
        worst = _reweigh(band, current, weights)
        if worst < least:
            least = worst
            for j in range(len(step)):
                best[j] = current[j]
        if worst == 0:
            break
    return least


@helper
def _residual(band: BandedRows, row: int, coefficients: Floats, first: int) -> float:
    residual = band.y[row]
    for k in range(band.basis.shape[1]):
        residual -= band.basis[row, k] * coefficients[first + k]
    return residual


@helper
def _normal_equations(
    band: BandedRows, current: Floats, weights: Floats, gram: Floats, gradient: Floats
) -> None:
    """Fill in the weighted problem for a step. ``gram[j, k]`` is the entry at (j, j + k)."""
    width = gram.shape[1]
    for j in range(len(gram)):
        gradient[j] = 0.0
        for k in range(width):
            gram[j, k] = 0.0 if k else _RIDGE
    for row in range(len(weights)):
        first = band.first[row]
        residual = _residual(band, row, current, first)
        for j in range(width):
            weighted = weights[row] * band.basis[row, j]
            gradient[first + j] += weighted * residual
            for k in range(j, width):
                gram[first + j, k - j] += weighted * band.basis[row, k]


@helper
def _solve(gram: Floats, vector: Floats) -> None:
    """Solve a positive definite banded system in place, by Gaussian elimination."""
    size, width = gram.shape
    for j in range(size):
        gram[j, 0] = max(gram[j, 0], _RIDGE)
        for k in range(1, min(width, size - j)):
            factor = gram[j, k] / gram[j, 0]
            vector[j + k] -= factor * vector[j]
            for m in range(k, width):
                gram[j + k, m - k] -= factor * gram[j, m]
    for j in range(size - 1, -1, -1):
        for k in range(1, min(width, size - j)):
            vector[j] -= gram[j, k] * vector[j + k]
        vector[j] /= gram[j, 0]


@helper
def _reweigh(band: BandedRows, coefficients: Floats, weights: Floats) -> float:
    """Multiply each weight by its row's error, and return the worst error."""
    worst, heaviest = 0.0, 1e-300
    for row in range(len(weights)):
        error = abs(_residual(band, row, coefficients, band.first[row]))
        weights[row] *= error
        worst, heaviest = max(worst, error), max(heaviest, weights[row])
    for row in range(len(weights)):
        weights[row] = max(weights[row] / heaviest, _LEAST_WEIGHT)
    return worst


@kernel
def _viterbi(
    band: BandedRows,
    edges: Ints,
    choices: Floats,
    costs: Floats,
    window: Floats,
    trail: Ints,
    picked: Ints,
) -> None:
    """Minimise the sum of the pieces' worst errors to the 16th power.

    That is nearly the worst error of all, but leaves no piece worse than it need be. A state is the
    choices for the coefficients that two pieces share, in base 3 with the earliest lowest.
    """
    states, pieces = costs.shape[1], len(edges) - 1
    for piece in range(pieces):
        before, after = costs[piece % 2], costs[1 - piece % 2]
        for path in range(3 * states):
            digits = path
            for k in range(len(window)):
                window[k], digits = choices[piece + k, digits % 3], digits // 3
            worst = 0.0
            for row in range(edges[piece], edges[piece + 1]):
                worst = max(worst, abs(_residual(band, row, window, 0)))
            cost = before[path % states] + worst**16
            if path % 3 == 0 or cost < after[path // 3]:
                after[path // 3], trail[piece, path // 3] = cost, path % 3
    state, final = 0, costs[pieces % 2]
    for other in range(states):
        if final[other] < final[state]:
            state = other
    digits = state
    for j in range(pieces, len(picked)):
        picked[j], digits = digits % 3, digits // 3
    for piece in range(pieces - 1, -1, -1):
        picked[piece] = trail[piece, state]
        state = (3 * state + picked[piece]) % states
