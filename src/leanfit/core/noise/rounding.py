"""Readings rounded to a step. Their errors do not average away, since they follow the truth."""

from typing import NamedTuple

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.noise.scale import sample

_FINEST = 1e-9  # a step below this share of y is lost in round-off


class Rounding(NamedTuple):
    """The step to which y is rounded, or 0, and the least variance to credit a fit with."""

    step: float = 0.0
    variance: float = 0.0


UNROUNDED = Rounding()


def rounding(y: Floats, sloped: bool) -> Rounding:
    """Find the rounding of readings in order of x. A `sloped` model would follow a staircase.

    Rounding to a step q adds a variance of q² / 12, or up to q² / 4 where the readings flicker
    between two values. If noise of deviation s came first, a share exp(−(2πs / q)²) of that is a
    sawtooth (Widrow's theory), and all the rows on one tooth err as one.
    """
    step = _step(np.unique(y[sample(len(y))]))
    if not step:
        return UNROUNDED
    moves = np.diff(y) / step
    astray = np.abs(moves - moves.round()).max() > 0.1 * max(1, np.abs(moves).max() / 100)
    if astray or np.ptp(moves) < 0.5:  # a straight line on even x has even steps too
        return UNROUNDED
    deviation = np.sqrt(np.pi) * np.mean(moves**2) / 2  # s / q, while that is small
    moved = np.abs(moves) > 0.5
    moves = moves[moved]
    teeth = np.count_nonzero(moves[1:] * moves[:-1] > 0) + 1  # flickering alternates
    if not ((moved[1:] & moved[:-1]).any() or (sloped and teeth > 2)):  # clean steps
        return UNROUNDED
    sawtooth = np.exp(-((2 * np.pi * deviation) ** 2))
    rows = sawtooth * len(y) / teeth if sloped and teeth > 2 else 0.0
    return Rounding(step, step**2 * max(max(rows, 1) / 12, (np.ptp(y) < 2.5 * step) / 4))


def _step(levels: Floats) -> float:
    """Return the step of the grid on which the ascending levels lie, or 0."""
    gaps, finest = np.diff(levels), _FINEST * np.abs(levels).max()
    gaps = gaps[gaps > finest]
    if not len(gaps):
        return 0.0
    step = gaps.min()
    while step > finest:  # Euclid's algorithm, allowing for digits lost in printing
        counts = (gaps / step).round()
        if (near := (counts < 100) & (np.abs(gaps / step - counts) < 0.01)).any():
            step = gaps[near].sum() / counts[near].sum()
        rest = np.abs(gaps - (gaps / step).round() * step)
        if rest.max() < 1e-3 * step:
            return float(step)
        step = rest[rest >= 1e-3 * step].min()
    return 0.0
