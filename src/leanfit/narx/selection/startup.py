"""How well a model starts from a few measured values, as it must in use.

A fit chooses the first states of its runs with hindsight, or smooths their start values. A model
that needs such help would disappoint, so the finalists are also started afresh at several places.
"""

from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.narx.data.record import FOLDS
from leanfit.narx.models import Model, StateSpaceModel
from leanfit.narx.models.recordings import Recording
from leanfit.narx.models.statespace_kernels import observe, regressors_for, simulate

_TUNING_SAMPLES = 1000
_STATE_NOISES = 10.0 ** np.arange(-13, 0, 2)
_OUTPUT_SHARES = (1.0, 0.01)  # of the free run's error, that may be the sensor's own noise
_AS_GOOD = 1.1


def restarted_errors(model: Model, recording: Recording, span: int) -> tuple[Floats, Ints]:
    """Return the errors of free runs from several starts, and their samples, as (starts, span)."""
    (u, y), memory, firsts = recording, model.memory, _firsts(model, recording, span)
    runs = [model.simulate(u[t : t + memory + span], y[t : t + memory])[memory:] for t in firsts]
    times = firsts[:, None] + memory + np.arange(span)
    return y[times] - np.reshape(runs, (FOLDS, span, -1)), times


def with_tuned_filter(model: StateSpaceModel, recording: Recording, span: int) -> StateSpaceModel:
    """Return the model with the best Kalman filter of a small grid.

    Of those that start runs of `span` samples about as well as any, it best predicts a step ahead.
    """
    states, squares = np.ones(model.states), model.variances[model.states :]
    grid = [np.append(q * states, r * squares) for r in _OUTPUT_SHARES for q in _STATE_NOISES]

    def costs(first: int, measured: int, length: int) -> Floats:
        u, y = (part[first : first + length] for part in recording)
        errors = _filtered_runs(model, grid, u, y[:measured])[:, model.memory :] - y[model.memory :]
        return np.nan_to_num(np.sum(errors**2 / squares, axis=(1, 2)), nan=np.inf)

    firsts = _firsts(model, recording, span)
    starting = np.sum([costs(first, model.memory, model.memory + span) for first in firsts], axis=0)
    grid = [grid[k] for k in np.flatnonzero(starting <= _AS_GOOD * starting.min())]
    length = min(_TUNING_SAMPLES + model.memory, len(recording.y))
    return replace(model, variances=grid[np.argmin(costs(0, length, length))])


def _firsts(model: Model, recording: Recording, span: int) -> Ints:
    return np.linspace(0, len(recording.y) - model.memory - span, FOLDS).astype(int)


def _filtered_runs(model: StateSpaceModel, grid: list[Floats], u: Floats, y: Floats) -> Floats:
    """Return a run for each filter's variances: one step ahead while `y` lasts, and then free."""
    system, first, runs = (
        model.system(),
        model.lags.memory,
        np.zeros((len(grid), len(u), y.shape[1])),
    )
    inputs = np.vstack([u - model.origins, np.zeros(model.inputs)]).T
    regressors = regressors_for(model.lags, inputs, model.states, len(model.directions))
    measured, clock = y[first:].copy(), np.arange(len(u)) - first
    clock[first : len(y) + 1] = 0
    for variances, run in zip(grid, runs, strict=True):
        observe(system, variances, measured, regressors[first:])
        simulate(
            system, clock, regressors[first : len(y) + 1, : model.states].copy(), regressors, run
        )
    return runs
