"""Several quantiles on shared knots, each fitted outwards from the middle so that none cross."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.front import Member
from leanfit.spline import bsplines
from leanfit.spline.centiles import Centiles
from leanfit.spline.generalized.family import JointFit
from leanfit.spline.generalized.fitting import JointFits
from leanfit.spline.generalized.quantiles import Quantile
from leanfit.spline.solvers.constrained.solver import UnmetError


def leading(levels: Floats) -> list[float]:
    """Return the levels that are searched for knots: the most central, then the outermost."""
    return list(dict.fromkeys(levels[[_centre(levels), 0, -1]].tolist()))


def fit_levels(
    archives: Sequence[JointFits], levels: Floats
) -> tuple[list[Member[Centiles]], JointFits]:
    """Return a member for each size, and an archive whose deviances stand for all the levels'.

    `archives` are those of the `leading` levels. The first one's noise and season serve all.
    """
    middle = archives[0]
    assert isinstance(middle.family, Quantile)
    families = [replace(middle.family, level=float(level)) for level in levels]
    fitted: dict[int, list[JointFit]] = {}
    nearby: list[JointFit] = []
    for knots in _shared_knots(archives):
        with contextlib.suppress(UnmetError):
            fitted[len(knots)] = nearby = _in_order(families, knots, middle, nearby)
    reference = fitted[
        min(fitted, key=lambda size: abs(size - max(len(each.guide.knots) for each in archives)))
    ]
    scales = np.array(
        [each.calibrated(fit).scale for each, fit in zip(families, reference, strict=True)]
    )
    count, centre = _independent_levels(levels), _centre(levels)

    def pooled(fits: list[JointFit]) -> JointFit:
        """A knot costs more coefficients here than in one curve, and Akaike's price for each."""
        total = count * np.mean(scales * [fit.deviance for fit in fits])
        total += 2 * (count - 1) * len(fits[0].knots)
        return fits[centre]._replace(deviance=float(total / middle.family.scale))

    archive = JointFits(
        middle.family, pooled(reference), {size: pooled(fits) for size, fits in fitted.items()}
    )
    return [_member(families, fits) for fits in fitted.values()], archive


def _centre(levels: Floats | Sequence[float]) -> int:
    return int(np.abs(np.subtract(levels, 0.5)).argmin())


def _independent_levels(levels: Floats) -> float:
    """Return how many independent levels would vary as much, by Satterthwaite's rule."""
    odds = levels / (1 - levels)
    squared_correlations = np.minimum.outer(odds, odds) / np.maximum.outer(odds, odds)
    return float(len(levels) ** 2 / squared_correlations.sum())


def _shared_knots(archives: Sequence[JointFits]) -> list[Floats]:
    """Return for each size the knots that serve the archives' working problems best.

    They are one archive's own, or those of the size before with one more that an archive chose.
    """
    problem, problems = archives[0].family.problem, [each.weighting.problem for each in archives]
    pool = np.unique(np.concatenate([each.guide.knots for each in archives]))
    gap, shared = max(problem.constraints.spacing, 1e-9), [problem.fixed]
    for size in range(len(problem.fixed) + 1, max(max(each.fits) for each in archives) + 1):
        found = [each.fits[size].knots for each in archives if size in each.fits]
        if len(last := shared[-1]) == size - 1:
            apart = np.abs(pool[:, None] - last).min(axis=1, initial=np.inf) >= gap
            found += [np.sort(np.append(last, knot)) for knot in pool[apart]]
        if found:
            rss = sum(each.statistics(found)[:, bsplines.RSS] for each in problems)
            shared.append(found[np.argmin(rss)])
    return shared


def _in_order(
    families: Sequence[Quantile], knots: Floats, middle: JointFits, nearby: list[JointFit]
) -> list[JointFit]:
    """Bound each level's coefficients by its inner neighbour's. B-splines are never negative.

    Each fit starts from its level's among those `nearby`, if there are any.
    """
    centre = _centre([family.level for family in families])
    design = families[centre].design(knots).constrained(middle.family.problem)
    fits = {centre: families[centre].fit(design, middle.family.predictor(middle.guide))}
    free = np.full(design.splines, np.inf)
    for level in [*range(centre + 1, len(families)), *range(centre - 1, -1, -1)]:
        family, inner = families[level], fits[level - 1 if level > centre else level + 1]
        bounds = (inner.curve.c, free) if level > centre else (-free, inner.curve.c)
        fit = family.fit(
            design.between(*bounds), family.predictor(nearby[level] if nearby else inner)
        )
        fit.curve.c[:] = fit.curve.c.clip(*bounds)
        fits[level] = fit
    return [fits[level] for level in range(len(families))]


def _member(families: Sequence[Quantile], fits: list[JointFit]) -> Member[Centiles]:
    """Return the model, with the most central curve's errors and the mean pinball loss."""
    members = [family.member(fit) for family, fit in zip(families, fits, strict=True)]
    levels = np.array([family.level for family in families])
    centre = members[_centre(levels)]
    model = Centiles(levels, tuple(member.model for member in members))
    loss = sum(fit.deviance for fit in fits)
    mean = float(np.mean([member.extras["pinball_loss"] for member in members]))
    return Member(model, centre.rss, centre.rmse, centre.max_error, loss, {"pinball_loss": mean})
