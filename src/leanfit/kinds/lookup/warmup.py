"""A small fit that calls every kernel of look-up tables."""

from collections.abc import Callable

import numpy as np

from leanfit.lookup.estimator import LookupTable


def jobs() -> dict[str, Callable[[], object]]:
    """Return the jobs, which share few kernels."""
    return {"every layout": _table}


def _table() -> None:
    codes = np.arange(256)
    LookupTable(tolerance=0.05, y_step=0.01).fit(codes, np.sqrt(codes))
