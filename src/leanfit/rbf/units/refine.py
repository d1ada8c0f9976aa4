"""Continuous refinement of all of a network's parameters, under a prior that the data set.

Each round takes one Gauss–Newton matrix, re-estimates the prior from it, and descends.
"""

from typing import Any

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.rbf.units.algebra import cholesky
from leanfit.rbf.units.evidence import reestimate
from leanfit.rbf.units.kernels import BLOCK, DOUBLE, SINGLE, StandardRows, add_gauss_newton
from leanfit.rbf.units.lbfgs import descend
from leanfit.rbf.units.network import StandardNetwork
from leanfit.rbf.units.tasks import THREADED, Map

_GAIN = 1e-5  # the relative fall under which a descent ends
# Single precision puts an error of 2e-7·|weights| on each row, and so of 4e-7·|weights|·√RSS on
# the RSS. That is under `_GAIN` of it where the RSS exceeds this many times |weights|².
_NOISY = (4e-7 / _GAIN) ** 2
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
    if not fit.active.all():
        rows = rows._replace(x=rows.x[fit.active])
    part = fit.active_part
    for _ in range(rounds):
        matrix = gauss_newton(rows, part.parameters, map)
        part = reestimate(part, matrix, len(rows.y)) if learn else part
        part, gain = _descend(rows, part, matrix, steps)
        if gain < part.noise:
            break
    return fit.with_active_part(part)


def gauss_newton(rows: StandardRows, parameters: Floats, map: Map = map) -> Floats:
    """Return the lower triangle of JᵀWJ, scaled up from as many leading rows as it takes."""
    size, rounded = len(parameters), parameters.astype(np.float32)
    count = min(max(_SKETCH, 3 * size + -3 * size % BLOCK), len(rows.y))
    length = _PART if _PART * size**2 > THREADED else count

    def part(start: int) -> Floats:
        out = np.zeros((size, size))
        add_gauss_newton(rows, start, min(start + length, count), rounded, out)
        return out

    total: Any = sum(map(part, range(0, count, length)))
    return total * (len(rows.y) / count)


def _descend(
    rows: StandardRows, fit: StandardNetwork, matrix: Floats, steps: int
) -> tuple[StandardNetwork, float]:
    """Return the fit after one descent, and the fall in its penalised RSS."""
    parameters, penalties, factor = fit.parameters, fit.penalties, np.empty(matrix.shape)
    cholesky(matrix, penalties + fit.damping * fit.noise * len(rows.y), factor)
    before = fit.rss + float(penalties @ parameters**2)
    weights = fit.units[:, 0]
    precision = SINGLE if fit.rss > _NOISY * (1 + weights @ weights) else DOUBLE
    value, first = descend(rows, parameters, penalties, factor, steps, _GAIN, precision)
    rss = max(2 * value - float(penalties @ parameters**2), 0.0)
    damping = min(max(fit.damping * (1 / 3 if first == 1 else 3), 1e-6), 1e3)
    return fit.stepped(parameters, rss, damping), before - 2 * value
