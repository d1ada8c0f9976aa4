"""The estimator for integer look-up tables."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Self, get_args

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.core.estimator import FrontEstimator
from leanfit.core.front import Front, Member
from leanfit.core.settings import Settings
from leanfit.lookup.layouts import INT32, MAX_DEGREE
from leanfit.lookup.model import Domain, IntegerTable, Shape, whole_codes
from leanfit.lookup.search import Search, families
from leanfit.lookup.wanted import Wanted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROUND_OFF = 1e-6  # counts; more than a double loses on a 32-bit count times its step


class LookupTable(RegressorMixin, FrontEstimator[IntegerTable]):
    """The table of the fewest bytes that keeps every code within a tolerance, in integers.

    Degree, spacing and word lengths are searched together. Each table is judged at every code, in
    the 32-bit arithmetic that its exported C function runs.

    Parameters
    ----------
    tolerance : float, optional
        The largest error allowed, in y's units. By default it is one `y_step`.
    y_step : float, optional
        What one count of the result is worth, in y's units. By default it is 1 if y holds whole
        numbers, and otherwise the largest power of ten up to a tenth of `tolerance`.
    degree : int, optional
        The degree of the pieces, from 0 (no interpolation) to 3. By default all are searched.
    spacing : {"even", "uneven"}, optional
        By default both are searched. "even" asks for speed, so it leaves out cubics unless
        `degree` is 3.
    shape : str or tuple of str, optional
        "increasing", "decreasing" or "nonnegative". It holds in the integers, code by code.
    size : int, optional
        Choose the most accurate table of at most this many bytes, in place of a `tolerance`.
    max_size : int, optional
        Search up to this many bytes. By default the search ends at the tolerance.

    Attributes
    ----------
    front_ : Front
        The most accurate table found at each size, in bytes of table data.
    model_ : IntegerTable
        The chosen table.
    tolerance_ : float or None
        The tolerance that chose it, if one did.
    n_samples_ : int
        The number of rows of positive weight.

    Examples
    --------
    >>> codes = np.arange(1024)
    >>> y = np.sin(codes * np.pi / 2048)
    >>> fit = LookupTable(tolerance=0.001, y_step=0.0001).fit(codes, y)
    >>> fit.model_.size <= 10, bool(np.abs(fit.predict(codes) - y).max() <= 0.001)
    (True, True)
    """

    def __init__(
        self,
        *,
        tolerance: float | None = None,
        y_step: float | None = None,
        degree: int | None = None,
        spacing: str | None = None,
        shape: str | tuple[str, ...] | None = None,
        size: int | None = None,
        max_size: int | None = None,
    ) -> None:
        self.tolerance = tolerance
        self.y_step = y_step
        self.degree = degree
        self.spacing = spacing
        self.shape = shape
        self.size = size
        self.max_size = max_size

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the front and choose a table.

        Parameters
        ----------
        X : array-like of shape (n,) or (n, 1)
            Whole-number codes that fit 32 bits, in any order. A code between them that has no row
            is held to the tolerance too, around a monotone cubic interpolation (PCHIP).
        y : array-like of shape (n,)
            The wanted values.
        sample_weight : array-like of shape (n,), optional
            A row of weight 0 is absent. Otherwise weights change only the RSS that is reported.
        """
        degrees, shape = self._checked_degrees(), _checked_shape(self.shape)
        codes, values, weights = _checked_rows(X, y, sample_weight)
        ends, names = (int(codes.min()), int(codes.max())), map(validation.name_of, (X, y))
        wanted = Wanted.of(Domain(*ends, self._checked_step(values), shape, *names), codes, values)
        least, tolerance = self._checked_tolerance(wanted)
        max_size = self.size if self.max_size is None else self.max_size
        search = Search(wanted, tolerance, least, max_size)
        tables = search.run(list(families(wanted, degrees, self.spacing, tolerance)))
        self._refuse_unmet(tables, tolerance, max_size)
        members = (_member(table, codes, values, weights) for table in tables)
        front = Front(tuple(members), max_size or tables[-1].size)
        self.n_features_in_, self.n_samples_ = 1, len(codes)
        by_size = self.tolerance is None and max_size is not None
        return self._adopt(front, "auto", self.size, None if by_size else tolerance)

    def select(
        self,
        *,
        size: int | None = None,
        criterion: str | None = None,
        tolerance: float | None = None,
    ) -> Self:
        """Choose again from the front: by bytes, by tolerance, or else the most accurate table."""
        super().select(size=size, criterion=criterion, tolerance=tolerance)
        self.tolerance_ = tolerance
        return self

    def predict(self, X: Any) -> Floats:
        """Return the chosen table's values at codes of shape (n,) or (n, 1), in y's units."""
        check_is_fitted(self, "model_")
        return self.model_(validation.column("x", X))

    def plot(self, x: Any, y: Any, ax: Axes | None = None) -> Axes:
        """Draw the chosen table's error at each row, against the tolerance."""
        from leanfit.kinds.lookup.plots import plot_error

        check_is_fitted(self, "model_")
        return plot_error(self.model_, x, y, self.tolerance_, ax)

    def _scores(self, criterion: str) -> Floats:
        if criterion != "auto":
            raise ValueError("A table is chosen by tolerance or by size, not by a criterion.")
        return self.front_.max_error / self.front_.members[0].model.y_step

    def _checked_degrees(self) -> list[int]:
        Settings(size=self.size, tolerance=self.tolerance, max_size=self.max_size).check()
        if self.spacing is not None:
            validation.one_of("spacing", self.spacing, ("even", "uneven"))
        if self.degree is not None:
            return [validation.whole_number("degree", self.degree, 0, MAX_DEGREE)]
        return list(range(MAX_DEGREE + (self.spacing != "even")))

    def _checked_step(self, y: Floats) -> float:
        if self.y_step is not None:
            return validation.positive("y_step", self.y_step)
        if (y == np.rint(y)).all() and (self.tolerance is None or self.tolerance >= 0.5):
            return 1.0
        if self.tolerance is None:
            raise ValueError(
                "y is not in whole counts. Give y_step, which is what one count of the result is "
                "worth, or a tolerance."
            )
        return float(f"1e{math.floor(math.log10(self.tolerance)) - 1}")

    def _checked_tolerance(self, wanted: Wanted) -> tuple[float, float]:
        """Return the least error that any table can reach, and the tolerance to aim at."""
        y_step, (least, cause) = wanted.domain.y_step, wanted.least_error()
        if self.tolerance is None:
            return least, max(y_step, least)
        if self.tolerance < y_step / 2:
            raise ValueError(
                f"tolerance {self.tolerance:g} is finer than half of y_step. With y_step "
                f"{y_step:g}, a tolerance of {max(y_step / 2, least):.6g} is reachable. Raise the "
                f"tolerance, or lower y_step to {2 * self.tolerance:g} or less."
            )
        if least > self.tolerance + _ROUND_OFF * y_step:
            raise ValueError(
                f"tolerance {self.tolerance:g} is out of reach. The least reachable error is "
                f"{least:.6g}, because {cause}. Raise the tolerance."
            )
        return least, max(float(self.tolerance), least)

    def _refuse_unmet(
        self, tables: list[IntegerTable], tolerance: float, max_size: int | None
    ) -> None:
        if max_size is not None and not tables:
            raise ValueError(f"No such table fits into {max_size} bytes. Allow more.")
        if max_size is None and not (tables and tables[-1].max_error <= tolerance):
            reached = f" The least error reached is {tables[-1].max_error:.6g}." if tables else ""
            raise ValueError(
                f"No table of this degree and spacing is within tolerance {tolerance:g} in 32-bit "
                f"arithmetic.{reached} Raise the tolerance, or leave degree and spacing open."
            )


