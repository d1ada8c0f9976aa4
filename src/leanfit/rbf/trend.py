"""A ridge regression in the form of one very wide unit.

On a small noisy table a linear model is often right, and a free unit would spend twice its
freedom on imitating one. The flank of a tall, wide unit is flat enough to stand in for it.
"""

from dataclasses import replace

import numpy as np

from leanfit import criteria
from leanfit.arrays import Floats
from leanfit.rbf.fit import Fit
from leanfit.rbf.kernels import Rows

_HEIGHTS = (10.0, 80.0)  # in standard deviations of y
_RIDGES = np.logspace(-8, 2, 61)  # per row
_MOST_WORK = 1e10


def trend(rows: Rows) -> Fit | None:
    """Return the unit that follows the best ridge regression, unless that is out of reach."""
    if rows.x.size * min(rows.x.shape) > _MOST_WORK:
        return None
    slopes, freedom = _ridge(rows)
    if not slopes.any():
        return None
    total = np.abs(slopes).sum()
    # The taller it is, the less it bends. This keeps the bend to about a tenth of the noise.
    noise = np.sqrt(np.average((rows.y - slopes @ rows.x) ** 2, weights=rows.weights))
    height = np.clip(12 * total * np.linalg.norm(slopes) / (noise + 1e-12), *_HEIGHTS)
    # The rows lie one width from the centre, where a Gaussian is straightest.
    shifts = np.sqrt(np.abs(slopes) / total)
    scales = np.sign(slopes) * shifts * total * np.exp(0.5) / height
    fit = Fit(np.zeros(1), np.r_[height, scales, shifts][None], scales**2, freedom=freedom)
    bias = np.average(fit.residuals(rows), weights=rows.weights)
    fit = replace(fit, linear=np.array([bias])).measured(rows)
    return replace(fit, noise=fit.rss / len(rows.y) + 1e-12, searched=False)


def _ridge(rows: Rows) -> tuple[Floats, float]:
    """Return the slopes and freedom at the ridge of greatest evidence. The rows are centred."""
    count, roots = len(rows.y), np.sqrt(rows.weights)
    directions, singular, patterns = np.linalg.svd(rows.x * roots, full_matrices=False)
    loads = patterns @ (rows.y * roots)
    kept = singular**2 / (singular**2 + count * _RIDGES[:, None])
    misfits = np.maximum(rows.weights @ rows.y**2 - kept @ loads**2, 0.0)
    best = np.argmin(criteria.deviance(misfits, count - 1) - np.log1p(-kept).sum(axis=1))
    slopes = directions @ (singular * loads / (singular**2 + count * _RIDGES[best]))
    return slopes, 1 + float(kept[best].sum())
