"""Scores that trade a model's error against the freedom it used. Lower is better.

Each takes the residual sums of squares of several models, the number of rows, and each model's
degrees of freedom. A model with too few rows to spare scores infinity.
"""

import numpy as np

from leanfit.core.arrays import Floats

NAMES = ("auto", "gcv", "aicc", "bic", "cv")


def gcv(rss: Floats, rows: int, freedom: Floats) -> Floats:
    """Generalised cross-validation: (RSS / n) / (1 − df / n)²."""
    return _divide(rss * rows, np.maximum(rows - freedom, 0.0) ** 2)


def aicc(rss: Floats, rows: int, freedom: Floats) -> Floats:
    """Corrected Akaike criterion: n·log(RSS / n) + 2p·n / (n − p − 1), p = df + 1."""
    parameters = freedom + 1  # the noise variance is estimated too
    return deviance(rss, rows) + _divide(2.0 * parameters * rows, rows - parameters - 1)


def bic(rss: Floats, rows: int, freedom: Floats) -> Floats:
    """Schwarz's criterion: n·log(RSS / n) + df·log(n)."""
    return np.where(freedom < rows, deviance(rss, rows) + freedom * np.log(rows), np.inf)


def deviance(rss: Floats, rows: int) -> Floats:
    """n·log(RSS / n): minus twice the Gaussian log-likelihood, less a constant."""
    return rows * np.log(np.maximum(rss / rows, np.finfo(float).tiny))


def _divide(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.full(len(top), np.inf), where=bottom > 0)
