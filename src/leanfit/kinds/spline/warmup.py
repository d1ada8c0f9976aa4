"""Small fits that between them call every kernel of splines."""

from collections.abc import Callable
from functools import partial

import numpy as np

from leanfit.search.gas import GAS
from leanfit.spline.data.problem import MAX_TUNED_DEGREE
from leanfit.spline.estimator import SplineRegressor

_BINNED = 100_000  # rows, which is enough to be searched in bins


def jobs() -> dict[str, Callable[[], object]]:
    """Return the jobs, which share few kernels."""
    degrees = range(MAX_TUNED_DEGREE, -1, -1)
    plain = {f"degree {degree}": partial(_plain, degree) for degree in degrees}
    return {"constraints": _constrained, **plain, "centiles and seasons": _generalized}


def _fit(rows: int = 60, **settings: object) -> SplineRegressor:
    x = np.linspace(0, 1, rows)
    y = np.tanh(8 * x - 4) + np.random.default_rng(0).normal(0, 0.05, rows)
    return SplineRegressor(max_size=3, n_jobs=1).set_params(**settings).fit(x, y)


def _plain(degree: int) -> None:
    _fit(degree=degree, average=True).with_intervals()
    _fit(_BINNED, degree=degree)
    _fit(degree=degree, search=GAS(generations=1))


def _constrained() -> None:
    _fit(degree=1, shape="increasing", knot_step=0.1).with_intervals()
    _fit(loss="quantile", season=0.2)
    _fit(degree=1, loss="max", tolerance=0.5)
    _fit(degree=1, loss="max", knot_step=0.1)


def _generalized() -> None:
    _fit(degree=1, loss="quantile", quantile=[0.1, 0.9])
    _fit(2000, degree=1, loss="quantile")
    _fit(degree=1, season=0.2).with_intervals()
