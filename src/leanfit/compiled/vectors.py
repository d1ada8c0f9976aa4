"""Loops over vectors, for the kernels of every family.

NumPy's own forms, even assigning to a slice, take numba far longer to compile.
"""

from leanfit.compiled.jit import helper, reduction
from leanfit.core.arrays import Floats


@helper
def copy(target: Floats, source: Floats) -> None:
    """Copy the start of `source` to the start of `target`, as far as the shorter goes."""
    for i in range(min(len(target), len(source))):
        target[i] = source[i]


@helper
def add(a: Floats, factor: float, b: Floats) -> None:
    """Add `factor` times as much of `b` to `a`."""
    for i in range(len(a)):
        a[i] += factor * b[i]


@reduction
def dot(a: Floats, b: Floats) -> float:
    """Return the dot product of `a` with as much of `b`."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
