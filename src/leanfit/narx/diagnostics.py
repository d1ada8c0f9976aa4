"""How a model does on recordings: its runs, its errors, and what they still correlate with."""

from collections.abc import Sequence

import numpy as np

from leanfit.core.arrays import Bools, Floats
from leanfit.narx.model import DynamicModel


def simulated(model: DynamicModel, recordings: Sequence[Floats]) -> Floats:
    """Return the free run of each recording from its own start values, joined end to end."""
    runs = [
        model.simulate(each[1:].T, each[0, : model.memory])
        if each.shape[1] > model.memory
        else each[0]
        for each in recordings
    ]
    return np.concatenate(runs)


def computed(model: DynamicModel, recordings: Sequence[Floats]) -> Bools:
    """Return which of the joined samples the model computes: all but the start values."""
    mask = np.concatenate([np.arange(each.shape[1]) >= model.memory for each in recordings])
    if not mask.any():
        raise ValueError(
            f"Too few samples: the model looks {model.memory} back, and no recording is longer."
        )
    return mask


def errors(model: DynamicModel, recordings: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Return the free-run and the one-step errors at the computed samples."""
    mask, joined = computed(model, recordings), np.concatenate(recordings, axis=1)
    # A prediction whose lags cross a join falls on a start value, and is masked.
    ahead = model.predict(joined[1:].T, joined[0])
    return (joined[0] - simulated(model, recordings))[mask], (joined[0] - ahead)[mask]


def correlations(first: Floats, second: Floats, lags: int) -> Floats:
    """Return the correlation of ``first[t]`` with ``second[t − k]``, for k from 0 to `lags`."""
    first, second = first - first.mean(), second - second.mean()
    products = np.array([first[k:] @ second[: len(second) - k] for k in range(lags + 1)])
    return products / (np.linalg.norm(first) * np.linalg.norm(second) or 1.0)


def rms(values: Floats) -> float:
    """Return the root mean square."""
    return float(np.sqrt(np.mean(values**2)))
