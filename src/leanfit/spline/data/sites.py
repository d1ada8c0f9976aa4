"""The rows in brief: what the search works on, whatever their number."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import median_filter

from leanfit.core.arrays import Floats, Ints, blocks
from leanfit.spline.data import bins, prior
from leanfit.spline.data.rows import Rows

MOST_SITES = 8192
"""More distinct x than this are summarised in bins."""

_BINS_BY_COUNT, _BINS_BY_WIDTH = 1536, 512
_ROUNDS, _SPLITS_PER_ROUND = 10, 40
_ALONE = np.arange(-4, 5)  # edges that leave each site near a split in a bin of its own


@dataclass(frozen=True)
class Sites:
    """Weighted points at distinct x, on which any spline's RSS is the rows' less `scatter`.

    That is exact where the points are the means of tied rows, and very nearly so for bins.

    Attributes
    ----------
    x, y, w : ndarray
        The points, on the scales of `Rows`.
    scatter : float
        The part of the RSS that no curve can remove.
    """

    x: Floats
    y: Floats
    w: Floats
    scatter: float
    binned: bool

    @classmethod
    def of(cls, rows: Rows, chance: float = 0.0) -> Self:
        """Merge ties, and bin what remains if there is much of it. See `Problem.chance`."""
        x, y, w, scatter = _merge_ties(rows.x, rows.y, rows.w)
        if binned := len(x) > MOST_SITES:
            described = _describe_bins(x, y, w, prior.holes(x) + 1, chance)
            x, y, w = (described[:, i : i + 2].ravel() for i in (bins.X, bins.Y, bins.W))
            x, y, w, tied = _merge_ties(x[w > 0], y[w > 0], w[w > 0])
            scatter += tied + described[:, bins.SCATTER].sum()
        return cls(x, y, w, scatter, binned)

    def __len__(self) -> int:
        return len(self.x)


def _merge_ties(x: Floats, y: Floats, w: Floats) -> tuple[Floats, Floats, Floats, float]:
    """Merge equal x, and x such as 0.3 and 0.1 + 0.2, which a curve should not tell apart."""
    # Their last few bits may differ, unless x is so far from 0 that all its values are that close.
    close = min(1e-15 * max(abs(x[0]), abs(x[-1])), 1e-10 * (x[-1] - x[0]))
    if all(np.diff(x[part]).min() > close for part in blocks(len(x), 1)):
        return x, y, w, 0.0
    tied = np.diff(x) <= np.minimum(1e-15 * np.abs(x[1:]), close)
    starts = np.flatnonzero(np.concatenate([[True], ~tied]))
    counts = np.diff(starts, append=len(x))
    weight = np.add.reduceat(w, starts)
    mean = y[starts] + np.add.reduceat(w * (y - np.repeat(y[starts], counts)), starts) / weight
    places = np.append(x[starts[:-1]], x[-1])  # the range stays whole
    return places, mean, weight, float(w @ (y - np.repeat(mean, counts)) ** 2)


def _describe_bins(x: Floats, y: Floats, w: Floats, holes: Ints, chance: float) -> Floats:
    """Bin the sites, then split the bins that hide a step or a corner, for a knot to find."""
    by_count = np.linspace(0, len(x), _BINS_BY_COUNT + 1).astype(np.int64)
    by_width = np.searchsorted(x, np.linspace(x[0], x[-1], _BINS_BY_WIDTH, endpoint=False))
    # Only wide bins are cut again, since correlation shows best between bins of equal weight.
    wide = np.diff(x[by_count.clip(max=len(x) - 1)]) > (x[-1] - x[0]) / _BINS_BY_WIDTH
    by_width = by_width[wide[np.searchsorted(by_count, by_width, side="right") - 1]]
    cuts = np.concatenate([[0, len(x)], holes])
    edges = _add_cuts(np.union1d(by_count, by_width), cuts)
    described = _describe(x, y, w, edges[:-1], edges[1:])
    least = 1e-26 * w.max() * max(y.max(), -y.min()) ** 2  # round-off
    for left in range(_ROUNDS, -1, -1):
        scatter, bend, step = described[:, bins.SCATTER : bins.STEP_SITE].T
        rest, full = (scatter - bend) / np.maximum(np.diff(edges) - 3, 1), np.diff(edges) > 3
        gain = np.maximum(step - bend, rest)
        # In independent noise the best step's gain is typically a fifth of this; in drift, more.
        noise = np.maximum(25 * rest, 5 * gain)[full]
        nearby = median_filter(noise, 17).clip(max(np.median(noise), least, chance))
        plain = np.interp(edges[:-1], edges[:-1][full], nearby)
        hiding = np.flatnonzero(gain > plain)
        if not len(hiding) or not left:
            break
        worst = hiding[np.argsort(-gain[hiding])[:_SPLITS_PER_ROUND]]
        finer = _add_cuts(edges, described[worst, bins.STEP_SITE].astype(np.int64))
        parent = np.searchsorted(edges, finer[:-1], side="right") - 1
        changed = np.diff(finer) != np.diff(edges)[parent]
        edges, described = finer, described[parent]
        described[changed] = _describe(x, y, w, edges[:-1][changed], edges[1:][changed])
    described[:, bins.SCATTER] -= bend * (bend > plain)  # a curve removes that much
    return described


def _add_cuts(edges: Ints, cuts: Ints) -> Ints:
    return np.union1d(edges, np.clip(cuts[:, None] + _ALONE, 0, edges[-1]))


def _describe(x: Floats, y: Floats, w: Floats, starts: Ints, stops: Ints) -> Floats:
    described = np.zeros((len(starts), bins.COLUMNS))
    bins.describe(x, y, w, starts, stops, described)
    return described
