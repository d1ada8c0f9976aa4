"""The discrete moves of the search with free centres: which units a child starts from."""

from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.rbf import kernels
from leanfit.rbf.fit import Fit
from leanfit.rbf.kernels import Rows

SURE_INPUTS = 20
"""A network of any size may use this many inputs; a small one may use more."""

_PARAMETERS = 2000  # what bounds the inputs of a small network
_CANDIDATES = 48
_SCALES = (0.5, 1.0, 2.0, 4.0)  # the candidates', as multiples of typical ones
_FIRST_VARIANCE = 0.5  # of the scales, summed over the inputs
_TAIL = 10.0  # a candidate's cost under the prior grows only logarithmically past this
_WAKING = (8, 64)  # how many of many inputs wake at once: on no evidence, and at most
_CHANCE = 10.7  # a χ² of four terms that chance passes 3 times in 100
_FADED = 1e-3  # a share of the squared slope
_SURVEY = 4096  # rows enough to tell which inputs are promising
_GLANCE = 512  # rows enough to locate a unit or rank the inputs


def offspring(rows: Rows, parent: Fit, size: int, rng: np.random.Generator) -> Fit:
    """Return a child of `size` units: the parent's best, topped up with fresh candidates.

    A move that leaves the parent's weights unsolved says so by an infinite RSS.
    """
    child = parent
    if parent.size > size or parent.rss == np.inf:
        child = _select(rows, parent, min(size, parent.size), parent.units[:0])
    if child.size == size:
        return child
    residuals = child.residuals(rows)
    child = _wake(rows, child, residuals, max(SURE_INPUTS, _PARAMETERS // (2 * size)))
    return _select(rows, child, size, candidates(rows, child, residuals, size - child.size, rng))


def crossover(rows: Rows, mother: Fit, father: Fit, rng: np.random.Generator) -> Fit:
    """Return the mother's units on one side of a random plane, and the father's on the other."""
    units, x = np.concatenate([mother.units, father.units]), rows.x[:, :_GLANCE]
    bumps = activations(x, units)
    places = bumps @ (rng.normal(size=len(x)) @ x) / (bumps.sum(axis=1) + 1e-300)
    maternal = np.arange(len(units)) < mother.size
    return replace(
        mother,
        units=units[maternal == (places <= rng.choice(places))],
        scale_variances=np.maximum(mother.scale_variances, father.scale_variances),
        rss=np.inf,
    )


def cull(fit: Fit, rng: np.random.Generator) -> Fit:
    """Remove one to three units at random."""
    return replace(fit, units=rng.permutation(fit.units)[rng.integers(1, 4) :], rss=np.inf)


def silence(rows: Rows, fit: Fit, share: float) -> Fit:
    """Put to sleep the faintest inputs, up to this share of the squared slope between them."""
    slopes = _squared_slopes(rows, fit)
    order = np.argsort(slopes)
    return _asleep(fit, order[np.cumsum(slopes[order]) < share * slopes.sum()])


def activations(x: Floats, units: Floats) -> Floats:
    """Return the units' activations, as (size, rows)."""
    out = np.empty((len(units), x.shape[1]))
    kernels.activations(np.ascontiguousarray(x), np.ascontiguousarray(units), out)
    return out


def _squared_slopes(rows: Rows, fit: Fit) -> Floats:
    x = rows.x[:, :_GLANCE]
    scales, shifts = np.split(fit.units[:, 1:].T, 2)
    heights = fit.units[:, :1] * activations(x, fit.units)
    return ((scales**2 @ heights * x - scales * shifts @ heights) ** 2).mean(axis=1)


def _asleep(fit: Fit, inputs: Ints) -> Fit:
    units, variances = fit.units.copy(), fit.scale_variances.copy()
    units[:, 1 + inputs] = units[:, 1 + len(variances) + inputs] = variances[inputs] = 0.0
    return replace(fit, units=units, scale_variances=variances, rss=np.inf)


def _promises(rows: Rows, residuals: Floats) -> Floats:
    """Return the evidence that each input bears on the residuals, as a χ² of four terms.

    They are a slope, a bend, an S-bend, and a change of spread, which is how an interaction shows.
    """
    x, errors = rows.x[:, :_SURVEY], (np.sqrt(rows.weights) * residuals)[:_SURVEY]
    x, bends, errors, spreads = map(_standardised, (x, np.abs(x), errors, np.abs(errors)))
    twists = np.sign(x)
    twists = _standardised(twists - np.einsum("ij,ij->i", twists, x)[:, None] * x)
    terms = x @ errors, bends @ errors, twists @ errors, bends @ spreads
    return np.square(terms).sum(axis=0) * len(errors)


def _standardised(values: Floats) -> Floats:
    """Return the values centred and of length one, along their last axis."""
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-300)


def _wake(rows: Rows, fit: Fit, residuals: Floats, room: int) -> Fit:
    """Wake as many promising inputs as the rows can test, keeping at most `room` awake."""
    asleep = np.flatnonzero(~fit.awake)
    few, most = _WAKING
    testable = int(np.clip(len(rows.y) // 8, 4, most))
    if len(fit.awake) > SURE_INPUTS:
        fit = silence(rows, fit, _FADED)
    if len(fit.awake) > room:
        testable = min(testable, room // 4)
        fit = _asleep(fit, np.argsort(-_squared_slopes(rows, fit))[room - testable :])
    if len(asleep) > testable or len(fit.awake) > SURE_INPUTS:
        promises = _promises(rows, residuals)[asleep]
        count = max(int(np.sum(promises > _CHANCE)), few)
        asleep = asleep[np.argsort(-promises)[: min(count, testable)]]
    variances = fit.scale_variances.copy()
    variances[asleep] = _FIRST_VARIANCE / (len(asleep) + fit.awake.sum())
    return replace(fit, scale_variances=variances)


def candidates(
    rows: Rows, fit: Fit, residuals: Floats, needed: int, rng: np.random.Generator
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
    scales[few, rng.choice(np.flatnonzero(fit.awake), (2, len(few)))] = 0.7
    scales *= rng.choice(_SCALES, (count, 1))
    # Half of those range down to the finest detail that the rows could show.
    fine = np.arange(count // 8)
    finest = max((len(misses) / 16) ** (1 / min(fit.awake.sum(), 2)), 1.0)
    scales[fine] = np.where(
        scales[fine] >= 0.35, finest ** rng.random((len(fine), 1)), scales[fine]
    )
    return np.column_stack([np.zeros(count), scales, scales * centers])


def _select(rows: Rows, fit: Fit, size: int, fresh: Floats) -> Fit:
    """Drop units or add candidates until there are `size`, and solve the weights with a ridge."""
    units, terms = np.concatenate([fit.units, fresh]), len(rows.linear)
    design = np.empty((terms + len(units) + 1, len(rows.y)))
    design[:terms], design[-1] = rows.linear, rows.y
    kernels.activations(rows.x, np.ascontiguousarray(units), design[terms:-1])
    design *= np.sqrt(rows.weights)
    gram = design @ design.T
    ridge = (np.arange(len(gram)) >= terms) * fit.noise / fit.weight_variance
    gram[np.diag_indices(len(gram))] += ridge + 1e-12 * len(rows.y)
    kept = list(range(terms + fit.size))
    while len(kept) > terms + size:
        del kept[terms + int(np.argmin(_harms(gram, kept)[terms:]))]
    if len(kept) < terms + size:
        rarity = (units**2 / fit.variances()).sum(axis=1)
        costs = np.pad(fit.noise * _TAIL * np.log1p(rarity / _TAIL), (terms, 0))
        _add_greedily(gram, kept, terms + size, costs)
    weights: Floats = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, -1]).astype(float)
    units = units[np.array(kept[terms:], dtype=int) - terms]
    units[:, 0] = weights[terms:]
    return replace(fit, linear=weights[:terms], units=units).measured(rows)


def _harms(gram: Floats, kept: list[int]) -> Floats:
    """Return the rise in error from dropping each kept column. The last column is y."""
    inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
    return (inverse @ gram[kept, -1]) ** 2 / inverse.diagonal()


def _add_greedily(gram: Floats, kept: list[int], count: int, costs: Floats) -> None:
    """Lengthen `kept` to `count`, each time by the column whose gain most exceeds its cost."""
    left = gram - gram[:, kept] @ np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept])
    while len(kept) < count:
        pivots = np.maximum(left.diagonal()[:-1], 1e-12)
        gains = left[-1, :-1] ** 2 / pivots - costs
        gains[kept] = -np.inf
        kept.append(best := int(np.argmax(gains)))
        left -= np.outer(left[best], left[best] / pivots[best])
