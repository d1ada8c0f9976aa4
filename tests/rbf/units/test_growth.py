from dataclasses import replace

import numpy as np
import pytest

from leanfit.rbf.free.variation import crossover, drop_units
from leanfit.rbf.units import kernels
from leanfit.rbf.units.growth import offspring
from leanfit.rbf.units.network import linear_network
from leanfit.rbf.units.relevance import activate_inputs, prune_inputs
from leanfit.rbf.units.stepwise import select_units
from tests.rbf.units.problems import as_fit, values


@pytest.mark.parametrize("size", [1, 3, 6])
def test_offspring_has_its_size_and_beats_the_linear_part(problem, size):
    rows, parameters = problem
    rng = np.random.default_rng(size)
    parent = crossover(rows, as_fit(parameters), drop_units(as_fit(parameters), rng), rng)
    child = offspring(rows, parent, size, rng)
    assert child.size == size
    assert child.rss == pytest.approx(rows.weights @ (rows.y - values(rows, child.parameters)) ** 2)
    assert child.rss < linear_network(rows).rss


def test_stepwise_selection_keeps_the_true_units_and_takes_back_a_lost_one(problem):
    rows, parameters = problem
    true = replace(as_fit(parameters), noise=1e-6)
    rows = rows._replace(y=values(rows, parameters))
    decoys = np.random.default_rng(1).normal(size=(6, 5))
    crowded, lacking = (
        replace(true, units=np.r_[decoys, true.units]),
        replace(true, units=true.units[:2]),
    )
    for fit, fresh in ((crowded, decoys[:0]), (lacking, np.r_[decoys, true.units[2:]])):
        np.testing.assert_allclose(select_units(rows, fit, 3, fresh).units, true.units, atol=1e-4)


@pytest.mark.parametrize(
    "effect", [lambda a, b: a, lambda a, b: a**2, lambda a, b: a**3 - 3 * a, lambda a, b: a * b]
)
def test_screening_activates_an_input_of_any_kind_of_effect(effect):
    x = np.random.default_rng(0).normal(size=(200, 400))
    rows = kernels.StandardRows(x, np.ones((1, 400)), effect(x[70], x[9]), np.ones(400))
    fit = activate_inputs(rows, linear_network(rows), rows.y, room=100)
    assert fit.active[70]
    assert fit.active.sum() < 20


def test_pruning_deactivates_only_the_faint_input(problem):
    rows, parameters = problem
    fit = as_fit(parameters)
    fit.units[:, 1] *= 1e-3
    pruned = prune_inputs(rows, fit, 0.01)
    assert pruned.active.tolist() == [False, True]
    assert not pruned.units[:, [1, 3]].any()
