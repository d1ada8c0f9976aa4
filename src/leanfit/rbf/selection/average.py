"""The mean of networks from several searches, which is itself a network."""

from dataclasses import replace

import numpy as np

from leanfit.rbf.data.limits import DEFAULT_CAP
from leanfit.rbf.model import Network
from leanfit.rbf.results import FoundNetworks
from leanfit.rbf.scores import scores
from leanfit.rbf.selection.resampling import Resampling
from leanfit.rbf.settings import NetworkSettings
from leanfit.search.runner import Runner

_RIVALS = 3
_PLAUSIBLE = 1.1  # times the best score


def averaged(network: Network, resampling: Resampling, runner: Runner) -> Network:
    """Return the mean of a member of the front and of rivals from independent searches.

    The rivals may have a few more units, since averaging tames what those would cost.
    """
    if network.size not in resampling.averages:
        networks = [network]
        for extra, rng in enumerate(resampling.streams(_RIVALS), 1):
            most = max(network.size, min(network.size + extra, DEFAULT_CAP))
            settings = NetworkSettings(max_size=most, min_size=network.size)
            found = resampling.searcher.front(resampling.data, settings, rng, runner)
            if not found.notice:
                networks.append(_largest_plausible(found, network.size))
        resampling.averages[network.size] = _mean(networks)
    return resampling.averages[network.size]


def _largest_plausible(found: FoundNetworks, least: int) -> Network:
    """Return the largest network that scores nearly as well as any of at least this size."""
    sizes = np.array([summary.size for summary in found.summaries])
    values = scores("auto", found.summaries)
    bound = _PLAUSIBLE * values[sizes >= min(least, sizes[-1])].min()
    return found.members[np.flatnonzero(values <= bound)[-1]].model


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
