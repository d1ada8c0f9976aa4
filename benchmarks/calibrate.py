"""Makes the priors on a spline's size, `PRIORS` in leanfit.spline.selection.scores.

Run ``python -m benchmarks.calibrate``. For each degree it finds the prior whose choices have the
least error on simulated curves, among those that seldom add a knot to a true spline.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from benchmarks import problems, signals
from leanfit import SplineRegressor
from leanfit.core.arrays import Floats
from leanfit.spline.selection import scores
from leanfit.spline.selection.scores import SizePrior

FALSE_KNOTS = {0: 0.01, 1: 0.01, 3: 0.02}
"""By degree, the share of true splines that may get a knot too many."""


class Case(NamedTuple):
    """A front's scores under any prior, and the loss if each member were chosen."""

    score: Callable[[SizePrior], Floats]
    losses: Floats


def case(degree: int, rows: tuple[Floats | None, ...], loss: Callable[..., float]) -> Case:
    """Fit the rows, and judge each member of the front."""
    fit = SplineRegressor(degree=degree, noise="independent", n_jobs=1).fit(*rows)
    problem, summary = fit._inference.problem, fit._inference.summary
    terms = scores.Terms.of(problem, summary)
    return Case(lambda prior: terms.scores(prior)[0], np.array(list(map(loss, fit.front_))))


def broken(seed: int, degree: int, knots: int) -> tuple[Floats, Floats, Floats]:
    """Return x, a random broken line or staircase there, and noise."""
    rng = np.random.default_rng([seed, degree, knots])
    x = np.linspace(0, 1, int(20 * 50 ** rng.random()))
    edges = np.cumsum(np.append(0, rng.uniform(1, 3, knots + 1)))
    heights = rng.normal(size=knots + 2)
    truth = np.interp(x * edges[-1], edges, heights)
    if degree == 0:
        truth = heights[np.searchsorted(edges[1:-1], x * edges[-1])]
    return x, truth, rng.normal(0, 0.03 * 30 ** rng.random(), len(x))


def true_splines(degree: int, knots: int, draws: int) -> Iterator[Case]:
    """Yield cases whose loss is 1 for a member with too many knots."""
    for seed in range(draws):
        x, truth, noise = broken(seed, degree, knots)
        yield case(degree, (x, truth + noise), lambda model: model.size > knots)


def curves(degree: int) -> Iterator[Case]:
    """Yield cases whose loss is the log error against the truth."""
    for seed in range(200 if degree < 2 else 0):
        x, truth, noise = broken(seed, degree, 1 + seed % 6)
        yield case(degree, (x, truth + noise), lambda m: np.log(np.std(m(x) - truth)))  # noqa: B023
    for problem in map(problems.draw, range(2000 if degree else 0)):
        plain = problem.labels["noise"] in ("independent", "weighted")
        if plain and problem.degree == degree and len(problem.x) <= 300 * degree:
            rows = problem.x, problem.y, problem.weights
            yield case(degree, rows, lambda m: np.log(problem.error(m)))  # noqa: B023
    for signal in (signals.SIGNALS | signals.OTHERS).values() if degree > 1 else ():
        for seed in range(5000, 5000 + min(signal.draws // 2, 150)):
            x, y = signal.draw(seed)
            yield case(degree, (x, y), lambda m: np.log(signal.mse(x, m(x))) / 2)  # noqa: B023


def expected(cases: list[Case], prior: SizePrior) -> float:
    """Return the mean loss, with near ties shared so that it is smooth in the prior."""
    return float(np.mean([softmax(-2 * each.score(prior)) @ each.losses for each in cases]))


def calibrated(degree: int) -> SizePrior:
    """Return the best prior for a degree, to two digits."""
    errors, truths = list(curves(degree)), [list(true_splines(degree, 0, 600))]
    if degree < 2:
        truths.append([each for knots in (1, 2, 4) for each in true_splines(degree, knots, 400)])

    def cost(logs: Floats) -> float:
        prior = SizePrior(*np.exp(logs))
        excess = (max(expected(cases, prior) - FALSE_KNOTS[degree], 0) for cases in truths)
        return expected(errors, prior) + 10 * sum(excess)

    start = np.log([5, 2] if degree < 2 else [4, 1, 10, 40, 0.3, 40])
    simplex = start + 0.5 * np.eye(len(start) + 1, len(start))
    options = {"initial_simplex": simplex, "xatol": 0.05, "fatol": 2e-4}
    best = minimize(cost, start, method="Nelder-Mead", options=options).x
    return SizePrior(*(float(f"{value:.2g}") for value in np.exp(best)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for degree in map(int, sys.argv[1:] or FALSE_KNOTS):
        print(calibrated(degree), flush=True)
