"""Small fits that between them call every kernel of dynamic models."""

from collections.abc import Callable

import numpy as np

from leanfit.narx.estimator import NARX


def jobs() -> dict[str, Callable[[], object]]:
    """Return the jobs, which share few kernels."""
    return {"fitting and running": _system}


def _system() -> None:
    u, noise = np.random.default_rng(0).normal(size=(2, 200))
    y = np.convolve(np.tanh(u), [0, 1, 0.6, 0.3])[: len(u)] + 0.05 * noise
    fit = NARX(max_size=2, n_jobs=1).fit(u, y)
    fit.simulate(u, y[: fit.model_.memory])
    fit.predict(u, y, steps=3)
    NARX(max_size=0, n_jobs=1).fit(u, np.column_stack([y, np.roll(y, 1) + 0.05 * noise[::-1]]))
