"""The limits on a network's table and size. Each is checked before any search."""

from typing import Any

import numpy as np

from leanfit.core import inputs
from leanfit.core.arrays import Floats

MAX_ROWS = 10_000_000
MAX_INPUTS = 10_000
MAX_CELLS = 200_000_000
MAX_UNITS = 500
MAX_CENTERS = 5000

DEFAULT_CAP = 100
"""The most units that a front grows to unasked."""

_LARGEST = 1e80


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse a table that is empty or too large."""
    if len(shape) != 2:
        return
    rows, columns = shape
    if not rows or not columns:
        lacking = "feature(s)" if rows else "sample(s)"
        raise ValueError(f"X has 0 {lacking} (shape={shape}) while a minimum of 1 is required.")
    if rows > MAX_ROWS or columns > MAX_INPUTS or rows * columns > MAX_CELLS:
        raise ValueError(
            f"X has {rows:,} rows and {columns:,} columns. A network takes at most {MAX_ROWS:,} "
            f"rows, {MAX_INPUTS:,} columns and {MAX_CELLS:,} cells. Fit a sample of them."
        )


def check_magnitudes(domain: Floats, y: Floats, X: Any) -> None:
    """Refuse numbers whose squares, or whose ratios to an ignored width, floats cannot hold."""
    sizes = np.append(np.abs(domain).max(axis=0), np.abs(y).max())
    for k in np.flatnonzero((sizes > _LARGEST) | ((sizes > 0) & (sizes < 1 / _LARGEST))):
        raise ValueError(
            f"{inputs.label(X, k) if k < len(sizes) - 1 else 'y'} reaches {sizes[k]:.3g}, outside "
            f"the magnitudes from {1 / _LARGEST:g} to {_LARGEST:g} that are allowed. Rescale it."
        )


def check_units(count: int, most: int = MAX_UNITS, network: str = "A network") -> None:
    """Refuse a size beyond the most that this kind of network can have."""
    if count > most:
        raise ValueError(
            f"{network} has at most {most} units, not {count}. Ask for a smaller size or max_size."
        )


def check_centers(count: int) -> None:
    """Refuse more candidates than a search can hold the Gram matrix of."""
    if count > MAX_CENTERS:
        raise ValueError(
            f"There are {count:,} candidate centres, and the limit is {MAX_CENTERS:,}. Use a "
            "coarser grid, or give no centers and let them be fitted."
        )
