"""The cubic smoothing spline, with its leave-one-out residuals, in linear time.

SciPy's gives neither those residuals nor a penalty that is free of x's units.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from leanfit.compiled.jit import helper, kernel
from leanfit.core.arrays import Floats
from leanfit.spline.solvers.constrained.band import bordered, dot, factorise, invert, substitute


class Smooth(NamedTuple):
    """A smoothing spline, and the error at each site of the fit without that site."""

    curve: CubicSpline
    left_out: Floats


def best_smooth(x: Floats, y: Floats, w: Floats) -> Smooth:
    """Return the smoothing spline whose penalty has the least leave-one-out error."""
    h, w = np.diff(x) * (len(x) / (x[-1] - x[0])), w / w.mean()
    second = np.stack([1 / h[:-1], -1 / h[:-1] - 1 / h[1:], 1 / h[1:]], axis=1)
    penalties = np.geomspace(1e-3, min(len(x) ** 4 / 50, 1e11), 30)
    residuals, left_out = np.empty((2, len(penalties), len(x)))
    for i, penalty in enumerate(penalties):
        reinsch(h, second, y - y[0], 1 / w, penalty, residuals[i], left_out[i])
    best = np.nan_to_num(left_out**2 @ w, nan=np.inf).argmin()
    return Smooth(CubicSpline(x, y - residuals[best], bc_type="natural"), left_out[best])


@kernel
def reinsch(
    h: Floats,
    second: Floats,
    y: Floats,
    spread: Floats,
    penalty: float,
    residuals: Floats,
    left_out: Floats,
) -> None:
    """Find the plain and leave-one-out residuals.

    With Q the `second` differences, S = diag(`spread`) and A = R / penalty + QᵀSQ, the residuals
    are S·Q·A⁻¹·Qᵀy. Leaving a site out divides its residual by its entry of S·Q·A⁻¹·Qᵀ.
    """
    count = len(second)
    band = bordered(count, 3, 0)
    matrix, solution, inverse = np.empty(band.entries), np.empty(count), np.empty((count, 3))
    for i in range(count):
        solution[i] = dot(second[i], 0, y, i, 3)
        for j in range(band.first[i], i + 1):
            roughness = (h[i] + h[i + 1]) / 3 if j == i else h[i] / 6 if j == i - 1 else 0.0
            matrix[band.offsets[i] + j] = roughness / penalty + _overlap(second, spread, i, j)
    factorise(band, matrix, count)
    substitute(band, matrix, solution)
    invert(band, matrix, inverse)
    for site in range(len(y)):
        columns, residual, share = range(max(site - 2, 0), min(site + 1, count)), 0.0, 0.0
        for i in columns:
            residual += second[i, site - i] * solution[i]
            for j in columns:
                share += second[i, site - i] * second[j, site - j] * inverse[min(i, j), abs(i - j)]
        residuals[site], left_out[site] = spread[site] * residual, residual / share


@helper
def _overlap(second: Floats, spread: Floats, i: int, j: int) -> float:
    """Return entry (i, j) of QᵀSQ, for j ≤ i."""
    total = 0.0
    for site in range(i, j + 3):
        total += second[i, site - i] * second[j, site - j] * spread[site]
    return total
