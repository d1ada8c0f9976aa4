"""Partially linear networks: a ridge regression on all the inputs, plus free units.

Where many inputs each add a slope, free units would spend twice the freedom on imitating them, and
could see only some. The flank of a tall, wide unit is straight enough to carry the regression, so
the result is still a plain network. The trend and the curved part are fitted by backfitting.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.rbf.free.fitness import Contender, summarise
from leanfit.rbf.free.guard import OvershootGuard
from leanfit.rbf.free.ridge import Ridge, RidgeSolution
from leanfit.rbf.scores import NetworkSummary
from leanfit.rbf.units.growth import refined_child
from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork, linear_network
from leanfit.rbf.units.refine import refine

_HEIGHTS = (10.0, 1000.0)  # in standard deviations of y; the most that single precision can bear
_CHILDREN = 4  # tried at each size
_SWEEPS = 4
_PATIENCE = 3  # sizes without gain


def partially_linear(
    rows: StandardRows,
    sample: StandardRows,
    rival: StandardNetwork,
    sizes: range,
    rng: np.random.Generator,
) -> list[Contender]:
    """Return such networks of these sizes, sought on the sample and finished on all the rows.

    `rival` is the best network without a trend.
    """
    ridge = Ridge(sample)
    parts = _curved_parts(ridge, rival, sizes.stop - 1, rng)
    if rows is not sample:
        ridge = Ridge(rows)
        parts = [_backfit(ridge, part) for part in parts]
    return [each for part in parts for each in _with_trend(ridge, part) if each.fit.size in sizes]


def _curved_parts(
    ridge: Ridge, rival: StandardNetwork, most: int, rng: np.random.Generator
) -> list[StandardNetwork]:
    """Return the free units to go with the trend: none, then one more at a time while they gain.

    None are sought unless a trend beats `rival`, or adds to it.
    """
    rows, count = ridge.rows, len(ridge.rows.y)
    parts = [linear_network(rows)]
    trend_scores = [_score(ridge, parts[0])]
    if min(trend_scores[0], _score(ridge, rival)) > summarise(rival, count).score:
        return parts
    while len(parts) < most and len(parts) - np.argmin(trend_scores) <= _PATIENCE:
        rest = _detrended(ridge, parts[-1])
        parent = parts[-1].measured(rest) if parts[-1].size else linear_network(rest)
        children = [refined_child(rest, parent, len(parts), rng) for _ in range(_CHILDREN)]
        part = _backfit(ridge, min(children, key=partial(_score, ridge)))
        rest = _detrended(ridge, part)
        parts.append(OvershootGuard(rest).restrain(part.measured(rest)))
        trend_scores.append(_score(ridge, parts[-1]))
    return [part for part in parts if not part.refused]


def _backfit(ridge: Ridge, part: StandardNetwork) -> StandardNetwork:
    """Return the curved part after refitting it and the trend in turn."""
    for _ in range(_SWEEPS if part.size else 0):
        rest = _detrended(ridge, part)
        part = refine(rest, part.measured(rest), rounds=1)
    return part


def _with_trend(ridge: Ridge, part: StandardNetwork) -> list[Contender]:
    """Return the networks that add the trend to `part`.

    The trend is one unit. Where even the tallest would bend, it is also offered as a hill and a
    hollow, whose bends cancel.
    """
    rows, count = ridge.rows, len(ridge.rows.y)
    trend = ridge.fit(part.residuals(rows))
    if not trend.slopes.any():
        return []
    # This height keeps the bend to about a quarter of the regression's standard error.
    error = np.sqrt(trend.mse * (trend.freedom + 1) / count) + 1e-300
    needed = 5 * np.abs(trend.slopes).sum() * np.linalg.norm(trend.slopes) / error
    height, found = np.clip(needed, *_HEIGHTS), []
    for heights in [[height], [height, -height]][: 1 + int(needed > height)]:
        flanks = [_flank(trend.slopes / len(heights), each) for each in heights]
        fit = replace(part, units=np.vstack([*flanks, part.units]))
        bias = fit.linear + np.average(fit.residuals(rows), weights=rows.weights)
        fit = replace(fit, linear=bias).measured(rows)
        summary = _summary(part, trend, count)._replace(size=fit.size, mse=fit.rss / count)
        found.append(Contender(fit, summary))
    return found


def _flank(slopes: Floats, height: float) -> Floats:
    """Return a unit with these slopes at the origin, which lies at its point of inflection."""
    total = np.abs(slopes).sum()
    shifts = np.sqrt(np.abs(slopes) / total)
    return np.r_[height, np.sign(slopes) * shifts * total * np.exp(0.5) / height, shifts]


def _detrended(ridge: Ridge, part: StandardNetwork) -> StandardRows:
    rows = ridge.rows
    return rows._replace(y=rows.y - ridge.fit(part.residuals(rows)).slopes @ rows.x)


def _summary(part: StandardNetwork, trend: RidgeSolution, rows: int) -> NetworkSummary:
    alone = summarise(part, rows)
    mse = np.inf if part.refused else trend.mse
    return NetworkSummary(
        alone.size + 1, rows, mse, alone.freedom + trend.freedom, alone.search_freedom
    )


def _score(ridge: Ridge, part: StandardNetwork) -> float:
    count, trend = len(ridge.rows.y), ridge.fit(part.residuals(ridge.rows))
    return _summary(part, trend, count).score
