"""Where the general search starts: from knots that faster searches find for a simpler problem."""

from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression

from leanfit.core.arrays import Floats, Ints
from leanfit.minimax.lines import best_lines
from leanfit.minimax.tube import Samples
from leanfit.spline.data.problem import Problem
from leanfit.spline.search.general.lattice import longest_spans
from leanfit.spline.search.general.polish import Polisher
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
    """Seeds for minimax steps and broken lines: each span is as long as one error allows.

    The spans are fitted apart, so no spline with knots at the same places does better.
    """

    def __init__(self, polisher: Polisher) -> None:
        self._envelope, self._lattice = polisher.problem.extremes, polisher.lattice
        self._sloped, self._weight = polisher.problem.degree > 0, polisher.problem.weight
        self._places, self._stops = self._candidates()
        self._lines = enumerate(best_lines(Samples(*self._envelope)) if self._sloped else (), 1)
        self._height = float(max(self._envelope.high.max() - self._envelope.low.min(), 1e-290))

    def seeds(self, size: int) -> tuple[list[Floats], float]:
        """Return seeds for the next size, and a loss that it is unlikely to beat."""
        if len(self._lattice.fixed):  # they cut spans too, which the greedy pass does not know
            return self._spans(size)[0], 0.0
        seeds, error = self._spans(size)
        for links, line in self._lines:
            if links == size + 1:
                return [*seeds, self._filled(line.x[1:-1], size)], self._loss(
                    max(error, line.error)
                )
        return seeds, self._loss(error)

    def _loss(self, error: float) -> float:
        return self._weight * error**2

    def _spans(self, size: int) -> tuple[list[Floats], float]:
        ends = np.empty(size - len(self._lattice.fixed), dtype=np.int64)
        count, height = longest_spans(self._envelope, self._stops, self._sloped, self._height, ends)
        if count > len(ends):
            return [], 0.0
        self._height = max(height, 1e-290)
        knots = np.sort(np.concatenate([self._places[ends[:count]], self._lattice.fixed]))
        return [self._filled(knots, size)], height / 2

    def _filled(self, knots: Floats, size: int) -> Floats:
        """Halve the longest spans until there are `size` knots."""
        while len(knots) < size:
            edges = np.concatenate([self._envelope.x[:1], knots, self._envelope.x[-1:]])
            longest = np.diff(np.searchsorted(self._envelope.x, edges)).argmax()
            knots = np.insert(knots, longest, (edges[longest] + edges[longest + 1]) / 2)
        return knots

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
