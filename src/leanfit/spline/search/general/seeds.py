"""Where the general search starts: from knots that faster searches find for a simpler problem."""

from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression

from leanfit.core.arrays import Floats, Ints
from leanfit.spline.data.problem import Problem
from leanfit.spline.search.general.lattice import longest_spans
from leanfit.spline.search.general.polish import Polisher
from leanfit.spline.search.steps import StepPopulation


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
    """Seeds for minimax steps and broken lines: each span is as long as one error allows."""

    def __init__(self, polisher: Polisher) -> None:
        self._envelope, self._lattice = polisher.solver.task.ranges, polisher.lattice
        self._sloped = polisher.problem.degree > 0
        self._places, self._stops = self._candidates()

    def knots(self, size: int) -> list[Floats]:
        """Return the seed of this size, unless fewer knots do as well."""
        ends = np.empty(size - len(self._lattice.fixed), dtype=np.int64)
        count = longest_spans(self._envelope, self._stops, self._sloped, ends)
        if count > len(ends):
            return []
        knots = np.sort(np.concatenate([self._places[ends[:count]], self._lattice.fixed]))
        while len(knots) < size:
            edges = np.concatenate([self._envelope.x[:1], knots, self._envelope.x[-1:]])
            longest = np.diff(np.searchsorted(self._envelope.x, edges)).argmax()
            knots = np.insert(knots, longest, (edges[longest] + edges[longest + 1]) / 2)
        return [knots]

    def _candidates(self) -> tuple[Floats, Ints]:
        """Return the places for a knot, and the last row of the span that would end at each."""
        x, lattice = self._envelope.x, self._lattice
        places = x[1:-1] if self._sloped else (x[:-1] + x[1:]) / 2
        if lattice.step:
            steps = np.ceil((places - lattice.phase) / lattice.step - 1e-9)
            places = np.unique(lattice.phase + lattice.step * steps)
        places = places[(places >= lattice.low) & (places <= lattice.high)]
        stops = np.searchsorted(x, places, side="right" if self._sloped else "left") - 1
        return places, np.append(stops, len(x) - 1)
