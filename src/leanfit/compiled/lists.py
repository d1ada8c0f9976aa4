"""Sorted lists in fixed storage, and random numbers: what the moves need without allocating."""

import numpy as np
from numpy.typing import NDArray

from leanfit.compiled.jit import helper
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats

Stream = NDArray[np.uint64]


def new_stream(rng: np.random.Generator) -> Stream:
    """Return the state of a random stream for kernels, seeded from `rng`."""
    return np.array([rng.bit_generator.random_raw() | 1], dtype=np.uint64)


@helper
def uniform(stream: Stream) -> float:
    """Return a random number in [0, 1), by Marsaglia's xorshift."""
    state = stream[0]
    state ^= state << np.uint64(13)
    state ^= state >> np.uint64(7)
    state ^= state << np.uint64(17)
    stream[0] = state
    return (state >> np.uint64(11)) * 2.0**-53


@helper
def integer(stream: Stream, low: int, high: int) -> int:
    """Return a random whole number from `low` up to, not including, `high`."""
    return low + int(uniform(stream) * (high - low))


@helper
def append(target: Floats, length: int, source: Floats) -> int:
    """Copy `source` to follow the first `length` entries of `target`. Return the new length."""
    copy(target[length:], source)
    return length + len(source)


@helper
def insert(target: Floats, length: int, value: float, copies: int) -> int:
    """Insert `copies` of a value in order among the first `length`. Return the new length."""
    i = length
    while i > 0 and target[i - 1] > value:
        i -= 1
        target[i + copies] = target[i]
    for j in range(copies):
        target[i + j] = value
    return length + copies


@helper
def count_below(values: Floats, bound: float) -> int:
    """Return how many of the ascending `values` lie below `bound`."""
    return bisect(values, bound, 0, len(values))


@helper
def bisect(values: Floats, bound: float, low: int, high: int) -> int:
    """Return `count_below`, given that it is from `low` to `high`."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < bound:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def count_equal(values: Floats, value: float) -> int:
    """Return how many of `values` equal `value`."""
    count = 0
    for other in values:
        count += other == value
    return count
