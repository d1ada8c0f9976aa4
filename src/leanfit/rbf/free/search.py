"""Networks with free centres and widths: searched on a sample, finished on all rows."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np

from leanfit.core.arrays import Ints
from leanfit.rbf.data import limits
from leanfit.rbf.data.table import TrainingTable
from leanfit.rbf.free.fitness import Contender, fitness, fittest, summarise
from leanfit.rbf.free.population import FreePopulation, grow
from leanfit.rbf.free.scaling import TableScaler
from leanfit.rbf.free.trend import partially_linear
from leanfit.rbf.model import Network
from leanfit.rbf.results import FoundNetworks
from leanfit.rbf.settings import NetworkSettings
from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork, linear_network
from leanfit.rbf.units.refine import refine
from leanfit.rbf.units.relevance import SURE_INPUTS
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner

SAMPLE = 16_384
"""The most rows that the search itself sees."""

_PARAMETERS = (600, 1200)  # the range of the default cap, which is 0.6 per row
_MOST_PARAMETERS = 6000
_GAPLESS = 30  # past this size a gap in the front matters little, and is dear to close
_FINISHING_STEPS = 12
_RANKING_STEPS, _LEADERS = 4, 4  # on all rows: enough to tell the few networks that get more


@dataclass(frozen=True)
class FreeSearch:
    """The `NetworkSearch` that fits centres, and a width per unit and input."""

    search: Memetic

    def front(
        self,
        data: TrainingTable,
        settings: NetworkSettings,
        rng: np.random.Generator,
        runner: Runner,
    ) -> FoundNetworks:
        scaling, order = TableScaler(data), rng.permutation(len(data))
        inputs, deviation = len(scaling.varying), data.y_moments[1]
        kind = f"A network with free centres on {inputs} inputs"
        limits.check_units(settings.least, _units(_MOST_PARAMETERS, inputs), kind)
        rows, sample = _shuffled(scaling, order)
        tolerance = (settings.tolerance or np.inf) / deviation
        effort, smallest = self.search.effort, settings.min_size
        population = FreePopulation(sample, runner, effort, smallest, tolerance)
        capped, trended = False, []
        if inputs and sample.y.any():
            capped = self._evolve(population, rows, deviation, settings, rng)
            rival, most = (
                population.elites[np.argmin(population.losses)],
                len(population.elites) - 1,
            )
            trended = partially_linear(rows, sample, rival, range(smallest, most + 1), rng)
        fits = [fit for fit in population.elites if not fit.refused]
        fits = [fit for fit in fits if fit.size >= smallest] or fits[-1:]
        plain = _all_finished(rows, sample, fits, runner)
        contenders, trend_wins = _merged(plain, trended, settings.tolerance is not None)
        back = np.argsort(order)
        members = [
            data.member(scaling.network(fit), deviation * fit.residuals(rows)[back])
            for fit, _ in contenders
        ]
        summaries = [summary for _, summary in contenders]
        reach = max(len(population.elites) - 1, settings.least)
        return FoundNetworks(members, summaries, reach, capped and not trend_wins)

    def replicate(
        self, data: TrainingTable, sizes: list[int], rng: np.random.Generator
    ) -> list[Network]:
        scaling = TableScaler(data)
        rows, sample = _shuffled(scaling, rng.permutation(len(data)))
        if not (len(rows.x) and rows.y.any()):
            return [scaling.network(linear_network(rows))] * len(sizes)
        fits = grow(sample, sizes, rng)
        trended, networks = partially_linear(rows, sample, fits[-1], range(sizes[-1] + 1), rng), []
        for size, fit in zip(sizes, fits, strict=True):
            # Only the largest compete, since a refit stands for what this size could follow.
            nearest = max((each.fit.size for each in trended if each.fit.size <= size), default=0)
            rivals = [each for each in trended if each.fit.size == nearest]
            networks.append(scaling.network(fittest([_finished(rows, sample, fit), *rivals]).fit))
        return networks

    def _evolve(
        self,
        population: FreePopulation,
        rows: StandardRows,
        deviation: float,
        settings: NetworkSettings,
        rng: np.random.Generator,
    ) -> bool:
        """Run the search, and return whether the cap stopped it."""

        def max_error(size: int) -> float:
            return deviation * float(np.abs(population.elites[size].residuals(rows)).max())

        parameters = np.clip(0.6 * len(rows.y), *_PARAMETERS)
        cap = min(limits.DEFAULT_CAP, _units(parameters, len(rows.x)))
        searched = len(population.rows.y)
        for stopping in settings.stopping_rules(
            searched, cap, lambda: population.summaries, max_error
        ):
            population.thorough = stopping.thorough
            capped = self.search.run(population, stopping, rng, population.runner)
            population.fill_gaps(rng, max(stopping.least, min(population.contested, _GAPLESS)))
            if len(population.elites) > settings.least:
                break
        return capped


def _merged(
    plain: list[Contender], trended: list[Contender], by_error: bool
) -> tuple[list[Contender], bool]:
    """Return the best network of either kind at each size, and whether a trend is best of all.

    A trend's many slopes can buy a small network a low training error. One that would thus push
    the best network off the front is left out.
    """
    best, by_size = fittest(plain + trended, by_error).summary, defaultdict(list)
    admitted = [t for t in trended if t.fit.size >= best.size or t.summary.mse > best.mse]
    for contender in plain + admitted:
        by_size[contender.fit.size].append(contender)
    winners = [fittest(by_size[size], by_error) for size in sorted(by_size)]
    return winners, any(best is summary for _, summary in trended)


def _units(parameters: float, inputs: int) -> int:
    return int(parameters // (2 * min(inputs, SURE_INPUTS) + 1))


def _shuffled(scaling: TableScaler, order: Ints) -> tuple[StandardRows, StandardRows]:
    """Return all the rows in a random order, and the sample of them that is searched."""
    rows = scaling.rows(order)
    return rows, rows if len(order) <= SAMPLE else scaling.rows(order[:SAMPLE])


def _all_finished(
    rows: StandardRows, sample: StandardRows, fits: list[StandardNetwork], runner: Runner
) -> list[Contender]:
    """Take a few steps on all the rows with every network, and more with those that then lead."""
    finish = partial(_finished, rows, sample)
    found = runner.map_long("finishing on all rows", partial(finish, steps=_RANKING_STEPS), fits)
    leaders = np.argsort(fitness(rows, [fit for fit, _ in found]))[:_LEADERS]
    for k, better in zip(leaders, runner.map(finish, [found[k].fit for k in leaders]), strict=True):
        found[k] = better
    return found


def _finished(
    rows: StandardRows, sample: StandardRows, fit: StandardNetwork, steps: int = _FINISHING_STEPS
) -> Contender:
    """Return a network that was found on the sample as a contender on all the rows."""
    fit = fit if rows is sample else _refined_on_all(rows, fit, steps)
    return Contender(fit, summarise(fit, len(rows.y)))


def _refined_on_all(rows: StandardRows, fit: StandardNetwork, steps: int) -> StandardNetwork:
    """Refine on all the rows. If they are very many, most steps are taken on a share of them."""
    if not fit.size:
        return linear_network(rows)
    if (share := len(rows.y) // 8) > 2 * SAMPLE:
        some = StandardRows(*(array[..., :share].copy() for array in rows))
        fit, steps = refine(some, fit.measured(some), 1, steps + 4), steps // 4
    return refine(rows, fit.measured(rows), 1, steps)
