"""How well each spline explains the rows, under independent or correlated noise.

docs/method.md derives the formulas.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.core.front import Front
from leanfit.core.noise.scale import PLAINLY, SMOOTHEST
from leanfit.spline import bsplines
from leanfit.spline.data.problem import Problem
from leanfit.spline.model import Spline

ROWS_PER_KNOT = 1.25
"""A knot spends one row on its coefficient, and one on its place if the rows can settle that."""
LEAST_CORRELATED = 20
"""With fewer sites, correlation cannot be told from a curve."""
LEAST_CROSSINGS = 4.0
"""Noise must forget itself this many times within the record. What wanders more is signal."""
_SETTLED = 0.1  # a fall in the log variance that chance explains, on a few hundred rows
_FAINT = 1e-7  # noise whose variance is this share of y's squared range is as good as none


class Summary(NamedTuple):
    """All that scores depend on, for splines of ascending size."""

    sizes: Ints
    rss: Floats
    statistics: Floats
    """A row of `bsplines.least_squares`'s statistics for each."""

    @classmethod
    def of(cls, problem: Problem, knots: Sequence[Floats], rss: Floats) -> "Summary":
        """Summarise splines that have these knots and, on the problem's rows, this RSS."""
        return cls(np.array(list(map(len, knots))), rss, problem.statistics(knots))

    @classmethod
    def of_front(cls, problem: Problem, front: Front[Spline]) -> "Summary":
        """Summarise a front's members. A few rows decide the worst error, so it plays no part."""
        losses = np.array([member.loss for member in front.members])
        rss = front.rss if problem.loss.minimax else losses
        return cls.of(problem, list(map(problem.knots_of, front)), rss)


class Likelihood(NamedTuple):
    """By size: the deviance, and the correlation between sites at which it is least."""

    deviance: Floats
    correlation: Floats
    inflation: Floats
    """The long-run variance of the noise over its plain variance."""


def likelihood(problem: Problem, summary: Summary) -> Likelihood:
    """Return the deviances under independent noise, or under AR(1) noise where that is less."""
    rows, sites, scatter = len(problem.rows), len(problem.sites), problem.sites.scatter
    used = problem.least_parameters + ROWS_PER_KNOT * (summary.sizes - len(problem.fixed))
    lack = (
        np.maximum(summary.rss - scatter, problem.floor) + problem.corridor.variance / 20 + 1e-300
    )
    variance = (lack + scatter) / rows
    least = problem.rounding.variance * problem.rows.weight / rows
    plain = _marginal(_log_variance(variance, max(least, problem.dispersion)), rows, used)
    found = Likelihood(plain, np.zeros(len(plain)), np.maximum(least / variance, 1.0))
    if problem.models_noise and not problem.uncorrelated and sites >= LEAST_CORRELATED:
        correlated = _correlated(problem, summary, lack, used, least)
        better = correlated.deviance < plain
        if not problem.degree and better.any():  # what steps miss of a smooth curve is not noise
            better &= not _smooth(problem.cubic, (correlated.deviance + PLAINLY * used).min())
        found = Likelihood(*np.where(better, correlated, found))
    if (
        problem.most_variance < np.inf
        and not found.correlation[(found.deviance + 5 * used).argmin()]
    ):
        least = max(least, problem.dispersion)
        most = max(problem.most_variance, least, problem.floor / rows + 1e-300)
        known = _marginal(_log_variance(variance, least, most), rows, used)
        return found._replace(deviance=known + plain[-1] - known[-1], correlation=0 * plain)
    return found


def _correlated(
    problem: Problem, summary: Summary, lack: Floats, used: Floats, least: float
) -> Likelihood:
    """Return the likelihood if the sites' errors are AR(1); infinite where that is implausible."""
    rows, sites, scatter = len(problem.rows), len(problem.sites), problem.sites.scatter
    rho, kept = _autoregression(summary.statistics, sites)
    innovations, within = lack * kept / sites, scatter / max(rows - sites, 1) + 1e-300
    rounding = problem.rounding.step**2 / 12 * problem.rows.weight / rows
    known = max(within, problem.dispersion)
    shared = (rows - sites > sites / 2) & (innovations > 2 * known)  # by the rows of a site
    plausible = (sites * (1 - rho) >= LEAST_CROSSINGS) & (shared | (sites * rho**2 > PLAINLY))
    plausible &= innovations > 2 * max(least, rounding, problem.dispersion / 4)
    if problem.sites.binned:  # correlated rows would make the bins vary more than chance does
        plausible &= lack > sites * problem.dispersion
    plausible &= (rows == sites) | (innovations < SMOOTHEST * rows / sites * known)
    deviance = _marginal(_log_variance(innovations, known), sites, used) + PLAINLY
    deviance += (rows - sites) * (np.log(known) + within / known - 1)
    deviance -= summary.statistics[:, bsplines.RUNS] * np.log1p(-(rho**2))
    unbiased = np.minimum(rho + (used * (1 + rho) + 2 * rho) / sites, 1 - 1 / sites)
    inflation = np.maximum(innovations / (1 - unbiased) ** 2 * rows / (lack + scatter), 1.0)
    rho = np.where(shared, (inflation - 1) / (inflation + 1), rho)  # as between rows
    return Likelihood(np.where(plausible, deviance, np.inf), rho, inflation)


def _smooth(problem: Problem, rival: float) -> bool:
    """Return whether a curve on even knots, in independent noise, beats this penalised deviance.

    Only independent noise has a variance that stops falling as knots are added. An even knot has
    no place to pay for, so it costs half.
    """
    (counts, rss), rows = problem.even_fits, len(problem.rows)
    used = counts + problem.least_parameters
    least = max(
        problem.dispersion, _FAINT * np.ptp(problem.sites.y) ** 2 * problem.weight / rows, 1e-300
    )
    logs = np.log((rss / (rows - used)).clip(least))
    settled = (logs < logs.min(initial=np.inf) + _SETTLED) & (3 * used < rows)
    settled[-1:] = False
    return bool((rows * logs + PLAINLY / 2 * used < rival)[settled].any())


def _marginal(logs: Floats, rows: int, used: Floats) -> Floats:
    """Return the deviances, given each size's log variance and the rows that it uses up.

    A knot's parameters are integrated out under a Gaussian prior as wide as the misfit that was
    left without them. So only the rows to spare bear witness to what each knot gains.
    """
    gains = np.diff(logs) * np.maximum(rows - used[1:], 1)
    return rows * logs[0] + np.concatenate([[0.0], np.cumsum(gains)])


def _log_variance(variance: Floats, least: float, most: float = np.inf) -> Floats:
    """Return the Gaussian deviance per row, less 1, if the true variance has these bounds."""
    allowed = variance.clip(least, most)
    return np.log(allowed) + variance / allowed - 1


def _autoregression(statistics: Floats, sites: int) -> tuple[Floats, Floats]:
    """Return Yule and Walker's ρ, and the share of the RSS that is left in the innovations.

    The noise starts afresh after each jump in the curve.
    """
    total = statistics[:, bsplines.RSS] + 1e-300
    lagged, ends = statistics[:, bsplines.LAGGED] / total, statistics[:, bsplines.ENDS] / total
    rho = lagged.clip(0, 1 - 1 / sites)
    return rho, (1 + rho**2 * (1 - ends) - 2 * rho * lagged).clip(1e-12)
