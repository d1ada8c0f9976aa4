"""The generation loop, on a population whose every step is known."""

import numpy as np

from leanfit import Memetic
from leanfit.search.memetic import StoppingRule
from leanfit.search.runner import Runner


class Halving:
    """Each turn halves a size's loss, until it reaches 1 / (size + 1)."""

    patience = 3

    def __init__(self):
        self.losses, self.turns = np.empty(0), np.zeros(99)

    def extend(self, reach, rng):
        self.losses = np.r_[self.losses, np.ones(reach + 1 - len(self.losses))]

    def tasks(self, sizes, rng):
        return list(sizes[:, None])

    def breed(self, sizes, rng):
        return sizes[0], max(self.losses[sizes[0]] / 2, 1 / (sizes[0] + 1))

    def absorb(self, offspring):
        self.turns[offspring[0]] += 1
        self.losses[offspring[0]] = offspring[1]


def evolve(effort=1, **stopping):
    def wanted(losses):
        return int(np.argmin(losses + 0.01 * np.arange(len(losses))))

    population, stopping = (
        Halving(),
        StoppingRule(**{"least": 0, "most": 90, "wanted": wanted} | stopping),
    )
    with Runner(2) as runner:
        return population, Memetic(effort).run(
            population, stopping, np.random.default_rng(0), runner
        )


def test_the_front_grows_until_the_criterion_has_turned():
    population, capped = evolve()
    assert not capped
    assert 9 + 5 <= len(population.losses) - 1 <= 9 + 10
    assert population.losses[9] == 0.1


def test_a_cap_or_a_match_ends_growth():
    assert evolve(most=7)[1]
    assert len(evolve(floor=0.5)[0].losses) == 6


def test_effort_multiplies_the_fruitless_generations():
    assert [evolve(effort)[0].turns[0] for effort in (1, 10)] == [3, 30]
