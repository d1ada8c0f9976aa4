"""Degree 0, where a dynamic programme finds the best knots of every size exactly."""

import numpy as np

from leanfit.compiled.jit import kernel
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.data.problem import Problem


class StepPopulation:
    """Elites that are optimal from the start, and so are never bred."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        sites = problem.sites
        self._y = sites.y - sites.y[0]
        self._forced = np.searchsorted(sites.x, problem.fixed)
        bounds = np.concatenate([[0], self._forced])
        self._earliest = bounds[np.searchsorted(self._forced, np.arange(len(sites) + 1))]
        self._prefixes = np.concatenate([[0.0], np.full(len(sites), np.inf)])
        self._starts: list[Ints] = []
        self._knots: list[Floats] = []
        self.losses = np.empty(0)

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        for size in range(len(self.losses), reach + 1):
            before, after = self._prefixes, np.empty_like(self._prefixes)
            starts = np.zeros(len(after), dtype=np.int64)
            add_step(self._y, self.problem.sites.w, self._earliest, before, after, starts)
            self._prefixes = after
            self._starts.append(starts)
            self.losses = np.append(self.losses, max(after[-1], self.problem.floor))
            self._knots.append(self._trace(size) if after[-1] < np.inf else np.empty(0))

    def knots(self, size: int) -> Floats:
        """Return the best knots, each midway between two sites unless it is fixed."""
        return self._knots[size]

    def _trace(self, size: int) -> Floats:
        x = self.problem.sites.x
        firsts = np.empty(size, dtype=np.int64)
        for level in range(size, 0, -1):
            firsts[level - 1] = self._starts[level][firsts[level] if level < size else len(x)]
        knots = np.maximum((x[firsts - 1] + x[firsts]) / 2, np.nextafter(x[firsts - 1], np.inf))
        knots[np.isin(firsts, self._forced)] = self.problem.fixed
        return knots


@kernel
def add_step(
    y: Floats, w: Floats, earliest: Ints, before: Floats, after: Floats, starts: Ints
) -> None:
    """From the least RSS of each prefix of the sites in k levels, find that in k + 1.

    ``before[i]`` and ``after[i]`` are for the first i sites, and ``starts[i]`` is where the last
    level then starts, which may be no earlier than ``earliest[i]``.
    """
    after[0] = np.inf
    for stop in range(1, len(y) + 1):
        least, weight, mean, scatter = np.inf, 0.0, 0.0, 0.0
        for start in range(stop - 1, earliest[stop] - 1, -1):
            weight += w[start]
            deviation = y[start] - mean
            share = w[start] / weight
            mean += share * deviation
            scatter += w[start] * (1 - share) * deviation * deviation
            if before[start] + scatter < least:
                least, starts[stop] = before[start] + scatter, start
            if least <= after[start] + scatter < np.inf:  # no earlier start can do better
                break
        after[stop] = least
