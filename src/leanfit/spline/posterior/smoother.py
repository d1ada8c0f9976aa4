"""The cubic smoothing spline, with its leave-one-out residuals, in linear time.

SciPy's gives neither those residuals nor a penalty that is free of x's units.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from leanfit.arrays import Floats
from leanfit.jit import kernel


class Smooth(NamedTuple):
    """A smoothing spline, and the error at each site of the fit without that site."""

    curve: CubicSpline
    left_out: Floats


def best_smooth(x: Floats, y: Floats, w: Floats) -> Smooth:
    """Return the smoothing spline whose penalty has the least leave-one-out error."""
    h, w = np.diff(x) * (len(x) / (x[-1] - x[0])), w / w.mean()
    second = np.stack([1 / h[:-1], -1 / h[:-1] - 1 / h[1:], 1 / h[1:]], axis=1)
    penalties = np.geomspace(1e-3, min(len(x) ** 4 / 50, 1e11), 30)
    residuals, left_out = np.zeros((2, len(penalties), len(x)))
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
    """Add the plain and leave-one-out residuals to arrays of zeros.

    With Q the `second` differences, S = diag(`spread`) and A = R / penalty + QᵀSQ, the residuals
    are S·Q·A⁻¹·Qᵀy. Leaving a site out divides its residual by its entry of S·Q·A⁻¹·Qᵀ.
    """
    count = len(second)
    work = np.zeros((8, count + 4))  # two spare entries at each end stand for the zeros beyond
    pivot, near, far, solution = work[0], work[1], work[2], work[3]  # A = LDLᵀ
    inverse, share = work[4:7], work[7]  # A⁻¹'s diagonal and the two beside it
    for j in range(count):
        q, i = second[j], j + 2
        pivot[i] = (h[j] + h[j + 1]) / (3 * penalty)
        for a in range(3):
            pivot[i] += q[a] * q[a] * spread[j + a]
            solution[i] += q[a] * y[j + a]
        pivot[i] -= near[i - 1] ** 2 * pivot[i - 1] + far[i - 2] ** 2 * pivot[i - 2]
        solution[i] -= near[i - 1] * solution[i - 1] + far[i - 2] * solution[i - 2]
        if j + 1 < count:
            entry = h[j + 1] / (6 * penalty) - far[i - 1] * near[i - 1] * pivot[i - 1]
            entry += (
                q[1] * second[j + 1, 0] * spread[j + 1] + q[2] * second[j + 1, 1] * spread[j + 2]
            )
            near[i] = entry / pivot[i]
        if j + 2 < count:
            far[i] = q[2] * second[j + 2, 0] * spread[j + 2] / pivot[i]
    for j in range(count - 1, -1, -1):
        i = j + 2
        solution[i] = solution[i] / pivot[i] - near[i] * solution[i + 1] - far[i] * solution[i + 2]
        inverse[2, i] = -near[i] * inverse[1, i + 1] - far[i] * inverse[0, i + 2]
        inverse[1, i] = -near[i] * inverse[0, i + 1] - far[i] * inverse[1, i + 1]
        inverse[0, i] = 1 / pivot[i] - near[i] * inverse[1, i] - far[i] * inverse[2, i]
        for a in range(3):
            residuals[j + a] += spread[j + a] * second[j, a] * solution[i]
            for apart in range(min(a + 1, count - j)):
                product = second[j, a] * second[j + apart, a - apart] * inverse[apart, i]
                share[j + a] += spread[j + a] * product * (2 if apart else 1)
    for site in range(len(y)):
        left_out[site] += residuals[site] / share[site]
