"""How a model does on recordings: its runs, its errors, and what they still correlate with."""

from collections.abc import Sequence

import numpy as np

from leanfit.core.arrays import Bools, Floats
from leanfit.narx.models import Model
from leanfit.narx.models.recordings import Recording


def simulated(model: Model, recordings: Sequence[Recording]) -> Floats:
    """Return each recording's free run from its own start values, joined, as (samples, outputs)."""
    memory = model.memory
    runs = (model.simulate(u, y[:memory]) if len(y) > memory else y for u, y in recordings)
    return np.vstack([run.reshape(-1, model.outputs) for run in runs])


def computed(model: Model, recordings: Sequence[Recording]) -> Bools:
    """Return which of the joined samples the model computes: all but the start values."""
    mask = np.concatenate([np.arange(len(y)) >= model.memory for _, y in recordings])
    if not mask.any():
        raise ValueError(
            f"Too few samples: the model looks {model.memory} back, and no recording is longer."
        )
    return mask


def joined(recordings: Sequence[Recording]) -> Recording:
    """Return the recordings end to end."""
    return Recording(*map(np.vstack, zip(*recordings, strict=True)))


def errors(model: Model, recordings: Sequence[Recording]) -> tuple[Floats, Floats]:
    """Return the free-run and the one-step errors at the computed samples, a column per output."""
    mask, measured = computed(model, recordings), joined(recordings).y
    ahead = (model.predict(u, y) if len(y) > model.memory else y for u, y in recordings)
    predicted = np.vstack([values.reshape(-1, model.outputs) for values in ahead])
    return (measured - simulated(model, recordings))[mask], (measured - predicted)[mask]


def correlations(first: Floats, second: Floats, lags: int) -> Floats:
    """Return the correlation of ``first[t]`` with ``second[t − k]``, for k from 0 to `lags`."""
    first, second = first - first.mean(), second - second.mean()
    products = np.array([first[k:] @ second[: len(second) - k] for k in range(lags + 1)])
    return products / (np.linalg.norm(first) * np.linalg.norm(second) or 1.0)


def rms(values: Floats) -> float:
    """Return the root mean square."""
    return float(np.sqrt(np.mean(values**2)))
