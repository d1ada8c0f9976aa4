"""What searched knots cost under each criterion."""

from collections.abc import Sequence

import numpy as np

from leanfit import criteria
from leanfit.arrays import Floats
from leanfit.spline.problem import Problem


def scores(
    criterion: str, problem: Problem, knots: Sequence[Floats], rss: Floats, d: float = 3.0
) -> Floats:
    """Score splines by any criterion but "cv". `d` is what GCV charges for a searched knot."""
    rows, base = len(problem.rows), problem.degree + 1 + len(problem.fixed)
    searched = np.array([len(model) for model in knots]) - len(problem.fixed)
    rss = np.maximum(rss, problem.sites.scatter + problem.floor)
    if criterion == "gcv":
        return criteria.gcv(rss, rows, base + d * searched)
    places = np.minimum(_count_places(problem, knots), searched)
    if criterion == "auto":
        return _auto(problem, rss, searched, places)
    return getattr(criteria, criterion)(rss, rows, base + searched + places)


def _auto(problem: Problem, rss: Floats, searched: Floats, places: Floats) -> Floats:
    rows = len(problem.rows)
    return (
        criteria.bic(rss, rows, problem.degree + 1 + searched * 0.8 + places)
        + criteria.aicc(rss, rows, 2.0 * searched)
        - criteria.deviance(rss, rows)
        - 4 * searched
    )


def _count_places(problem: Problem, knots: Sequence[Floats]) -> Floats:
    """Count each model's knots, taking as one those that have no site between them."""
    model = np.repeat(np.arange(len(knots)), [len(some) for some in knots])
    gap = np.searchsorted(problem.sites.x, np.concatenate(knots))
    new = (np.diff(gap, prepend=-1) != 0) | (np.diff(model, prepend=-1) != 0)
    return np.bincount(model, weights=new, minlength=len(knots)).astype(float)
