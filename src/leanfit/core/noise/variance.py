"""Noise whose size changes along x, or with the level of y.

The log variance is a polynomial in the rank of x or of the level, fitted to the squared residuals
as a gamma GLM. Ranks serve alike for even and for logarithmic spacing.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.ndimage import uniform_filter1d

from leanfit.core.arrays import Floats, ties
from leanfit.core.noise.scale import PLAINLY, SMOOTHEST, pseudo_residuals

_MOST_DEGREE = 10
_PLACES_PER_DEGREE = 4
_STEPS = 30


class VarianceFunction(NamedTuple):
    """The noise's variance over its geometric mean, as a table against x or against the level."""

    covariate: str
    places: Floats
    logs: Floats

    def __call__(self, x: Floats, level: Floats) -> Floats:
        return np.exp(np.interp(x if self.covariate == "x" else level, self.places, self.logs))


def variance_function(
    x: Floats, y: Floats, w: Floats, level: Floats, errors: Floats, freedoms: Floats, floors: Floats
) -> VarianceFunction | None:
    """Return the function that rows in order of x plainly need, if any.

    `errors` are on the scale of weight 1, and `floors` are their least squares. `freedoms` is one
    less each row's leverage: its square's share of the noise's variance. What a curve misses must
    not pass for noise, so replicates speak for themselves. Other errors count only as far as
    y is rough near them, and their pseudo-residuals, worth half as many rows, must agree.
    """
    starts, counts = ties(x)
    covariates = {"level": level, "x": x}
    if 3 * len(starts) <= 2 * len(x):
        weights = np.repeat(np.add.reduceat(w, starts), counts)
        means = np.repeat(np.add.reduceat(w * y, starts), counts) / weights
        errors, freedoms = (y - means) * np.sqrt(w), 1 - w / weights
        return _likeliest(errors**2 + floors * freedoms, freedoms, covariates)
    rough = uniform_filter1d(np.pad(pseudo_residuals(x, y, w) ** 2, 1, mode="edge"), 7).clip(0)
    function = _likeliest(np.minimum(errors**2, SMOOTHEST * rough) + floors, freedoms, covariates)
    if function is None:
        return None
    variances = function(x, level)
    even, uneven = (
        np.log(np.mean(pseudo_residuals(x, errors / np.sqrt(w), each) ** 2) + 1e-300)
        for each in (w, w / variances)
    )
    return function if len(x) * (even - uneven) - np.log(variances).sum() > 2 * PLAINLY else None


def _likeliest(
    squares: Floats, freedoms: Floats, covariates: dict[str, Floats]
) -> VarianceFunction | None:
    """Return the function that Schwarz's criterion prefers, unless none is plainly needed."""
    if not squares.sum() > 0:
        return None
    squares = squares * (freedoms.sum() / squares.sum())
    best, found, price = PLAINLY, None, np.log(freedoms.sum())
    for name, values in covariates.items():
        places, place, counts = np.unique(values, return_inverse=True, return_counts=True)
        ranks = (2 * np.cumsum(counts) - counts) / len(values) - 1
        most = int(min(_MOST_DEGREE, len(places) - 1, freedoms.sum() / _PLACES_PER_DEGREE))
        basis = legvander(ranks, most) * np.sqrt(2 * np.arange(most + 1) + 1)
        sums, shares = (np.bincount(place, each).astype(float) for each in (squares, freedoms))
        # Breusch and Pagan's score test is cheap, and rules out most rows with even noise.
        scores = np.cumsum(((sums - shares) @ basis[:, 1:]) ** 2) / (2 * shares.sum())
        if not (2 * scores > PLAINLY + price * np.arange(1, most + 1)).any():
            continue
        logs = np.zeros(len(places))
        for degree in range(1, most + 1):
            logs = _fit(basis[:, : degree + 1], sums, shares, logs)
            ratios = squares * np.exp(-logs[place])
            dispersion = max(((ratios - freedoms) ** 2).sum() / (2 * freedoms @ freedoms), 1.0)
            gain = -(shares @ logs) / dispersion - price * degree
            if gain > best * (1 + 1e-9):
                best, found = gain, VarianceFunction(name, places, logs - logs.mean())
            elif gain < best - 3 * price:
                break
    return found


def _fit(basis: Floats, sums: Floats, shares: Floats, logs: Floats) -> Floats:
    """Return the log variances of greatest likelihood, by damped Newton steps from `logs`."""
    ridge = 1e-6 * shares.sum() * np.eye(basis.shape[1])
    for _ in range(_STEPS):
        ratios = sums * np.exp(-logs)
        information = (basis.T * (ratios + shares) / 2) @ basis + ridge
        step = basis @ np.linalg.solve(information, (ratios - shares) @ basis)
        logs = logs + step * min(1, 4 / (np.abs(step).max() + 1e-300))
        if np.abs(step).max() < 0.02:
            break
    seen = np.log(sums[shares > 1e-9] / shares[shares > 1e-9] + 1e-300)
    logs = logs.clip(seen.min(), seen.max())
    return logs + np.log(sums @ np.exp(-logs) / shares.sum())
