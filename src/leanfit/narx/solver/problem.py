"""A model's prediction error as a penalised least-squares problem in its parameters."""

import numpy as np

from leanfit.compiled import lapack
from leanfit.compiled.jit import helper, kernel
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.narx.data.record import FOLDS, Record
from leanfit.narx.solver import noise
from leanfit.narx.solver.candidate import Candidate, Run
from leanfit.rbf.units import solve

_CHUNK = 2**18  # sensitivities held at once
_BATCH = 128  # rows of one call to BLAS
_TRIES = 8
_LEAST_LOSS = noise.EXACT / 1e4


class RunProblem:
    """A candidate's run on a record, which `step` improves in place.

    A run reads no measured output but its start values, so the samples `held` are held out simply
    by leaving their errors out of the sum.
    """

    variance: float

    def __init__(self, record: Record, candidate: Candidate, held: Bools | None = None) -> None:
        self.record, self.simulator = record, candidate.simulator(record)
        self.damping, self.precisions = min(candidate.damping, 1e-2), candidate.precisions
        self._held = held
        self.run = candidate.run_with(self.simulator)
        self.reweigh()
        # A child's first errors overstate the noise, and would let the prior flatten its units.
        self.variance = min(self.variance, candidate.variance)

    def reweigh(self) -> None:
        """Fit the noise model to the present errors, and weigh the prior against what it leaves.

        Errors that are correlated in time hold less evidence than their number suggests, so their
        variance is multiplied by their correlation time.
        """
        record = self.record
        self.taps = noise.whitening_filter(
            self.run.errors, self.simulator.clock, record.noise_order
        )
        self.residuals = self._whitened(self.run)
        self.correlation_time = noise.correlation_time(self.residuals)
        self.variance = self.correlation_time * self.loss

    @property
    def loss(self) -> float:
        """The mean squared prediction error."""
        squares = np.vdot(self.residuals.T * self.record.scored, self.residuals.T)
        return max(float(squares) / (self.record.rows * self.record.outputs), _LEAST_LOSS)

    @property
    def penalties(self) -> Floats:
        """The ridge on each parameter."""
        return self.variance * self.precisions

    def moments(self) -> Floats:
        """Return [S e]ᵀ[S e], for the prediction errors e and their sensitivities S."""
        if self._held is None:
            return self._moments(np.zeros_like(self.record.folds), 1)[0]
        return self._moments(self._held.astype(np.int64), 2)[0]

    def moments_by_fold(self) -> Floats:
        """Return the same for each fold, and last for the start values."""
        return self._moments(self.record.folds, FOLDS + 1)

    def step(self, moments: Floats, moving: slice = slice(None)) -> float:
        """Take one Levenberg–Marquardt step that keeps the linear part stable. Return its gain.

        Only the parameters in `moving` change.
        """
        start, penalties = self.run.parameters, self.penalties[moving]
        gram = moments[:-1, :-1][moving, moving]
        descent = moments[-1, :-1][moving] - penalties * start[moving]
        before = self._objective(start, self.residuals)
        # The floor damps parameters that have no effect yet.
        scales = gram.diagonal() + 1e-3 * np.sort(gram.diagonal())[len(gram) // 2]
        for _ in range(_TRIES):
            end = self._stable_end(gram, penalties + self.damping * scales, descent, moving)
            run = self.simulator.run(end)
            residuals = self._whitened(run)
            if (gain := before - self._objective(end, residuals)) > 0:
                # Nielsen's rule: the better the promise was kept, the less damping.
                move = (end - start)[moving]
                kept = 2 * gain / max(move @ (descent + self.damping * scales * move), gain) - 1
                self.damping = max(self.damping * max(0.2, 1 - kept**3), 1e-14)
                self.run, self.residuals = run, residuals
                return gain
            self.damping *= 5
        self.damping = min(self.damping, 1e3)
        return 0.0

    def _stable_end(self, gram: Floats, ridge: Floats, descent: Floats, moving: slice) -> Floats:
        """Return the damped minimum; if that is unstable, the one with the slowest poles held."""
        start, move = self.run.parameters, np.zeros(len(self.run.parameters))
        move[moving] = solve(gram, ridge, descent)
        end = start + move
        if self.simulator.stabilised(end) is end:
            return end
        held = self.simulator.pole_directions(start)[:, moving]
        reactions = solve(gram, ridge, held.T)
        move[moving] -= reactions @ solve(held @ reactions, 0.0, held @ move[moving])
        return self.simulator.stabilised(start + move)

    def _objective(self, parameters: Floats, residuals: Floats) -> float:
        counted = residuals if self._held is None else residuals[~self._held]
        return float(np.vdot(counted, counted) + self.penalties @ parameters**2)

    def _whitened(self, run: Run) -> Floats:
        residuals = np.empty_like(run.errors)
        noise.whiten(self.taps, self.simulator.clock, run.errors, residuals)
        return residuals

    def _moments(self, groups: Ints, count: int) -> Floats:
        run, simulator = self.run, self.simulator
        (samples, outputs), columns = run.errors.shape, len(run.parameters) + 1
        history = max(simulator.depth, len(self.taps))
        length = min(max(_CHUNK // (outputs * columns), history), samples)
        rows, out = (
            np.empty((history + length, outputs, columns)),
            np.zeros((count, columns, columns)),
        )
        rows[-history:] = 0.0
        for start in range(0, samples, length):
            span = slice(start, min(start + length, samples))
            rows[:history] = rows[-history:]
            chunk = rows[: history + span.stop - start]
            chunk[history:, :, -1] = run.errors[span]
            simulator.differentiate(run, start, chunk, history)
            _accumulate(self.taps, simulator.clock[span], groups[span], chunk, out)
        return out


@kernel
def _accumulate(taps: Floats, clock: Ints, groups: Ints, rows: Floats, out: Floats) -> None:
    """Filter the last of `rows`, one for each entry of `clock`, and add their products by group."""
    batch, filled, group = np.empty((_BATCH, rows.shape[2])), 0, groups[0]
    first = len(rows) - len(clock)
    for t in range(len(clock)):
        for output in range(rows.shape[1] if clock[t] >= 0 else 0):
            if filled == _BATCH or groups[t] != group:
                _add_products(batch, filled, out[group])
                filled, group = 0, groups[t]
            age = min(clock[t], len(taps) - 1)
            noise.whiten_row(taps, rows, first + t, age, output, batch[filled])
            filled += 1
    _add_products(batch, filled, out[group])
    for group in range(len(out)):
        for i in range(out.shape[1]):
            for j in range(i):
                out[group, j, i] = out[group, i, j]


@helper
def _add_products(rows: Floats, count: int, lower: Floats) -> None:
    size = len(lower)
    lapack.dsyrk((lapack.UPPER, lapack.PLAIN, size, count, 1.0, rows, size, 1.0, lower, size))
