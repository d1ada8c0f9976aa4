"""How much each term matters."""

from typing import NamedTuple

import numpy as np

from leanfit.additive.model import AdditiveModel, Term
from leanfit.core.arrays import Floats


class Rank(NamedTuple):
    """A term, its standard deviation over some rows, and that as a share of all the terms'."""

    term: Term
    effect: float
    share: float


def ranked(model: AdditiveModel, table: Floats) -> list[Rank]:
    """Return the terms from the greatest effect on these encoded rows to the least."""
    effects = {term: float(np.std(term.of_rows(table))) for term in model.terms.values()}
    total = sum(effects.values()) or 1.0
    ranks = (Rank(term, effect, effect / total) for term, effect in effects.items())
    return sorted(ranks, key=lambda rank: -rank.effect)
