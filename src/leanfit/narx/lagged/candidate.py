"""A lagged model as the solver sees it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.data.record import Record
from leanfit.narx.lagged import kernels
from leanfit.narx.models.lagged_kernels import LagLayout, simulate
from leanfit.narx.models.lags import Lags
from leanfit.narx.solver.candidate import Candidate, Evidence, Run
from leanfit.rbf.units import StandardNetwork, reestimate

_LINEAR_VARIANCE = 1e6


@dataclass(frozen=True)
class LaggedCandidate(Candidate):
    """A network on lagged values, with the bias and all of them as its linear part.

    Its parameters and its prior are those of the network's active part.
    """

    lags: Lags
    network: StandardNetwork

    @property
    def size(self) -> int:
        return self.network.size

    @cached_property
    def parameters(self) -> Floats:
        return self._part.parameters

    @property
    def precisions(self) -> Floats:
        precisions = self._part.penalties(1.0)
        precisions[: len(self.network.linear)] = 1 / _LINEAR_VARIANCE
        return precisions

    @property
    def variance(self) -> float:
        return self.network.noise

    @property
    def parts(self) -> int:
        return self.size + len(self.lags.terms)

    def simulator(self, record: Record) -> "LaggedSimulator":
        seen, order = self.network.active.nonzero()[0], len(self.lags.by_signal[0])
        return LaggedSimulator(record, LagLayout(self.lags.array, seen, order, *record.limits[0]))

    def with_parameters(self, parameters: Floats) -> Self:
        part = self._part.with_parameters(parameters, rss=np.inf)
        return replace(self, network=self.network.with_active_part(part))

    def refitted(self, record: Record, parameters: Floats, evidence: Evidence) -> Self:
        (gram, rss, time), part = evidence, self._part.with_parameters(parameters)
        part = reestimate(part, gram, rss, record.rows, record.typical_step, time)
        return replace(self, network=self.network.with_active_part(part))

    @cached_property
    def _part(self) -> StandardNetwork:
        return self.network.active_part


class LaggedSimulator:
    """A `Simulator` whose trajectory is the record's signals, with the output simulated."""

    def __init__(self, record: Record, layout: LagLayout) -> None:
        self.record, self.layout, self.clock = record, layout, record.ages - record.reach
        self.depth = int(layout.terms[layout.order - 1, 1]) if layout.order else 0
        self._poles = slice(1, 1 + layout.order)
        # A run begins as soon as it can, so that the noise in its start values has faded by the
        # first scored sample. Smoothed start values are better taken late, from a wide window.
        self._free = record.ages >= (
            record.reach if record.is_smoothed else layout.terms[:, 1].max()
        )
        self._signals = record.signals.copy()
        self._signals[0] = np.where(record.scored, record.signals[0], record.smooth[0])

    def run(self, parameters: Floats) -> Run:
        signals = self._signals.copy()
        simulate(self.layout, parameters, signals, self._free)
        errors = (self._signals[0] - signals[0]) * self.record.scored
        return Run(parameters, signals, errors.reshape(-1, 1))

    def differentiate(self, run: Run, start: int, rows: Floats, first: int) -> None:
        kernels.differentiate(
            self.layout, run.parameters, run.trajectory, self._free, start, rows, first
        )

    def stabilised(self, parameters: Floats) -> Floats:
        shrink = 1e-6
        while not kernels.is_stable(self.layout, parameters):
            parameters = np.nan_to_num(parameters)
            parameters[self._poles] *= np.exp(-shrink * self.layout.terms[: self.layout.order, 1])
            shrink *= 8
        return parameters

    def pole_directions(self, parameters: Floats) -> Floats:
        return np.eye(self.layout.order, len(parameters), 1)
