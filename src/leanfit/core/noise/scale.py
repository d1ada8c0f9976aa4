"""The noise's size and tails, measured so that a minority of wild rows does not matter."""

from math import lgamma

import numpy as np
from scipy import special

from leanfit.core.arrays import Floats

MAD = float(special.ndtri(0.75))
"""The median of |z| for a standard normal z."""
SAMPLE = 4096
"""Rows enough to measure the noise's size within 2%."""
SIGNIFICANCE = 0.01
"""The chance that plain Gaussian noise is found to have a feature that it lacks."""
PLAINLY = float(special.chdtri(1, SIGNIFICANCE))
"""The fall in deviance that shows a feature at that level."""
SMOOTHEST = 10
"""Errors whose variance is so many times what neighbouring rows show are a curve, not noise."""

_SHAPES = (0.7, 1.0, 1.4, 2.0, 3.0, 5.0, 10.0)


def sample(rows: int) -> slice:
    """Return an even choice of at most `SAMPLE` rows."""
    return slice(None, None, 1 + (rows - 1) // SAMPLE)


def median(values: Floats) -> float:
    """Return the upper median, in a fraction of the time that NumPy's takes on short arrays."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def pseudo_residuals(x: Floats, y: Floats, w: Floats, lag: int = 1) -> Floats:
    """Return each inner row's distance from the chord of the rows `lag` away, at weight 1.

    Independent noise keeps its variance in these (Gasser, Sroka and Jennen-Steinmetz, 1986).
    """
    left, own, right = slice(-2 * lag), slice(lag, -lag), slice(2 * lag, None)
    share, spreads = (x[own] - x[left]) / np.maximum(x[right] - x[left], 1e-300), 1 / w
    variances = (1 - share) ** 2 * spreads[left] + spreads[own] + share**2 * spreads[right]
    return (y[own] - y[left] - share * (y[right] - y[left])) / np.sqrt(variances)


def local_variance(x: Floats, y: Floats, w: Floats) -> float:
    """Return the noise's variance at weight 1 with no model, from distinct ascending x.

    It is the median square of the fourth divided differences, which vanish on any cubic.
    """
    width = min(5, len(x))
    window = np.arange(len(x) - width + 1)[sample(len(x))] + np.arange(width)[:, None]
    xs, ys, ws = x[window], y[window], w[window]
    apart = (xs[:, None] - xs[None, :]) / (xs[-1] - xs[0])
    stencil = 1 / (apart + np.eye(width)[:, :, None]).prod(axis=1)
    squares = (stencil * (ys - ys[0])).sum(axis=0) ** 2 / (stencil**2 / ws).sum(axis=0)
    return median(squares) / MAD**2


def smooth_variance(x: Floats, y: Floats, w: Floats, scatter: float, rows: int) -> float:
    """Return the noise's median variance by REML under a cubic smoothing spline of few sites.

    A few precise rows may need nearly as many parameters as there are rows, and then only their
    smoothness shows that they are not noise. It is infinite unless the spline beats a straight
    line by Akaike's criterion. `scatter` is the sum of squares within ties, among all `rows`.
    """
    u, roots = (x - x[0]) / (x[-1] - x[0]), np.sqrt(w / w.max())
    contrasts = np.linalg.qr(np.column_stack([roots, roots * u]), "complete")[0][:, 2:]
    contrasts = contrasts * roots[:, None]
    powers, modes = np.linalg.eigh(contrasts.T @ np.abs(u[:, None] - u) ** 3 @ contrasts)
    powers, squares = (powers / powers[-1]).clip(1e-14), ((y - y[0]) @ contrasts @ modes) ** 2
    spreads = 1 + np.geomspace(0.1, 1e3 / powers[0], 40)[:, None] * powers
    logs = np.log((w.max() * (squares / spreads).sum(axis=1) + scatter) / (rows - 2) + 1e-300)
    deviances = (rows - 2) * logs + np.log(spreads).sum(axis=1)
    if deviances.min() > deviances[0] - 2:
        return np.inf
    chances = np.exp((deviances.min() - deviances) / 2)
    return float(np.exp(np.quantile(logs, 0.5, weights=chances, method="inverted_cdf")))


def tail_shape(errors: Floats) -> float:
    """Return the likeliest β of a density exp(−|e|^β) for these errors; 2 unless plainly not."""
    sizes = np.abs(errors) / (np.abs(errors).max() or 1.0) + 1e-12
    shapes = np.array(_SHAPES)
    scales = (shapes * np.exp(shapes[:, None] * np.log(sizes)).mean(axis=1)) ** (1 / shapes)
    constants = np.array([lgamma(1 + 1 / shape) for shape in _SHAPES]) + 1 / shapes
    deviances = 2 * len(sizes) * (np.log(scales) + constants) + PLAINLY * (shapes != 2)
    return _SHAPES[deviances.argmin()]
