"""Growing a network to a size: candidate units, their selection, and refinement."""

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
_SCALES = (0.5, 1.0, 2.0, 4.0)  # the candidates', as multiples of typical ones


def refined_child(
    rows: StandardRows, parent: StandardNetwork, size: int, rng: np.random.Generator, map: Map = map
) -> StandardNetwork:
    """Return a refined child of `parent` with this many units."""
    child = offspring(rows, parent, size, rng)
    rounds = max(affordable_rounds(rows, child), min(size - parent.size, 2))
    return refine(rows, child, rounds, map=map)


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
    count, inputs = _CANDIDATES + 4 * needed, len(rows.x)
    misses = rows.weights * residuals**2 + 1e-300
    centers = rows.x[:, rng.choice(len(misses), count, p=misses / misses.sum())].T
    scales = np.sqrt(fit.scale_variances) * rng.lognormal(0.0, 0.3, (count, inputs))
    if fit.size:
        scales[::2] = np.abs(rng.choice(fit.units, count // 2)[:, 1 : 1 + inputs])
    # A quarter look along one or two inputs only, which finds an effect hidden among idle ones.
    few = np.arange(count // 4)
    scales[few] *= 0.1
    scales[few, rng.choice(np.flatnonzero(fit.active), (2, len(few)))] = 0.7
    scales *= rng.choice(_SCALES, (count, 1))
    # Half of those range down to the finest detail that the rows could show.
    fine = np.arange(count // 8)
    finest = max((len(misses) / 16) ** (1 / min(fit.active.sum(), 2)), 1.0)
    scales[fine] = np.where(
        scales[fine] >= 0.35, finest ** rng.random((len(fine), 1)), scales[fine]
    )
    return np.column_stack([np.zeros(count), scales, scales * centers])


def refinement_work(rows: StandardRows, fit: StandardNetwork) -> float:
    """Return the work in a round of refinement."""
    parameters = fit.size * (2.0 * fit.active.sum() + 1)
    return float(parameters * (len(rows.y) * (parameters + 300) + 4 * parameters**2))


def affordable_rounds(rows: StandardRows, fit: StandardNetwork) -> int:
    """Return the rounds of refinement that a child of this shape can afford."""
    return int(np.clip(_CHILD_WORK / refinement_work(rows, fit), 1, ROUNDS))
