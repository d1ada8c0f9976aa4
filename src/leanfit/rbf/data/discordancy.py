"""A test for values that stand apart from the rest, however long the rest's own tail is."""

import math

import numpy as np

from leanfit.core.arrays import Bools, Floats

_LEAST_ROWS = 10
_MOST = 0.05  # of the values; more than that are a part of the population
_RATIO = 3.0  # among 10 normal deviates, the largest is this many times the next 1 time in 100
_SPACINGS = 5.0  # an exponential spacing exceeds this many means less than 1 time in 100
_LEVEL = 0.05  # the chance of a false alarm that a whole table of Pareto columns is allowed


def discordant(sizes: Floats, strictness: float = 1.0, tests: int = 1) -> Bools:
    """Mark the largest sizes, if a gap parts them from the rest that its tail cannot explain.

    In a Pareto tail the gaps between logarithms are exponential, and Hill's estimator gives their
    mean from the √n values below. A gap must be several times that, so skewed data stay whole.
    `strictness` multiplies the gap that it takes, and `tests` is how many such tests are made.
    """
    positive = sizes[sizes > 0]
    most, tail = math.ceil(_MOST * len(positive)), math.isqrt(len(positive))
    count = most + tail + 1
    if len(sizes) < _LEAST_ROWS or len(positive) < count:
        return np.zeros(len(sizes), dtype=bool)
    top = np.sort(np.partition(positive, -count)[-count:])[::-1]
    logs = np.log(top)
    sums = np.cumsum(logs)
    hill = (sums[tail:-1] - sums[:most]) / tail - logs[tail + 1 :]
    spacings = max(_SPACINGS, math.log(tests / _LEVEL))  # Bonferroni's correction
    least = strictness * np.maximum(spacings * hill, np.log(_RATIO))
    gaps = np.flatnonzero(-np.diff(logs[: most + 1]) > least)
    return sizes >= (top[gaps[-1]] if len(gaps) else np.inf)


def discordant_rows(table: Floats) -> Bools:
    """Mark the rows with a cell far from its column's median, unless most rows have one."""
    marks = np.zeros(len(table), dtype=bool)
    for column in map(np.ascontiguousarray, table.T):
        marks |= discordant(np.abs(column - np.median(column)), tests=table.shape[1])
    return marks & (marks.mean() < 0.5)
