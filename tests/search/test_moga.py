import numpy as np
import pytest

from leanfit import MOGA
from leanfit.search.moga import ranks
from leanfit.search.runner import Runner


def test_rank_counts_the_dominating():
    points = np.random.default_rng(0).integers(0, 5, (40, 2))
    expected = [1 + sum((q <= p).all() and (q < p).any() for q in points) for p in points]
    assert ranks(*points.T).tolist() == expected


def test_crossover_rate_is_the_chance_of_keeping_a_gene():
    parents = np.repeat([[True], [False], [True]], 20_000, axis=1)
    first, second, unpaired = MOGA().cross(parents, np.random.default_rng(0))
    assert first.mean() == pytest.approx(0.7, abs=0.01)
    assert (first != second).all()
    assert unpaired.all()


def test_mutation_flips_at_its_rate():
    mutated = MOGA().mutate(np.zeros((100, 1000), dtype=bool), np.random.default_rng(0))
    assert mutated.mean() == pytest.approx(0.01, abs=0.001)


def test_the_better_half_wins_three_quarters_of_tournaments():
    winners = MOGA().select(np.arange(10_000), np.random.default_rng(0))
    assert np.mean(winners < 5000) == pytest.approx(0.75, abs=0.02)


def test_the_search_repeatably_finds_a_known_front():
    worth = 2.0 ** -np.arange(12)

    def search():
        with Runner(1) as runner:
            return MOGA().run(lambda bits: ~bits @ worth, 12, np.random.default_rng(0), runner)

    best = search()
    for size in range(1, 6):
        assert np.flatnonzero(best[size]).tolist() == list(range(size))
    np.testing.assert_equal(search(), best)


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="mutation must be a number from 0 to 1"):
        MOGA(mutation=2)
