"""A state-space model as the solver sees it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg.lapack import dgeev

from leanfit.compiled import lanes
from leanfit.core.arrays import Floats, Ints
from leanfit.narx.data.record import FOLDS, Record
from leanfit.narx.hidden.kernels import differentiate
from leanfit.narx.models.lags import Lags
from leanfit.narx.models.statespace_kernels import System, regressors_for, simulate
from leanfit.narx.solver.candidate import Candidate, Evidence, Run

# Prior variances. Signals and states have variance 1, so these only rule out the absurd.
_MATRIX_VARIANCE, _DIRECTION_VARIANCE, _UNIT_VARIANCE = 4.0**2, 2.0**2, 5.0**2
_FILTER = 5  # the parts that its Kalman filter counts as, so that a tie goes to a lagged model
_SLOWEST = 1 - 1e-9  # the largest modulus of a pole


@dataclass(frozen=True)
class StateSpaceCandidate(Candidate):
    """A state-space model, with the first states of its runs on one record.

    `matrix`, `directions`, `units` and `channels` are as in `System`.
    """

    lags: Lags
    """Those of the inputs; the outputs have none."""
    matrix: Floats
    directions: Floats
    units: Floats
    channels: Ints
    starts: Floats
    """From `start_features` to a run's first states, as (states, features)."""
    noise: float = np.inf

    @property
    def size(self) -> int:
        return len(self.units)

    @property
    def states(self) -> int:
        """The number of states."""
        return len(self.starts)

    @cached_property
    def parameters(self) -> Floats:
        return np.concatenate([part.ravel() for part in self._parts])

    @property
    def precisions(self) -> Floats:
        variances = np.array(
            [_MATRIX_VARIANCE, _DIRECTION_VARIANCE, _UNIT_VARIANCE, _MATRIX_VARIANCE]
        )
        return np.repeat(1 / variances, [part.size for part in self._parts])

    @property
    def variance(self) -> float:
        return self.noise

    @property
    def parts(self) -> int:
        return self.size + self.states + len(self.lags.terms) + _FILTER

    def simulator(self, record: Record) -> "StateSpaceSimulator":
        return StateSpaceSimulator(record, self)

    def refitted(self, record: Record, parameters: Floats, evidence: Evidence) -> Self:
        noise = evidence.correlation_time * evidence.rss / (record.rows * record.outputs)
        return replace(self.with_parameters(parameters), noise=noise)

    def with_parameters(self, parameters: Floats) -> Self:
        matrix, directions, units, starts = self.split(parameters)
        return replace(self, matrix=matrix, directions=directions, units=units, starts=starts)

    def split(self, parameters: Floats) -> list[Floats]:
        """Return views of a flat vector as the matrix, the directions, the units and the starts."""
        parts, end = [], 0
        for part in self._parts:
            parts.append(parameters[end : (end := end + part.size)].reshape(part.shape))
        return parts

    @property
    def _parts(self) -> tuple[Floats, ...]:
        return self.matrix, self.directions, self.units, self.starts


def least_complexity(states: int, inputs: int, units: int) -> tuple[int, int]:
    """Return the parts and the freedom of the plainest such model of one output."""
    return units + states + inputs + _FILTER, (states + 1) * (inputs + 1) + states + 3 * units


def start_features(record: Record, lags: Lags) -> Floats:
    """Return a row for each run, of which its first states are a linear function.

    A few runs each get first states of their own. Many share a map from the principal components
    of their start values, so that the parameters do not grow with the number of recordings.
    """
    firsts = np.flatnonzero(record.ages == lags.memory)
    if len(firsts) <= FOLDS:
        return np.eye(len(firsts))
    times = np.minimum(firsts[:, None] + np.arange(4), len(record.ages) - 1)
    windows = np.hstack([np.ones((len(firsts), 1)), *record.signals[:, times]])
    components = np.linalg.svd(windows, full_matrices=False)[0][:, : 2 * FOLDS]
    return np.ascontiguousarray(components * np.sqrt(len(firsts) / FOLDS))


class StateSpaceSimulator:
    """A `Simulator` whose trajectory is each sample's regressors."""

    depth = 0

    def __init__(self, record: Record, candidate: StateSpaceCandidate) -> None:
        self.record, self.candidate = record, candidate
        states, lags = candidate.states, candidate.lags
        self.clock, self._features = record.ages - lags.memory, start_features(record, lags)
        self._regressors = regressors_for(lags, record.signals, states, len(candidate.directions))
        self._measured = np.ascontiguousarray(record.signals[: record.outputs].T)
        self._carried = lanes.zeros(states, len(candidate.parameters), candidate.matrix)

    def run(self, parameters: Floats) -> Run:
        (system, starts), regressors = self._system(parameters), self._regressors.copy()
        simulated = self._measured.copy()
        simulate(system, self.clock, self._features @ starts.T, regressors, simulated)
        return Run(parameters, regressors, self._measured - simulated)

    def differentiate(self, run: Run, start: int, rows: Floats, first: int) -> None:
        span, begun = slice(start, start + len(rows) - first), np.sum(self.clock[:start] == 0)
        system, features = self._system(run.parameters)[0], self._features[begun:]
        differentiate(
            system, run.trajectory[span], self.clock[span], features, self._carried, rows[first:]
        )

    def stabilised(self, parameters: Floats) -> Floats:
        real, imaginary, *_ = dgeev(self._transition(parameters), compute_vl=0, compute_vr=0)
        if np.hypot(real, imaginary).max() <= _SLOWEST:
            return parameters
        parameters = np.nan_to_num(parameters)
        transition = self._transition(parameters)
        poles, modes = np.linalg.eig(transition)
        poles *= _SLOWEST**2 / np.maximum(abs(poles), _SLOWEST**2)
        transition[:] = (modes * poles @ np.linalg.pinv(modes)).real
        # Where poles coincide, their modes are too ill-conditioned for that to be exact.
        transition *= _SLOWEST / max(abs(np.linalg.eigvals(transition)).max(), _SLOWEST)
        return parameters

    def pole_directions(self, parameters: Floats) -> Floats:
        poles, modes = np.linalg.eig(self._transition(parameters))
        slowest, direction = np.argmax(abs(poles)), np.zeros(len(parameters))
        slopes = np.outer(np.linalg.pinv(modes)[slowest], modes[:, slowest])
        self._transition(direction)[:] = (slopes * poles[slowest].conjugate()).real
        return direction[None]

    def _transition(self, parameters: Floats) -> Floats:
        states, matrix = self.candidate.states, self.candidate.matrix
        return parameters[: matrix.size].reshape(matrix.shape)[:states, :states]

    def _system(self, parameters: Floats) -> tuple[System, Floats]:
        matrix, directions, units, starts = self.candidate.split(parameters)
        return System(
            matrix, directions, units, self.candidate.channels, self.record.limits
        ), starts
