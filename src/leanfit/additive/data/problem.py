"""Rows with their loss: all that a fit needs to know of the data."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from leanfit.additive.data.axes import InputAxes
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.core.losses import Loss

EXACT = 1e-13
"""A mean squared error this small, beside y's variance, is rounding in the normal equations."""

_FARTHEST = 50.0  # a log rate or log odds; beyond it a trial step would overflow


@dataclass(frozen=True, eq=False)
class TableProblem:
    """Rows on their axes.

    Attributes
    ----------
    table : ndarray of shape (axes, rows)
    y : ndarray
        Standardised, unless the loss has a link.
    weights : ndarray
        With a mean of 1.
    """

    axes: InputAxes
    table: Floats
    y: Floats
    weights: Floats
    exposure: Floats
    loss: Loss

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | Bools) -> Self:
        table = np.ascontiguousarray(self.table[:, rows])
        y, weights, exposure = self.y[rows], self.weights[rows], self.exposure[rows]
        return replace(self, table=table, y=y, weights=weights, exposure=exposure)

    @property
    def is_quadratic(self) -> bool:
        """Whether one weighted least squares fit is final."""
        return self.loss.link == "identity" and not self.loss.robust

    def constant(self) -> float:
        """Return a linear predictor that is near the best constant."""
        if self.loss.robust:
            return float(np.median(self.y))
        if self.is_quadratic:
            return float(np.average(self.y, weights=self.weights))
        totals = np.array([self.weights @ self.y]), np.array([self.weights @ self.exposure])
        return float(self.loss.start(*totals)[0])

    def scale(self, predictor: Floats) -> float:
        """Return the size of ordinary residuals, by which a robust loss judges the others."""
        if not self.loss.robust:
            return 1.0
        misses = np.abs(self.y - predictor) * np.sqrt(self.weights)
        # The upper quartile, unlike the median, outlasts a y that is mostly one value.
        return max(float(np.quantile(misses, 0.75) / ndtri(0.875)), np.sqrt(EXACT))

    def working(self, predictor: Floats, scale: float) -> tuple[Floats, Floats]:
        """Return the responses and weights whose least squares improve on `predictor`."""
        responses, weights = self.loss.working(self.y, self.exposure, self._bounded(predictor))
        return responses, weights * self.weights * self._trust(predictor, scale)

    def deviance(self, predictor: Floats, scale: float) -> float:
        """Return the loss."""
        trust = self._trust(predictor, scale)
        shares = self.loss.deviances(self.y, self.exposure, self._bounded(predictor))
        return float(self.weights @ (shares * trust * (2 - trust)))

    def error(self, predictor: Floats) -> float:
        """Return a loss that needs no scale, and so can compare any two models."""
        if self.loss.robust:
            return float(np.sqrt(self.weights) @ np.abs(self.y - predictor)) ** 2 / len(self)
        return self.deviance(predictor, 1.0)

    def spare_rows(self, size: int) -> float:
        """Return the residual degrees of freedom. The prior keeps a model from using them all."""
        return max(len(self) - size, len(self) / 5)

    def dispersion(self, deviance: float, spare: float) -> float:
        """Return the noise's variance, over the one that the loss's distribution implies."""
        if self.loss.link == "logit":
            return 1.0
        return max(deviance / spare, EXACT if self.loss.link == "identity" else 1.0)

    def misfit(self, deviance: float) -> float:
        """Return minus twice the log likelihood at the best dispersion, less a constant."""
        dispersion = self.dispersion(deviance, len(self))
        return deviance / dispersion + len(self) * np.log(dispersion)

    def _trust(self, predictor: Floats, scale: float) -> Floats | float:
        if not self.loss.robust:
            return 1.0
        return self.loss.weights((self.y - predictor) * np.sqrt(self.weights) / scale)

    def _bounded(self, predictor: Floats) -> Floats:
        if self.loss.link == "identity":
            return predictor
        return np.clip(predictor, -_FARTHEST, _FARTHEST)
