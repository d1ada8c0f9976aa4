"""Candidate centres on a regular grid."""

from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.rbf.data import limits


def grid(bounds: Any, counts: Any) -> Floats:
    """Return candidate centres on a regular grid: the middles of its cells, as Hatanaka has them.

    Parameters
    ----------
    bounds : array of shape (inputs, 2), or (2,) for one input
        The low and high end of each input.
    counts : int or sequence of int
        The number of cells along every input, or along each.

    Examples
    --------
    >>> grid([(0, 2), (0, 1)], [2, 1])
    array([[0.5, 0.5],
           [1.5, 0.5]])
    """
    ends = np.atleast_2d(validation.numbers("bounds", bounds))
    if ends.shape[1:] != (2,) or not np.isfinite(ends).all() or (np.diff(ends) < 0).any():
        raise ValueError("bounds must hold a pair (low, high) of finite numbers for each input.")
    cells = [validation.whole_number("counts", n, 1) for n in np.atleast_1d(counts).tolist()]
    cells *= len(ends) if len(cells) == 1 else 1
    if len(cells) != len(ends):
        raise ValueError(f"Give one count of grid cells, or one for each of {len(ends)} inputs.")
    limits.check_centers(np.prod(cells, dtype=object))
    axes = [
        low + (high - low) * (np.arange(n) + 0.5) / n
        for (low, high), n in zip(ends, cells, strict=True)
    ]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(ends))
