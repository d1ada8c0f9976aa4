"""A network's values and derivatives on many rows, compiled.

Here a unit is a row ``[weight, scales..., shifts...]`` whose activation is
``exp(−½ Σₖ (scales[k]·x[k] − shifts[k])²)``. Unlike centres and widths, these stay finite and
smooth as a unit widens into a ridge or a slope. A network's `parameters` are the coefficients of
its linear part followed by its units.

Rows are taken a block at a time, and copied to a workspace whose rows are padded for `lanes`. The
workspace's type, single or double, sets the precision of the arithmetic.
"""

from typing import Any, NamedTuple

import numpy as np

from leanfit.compiled import lanes
from leanfit.compiled.jit import allocating, helper, inlined, large_kernel
from leanfit.compiled.vectors import add, copy
from leanfit.core.arrays import Floats

SINGLE, DOUBLE = np.empty(0, np.float32), np.empty(0)
"""The precisions, as arrays of their types."""

BLOCK = 256
_REACH = 80.0  # squared widths from a centre, past which an activation (4e-18) falls no further
_FAINT = 1e-7  # an activation whose derivatives single precision would be slow to multiply


class StandardRows(NamedTuple):
    """Standardised training data. The last axis of each array runs over the rows."""

    x: Floats
    """What the units see, as (inputs, rows)."""
    linear: Floats
    """The terms of the linear part, as (terms, rows). The first is all ones: the bias."""
    y: Floats
    weights: Floats


@allocating
def block_for(rows: StandardRows, precision: Any) -> StandardRows:
    """Return a workspace for one block of these rows."""
    inputs, terms = len(rows.x), len(rows.linear)
    space = lanes.workspace(inputs + terms + 2, BLOCK, precision)
    return StandardRows(space[:inputs], space[inputs:-2], space[-2], space[-1])


@large_kernel
def add_units(x: Floats, units: Floats, weights: Floats, out: Floats) -> None:
    """Add each unit's activations, times its weight, to its own row of `out` or to the only one."""
    block = lanes.workspace(len(x) + 1, BLOCK, x)
    for start in range(0, x.shape[1], BLOCK):
        count = min(BLOCK, x.shape[1] - start)
        for k in range(len(x)):
            copy(block[k], x[k, start:])
        for j in range(len(units)):
            _activate(block[:-1], units[j], block[-1, :count])
            add(out[j % len(out), start : start + count], weights[j], block[-1])


@large_kernel
def weights_gram(rows: StandardRows, units: Floats, out: Floats) -> None:
    """Fill `out`, which is zero, with the weighted Gram matrix of the terms, the units and y."""
    block, terms = block_for(rows, rows.y), len(rows.linear)
    design = lanes.workspace(len(out) + 1, BLOCK, rows.y)
    for start in range(0, len(rows.y), BLOCK):
        count = _stage(rows, start, block)
        _take_roots(block.weights)
        for j in range(len(out)):
            if terms <= j < len(out) - 1:
                _activate(block.x, units[j - terms], design[j, :count])
            else:
                copy(design[j], block.linear[j] if j < terms else block.y)
            for i in range(0, count, lanes.width(design)):
                lanes.store(design[j], i, lanes.load(design[j], i) * lanes.load(block.weights, i))
        _add_products(design, count, out)
    mirror(out)


@large_kernel
def add_gauss_newton(
    rows: StandardRows, first: int, stop: int, parameters: Any, out: Floats
) -> None:
    """Add the lower triangle of JᵀWJ to `out`, for the blocks of rows from `first` to `stop`."""
    block = block_for(rows, parameters)
    derivatives = lanes.workspace(len(out) + 1, BLOCK, parameters)
    for start in range(first, stop, BLOCK):
        count = _stage(rows, start, block)
        _take_roots(block.weights)
        jacobian(block, count, parameters, derivatives)
        _add_products(derivatives, count, out)


@helper
def jacobian(block: StandardRows, count: int, parameters: Any, out: Any) -> None:
    """Fill `out` with the derivatives by each parameter at a block's rows, times their weights."""
    terms, inputs, step = len(block.linear), len(block.x), lanes.width(out)
    for term in range(terms):
        for i in range(0, count, step):
            weighted = lanes.load(block.linear[term], i) * lanes.load(block.weights, i)
            lanes.store(out[term], i, weighted)
    for at in range(terms, len(parameters), 2 * inputs + 1):
        unit = parameters[at:]
        _activate(block.x, unit, out[at, :count])
        for i in range(0, count, step):
            activation = lanes.load(out[at], i) * lanes.load(block.weights, i)
            if out.itemsize == 4:
                activation = lanes.clip(activation - _FAINT, 0.0, np.inf)
            lanes.store(out[at], i, activation)
            for k in range(inputs):
                x = lanes.load(block.x[k], i)
                by_shift = unit[0] * activation * (unit[1 + k] * x - unit[1 + inputs + k])
                lanes.store(out[at + 1 + k], i, 0.0 - by_shift * x)
                lanes.store(out[at + 1 + inputs + k], i, by_shift)


