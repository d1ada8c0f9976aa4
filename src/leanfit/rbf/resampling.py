"""Refits on resampled rows: cross-validation, the average, and what intervals are made from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from leanfit.arrays import Floats, Ints
from leanfit.rbf.data import Data
from leanfit.rbf.free import FreeCenters
from leanfit.rbf.goal import Finder, Goal, in_batches
from leanfit.rbf.model import Ensemble, Network
from leanfit.rbf.scores import scores
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner

T = TypeVar("T")

_CV_FOLDS = 5
_FOLDS = 10
_DRAWS = 16
_QUANTILES = 1000
_EXTRA = 1
_LEAST_ROWS = 5


@dataclass
class Resampling:
    """Runs each kind of refit when it is first needed, always with the same random numbers."""

    finder: Finder
    data: Data
    seed: int
    _errors: Floats | None = None
    _folds: dict[int, tuple[list[Network], Floats]] = field(default_factory=dict)
    _ensembles: dict[int, Ensemble] = field(default_factory=dict)

    def errors(self, sizes: list[int], runner: Runner) -> Floats:
        """Return each size's cross-validated mean squared error, as a share of y's variance."""
        if self._errors is None:
            folds = self._split(_CV_FOLDS)

            def errors(fold: int, rng: np.random.Generator) -> Floats:
                held, deviation = self.data.take(folds == fold), self.data.y_moments[1]
                networks = self.finder.replicate(self.data.take(folds != fold), sizes, rng)
                squares = (((held.y - network(held.X)) / deviation) ** 2 for network in networks)
                return np.array([self.data.shares[folds == fold] @ square for square in squares])

            self._errors = np.sum(self._each("cross-validating", errors, _CV_FOLDS, runner), axis=0)
        return self._errors

    def average(self, network: Network, runner: Runner) -> Network:
        """Return the mean of `network` and its refits on the folds, as one network."""
        if not network.size or len(self.data) < _LEAST_ROWS:
            return network
        networks = [network, *self._refits(network.size, runner)[0]]
        units = np.vstack([np.hstack([net.centers, net.widths]) for net in networks])
        units, groups = np.unique(units, axis=0, return_inverse=True)
        weights = np.bincount(groups, np.concatenate([net.weights for net in networks]))
        centers, widths = np.split(units, 2, axis=1)
        bias = float(np.mean([net.bias for net in networks]))
        return self.data.network(centers, widths, weights / len(networks), bias)

    def ensemble(self, network: Network, runner: Runner) -> Ensemble:
        """Return what intervals around a member of the front are made from."""
        if network.size not in self._ensembles:
            self._ensembles[network.size] = self._ensemble(network, runner)
        return self._ensembles[network.size]

    def _ensemble(self, network: Network, runner: Runner) -> Ensemble:
        data, residuals = self.data, self._refits(network.size, runner)[1]
        fitted = network(data.X)

        def draw(_: int, rng: np.random.Generator) -> Network:
            y = fitted + rng.choice([-1.0, 1.0], len(data)) * residuals
            return self.finder.replicate(replace(data, y=y), [network.size + _EXTRA], rng)[0]

        draws = tuple(self._each("resampling", draw, _DRAWS, runner))
        typical = float(data.weights.mean())
        held = replace(data, y=residuals).sample(100_000)
        noise = self._noise(held, typical, runner)
        ensemble = Ensemble(draws, noise, np.ones(1), typical)
        scales = ensemble.deviation(held.X, network(held.X), held.weights)
        ratios = np.divide(np.abs(held.y), scales, out=np.zeros(len(held)), where=scales > 0)
        count = min(len(held), _QUANTILES)
        return replace(
            ensemble,
            ratios=np.quantile(ratios, np.arange(1, count + 1) / (count + 1), method="weibull"),
        )

    def _noise(self, held: Data, typical: float, runner: Runner) -> Network:
        """Return a small network for the size of the residuals: flat unless it plainly varies."""
        sizes = np.sqrt(np.pi / 2 * held.weights / typical) * np.abs(held.y)
        data = Data(held.X, sizes, np.ones(len(held))).sample(4096)
        rng = np.random.default_rng([self.seed, 0])
        found = FreeCenters(Memetic()).front(data, Goal(max_size=3), rng, runner)
        return found.members[np.argmin(scores("bic", found.records, len(data)))].model

    def _refits(self, size: int, runner: Runner) -> tuple[list[Network], Floats]:
        """Return a network of this size for each fold, and each row's held-out residual."""
        if size not in self._folds:
            folds, residuals = self._split(_FOLDS), np.empty(len(self.data))

            def refit(fold: int, rng: np.random.Generator) -> Network:
                held = folds == fold
                [network] = self.finder.replicate(self.data.take(~held), [size], rng)
                residuals[held] = self.data.y[held] - network(self.data.X[held])
                return network

            self._folds[size] = self._each("refitting", refit, _FOLDS, runner), residuals
        return self._folds[size]

    def _split(self, folds: int) -> Ints:
        if len(self.data) < _LEAST_ROWS:
            raise ValueError(
                f"Intervals and cross-validation need {_LEAST_ROWS} rows, not {len(self.data)}."
            )
        return np.random.default_rng(self.seed).permutation(len(self.data)) % folds

    def _each(
        self, stage: str, task: Callable[[int, np.random.Generator], T], count: int, runner: Runner
    ) -> list[T]:
        rngs = np.random.default_rng([self.seed, count]).spawn(count)
        return in_batches(runner, stage, lambda i: task(i, rngs[i]), range(count))
