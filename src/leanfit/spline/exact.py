"""The front of broken lines within a tolerance, which an exact algorithm finds with no search."""

from scipy.interpolate import BSpline

from leanfit.core.front import Front
from leanfit.minimax import lines, tube
from leanfit.search.memetic import Memetic
from leanfit.spline.bsplines import clamped
from leanfit.spline.data.problem import Problem
from leanfit.spline.model import Spline
from leanfit.spline.request import DEFAULT_CAP, Request
from leanfit.spline.solvers.refit import member


def exact_front(problem: Problem, request: Request) -> Front[Spline] | None:
    """Return the front, or None if the algorithm does not apply or its lines break the shape."""
    rules, tolerance = problem.constraints, request.tolerance
    free = not (rules.on_knots or len(rules.pins) or rules.period or len(problem.fixed))
    suits = problem.degree == 1 and problem.loss.minimax and problem.rows.link == "identity"
    if not (free and suits and tolerance and isinstance(request.search, Memetic)):
        return None
    samples = tube.Samples(*problem.held_down(problem.ranges))
    cap = DEFAULT_CAP if request.max_size is None else request.max_size
    if not (fewest := lines.fewest_links(samples, tolerance, cap + 1)):
        return None
    reach = max(len(fewest.x) - 2, request.max_size or 0)
    found = [*lines.best_lines(samples, reach + 1), fewest]
    if not all(line.keeps(order, rules.sign(order)) for line in found for order in range(3)):
        return None
    curves = (BSpline.construct_fast(clamped(x[1:-1], x, 1), y, 1) for x, y, _ in found)
    front = Front.of((member(problem, curve) for curve in curves), reach)
    return front if front.max_error.min() <= tolerance else None
