"""Pittman's operators, and her search against enumeration."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from leanfit import GAS, SplineRegressor
from leanfit.search.gas import cross, mutations
from tests.spline.curves import noise, slow_rss


@pytest.mark.parametrize("sampling", ["replacement", "universal"])
def test_selection_is_linear_in_rank(sampling):
    ranks = GAS(5, sampling=sampling).ranks(3000, np.random.default_rng(0))
    counts = [np.bincount(row, minlength=5) for row in ranks]
    assert_allclose(np.mean(counts, axis=0), [2, 1.5, 1, 0.5, 0], atol=0.07)
    assert (np.ptp(counts, axis=0).max() <= 1) == (sampling == "universal")


def test_simple_crossover_swaps_tails():
    parents = np.tile([[0] * 6, [1] * 6], (50, 1))
    children = cross(parents, GAS(100, crossover_rate=1).shares(1, 6, np.random.default_rng(0))[0])
    assert (children[::2] + children[1::2] == 1).all()
    assert (np.abs(np.diff(children)).sum(axis=1) == 1).all()


def test_blend_reaches_half_the_distance_beyond_the_parents():
    parents = np.tile([[100], [200]], (500, 1))
    search = GAS(1000, crossover="blend", crossover_rate=1)
    children = cross(parents, search.shares(1, 1, np.random.default_rng(0))[0])
    assert_allclose([children.min(), children.max()], [50, 250], atol=2)


def test_mutation_is_triangular_at_its_rate():
    steps = mutations(np.array([0.3]), (4000, 4), 500, np.random.default_rng(0))
    assert np.mean(steps != 0) == pytest.approx(0.3, abs=0.02)
    assert np.abs(steps[steps != 0]).mean() == pytest.approx(100 / 3, abs=1.5)


def test_the_best_string_is_never_lost():
    seen = []

    def losses(strings):
        seen.append(np.sin(strings @ [1.3, 7.1, 3.7]))
        return seen[-1].copy()

    assert GAS(generations=30).run(losses, 3, 100, np.random.default_rng(0))[1] == np.min(seen)


def test_it_finds_the_best_sites_and_scores_by_adjusted_gcv():
    x, w = np.linspace(0, 1, 30), np.linspace(1, 2, 30)
    y = np.sin(7 * x) + noise(0, 0.05, 30)
    one, two = (
        SplineRegressor(degree=1, max_size=5, search=GAS(generations=80, d=2), n_jobs=jobs).fit(
            x, y, w
        )
        for jobs in (1, 2)
    )
    best = min(slow_rss(x, y, w, knots, 1) for knots in itertools.combinations(x[1:-1], 2))
    assert one.front_.member(2).rss == pytest.approx(best)
    assert one.front_.scores[2] == pytest.approx(best / 30 / (1 - (2 + 2 * 2) / 30) ** 2)
    assert all(np.isin(model.knots, x).all() for model in one.front_)
    assert one.front_.scores == two.front_.scores
