"""The free run and its sensitivities, compiled. Parameters are as in `leanfit.rbf.units`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leanfit.compiled.jit import helper, inlined, kernel, reduction
from leanfit.compiled.vectors import add, copy
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.rbf.units import StandardRows, gaussian, jacobian

_BLOCK = 112  # samples held at once; at a power of two their columns would collide in the cache
_STEEPEST = 1e20  # on a chaotic run, sensitivities would grow until they overflowed


class Plant(NamedTuple):
    """All of a model but its parameters: the bias, a coefficient per term, and the units."""

    terms: Ints
    """A row (signal, lag) per lagged value, those of the output first."""
    seen: Ints
    """The terms that the units see."""
    order: int
    """How many terms are the output's."""
    floor: float
    ceiling: float


class Samples(NamedTuple):
    """All of a record but its inputs."""

    measured: Floats
    """The output, with its start values as a run should take them."""
    free: Bools
    """Which outputs a model computes."""
    edges: Ints
    """The bounds of the stretches."""
    signs: Floats
    """A random ±1 for each sample."""


class Run(NamedTuple):
    """A simulation of a record. Kernels change it in place."""

    parameters: Floats
    signals: Floats
    """The record's, with the simulated output in place of the measured one."""
    errors: Floats


class Linearised(NamedTuple):
    """A run's sensitivities S to its parameters, condensed stretch by stretch."""

    sketch: Floats
    """The rows of S, dealt with random signs round (stretches, slots, parameters). Its Gram matrix
    is an unbiased estimate of SᵀS, and exact if each row has a slot of its own."""
    pulls: Floats
    """Sᵀ·errors, which is exact."""

    def gram(self, stretches: int | slice = slice(None)) -> Floats:
        """Return SᵀS, on all the stretches or on one."""
        rows = self.sketch[stretches].reshape(-1, self.sketch.shape[-1])
        return rows.T @ rows


class _Block(NamedTuple):
    """Consecutive steps, each on its own. The last axis of each array runs over them."""

    start: int
    live: Floats
    """1 where the output depends on the parameters, and else 0."""
    direct: NDArray[np.float32]
    """D, by parameter."""
    slopes: Floats
    """a, by lag of the output."""


@kernel
def simulate(plant: Plant, parameters: Floats, signals: Floats, free: Bools) -> None:
    """Replace the output, `signals[0]`, by the model's own at each sample that is `free`."""
    terms, seen, _, floor, ceiling = plant
    first, stride = 1 + len(terms), 1 + 2 * len(seen)
    size = (len(parameters) - first) // stride
    # Each sample waits for the one before, so it is the loops over units that must vectorise.
    units, squares, x = np.empty((stride, size)), np.empty(size), np.empty(len(terms))
    for j in range(size):
        squares[j] = 0.0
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
        for k in range(len(seen) - 1, -1, -1):
            along = x[seen[k]]
            for j in range(size):
                offset = units[1 + k, j] * along - units[1 + len(seen) + k, j]
                squares[j] += offset * offset
        signals[0, t] = min(max(value + _drain(units, squares), floor), ceiling)


@reduction
def _drain(units: Floats, squares: Floats) -> float:
    """Return the units' weighted activations at these squared distances, and zero the latter."""
    total = 0.0
    for j in range(len(squares)):
        total += units[0, j] * gaussian(squares[j])
        squares[j] = 0.0
    return total


@kernel
def differentiate(plant: Plant, samples: Samples, run: Run, out: Linearised) -> None:
    """Add a run's sensitivities S to `out`, by the chain rule through time.

    With a[k] the slope of a step along the output at lag k, and D its derivatives with the lagged
    values held, ``S[t] = D[t] + Σ a[k]·S[t−k]``. It is zero at measured or saturated outputs.
    """
    count, terms = len(run.parameters), plant.terms
    x, linear = np.zeros((len(plant.seen), _BLOCK)), np.zeros((1 + len(terms), _BLOCK))
    direct, slopes = np.empty((count, _BLOCK), np.float32), np.zeros((plant.order, _BLOCK))
    live, ring = np.zeros(_BLOCK), np.zeros((1 + depth(plant), count))
    rows = StandardRows(x, linear, live, live)
    first: Any = np.intp(0)  # for a literal 0, numba would compile `jacobian` again
    for start in range(samples.edges[0], len(samples.free), _BLOCK):
        _gather(plant, samples.free, run.signals, start, rows)
        jacobian(rows, first, run.parameters, direct)
        _feedback(plant, run.parameters, direct, slopes)
        _propagate(terms, samples, run.errors, _Block(start, live, direct, slopes), ring, out)


@helper
def depth(plant: Plant) -> int:
    """Return the output's longest lag."""
    return plant.terms[plant.order - 1, 1] if plant.order else 0


@helper
def _gather(plant: Plant, free: Bools, signals: Floats, start: int, out: StandardRows) -> None:
    """Fill `out` with the steps from `start` on, weighing 0 those that no parameter moves."""
    count, output = min(_BLOCK, len(free) - start), signals[0, start:]
    for i in range(count):
        out.linear[0, i] = 1.0
        out.weights[i] = free[start:][i] & (plant.floor < output[i]) & (output[i] < plant.ceiling)
    for k in range(len(plant.terms)):
        copy(out.linear[1 + k, :count], signals[plant.terms[k, 0], start - plant.terms[k, 1] :])
    for k in range(len(plant.seen)):
        copy(out.x[k], out.linear[1 + plant.seen[k]])


@helper
def _feedback(plant: Plant, parameters: Floats, direct: NDArray[np.float32], out: Floats) -> None:
    """Fill `out` with each step's slope along each lagged output."""
    seen = plant.seen
    for k in range(plant.order):
        for i in range(_BLOCK):
            out[k, i] = parameters[1 + k]
    for k in range(len(seen)):
        if seen[k] < plant.order:
            # Moving a lagged value is moving each unit's shift the other way.
            for scale in range(2 + len(plant.terms) + k, len(parameters), 1 + 2 * len(seen)):
                add(out[seen[k]], -parameters[scale], direct[scale + len(seen)])


@helper
def _propagate(
    terms: Ints, samples: Samples, errors: Floats, block: _Block, ring: Floats, out: Linearised
) -> None:
    """Add a block's rows of S to `out`. The latest rows are kept in `ring`."""
    start, live, direct, slopes = block
    stretch, now, slot = 0, start % len(ring), start % out.sketch.shape[1]
    for i in range(min(_BLOCK, len(errors) - start)):
        t, row = start + i, ring[now]
        while t >= samples.edges[stretch + 1]:
            stretch += 1
        for p in range(len(row)):
            row[p] = direct[p, i]
        if live[i]:
            for k in range(len(slopes) - 1, -1, -1):
                past, slope = ring[now - terms[k, 1]], slopes[k, i]
                for p in range(len(row)):
                    row[p] += slope * past[p]
            _deal(row, samples.signs[t], out.sketch[stretch, slot], errors[t], out.pulls[stretch])
        slot = slot + 1 if slot + 1 < out.sketch.shape[1] else 0
        now = now + 1 if now + 1 < len(ring) else 0


@inlined
def _deal(row: Floats, sign: float, slot: Floats, error: float, pull: Floats) -> None:
    for p in range(len(row)):
        row[p] = value = min(max(row[p], -_STEEPEST), _STEEPEST)
        slot[p] += sign * value
        pull[p] += error * value
