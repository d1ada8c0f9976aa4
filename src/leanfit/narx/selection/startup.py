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

_TUNING_SAMPLES = 1000
_STATE_NOISES = 10.0 ** np.arange(-13, 0, 2)
_OUTPUT_SHARES = (1.0, 0.01)  # of the free run's error, that may be the sensor's own noise
_AS_GOOD = 1.1


def restarted_errors(model: Model, recording: Recording, span: int) -> tuple[Floats, Ints]:
    """Return the errors of free runs of `span` samples from several starts, and their samples."""
    (u, y), memory = recording, model.memory
    firsts = np.linspace(0, len(y) - memory - span, FOLDS).astype(int)
    runs = [model.simulate(u[t : t + memory + span], y[t : t + memory])[memory:] for t in firsts]
    times = (firsts[:, None] + memory + np.arange(span)).ravel()
    return y[times] - np.reshape(runs, (len(times), -1)), times


def with_tuned_filter(model: StateSpaceModel, recording: Recording, span: int) -> StateSpaceModel:
    """Return the model with the best Kalman filter of a small grid.

    Of those that start runs of `span` samples about as well as any, it best predicts a step ahead.
    """
    states, squares = np.ones(model.states), model.variances[model.states :]
    u, y = (part[: _TUNING_SAMPLES + model.memory] for part in recording)

    def cost(errors: Floats) -> float:
        return float(np.nan_to_num(np.sum(errors**2 / squares), nan=np.inf))

    grid = (np.append(q * states, r * squares) for r in _OUTPUT_SHARES for q in _STATE_NOISES)
    rivals = [replace(model, variances=variances) for variances in grid]
    costs = np.array([cost(restarted_errors(rival, recording, span)[0]) for rival in rivals])
    good = [rivals[k] for k in np.flatnonzero(costs <= _AS_GOOD * costs.min())]
    return min(good, key=lambda rival: cost(rival.predict(u, y).reshape(y.shape) - y))
