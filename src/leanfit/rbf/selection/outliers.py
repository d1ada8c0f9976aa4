"""Searching without the rows that hold a wild cell, which deletion diagnostics find.

A discordant value only makes its row a suspect. The search then runs without the suspects, and
each is judged by that fit, which it could not bend. So a table with no suspect costs one search,
and any other gets the very fit to the rows that remain.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.core.front import Member
from leanfit.rbf.data.discordancy import discordant
from leanfit.rbf.data.probes import bounds
from leanfit.rbf.data.table import TrainingTable
from leanfit.rbf.model import Network
from leanfit.rbf.results import FoundNetworks

# The benchmark's `wild` and `sharp` sections measure the two kinds of error that these trade.
_NEIGHBOURS, _WITNESSES = 6, 2
_LIKE_ERROR, _LIKE_CHANGE = 1 / 5, 2 / 3  # what bears a row out, as shares of its error
_SUSPICION = 0.5  # of the gap that makes a value discordant
_HARMLESS = 1.02  # times the score
_NEGLIGIBLE = 0.01  # of y's standard deviation

_MAD = 1.4826  # a normal standard deviation, in median absolute deviations
_ROUNDS = 3  # a gross error can mask a smaller one
_DIAGNOSED = 50_000  # rows; among more, one whose y is not itself discordant cannot matter
_ROUND_OFF = 1e-12


def search_without_outliers(
    data: TrainingTable, search: Callable[[TrainingTable], FoundNetworks]
) -> tuple[FoundNetworks, Bools]:
    """Return the search's result on the rows that are not outliers, and a mask of those rows."""
    kept = ~data.remote
    found = search(data.take(kept))
    for _ in range(_ROUNDS):
        rows = data.take(kept)
        if not (suspects := _suspects(rows, found)).any():
            break
        without = search(rows.take(~suspects))
        if not (wild := _wild(rows, suspects, found, without)).any():
            break
        kept[kept] = ~wild
        found = without if (wild == suspects).all() else search(data.take(kept))
    others = data.take(kept) if data.remote.any() else None
    if others and not _against_the_trend(found.best, data.take(data.remote), others):
        whole = search(data.take(kept | data.remote))
        if _harmless(whole, found, others, _gain(whole, data.take(data.remote), others)):
            return whole, kept | data.remote
    return found, kept


def with_outliers_errors(
    member: Member[Network], data: TrainingTable, kept: Bools
) -> Member[Network]:
    """Return a member with the outliers' errors added, and its RMSE without them as a column."""
    outliers = data.take(~kept)
    missed = outliers.member(member.model, outliers.y - member.model(outliers.X))
    rss, largest = member.rss + missed.rss, max(member.max_error, missed.max_error)
    rmse, extras = float(np.sqrt(rss / data.weights.sum())), {"inlier_rmse": member.rmse}
    return replace(member, rss=rss, rmse=rmse, max_error=largest, extras=extras)


def deletion_residuals(data: TrainingTable, network: Network) -> Floats:
    """Return each row's error once the network's weights are fitted to the other rows alone.

    A ridge holds each weight to about its present size, as the prior did in the search.
    """
    deviation = data.y_moments[1]
    gram: Any = sum(block.T @ block for block in data.designs(network))
    coefficients = np.r_[network.bias - data.y_moments[0], network.weights] / deviation
    errors = np.r_[coefficients, -1]
    noise = max(errors @ gram @ errors, 0.0) / len(data)
    ridge = np.r_[0, noise / np.maximum(coefficients[1:] ** 2, 1) + _ROUND_OFF]
    factor = cholesky(gram[:-1, :-1] + np.diag(ridge), lower=True)
    fitted = solve_triangular(factor, gram[:-1, -1], lower=True)
    residuals = []
    for block in data.designs(network):
        basis = solve_triangular(factor, block[:, :-1].T, lower=True, check_finite=False)
        leverages = np.einsum("ij,ij->j", basis, basis)
        residuals.append((block[:, -1] - fitted @ basis) / np.maximum(1 - leverages, _ROUND_OFF))
    return deviation * np.concatenate(residuals) / np.sqrt(data.shares)


