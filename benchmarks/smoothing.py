"""Smoothers as peers, and held-out error for any smoother."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.interpolate import BSpline, PchipInterpolator, make_interp_spline, make_smoothing_spline

from leanfit.core.arrays import Floats, Ints

Curve = Callable[[Floats], Floats]


def merge_ties(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the distinct x, the mean y at each, and the counts, as SciPy's smoothers need."""
    distinct, site, counts = np.unique(x, return_inverse=True, return_counts=True)
    return distinct, np.bincount(site, y) / counts, counts.astype(float)


def smoothing_spline(x: Floats, y: Floats) -> Curve:
    """Fit `make_smoothing_spline` with the penalty that minimises GCV over a wide range.

    SciPy's own search for the penalty depends on x's units, and often misses this one.
    """
    sites, means, counts = merge_ties(x, y)
    roughness = _roughness(sites, counts)

    def fit(log_penalty: float) -> Curve:
        return make_smoothing_spline(sites, means, counts, lam=np.exp(log_penalty))

    def gcv(log_penalty: float) -> float:
        freedom = 2 + np.sum(1 / (1 + np.exp(log_penalty) * roughness))
        return np.sum((fit(log_penalty)(x) - y) ** 2) / (len(x) - freedom) ** 2

    grid = np.linspace(-np.log(np.median(roughness)) - 6, -np.log(roughness.min()) + 4, 30)
    best = grid[np.argmin([gcv(value) for value in grid])]
    bounds = best - (grid[1] - grid[0]), best + (grid[1] - grid[0])
    return fit(optimize.minimize_scalar(gcv, bounds=bounds, options={"xatol": 0.02}).x)


def _roughness(x: Floats, w: Floats) -> Floats:
    """Return the penalty's eigenvalues, which give the smoother's trace (Reinsch's form)."""
    h = np.diff(x)
    slopes = [1 / h[:-1], -1 / h[:-1] - 1 / h[1:], 1 / h[1:]]
    second = sparse.diags(slopes, [0, 1, 2], shape=(len(x) - 2, len(x)))
    overlap = sparse.diags([h[1:-1] / 6, (h[:-1] + h[1:]) / 3, h[1:-1] / 6], [-1, 0, 1])
    values = linalg.eigvalsh((second @ sparse.diags(1 / w) @ second.T).toarray(), overlap.toarray())
    return np.maximum(values, 1e-15 * values.max())


def folds(rows: int, seed: int = 0) -> Iterator[tuple[Ints, Ints]]:
    """Yield the training and test rows of five random folds."""
    order = np.random.default_rng(seed).permutation(rows)
    for test in np.array_split(order, 5):
        yield np.setdiff1d(order, test), test


def held_out_rmse(
    fit: Callable[[Floats, Floats], Curve], x: Floats, y: Floats, seed: int = 0
) -> float:
    """Return a smoother's RMSE over five folds."""
    errors = [fit(x[train], y[train])(x[test]) - y[test] for train, test in folds(len(x), seed)]
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def joined(x: Floats, y: Floats, w: Floats, degree: int = 3) -> Curve:
    """Join the weighted means of tied rows by PCHIP, or at degree 1 by straight lines."""
    sites, site = np.unique(x, return_inverse=True)
    means = np.bincount(site, w * y) / np.bincount(site, w)
    return make_interp_spline(sites, means, 1) if degree == 1 else PchipInterpolator(sites, means)


def p_spline(x: Floats, y: Floats, w: Floats, degree: int = 3) -> Curve:
    """Fit Eilers and Marx's P-spline, with second differences and the penalty of least GCV."""
    spans = int(np.clip(len(np.unique(x)) // 2, 20, 200))
    knots = x.min() + np.ptp(x) * (1 + 1e-12) * np.arange(-degree, spans + degree + 1) / spans
    root = np.sqrt(w / w.mean())
    basis = sparse.diags(root) @ BSpline.design_matrix(x, knots, degree)
    gram, moments = (basis.T @ basis).toarray(), basis.T @ (root * y)
    differences = np.diff(np.eye(spans + degree), 2, axis=0)
    roughness = differences.T @ differences

    def fit(penalty: float) -> tuple[float, Floats]:
        try:
            factor = linalg.cho_factor(gram + penalty * roughness)
        except linalg.LinAlgError:
            return np.inf, moments
        coefficients = linalg.cho_solve(factor, moments)
        spare = len(x) - np.trace(linalg.cho_solve(factor, gram))
        rss = np.sum((basis @ coefficients - root * y) ** 2)
        return (rss / spare**2 if spare > 1e-3 else np.inf), coefficients

    fits = map(fit, np.geomspace(1e-10, 1e10, 41))
    return BSpline(knots, min(fits, key=lambda found: found[0])[1], degree)
