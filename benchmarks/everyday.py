"""The default fit on random everyday problems, beside two plain peers.

Run ``python -m benchmarks.everyday START STOP`` for the problems with those seeds. Seeds below
10,000 guided the design; the figures in the docs come from those above.
"""

import argparse
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import geometric_mean, print_table
from benchmarks.problems import Problem, draw
from benchmarks.smoothing import joined, p_spline
from leanfit import SplineRegressor


class Outcome(NamedTuple):
    """How one fit fared: its error over the better peer's, and its CPU seconds."""

    seed: int
    problem: Problem
    ratio: float
    seconds: float
    fit: SplineRegressor


def best_peer(problem: Problem) -> float:
    """Return the lesser error of joining the rows and of a P-spline, at the problem's degree."""
    w = np.ones(len(problem.x)) if problem.weights is None else problem.weights
    peers = (peer(problem.x, problem.y, w, problem.degree) for peer in (joined, p_spline))
    return min(map(problem.error, peers))


def outcome(seed: int, average: bool = False) -> Outcome:
    """Fit the problem with this seed."""
    problem = draw(seed)
    fit = SplineRegressor(degree=problem.degree, shape=problem.shape, average=average, n_jobs=1)
    start = time.process_time()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fit.fit(problem.x, problem.y, problem.weights)
    seconds = time.process_time() - start
    return Outcome(seed, problem, problem.error(fit.model_) / best_peer(problem), seconds, fit)


def summarise(outcomes: list[Outcome]) -> None:
    """Print the ratios by kind of problem, and the worst cases."""
    groups = {"all": outcomes}
    for found in outcomes:
        problem = found.problem
        rows = "under 30" if len(problem.x) < 30 else "30 or more"
        for name in (f"degree {problem.degree}", f"{rows} rows", problem.labels["noise"]):
            groups.setdefault(name, []).append(found)
    headings = "problems", "count", "geometric mean", "over 3x, %", "over 10x", "CPU ms"
    print_table(headings, ((name, *_figures(groups[name])) for name in sorted(groups)))
    worst = sorted(outcomes, key=lambda found: -found.ratio)[:12]
    print_table(
        ("seed", "problem", "ratio", "knots"),
        ((each.seed, each.problem, each.ratio, each.fit.model_.size) for each in worst),
    )


def _figures(outcomes: list[Outcome]) -> tuple[int, float, float, int, float]:
    ratios = np.array([found.ratio for found in outcomes])
    seconds = geometric_mean(found.seconds for found in outcomes)
    over = 100 * np.mean(ratios > 3), int(np.sum(ratios > 10))
    return len(ratios), geometric_mean(ratios), *over, 1e3 * seconds


def picture(outcomes: Iterable[Outcome], path: Path) -> None:
    """Draw each fit over its rows, and under it its error in units of the noise."""
    from matplotlib.figure import Figure

    outcomes = list(outcomes)
    figure = Figure(figsize=(4 * len(outcomes), 6), layout="constrained")
    for found, (top, low) in zip(
        outcomes, figure.subplots(2, len(outcomes), squeeze=False).T, strict=True
    ):
        problem = found.problem
        found.fit.plot(problem.x, problem.y, ax=top)
        top.set_title(f"{found.seed}: {problem}".replace("rows, ", "rows,\n"), fontsize=8)
        low.plot(problem.grid, (found.fit.model_(problem.grid) - problem.truth) / problem.sigma)
    figure.savefig(path, dpi=70)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs=2)
    parser.add_argument("--average", action="store_true", help="fit with average=True")
    parser.add_argument("--picture", type=Path, help="draw the six worst fits in this file")
    arguments = parser.parse_args()
    for seed in range(12):  # load the kernels
        outcome(seed, arguments.average)
    outcomes = [outcome(seed, arguments.average) for seed in range(*arguments.seeds)]
    summarise(outcomes)
    if arguments.picture:
        picture(sorted(outcomes, key=lambda found: -found.ratio)[:6], arguments.picture)


if __name__ == "__main__":
    main()
