"""Forward selection and backward elimination of units, on their Gram matrix.

A library's orthogonal matching pursuit ranks by correlation alone, and could charge no candidate
for its rarity under the prior.
"""

from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.rbf.units import kernels
from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork, seen_part

_TAIL = 10.0  # a candidate's cost under the prior grows only logarithmically past this


def select_units(
    rows: StandardRows, fit: StandardNetwork, size: int, fresh: Floats
) -> StandardNetwork:
    """Drop units or add candidates until there are `size`, and solve the weights with a ridge."""
    units, terms = np.concatenate([fit.units, fresh]), len(rows.linear)
    x, seen = seen_part(rows.x, units)
    gram = np.zeros((terms + len(units) + 1,) * 2)
    kernels.weights_gram(rows._replace(x=x), seen, gram)
    ridge = (np.arange(len(gram)) >= terms) * fit.noise / fit.weight_variance
    gram[np.diag_indices(len(gram))] += ridge + 1e-12 * len(rows.y)
    kept = list(range(terms + fit.size))
    while len(kept) > terms + size:
        del kept[terms + int(np.argmin(_removal_costs(gram, kept)[terms:]))]
    if len(kept) < terms + size:
        rarity = (units**2 / fit.variances()).sum(axis=1)
        costs = np.pad(fit.noise * _TAIL * np.log1p(rarity / _TAIL), (terms, 0))
        _select_forward(gram, kept, terms + size, costs)
    weights: Floats = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, -1]).astype(float)
    units = units[np.array(kept[terms:], dtype=int) - terms]
    units[:, 0] = weights[terms:]
    return replace(fit, linear=weights[:terms], units=units).measured(rows)


def _removal_costs(gram: Floats, kept: list[int]) -> Floats:
    """Return the rise in error from dropping each kept column. The last column is y."""
    inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
    return (inverse @ gram[kept, -1]) ** 2 / inverse.diagonal()


def _select_forward(gram: Floats, kept: list[int], count: int, costs: Floats) -> None:
    """Lengthen `kept` to `count`, each time by the column whose gain most exceeds its cost."""
    left = gram - gram[:, kept] @ np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept])
    while len(kept) < count:
        pivots = np.maximum(left.diagonal()[:-1], 1e-12)
        gains = left[-1, :-1] ** 2 / pivots - costs
        gains[kept] = -np.inf
        kept.append(best := int(np.argmax(gains)))
        left -= np.outer(left[best], left[best] / pivots[best])