def _suspects(data: TrainingTable, found: FoundNetworks) -> Bools:
    """Mark the rows whose y stands apart from the others, or from the networks found.

    The best network may have bent to a wild row, where one of half its size could not.
    """
    suspects = discordant(np.abs(data.y - np.median(data.y)), _SUSPICION)
    some = np.arange(0, len(data), len(data) // _DIAGNOSED + 1)
    rows, networks = data.take(some), [member.model for member in found.members]
    for size in {found.best.size, (found.best.size + 1) // 2}:
        network = next(network for network in networks if network.size >= size)
        residuals = deletion_residuals(rows, network)
        suspects[some] |= _gross(rows, residuals, found, data.y_moments[1], _SUSPICION)
    return suspects


def _gross(
    data: TrainingTable,
    residuals: Floats,
    found: FoundNetworks,
    deviation: float,
    strictness: float = 1.0,
) -> Bools:
    """Mark the residuals that are discordant, and large enough to move a fit.

    One under √freedom standard deviations, even if wholly absorbed, has a Cook's distance under 1.
    """
    sizes = np.abs(residuals) * np.sqrt(data.shares)
    influential = sizes > _MAD * np.median(sizes) * np.sqrt(found.best_summary.freedom)
    return (
        discordant(sizes, strictness) & influential & (np.abs(residuals) > _NEGLIGIBLE * deviation)
    )


def _wild(
    data: TrainingTable, suspects: Bools, found: FoundNetworks, without: FoundNetworks
) -> Bools:
    """Mark the suspects that the fit without them misses grossly, and that no neighbours bear out.

    A neighbour does so by a like error, as on a peak or in loud noise, or by a y as far from the
    prediction, as beside a step or up a steep slope. Doing the others' fit no harm counts as one.
    """
    others, residuals = data.take(~suspects), np.empty(len(data))
    residuals[~suspects] = deletion_residuals(others, without.best)
    residuals[suspects] = data.y[suspects] - without.best(data.X[suspects])
    gross = _gross(data, residuals, without, others.y_moments[1])
    wild = suspects & gross
    wild[wild] = np.abs(residuals[wild]) > _extrapolation_error(others, data.X[wild])
    needed = _WITNESSES - _harmless(found, without, others)
    for row in np.flatnonzero(wild).tolist():
        near = _neighbours(data.X, row, found.best)
        errors = residuals[near] / residuals[row]
        changes = (data.y[near] - data.y[row]) / residuals[row] + 1
        alike = (np.abs(errors) > _LIKE_ERROR) | (gross[near] & (errors > 0))
        wild[row] = np.sum(alike | (np.abs(changes) > _LIKE_CHANGE)) < needed
    return wild


def _neighbours(X: Floats, row: int, network: Network) -> Ints:
    """Return the rows nearest to one, counting each input by how sharply the network bends."""
    heights = np.abs(network.weights) * network.activations(X[[row]])[0]
    bends, spans = heights @ network.widths**-2.0, np.diff(network.domain, axis=0)[0] ** 2
    tie_break = 1e-4 * (bends @ spans or 1.0) / np.where(spans > 0, spans, np.inf)
    distances = (X - X[row]) ** 2 @ (bends + tie_break)
    distances[row] = np.inf
    return np.argpartition(distances, _NEIGHBOURS)[:_NEIGHBOURS]


def _extrapolation_error(data: TrainingTable, X: Floats) -> Floats:
    """Return how far y could move, as a cubic would, on the way from the rows' range to each of X.

    It is boundless along an input that the rows never vary, such as a rare category.
    """
    low, high = data.domain
    beyond = np.abs(X - X.clip(low, high)) / np.maximum(high - low, 1e-100)
    return np.ptp(data.y) * ((1 + beyond.max(axis=1).clip(max=1e30)) ** 3 - 1)


def _against_the_trend(network: Network, remote: TrainingTable, others: TrainingTable) -> bool:
    """Say whether a few remote rows have an extreme y, where the others lead the opposite way.

    A network can bend to such a row at no cost to the rest, so that says nothing for it.
    """
    (low, high), mean = bounds(others.y), others.y_moments[0]
    leanings = (network(remote.X) - mean) * (remote.y - mean)
    extreme = (remote.y < low) | (remote.y > high)
    return len(remote) <= _WITNESSES and bool(np.all(extreme & (leanings < 0)))


def _gain(whole: FoundNetworks, remote: TrainingTable, others: TrainingTable) -> float:
    """Return what fitting the remote rows gains over the others' mean, in the others' loss.

    Rows that recur will be met again, so all count but the first few, which may be slips.
    """
    mean, deviation = others.y_moments
    gains = (remote.y - mean) ** 2 - (remote.y - whole.best(remote.X)) ** 2
    recurring = max(1 - _WITNESSES / len(remote), 0)
    return recurring * float(remote.weights @ gains / others.weights.sum()) / deviation**2


def _harmless(
    found: FoundNetworks, without: FoundNetworks, others: TrainingTable, gain: float = 0.0
) -> bool:
    """Return whether a search with more rows costs the `others` no more than it gains."""
    mse = others.member(found.best, others.y - found.best(others.X)).loss
    score = found.best_summary._replace(rows=len(others), mse=mse).score
    return score <= _HARMLESS * without.best_summary.score + gain
