"""A second opinion on neighbouring sizes, from a penalised spline.

On a smooth curve, a knot that mends a real misfit gains about as much as one that chases noise.
But the first brings the model nearer to a penalised spline, and the second takes it further away.
"""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import eigh
from scipy.ndimage import gaussian_filter1d

from leanfit.core.arrays import Floats
from leanfit.search.runner import BLAS
from leanfit.spline.data.problem import Problem
from leanfit.spline.model import Spline

# Set by simulation. Larger values gain little, and add idle knots where the truth is a spline.
_WEIGHT = 1.25  # of the squared distance from the penalised spline, over the noise's variance
_DOUBT = 3.0  # the excess in Mallows's Cp at which that spline counts for nothing
_SPANS, _DIFFERENCES = 40, 3
_PENALTIES = np.geomspace(1e-3, 1e9, 49)
_GRID = 400


def surcharges(problem: Problem, models: Sequence[Spline], leader: Spline) -> Floats:
    """Return what each model pays for straying from the penalised spline.

    That is nothing where the `leader`, which would otherwise be chosen, fits plainly better.
    """
    sites, nothing = problem.sites, np.zeros(len(models))
    places, knots = sites.x * problem.rows.unit, problem.knots_of(leader)
    used = problem.degree + 1 + len(knots) + len(problem.searched(knots))
    rss = sites.w @ (sites.y - leader.at(places)) ** 2
    if rss <= problem.floor or len(sites) < 2 * used + 4:
        return nothing
    noise = (rss + sites.scatter) / (len(problem.rows) - used)
    with BLAS.single_thread():  # on a busy machine its threads would cost more than the search
        smooth, freedom = penalised(_warped(sites.x, knots), sites.y, sites.w)
    excess = (sites.w @ (sites.y - smooth) ** 2 - rss) / noise + 2 * (freedom - used)
    if not excess < _DOUBT:
        return nothing
    distances = np.array([sites.w @ (model.at(places) - smooth) ** 2 for model in models]) / noise
    return _WEIGHT * min(1 - float(excess) / _DOUBT, 1.0) * (distances - distances.min())


def penalised(u: Floats, y: Floats, w: Floats) -> tuple[Floats, float]:
    """Return the values and degrees of freedom of a cubic P-spline on 0 ≤ u ≤ 1, chosen by REML."""
    spans, level, scale = min(_SPANS, len(u) // 2), y[len(y) // 2], np.ptp(y)
    y, w = (y - level) / scale, w / w.sum()
    basis = BSpline.design_matrix(u, np.arange(-3, spans + 4) / spans, 3).toarray()
    differences = np.diff(np.eye(spans + 3), _DIFFERENCES, axis=0)
    gram, rough = (basis.T * w) @ basis, differences.T @ differences
    rough *= np.trace(gram) / np.trace(rough)
    # In this basis both matrices are diagonal, so each penalty costs only a sum.
    roughness, modes = eigh(rough, gram + rough + 1e-12 * np.eye(spans + 3))
    roughness, pulls = roughness.clip(1e-14, 1), modes.T @ (basis.T @ (w * y))
    priors = _PENALTIES[:, None] * roughness
    stiffness = 1 - roughness + priors
    unexplained = np.maximum(w @ y**2 - (pulls**2 / stiffness).sum(axis=1), 1e-300)
    occam = np.log(stiffness / priors)[:, _DIFFERENCES:].sum(axis=1)
    best = stiffness[((len(y) - _DIFFERENCES) * np.log(unexplained) + occam).argmin()]
    return level + scale * (basis @ (modes @ (pulls / best))), float(((1 - roughness) / best).sum())


def _warped(x: Floats, knots: Floats) -> Floats:
    """Map x smoothly onto [0, 1], with more room where there are more knots."""
    grid, edges = np.linspace(x[0], x[-1], _GRID), np.concatenate([x[:1], knots, x[-1:]])
    crowding = np.diff(np.interp(grid, edges, np.linspace(0, 1, len(edges))))
    room = np.cumsum(0.7 * gaussian_filter1d(crowding, _GRID / len(edges)) + 0.3 / _GRID)
    return np.interp(x, grid, np.append(0, room / room[-1])).clip(0, 1)
