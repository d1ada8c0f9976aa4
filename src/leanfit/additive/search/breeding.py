"""One generation for one size: gather a pool of products, select among them, and fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from leanfit.additive.data.basis import Basis, Genes
from leanfit.additive.data.problem import EXACT, Problem
from leanfit.additive.search import stepwise
from leanfit.additive.search.screening import Screen
from leanfit.additive.search.variation import Variation
from leanfit.additive.solution import Prior, Solution, solve
from leanfit.core.arrays import Bools, Floats, Ints

INPUT_CHARGE, PAIR_CHARGE = 8.0, 4.0
"""The fall in deviance, over the dispersion, that an input or a pair must bring.

Twice the log of the number of inputs is added to each, which is Bonferroni's allowance for
taking the best of them (Foster and George, 1994).
"""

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

    problem: Problem
    screen: Screen
    most_pairs: float

    def take(self, rows: Bools) -> Self:
        return replace(self, problem=self.problem.take(rows), screen=self.screen.take(rows))

    def merit(self, solution: Solution) -> float:
        """Return what the search minimises among solutions that have the same prior."""
        *_, charges = self._terms(solution.basis)
        return self.problem.misfit(solution.objective) + charges.sum()

    def child(
        self,
        parent: Solution,
        prior: Prior,
        budget: int,
        rng: np.random.Generator,
        mates: Sequence[Solution] = (),
    ) -> Solution:
        """Return the best solution found within the budget, starting from `parent`."""
        problem, start = self.problem, len(parent.basis)
        responses, weights = problem.working(parent.predictor, prior.scale)
        products, kicks = self._pool(parent, mates, responses - parent.predictor, weights, rng)
        pool = Basis.of(products, problem.axes)
        pool = pool.take(self._within_pairs(pool, start))
        gram = pool.gram(problem.table, responses, weights)
        penalties = np.r_[prior.penalties(problem, pool), 0] + EXACT * np.diag(gram)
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
        parent: Solution,
        mates: Sequence[Solution],
        residuals: Floats,
        weights: Floats,
        rng: np.random.Generator,
    ) -> tuple[list[Genes], list[list[int]]]:
        """Return the parent's products and then others, and groups of the first to try without."""
        products = parent.basis.products()
        room = len(_pairs(parent.basis.terms())) < self.most_pairs
        pairs = self.screen.pairs(residuals * weights, parent.basis, room, rng)
        penalty = parent.prior.usual(self.problem)
        others = self.screen.candidates(residuals, weights, penalty, pairs)
        variation = Variation(self.problem.axes, products, int(rng.integers(2**63)), room)
        others += variation.mutants(min(MUTANTS, 12 * len(products)) + len(products) // 2)
        kicks = []
        for _ in range(min(_KICKS, len(products) - 1)):
            places, moved = variation.moved_knot()
            if len(places) <= _KICKS:
                kicks.append(places)
                others += moved
        others += (genes for mate in mates for genes in mate.basis.products())
        return list(dict.fromkeys(products + others)), kicks

    def _within_pairs(self, pool: Basis, start: int) -> Bools:
        """Mark the products of the pairs that come first, as many as are allowed."""
        terms = pool.terms()
        allowed = set(_pairs(terms)[: int(min(self.most_pairs, len(pool)))])
        return np.array([term[0] < 0 or term in allowed for term in terms])

    def _resources(self, pool: Basis, spare: float) -> stepwise.Resources:
        terms, charges = self._terms(pool)
        knots, count = _renumbered(pool.knot_numbers())
        return stepwise.Resources(
            np.c_[terms, np.where(knots < 0, -1, knots + len(charges))],
            np.repeat([0, 1], [len(charges), count]),
            np.r_[np.exp(charges / spare), np.ones(count)],
        )

    def _terms(self, basis: Basis) -> tuple[Ints, Floats]:
        """Number the inputs and pairs. Return each product's three, and the charge for each."""
        inputs, count = _renumbered(basis.columns)
        pairs, more = _renumbered(np.where(inputs[:, 0] < 0, -1, inputs @ [count, 1]))
        charges = np.full(count + more, PAIR_CHARGE + 2 * np.log(self._inputs))
        used = basis.columns >= 0
        charges[inputs[used]] = self._charges[basis.columns[used]]
        return np.c_[inputs, np.where(pairs < 0, -1, pairs + count)], charges

    @cached_property
    def _inputs(self) -> int:
        return max(len({axis.column for axis in self.problem.axes.axes}), 1)

    @cached_property
    def _charges(self) -> Floats:
        """The fall in deviance, over the dispersion, that each column must bring."""
        charges = np.full(
            self.problem.axes.columns.max() + 1, INPUT_CHARGE + 2 * np.log(self._inputs)
        )
        for axis in self.problem.axes.axes:
            if axis.kind == "level":
                charges[axis.column] += 2 * np.log(max(len(axis.sites) / 4, 1))
        return charges


def _pairs(terms: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    return [term for term in dict.fromkeys(terms) if term[0] >= 0]


def _renumbered(numbers: Ints) -> tuple[Ints, int]:
    """Return the numbers that are not -1 as 0, 1 and so on, and how many are distinct."""
    distinct = np.unique(numbers[numbers >= 0])
    return np.where(numbers < 0, -1, np.searchsorted(distinct, numbers)), len(distinct)
