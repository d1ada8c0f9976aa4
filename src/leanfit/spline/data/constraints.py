"""What the user demands of the curve and its knots, checked for contradictions."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, Self

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.core.scales import LINKS
from leanfit.spline.data.rows import Rows

SHAPES = {
    "nonnegative": (0, 1),
    "increasing": (1, 1),
    "decreasing": (1, -1),
    "convex": (2, 1),
    "concave": (2, -1),
}
"""Each shape, as a derivative and the sign that it keeps."""

MAX_PINS = 200
_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Constraints:
    """The constraints, with every x on the rows' scale. A length of 0 means that there is none.

    Attributes
    ----------
    shapes : tuple of str
        Keys of `SHAPES`.
    pins : ndarray of shape (count, 2)
        The x and y that the curve passes through, by ascending x.
    start, period : float
        The one period to which a periodic curve is fitted.
    step, phase : float
        Knots lie at phase + a multiple of step.
    spacing : float
        The least length of a piece.
    """

    shapes: tuple[str, ...] = ()
    pins: Floats = field(default_factory=lambda: np.empty((0, 2)))
    start: float = 0.0
    period: float = 0.0
    step: float = 0.0
    phase: float = 0.0
    spacing: float = 0.0

    @classmethod
    def of(
        cls,
        rows: Rows,
        shape: Any = None,
        through: Any = None,
        periodic: Any = None,
        knot_step: Any = None,
        min_spacing: Any = None,
    ) -> Self:
        """Check the estimator's parameters of these names."""
        step = length_of("knot_step", knot_step, rows)
        free = cls(
            shapes=_shapes(shape),
            start=float(rows.x[0]),
            period=length_of("periodic", periodic, rows),
            step=step,
            phase=_phase(rows, step * rows.unit) / rows.unit if step else 0.0,
            spacing=length_of("min_spacing", min_spacing, rows),
        )
        if rows.axis.kind == "log" or rows.link != "identity":
            free = free._on_log_scales(rows)
        if free.period and (bent := [name for name in free.shapes if SHAPES[name][0]]):
            raise ValueError(
                f"periodic contradicts shape={bent[0]!r}: only a constant is both. Drop one."
            )
        if through is None:
            return free
        pins = _pins(through, rows)
        pins[:, 0] = free.fold(pins[:, 0])
        pinned = replace(free, pins=np.unique(pins, axis=0))
        pinned._check_pins(rows)
        return pinned

    @property
    def on_curve(self) -> bool:
        """Whether the coefficients are constrained."""
        return bool(self.shapes or len(self.pins) or self.period)

    @property
    def on_knots(self) -> bool:
        """Whether the knots' places are constrained."""
        return bool(self.step or self.spacing)

    def sign(self, derivative: int) -> int:
        """Return the sign that a derivative must keep, or 0 if it is free."""
        return sum(SHAPES[name][1] for name in self.shapes if SHAPES[name][0] == derivative)

    def seam(self, degree: int) -> int:
        """Return how many of the value and its derivatives are equal at the range's two ends."""
        return max(degree, 1) if self.period else 0

    def equalities(self, degree: int) -> int:
        """Return how many coefficients the constraints settle."""
        return len(self.pins) + self.seam(degree)

    def fold(self, x: Floats) -> Floats:
        """Return `x` moved by whole periods into the one that is fitted."""
        if not self.period or not len(x):
            return x
        blur = 8 * _EPSILON * max(np.abs(x).max(), abs(self.start) + self.period)
        folded = x - np.floor((x - self.start + blur) / self.period) * self.period
        folded[folded <= self.start + blur] = self.start
        return folded

    def fold_rows(self, rows: Rows, degree: int) -> Rows:
        """Return the rows in one period, with x that differ only by round-off made equal.

        Steps on multiples of `step` fall on rows, and round-off then decides a row's side. There
        the rows are folded exactly as the model will fold them, so that its errors are true.
        """
        if not self.period:
            return rows
        if self.step and degree == 0:
            end = self.start + self.period
            x = rows.x - np.floor((rows.x - self.start) / self.period) * self.period
            x = x.clip(self.start, np.nextafter(end, -np.inf))
            return rows.holding(x, rows.y, rows.w)
        x, blur = self.fold(rows.x), 8 * _EPSILON * np.abs(rows.x[[0, -1]]).max()
        gaps = np.diff(ascending := np.sort(x))
        if gaps[gaps <= blur].any():
            places = ascending[np.append(True, gaps > blur)]
            x = places[np.searchsorted(places, x, side="right") - 1]
        return rows.holding(x, rows.y, rows.w)

    def augment(self, rows: Rows) -> Rows:
        """Return rows that span the curve's whole range and have the same RSS, if it obeys.

        Each pin is a row, and a periodic curve's first rows stand half at each end.
        """
        if not (len(self.pins) or self.period):
            return rows
        x, y, w = rows.x, rows.y, rows.w
        if len(self.pins):
            at, added = np.searchsorted(x, self.pins[:, 0]), (*self.pins.T, w.max())
            x, y, w = map(np.insert, (x, y, w), (at, at, at), added)
        if self.period:
            first = np.searchsorted(x, self.start, side="right")
            x, y = np.append(x, x[:first] + self.period), np.append(y, y[:first])
            w = np.concatenate([w[:first] / 2, w[first:], w[:first] / 2])
        return replace(rows, x=x, y=y, w=w, numbers=None)

    def check_knots(self, fixed: Floats, degree: int) -> None:
        """Refuse a degree or fixed knots that these constraints rule out."""
        for name in self.shapes:
            if SHAPES[name][0] == 2 and not degree:
                raise ValueError(f"shape={name!r} contradicts degree=0, whose curves are steps.")
            if SHAPES[name][0] == 2 and (fixed[degree:] == fixed[:-degree]).any():
                raise ValueError(
                    f"shape={name!r} contradicts fixed_knots, where a knot repeated "
                    f"{degree + 1} times makes a jump. Repeat it less."
                )
        if self.step:
            steps = (fixed - self.phase) / self.step
            if (np.abs(steps - np.round(steps)) > 1e-6).any():
                raise ValueError("fixed_knots must be multiples of knot_step. Move them.")
        if self.spacing and (np.diff(fixed) < self.spacing * (1 - 1e-9)).any():
            raise ValueError("fixed_knots are closer than min_spacing. Move them, or lower it.")

    def knot_range(self, start: float, end: float) -> tuple[float, float, float]:
        """Return the first and last places for a knot in a range, and the least distance apart."""
        blur = 4 * _EPSILON * max(abs(start), abs(end))
        if not self.step:
            spacing = self.spacing + blur if self.spacing else 0.0
            return start + max(spacing, blur), end - max(spacing, blur), spacing
        inset = max(self.spacing - 1e-9 * self.step, 1e-9 * self.step, blur)
        low = self.phase + np.ceil((start + inset - self.phase) / self.step) * self.step
        high = self.phase + np.floor((end - inset - self.phase) / self.step) * self.step
        return low, high, np.ceil(self.spacing / self.step * (1 - 1e-12)) * self.step

    def capacity(self, start: float, end: float, degree: int) -> float:
        """Return the most knots that fit in a range."""
        if not self.on_knots:
            return np.inf
        low, high, spacing = self.knot_range(start, end)
        places = max(np.floor((high - low) / (spacing or self.step) + 1e-9) + 1, 0)
        return float(places * (1 if spacing else max(degree, 1)))

    def _on_log_scales(self, rows: Rows) -> Self:
        """Refuse what a logarithm does not preserve. An exponential is nonnegative anyway."""
        lengths = {"periodic": self.period, "knot_step": self.step, "min_spacing": self.spacing}
        lost = [name for name, length in lengths.items() if length and rows.axis.kind == "log"]
        lost += [f"shape={name!r}" for name in self.shapes if SHAPES[name][0] == 2]
        if lost:
            option = "log_x" if rows.axis.kind == "log" else "log_y"
            raise ValueError(
                f"{option} contradicts {lost[0]}, which a logarithm does not preserve. Drop one, "
                "or take the logarithms yourself."
            )
        kept = (name for name in self.shapes if SHAPES[name][0] or rows.link == "identity")
        return replace(self, shapes=tuple(kept))

    def _check_pins(self, rows: Rows) -> None:
        x, y = self.pins.T
        if (clash := np.flatnonzero(np.diff(x) == 0)).size:
            place = rows.axis.values(x[clash[0]] * rows.unit)
            raise ValueError(f"through gives two values of y at x = {place}. Keep one.")
        slopes = np.diff(y) / np.diff(x)
        blur = 1e-12 * np.abs(slopes).max(initial=0.0)
        for name in self.shapes:
            derivative, sign = SHAPES[name]
            if (sign * (y, slopes, np.diff(slopes))[derivative] < -blur * (derivative == 2)).any():
                raise ValueError(
                    f"through contradicts shape={name!r}: no {name} curve passes through those "
                    "points. Change or drop one of them."
                )


