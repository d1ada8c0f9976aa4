"""Small fits that between them call every kernel of additive models."""

from collections.abc import Callable

import numpy as np

import leanfit


def jobs() -> dict[str, Callable[[], object]]:
    """Return the jobs, which share few kernels."""
    return {"terms and pairs": _terms}


def _terms() -> None:
    X = np.random.default_rng(0).uniform(size=(300, 3))
    y = np.sin(5 * X[:, 0]) * X[:, 1] + X[:, 2]
    leanfit.AdditiveRegressor(shape={2: "increasing"}, n_jobs=1).fit(X, y)
    leanfit.AdditiveClassifier(n_jobs=1).fit(X, y > 0.5)
