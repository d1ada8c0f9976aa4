"""Values that stand far apart from the rest of their column, such as a 9999 among ages."""

import numpy as np

from leanfit.core.arrays import Floats

_SHARE = 0.02  # the most that may be wild at each end
_GAP = 3  # the empty stretch before a wild value, as a multiple of the range of the tame ones
_FEWEST = 10  # rows from which a range can be judged


def tame_range(values: Floats) -> tuple[float, float]:
    """Return the least and the greatest of the values that are not wild."""
    ordered = np.sort(values)
    few = int(np.ceil(_SHARE * len(ordered)))
    if len(ordered) < _FEWEST or ordered[few] == ordered[-1 - few]:
        return ordered[0], ordered[-1]
    return -_last_tame(-ordered[::-1], few), _last_tame(ordered, few)


def _last_tame(ordered: Floats, few: int) -> float:
    tail = ordered[-1 - few :]
    apart = np.diff(tail) / _GAP > tail[:-1] - ordered[few]
    return tail[np.argmax(apart)] if apart.any() else tail[-1]
