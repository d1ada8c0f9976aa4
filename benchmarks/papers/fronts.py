"""The searches of Hatanaka's simulations, and ours. Each makes all the runs of an experiment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.linalg import lstsq

from benchmarks import networks
from benchmarks.papers.results import Arrays
from leanfit import MOGA, RBFRegressor
from leanfit.core.arrays import Bools, Floats
from leanfit.search.moga import ranks
from leanfit.search.runner import Runner

LARGEST = 27  # the largest network in the paper


@dataclass(frozen=True)
class Experiment:
    """A simulation with the paper's settings. Every run draws its own training rows."""

    generator: Callable[..., Any]
    centers: Floats
    width: float
    runs: int = 20
    generations: int = 300
    max_size: int | None = None
    sigma: float = 0.2

    def draw(self, seed: Any, **options: int) -> tuple[Floats, Floats, Floats]:
        """Return inputs, noisy outputs and the truth."""
        rng = np.random.default_rng(seed)
        X, truth, _ = self.generator(rng, **options)
        return X, truth + self.sigma * rng.normal(size=len(X)), truth

    def fit(self, method: str, run: int) -> RBFRegressor:
        """Return one run's fit by "MOGA", or by the default search on the "grid" or "free"."""
        given = {} if method == "free" else {"centers": self.centers, "width": self.width}
        search = WatchedMOGA(generations=self.generations) if method == "MOGA" else None
        estimator = networks.network(search=search, max_size=self.max_size, random_state=run)
        return estimator.set_params(**given).fit(*self.draw(run)[:2])


@dataclass(frozen=True)
class WatchedMOGA(MOGA):
    """`MOGA`, which also keeps its latest population, since that is what the paper counts."""

    latest: Arrays = field(default_factory=dict)

    def run(self, evaluate: Callable[[Bools], Floats], *others: Any) -> dict[int, Bools]:
        def watched(chromosomes: Bools) -> Floats:
            self.latest.update(chromosomes=chromosomes, errors=evaluate(chromosomes))
            return self.latest["errors"]

        return super().run(watched, *others)

    def non_dominated(self) -> Bools:
        """Return the distinct members of rank 1, less any that the guards refused."""
        chromosomes, errors = self.latest["chromosomes"], self.latest["errors"]
        first = (ranks(errors, chromosomes.sum(axis=1)) == 1) & np.isfinite(errors)
        return np.unique(chromosomes[first], axis=0)


def fitted(method: str, experiment: Experiment) -> Arrays:
    """Return each run's counts, and its errors by size. A constant is not counted as a network."""
    records = [_record(method, experiment, run) for run in range(experiment.runs)]
    return {name: np.array([record[name] for record in records]) for name in records[0]}


def _record(method: str, experiment: Experiment, run: int) -> dict[str, Any]:
    fit, (X, _, truth) = experiment.fit(method, run), experiment.draw([run, 1], rows=2000)
    front = fit.front_
    training, true = np.full((2, LARGEST + 1), np.nan)
    for size in range(front.sizes[0], min(front.reach, LARGEST) + 1):
        training[size] = front.member(size).rmse ** 2
        true[size] = np.mean((front[size](X) - truth) ** 2)
    record = {
        "training": training,
        "true": true,
        "front": np.count_nonzero(front.sizes),
        "chosen": front.chosen,
        "chosen_true": np.mean((fit.predict(X) - truth) ** 2),
    }
    return record | ({"final": len(fit.search.non_dominated())} if fit.search else {})


def unguarded(experiment: Experiment) -> Arrays:
    """Return the final counts of `MOGA` when plain least squares scores every chromosome."""

    def count(run: int) -> int:
        X, y, _ = experiment.draw(run)
        columns = networks.design(X, experiment.centers, experiment.width)
        rss = cache(lambda bits: _rss(columns[:, np.frombuffer(bits, bool)], y))
        search = WatchedMOGA(generations=experiment.generations)
        with Runner(1) as runner:
            search.run(
                lambda chromosomes: np.array([rss(bits.tobytes()) for bits in chromosomes]),
                len(experiment.centers),
                np.random.default_rng([run, 2]),
                runner,
            )
        return len(search.non_dominated())

    return {"final": np.array([count(run) for run in range(experiment.runs)])}


def _rss(columns: Floats, y: Floats) -> float:
    matrix = np.column_stack([np.ones(len(y)), columns])
    weights = lstsq(matrix, y, lapack_driver="gelsy")[0]  # the SVD can fail on such collinear units
    return float(np.sum((y - matrix @ weights) ** 2))


FITTED = {method: partial(fitted, method) for method in ("MOGA", "grid", "free")}
METHODS = FITTED | {"unguarded": unguarded}
