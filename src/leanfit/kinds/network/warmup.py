"""Small fits that between them call every kernel of networks."""

from collections.abc import Callable

import numpy as np

from leanfit.rbf.estimator import RBFRegressor


def jobs() -> dict[str, Callable[[], object]]:
    """Return the jobs, which share few kernels."""
    return {"free and given centres": _networks}


def _networks() -> None:
    points = np.random.default_rng(0).uniform(size=(80, 2))
    y = np.sin(5 * points[:, 0]) * points[:, 1]
    RBFRegressor(max_size=1, n_jobs=1).fit(points, np.exp(-(points[:, 0] ** 2)))  # double precision
    RBFRegressor(max_size=3, n_jobs=1).fit(points, y).with_intervals()
    RBFRegressor(centers=points[:40], width=0.3, max_size=8, n_jobs=1).fit(points, y)
