"""The free run and its sensitivities, compiled. Units are laid out as in `leanfit.rbf.kernels`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leanfit.arrays import Bools, Floats, Ints
from leanfit.jit import kernel
from leanfit.narx.model import DynamicModel
from leanfit.rbf.kernels import bell
from leanfit.rbf.model import IGNORED

_STEEPEST = 1e20  # on a chaotic run, sensitivities would grow until they overflowed


class Plant(NamedTuple):
    """A model as the kernels take it."""

    terms: Ints
    """A row (signal, lag) per lagged value, those of the output first."""
    seen: Ints
    """The terms that the units see."""
    linear: Floats
    """The bias, then a coefficient per term."""
    units: Floats
    floor: float
    ceiling: float

    @classmethod
    def of(cls, model: DynamicModel) -> "Plant":
        network = model.network
        seen = np.flatnonzero((network.widths < IGNORED).any(axis=0))
        scales = 1 / network.widths[:, seen]
        units = np.column_stack([network.weights, scales, scales * network.centers[:, seen]])
        linear = np.concatenate([[network.bias], model.linear])
        return cls(model.lags.array, seen, linear, np.ascontiguousarray(units), *model.limits)


@kernel
def simulate(plant: Plant, signals: Floats, free: Bools) -> None:
    """Replace the output, `signals[0]`, by the model's own at each sample that is `free`."""
    terms, seen, linear, units, floor, ceiling = plant
    x = np.empty(len(terms))
    for t in range(len(free)):
        if not free[t]:
            continue
        value = linear[0]
        # Backwards, so that only the last operations wait for the output just computed.
        for k in range(len(terms) - 1, -1, -1):
            x[k] = signals[terms[k, 0], t - terms[k, 1]]
            value += linear[1 + k] * x[k]
        for j in range(len(units)):
            square = 0.0
            for k in range(len(seen) - 1, -1, -1):
                offset = units[j, 1 + k] * x[seen[k]] - units[j, 1 + len(seen) + k]
                square += offset * offset
            value += units[j, 0] * bell(square)
        signals[0, t] = min(max(value, floor), ceiling)


@kernel
def propagate(plant: Plant, direct: NDArray[np.float32], live: Bools, out: Floats) -> None:
    """Turn a step's derivatives into those of the free run, by the chain rule through time.

    With a[k] the slope of a step along the output at lag k, ``S[t] = direct[t] + Σ a[k]·S[t−k]``.

    Parameters
    ----------
    direct : ndarray of shape (parameters, rows)
        Derivatives with the lagged values held. It may begin with extra linear terms.
    live : ndarray of shape (rows,)
        False where the output is measured or saturated, and so depends on no parameter.
    out : ndarray of shape (earlier + rows, parameters)
        Its first rows hold the sensitivities of the samples just before these.
    """
    terms, seen, linear, units = plant.terms, plant.seen, plant.linear, plant.units
    earlier, stride = len(out) - len(live), units.shape[1]
    shifts = len(direct) - units.size + 1 + len(seen)
    slopes = np.empty(len(terms))
    for i in range(len(live)):
        row = out[earlier + i]
        for p in range(len(direct)):
            row[p] = direct[p, i] * live[i]
        if not live[i]:
            continue
        for k in range(len(terms)):
            slopes[k] = linear[1 + k]
        for k in range(len(seen)):
            if terms[seen[k], 0] == 0:
                # Moving a lagged value is moving each unit's shift the other way.
                for j in range(len(units)):
                    slopes[seen[k]] -= units[j, 1 + k] * row[shifts + j * stride + k]
        for k in range(len(terms)):
            if terms[k, 0] == 0:
                past, slope = out[earlier + i - terms[k, 1]], slopes[k]
                for p in range(len(direct)):
                    row[p] = min(max(row[p] + slope * past[p], -_STEEPEST), _STEEPEST)


@kernel
def is_stable(lags: Ints, coefficients: Floats) -> bool:
    """Say whether ``y[t] = Σ coefficients[k]·y[t − lags[k]]`` decays, by the Schur–Cohn test."""
    order = lags[-1] if len(lags) else 0
    a = np.empty(order + 1)
    for i in range(order + 1):
        a[i] = 0.0
    for k in range(len(lags)):
        a[lags[k]] = -coefficients[k]
    for m in range(order, 0, -1):
        reflection = a[m]
        if not abs(reflection) < 1.0:
            return False
        for i in range(1, m // 2 + 1):
            low, high, shrink = a[i], a[m - i], 1 - reflection * reflection
            a[i], a[m - i] = (low - reflection * high) / shrink, (high - reflection * low) / shrink
    return True
