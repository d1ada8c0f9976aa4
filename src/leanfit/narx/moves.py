"""Where a child starts before its free run is refined."""

from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.freerun import FreeRun
from leanfit.narx.lags import Lags
from leanfit.narx.record import Record
from leanfit.narx.refine import Candidate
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
_FAINT = 0.03  # the scale of a term that has just woken: at zero it would have no gradient
_FIRST_VARIANCE = 0.05  # of such a term's scales
_DAMPING = 1e-4
_SILENT = 2e-3  # the share of the units' squared slope that may be put to sleep


def one_step(record: Record, lags: Lags, size: int, rng: np.random.Generator) -> Candidate:
    """Return a network fitted one step ahead, as to a table."""
    rows = record.regression(lags)
    order = rng.permutation(np.flatnonzero(rows.weights))[:_ONE_STEP_ROWS]
    shuffled = StandardRows(*(np.take(array, order, axis=-1) for array in rows))
    fit = linear_network(shuffled)
    return Candidate(
        lags, replace(refined_child(shuffled, fit, size, rng) if size else fit, damping=1e-3)
    )


def grown(
    record: Record, parent: Candidate, count: int, rng: np.random.Generator
) -> list[Candidate]:
    """Return `count` children with one unit more: those that promise the free run most."""
    fit = parent.fit if parent.size else replace(parent.fit, weight_variance=record.pace**2)
    run, woken = parent.run(record), _woken(fit, rng)
    rows = record.regression(parent.lags, run.signals)
    trials = candidates(rows, woken, run.errors[record.free], 1, rng)
    bumps = np.zeros((len(trials), len(record.free)))
    bumps[:, record.free] = activations(rows.x, trials)
    linear = run.linearise(bumps)
    matrix, pull = linear.gram(), linear.pulls.sum(axis=0)

    # The gain from each trial's weight, with every other parameter free to make room for it.
    new = len(fit.linear) + np.arange(len(trials))
    old, penalties = np.delete(np.arange(len(pull)), new), fit.active_part.penalties
    overlaps = matrix[np.ix_(old, new)]
    shares = solve(matrix[np.ix_(old, old)], penalties + 1e-9 * matrix.diagonal()[old], overlaps)
    spreads = np.abs(matrix.diagonal()[new] - (shares * overlaps).sum(axis=0))
    pulls = pull[new] - (pull[old] - penalties * run.parameters) @ shares
    weights = pulls / (spreads + fit.noise / fit.weight_variance)
    trials[:, 0] = 0.01 * weights  # enough to give the unit's shape a gradient
    best = np.argsort(-weights * pulls)[:count]
    return [Candidate(parent.lags, _with_unit(woken, unit)) for unit in trials[best]]


def without_unit(record: Record, parent: Candidate, unit: int) -> Candidate:
    """Return the parent less one unit, whose work the rest take over."""
    fit = replace(parent.fit, units=np.delete(parent.fit.units, unit, axis=0))
    return _imitating(parent.run(record), parent.lags, fit)


def pruned(record: Record, parent: Candidate) -> Candidate:
    """Return the parent less the unit that is missed least."""
    children = (without_unit(record, parent, unit) for unit in range(parent.size))
    return min(children, key=lambda child: child.run(record).rss)


def silenced(record: Record, parent: Candidate) -> Candidate | None:
    """Hide from the units the terms that they hardly use. Return None if there are none."""
    rows = record.regression(parent.lags)
    spread = rows._replace(x=rows.x[:, :: len(rows.y) // 512 + 1])
    quiet = prune_inputs(spread, parent.fit, _SILENT)
    if quiet.active.sum() == parent.fit.active.sum():
        return None
    return _imitating(parent.run(record), parent.lags, quiet)


def relagged(record: Record, parent: Candidate, choices: list[Lags]) -> list[Candidate]:
    """Return the parent on each of some other sets of lags."""
    run = parent.run(record)
    return [_imitating(run, lags, _transferred(parent, lags)) for lags in choices]


def _transferred(parent: Candidate, lags: Lags) -> StandardNetwork:
    """Return the parent's units on other lags. Their view of a lost lag passes to the nearest."""
    fit, heirs = parent.fit, np.zeros((len(parent.lags.terms), len(lags.terms)))
    for row, (signal, lag) in zip(heirs, parent.lags.terms, strict=True):
        if own := lags.by_signal[signal]:
            nearest = min((abs(other - lag), other) for other in own)[1]
            row[lags.terms.index((signal, nearest))] = 1.0
    scales, shifts = fit.units[:, 1 : 1 + len(heirs)], fit.units[:, 1 + len(heirs) :]
    merged = np.sqrt(scales**2 @ heirs)
    shifts, variances = (scales * shifts) @ heirs / (merged + 1e-300), fit.scale_variances @ heirs
    if fit.size and fit.active.sum() < SURE_INPUTS:
        new = ~heirs.any(axis=0)
        merged[:, new], shifts[:, new], variances[new] = _FAINT, 3 * _FAINT, _FIRST_VARIANCE
    units = np.column_stack([fit.units[:, 0], merged, shifts])
    return replace(fit, units=units, scale_variances=variances)


def _imitating(teacher: FreeRun, lags: Lags, fit: StandardNetwork) -> Candidate:
    """Solve the linear part and the weights to follow the teacher's run, which has no noise."""
    record = teacher.record
    rows = record.regression(lags, teacher.signals)
    design = np.concatenate([rows.linear, activations(rows.x, fit.units)]) * rows.weights
    terms, units = len(rows.linear), fit.units.copy()
    ridge = np.repeat([1e-8, 1e-6], [terms, fit.size]) * record.rows
    anchor = np.concatenate([np.zeros(terms), units[:, 0]])
    weights = solve(design @ design.T, ridge, design @ rows.y + ridge * anchor)
    units[:, 0] = weights[terms:]
    return Candidate(lags, replace(fit, linear=weights[:terms], units=units, damping=_DAMPING))


def _woken(fit: StandardNetwork, rng: np.random.Generator) -> StandardNetwork:
    """Let the units see more of the terms: all of them, unless they are many."""
    room = max(SURE_INPUTS - int(fit.active.sum()), 1)
    seen = np.concatenate(
        [np.flatnonzero(fit.active), rng.permutation(np.flatnonzero(~fit.active))[:room]]
    )
    variances = fit.scale_variances.copy()
    variances[seen] = np.maximum(variances[seen], 0.02 if fit.size else 0.5 / len(seen))
    return replace(fit, scale_variances=variances)


def _with_unit(fit: StandardNetwork, unit: Floats) -> StandardNetwork:
    scales = unit[1 : 1 + len(fit.active)]
    return replace(
        fit,
        units=np.vstack([fit.units, unit]),
        scale_variances=np.maximum(fit.scale_variances, scales**2 / (fit.size + 1)),
        damping=_DAMPING,
    )
