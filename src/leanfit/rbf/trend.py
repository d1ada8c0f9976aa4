"""Partially linear networks: a ridge regression on all the inputs, plus free units.

Where many inputs each add a slope, free units would spend twice the freedom on imitating them, and
could see only some. The flank of a tall, wide unit is straight enough to carry the regression, so
the result is still a plain network. The trend and the curved part are fitted by backfitting.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.rbf.fit import Fit, linear_fit
from leanfit.rbf.guard import Guard
from leanfit.rbf.kernels import Rows
from leanfit.rbf.population import develop, record
from leanfit.rbf.refine import refine
from leanfit.rbf.ridge import Regression, Ridge
from leanfit.rbf.scores import Record, scores

_HEIGHTS = (10.0, 1000.0)  # in standard deviations of y; the most that single precision can bear
_CHILDREN = 4  # tried at each size
_SWEEPS = 4
_PATIENCE = 3  # sizes without gain


def curved_parts(ridge: Ridge, rival: Fit, most: int, rng: np.random.Generator) -> list[Fit]:
    """Return the free units to go with the trend: none, then one more at a time while they gain.

    None are sought unless a trend beats `rival`, the best network without one, or adds to it.
    """
    rows, count = ridge.rows, len(ridge.rows.y)
    parts = [linear_fit(rows)]
    marks = [_score(ridge, parts[0])]
    if min(marks[0], _score(ridge, rival)) > scores("auto", [record(rival, count)], count)[0]:
        return parts
    while len(parts) < most and len(parts) - np.argmin(marks) <= _PATIENCE:
        rest = _detrended(ridge, parts[-1])
        parent = parts[-1].measured(rest) if parts[-1].size else linear_fit(rest)
        children = [develop(rest, parent, len(parts), rng) for _ in range(_CHILDREN)]
        part = backfit(ridge, min(children, key=partial(_score, ridge)))
        rest = _detrended(ridge, part)
        parts.append(Guard(rest).calm(part.measured(rest)))
        marks.append(_score(ridge, parts[-1]))
    return [part for part in parts if not part.refused]


def backfit(ridge: Ridge, part: Fit) -> Fit:
    """Return the curved part after refitting it and the trend in turn."""
    for _ in range(_SWEEPS if part.size else 0):
        rest = _detrended(ridge, part)
        part = refine(rest, part.measured(rest), rounds=1)
    return part


def with_trend(ridge: Ridge, part: Fit) -> list[tuple[Fit, Record]]:
    """Return the networks that add the trend to `part`, with their records.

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
        found.append(
            (fit, _record(part, trend, count)._replace(size=fit.size, mse=fit.rss / count))
        )
    return found


def _flank(slopes: Floats, height: float) -> Floats:
    """Return a unit with these slopes at the origin, which lies at its point of inflection."""
    total = np.abs(slopes).sum()
    shifts = np.sqrt(np.abs(slopes) / total)
    return np.r_[height, np.sign(slopes) * shifts * total * np.exp(0.5) / height, shifts]


def _detrended(ridge: Ridge, part: Fit) -> Rows:
    rows = ridge.rows
    return rows._replace(y=rows.y - ridge.fit(part.residuals(rows)).slopes @ rows.x)


def _record(part: Fit, trend: Regression, rows: int) -> Record:
    alone = record(part, rows)
    mse = np.inf if part.refused else trend.mse
    return Record(alone.size + 1, mse, alone.freedom + trend.freedom, alone.searching)


def _score(ridge: Ridge, part: Fit) -> float:
    count, trend = len(ridge.rows.y), ridge.fit(part.residuals(ridge.rows))
    return float(scores("auto", [_record(part, trend, count)], count)[0])
