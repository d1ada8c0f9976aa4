"""The user's rows, checked and sorted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core import validation
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.core.axis import Axis
from leanfit.core.scales import LINKS, LinkName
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
        Values and weights, on the scale of `link`.
    unit : float
        A power of two, so that dividing by it loses nothing.
    numbers : ndarray or None
        Where each row was among those that the user gave, if that is not where it is here.
    weighted : bool
        Whether the user gave weights.
    """

    x: Floats
    y: Floats
    w: Floats
    unit: float
    axis: Axis
    x_name: str | None = None
    y_name: str | None = None
    numbers: Ints | None = None
    link: LinkName = "identity"
    weighted: bool = False

    @classmethod
    def of(
        cls, x: Any, y: Any, sample_weight: Any = None, log_x: bool = False, log_y: bool = False
    ) -> Self:
        """Check what the user passed to `fit`."""
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        values = validation.column("x", x)
        if not 0 < len(values) <= MAX_ROWS:
            raise ValueError(f"x has {len(values):,} rows; a fit takes from 1 to {MAX_ROWS:,}.")
        axis = Axis.of(values)
        if log_x and axis.kind == "datetime":
            raise ValueError("log_x needs numbers, but x holds dates. Give the time since a start.")
        w = validation.weights(sample_weight, len(values))
        if log_x:  # an absent row needs no logarithm
            axis, values = Axis("log"), np.where(w > 0, validation.numbers("x", values), 1.0)
        offsets = validation.finite_column("x", axis.offsets(values))
        values = validation.finite_column("y", y, len(offsets))
        if log_y:
            logarithms = validation.logarithms("y", np.where(w > 0, values, 1.0), "log_y")
            values, w = logarithms, w if sample_weight is None else w * values**2
        present = None if w.all() else np.flatnonzero(w)
        if present is not None:
            offsets, values, w = offsets[present], values[present], w[present]
        sites, values, w, numbers = _sorted(offsets, values, w, present)
        _check_scale(values, w)
        values = values.copy()  # the user may edit theirs
        w = w if sample_weight is None else w.copy()
        unit = float(np.ldexp(1.0, np.frexp(sites[-1] / 2 - sites[0] / 2)[1]))
        sites = sites / unit
        names = validation.name_of(x), validation.name_of(y)
        link: LinkName = "log" if log_y else "identity"
        return cls(sites, values, w, unit, axis, *names, numbers, link, sample_weight is not None)

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def weight(self) -> float:
        """The sum of the weights."""
        return float(self.w.sum())

    @cached_property
    def uneven(self) -> bool:
        """Whether any weight is other than 1."""
        return bool((self.w != 1).any())

    def where(self, kept: Bools) -> Self:
        """Return some of the rows."""
        return replace(self, x=self.x[kept], y=self.y[kept], w=self.w[kept], numbers=None)

    def holding(self, x: Floats, y: Floats, w: Floats) -> Self:
        """Return other rows, given in any order, on the same scale."""
        x, y, w, numbers = _sorted(x, y, w, self.numbers if len(x) == len(self) else None)
        return replace(self, x=x, y=y, w=w, numbers=numbers)

    @cached_property
    def has_ties(self) -> bool:
        """Whether any rows share an x."""
        return not (self.x[1:] > self.x[:-1]).all()

    def scrambled_ties(self) -> Ints | slice:
        """Return an order in which tied rows no longer ascend in y."""
        if not self.has_ties:
            return slice(None)
        sites = np.cumsum(np.diff(self.x, prepend=self.x[0]) > 0)
        return np.argsort(sites + np.random.default_rng(0).random(len(self)), kind="stable")

    def errors(self, curve: BSpline) -> tuple[float, float]:
        """Return the RSS and the largest absolute error of a curve on the rows' scale."""
        if curve.k <= _HORNER_DEGREE:
            return bsplines.measure(self.x, self.y, self.w, curve.t, curve.c, np.empty(0))
        errors = np.abs(self.y - curve(self.x))
        return float(self.w @ errors**2), float(errors.max())

    def user_errors(self, curve: BSpline) -> tuple[float, float, float]:
        """Return a curve's RSS, RMSE and largest absolute error, in the user's units."""
        if self.link == "identity":
            rss, worst = self.errors(curve)
            return rss, (rss / self.weight) ** 0.5, worst
        y, w = self.user_columns
        errors = np.abs(y - LINKS[self.link].inverse(self.fitted(curve)))
        rss = float(w @ errors**2)
        return rss, float(rss / w.sum()) ** 0.5, float(errors.max())

    @cached_property
    def user_columns(self) -> tuple[Floats, Floats]:
        """The values and weights as the user gave them."""
        y = LINKS[self.link].inverse(self.y)
        return y, self.w / LINKS[self.link].slope(y) ** 2 if self.weighted else self.w

    def fitted(self, curve: BSpline) -> Floats:
        """Return a curve's values at the rows, over ten times as fast as by calling it."""
        values = np.empty(len(self))
        bsplines.measure(self.x, self.y, self.w, curve.t, curve.c, values)
        return values

    def places(self, name: str, x: Any) -> Floats:
        """Return the user's x values on the scale of `x`."""
        return validation.finite_column(name, self.axis.offsets(x, name)) / self.unit


def _sorted(
    x: Floats, y: Floats, w: Floats, numbers: Ints | None
) -> tuple[Floats, Floats, Floats, Ints | None]:
    """Return the rows in an order that does not depend on the order given, and their numbers."""
    if (x[1:] > x[:-1]).all():
        return x, y, w, numbers
    order = np.argsort(x)
    same = np.diff(x[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    rows = order[tied]
    order[tied] = rows[np.lexsort((w[rows], y[rows], x[rows]))]
    return x[order], y[order], w[order], order if numbers is None else numbers[order]


def _check_scale(y: Floats, w: Floats) -> None:
    largest = float(max(y.max(), -y.min()))
    for size in (largest, largest * float(w.max()) ** 0.5):
        if size and not 1 / _LARGEST < size < _LARGEST:
            raise ValueError(
                f"y, or y times the root of its weight, reaches {size:.3g}, whose square a float "
                f"cannot hold. Change units so that it lies between {1 / _LARGEST} and {_LARGEST}."
            )
