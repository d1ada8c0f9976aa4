"""The sensitivities of a state-space model's free run, compiled."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled import lanes
from leanfit.compiled.jit import allocating, helper, inlined, large_kernel
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats, Ints
from leanfit.narx.models.statespace_kernels import System, combine, tanh
from leanfit.narx.solver.candidate import STEEPEST

_BLOCK = 48  # samples whose units are evaluated at once


class UnitValues(NamedTuple):
    """What the units compute, with a column for each sample of a block."""

    alongs: Floats
    """The combination that each channel reads."""
    values: Floats
    """Each unit's sigmoid."""
    slopes: Floats
    """The slope of each channel's value along its combination."""


@large_kernel
def differentiate(
    system: System,
    regressors: Floats,
    clock: Ints,
    features: Floats,
    carried: Floats,
    rows: Floats,
) -> None:
    """Fill `rows` with the outputs' sensitivities, by the chain rule through time.

    The parameters are the matrix, the directions, the units, and the map from `features` to the
    first states of each run that begins here. `carried` holds the states' own sensitivities, from
    one call to the next.
    """
    (states, count), (height, width) = carried.shape, system.matrix.shape
    channels, units, run = len(system.directions), _units_for(system), 0
    inner = lanes.workspace(channels, count, rows)
    work = lanes.workspace(channels + height, 1, rows)
    # Read at an offset, this gives the derivatives of any one row of the matrix's product.
    padded = np.zeros(2 * count + width)
    for t in range(len(clock)):
        if t % _BLOCK == 0:
            _evaluate_units(system, regressors[t : t + _BLOCK], units)
        if clock[t] == 0:
            _restart(system, features[run], carried)
            run += 1
        copy(padded[count:], regressors[t])
        _differentiate_channels(system, regressors[t], units, t % _BLOCK, inner)
        for p in range(0, count, lanes.width(rows)):
            for c in range(channels):
                along = combine(system.directions[c], carried, p, lanes.full(rows, 0.0))
                value = lanes.load(inner[c], p) + units.slopes[c, t % _BLOCK] * along
                lanes.store(work[c], 0, value)
            for i in range(height):
                row = lanes.load(padded, count + p - i * width)
                row = combine(system.matrix[i], carried, p, row)
                row = combine(system.matrix[i, width - channels :], work[:channels], 0, row)
                lanes.store(work[channels + i], 0, lanes.clip(row, -STEEPEST, STEEPEST))
            for i in range(states):
                lanes.store(carried[i], p, lanes.load(work[channels + i], 0))
            for i in range(height - states):
                live = clock[t] >= 0 and not _is_saturated(system, i, states, regressors[t])
                lanes.store(rows[t, i], p, 1.0 * live * lanes.load(work[channels + states + i], 0))


@allocating
def _units_for(system: System) -> UnitValues:
    channels = len(system.directions)
    space = lanes.workspace(2 * channels + len(system.units), _BLOCK, system.units)
    return UnitValues(space[:channels], space[2 * channels :], space[channels : 2 * channels])


@inlined
def _is_saturated(system: System, output: int, states: int, regressors: Floats) -> bool:
    floor, ceiling, value = system.limits[output, 0], system.limits[output, 1], 0.0
    for k in range(len(regressors) if floor > -np.inf or ceiling < np.inf else 0):
        value += system.matrix[states + output, k] * regressors[k]
    return not floor < value < ceiling


@helper
def _restart(system: System, features: Floats, carried: Floats) -> None:
    first = system.matrix.size + system.directions.size + system.units.size
    for i in range(len(carried)):
        for p in range(carried.shape[1]):
            carried[i, p] = 0.0
        copy(carried[i, first + i * len(features) :], features)


@helper
def _evaluate_units(system: System, regressors: Floats, out: UnitValues) -> None:
    alongs, values, slopes = out
    for c in range(len(alongs)):
        for t in range(len(regressors)):
            along = 0.0
            for k in range(system.directions.shape[1]):
                along += system.directions[c, k] * regressors[t, k]
            alongs[c, t], slopes[c, t] = along, 0.0
    for j in range(len(values)):
        weight, scale, shift = system.units[j, 0], system.units[j, 1], system.units[j, 2]
        c = system.channels[j]
        for t in range(0, len(regressors), lanes.width(values)):
            value = tanh(scale * lanes.load(alongs[c], t) + shift)
            lanes.store(values[j], t, value)
            slope = weight * scale * (1.0 - value * value)
            lanes.store(slopes[c], t, lanes.load(slopes[c], t) + slope)


@inlined
def _differentiate_channels(
    system: System, regressors: Floats, units: UnitValues, t: int, out: Floats
) -> None:
    """Set each channel's derivatives by its own direction and units, with the states held."""
    alongs, values, slopes = units
    first, length = system.matrix.size, system.directions.shape[1]
    for c in range(len(out)):
        for k in range(length):
            out[c, first + c * length + k] = slopes[c, t] * regressors[k]
    for j in range(len(values)):
        c, at = system.channels[j], first + system.directions.size + 3 * j
        slope = system.units[j, 0] * (1 - values[j, t] * values[j, t])
        out[c, at], out[c, at + 1], out[c, at + 2] = values[j, t], slope * alongs[c, t], slope
