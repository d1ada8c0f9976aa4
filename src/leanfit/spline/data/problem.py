"""A curve-fitting problem, ready for any search."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core import validation
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.spline import bsplines
from leanfit.spline.data import envelope, prior
from leanfit.spline.data.constraints import FREE, Constraints
from leanfit.spline.data.envelope import Envelope
from leanfit.spline.data.rows import Rows
from leanfit.spline.data.sites import Sites
from leanfit.spline.model import Spline

Points = tuple[Floats, Floats, Floats]

LOSSES = ("squared", "huber", "max")
OVERSHOOT = 0.25
"""How far past the range of y a curve may go in a gap, as a share of that range."""
MAX_TUNED_DEGREE = 5
"""Above this, sums of powers lose too many digits."""


@dataclass(frozen=True)
class Problem:
    """The data and the settings that every candidate shares. All x are on the rows' scale.

    Attributes
    ----------
    sites : Sites
        The rows in brief, with the constraints' points among them. They span the curve's range.
    observed : Rows or None
        The user's rows, where `rows` has been reweighted for Huber's loss.
    fine : bool
        Whether errors below `floor` matter. The tuned search cannot tell those apart.
    """

    rows: Rows
    sites: Sites
    degree: int
    fixed: Floats
    extrapolate: str
    constraints: Constraints = FREE
    loss: str = "squared"
    observed: Rows | None = None
    fine: bool = False

    @classmethod
    def of(
        cls,
        rows: Rows,
        degree: int,
        fixed_knots: Any = None,
        extrapolate: str = "linear",
        constraints: Constraints = FREE,
        loss: str = "squared",
    ) -> Self:
        """Check that the rows can carry this degree and these knots."""
        fixed, rows = np.empty(0), constraints.fold_rows(rows, degree)
        spanning = constraints.augment(rows)
        if fixed_knots is not None and np.size(fixed_knots):
            fixed = np.sort(constraints.fold(rows.places("fixed_knots", np.ravel(fixed_knots))))
            _check_fixed(fixed, spanning, degree)
        constraints.check_knots(fixed, degree)
        return cls(rows, Sites.of(spanning), degree, fixed, extrapolate, constraints, loss)

    def __post_init__(self) -> None:
        needed = max(self.degree + 1 + len(self.fixed), 2)
        if len(self.sites) < needed:
            knots = f" with {len(self.fixed)} fixed_knots" if len(self.fixed) else ""
            raise ValueError(
                f"degree {self.degree}{knots} needs at least {needed} distinct x values, but got "
                f"{len(self.sites)} (n_samples={len(self.rows)}). Lower the degree or add rows."
            )
        self._check_support()

    def on(self, rows: Rows, observed: Rows | None = None) -> Self:
        """Return the same problem on other rows of the same scale."""
        sites = Sites.of(self.constraints.augment(rows))
        return replace(self, rows=rows, sites=sites, observed=observed)

    @property
    def most_knots(self) -> int:
        """The size at which a spline passes through every site, or no more knots fit."""
        room = self.constraints.capacity(self.sites.x[0], self.sites.x[-1], self.degree)
        return int(min(len(self.sites) - self.degree - 1, max(room, len(self.fixed))))

    @property
    def plain(self) -> bool:
        """Whether the tuned search applies: least squares with no constraint, at a low degree."""
        free = not (self.constraints.on_curve or self.constraints.on_knots or self.fine)
        return free and self.loss != "max" and self.degree <= MAX_TUNED_DEGREE

    @property
    def calm_range(self) -> tuple[float, float]:
        """The middle and half-width of the values that a curve may take in a gap."""
        y = self.sites.y
        return y.min() + np.ptp(y) / 2, np.ptp(y) * (0.5 + OVERSHOOT)

    @cached_property
    def envelope(self) -> Envelope:
        """The range of y at each distinct x."""
        return envelope.of(self.rows)

    def held_down(self, extremes: Envelope) -> Envelope:
        """Add to an envelope the bounds that hold a minimax curve down across wide gaps."""
        probes = np.setdiff1d(self.anchors.probes, extremes.x) if len(self.anchors.x) else ()
        if not len(probes):
            return extremes
        (middle, half), at = self.calm_range, np.searchsorted(extremes.x, probes)
        added = probes, middle + half, middle - half  # crossed, so no error lies between them
        return Envelope(*map(np.insert, extremes, (at, at, at), added))

    @cached_property
    def anchors(self) -> prior.Anchors:
        """The faint points across wide gaps. Steps cross any gap calmly."""
        sites = self.sites
        if self.degree < 1:
            return prior.NONE
        return prior.find_anchors(sites.x, sites.y, sites.w, self._wide_gaps())

    def points(self, strength: float = 1.0) -> Points:
        """Return the sites' x, y and w, with the anchors' among them at this strength."""
        sites, anchors = self.sites, self.anchors
        if not strength or not len(anchors.x):
            return sites.x, sites.y, sites.w
        at = np.searchsorted(sites.x, anchors.x)
        x, y = np.insert(sites.x, at, anchors.x), np.insert(sites.y, at, anchors.y)
        return x, y, np.insert(sites.w, at, anchors.w * strength)

    @cached_property
    def weight(self) -> float:
        """The sum of the weights of `points`."""
        return float(self.points()[2].sum())

    @cached_property
    def trend(self) -> BSpline:
        """The best polynomial. Every model contains it, so a search may subtract it."""
        return self.solve(np.empty(0), self.points())[0]

    @cached_property
    def round_off(self) -> float:
        """The loss on `points` that round-off leaves of an exact fit."""
        x, y, w = self.points()
        stored = (8 * np.finfo(float).eps * np.abs(y).max()) ** 2 * w.sum()
        searched = 5e-14 * (self.degree + 1) * (w @ (y - self.trend(x)) ** 2)
        return float(stored + searched)

    @property
    def floor(self) -> float:
        """The loss on `points` at which a fit is exact, allowing for the anchors."""
        return self.round_off + float(self.anchors.slack)

    @cached_property
    def base_loss(self) -> float:
        """The loss on `points` of the smallest model, which has only the fixed knots."""
        return max(self.solve(self.fixed, self.points())[1], self.floor)

    def solve(self, knots: Floats, points: Points) -> tuple[BSpline, float]:
        """Return the least-squares spline with these interior knots, and its RSS on `points`."""
        x, y, w = points
        padded = clamped(knots, x, self.degree)
        level, heaviest = y[len(y) // 2], w.max()  # so that constant y comes out exactly
        band = np.zeros((len(knots) + self.degree + 1, self.degree + 2))
        rss = bsplines.triangulate(x, y - level, w / heaviest, padded, band)
        coefficients = np.empty(len(band))
        bsplines.back_substitute(band, coefficients)
        return BSpline.construct_fast(padded, coefficients + level, self.degree), rss * heaviest

    def curve_of(self, model: Spline) -> BSpline:
        """Return a model on the rows' scale."""
        knots = clamped(self.knots_of(model), model.breaks / self.rows.unit, model.degree)
        return BSpline.construct_fast(knots, model.coefficients.copy(), model.degree)

    def knots_of(self, model: Spline) -> Floats:
        """Return a model's interior knots on the rows' scale."""
        return model.breaks[1:-1] / self.rows.unit

    def searched(self, knots: Floats) -> Floats:
        """Return ascending knots less the fixed ones. A searched knot may share one's place."""
        if not len(self.fixed):
            return knots
        return np.delete(knots, np.searchsorted(knots, self.fixed) + depths(self.fixed))

    def _wide_gaps(self) -> Bools:
        """Mark holes in the data, and gaps so long that even a polynomial might swing in them."""
        x = self.sites.x
        wide = np.diff(x) > 2 * (x[-1] - x[0]) / (self.degree + 1) ** 2
        wide[np.searchsorted(x, self.sites.after_holes) - 1] = True
        return wide

    def _check_support(self) -> None:
        """Refuse fixed knots unless each B-spline can have a site of its own."""
        x, order, site = self.sites.x, self.degree + 1, 0
        padded = np.concatenate([np.full(order, -np.inf), self.fixed, np.full(order, np.inf)])
        for i in range(len(self.fixed) + order):
            jump = padded[i] == padded[i + self.degree]
            site = max(site, int(np.searchsorted(x, padded[i], "left" if jump else "right"))) + 1
            if site > len(x) or x[site - 1] >= padded[i + order]:
                near = self.fixed[min(i, len(self.fixed) - 1)] * self.rows.unit
                raise ValueError(
                    f"fixed_knots leave too few rows near {self.rows.axis.values(near)} to settle "
                    "the curve there. Remove a knot, or move them apart."
                )


def clamped(knots: Floats, x: Floats, degree: int) -> Floats:
    """Return interior knots between degree + 1 copies of each end of `x`, as SciPy takes them."""
    ends = np.ones(degree + 1)
    return np.concatenate([ends * x[0], knots, ends * x[-1]])


def depths(knots: Floats) -> Ints:
    """Return for each of the ascending knots how many earlier ones share its place."""
    return np.arange(len(knots)) - np.searchsorted(knots, knots)


def _check_fixed(fixed: Floats, rows: Rows, degree: int) -> None:
    start, end = rows.axis.values(rows.x[[0, -1]] * rows.unit)
    if fixed[0] <= rows.x[0] or fixed[-1] >= rows.x[-1]:
        raise ValueError(f"fixed_knots must lie strictly inside the range of x, {start} to {end}.")
    repeats = int(np.unique(fixed, return_counts=True)[1].max())
    validation.whole_number(
        "The number of times that fixed_knots repeats a knot", repeats, 1, degree + 1
    )
