"""Further searches on the training rows: cross-validation, the average, and intervals."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from leanfit.core.arrays import Bools, Floats
from leanfit.rbf.data import Data
from leanfit.rbf.free import FreeCenters
from leanfit.rbf.goal import Finder, Found, Goal
from leanfit.rbf.limits import DEFAULT_CAP
from leanfit.rbf.model import Ensemble, Network
from leanfit.rbf.scores import scores
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner

T = TypeVar("T")

_CV_FOLDS = 5
_RESIDUAL_FOLDS = 10
_DRAWS = 16
_RIVALS = 3
_PLAUSIBLE = 1.1  # times the best score
_QUANTILES = 1000
_LEAST_NOISE = 0.2  # of the median noise
_LEAST_ROWS = 5


@dataclass
class Resampling:
    """Runs each kind of search when it is first needed, always with the same random numbers."""

    finder: Finder
    data: Data
    seed: int
    _errors: Floats | None = None
    _averages: dict[int, Network] = field(default_factory=dict)
    _ensembles: dict[int, Ensemble] = field(default_factory=dict)

    def errors(self, sizes: list[int], runner: Runner) -> Floats:
        """Return each size's cross-validated mean squared error, as a share of y's variance."""
        data, deviation = self.data, self.data.y_moments[1]

        def errors(held: Bools, rng: np.random.Generator) -> list[float]:
            X, y, shares = data.X[held], data.y[held], data.shares[held]
            networks = self.finder.replicate(data.take(~held), sizes, rng)
            return [float(shares @ ((y - network(X)) / deviation) ** 2) for network in networks]

        if self._errors is None:
            self._errors = np.sum(self._by_fold(errors, _CV_FOLDS, runner), axis=0)
        return self._errors

    def average(self, network: Network, runner: Runner) -> Network:
        """Return the mean of a member of the front and of rivals from independent searches.

        The rivals may have a few more units, since averaging tames what those would cost.
        """
        if network.size not in self._averages:
            networks = [network]
            for extra, rng in enumerate(self._streams(_RIVALS), 1):
                most = max(network.size, min(network.size + extra, DEFAULT_CAP))
                goal = Goal(max_size=most, min_size=network.size)
                found = self.finder.front(self.data, goal, rng, runner)
                if not found.notice:
                    networks.append(_largest_plausible(found, network.size))
            self._averages[network.size] = _mean(networks)
        return self._averages[network.size]

    def ensemble(self, network: Network, runner: Runner) -> Ensemble:
        """Return what the intervals around a member of the front are made from."""
        if network.size not in self._ensembles:
            residuals = self._held_out_residuals(network.size, runner)
            draws = self._bootstrap(network, residuals, runner)
            errors = replace(self.data, y=residuals).sample(100_000)
            typical = float(self.data.weights.mean())
            noise = self._noise(errors, typical, runner)
            floor = _LEAST_NOISE * float(np.median(np.abs(noise(errors.X))))
            ensemble = Ensemble(draws, noise, np.ones(1), typical, floor)
            self._ensembles[network.size] = _calibrated(ensemble, network, errors)
        return self._ensembles[network.size]

    def _held_out_residuals(self, size: int, runner: Runner) -> Floats:
        data, residuals = self.data, np.empty(len(self.data))

        def fill(held: Bools, rng: np.random.Generator) -> None:
            [network] = self.finder.replicate(data.take(~held), [size], rng)
            residuals[held] = data.y[held] - network(data.X[held])

        self._by_fold(fill, _RESIDUAL_FOLDS, runner)
        return residuals

    def _bootstrap(
        self, network: Network, residuals: Floats, runner: Runner
    ) -> tuple[Network, ...]:
        """Search anew on the network's values plus residuals of random sign (a wild bootstrap).

        The refits have a unit to spare, which stands for what the chosen size may have left out.
        """
        fitted = network(self.data.X)

        def draw(rng: np.random.Generator) -> Network:
            y = fitted + rng.choice([-1.0, 1.0], len(fitted)) * residuals
            return self.finder.replicate(replace(self.data, y=y), [network.size + 1], rng)[0]

        return tuple(runner.map_long("bootstrapping", draw, self._streams(_DRAWS)))

    def _noise(self, errors: Data, typical: float, runner: Runner) -> Network:
        """Return a small network for the errors' standard deviation: flat unless it must vary."""
        sizes = np.sqrt(np.pi / 2 * errors.weights / typical) * np.abs(errors.y)
        data = Data(errors.X, sizes, np.ones(len(errors))).sample(4096)
        found = FreeCenters(Memetic()).front(data, Goal(max_size=3), self._streams(1)[0], runner)
        return found.members[np.argmin(scores("bic", found.records, len(data)))].model

    def _by_fold(
        self, task: Callable[[Bools, np.random.Generator], T], count: int, runner: Runner
    ) -> list[T]:
        """Call `task` with the rows that each fold holds out."""
        if (rows := len(self.data)) < _LEAST_ROWS:
            raise ValueError(f"Intervals and cross-validation need {_LEAST_ROWS} rows, not {rows}.")
        folds = np.random.default_rng(self.seed).permutation(rows) % count
        rngs = self._streams(count)
        return runner.map_long(
            "cross-validating", lambda i: task(folds == i, rngs[i]), range(min(count, rows))
        )

    def _streams(self, count: int) -> list[np.random.Generator]:
        return np.random.default_rng([self.seed, count]).spawn(count)


def _largest_plausible(found: Found, least: int) -> Network:
    """Return the largest network that scores nearly as well as any of at least this size."""
    sizes = np.array([record.size for record in found.records])
    marks = scores("auto", found.records, found.rows)
    bar = _PLAUSIBLE * marks[sizes >= min(least, sizes[-1])].min()
    return found.members[np.flatnonzero(marks <= bar)[-1]].model


def _mean(networks: list[Network]) -> Network:
    """Return the mean of some networks as one network, with any equal units merged."""
    units = np.vstack([np.hstack([network.centers, network.widths]) for network in networks])
    units, groups = np.unique(units, axis=0, return_inverse=True)
    weights = np.bincount(groups, np.concatenate([network.weights for network in networks]))
    centers, widths = np.split(units, 2, axis=1)
    bias = float(np.mean([network.bias for network in networks]))
    return replace(
        networks[0], centers=centers, widths=widths, weights=weights / len(networks), bias=bias
    )


def _calibrated(ensemble: Ensemble, network: Network, errors: Data) -> Ensemble:
    """Return `ensemble` knowing how held-out errors compare with the deviation it expects."""
    expected = ensemble.deviation(errors.X, network(errors.X), errors.weights)
    ratios = np.divide(np.abs(errors.y), expected, out=np.zeros(len(errors)), where=expected > 0)
    count = min(len(errors), _QUANTILES)
    levels = np.arange(1, count + 1) / (count + 1)
    return replace(ensemble, ratios=np.quantile(ratios, levels, method="weibull"))
