"""The training data: recordings joined end to end, in standard units."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leanfit.arrays import Bools, Floats, Ints
from leanfit.narx.lags import Lags
from leanfit.rbf.kernels import Rows

STRETCHES = 8

_BLOCK = 1200  # samples whose sensitivities are held at once
_SAMPLE = 8000  # samples enough to choose lags and place units


class Block(NamedTuple):
    """Consecutive samples, and which of them, counted from `start`, belong to which stretch."""

    start: int
    stop: int
    parts: list[tuple[int, slice]]


@dataclass(frozen=True)
class Record:
    """Recordings joined end to end.

    Attributes
    ----------
    signals : ndarray of shape (1 + inputs, samples)
        The output, then the inputs.
    ages : ndarray of int
        How many samples of its own recording come before each one.
    reach : int
        The longest lag allowed. That many samples of each recording are start values, so no lag
        crosses a join, and models with different lags are judged on the same samples.
    limits : tuple of float
        Where the output saturates.
    """

    signals: Floats
    ages: Ints
    reach: int
    limits: tuple[float, float] = (-np.inf, np.inf)

    @cached_property
    def free(self) -> Bools:
        """Which samples a model computes."""
        return self.ages >= self.reach

    @cached_property
    def rows(self) -> int:
        """The number of those."""
        return int(self.free.sum())

    @cached_property
    def pace(self) -> float:
        """The output's typical change in one step, and so the typical weight of a unit."""
        return float(np.clip(np.diff(self.signals[0])[self.ages[1:] > 0].std(), 1e-6, 1.0))

    @cached_property
    def edges(self) -> Ints:
        """The bounds of the stretches of time that are held out in turn."""
        firsts = np.flatnonzero(self.free)[np.arange(STRETCHES) * self.rows // STRETCHES]
        return np.append(firsts, len(self.free))

    @cached_property
    def blocks(self) -> list[Block]:
        """The samples from the first free one on, cut into pieces that fit the cache."""
        stretches = list(enumerate(pairwise(self.edges.tolist())))
        cuts = [*range(self.edges[0], self.edges[-1], _BLOCK), len(self.free)]
        return [
            Block(
                start,
                stop,
                [
                    (stretch, slice(max(first - start, 0), last - start))
                    for stretch, (first, last) in stretches
                    if first < stop and start < last
                ],
            )
            for start, stop in pairwise(cuts)
        ]

    @cached_property
    def probe(self) -> "Record":
        """Another experiment of the same kind: the inputs backwards in time and upside down."""
        signals, inputs = self.signals.copy(), self.signals[1:]
        low, middle, high = np.quantile(inputs, [0, 0.5, 1], axis=1, keepdims=True)
        signals[1:] = np.clip(2 * middle - inputs[:, ::-1], low, high)
        return replace(self, signals=signals)

    def regression(self, lags: Lags, signals: Floats | None = None) -> Rows:
        """Return the one-step problem, on the measured signals or on simulated ones."""
        signals = self.signals if signals is None else signals
        design = lags.design(signals, self.reach, len(self.free))
        design = np.compress(self.free[self.reach :], design, axis=1)
        y = signals[0, self.free]
        unsaturated = (self.limits[0] < y) & (y < self.limits[1])
        return Rows(design[1:], design, y, unsaturated.astype(float))

    def restarted(self, horizon: int) -> "Record":
        """Return the record cut into runs of `horizon` samples, each with its own start values."""
        return replace(self, ages=self.ages % (horizon + self.reach))

    def sample(self, most: int = _SAMPLE) -> "Record":
        """Return about `most` samples at most, in pieces spread through the record."""
        length = max(most // STRETCHES, 10 * self.reach)
        if STRETCHES * length >= len(self.ages):
            return self
        starts = np.linspace(0, len(self.ages) - length, STRETCHES).astype(int)
        kept = starts[:, None] + np.arange(length)
        ages = np.minimum(self.ages[kept], np.arange(length)).ravel()
        sample = replace(self, signals=np.take(self.signals, kept.ravel(), axis=1), ages=ages)
        # Pieces that miss the action, such as a few pulses in a long rest, would teach nothing.
        lively = sample.signals.std(axis=1) >= self.signals.std(axis=1) / 2
        return sample if lively.all() and sample.rows >= most / 10 else self.sample(2 * most + 1)
