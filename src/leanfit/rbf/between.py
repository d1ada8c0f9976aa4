"""Where to look for a network that swings between its rows, and how far is too far."""

import numpy as np

from leanfit.arrays import Floats
from leanfit.rbf.data import Data

_LEEWAY = 0.5  # of y's range, on each side


def between(data: Data, count: int) -> Floats:
    """Return points between the rows: along the widest gaps, or on chords for several inputs."""
    if data.X.shape[1] == 1 and np.ptp(data.X):
        x = np.unique(data.X)
        middles = (x[1:] + x[:-1])[np.argsort(np.diff(x))[-count // 2 :]] / 2
        return np.concatenate([middles, np.linspace(x[0], x[-1], count // 2)])[:, None]
    rng = np.random.default_rng(0)
    starts, ends = data.X[rng.integers(len(data), size=(2, count))]
    return starts + rng.uniform(0.1, 0.9, (count, 1)) * (ends - starts)


def bounds(y: Floats) -> Floats:
    """Return the least and greatest value that a network may take between the rows."""
    return np.array([y.min() - _LEEWAY * np.ptp(y), y.max() + _LEEWAY * np.ptp(y)])
