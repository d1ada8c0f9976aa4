"""Forward selection and backward elimination of units, on their Gram matrix.

A library's orthogonal matching pursuit ranks by correlation alone, and could charge no candidate
for its rarity under the prior.
"""

from dataclasses import replace

import numpy as np

from leanfit.compiled.jit import helper, large_kernel
from leanfit.compiled.vectors import add
from leanfit.core.arrays import Bools, Floats
from leanfit.rbf.units import kernels
from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork, fill_penalties, seen_part

_TAIL = 10.0  # a candidate's cost under the prior grows only logarithmically past this
_FLOOR = 1e-12  # the least ridge, per row


def select_units(
    rows: StandardRows, fit: StandardNetwork, size: int, fresh: Floats
) -> StandardNetwork:
    """Drop units or add candidates until there are `size`, and solve the weights with a ridge."""
    units, terms = np.concatenate([fit.units, fresh]), len(rows.linear)
    (x, seen), precisions = seen_part(rows.x, units), np.empty(units.shape[1])
    gram = np.zeros((terms + len(units) + 1,) * 2)
    kernels.weights_gram(StandardRows(x, *rows[1:]), seen, gram)
    fill_penalties(fit.prior, 0, 1.0, precisions)
    costs = fit.noise * _TAIL * np.log1p(units**2 @ precisions / _TAIL)
    kept, ridge = np.arange(len(units)) < fit.size, fit.noise / fit.weight_variance
    _select(gram, ridge, _FLOOR * len(rows.y), costs, size - fit.size, kept)
    units[:, 0] = gram[terms:-1, -1]
    return replace(fit, linear=gram[:terms, -1].copy(), units=units[kept]).measured(rows)


@large_kernel
def _select(
    gram: Floats, ridge: float, floor: float, costs: Floats, more: int, kept: Bools
) -> None:
    """Keep `more` units more, or fewer. The last column of `gram`, y's, gets their weights.

    A unit leaves if it is missed least, and enters if its gain most exceeds its cost.
    """
    terms = len(gram) - len(kept) - 1
    for k in range(len(gram) - 1):
        gram[k, k] += floor + (ridge if k >= terms else 0.0)
    for k in range(len(gram) - 1):
        if k < terms or kept[k - terms]:
            _sweep(gram, k)
    for _ in range(abs(more)):
        best, most = -1, -np.inf
        for j in range(len(kept)):
            change = gram[terms + j, -1] ** 2 / max(gram[terms + j, terms + j], 1e-300)
            gain = -change if kept[j] else change - costs[j]
            if kept[j] == (more < 0) and (best < 0 or gain > most):
                best, most = j, gain
        kept[best] = more > 0
        _sweep(gram, terms + best)


@helper
def _sweep(gram: Floats, k: int) -> None:
    """Bring a column into the regression, or take it out again (Goodnight's sweep operator)."""
    pivot, gram[k, k] = gram[k, k], 1.0
    for j in range(len(gram)):
        gram[k, j] /= pivot
    for i in range(len(gram)):
        if i != k:
            factor, gram[i, k] = gram[i, k], 0.0
            add(gram[i], -factor, gram[k])
