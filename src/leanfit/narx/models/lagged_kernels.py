"""A lagged model's free run, compiled. Parameters are as in `leanfit.rbf.units`."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled import lanes
from leanfit.compiled.jit import large_kernel
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.rbf.units import gaussian


class LagLayout(NamedTuple):
    """All of a model but its parameters: the bias, a coefficient per term, and the units."""

    terms: Ints
    """A row (signal, lag) per lagged value, those of the output first."""
    seen: Ints
    """The terms that the units see."""
    order: int
    """How many terms are the output's."""
    floor: float
    ceiling: float


@large_kernel
def simulate(layout: LagLayout, parameters: Floats, signals: Floats, free: Bools) -> None:
    """Replace the output, `signals[0]`, by the model's own at each sample that is `free`."""
    terms, seen, _, floor, ceiling = layout
    first, stride = 1 + len(terms), 1 + 2 * len(seen)
    size = (len(parameters) - first) // stride
    # Each sample waits for the one before, so it is the units that fill the lanes.
    units, x = lanes.workspace(stride, size, parameters), np.empty(len(terms))
    for j in range(size):
        for k in range(stride):
            units[k, j] = parameters[first + j * stride + k]
    for t in range(len(free)):
        if not free[t]:
            continue
        value = parameters[0]
        # Backwards, so that only the last operations wait for the output just computed.
        for k in range(len(terms) - 1, -1, -1):
            x[k] = signals[terms[k, 0], t - terms[k, 1]]
            value += parameters[1 + k] * x[k]
        for j in range(0, size, lanes.width(units)):
            squares = lanes.full(units, 0.0)
            for k in range(len(seen) - 1, -1, -1):
                scales, shifts = lanes.load(units[1 + k], j), lanes.load(units[k - len(seen)], j)
                offsets = scales * x[seen[k]] - shifts
                squares += offsets * offsets
            value += lanes.total(lanes.load(units[0], j) * gaussian(squares))
        signals[0, t] = min(max(value, floor), ceiling)
