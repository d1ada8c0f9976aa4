"""Names for the array types used throughout, and the way that models hold arrays."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_CACHED = 16_384


def keep(model: object, name: str, values: Floats | Ints) -> None:
    """Set a field of a frozen dataclass to a read-only copy of `values`."""
    array = np.array(values)
    array.flags.writeable = False
    object.__setattr__(model, name, array)


def blocks(length: int, overlap: int = 0) -> Iterator[slice]:
    """Yield slices short enough that arithmetic on them stays in the processor's cache."""
    return (slice(i, i + _CACHED + overlap) for i in range(0, length - overlap, _CACHED))


def ties(x: Floats | Ints) -> tuple[Ints, Ints]:
    """Return where each run of equal values starts in ascending `x`, and its length."""
    starts = np.flatnonzero(np.diff(x, prepend=-np.inf))
    return starts, np.diff(starts, append=len(x))
