"""Continuous refinement of all of a network's parameters, under a prior that the data set.

Each round takes one Gauss–Newton matrix, re-estimates the prior from it, and descends.
"""

from typing import Any

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.rbf.units.evidence import learn_prior, noise_of
from leanfit.rbf.units.kernels import BLOCK, StandardRows, add_gauss_newton
from leanfit.rbf.units.lbfgs import Hessian, descend, precision_for
from leanfit.rbf.units.network import StandardNetwork, fill_penalties
from leanfit.rbf.units.tasks import THREADED, Map

_PART = 1024  # rows that a thread takes
_SKETCH = 2048  # rows that suffice for the matrix, or three per parameter if that is more


def refine(
    rows: StandardRows,
    fit: StandardNetwork,
    rounds: int,
    steps: int = 20,
    map: Map = map,
    learn: bool = True,
) -> StandardNetwork:
    """Return `fit` after at most these rounds of at most `steps` steps. `fit.rss` must be current.

    The rows must be in random order, because only the leading ones enter the Gauss–Newton
    matrix. `map` may spread its parts over threads. Without `learn`, the prior stays as it is.
    """
    part = fit.active_part
    if part is not fit:
        rows = rows._replace(x=rows.x[fit.active])
    parameters, prior, terms, count = part.parameters, part.prior, len(fit.linear), len(rows.y)
    rss, noise, freedom, damping = fit.rss, fit.noise, fit.freedom, fit.damping
    penalties = np.empty(len(parameters))
    for _ in range(rounds):
        matrix = gauss_newton(rows, parameters, map)
        if learn:
            freedom = learn_prior(matrix, parameters, terms, noise, 1.0, prior)
            noise = noise_of(rss, count, freedom, fit.max_noise)
        fill_penalties(prior, terms, noise, penalties)
        precision = precision_for(rss, parameters[terms :: part.units.shape[1]])
        hessian = Hessian(matrix, penalties, damping * noise * count)
        rss, gain, is_trusted = descend(rows, parameters, hessian, steps, precision)
        damping = min(max(damping * (1 / 3 if is_trusted else 3), 1e-6), 1e3)
        if gain < noise:
            break
    learnt = {"weight_variance": prior[0], "scale_variances": prior[1:], "noise": noise}
    part = part.with_parameters(parameters, **learnt, rss=rss, freedom=freedom, damping=damping)
    return fit.with_active_part(part)


def gauss_newton(rows: StandardRows, parameters: Floats, map: Map = map) -> Floats:
    """Return the lower triangle of JᵀWJ, scaled up from as many leading rows as it takes."""
    size, rounded = len(parameters), parameters.astype(np.float32)
    count = min(max(_SKETCH, 3 * size + -3 * size % BLOCK), len(rows.y))

    def part(start: int, length: int = _PART) -> Floats:
        out = np.zeros((size, size))
        add_gauss_newton(rows, start, min(start + length, count), rounded, out)
        return out

    is_heavy = _PART * size**2 > THREADED
    total: Any = sum(map(part, range(0, count, _PART))) if is_heavy else part(0, count)
    return total if count == len(rows.y) else total * (len(rows.y) / count)
