"""What a network's intervals are made from: bootstrap refits, and a model of the noise."""

from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Bools, Floats
from leanfit.rbf.data.table import TrainingTable
from leanfit.rbf.free.search import FreeSearch
from leanfit.rbf.model import Ensemble, Network
from leanfit.rbf.scores import scores
from leanfit.rbf.selection.resampling import Resampling
from leanfit.rbf.settings import NetworkSettings
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner

_RESIDUAL_FOLDS = 10
_DRAWS = 16
_QUANTILES = 1000
_LEAST_NOISE = 0.2  # of the median noise


def ensemble_around(network: Network, resampling: Resampling, runner: Runner) -> Ensemble:
    """Return what the intervals around a member of the front are made from."""
    if network.size not in resampling.ensembles:
        residuals = _held_out_residuals(network.size, resampling, runner)
        draws = _bootstrap(network, residuals, resampling, runner)
        errors = replace(resampling.data, y=residuals).sample(20 * _QUANTILES)
        typical = float(resampling.data.weights.mean())
        noise = _noise(errors, typical, resampling, runner)
        floor = _LEAST_NOISE * float(np.median(np.abs(noise(errors.X))))
        ensemble = Ensemble(draws, noise, np.ones(1), typical, floor)
        resampling.ensembles[network.size] = _calibrated(ensemble, network, errors)
    return resampling.ensembles[network.size]


def _held_out_residuals(size: int, resampling: Resampling, runner: Runner) -> Floats:
    data, residuals = resampling.data, np.empty(len(resampling.data))

    def fill(held: Bools, rng: np.random.Generator) -> None:
        [network] = resampling.searcher.replicate(data.take(~held), [size], rng)
        residuals[held] = data.y[held] - network(data.X[held])

    resampling.by_fold(fill, _RESIDUAL_FOLDS, runner)
    return residuals


def _bootstrap(
    network: Network, residuals: Floats, resampling: Resampling, runner: Runner
) -> tuple[Network, ...]:
    """Search anew on the network's values plus residuals of random sign (a wild bootstrap).

    The refits have a unit to spare, which stands for what the chosen size may have left out.
    """
    fitted = network(resampling.data.X)

    def draw(rng: np.random.Generator) -> Network:
        y = fitted + rng.choice([-1.0, 1.0], len(fitted)) * residuals
        drawn = replace(resampling.data, y=y)
        return resampling.searcher.replicate(drawn, [network.size + 1], rng)[0]

    return tuple(runner.map_long("bootstrapping", draw, resampling.streams(_DRAWS)))


def _noise(
    errors: TrainingTable, typical: float, resampling: Resampling, runner: Runner
) -> Network:
    """Return a small network for the errors' standard deviation: flat unless it must vary."""
    sizes = np.sqrt(np.pi / 2 * errors.weights / typical) * np.abs(errors.y)
    data = TrainingTable(errors.X, sizes, np.ones(len(errors))).sample(4096)
    [rng] = resampling.streams(1)
    found = FreeSearch(Memetic()).front(data, NetworkSettings(max_size=3), rng, runner)
    return found.members[np.argmin(scores("bic", found.summaries))].model


def _calibrated(ensemble: Ensemble, network: Network, errors: TrainingTable) -> Ensemble:
    """Return `ensemble` knowing how held-out errors compare with the deviation it expects."""
    expected = ensemble.deviation(errors.X, network(errors.X), errors.weights)
    ratios = np.divide(np.abs(errors.y), expected, out=np.zeros(len(errors)), where=expected > 0)
    count = min(len(errors), _QUANTILES)
    levels = np.arange(1, count + 1) / (count + 1)
    return replace(ensemble, ratios=np.quantile(ratios, levels, method="weibull"))