def _checked_rows(x: Any, y: Any, sample_weight: Any) -> tuple[Floats, Floats, Floats]:
    codes = whole_codes(validation.column("x", x))
    if not len(codes):
        raise ValueError("There are no rows. Give at least one code and its wanted value.")
    values = validation.finite_column("y", y, len(codes))
    weights = validation.weights(sample_weight, len(codes))
    if codes.min() < INT32.min or codes.max() > INT32.max:
        raise ValueError(
            f"x runs from {codes.min():.0f} to {codes.max():.0f}, but codes must fit 32 bits: "
            f"{INT32.min} to {INT32.max}. Subtract a constant from x, or drop its low bits."
        )
    present = weights > 0
    return codes[present], values[present], weights[present]


def _checked_shape(shape: Any) -> tuple[Shape, ...]:
    names = tuple(shape) if isinstance(shape, tuple | list) else () if shape is None else (shape,)
    for name in names:
        if name in ("convex", "concave"):
            raise ValueError(
                f"A table cannot be {name} code by code, since rounding to counts makes steps. "
                "Drop that shape."
            )
        validation.one_of("shape", name, get_args(Shape))
    if {"increasing", "decreasing"} <= set(names):
        raise ValueError("shape cannot be both increasing and decreasing. Drop one.")
    return names


def _member(table: IntegerTable, codes: Floats, y: Floats, weights: Floats) -> Member[IntegerTable]:
    rss = float(weights @ (table.at(table.domain.input_of(codes)) * table.y_step - y) ** 2)
    extras = {"degree": table.degree, "pieces": table.layout.pieces}
    return Member(
        table, rss, (rss / weights.sum()) ** 0.5, table.max_error, table.max_error, extras
    )
