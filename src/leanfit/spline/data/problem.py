"""A curve-fitting problem, ready for any search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core import validation
from leanfit.core.arrays import Floats, Ints
from leanfit.core.losses import SQUARED, Loss
from leanfit.core.noise.rounding import UNROUNDED, Rounding, rounding
from leanfit.core.noise.scale import local_variance, smooth_variance
from leanfit.spline import bsplines
from leanfit.spline.data import prior, ranges
from leanfit.spline.data.constraints import FREE, Constraints
from leanfit.spline.data.prior import Points
from leanfit.spline.data.ranges import Ranges
from leanfit.spline.data.rows import Rows
from leanfit.spline.data.sites import Sites
from leanfit.spline.model import Spline

FEW_SITES = 64
"""Up to this many, a smoothing spline's eigenvalues cost less than the search."""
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
        The user's rows, where `rows` has been reweighted.
    models_noise : bool
        Whether the noise may be other than independent, even and Gaussian.
    uncorrelated : bool
        Whether the noise is known to be independent between rows.
    fine : bool
        Whether errors below `floor` matter. The tuned search cannot tell those apart.
    dispersion : float
        The variance at weight 1 that the rows are known to have at least, as counts do.
    chance : float
        A square that one row's noise is known to reach, as a rare case's does. Bins hide no step
        for holding such a row.
    nuisance : int
        How many coefficients were spent on covariates and a season, which y is given without.
    """

    rows: Rows
    sites: Sites
    degree: int
    fixed: Floats
    extrapolate: str
    constraints: Constraints = FREE
    loss: Loss = SQUARED
    models_noise: bool = False
    rounding: Rounding = UNROUNDED
    observed: Rows | None = None
    fine: bool = False
    dispersion: float = 0.0
    chance: float = 0.0
    nuisance: int = 0
    uncorrelated: bool = False

    @classmethod
    def of(
        cls,
        rows: Rows,
        degree: int,
        fixed_knots: Any = None,
        extrapolate: str = "linear",
        constraints: Constraints = FREE,
        loss: Loss = SQUARED,
        models_noise: bool = False,
    ) -> Self:
        """Check that the rows can carry this degree and these knots."""
        fixed, rows = np.empty(0), constraints.fold_rows(rows, degree)
        spanning = constraints.augment(rows)
        if fixed_knots is not None and np.size(fixed_knots):
            fixed = np.sort(constraints.fold(rows.places("fixed_knots", np.ravel(fixed_knots))))
            _check_fixed(fixed, spanning, degree)
        constraints.check_knots(fixed, degree)
        rounded = rounding(rows.y[rows.scrambled_ties()], degree > 0) if models_noise else UNROUNDED
        sites = Sites.of(spanning)
        return cls(
            rows, sites, degree, fixed, extrapolate, constraints, loss, models_noise, rounded
        )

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
        sites = Sites.of(self.constraints.augment(rows), self.chance)
        return replace(self, rows=rows, sites=sites, observed=observed)

    @cached_property
    def relaxed(self) -> "Problem":
        """The nearest problem that the tuned search can solve."""
        if self.plain:
            return self
        degree = self.degree if self.degree <= MAX_TUNED_DEGREE else 3
        fixed = self.fixed[depths(self.fixed) <= degree]
        return replace(self, degree=degree, fixed=fixed, constraints=FREE, loss=SQUARED, fine=False)

    @cached_property
    def local_variance(self) -> float:
        """The noise's variance at weight 1, as differences between neighbouring sites show it."""
        return local_variance(self.sites.x, self.sites.y, self.sites.w)

    @cached_property
    def most_variance(self) -> float:
        """The noise's variance if the curve is smooth, where rows are too few to do better."""
        x, y, w = self.sites.x, self.sites.y, self.sites.w
        if not (self.degree and 3 < len(x) <= FEW_SITES):
            return np.inf
        slack = 1 + (len(x) / 20) ** 2  # the more sites, the better they speak for themselves
        return slack * smooth_variance(x, y, w, self.sites.scatter, len(self.rows))

    @property
    def least_parameters(self) -> int:
        """The free coefficients of the smallest model."""
        own = self.degree + 1 + len(self.fixed) - self.constraints.equalities(self.degree)
        return own + self.nuisance

    @property
    def most_knots(self) -> int:
        """The size at which a spline passes through every site, or no more knots fit."""
        room = self.constraints.capacity(self.sites.x[0], self.sites.x[-1], self.degree)
        sites = len(self.sites) - max(self.nuisance - max(len(self.rows) - len(self.sites), 0), 0)
        return int(min(sites - self.degree - 1, max(room, len(self.fixed))))

    @property
    def plain(self) -> bool:
        """Whether the tuned search applies: least squares with no constraint, at a low degree."""
        free = not (self.constraints.on_curve or self.constraints.on_knots or self.fine)
        return free and not self.loss.minimax and self.degree <= MAX_TUNED_DEGREE

    @property
    def knot_range(self) -> tuple[float, float]:
        """The outermost places for a knot. In an end gap, one would only steepen the curve."""
        x = self.sites.x
        return float(self.fixed.min(initial=x[1])), float(self.fixed.max(initial=x[-2]))

    @cached_property
    def ranges(self) -> Ranges:
        """The range of y at each distinct x."""
        return ranges.of(self.rows)

    @cached_property
    def extremes(self) -> Ranges:
        """The ranges in brief, held down: what a minimax search fits."""
        return self.held_down(ranges.thinned(self.ranges))

    def held_down(self, extremes: Ranges) -> Ranges:
        """Add to the ranges the corridor across wide gaps, to hold a minimax curve within it."""
        x = self.sites.x
        wide = np.union1d(prior.holes(x), prior.wide(x, self.degree))
        if not (self.degree and len(wide)):
            return extremes
        places = np.setdiff1d(prior.across(x, wide), extremes.x)
        at = np.searchsorted(extremes.x, places)
        added = places, *prior.bounds_at(self.corridor, places)[::-1]  # no error between them
        return Ranges(*map(np.insert, extremes, (at, at, at), added))

    @cached_property
    def corridor(self) -> prior.Corridor:
        """The values that a curve may take between neighbouring sites."""
        x, y, w = self.sites.x, self.sites.y, self.sites.w
        return prior.corridor(x, y, w, min(self.local_variance, self.most_variance))

    @cached_property
    def points(self) -> Points:
        """The sites' x, y and w, among them the prior's pseudo-observations."""
        return prior.across_holes(self.corridor) if self.degree else self.corridor[:3]

    @cached_property
    def weight(self) -> float:
        """The sum of the weights of `points`."""
        return float(self.points[2].sum())

    @cached_property
    def trend(self) -> BSpline:
        """The best polynomial. Every model contains it, so a search may subtract it."""
        return self.solve(np.empty(0))[0]

    @cached_property
    def floor(self) -> float:
        """The loss on `points` that round-off leaves of an exact fit."""
        x, y, w = self.points
        stored = (8 * np.finfo(float).eps * np.abs(y).max()) ** 2 * w.sum()
        searched = 5e-14 * (self.degree + 1) * (w @ (y - self.trend(x)) ** 2)
        return float(stored + searched)

    @cached_property
    def base_loss(self) -> float:
        """The loss on `points` of the smallest model, which has only the fixed knots."""
        return max(self.solve(self.fixed)[1], self.floor)

    @cached_property
    def even_fits(self) -> tuple[Ints, Floats]:
        """Numbers of even knots, in steps of a half, and the RSS on the rows with each."""
        counts = (8 * 1.5 ** np.arange(12)).astype(np.int64)
        counts = counts[counts + self.least_parameters <= 0.75 * len(self.sites)]
        knots = [self.even_knots(count + len(self.fixed)) for count in counts]
        return counts, self.statistics(knots)[:, bsplines.RSS] + self.sites.scatter

    @cached_property
    def cubic(self) -> "Problem":
        """The same rows, for a smooth curve with no rules."""
        return replace(self, degree=3, fixed=np.empty(0), constraints=FREE)

    def solve(self, knots: Floats, points: Points | None = None) -> tuple[BSpline, float]:
        """Return the least-squares spline with these interior knots, and its RSS on `points`."""
        return bsplines.fit(points or self.points, knots, self.degree)

    def statistics(self, knots: Sequence[Floats]) -> Floats:
        """Return a row of `bsplines.least_squares`'s statistics for each set of knots."""
        return bsplines.fit_each(self.points, knots, self.degree, self.sites.binned)[1]

    def even_knots(self, size: int) -> Floats:
        """Return the fixed knots, and others with equal numbers of sites between them.

        If there are enough, some make corners at the edges of wide holes, so that the curve need
        not carry its slope across.
        """
        x, corners = self.sites.x, self._corners
        kept = self.fixed, corners[: None if size >= len(self.fixed) + len(corners) else 0]
        free = size - sum(map(len, kept))
        shares, sites = np.modf(np.arange(1, free + 1) * ((len(x) - 3) / (free + 1)) + 1)
        below = x[sites := sites.astype(np.int64)]
        return np.sort(np.concatenate([below + shares * (x[sites + 1] - below), *kept]))

    @cached_property
    def _corners(self) -> Floats:
        x = self.sites.x
        if len(self.points[0]) == len(x):  # there are no holes
            return x[:0]
        gaps = np.intersect1d(prior.holes(x), prior.wide(x, self.degree))
        return np.repeat(np.setdiff1d(x[np.append(gaps, gaps + 1)], x[[0, -1]]), self.degree)

    def oscillation(self, curve: BSpline) -> tuple[float, Floats]:
        """Return what a curve pays for leaving the corridor, and the places where it does."""
        places = np.empty(len(curve.c) - curve.k)
        cost = bsplines.oscillation(self.corridor, curve.t, curve.c, places)
        return cost, places[~np.isnan(places)] if cost else places[:0]

    def curve_of(self, model: Spline) -> BSpline:
        """Return a model on the rows' scale."""
        knots = bsplines.clamped(self.knots_of(model), model.breaks / self.rows.unit, model.degree)
        return BSpline.construct_fast(knots, model.coefficients.copy(), model.degree)

    def knots_of(self, model: Spline) -> Floats:
        """Return a model's interior knots on the rows' scale."""
        return model.breaks[1:-1] / self.rows.unit

    def searched(self, knots: Floats) -> Floats:
        """Return ascending knots less the fixed ones. A searched knot may share one's place."""
        if not len(self.fixed):
            return knots
        return np.delete(knots, np.searchsorted(knots, self.fixed) + depths(self.fixed))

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
