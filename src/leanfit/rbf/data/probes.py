"""Where to look for a network that swings between its rows, and how far is too far."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from leanfit.core.arrays import Floats, Ints

_LEEWAY = 0.25  # of y's range, on each side
_NEIGHBOURS = 6
_SLACK = 0.5  # the share by which a neighbour may be further than the true one of its rank
_TREE_INPUTS = 16  # past this many, neighbours are hardly nearer than other rows


class Probes(NamedTuple):
    """Points on chords between pairs of rows."""

    starts: Ints
    ends: Ints
    fractions: Floats

    @classmethod
    def among(cls, x: Floats, count: int) -> "Probes":
        """Return `count` probes for standardised (inputs, rows): half of them close to rows."""
        rng, half = np.random.default_rng(0), count // 2
        fractions = rng.uniform(0.1, 0.9, count)
        if len(x) == 1 and np.ptp(x):
            order = np.argsort(x[0])
            gaps = np.diff(x[0, order])
            widest = np.resize(np.argsort(-gaps), half)
            chosen = np.concatenate([widest, rng.choice(len(gaps), half, p=gaps / gaps.sum())])
            return cls(order[chosen], order[chosen + 1], fractions)
        rows = np.resize(rng.permutation(x.shape[1]), half)
        points = x[:_TREE_INPUTS, rows[: x.shape[1]]].T
        ranks = list(range(1, min(_NEIGHBOURS, len(points)) + 1))
        nearest = KDTree(points, leafsize=32).query(points, ranks, eps=_SLACK)[1]
        near = rows[nearest[np.arange(half) % len(points), rng.integers(len(ranks), size=half)]]
        far = rng.integers(x.shape[1], size=(2, half))
        return cls(np.concatenate([rows, far[0]]), np.concatenate([near, far[1]]), fractions)

    def of(self, values: Floats) -> Floats:
        """Interpolate an array whose last axis runs over the rows."""
        starts, ends = values.take(self.starts, axis=-1), values.take(self.ends, axis=-1)
        return starts + self.fractions * (ends - starts)


def bounds(y: Floats) -> Floats:
    """Return the least and greatest value that a network may take between the rows."""
    return np.array([y.min() - _LEEWAY * np.ptp(y), y.max() + _LEEWAY * np.ptp(y)])
