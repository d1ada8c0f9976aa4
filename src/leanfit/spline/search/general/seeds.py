"""Where the general search starts: from knots that faster searches find for a simpler problem."""

from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression

from leanfit.core.arrays import Floats
from leanfit.minimax.lines import best_lines
from leanfit.minimax.tube import Samples
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.ranges import Ranges
from leanfit.spline.search.general.lattice import Lattice
from leanfit.spline.search.general.polish import Polisher
from leanfit.spline.search.general.strips import Spans, longest_spans
from leanfit.spline.search.steps import StepPopulation


def near_relaxed(problem: Problem) -> bool:
    """Return whether the best knots are likely to be near those of plain least squares."""
    return not (problem.loss.minimax or problem.constraints.period)


def step_population(problem: Problem) -> StepPopulation:
    """Return the dynamic programme for steps, on sites for which its optimum obeys the shape.

    The best monotone steps are the best steps through the isotonic regression of the data.
    """
    sites, sign = problem.sites, problem.constraints.sign(1)
    if sign:
        y = isotonic_regression(sites.y, weights=sites.w, increasing=sign > 0).x
        problem = replace(problem, sites=replace(sites, y=y))
    return StepPopulation(problem)


class Greedy:
    """Seeds for minimax steps and broken lines, from two problems that ask less.

    In one the spans need not meet, which loses nothing for steps, or on convex data. In the other
    the knots may lie anywhere, which loses little unless their rules are coarse.
    """

    def __init__(self, polisher: Polisher) -> None:
        problem, self._fixed = polisher.problem, polisher.problem.fixed
        self._x, self._weight = problem.extremes.x, problem.weight
        self._places, self._spans = _spans(problem.extremes, polisher.lattice, problem.degree > 0)
        self._height = float(problem.extremes.high.max() - problem.extremes.low.min())
        # A corner between two rows can beat the strips, which end on rows.
        gap = (self._x[-1] - self._x[0]) / len(problem.ranges.x)
        self._on_rows = not problem.degree or polisher.lattice.step >= gap
        free = problem.degree and not len(self._fixed)
        self._lines = enumerate(best_lines(Samples(*problem.extremes)) if free else ())

    def seeds(self, size: int) -> tuple[list[Floats], float]:
        """Return seeds for a size larger than the last, and a loss that is hard to beat."""
        ends = np.empty(size - len(self._fixed), dtype=np.int64)
        count, self._height = longest_spans(self._spans, max(self._height, 1e-290), ends)
        seeds, error = [], 0.0
        if count <= len(ends):
            seeds.append(np.sort(np.concatenate([self._places[ends[:count]], self._fixed])))
            error = self._height / 2 * self._on_rows
        if line := next((line for knots, line in self._lines if knots == size), None):
            seeds, error = [*seeds, line.x[1:-1]], max(error, line.error)
        return [self._filled(knots, size) for knots in seeds], self._weight * error**2

    def _filled(self, knots: Floats, size: int) -> Floats:
        """Halve the longest spans until there are `size` knots."""
        while len(knots) < size:
            edges = np.concatenate([self._x[:1], knots, self._x[-1:]])
            longest = np.diff(np.searchsorted(self._x, edges)).argmax()
            knots = np.insert(knots, longest, (edges[longest] + edges[longest + 1]) / 2)
        return knots


def _spans(ranges: Ranges, lattice: Lattice, sloped: bool) -> tuple[Floats, Spans]:
    """Return the places for a knot, and the spans that would end at them."""
    x = ranges.x
    places = x[1:-1] if sloped else (x[:-1] + x[1:]) / 2
    if lattice.step:
        steps = np.ceil((places - lattice.phase) / lattice.step - 1e-9)
        places = lattice.phase + lattice.step * steps
    places = np.union1d(places[(places >= lattice.low) & (places <= lattice.high)], lattice.fixed)
    stops = np.searchsorted(x, places, side="right" if sloped else "left") - 1
    walls = np.append(np.searchsorted(places, lattice.fixed), len(places))
    return places, Spans(ranges, np.append(stops.clip(0), len(x) - 1), walls, sloped)
