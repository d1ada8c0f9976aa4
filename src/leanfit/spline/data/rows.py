"""The user's rows, checked and sorted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core import validation
from leanfit.core.arrays import Bools, Floats
from leanfit.core.axis import Axis
from leanfit.spline import bsplines

MAX_ROWS = 100_000_000
_HORNER_DEGREE = 8  # above this, the kernel's powers of x lose digits that the model keeps
_LARGEST = 1e140  # squares of y, summed, must neither overflow nor vanish


@dataclass(frozen=True)
class Rows:
    """The rows of positive weight, by ascending x.

    Attributes
    ----------
    x : ndarray
        Offsets on `axis`, divided by `unit` so that they span about 1.
    y, w : ndarray
        Values and weights, in the user's units.
    unit : float
        A power of two, so that dividing by it loses nothing.
    """

    x: Floats
    y: Floats
    w: Floats
    unit: float
    axis: Axis
    x_name: str | None = None
    y_name: str | None = None

    @classmethod
    def of(cls, x: Any, y: Any, sample_weight: Any = None) -> Self:
        """Check what the user passed to `fit`."""
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        values = validation.column("x", x)
        if not 0 < len(values) <= MAX_ROWS:
            raise ValueError(f"x has {len(values):,} rows; a fit takes from 1 to {MAX_ROWS:,}.")
        axis = Axis.of(values)
        offsets = validation.finite_column("x", axis.offsets(values))
        w = validation.weights(sample_weight, len(offsets))
        columns = [offsets, validation.finite_column("y", y, len(offsets)), w]
        if not w.all():
            columns = [column[w > 0] for column in columns]
        sites, values, w = _sorted(*columns)
        _check_scale(values, w)
        unit = float(np.ldexp(1.0, np.frexp(sites[-1] / 2 - sites[0] / 2)[1]))
        sites /= unit
        return cls(sites, values, w, unit, axis, validation.name_of(x), validation.name_of(y))

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def weight(self) -> float:
        """The sum of the weights."""
        return float(self.w.sum())

    def where(self, kept: Bools) -> Self:
        """Return some of the rows."""
        return replace(self, x=self.x[kept], y=self.y[kept], w=self.w[kept])

    def holding(self, x: Floats, y: Floats, w: Floats) -> Self:
        """Return other rows, given in any order, on the same scale."""
        x, y, w = _sorted(x, y, w)
        return replace(self, x=x, y=y, w=w)

    def errors(self, curve: BSpline) -> tuple[float, float]:
        """Return the RSS and the largest absolute error of a curve on the rows' scale."""
        if curve.k <= _HORNER_DEGREE:
            return bsplines.measure(self.x, self.y, self.w, curve.t, curve.c, np.empty(0))
        errors = np.abs(self.y - curve(self.x))
        return float(self.w @ errors**2), float(errors.max())

    def fitted(self, curve: BSpline) -> Floats:
        """Return a curve's values at the rows, over ten times as fast as by calling it."""
        values = np.empty(len(self))
        bsplines.measure(self.x, self.y, self.w, curve.t, curve.c, values)
        return values

    def places(self, name: str, x: Any) -> Floats:
        """Return the user's x values on the scale of `x`."""
        return validation.finite_column(name, self.axis.offsets(x, name)) / self.unit


def _sorted(x: Floats, y: Floats, w: Floats) -> list[Floats]:
    """Return copies in an order that does not depend on the order given."""
    if (x[1:] > x[:-1]).all():
        return [x.copy(), y.copy(), w.copy()]
    order = np.argsort(x)
    same = np.diff(x[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    rows = order[tied]
    order[tied] = rows[np.lexsort((w[rows], y[rows], x[rows]))]
    return [x[order], y[order], w[order]]


def _check_scale(y: Floats, w: Floats) -> None:
    largest = float(max(y.max(), -y.min()))
    for size in (largest, largest * float(w.max()) ** 0.5):
        if size and not 1 / _LARGEST < size < _LARGEST:
            raise ValueError(
                f"y, or y times the root of its weight, reaches {size:.3g}, whose square a float "
                f"cannot hold. Change units so that it lies between {1 / _LARGEST} and {_LARGEST}."
            )
