"""Growing a network to a size: candidate units, their selection, and refinement."""

from typing import Any

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork
from leanfit.rbf.units.refine import refine
from leanfit.rbf.units.relevance import SURE_INPUTS, activate_inputs
from leanfit.rbf.units.stepwise import select_units
from leanfit.rbf.units.tasks import Map

# Work is budgeted in rough counts of operations, so that results repeat on any machine.
ROUNDS, _CHILD_WORK = 4, 3e8  # the most that one child gets

_PARAMETERS = 2000  # what bounds the inputs of a small network
_CANDIDATES = 48
_SCALES = np.array([0.5, 1, 2, 4])  # the candidates', as multiples of typical ones


def refined_child(
    rows: StandardRows,
    parent: StandardNetwork,
    size: int,
    rng: np.random.Generator,
    map: Map = map,
    rounds: int = ROUNDS,
) -> StandardNetwork:
    """Return a child of `parent` with this many units, after at most these rounds of refinement."""
    child = offspring(rows, parent, size, rng)
    afforded = max(affordable_rounds(rows, child), min(size - parent.size, 2))
    return refine(rows, child, min(afforded, rounds), map=map)


def offspring(
    rows: StandardRows, parent: StandardNetwork, size: int, rng: np.random.Generator
) -> StandardNetwork:
    """Return a child of `size` units: the parent's best, topped up with fresh candidates.

    A move that leaves the parent's weights unsolved says so by an infinite RSS.
    """
    child = parent
    if parent.size > size or parent.rss == np.inf:
        child = select_units(rows, parent, min(size, parent.size), parent.units[:0])
    if child.size == size:
        return child
    residuals = child.residuals(rows)
    child = activate_inputs(rows, child, residuals, max(SURE_INPUTS, _PARAMETERS // (2 * size)))
    fresh = candidates(rows, child, residuals, size - child.size, rng)
    return select_units(rows, child, size, fresh)


def candidates(
    rows: StandardRows,
    fit: StandardNetwork,
    residuals: Floats,
    needed: int,
    rng: np.random.Generator,
) -> Floats:
    """Return units of several widths, centred on rows that the fit misses."""
    count, inputs, active = _CANDIDATES + 4 * needed, len(rows.x), fit.active.nonzero()[0]
    misses, draws = np.cumsum(rows.weights * residuals**2 + 1e-300), rng.random((6, count))
    centers = rows.x[:, misses.searchsorted(draws[0] * misses[-1])].T
    scales = np.sqrt(fit.scale_variances) * rng.lognormal(0.0, 0.3, (count, inputs))
    if fit.size:
        scales[::2] = np.abs(_picks(fit.units, draws[1, ::2])[:, 1 : 1 + inputs])
    # A quarter look along one or two inputs only, which finds an effect hidden among idle ones.
    few, fine = count // 4, count // 8
    scales[:few] *= 0.1
    scales[np.arange(few), _picks(active, draws[2:4, :few])] = 0.7
    scales *= _picks(_SCALES, draws[4])[:, None]
    # Half of those range down to the finest detail that the rows could show.
    finest = max((len(misses) / 16) ** (1 / min(len(active), 2)), 1.0)
    np.copyto(scales[:fine], finest ** draws[5, :fine, None], where=scales[:fine] >= 0.35)
    return np.concatenate([np.zeros((count, 1)), scales, scales * centers], axis=1)


def _picks(options: Any, draws: Floats) -> Any:
    """Return an option for each uniform draw. A generator's own `choice` is slow on so few."""
    return options[(draws * len(options)).astype(int)]


def refinement_work(rows: StandardRows, fit: StandardNetwork) -> float:
    """Return the work in a round of refinement."""
    parameters = fit.size * (2.0 * fit.used + 1)
    return float(parameters * (len(rows.y) * (parameters + 300) + 4 * parameters**2))


def affordable_rounds(rows: StandardRows, fit: StandardNetwork) -> int:
    """Return the rounds of refinement that a child of this shape can afford."""
    return int(min(max(_CHILD_WORK / refinement_work(rows, fit), 1), ROUNDS))
