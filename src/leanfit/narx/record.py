"""The training data: recordings joined end to end, in standard units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.narx.kernels import Samples
from leanfit.narx.lags import Lags
from leanfit.rbf.units import StandardRows

STRETCHES = 8

_SAMPLE = 8000  # samples enough to choose lags and place units


@dataclass(frozen=True)
class Record:
    """Recordings joined end to end.

    Attributes
    ----------
    signals : ndarray of shape (1 + inputs, samples)
        The output, then the inputs.
    smooth : ndarray
        The output as runs take their start values from it. See `smoothing`.
    ages : ndarray of int
        How many samples of its own recording come before each one.
    reach : int
        The longest lag allowed. That many samples of each recording are start values, so no lag
        crosses a join, and models with different lags are judged on the same samples.
    limits : tuple of float
        Where the output saturates.
    """

    signals: Floats
    smooth: Floats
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
    def is_smoothed(self) -> bool:
        """Whether runs start from other values than the measured ones."""
        return not np.array_equal(self.smooth, self.signals[0])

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
    def longest(self) -> int:
        """The length of the longest stretch."""
        return int(np.diff(self.edges).max())

    @cached_property
    def samples(self) -> Samples:
        """What the kernels need to know."""
        signs = np.random.default_rng(0).choice([-1.0, 1.0], len(self.free))
        measured = np.where(self.free, self.signals[0], self.smooth)
        return Samples(measured, self.free, self.edges, signs)

    @cached_property
    def probe(self) -> "Record":
        """Another experiment of the same kind: the inputs backwards in time and upside down."""
        signals, inputs = self.signals.copy(), self.signals[1:]
        low, middle, high = np.quantile(inputs, [0, 0.5, 1], axis=1, keepdims=True)
        signals[1:] = np.clip(2 * middle - inputs[:, ::-1], low, high)
        return replace(self, signals=signals)

    def regression(self, lags: Lags, signals: Floats | None = None) -> StandardRows:
        """Return the one-step problem, on the measured signals or on simulated ones."""
        signals = self.signals if signals is None else signals
        design = lags.design(signals, self.reach, len(self.free))
        design = np.compress(self.free[self.reach :], design, axis=1)
        y = signals[0, self.free]
        unsaturated = (self.limits[0] < y) & (y < self.limits[1])
        return StandardRows(design[1:], design, y, unsaturated.astype(float))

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
        signals, smooth = self.signals.take(kept.ravel(), axis=1), self.smooth[kept.ravel()]
        sample = replace(self, signals=signals, smooth=smooth, ages=ages)
        # Pieces that miss the action, such as a few pulses in a long rest, would teach nothing.
        lively = sample.signals.std(axis=1) >= self.signals.std(axis=1) / 2
        return sample if lively.all() and sample.rows >= most / 10 else self.sample(2 * most + 1)
