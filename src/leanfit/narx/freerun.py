"""The free-run error of a model as a least-squares problem in its parameters."""

from typing import NamedTuple

import numpy as np

from leanfit.arrays import Floats
from leanfit.narx import kernels
from leanfit.narx.lags import Lags
from leanfit.narx.record import STRETCHES, Record
from leanfit.rbf.kernels import Rows, jacobian
from leanfit.rbf.moves import activations
from leanfit.rbf.refine import Fit


class Run(NamedTuple):
    """A simulation of the whole record."""

    parameters: Floats
    signals: Floats
    """The record's, with the simulated output in place of the measured one."""
    errors: Floats
    rss: Floats
    """By stretch."""


class Normal(NamedTuple):
    """JᵀJ and Jᵀe for each stretch, where J holds a run's sensitivities and e its errors."""

    matrices: Floats
    pulls: Floats


class FreeRun:
    """Simulates a record with the lags and the shape of `fit`.

    Its parameters are those of ``fit.awake_part()``. A run reads no measured output but its
    start values, so a stretch is held out simply by leaving its errors out of the sum.
    """

    def __init__(self, record: Record, lags: Lags, fit: Fit) -> None:
        self.record, self.lags = record, lags
        self.feedback = lags.feedback
        self._seen, self._terms = np.flatnonzero(fit.awake), len(fit.linear)

    def is_stable(self, parameters: Floats) -> bool:
        """Say whether the linear part decays. Units are bounded, so then no run can diverge."""
        return kernels.is_stable(self.feedback, parameters[1:])

    def stabilised(self, parameters: Floats) -> Floats:
        """Return the parameters with the linear part's poles drawn in until it is stable."""
        parameters, shrink = np.nan_to_num(parameters), 1e-6
        while not self.is_stable(parameters):
            parameters[1 : 1 + len(self.feedback)] *= np.exp(-shrink * self.feedback)
            shrink *= 2
        return parameters

    def run(self, parameters: Floats) -> Run:
        """Simulate the record."""
        signals = self.record.signals.copy()
        kernels.simulate(self._plant(parameters), signals, self.record.free)
        errors = self.record.signals[0] - signals[0]
        rss = np.add.reduceat(errors * errors, self.record.edges[:-1])
        return Run(parameters, signals, errors, rss)

    def linearise(self, run: Run, trials: Floats | None = None) -> Normal:
        """Return the normal equations at a run.

        `trials` are further units, on all the terms. Their weights, at zero, then come first.
        """
        plant, (floor, ceiling) = self._plant(run.parameters), self.record.limits
        live = self.record.free & (floor < run.signals[0]) & (run.signals[0] < ceiling)
        parameters = np.concatenate(
            [np.zeros(0 if trials is None else len(trials)), run.parameters]
        )
        count, depth = len(parameters), max(self.lags.by_signal[0], default=0)
        normal = Normal(np.zeros((STRETCHES, count, count)), np.zeros((STRETCHES, count)))
        earlier = np.zeros((depth, count))
        for start, stop, parts in self.record.blocks:
            direct = np.empty((count, stop - start), dtype=np.float32)
            jacobian(self._rows(run, start, stop, trials), 0, parameters, direct)
            total = np.empty((depth + stop - start, count))
            total[:depth] = earlier
            kernels.propagate(plant, direct, live[start:stop], total)
            earlier, block = total[stop - start :], total[depth:]
            for stretch, rows in parts:
                normal.matrices[stretch] += block[rows].T @ block[rows]
                normal.pulls[stretch] += run.errors[start:stop][rows] @ block[rows]
        return normal

    def _rows(self, run: Run, start: int, stop: int, trials: Floats | None) -> Rows:
        design = self.lags.design(run.signals, start, stop)
        x, ones = design[1 + self._seen], design[0]
        if trials is not None:
            design = np.concatenate([activations(design[1:], trials), design])
        return Rows(x, design, run.signals[0, start:stop], ones)

    def _plant(self, parameters: Floats) -> kernels.Plant:
        units = parameters[self._terms :].reshape(-1, 1 + 2 * len(self._seen))
        linear = parameters[: self._terms]
        return kernels.Plant(self.lags.array, self._seen, linear, units, *self.record.limits)
