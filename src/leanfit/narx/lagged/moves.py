"""Where a child starts before its free run is refined."""

from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.data.record import Record
from leanfit.narx.lagged.candidate import LaggedCandidate
from leanfit.narx.models.lags import Lags
from leanfit.narx.solver.candidate import Run
from leanfit.narx.solver.problem import RunProblem
from leanfit.rbf.units import (
    SURE_INPUTS,
    StandardNetwork,
    StandardRows,
    activations,
    candidates,
    linear_network,
    prune_inputs,
    refined_child,
    solve,
)

_ONE_STEP_ROWS = 2000
_FAINT = 0.03  # the scale of a term that has just become active: at zero it would have no gradient
_FIRST_VARIANCE = 0.05  # of such a term's scales
_DAMPING = 1e-4
_UNUSED = 2e-3  # the share of the units' squared slope that may be given up


def one_step(record: Record, lags: Lags, size: int, rng: np.random.Generator) -> LaggedCandidate:
    """Return a network fitted one step ahead, as to a table."""
    rows = record.regression(lags)
    order = rng.permutation(np.flatnonzero(rows.weights))[:_ONE_STEP_ROWS]
    shuffled = StandardRows(*(np.take(array, order, axis=-1) for array in rows))
    network = linear_network(shuffled)
    return LaggedCandidate(lags, refined_child(shuffled, network, size, rng) if size else network)


def grown(
    record: Record, parent: LaggedCandidate, count: int, rng: np.random.Generator
) -> list[LaggedCandidate]:
    """Return `count` children with one unit more: those that promise the free run most."""
    network = (
        parent.network
        if parent.size
        else replace(parent.network, weight_variance=record.typical_step**2)
    )
    run, activated = parent.run(record), _activated(network, rng)
    rows = record.regression(parent.lags, run.trajectory)
    trials = candidates(rows, activated, run.errors[record.scored, 0], 1, rng)
    problem = _with_series(record, parent, activations(rows.x, trials))
    moments = problem.moments()
    matrix, gradient = moments[:-1, :-1], moments[-1, :-1]

    # The gain from each trial's weight, with every other parameter free to make room for it.
    new = len(network.linear) + np.arange(len(trials))
    old, penalties = np.delete(np.arange(len(gradient)), new), np.delete(problem.penalties, new)
    overlaps = matrix[np.ix_(old, new)]
    shares = solve(matrix[np.ix_(old, old)], penalties + 1e-9 * matrix.diagonal()[old], overlaps)
    spreads = np.abs(matrix.diagonal()[new] - (shares * overlaps).sum(axis=0))
    slopes = gradient[new] - (gradient[old] - penalties * run.parameters) @ shares
    weights = slopes / (spreads + problem.variance / network.weight_variance)
    trials[:, 0] = 0.01 * weights  # enough to give the unit's shape a gradient
    best = np.argsort(-weights * slopes)[:count]
    return [
        LaggedCandidate(parent.lags, _with_unit(activated, unit), damping=_DAMPING)
        for unit in trials[best]
    ]


def _with_series(record: Record, parent: LaggedCandidate, series: Floats) -> RunProblem:
    """Return the parent's problem with further inputs, whose coefficients are zero."""
    inputs, zeros = np.zeros((len(series), len(record.ages))), np.zeros(len(series))
    inputs[:, record.scored], part = series, parent.network
    wider = replace(
        part,
        linear=np.concatenate([part.linear, zeros]),
        units=np.zeros((part.size, part.units.shape[1] + 2 * len(series))),
        scale_variances=np.concatenate([part.scale_variances, zeros]),
    ).with_active_part(part.active_part)
    lags = Lags((*parent.lags.by_signal, *[(0,)] * len(series)))
    return RunProblem(
        replace(record, signals=np.vstack([record.signals, inputs])),
        LaggedCandidate(lags, replace(wider, linear=np.concatenate([part.linear, zeros]))),
    )


def without_unit(record: Record, parent: LaggedCandidate, unit: int) -> LaggedCandidate:
    """Return the parent less one unit, whose work the rest take over."""
    network = replace(parent.network, units=np.delete(parent.network.units, unit, axis=0))
    return _imitating(record, parent.run(record), parent.lags, network)


