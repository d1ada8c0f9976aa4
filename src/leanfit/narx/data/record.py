"""The training data: recordings joined end to end, in standard units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.narx.models.lags import Lags
from leanfit.rbf.units import StandardRows

FOLDS = 8
"""The stretches of time that are held out in turn."""

_SAMPLE = 8000  # samples enough to choose lags and place units


@dataclass(frozen=True)
class Record:
    """Recordings joined end to end.

    Attributes
    ----------
    signals : ndarray of shape (outputs + inputs, samples)
    smooth : ndarray of shape (outputs, samples)
        The outputs as runs take their start values from them. See `smoothing`.
    ages : ndarray of int
        How many samples of its own recording come before each one.
    limits : ndarray of shape (outputs, 2)
        The floor and the ceiling of each output, infinite where it has none.
    reach : int
        The longest lag allowed. That many samples of each recording are start values, so no lag
        crosses a join, and all models are judged on the same samples.
    noise_order : int
        The highest order of a noise model. With 0, models are fitted to their free run's error.
    """

    signals: Floats
    smooth: Floats
    ages: Ints
    limits: Floats
    reach: int = 0
    noise_order: int = 0

    @classmethod
    def of(cls, signals: Floats, outputs: int, ages: Ints, reach: int = 0) -> "Record":
        """Return a record with no smoothing and no limits."""
        unlimited = np.tile([-np.inf, np.inf], (outputs, 1))
        return cls(signals, signals[:outputs], ages, unlimited, reach)

    @property
    def outputs(self) -> int:
        """The number of outputs."""
        return len(self.smooth)

    @property
    def inputs(self) -> Floats:
        """The inputs, as (inputs, samples)."""
        return self.signals[self.outputs :]

    @cached_property
    def scored(self) -> Bools:
        """Which samples are not start values."""
        return self.ages >= self.reach

    @cached_property
    def rows(self) -> int:
        """The number of those."""
        return int(self.scored.sum())

    @cached_property
    def folds(self) -> Ints:
        """Each sample's stretch of time. Start values get `FOLDS`, and are never held out."""
        ranks = np.cumsum(self.scored) - 1
        return np.where(self.scored, ranks * FOLDS // self.rows, FOLDS)

    @cached_property
    def is_smoothed(self) -> bool:
        """Whether runs start from other values than the measured ones."""
        return not np.array_equal(self.smooth, self.signals[: self.outputs])

    @cached_property
    def typical_step(self) -> float:
        """The first output's typical change in one sample, and so the typical weight of a unit."""
        return float(np.clip(np.diff(self.signals[0])[self.ages[1:] > 0].std(), 1e-6, 1.0))

    def single(self, output: int) -> "Record":
        """Return the record of one output alone."""
        own = slice(output, output + 1)
        signals = np.vstack([self.signals[own], self.inputs])
        return replace(self, signals=signals, smooth=self.smooth[own], limits=self.limits[own])

    def with_outputs(self, outputs: Floats) -> "Record":
        """Return the record with other values, such as simulated ones, for its outputs."""
        return replace(self, signals=np.vstack([outputs, self.inputs]))

    def lagged(self, lags: Lags, signals: Floats | None = None) -> Floats:
        """Return ones and the lagged values at the scored samples, as (1 + terms, rows)."""
        design = lags.design(self.signals if signals is None else signals, self.reach)
        return np.compress(self.scored[self.reach :], design, axis=1)

    def regression(self, lags: Lags, signals: Floats | None = None) -> StandardRows:
        """Return the first output's one-step problem, on the measured signals or on others."""
        design = self.lagged(lags, signals)
        y = (self.signals if signals is None else signals)[0, self.scored]
        unsaturated = (self.limits[0, 0] < y) & (y < self.limits[0, 1])
        return StandardRows(design[1:], design, y, unsaturated.astype(float))

    def restarted(self, horizon: int) -> "Record":
        """Return the record cut into runs of `horizon` samples, each with its own start values."""
        return replace(self, ages=self.ages % (horizon + self.reach))

    def sample(self, most: int = _SAMPLE) -> "Record":
        """Return about `most` samples at most, in pieces spread through the record."""
        length = max(most // FOLDS, 10 * self.reach, 4 * self.time_constant)
        if FOLDS * length >= len(self.ages):
            return self
        starts = np.linspace(0, len(self.ages) - length, FOLDS).astype(int)
        kept = starts[:, None] + np.arange(length)
        ages = np.minimum(self.ages[kept], np.arange(length)).ravel()
        signals, smooth = (each.take(kept.ravel(), axis=1) for each in (self.signals, self.smooth))
        sample = replace(self, signals=signals, smooth=smooth, ages=ages)
        # Pieces that miss the action, such as a few pulses in a long rest, would teach nothing.
        lively = sample.signals.std(axis=1) >= self.signals.std(axis=1) / 2
        return sample if lively.all() and sample.rows >= most / 10 else self.sample(2 * most + 1)

    @cached_property
    def time_constant(self) -> int:
        """The lag, a power of two, by which the outputs have lost half their correlation."""
        y, lag = self.signals[: self.outputs], 1
        while lag < len(self.ages) // FOLDS and np.mean((y[:, lag:] - y[:, :-lag]) ** 2) < y.var():
            lag *= 2
        return lag
