"""One generation for one size: gather a pool of products, select among them, and fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leanfit.additive.data.basis import Basis, Genes
from leanfit.additive.data.problem import TableProblem
from leanfit.additive.search import stepwise
from leanfit.additive.search.charges import Charges, renumbered
from leanfit.additive.search.screening import Screen
from leanfit.additive.search.variation import TermVariation, canonical
from leanfit.additive.solution import TermFit, TermPrior, solve
from leanfit.core.arrays import Bools, Floats

MUTANTS = 96
"""The products that mutation adds to a pool, besides one for every two that the parent has."""

_KICKS = 6  # knots that a generation tries to move or do without, each shared by at most so many


@dataclass(frozen=True, eq=False)
class Breeder:
    """Improves solutions of one problem.

    Attributes
    ----------
    most_pairs : float
        The most pairs of inputs that a model may have.
    """

    problem: TableProblem
    screen: Screen
    charges: Charges
    most_pairs: float

    def take(self, rows: Bools) -> Self:
        return replace(self, problem=self.problem.take(rows), screen=self.screen.take(rows))

    def merit(self, solution: TermFit) -> float:
        """Return what the search minimises among solutions that have the same prior."""
        _, charges = self.charges.incurred(solution.basis)
        return self.problem.misfit(solution.objective) + charges.sum()

    def child(
        self,
        parent: TermFit,
        prior: TermPrior,
        budget: int,
        rng: np.random.Generator,
        mates: Sequence[TermFit] = (),
    ) -> TermFit:
        """Return the best solution found within the budget, starting from `parent`."""
        problem, start = self.problem, len(parent.basis)
        responses, weights = problem.working(parent.predictor, prior.scale)
        products, kicks = self._pool(parent, mates, responses - parent.predictor, weights, rng)
        pool = Basis.of(products, problem.axes)
        if self.most_pairs < len(pool):
            allowed = set(_pairs(pool.terms)[: int(self.most_pairs)])  # the parent's come first
            pool = pool.take(np.array([term[0] < 0 or term in allowed for term in pool.terms]))
        gram = pool.gram(problem.table, responses, weights, prior.usual(problem))
        penalties = np.r_[prior.penalties(problem, pool), 0]
        spare = problem.spare_rows(parent.basis.size)
        loss = parent.objective if problem.is_quadratic else spare * parent.prior.dispersion
        marked = np.zeros((len(kicks), len(pool)), bool)
        for row, places in zip(marked, kicks, strict=True):
            row[places] = True
        resources = self._resources(pool, spare)
        chosen = stepwise.select(
            gram + np.diag(penalties), start, loss, resources, pool.signs, budget, marked
        )
        kept = np.r_[chosen, True]
        return solve(problem, pool.take(chosen), prior, gram[kept][:, kept])

    def _pool(
        self,
        parent: TermFit,
        mates: Sequence[TermFit],
        residuals: Floats,
        weights: Floats,
        rng: np.random.Generator,
    ) -> tuple[list[Genes], list[list[int]]]:
        """Return the parent's products and then others, and groups of the first to try without."""
        products = parent.basis.products
        room = len(_pairs(parent.basis.terms)) < self.most_pairs
        pairs = self.screen.pairs(residuals * weights, parent.basis, room, rng)
        penalty = parent.prior.usual(self.problem)
        others = self.screen.candidates(residuals, weights, penalty, pairs, rng)
        variation = TermVariation(self.problem.axes, products, int(rng.integers(2**63)), room)
        others += variation.mutants(min(MUTANTS, 12 * len(products)) + len(products) // 2)
        kicks = []
        for _ in range(min(_KICKS, len(products) - 1)):
            places, moved = variation.moved_knot()
            if len(places) <= _KICKS:
                kicks.append(places)
                others += moved
        others += (genes for mate in mates for genes in mate.basis.products)
        others = [canonical(genes, variation.last) for genes in others]
        return list(dict.fromkeys(products + others)), kicks

    def _resources(self, pool: Basis, spare: float) -> stepwise.Resources:
        charged, amounts = self.charges.incurred(pool)
        knots, distinct = renumbered(pool.knot_numbers())
        return stepwise.Resources(
            np.c_[charged, np.where(knots < 0, -1, knots + len(amounts))],
            np.repeat([0, 1], [len(amounts), len(distinct)]),
            np.r_[np.exp(amounts / spare), np.ones(len(distinct))],
        )


def _pairs(terms: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    return [term for term in dict.fromkeys(terms) if term[0] >= 0]