def _shapes(shape: Any) -> tuple[str, ...]:
    if shape is None:
        return ()
    names = tuple(shape) if isinstance(shape, tuple | list | set | frozenset) else (shape,)
    for name in names:
        validation.one_of("shape", name, SHAPES)
    for pair, both in (("increasing decreasing", "constant"), ("convex concave", "straight line")):
        one, other = pair.split()
        if one in names and other in names:
            raise ValueError(
                f"shape {one!r} contradicts {other!r}: only a {both} is both. Drop one."
            )
    return tuple(name for name in SHAPES if name in names)


def length_of(name: str, value: Any, rows: Rows) -> float:
    """Return a distance along x on the rows' scale. With dates, a plain number is seconds."""
    if value is None:
        return 0.0
    if isinstance(value, timedelta):
        value = value.total_seconds()
    elif isinstance(value, np.timedelta64):
        if np.datetime_data(value.dtype)[0] in "YM":
            raise ValueError(f"{name} cannot be in months or years, which vary. Give days.")
        value = value / np.timedelta64(1, "s")
    if isinstance(value, bool):
        raise ValueError(f"{name} must be a distance along x, such as 24, not {value}.")
    length = validation.positive(name, value) / rows.unit
    if not 1e3 * _EPSILON * np.abs(rows.x[[0, -1]]).max() < length < 1e12:
        raise ValueError(f"{name}={value:g} is out of all proportion to x. Check its units.")
    return length


def _phase(rows: Rows, step: float) -> float:
    """Return the offset on the axis of a multiple of `step`, without rounding a large origin."""
    top, bottom = step.as_integer_ratio()
    return -rows.axis.origin * bottom % top / bottom


def _pins(through: Any, rows: Rows) -> Floats:
    try:
        pairs = [(x, y) for x, y in through]
    except (TypeError, ValueError):
        raise ValueError(
            f"through must be a list of (x, y) pairs, such as [(0, 0)], not {through!r}."
        ) from None
    if len(pairs) > MAX_PINS:
        raise ValueError(f"through has {len(pairs)} points; the most is {MAX_PINS}.")
    x = rows.places("through", [x for x, _ in pairs])
    y = LINKS[rows.link].forward(validation.finite_column("through", [y for _, y in pairs]))
    validation.refuse_rows(~np.isfinite(y), f"through has a y that has no {rows.link}")
    return np.column_stack([x, y])


FREE = Constraints()
