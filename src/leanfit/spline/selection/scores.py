"""The score of each size: minus twice its log posterior, or a textbook criterion. Lower is better.

docs/method.md derives the formulas, and ``python -m benchmarks.calibrate`` makes `PRIORS`.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from leanfit.core import criteria
from leanfit.core.arrays import Floats, Ints
from leanfit.core.noise.scale import PLAINLY
from leanfit.spline import bsplines
from leanfit.spline.data.problem import Problem
from leanfit.spline.selection.likelihood import Summary, likelihood


class SizePrior(NamedTuple):
    """Among m sites, the jth searched knot costs `knot` + `place` × log(m / j).

    A smooth curve of k knots also costs `first` × log₂(1 + k) + `bending` × log(1 + b / `gentle`),
    where b sums its coefficients' absolute second differences, over y's range. Of that, a share
    n² / (n² + `rows`²) counts on n rows, since a few rows are more likely precise than noisy.
    """

    knot: float
    place: float
    first: float = 0.0
    bending: float = 0.0
    gentle: float = 1.0
    rows: float = 0.0


PRIORS = (
    SizePrior(6.7, 1.9),
    SizePrior(6.8, 2.1),
    SizePrior(4.0, 0.79, 13.0, 44.0, 0.49, 35.0),
)
"""By degree; the last serves all higher ones."""


class Terms(NamedTuple):
    """By size, the parts of the log posterior that do not depend on the prior's constants."""

    problem: Problem
    searched: Ints
    deviance: Floats
    places: Floats
    bends: Floats
    lack: Floats
    correlation: Floats

    @classmethod
    def of(cls, problem: Problem, summary: Summary) -> "Terms":
        searched = summary.sizes - len(problem.fixed)
        deviance, correlation, _ = likelihood(problem, summary)
        deviance = np.where(np.isnan(deviance), np.inf, deviance)
        places = searched * np.log(len(problem.sites)) - gammaln(searched + 1)
        bends = summary.statistics[:, bsplines.BENDING] / (np.ptp(problem.sites.y) or 1.0)
        lack = _lack_of_fit(problem, summary, deviance)
        return cls(problem, searched, deviance, places, bends, lack, correlation)

    def scores(self, prior: SizePrior | None = None) -> tuple[Floats, bool]:
        """Return the scores, and whether every spline leaves signal in the rows."""
        prior = prior or PRIORS[min(self.problem.degree, 2)]
        bending = prior.bending * np.log1p(np.nan_to_num(self.bends) / prior.gentle)
        simplicity = bending + prior.first * np.log2(1 + self.searched)
        simplicity /= 1 + (prior.rows / len(self.problem.rows)) ** 2
        knots = prior.knot * self.searched
        scores = self.deviance + knots + prior.place * self.places + simplicity
        if (lack := self.lack + knots).min() > 0:
            return scores, True
        return np.maximum(scores, scores[lack <= 0].min() + lack), False


def automatic(problem: Problem, summary: Summary) -> Floats:
    """Return minus twice the log posterior of each spline, less a constant."""
    return Terms.of(problem, summary).scores()[0]


def _lack_of_fit(problem: Problem, summary: Summary, deviance: Floats) -> Floats:
    """Return by how much a spline on even knots is plainly likelier, if it also fits better.

    Even knots have no places to pay for, so they see a faint cycle that runs through all the
    rows and gains nothing from any one searched knot. Their coefficients have Zellner's g-prior.
    Below degree 2 a knot claims a break, so each must be plainly needed.
    """
    counts, rss = problem.even_fits
    if not len(counts):
        return np.full(len(deviance), -np.inf)
    rows, base = len(problem.rows), problem.base_loss + problem.sites.scatter
    least = max(problem.rounding.variance * problem.rows.weight, problem.floor, 1e-300) / rows
    least = max(least, problem.dispersion)
    variance = np.maximum(rss / (rows - problem.least_parameters - counts), least)
    occam = np.log(np.maximum((base - rss) / counts / variance, 1.0))
    even = rows * np.log(variance) + counts * occam.clip(PLAINLY * (problem.degree < 2))
    # Rows that are spent on covariates bear no witness to a gain, here as in `deviance`.
    even += problem.nuisance * np.log(max(summary.rss[0] / rows, least) / variance)
    best = even.argmin()
    return np.where(summary.rss > rss[best], deviance - even[best] - PLAINLY, -np.inf)


def textbook(criterion: str, problem: Problem, summary: Summary, d: float = 3.0) -> Floats:
    """Return "gcv", "aicc" or "bic". `d` is what GCV charges for a searched knot."""
    rows, base = len(problem.rows), problem.least_parameters
    searched = summary.sizes - len(problem.fixed)
    rss = np.maximum(summary.rss, problem.sites.scatter + problem.floor)
    if problem.models_noise:
        rss = rss * (1 - likelihood(problem, summary).correlation ** 2)
    if criterion == "gcv":
        return criteria.gcv(rss, rows, base + d * searched)
    places = np.minimum(summary.statistics[:, bsplines.PLACES], searched)
    return getattr(criteria, criterion)(rss, rows, base + searched + places)
