"""The parts of the search, each against a slow and obvious twin."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from leanfit.additive import solution
from leanfit.additive.assembly import Assembler
from leanfit.additive.data.axes import InputAxes
from leanfit.additive.data.basis import INTERCEPT, ONE, Basis
from leanfit.additive.data.rows import RawRows
from leanfit.additive.data.wild import tame_range
from leanfit.additive.search import stepwise
from leanfit.additive.search.screening import Screen
from leanfit.additive.search.variation import TermVariation
from leanfit.core.losses import LOSSES
from tests.additive.tables import probes


def prepared(loss="squared", shapes=None, count=60):
    """Return rows with every kind of axis, their problem, and random products on it."""
    X, rng = probes(rows=600), np.random.default_rng(0)
    rows = RawRows.checked(X, rng.integers(0, 2, 600), rng.uniform(1, 3, 600), None, LOSSES[loss])
    axes = InputAxes.of(rows.variables, rows.X, shapes or {})
    problem = rows.problem(axes, rows.used)
    genes = [gene for each in Screen.of(problem).dictionaries for gene in each.genes[::-7]]
    mutants = TermVariation(axes, [INTERCEPT, *((ONE, gene) for gene in genes)], 0, True).mutants(
        count
    )
    products = dict.fromkeys([INTERCEPT, *mutants, *((ONE, gene) for gene in genes[-9:])])
    return rows, problem, Basis.of(list(products), axes)


def design(basis, table):
    return np.hstack([values for _, values in basis.blocks(table)])


def test_the_kernel_agrees_with_the_model_on_values_and_size():
    rows, problem, basis = prepared(count=300)
    coefficients = np.random.default_rng(1).normal(size=len(basis))
    model = Assembler.of(rows, problem.axes).model(basis, coefficients)
    centre, scale = rows.y_scaling
    found = centre + scale * basis.combine(problem.table, coefficients)
    assert_allclose(found, model.at(rows.X[rows.used]), atol=1e-11)
    assert basis.size == model.size


@pytest.mark.parametrize(
    ("word", "order", "sign"),
    [("increasing", 1, 1), ("decreasing", 1, -1), ("convex", 2, 1), ("concave", 2, -1)],
)
def test_a_sign_is_allowed_exactly_if_it_keeps_the_shape(word, order, sign):
    _, problem, basis = prepared(shapes={0: (word,)}, count=400)
    basis = basis.take((basis.genes[..., 0] == [-1, 0]).all(axis=1))
    changes = sign * np.diff(
        design(basis, np.linspace(*problem.axes[0].sites[[0, -1]], 4000)[None]), order
    )
    keeps = [(multiple * changes).min(axis=1) > -1e-12 for multiple in (-1, 1)]
    assert len(basis) > 50
    assert basis.signs.tolist() == np.transpose(keeps).tolist()


@pytest.mark.parametrize("loss", ["squared", "huber", "poisson", "binomial"])
def test_the_coefficients_minimise_the_penalised_loss(loss):
    _, problem, basis = prepared(loss, {0: ("increasing",)}, count=12)
    basis, prior = basis.take(basis.signs.any(axis=1)), solution.TermPrior(scale=0.6)
    found = solution.refit(problem, basis, prior, np.zeros(len(problem)))
    values, penalties = design(basis, problem.table), prior.penalties(problem, basis)
    best = minimize(
        lambda c: problem.deviance(c @ values, prior.scale) + penalties @ c**2,
        np.zeros(len(basis)),
        bounds=np.where(basis.signs, [-np.inf, np.inf], 0),
    )
    assert found.objective == pytest.approx(best.fun, abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_selection_finds_the_best_subset_within_the_budget(seed):
    rng, count, budget = np.random.default_rng(seed), 11, 6
    values = np.r_[np.ones((1, 40)), rng.normal(size=(count - 1, 40)) + rng.normal(size=40)]
    y = rng.normal(size=count) @ values + rng.normal(size=40)
    uses = np.r_[[[-1, -1]], np.c_[rng.integers(0, 3, count - 1), rng.integers(3, 6, count - 1)]]
    resources = stepwise.Resources(uses, np.repeat([1, 0], 3), np.repeat([1, 1.1], 3))

    def loss(chosen):
        used = np.unique(uses[chosen][1:])
        if len(chosen) + resources.numbers[used].sum() > budget:
            return np.inf
        return np.linalg.lstsq(values[chosen].T, y)[1][0] * resources.tolls[used].prod()

    subsets = ([0, *rest] for size in range(budget) for rest in combinations(range(1, count), size))
    kicks = np.c_[np.zeros(60, bool), rng.random((60, count - 1)) < 0.4]
    gram, signs = np.r_[values, [y]] @ np.r_[values, [y]].T, np.ones((count, 2), bool)
    chosen = stepwise.select(gram, 1, 40 * y.var(), resources, signs, budget, kicks)
    assert loss(np.flatnonzero(chosen)) == pytest.approx(min(map(loss, subsets)))


def test_only_values_beyond_a_wide_gap_are_wild():
    rng = np.random.default_rng(0)
    skewed, usual = rng.lognormal(size=500), rng.normal(size=500)
    assert tame_range(skewed) == (skewed.min(), skewed.max())
    assert tame_range(np.r_[usual, -999, 80, 9999]) == (usual.min(), usual.max())
    assert tame_range(np.r_[np.zeros(500), 1]) == (0, 1)