@helper
def half_rss(
    rows: StandardRows, parameters: Any, gradient: Floats, block: StandardRows, activations: Any
) -> float:
    """Return half the weighted RSS, and add its gradient to `gradient`.

    `block` and `activations`, which has a row per unit, are workspaces.
    """
    terms, stride, total = len(rows.linear), 2 * len(rows.x) + 1, 0.0
    for start in range(0, len(rows.y), BLOCK):
        count = _stage(rows, start, block)
        for j in range(len(activations)):
            _activate(block.x, parameters[terms + j * stride :], activations[j, :count])
        total += _weigh_errors(block, count, parameters, activations)
        errors = block.y[:count]
        for term in range(terms):
            gradient[term] += _moments(errors, block.linear[term])[0]
        for j in range(len(activations)):
            at = terms + j * stride
            _add_gradient(block.x, parameters[at:], errors, activations[j, :count], gradient[at:])
    return total / 2


@inlined
def gaussian(squares: lanes.Lanes) -> lanes.Lanes:
    """Return the activations at these squared distances."""
    return lanes.exp(-0.5 * lanes.clip(squares, 0.0, _REACH))


@helper
def mirror(matrix: Floats) -> None:
    """Copy a matrix's lower triangle to its upper one."""
    for i in range(len(matrix)):
        for j in range(i):
            matrix[j, i] = matrix[i, j]


@helper
def _stage(rows: StandardRows, start: int, block: StandardRows) -> int:
    """Copy a block of rows, and return how many there are. Those that pad it weigh nothing."""
    count = min(BLOCK, len(rows.y) - start)
    for k in range(len(rows.x)):
        copy(block.x[k], rows.x[k, start:])
    for term in range(len(rows.linear)):
        copy(block.linear[term], rows.linear[term, start:])
    copy(block.y, rows.y[start:])
    copy(block.weights, rows.weights[start:])
    for i in range(count, BLOCK):
        block.weights[i] = 0.0
    return count


@helper
def _take_roots(values: Any) -> None:
    for i in range(len(values)):
        values[i] = np.sqrt(values[i])


@helper
def _activate(x: Any, unit: Any, out: Any) -> None:
    inputs, step = len(x), lanes.width(out)
    for i in range(0, len(out), step):
        squares = lanes.full(out, 0.0)
        for k in range(inputs):
            offsets = unit[1 + k] * lanes.load(x[k], i) - unit[1 + inputs + k]
            squares += offsets * offsets
        lanes.store(out, i, gaussian(squares))


@helper
def _weigh_errors(block: StandardRows, count: int, parameters: Any, activations: Any) -> float:
    """Replace a block's y by the errors times their weights. Return their weighted squares' sum."""
    terms, stride, squares = len(block.linear), 2 * len(block.x) + 1, lanes.full(block.y, 0.0)
    for i in range(0, count, lanes.width(block.y)):
        errors = 0.0 - lanes.load(block.y, i)
        for term in range(terms):
            errors += parameters[term] * lanes.load(block.linear[term], i)
        for j in range(len(activations)):
            errors += parameters[terms + j * stride] * lanes.load(activations[j], i)
        weighted = errors * lanes.load(block.weights, i)
        squares += weighted * errors
        lanes.store(block.y, i, weighted)
    return lanes.total(squares)


@helper
def _add_gradient(x: Any, unit: Any, errors: Any, activation: Any, out: Floats) -> None:
    """Add one unit's share of the gradient to `out`, from moments of errors × activations."""
    inputs, masses = len(x), lanes.full(x, 0.0)
    for i in range(0, len(errors), lanes.width(x)):
        product = lanes.load(activation, i) * lanes.load(errors, i)
        lanes.store(activation, i, product)
        masses += product
    mass = lanes.total(masses)
    out[0] += mass
    for k in range(inputs):
        scale, shift = unit[1 + k], unit[1 + inputs + k]
        first, second = _moments(activation, x[k])
        out[1 + k] -= unit[0] * (scale * second - shift * first)
        out[1 + inputs + k] += unit[0] * (scale * first - shift * mass)


@inlined
def _moments(masses: Any, x: Any) -> tuple[float, float]:
    first = second = lanes.full(x, 0.0)
    for i in range(0, len(masses), lanes.width(x)):
        moments = lanes.load(masses, i) * lanes.load(x, i)
        first, second = first + moments, second + moments * lanes.load(x, i)
    return lanes.total(first), lanes.total(second)


@helper
def _add_products(design: Any, count: int, out: Floats) -> None:
    """Add the rows' products to the lower triangle of `out`. `design` has a row to spare."""
    for i in range(0, len(out), 2):
        for j in range(0, i + 1, 2):
            ac = ad = bc = bd = lanes.full(design, 0.0)
            for k in range(0, count, lanes.width(design)):
                a, b = lanes.load(design[i], k), lanes.load(design[i + 1], k)
                c, d = lanes.load(design[j], k), lanes.load(design[j + 1], k)
                ac, ad, bc, bd = ac + a * c, ad + a * d, bc + b * c, bd + b * d
            out[i, j] += lanes.total(ac)
            if j < i:
                out[i, j + 1] += lanes.total(ad)
            if i + 1 < len(out):
                out[i + 1, j] += lanes.total(bc)
                out[i + 1, j + 1] += lanes.total(bd)
