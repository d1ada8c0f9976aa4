"""What every kind's ``predict`` shares: columns of results, bands, and the notice."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leanfit.cli.columns import listed
from leanfit.cli.console import notice
from leanfit.core import validation
from leanfit.core.arrays import Bools
from leanfit.io.readers import Column, DataTable


def result(name: str, values: NDArray[Any], known: Bools) -> Column:
    """Return a column with `values` in the `known` rows."""
    spread = np.zeros(len(known), values.dtype)
    spread[known] = values
    return Column(name, (), spread, known & ~pd.isna(spread))


def coverage(model: Any, level: float | None) -> float | None:
    """Return the level of a model's intervals, or None if it has none."""
    if model.uncertainty:
        return 0.95 if level is None else validation.level(level)
    if level is not None:
        raise ValueError("--level needs a model saved with --intervals.")
    return None


def bands(model: Any, x: Any, known: Bools, level: float | None, **given: Any) -> list[Column]:
    """Return the ends of a model's intervals at `x`, which has the `known` rows, if it has any."""
    if not (share := coverage(model, level)):
        return []
    columns = []
    curve_only = getattr(model.uncertainty, "curve_only", None)
    for kind in ("curve",) if curve_only else ("curve", "observation"):
        low, high = model.interval(x, level=share, kind=kind, **given)
        columns += [result(f"{kind} low", low, known), result(f"{kind} high", high, known)]
    return columns


def announce(table: DataTable, inputs: Sequence[Column], known: Bools, outside: Bools) -> None:
    """Say in one line which columns were read, and which rows deserve a second look."""
    line = f"from {listed([column.name for column in inputs])}: {known.sum():,} rows predicted"
    line += f", {outside.sum():,} of them outside the training range"
    if not known.all():
        line += f"; {(~known).sum():,} left empty ({table.first_gap(inputs, ~known)})"
    notice(line)
