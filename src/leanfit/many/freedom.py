"""Ye's generalised degrees of freedom: what a search really costs, measured by perturbation."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone

from leanfit.core import validation
from leanfit.core.estimator import SearchWarning, generator


def degrees_of_freedom(
    estimator: Any,
    x: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    draws: int = 100,
    random_state: Any = 0,
) -> dict[int, float]:
    """Measure how closely the model of each size follows small changes in `y`.

    The whole search runs again on `y` plus noise of 0.6 times the chosen model's RMSE, and the
    fitted values are regressed on that noise. With given knots the result would be the number of
    coefficients, and the rest is the cost of searching. Pittman proposes to set `GAS.d` from it:
    ``(freedom[k] - freedom[0]) / k``.

    Parameters
    ----------
    estimator : SplineRegressor or RBFRegressor
        It is not changed.
    x, y, sample_weight : array-like
        As for `fit`.
    draws : int, default 100
        The number of searches. The standard error is about √(2·freedom / draws).

    Returns
    -------
    dict
        The degrees of freedom by size.

    Examples
    --------
    >>> from leanfit import SplineRegressor
    >>> x, y = np.arange(50), np.random.default_rng(0).normal(size=50)
    >>> freedom = degrees_of_freedom(SplineRegressor(degree=1, max_size=2), x, y)
    >>> round(freedom[0]), freedom[2] > 6
    (2, True)
    """
    validation.whole_number("draws", draws, 2)
    y, rng = validation.finite_column("y", y), generator(random_state)
    weights = validation.weights(sample_weight, len(y))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SearchWarning)
        front = clone(estimator).fit(x, y, sample_weight).front_
        search = clone(estimator).set_params(size=None, tolerance=None, max_size=front.reach)
        used = weights > 0
        scale = 0.6 * np.sqrt(front.member(front.chosen).rss / used.sum() / weights[used])
        if not scale.min() > 1e-9 * np.ptp(y[used]):
            raise ValueError("The fit is exact, so there is no noise to scale the changes by.")
        sizes = range(front.sizes[0], front.reach + 1)
        totals = np.zeros(len(sizes))
        unmoved = np.array([front[size](x)[used] for size in sizes])
        for _ in range(draws):
            shakes, shaken = rng.standard_normal(used.sum()), y.copy()
            shaken[used] += scale * shakes
            found = search.fit(x, shaken, sample_weight).front_
            moved = np.array([found[size](x)[used] for size in sizes])
            totals += (moved - unmoved) @ (shakes / scale)
    return dict(zip(sizes, (totals / draws).tolist(), strict=True))