def pruned(record: Record, parent: LaggedCandidate) -> LaggedCandidate:
    """Return the parent less the unit that is missed least."""
    children = (without_unit(record, parent, unit) for unit in range(parent.size))
    return min(children, key=lambda child: np.linalg.norm(child.run(record).errors))


def deactivated(record: Record, parent: LaggedCandidate) -> LaggedCandidate | None:
    """Hide from the units the terms that they hardly use. Return None if there are none."""
    rows = record.regression(parent.lags)
    spread = rows._replace(x=rows.x[:, :: len(rows.y) // 512 + 1])
    fewer = prune_inputs(spread, parent.network, _UNUSED)
    if fewer.used == parent.network.used:
        return None
    return _imitating(record, parent.run(record), parent.lags, fewer)


def relagged(record: Record, parent: LaggedCandidate, choices: list[Lags]) -> list[LaggedCandidate]:
    """Return the parent on each of some other sets of lags."""
    run = parent.run(record)
    return [_imitating(record, run, lags, _transferred(parent, lags)) for lags in choices]


def _transferred(parent: LaggedCandidate, lags: Lags) -> StandardNetwork:
    """Return the parent's units on other lags. Their view of a lost lag passes to the nearest."""
    network, heirs = parent.network, np.zeros((len(parent.lags.terms), len(lags.terms)))
    for row, (signal, lag) in zip(heirs, parent.lags.terms, strict=True):
        if own := lags.by_signal[signal]:
            nearest = min((abs(other - lag), other) for other in own)[1]
            row[lags.terms.index((signal, nearest))] = 1.0
    scales, shifts = network.units[:, 1 : 1 + len(heirs)], network.units[:, 1 + len(heirs) :]
    merged = np.sqrt(scales**2 @ heirs)
    shifts, variances = (
        (scales * shifts) @ heirs / (merged + 1e-300),
        network.scale_variances @ heirs,
    )
    if network.size and network.used < SURE_INPUTS:
        new = ~heirs.any(axis=0)
        merged[:, new], shifts[:, new], variances[new] = _FAINT, 3 * _FAINT, _FIRST_VARIANCE
    units = np.column_stack([network.units[:, 0], merged, shifts])
    return replace(network, units=units, scale_variances=variances)


def _imitating(
    record: Record, teacher: Run, lags: Lags, network: StandardNetwork
) -> LaggedCandidate:
    """Solve the linear part and the weights to follow the teacher's run, which has no noise."""
    rows = record.regression(lags, teacher.trajectory)
    design = np.concatenate([rows.linear, activations(rows.x, network.units)]) * rows.weights
    terms, units = len(rows.linear), network.units.copy()
    ridge = np.repeat([1e-8, 1e-6], [terms, network.size]) * record.rows
    anchor = np.concatenate([np.zeros(terms), units[:, 0]])
    weights = solve(design @ design.T, ridge, design @ rows.y + ridge * anchor)
    units[:, 0] = weights[terms:]
    return LaggedCandidate(
        lags, replace(network, linear=weights[:terms], units=units), damping=_DAMPING
    )


def _activated(network: StandardNetwork, rng: np.random.Generator) -> StandardNetwork:
    """Let the units see more of the terms: all of them, unless they are many."""
    room = max(SURE_INPUTS - network.used, 1)
    seen = np.concatenate(
        [np.flatnonzero(network.active), rng.permutation(np.flatnonzero(~network.active))[:room]]
    )
    variances = network.scale_variances.copy()
    variances[seen] = np.maximum(variances[seen], 0.02 if network.size else 0.5 / len(seen))
    return replace(network, scale_variances=variances)


def _with_unit(network: StandardNetwork, unit: Floats) -> StandardNetwork:
    scales = unit[1 : 1 + len(network.active)]
    return replace(
        network,
        units=np.vstack([network.units, unit]),
        scale_variances=np.maximum(network.scale_variances, scales**2 / (network.size + 1)),
    )
