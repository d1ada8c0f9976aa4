"""A model's prediction error as a penalised least-squares problem in its parameters."""

from copy import copy as shallow_copy
from functools import cached_property

import numpy as np

from leanfit.compiled import lanes
from leanfit.compiled.jit import helper, large_kernel
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.narx.data.record import FOLDS, Record
from leanfit.narx.solver import noise
from leanfit.narx.solver.candidate import Candidate, Run
from leanfit.rbf.units import mirror, solve

_CHUNK = 2**16  # sensitivities held at once
_BATCH, _TILE = 64, 4  # the rows that are multiplied at once, and the columns
_TRIES = 8
_LEAST_LOSS = noise.EXACT / 1e4


class RunProblem:
    """A candidate's run on a record, which `step` improves in place."""

    variance: float
    loss: float
    """The mean squared prediction error when it was last reweighed."""
    _held: Bools | None = None

    def __init__(self, record: Record, candidate: Candidate) -> None:
        self.record, self.simulator = record, candidate.simulator(record)
        self.damping, self.precisions = min(candidate.damping, 1e-2), candidate.precisions
        self.run = candidate.run_with(self.simulator)
        self.reweigh()
        # A child's first errors overstate the noise, and would let the prior flatten its units.
        self.variance = min(self.variance, candidate.variance)

    def without(self, held: Bools) -> "RunProblem":
        """Return a copy that holds these samples out.

        A run reads no measured output but its start values, so their errors just leave the sum.
        """
        problem = shallow_copy(self)
        problem._held = held
        return problem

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
        squares = float(np.vdot(self.residuals.T * record.scored, self.residuals.T))
        self.loss = max(squares / (record.rows * record.outputs), _LEAST_LOSS)
        self.variance = self.correlation_time * self.loss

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
        scales = gram.diagonal() + 1e-3 * gram.trace() / len(gram)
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
        counted = residuals if self._held is None else residuals * ~self._held[:, None]
        return float(np.vdot(counted, counted) + self.penalties @ parameters**2)

    def _whitened(self, run: Run) -> Floats:
        if self.taps.size == 1:
            return run.errors
        residuals = np.empty_like(run.errors)
        noise.whiten(self.taps, self.simulator.clock, run.errors, residuals)
        return residuals

    def _moments(self, groups: Ints, count: int) -> Floats:
        run, simulator, rows = self.run, self.simulator, self._rows
        history, columns = self._history, len(run.parameters) + 1
        out, length = np.empty((count, columns, columns)), len(rows) - history
        sums = lanes.zeros(count * (columns + _TILE), columns, rows).reshape(
            count, columns + _TILE, -1
        )
        for start in range(0, len(groups), length):
            span = slice(start, min(start + length, len(groups)))
            rows[:history] = rows[-history:] if start else 0.0
            chunk = rows[: history + span.stop - start]
            simulator.differentiate(run, start, chunk, history)
            chunk[history:, :, columns - 1] = run.errors[span]
            finished = out if span.stop == len(groups) else out[:0]
            _accumulate(self.taps, simulator.clock[span], groups[span], chunk, sums, finished)
        return out

    @property
    def _history(self) -> int:
        """The earlier rows of sensitivities that the simulator or the noise model may read."""
        return max(self.simulator.depth, self.record.noise_order, 1)

    @cached_property
    def _rows(self) -> Floats:
        """The workspace for a chunk of sensitivities, after its history."""
        (samples, outputs), columns = self.run.errors.shape, len(self.run.parameters) + 1
        length = min(max(_CHUNK // (outputs * columns), self._history), samples) + self._history
        return lanes.zeros(length * outputs, columns, self.taps).reshape(length, outputs, -1)


@large_kernel
def _accumulate(
    taps: Floats, clock: Ints, groups: Ints, rows: Floats, sums: Floats, out: Floats
) -> None:
    """Filter the last of `rows`, one for each entry of `clock`, and add their products by group.

    `sums` holds the lower triangles from one call to the next, and
    the last call fills `out` with the whole matrices.
    """
    batch, filled, group = lanes.workspace(_BATCH, rows.shape[2], rows), 0, groups[0]
    first, size = len(rows) - len(clock), out.shape[1]
    for t in range(len(clock)):
        for output in range(rows.shape[1] if clock[t] >= 0 else 0):
            if filled == _BATCH or groups[t] != group:
                _add_products(batch[:filled], size, sums[group])
                filled, group = 0, groups[t]
            age = min(clock[t], len(taps) - 1)
            noise.whiten_row(taps, rows, first + t, age, output, batch[filled])
            filled += 1
    _add_products(batch[:filled], size, sums[group])
    for group in range(len(out)):
        for i in range(size):
            copy(out[group, i], sums[group, i])
        mirror(out[group])


@helper
def _add_products(rows: Floats, size: int, lower: Floats) -> None:
    """Add the columns' products to a lower triangle, `_TILE` of its rows at a time."""
    for i in range(0, size, _TILE):
        for j in range(0, i + _TILE, lanes.width(rows)):
            a, b = lanes.load(lower[i], j), lanes.load(lower[i + 1], j)
            c, d = lanes.load(lower[i + 2], j), lanes.load(lower[i + 3], j)
            for t in range(len(rows)):
                row, x = lanes.load(rows[t], j), rows[t, i:]
                a, b, c, d = a + x[0] * row, b + x[1] * row, c + x[2] * row, d + x[3] * row
            lanes.store(lower[i], j, a)
            lanes.store(lower[i + 1], j, b)
            lanes.store(lower[i + 2], j, c)
            lanes.store(lower[i + 3], j, d)
