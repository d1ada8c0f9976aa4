"""Where knots may lie."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, kernel
from leanfit.compiled.lists import count_below, count_equal
from leanfit.core.arrays import Floats


class Lattice(NamedTuple):
    """The rules for knots' places."""

    low: float
    high: float
    """The first and last places allowed."""
    step: float
    phase: float
    """Unless `step` is 0, knots lie at phase + a multiple of it."""
    spacing: float
    repeats: int
    fixed: Floats
    sites: Floats


@kernel
def arrange(lattice: Lattice, knots: Floats) -> bool:
    """Move ascending knots to the nearest allowed places. Return whether that was possible."""
    step, spacing = lattice.step, lattice.spacing
    for sign in (1.0, -1.0):  # push rightwards, then back from the right end
        bound = lattice.low if sign > 0 else lattice.high
        for turn in range(len(knots)):
            i = turn if sign > 0 else len(knots) - 1 - turn
            if not count_equal(lattice.fixed, knots[i]):
                if sign * (knots[i] - bound) < _sliver(lattice, bound, turn):
                    knots[i] = bound
                if step:
                    knots[i] = (
                        lattice.phase + np.floor((knots[i] - lattice.phase) / step + 0.5) * step
                    )
            bound = knots[i] + sign * spacing
    return _obeys(lattice, knots)


@helper
def _obeys(lattice: Lattice, knots: Floats) -> bool:
    """Return whether the fixed knots are all there, and the others in range and well apart."""
    blur = max(1e-6 * lattice.step, 3e-16 * max(abs(lattice.low), abs(lattice.high)))
    repeats, was_free, kept = 0, False, 0
    for i in range(len(knots)):
        free = not count_equal(lattice.fixed, knots[i])
        gap = knots[i] - knots[i - 1] if i else np.inf
        repeats = repeats + 1 if gap == 0 else 1
        least = lattice.spacing - blur if free or was_free else 0.0
        if repeats > lattice.repeats or not gap >= max(least, 0.0):
            return False
        if (lattice.spacing and not gap) or (free and knots[i] < lattice.low - blur):
            return False
        was_free = free
        kept += kept < len(lattice.fixed) and knots[i] == lattice.fixed[kept]
    return kept == len(lattice.fixed)


@helper
def _sliver(lattice: Lattice, place: float, neighbours: int) -> float:
    """Return the distance below which a knot joins its neighbour, as a repeated knot."""
    if lattice.spacing or not neighbours:
        return 0.0
    site = min(max(count_below(lattice.sites, place), 1), len(lattice.sites) - 1)
    return 1e-3 * (lattice.sites[site] - lattice.sites[site - 1])
