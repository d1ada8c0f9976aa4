"""Names for the array types used throughout, and the way that models hold arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def keep(model: object, name: str, values: Floats | Ints) -> None:
    """Set a field of a frozen dataclass to a read-only copy of `values`."""
    array = np.array(values)
    array.flags.writeable = False
    object.__setattr__(model, name, array)


def ties(x: Floats | Ints) -> tuple[Ints, Ints]:
    """Return where each run of equal values starts in ascending `x`, and its length."""
    starts = np.flatnonzero(np.diff(x, prepend=-np.inf))
    return starts, np.diff(starts, append=len(x))
