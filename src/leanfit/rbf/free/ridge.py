"""Ridge regression at the penalty of greatest evidence, for many targets on the same inputs.

scikit-learn's `BayesianRidge` would copy and decompose the inputs again for every target.
"""

from typing import NamedTuple

import numpy as np

from leanfit.core import criteria
from leanfit.core.arrays import Floats
from leanfit.rbf.units.kernels import StandardRows, weights_gram
from leanfit.rbf.units.network import LEAST_NOISE

_PENALTIES = np.logspace(-12, 2, 141)[:, None]  # per row
_MOST_FREEDOM = 0.9  # per row, where inputs could interpolate and so leave no error to score


class RidgeSolution(NamedTuple):
    """The slopes, their effective number, and the mean squared error that they leave."""

    slopes: Floats
    freedom: float
    mse: float


class Ridge:
    """The principal axes of some rows' inputs, along which each regression is diagonal."""

    def __init__(self, rows: StandardRows) -> None:
        self.rows = rows
        self._means = rows.x @ rows.weights / rows.weights.sum()
        inputs, count = rows.x.shape
        if inputs > count:
            centred = (rows.x - self._means[:, None]) * np.sqrt(rows.weights)
            self._axes, singular, _ = np.linalg.svd(centred, full_matrices=False)
            self._variances = singular**2
        else:
            gram = np.zeros((inputs + 1, inputs + 1))
            weights_gram(rows._replace(x=rows.x[:0], linear=rows.x), np.empty((0, 1)), gram)
            offsets = rows.weights.sum() * np.outer(self._means, self._means)
            variances, self._axes = np.linalg.eigh(gram[:-1, :-1] - offsets)
            self._variances = variances.clip(0)

    def fit(self, y: Floats) -> RidgeSolution:
        """Return the regression of `y` on the inputs and a constant."""
        weights, count = self.rows.weights, len(y)
        y = y - np.average(y, weights=weights)
        covariances = self.rows.x @ (weights * y) @ self._axes
        inverses = 1 / (self._variances + count * _PENALTIES)
        penalised = np.maximum(weights @ y**2 - inverses @ covariances**2, LEAST_NOISE * count)
        occam = np.log1p(self._variances / (count * _PENALTIES)).sum(axis=1)
        if len(self._variances) >= count - 1:
            occam[inverses @ self._variances > _MOST_FREEDOM * (count - 1)] = np.inf
        inverse = inverses[np.argmin(criteria.deviance(penalised, count - 1) + occam)]
        slopes = self._axes @ (inverse * covariances)
        errors = y - slopes @ self.rows.x + slopes @ self._means
        return RidgeSolution(slopes, float(inverse @ self._variances), weights @ errors**2 / count)
