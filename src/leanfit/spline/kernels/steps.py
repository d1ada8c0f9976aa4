"""The dynamic programme for degree 0."""

import numpy as np

from leanfit.arrays import Floats, Ints
from leanfit.compiled.jit import kernel


@kernel
def add_step(
    y: Floats, w: Floats, earliest: Ints, before: Floats, after: Floats, starts: Ints
) -> None:
    """From the least RSS of each prefix of the sites in k levels, find that in k + 1.

    ``before[i]`` and ``after[i]`` are for the first i sites, and ``starts[i]`` is where the last
    level then starts, which may be no earlier than ``earliest[i]``.
    """
    after[0] = np.inf
    for stop in range(1, len(y) + 1):
        least, weight, mean, scatter = np.inf, 0.0, 0.0, 0.0
        for start in range(stop - 1, earliest[stop] - 1, -1):
            weight += w[start]
            deviation = y[start] - mean
            share = w[start] / weight
            mean += share * deviation
            scatter += w[start] * (1 - share) * deviation * deviation
            if before[start] + scatter < least:
                least, starts[stop] = before[start] + scatter, start
            if least <= after[start] + scatter < np.inf:  # no earlier start can do better
                break
        after[stop] = least
