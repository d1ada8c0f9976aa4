"""Degree 0, where a dynamic programme finds the best knots of every size exactly."""

import numpy as np

from leanfit.compiled.jit import helper, kernel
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
        self._starts = np.empty((0, len(sites) + 1), dtype=np.int64)
        self._knots: list[Floats] = []
        self.losses = np.empty(0)

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        sizes = np.arange(len(self.losses), reach + 1)
        least = np.full((len(self._prefixes), len(sizes) + 1), np.inf)
        least[:, 0], starts = self._prefixes, np.zeros((len(least), len(sizes)), dtype=np.int64)
        add_steps(self._y, self.problem.sites.w, self._earliest, least, starts)
        self._prefixes, self._starts = least[:, -1].copy(), np.vstack([self._starts, starts.T])
        self.losses = np.append(self.losses, np.maximum(least[-1, 1:], self.problem.floor))
        firsts = np.full((reach + 1, len(sizes)), len(self._y))
        for level in range(reach, 0, -1):
            firsts[level - 1, sizes >= level] = self._starts[level, firsts[level, sizes >= level]]
        for size, column in zip(sizes, firsts.T, strict=True):
            self._knots.append(
                self._between(column[:size]) if self.losses[size] < np.inf else np.empty(0)
            )

    def knots(self, size: int) -> Floats:
        """Return the best knots, each midway between two sites unless it is fixed."""
        return self._knots[size]

    def _between(self, firsts: Ints) -> Floats:
        x = self.problem.sites.x
        knots = np.maximum((x[firsts - 1] + x[firsts]) / 2, np.nextafter(x[firsts - 1], np.inf))
        knots[np.searchsorted(firsts, self._forced)] = self.problem.fixed
        return knots


@kernel
def add_steps(y: Floats, w: Floats, earliest: Ints, least: Floats, starts: Ints) -> None:
    """From the least RSS of each prefix of the sites in k levels, find those in more levels.

    ``least[i, j]`` is for the first i sites in k + j levels, and starts as infinity for j > 0.
    ``starts[i, j - 1]`` is where the last level then starts: no earlier than ``earliest[i]``.
    """
    for stop in range(1, len(y) + 1):
        _end_levels(y, w, earliest[stop], stop, least, starts[stop])


@helper
def _end_levels(
    y: Floats, w: Floats, earliest: int, stop: int, least: Floats, firsts: Ints
) -> None:
    """Find for each size the best start of a last level that ends at `stop`."""
    weight, mean, scatter, open_sizes, best = 0.0, 0.0, 0.0, len(firsts), least[stop, 1:]
    for start in range(stop - 1, earliest - 1, -1):
        weight += w[start]
        deviation = y[start] - mean
        share = w[start] / weight
        mean += share * deviation
        scatter += w[start] * (1 - share) * deviation * deviation
        before = least[start]
        for j in range(open_sizes):
            better = before[j] + scatter < best[j]
            best[j] = before[j] + scatter if better else best[j]
            firsts[j] = start if better else firsts[j]
        # Once this holds of a size, no earlier start can do better.
        while open_sizes and best[open_sizes - 1] <= before[open_sizes] + scatter < np.inf:
            open_sizes -= 1
        if not open_sizes:
            return
