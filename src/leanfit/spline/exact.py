"""The front of minimax broken lines, which an exact algorithm finds with no search."""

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

    The lines end at one that is exact, or at one that breaks the shape.
    """

    def __init__(self, problem: Problem, samples: tube.Samples, precise: int | None) -> None:
        self._problem = problem
        self._rest = lines.best_lines(samples, None if precise is None else precise + 1)
        self.found: list[lines.BrokenLine] = []
        self.losses = np.empty(0)
        self.keep_shape = True

    def knots(self, size: int) -> Floats:
        """Return a line's corners."""
        return self.found[size].x[1:-1]

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        sizes = range(len(self.losses), reach + 1)
        self.losses = np.append(self.losses, np.full(len(sizes), np.inf))
        for size in sizes:
            if not (self.keep_shape and (line := next(self._rest, None))):
                return
            self.add(line)
            if len(line.x) == size + 2:  # else a smaller line does as well
                self.losses[size] = self._problem.weight * line.error**2

    def add(self, line: lines.BrokenLine) -> None:
        """Keep a line, and note whether it has the shape."""
        self.found.append(line)
        sign = self._problem.constraints.sign
        self.keep_shape &= all(line.keeps(order, sign(order)) for order in range(3))

    def front(
        self, reach: int, floor: float = 0.0, warning: str | None = None
    ) -> Front[Spline] | None:
        """Return the lines of up to `reach` knots, unless any breaks the shape."""
        if not self.keep_shape:
            return None
        found = (line for line in self.found if len(line.x) - 2 <= reach)
        curves = (BSpline.construct_fast(clamped(x[1:-1], x, 1), y, 1) for x, y, _ in found)
        return Front.of((member(self._problem, curve) for curve in curves), reach, floor, warning)


def exact_front(
    problem: Problem, request: Request, size: int | None, rng: np.random.Generator, runner: Runner
) -> Front[Spline] | None:
    """Return the front, or None if the algorithm does not apply or its lines break the shape."""
    rules = problem.constraints
    free = not (rules.on_knots or len(rules.pins) or rules.period or len(problem.fixed))
    suits = problem.degree == 1 and problem.loss.minimax and problem.rows.link == "identity"
    if not (free and suits and isinstance(request.search, Memetic)):
        return None
    samples = tube.Samples(*problem.held_down(problem.ranges))
    if request.tolerance:
        return _to_tolerance(problem, samples, request.tolerance, request.max_size, rng)
    best = _BestLines(problem, samples, request.max_size if size is None else size)
    stopping = stopping_rule(problem, request, SizeChooser(problem, request, best))
    stopping.grow(best, rng, runner)
    warning = notice(problem, request, stopping, best.losses) if size is None else None
    best.extend(size or 0, rng)
    reach = len(best.losses) - 1 if request.max_size is None else request.max_size
    return best.front(reach, (stopping.floor / problem.weight) ** 0.5, warning)


def _to_tolerance(
    problem: Problem,
    samples: tube.Samples,
    tolerance: float,
    max_size: int | None,
    rng: np.random.Generator,
) -> Front[Spline] | None:
    """Return the front up to the fewest knots that are within the tolerance, if the cap allows."""
    cap = DEFAULT_CAP if max_size is None else max_size
    if not (fewest := lines.fewest_links(samples, tolerance, cap + 1)):
        return None
    reach = max(len(fewest.x) - 2, max_size or 0)
    best = _BestLines(problem, samples, reach)
    best.extend(reach, rng)
    best.add(fewest)
    front = best.front(reach)
    return front if front and front.max_error.min() <= tolerance else None
