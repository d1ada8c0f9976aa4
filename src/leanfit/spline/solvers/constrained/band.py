"""Symmetric banded systems with a dense border, solved by LDLᵀ without pivoting."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import allocating, helper, reduction
from leanfit.core.arrays import Floats, Ints

_SINGULAR = 1e-15


class BandLayout(NamedTuple):
    """The shape of a lower triangle: entry (i, j) is at ``offsets[i] + j``, for j ≥ first[i]."""

    first: Ints
    offsets: Ints
    entries: int


@allocating
def bordered(inner: int, width: int, border: int) -> BandLayout:
    """Return the shape with `inner` rows of this width and then `border` full ones."""
    table, entries = np.empty((2, inner + border), np.int64), 0
    for i in range(inner + border):
        first = max(i + 1 - width, 0) if i < inner else 0
        table[0, i], table[1, i] = first, entries - first
        entries += i + 1 - first
    return BandLayout(table[0], table[1], entries)


@reduction
def dot(a: Floats, i: int, b: Floats, j: int, count: int) -> float:
    """Return the product of `count` entries of `a` from i on and of `b` from j on."""
    total = 0.0
    for k in range(count):
        total += a[np.uint64(i + k)] * b[np.uint64(j + k)]  # unsigned: no test for wrap-around
    return total


@helper
def add(a: Floats, i: int, b: Floats, j: int, count: int, times: float) -> None:
    """Add a multiple of `count` entries of `b` from j on to those of `a` from i on."""
    for k in range(count):
        a[np.uint64(i + k)] += times * b[np.uint64(j + k)]


@helper
def factorise(band: BandLayout, matrix: Floats, definite: int) -> bool:
    """Overwrite `matrix` with L, and 1 / D on its diagonal. Return whether it has full rank.

    The first `definite` pivots should be positive, and the rest negative. An unknown whose pivot
    is lost in round-off is held at zero.
    """
    regular = True
    for i in range(len(band.first)):
        row, first = band.offsets[i], band.first[i]
        for j in range(first + 1, i):
            shared = max(first, band.first[j])
            matrix[row + j] -= dot(
                matrix, row + shared, matrix, band.offsets[j] + shared, j - shared
            )
        pivot, bulk = matrix[row + i], 0.0
        for j in range(first, i):
            entry = matrix[row + j]
            matrix[row + j] *= matrix[band.offsets[j] + j]
            pivot -= entry * matrix[row + j]
            bulk += abs(entry * matrix[row + j])
        sound = (pivot if i < definite else -pivot) > _SINGULAR * bulk + 1e-280
        matrix[row + i] = 1 / pivot if sound else 0.0
        regular &= sound or i >= definite
    return regular


@helper
def substitute(band: BandLayout, factor: Floats, vector: Floats) -> None:
    """Solve in place, given what `factorise` left."""
    for i in range(len(vector)):
        first = band.first[i]
        vector[i] -= dot(factor, band.offsets[i] + first, vector, first, i - first)
    for i in range(len(vector)):
        vector[i] *= factor[band.offsets[i] + i]
    for i in range(len(vector) - 1, 0, -1):
        first = band.first[i]
        add(vector, first, factor, band.offsets[i] + first, i - first, -vector[i])


@helper
def subtract_product(band: BandLayout, matrix: Floats, vector: Floats, result: Floats) -> None:
    """Subtract ``matrix @ vector`` from `result`."""
    for i in range(len(vector)):
        first = band.first[i]
        result[i] -= dot(matrix, band.offsets[i] + first, vector, first, i + 1 - first)
        add(result, first, matrix, band.offsets[i] + first, i - first, -vector[i])


@helper
def invert(band: BandLayout, factor: Floats, inverse: Floats) -> None:
    """Set ``inverse[i, k]`` to the inverse's entry (i, i + k), by Takahashi's recurrence."""
    size, width = inverse.shape
    for i in range(size - 1, -1, -1):
        reach = min(width, size - i)
        for k in range(reach - 1, -1, -1):
            entry = 0.0 if k else factor[band.offsets[i] + i]
            for j in range(1, reach):
                entry -= factor[band.offsets[i + j] + i] * inverse[i + min(j, k), abs(j - k)]
            inverse[i, k] = entry
