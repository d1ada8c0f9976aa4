"""The methods with which `SplineRegressor` reports its uncertainty."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.core.front import Front
from leanfit.spline.centiles import Centiles
from leanfit.spline.generalized.inference import Posterior
from leanfit.spline.model import Spline


class IntervalsMixin:
    """Intervals that allow for the search: knots are sampled, not taken as given.

    Each method samples on its first call, repeatably, and is quick after that.
    """

    front_: Front[Spline]
    model_: Spline
    _posterior: Posterior

    def with_intervals(self) -> Spline:
        """Return `model_` with what it needs to give intervals on its own, even once saved."""
        self._chosen()
        if self.model_.uncertainty:
            return self.model_
        return replace(self.model_, uncertainty=self._posterior.bands(self.model_))

    def predict_interval(
        self,
        x: Any,
        level: float = 0.95,
        kind: str = "curve",
        sample_weight: Any = None,
        covariates: Any = None,
    ) -> tuple[Floats, Floats]:
        """Return the low and high ends of an interval at each `x`. See `Spline.interval`.

        Examples
        --------
        >>> from leanfit import SplineRegressor
        >>> x = np.linspace(0, 1, 200)
        >>> y = np.sin(6 * x) + np.random.default_rng(0).normal(0, 0.1, 200)
        >>> low, high = SplineRegressor().fit(x, y).predict_interval(0.5)
        >>> bool(low < np.sin(3) < high)
        True
        """
        return self.with_intervals().interval(x, level, kind, sample_weight, covariates)

    def knot_intervals(self, level: float = 0.95) -> NDArray[Any]:
        """Return an interval for each knot of the chosen size, given that size, as (size, 2)."""
        model, unit = self._chosen(), self._posterior.inference.problem.rows.unit
        knots = self._posterior.knots(model.size) * unit
        return model.axis.values(central(knots, model.breaks[1:-1], level))

    def slope_intervals(self, level: float = 0.95) -> Floats:
        """Return an interval for each slope of a broken line, given its size.

        There is a row for each of the model's `pieces`: size + 1, less one for each jump.
        """
        model, unit = self._chosen(), self._posterior.inference.problem.rows.unit
        if model.degree != 1:
            raise ValueError(f"Slopes belong to degree 1, not {model.degree}. Fit with degree=1.")
        slopes = self._posterior.slopes(model.size) / unit
        pieces = np.diff(model.breaks) > 0
        return central(slopes[:, pieces], model.polynomials()[1][:, 1], level)

    def inverse_interval(
        self, y: Any, level: float = 0.95, sample_weight: Any = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the least and greatest x behind each reading. See `Spline.inverse_interval`."""
        return self.with_intervals().inverse_interval(y, level, sample_weight)

    def size_probabilities(self) -> dict[int, float]:
        """Return the probability of each number of knots, from the least ("no break") up."""
        self._chosen()
        counts = Counter(map(len, self._posterior.inference.draws(None)[0]))
        sizes = range(
            len(self._posterior.inference.problem.fixed), max(*counts, self._chosen().size) + 1
        )
        return {size: counts[size] / counts.total() for size in sizes}

    def _chosen(self) -> Spline:
        """Return the front's chosen model, even where `model_` is the average."""
        check_is_fitted(self, "model_")
        if isinstance(self.model_, Centiles):
            raise ValueError("Intervals are for one quantile at a time. Fit that level alone.")
        assert self.front_.chosen is not None
        return self.front_[self.front_.chosen]


def central(draws: Floats, estimates: Floats, level: float) -> Floats:
    """Return each column's central interval, widened if need be to hold its estimate."""
    tail = (1 - validation.level(level)) / 2
    draws = np.where(np.isnan(draws).all(axis=0), estimates, draws)
    low, high = np.nanquantile(draws, [tail, 1 - tail], axis=0).reshape(2, -1)
    return np.column_stack([np.minimum(low, estimates), np.maximum(high, estimates)])
