"""Invariants of the tuned search's operators, on random parents."""

import numpy as np
import pytest

from leanfit.search.runner import Runner
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.rows import Rows
from leanfit.spline.search.tuned.population import KnotPopulation
from tests.spline.curves import noise, slow_rss


def population(seed, degree):
    rng = np.random.default_rng(seed)
    x = np.linspace(0, 1, 150) ** rng.uniform(0.7, 1.5)
    y = np.sin(rng.uniform(5, 25) * x) + (x > rng.random()) + noise(seed, 0.05, 150)
    fixed = rng.uniform(0.2, 0.8, seed % 3)
    elites = KnotPopulation(Problem.of(Rows.of(x, y, rng.uniform(1, 3, 150)), degree, fixed))
    elites.extend(12, rng)
    return elites, rng


@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize("seed", range(6))
def test_every_child_is_a_legal_spline_with_its_true_loss(seed, degree):
    elites, rng = population(seed, degree)
    problem, before, children = elites.problem, elites.losses.copy(), 0
    low, high = problem.knot_range
    for _ in range(4):
        for bounded, loss in elites.breed(np.arange(len(problem.fixed), 13), rng):
            knots, children = bounded[1:-1], children + 1
            assert (np.diff(knots) >= 0).all()
            assert low <= knots[0] <= knots[-1] <= high
            assert np.unique(knots, return_counts=True)[1].max() <= degree + 1
            assert np.isin(problem.fixed, knots).all()
            charge = problem.oscillation(problem.solve(knots)[0])[0]
            truth = slow_rss(*problem.points, knots, degree) + charge
            assert loss * elites.evaluator.unit == pytest.approx(
                truth, rel=1e-3 if charge else 1e-6
            )
    assert children
    assert (elites.losses == before).all()  # breeding changes nothing by itself


@pytest.mark.parametrize("degree", [1, 3])
def test_elites_only_improve_and_end_at_local_minima(degree):
    elites, rng = population(0, degree)
    for _ in range(8):
        before = elites.losses.copy()
        elites.absorb(elites.breed(np.arange(13), rng))
        assert (elites.losses <= before).all()
    with Runner(1, False) as runner:
        elites.finish(rng, runner)
    for size in (1, 2, 3):
        nudged = np.sort(elites.knots(size) + rng.normal(0, 1e-4, (20, size)))
        assert elites.evaluator.losses(nudged).min() > elites.losses[size] * (1 - 1e-3)
