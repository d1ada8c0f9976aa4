"""Small synthetic curves, and slow but obvious least squares to check against."""

import numpy as np
from scipy.interpolate import BSpline


def noise(seed, sd, n):
    return np.random.default_rng(seed).normal(0.0, sd, n)


def bent(x):
    """Slope 2 up to x = 4 and −1 after it."""
    return 1 + 2 * x - 3 * np.maximum(x - 4, 0)


CORNERS = [0.15, 0.4, 0.55, 0.8]


def zigzag(x):
    return np.interp(x, [0, *CORNERS, 1], [0, 1, 0.2, 0.9, -0.3, 0.4])


def design(x, knots, degree, at=None):
    """Return the B-spline design matrix, on the range of ascending `x`."""
    padded = np.r_[[x[0]] * (degree + 1), knots, [x[-1]] * (degree + 1)]
    return BSpline(padded, np.eye(len(knots) + degree + 1), degree)(x if at is None else at)


def slow_rss(x, y, w, knots, degree):
    matrix, target = design(x, knots, degree) * np.sqrt(w)[:, None], y * np.sqrt(w)
    return np.sum((matrix @ np.linalg.lstsq(matrix, target)[0] - target) ** 2)
