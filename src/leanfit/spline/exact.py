"""The front of minimax broken lines, which an exact algorithm finds with no search."""

from itertools import islice

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core.arrays import Floats
from leanfit.core.front import Front
from leanfit.minimax import lines, tube
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner
from leanfit.spline.bsplines import clamped
from leanfit.spline.data.problem import Problem
from leanfit.spline.model import Spline
from leanfit.spline.request import DEFAULT_CAP, Request
from leanfit.spline.selection.stopping import SizeChooser, notice, stopping_rule
from leanfit.spline.solvers.refit import member


class _BestLines:
    """The best line of each size, as a `leanfit.search.memetic.EliteArchive`.

    The lines end at one that is exact, or before one that breaks the shape.
    """

    def __init__(self, problem: Problem, samples: tube.Samples, precise: int | None) -> None:
        self._problem = problem
        self._rest = lines.best_lines(samples, None if precise is None else precise + 1)
        self.found: list[lines.BrokenLine] = []
        self.losses = np.empty(0)
        self.shapely = True

    def knots(self, size: int) -> Floats:
        """Return a line's corners."""
        return self.found[size].x[1:-1]

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        self.losses = np.append(self.losses, np.full(reach + 1 - len(self.losses), np.inf))
        for line in islice(self._rest, self.shapely * (reach + 1 - len(self.found))):
            if not self.add(line):
                break
            if len(line.x) == len(self.found) + 1:  # else a smaller line does as well
                self.losses[len(line.x) - 2] = self._problem.weight * line.error**2

    def add(self, line: lines.BrokenLine) -> bool:
        """Keep a line, and return whether all have the shape."""
        self.found.append(line)
        sign = self._problem.constraints.sign
        self.shapely &= all(line.keeps(order, sign(order)) for order in range(3))
        return self.shapely


def exact_front(
    problem: Problem, request: Request, size: int | None, rng: np.random.Generator, runner: Runner
) -> Front[Spline] | None:
    """Return the front, or None if the algorithm does not apply or its lines break the shape."""
    rules, tolerance = problem.constraints, request.tolerance
    free = not (rules.on_knots or len(rules.pins) or rules.period or len(problem.fixed))
    suits = problem.degree == 1 and problem.loss.minimax and problem.rows.link == "identity"
    if not (free and suits and isinstance(request.search, Memetic)):
        return None
    samples, warning, floor = tube.Samples(*problem.held_down(problem.ranges)), None, 0.0
    if tolerance:
        cap = DEFAULT_CAP if request.max_size is None else request.max_size
        if not (fewest := lines.fewest_links(samples, tolerance, cap + 1)):
            return None
        reach = max(len(fewest.x) - 2, request.max_size or 0)
        best = _BestLines(problem, samples, reach)
        best.extend(reach, rng)
        best.add(fewest)
    else:
        best = _BestLines(problem, samples, request.max_size if size is None else size)
        stopping = stopping_rule(problem, request, SizeChooser(problem, request, best))
        stopping.grow(best, rng, runner)
        warning = notice(problem, request, stopping, best.losses) if size is None else None
        reach = max(len(best.losses) - 1, size or 0)
        best.extend(reach, rng)
        reach = reach if request.max_size is None else request.max_size
        floor = (stopping.floor / problem.weight) ** 0.5
    if not best.shapely:
        return None
    found = (line for line in best.found if len(line.x) - 2 <= reach)
    curves = (BSpline.construct_fast(clamped(x[1:-1], x, 1), y, 1) for x, y, _ in found)
    front = Front.of((member(problem, curve) for curve in curves), reach, floor, warning)
    return front if front.max_error.min() <= (tolerance or np.inf) else None
