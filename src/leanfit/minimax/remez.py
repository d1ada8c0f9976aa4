"""Separate polynomial pieces through evenly spaced samples, by Remez's exchange algorithm.

A piece's coefficients are in ascending powers of the distance from its first sample. `sign` is 1
or -1 if no piece may fall or rise, and otherwise 0.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, kernel
from leanfit.core.arrays import Floats, Ints

MAX_DEGREE = 3

_CONVERGED = 1.002  # the ratio of the upper to the lower bound on a piece's error
_EXCHANGES = 40
_PROBES = 64  # the samples on which a long piece is tried first
_UNSEEN = 1.02  # how much larger its error may then be on all samples

_EXTREMA = np.sin(np.pi / 2 * np.arange(5) / np.arange(-1, 5).clip(1)[:, None]) ** 2
"""Row n begins with the n places in [0, 1] where a smooth curve's error is expected to peak."""


class RemezWorkspace(NamedTuple):
    """A polynomial, the samples at which its error alternates, and their divided differences."""

    polynomial: Floats
    reference: Ints
    of_values: Floats
    of_signs: Floats


def workspace() -> RemezWorkspace:
    """Return the scratch arrays of the kernels here."""
    size = MAX_DEGREE + 2
    return RemezWorkspace(
        np.zeros(size - 1), np.zeros(size, np.int64), np.zeros(size), np.zeros(size)
    )


@kernel
def partition(
    y: Floats, degree: int, sign: int, bound: float, step: int, stops: Ints, work: RemezWorkspace
) -> int:
    """Cut `y` at multiples of `step` into the longest pieces that are within about `bound`.

    Writes where each stops and returns their number, or 0 if `stops` has no room for them all.
    """
    start, steps = 0, 1
    for piece in range(len(stops)):
        rest = y[start:]
        steps = _longest(rest, degree, sign, bound, step, steps, _PROBES, work)
        part = rest[: steps * step]
        if len(part) > 2 * _PROBES:
            allowed = _UNSEEN * bound
            if _shaped(part, degree, sign, allowed, len(y), work) > allowed:
                steps = _longest(rest, degree, sign, bound, step, steps, len(y), work)
        if steps == 0:
            return 0
        start = stops[piece] = min(start + steps * step, len(y))
        if start == len(y):
            return piece + 1
    return 0


@kernel
def fit_pieces(
    y: Floats, sign: int, stops: Ints, coefficients: Floats, work: RemezWorkspace
) -> float:
    """Write each piece's best polynomial into its row, and return the worst error of all."""
    degree, start, worst = coefficients.shape[1] - 1, 0, 0.0
    for piece in range(len(stops)):
        worst = max(worst, _shaped(y[start : stops[piece]], degree, sign, 0.0, len(y), work))
        for power in range(degree + 1):
            coefficients[piece, power] = work.polynomial[power]
        start = stops[piece]
    return worst


@helper
def _longest(
    y: Floats,
    degree: int,
    sign: int,
    bound: float,
    step: int,
    guess: int,
    probes: int,
    work: RemezWorkspace,
) -> int:
    """Return how many steps one piece can cover, by doubling from `guess` and then bisecting."""
    good, bad = 0, (len(y) + step - 1) // step + 1
    trial = min(guess, bad - 1)
    while bad - good > 1:
        if _shaped(y[: trial * step], degree, sign, bound, probes, work) <= bound:
            good = trial
        else:
            bad = trial
        trial = min(2 * good, (good + bad) // 2) if good else bad // 2
    return good


@helper
def _shaped(
    y: Floats, degree: int, sign: int, bound: float, probes: int, work: RemezWorkspace
) -> float:
    """Fit at the highest degree whose best polynomial keeps to `sign`, and return its error."""
    degree, stride = min(degree, len(y) - 1), max(len(y) // probes, 1)
    while True:
        error = _remez(y, degree, 0.0 if sign else bound, stride, work)
        if sign == 0 or _least_slope(work.polynomial, sign, len(y) - 1.0) >= 0:
            return error
        degree -= 1


@helper
def _least_slope(polynomial: Floats, sign: int, end: float) -> float:
    """Return the least slope of `sign` times a cubic, from 0 to `end`."""
    a, b, c = sign * polynomial[1], 2 * sign * polynomial[2], 3 * sign * polynomial[3]
    if 0 < -b < 2 * c * end:
        return a - b * b / (4 * c)
    return min(a, a + end * (b + end * c))


@helper
def _remez(y: Floats, degree: int, bound: float, stride: int, work: RemezWorkspace) -> float:
    """Return the least worst error, or stop once it is plain on which side of `bound` that is."""
    points, last, reference = min(degree + 2, len(y)), len(y) - 1, work.reference
    reference[0] = 0
    for k in range(1, points):  # kept apart, even in a short piece
        place = int(last * _EXTREMA[points, k] + 0.5)
        reference[k] = min(max(place, reference[k - 1] + 1), last - (points - 1 - k))
    error = 0.0
    for _ in range(_EXCHANGES):
        level = _level(y, degree, points, work)
        place, error = _worst(y, stride, work.polynomial)
        if abs(error) <= max(bound, _CONVERGED * abs(level)) or 0 < bound < abs(level):
            break
        if not _exchange(reference[:points], place, (error > 0) == (level >= 0)):
            break
    return abs(error)


@helper
def _level(y: Floats, degree: int, points: int, work: RemezWorkspace) -> float:
    """Find the polynomial whose error is h, -h, h, ... on the reference, and return h."""
    polynomial, reference, values, signs = work
    for k in range(points):
        values[k], signs[k] = y[reference[k]], 1 - 2 * (k % 2)
    for order in range(1, points):
        for k in range(points - 1, order - 1, -1):
            width = reference[k] - reference[k - order]
            values[k] = (values[k] - values[k - 1]) / width
            signs[k] = (signs[k] - signs[k - 1]) / width
    level = values[degree + 1] / signs[degree + 1] if points > degree + 1 else 0.0
    for power in range(MAX_DEGREE + 1):
        polynomial[power] = values[power] - level * signs[power] if power <= degree else 0.0
    for k in range(degree - 1, -1, -1):  # from Newton's form to powers
        for power in range(k, degree):
            polynomial[power] -= reference[k] * polynomial[power + 1]
    return level


@helper
def _worst(y: Floats, stride: int, polynomial: Floats) -> tuple[int, float]:
    """Return the sample furthest from the polynomial, and its residual."""
    a, b, c, d = polynomial[0], polynomial[1], polynomial[2], polynomial[3]
    place, worst = 0, 0.0
    for probe in range(0, len(y) + stride - 1, stride):
        i = min(probe, len(y) - 1)
        residual = y[i] - (a + i * (b + i * (c + i * d)))
        if abs(residual) > abs(worst):
            place, worst = i, residual
    return place, worst


@helper
def _exchange(reference: Ints, place: int, like_first: bool) -> bool:
    """Put `place` into the reference so that signs still alternate. False if it is there."""
    count, before = len(reference), 0
    while before < count and reference[before] < place:
        before += 1
    if before < count and reference[before] == place:
        return False
    slot = before if (before % 2 == 0) == like_first else before - 1
    if slot < 0:
        for k in range(count - 1, 0, -1):
            reference[k] = reference[k - 1]
    elif slot == count:
        for k in range(count - 1):
            reference[k] = reference[k + 1]
    reference[min(max(slot, 0), count - 1)] = place
    return True
