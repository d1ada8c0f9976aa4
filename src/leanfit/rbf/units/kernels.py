"""A network's values and derivatives on many rows, compiled.

Here a unit is a row ``[weight, scales..., shifts...]`` whose activation is
``exp(−½ Σₖ (scales[k]·x[k] − shifts[k])²)``. Unlike centres and widths, these stay finite and
smooth as a unit widens into a ridge or a slope. A network's `parameters` are the coefficients of
its linear part followed by its units.

Rows are taken a block at a time, with the row as the innermost index, so that loops vectorise.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leanfit.compiled.jit import helper, inlined, kernel, reduction
from leanfit.compiled.vectors import add, dot
from leanfit.core.arrays import Floats

BLOCK = 256

_REACH = 60.0  # squared widths from a centre, past which an activation (1e-13) counts as zero


class StandardRows(NamedTuple):
    """Standardised training data. The last axis of each array runs over the rows."""

    x: Floats
    """What the units see, as (inputs, rows)."""
    linear: Floats
    """The terms of the linear part, as (terms, rows). The first is all ones: the bias."""
    y: Floats
    weights: Floats


@kernel
def activations(x: Floats, units: Floats, out: Floats) -> None:
    """Fill `out` (size, rows) with the units' activations."""
    for start in range(0, x.shape[1], BLOCK):
        for j in range(len(units)):
            _activate(x, start, units[j], out[j, start : start + BLOCK])


@kernel
def add_units(x: Floats, units: Floats, values: Floats) -> None:
    """Add the units' weighted activations to `values`."""
    activation = np.empty(BLOCK)
    for start in range(0, len(values), BLOCK):
        block = values[start : start + BLOCK]
        for j in range(len(units)):
            _activate(x, start, units[j], activation[: len(block)])
            add(block, units[j, 0], activation)


@kernel
def jacobian(rows: StandardRows, start: int, parameters: Floats, out: NDArray[np.float32]) -> None:
    """Fill `out` (parameters, count) with weighted derivatives at the rows from `start` on."""
    terms, inputs, count = len(rows.linear), len(rows.x), out.shape[1]
    roots, activation = np.empty(count), np.empty(count)
    for i in range(count):
        roots[i] = np.sqrt(rows.weights[start:][i])
    for term in range(terms):
        for i in range(count):
            out[term, i] = roots[i] * rows.linear[term, start:][i]
    for at in range(terms, len(parameters), 2 * inputs + 1):
        unit = parameters[at:]
        _activate(rows.x, start, unit, activation)
        for i in range(count):
            # Single precision is slow on the tiny products of far tails.
            activation[i] = roots[i] * activation[i] if activation[i] > 1e-7 else 0.0
            out[at, i] = activation[i]
        for k in range(inputs):
            x, by_scale, by_shift = rows.x[k, start:], out[at + 1 + k], out[at + 1 + inputs + k]
            weight, scale, shift = unit[0], unit[1 + k], unit[1 + inputs + k]
            for i in range(count):
                derivative = weight * activation[i] * (scale * x[i] - shift)
                by_scale[i] = -derivative * x[i]
                by_shift[i] = derivative


@helper
def half_rss(rows: StandardRows, parameters: Floats, gradient: Floats, scratch: Floats) -> float:
    """Return half the weighted RSS, and add its gradient to `gradient`.

    `scratch` has shape (size + 1, BLOCK).
    """
    terms, stride = len(rows.linear), 2 * len(rows.x) + 1
    total = 0.0
    for start in range(0, len(rows.y), BLOCK):
        count = min(BLOCK, len(rows.y) - start)
        errors, y, weights = scratch[-1, :count], rows.y[start:], rows.weights[start:]
        for i in range(count):
            errors[i] = -y[i]
        for term in range(terms):
            add(errors, parameters[term], rows.linear[term, start:])
        for j in range(len(scratch) - 1):
            unit = parameters[terms + j * stride :]
            _activate(rows.x, start, unit, scratch[j, :count])
            add(errors, unit[0], scratch[j])
        total += _weigh(errors, weights)
        for term in range(terms):
            gradient[term] += dot(errors, rows.linear[term, start:])
        for j in range(len(scratch) - 1):
            at = terms + j * stride
            _add_gradient(rows.x, start, parameters[at:], errors, scratch[j], gradient[at:])
    return total / 2


@helper
def _activate(x: Floats, start: int, unit: Floats, out: Floats) -> None:
    inputs = len(x)
    for i in range(len(out)):
        out[i] = 0.0
    for k in range(inputs):
        values, scale, shift = x[k, start:], unit[1 + k], unit[1 + inputs + k]
        if scale != 0.0 or shift != 0.0:
            for i in range(len(out)):
                offset = scale * values[i] - shift
                out[i] += offset * offset
    for i in range(len(out)):
        out[i] = gaussian(out[i])


@inlined
def gaussian(square: float) -> float:
    """Return exp(−square / 2) to 1e-14, as the 64th power of a series: libm's won't vectorise."""
    t = min(square, _REACH) * (-1 / 128)
    tail = 1 / 24 + t * (1 / 120 + t * (1 / 720 + t * (1 / 5040 + t * (1 / 40320))))
    value = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * tail)))
    for _ in range(6):
        value *= value
    return value if square < _REACH else 0.0


@reduction
def _weigh(errors: Floats, weights: Floats) -> float:
    """Multiply the errors by their weights, and return their weighted sum of squares."""
    total = 0.0
    for i in range(len(errors)):
        total += weights[i] * errors[i] * errors[i]
        errors[i] *= weights[i]
    return total


@reduction
def _add_gradient(
    x: Floats, start: int, unit: Floats, errors: Floats, activation: Floats, out: Floats
) -> None:
    """Add one unit's share of the gradient to `out`, from moments of errors × activations."""
    inputs, mass = len(x), 0.0
    for i in range(len(errors)):
        activation[i] *= errors[i]
        mass += activation[i]
    out[0] += mass
    for k in range(inputs):
        values, scale, shift = x[k, start:], unit[1 + k], unit[1 + inputs + k]
        first = second = 0.0
        for i in range(len(errors)):
            moment = activation[i] * values[i]
            first += moment
            second += moment * values[i]
        out[1 + k] -= unit[0] * (scale * second - shift * first)
        out[1 + inputs + k] += unit[0] * (scale * first - shift * mass)
