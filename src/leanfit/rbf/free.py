"""Networks with free centres and widths: searched on a sample, finished on all rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from leanfit.core.arrays import Ints
from leanfit.rbf import limits, trend
from leanfit.rbf.data import Data
from leanfit.rbf.fit import Fit, linear_fit
from leanfit.rbf.goal import Found, Goal
from leanfit.rbf.kernels import Rows
from leanfit.rbf.model import Network
from leanfit.rbf.moves import SURE_INPUTS
from leanfit.rbf.population import FreeUnits, grow, record
from leanfit.rbf.refine import refine
from leanfit.rbf.ridge import Ridge
from leanfit.rbf.scaling import Scaling
from leanfit.rbf.scores import Record, scores
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner

Rated = tuple[Fit, Record]

SAMPLE = 16_384
"""The most rows that the search itself sees."""

_PARAMETERS = (600, 1200)  # the range of the default cap, which is 0.6 per row
_MOST_PARAMETERS = 6000
_MENDED = 30  # past this size a gap in the front matters little, and is dear to close
_FINISHING_STEPS = 12
_NEARING_STEPS, _LAST_STEPS = 16, 3  # in their place: on an eighth of the rows, then on all


@dataclass(frozen=True)
class FreeCenters:
    """The `Finder` that fits centres, and a width per unit and input."""

    search: Memetic

    def front(self, data: Data, goal: Goal, rng: np.random.Generator, runner: Runner) -> Found:
        scaling, order = Scaling(data), rng.permutation(len(data))
        inputs, deviation = len(scaling.varying), data.y_moments[1]
        kind = f"A network with free centres on {inputs} inputs"
        limits.check_units(goal.least, _units(_MOST_PARAMETERS, inputs), kind)
        rows, sample = _shuffled(scaling, order)
        tolerance = (goal.tolerance or np.inf) / deviation
        population = FreeUnits(sample, runner, self.search.effort, goal.min_size, tolerance)
        capped, trended = False, []
        if inputs and sample.y.any():
            capped = self._evolve(population, rows, deviation, goal, rng)
            rival = population.elites[np.argmin(population.losses)]
            trended = _with_trends(rows, sample, rival, len(population.elites) - 1, rng)
        fits = [fit for fit in population.elites if not fit.refused]
        fits = [fit for fit in fits if fit.size >= goal.min_size] or fits[-1:]
        if rows is not sample:
            fits = runner.map_long("finishing on all rows", partial(_finish, rows), fits)
        rated = [(fit, record(fit, len(data))) for fit in fits]
        trended = [pair for pair in trended if pair[0].size >= goal.min_size]
        rated, trend_wins = _merged(rated, trended, len(data), goal.tolerance is not None)
        back = np.argsort(order)
        members = [
            data.member(scaling.network(fit), deviation * fit.residuals(rows)[back])
            for fit, _ in rated
        ]
        reach = max(len(population.elites) - 1, goal.least)
        records = [record for _, record in rated]
        return Found(members, records, len(data), reach, capped and not trend_wins)

    def replicate(self, data: Data, sizes: list[int], rng: np.random.Generator) -> list[Network]:
        scaling = Scaling(data)
        rows, sample = _shuffled(scaling, rng.permutation(len(data)))
        if not (len(rows.x) and rows.y.any()):
            return [scaling.network(linear_fit(rows))] * len(sizes)
        fits = grow(sample, sizes, rng)
        trended, networks = _with_trends(rows, sample, fits[-1], sizes[-1], rng), []
        for size, grown in zip(sizes, fits, strict=True):
            fit = grown if rows is sample else _finish(rows, grown)
            rated = [(fit, record(fit, len(data))), *(p for p in trended if p[0].size <= size)]
            networks.append(scaling.network(_best(rated, len(data))[0]))
        return networks

    def _evolve(
        self,
        population: FreeUnits,
        rows: Rows,
        deviation: float,
        goal: Goal,
        rng: np.random.Generator,
    ) -> bool:
        """Run the search, and return whether the cap stopped it."""

        def max_error(size: int) -> float:
            return deviation * float(np.abs(population.elites[size].residuals(rows)).max())

        parameters = np.clip(0.6 * len(rows.y), *_PARAMETERS)
        cap = min(limits.DEFAULT_CAP, _units(parameters, len(rows.x)))
        searched = len(population.rows.y)
        for horizon in goal.horizons(searched, cap, lambda: population.records, max_error):
            capped = self.search.run(population, horizon, rng, population.runner)
            population.mend(rng, max(horizon.least, _MENDED))
            if len(population.elites) > goal.least:
                break
        return capped


def _with_trends(
    rows: Rows, sample: Rows, rival: Fit, most: int, rng: np.random.Generator
) -> list[Rated]:
    """Return partially linear networks of up to `most` units, finished on all the rows."""
    ridge = Ridge(sample)
    parts = trend.curved_parts(ridge, rival, most, rng)
    if rows is not sample:
        ridge = Ridge(rows)
        parts = [trend.backfit(ridge, part) for part in parts]
    rated = [pair for part in parts for pair in trend.with_trend(ridge, part)]
    return [pair for pair in rated if pair[0].size <= most]


def _merged(
    plain: list[Rated], trended: list[Rated], rows: int, by_error: bool
) -> tuple[list[Rated], bool]:
    """Return the best network of either kind at each size, and whether a trend is best of all.

    A trend's many slopes can buy a small network a low training error. One that would thus push
    the best network off the front is left out.
    """
    _, best = _best(plain + trended, rows, by_error)
    rated = plain + [(fit, r) for fit, r in trended if r.size >= best.size or r.mse > best.mse]
    sizes = sorted({fit.size for fit, _ in rated})
    chosen = [_best([p for p in rated if p[0].size == size], rows, by_error) for size in sizes]
    return chosen, any(best is record for _, record in trended)


def _best(rated: list[Rated], rows: int, by_error: bool = False) -> Rated:
    records = [record for _, record in rated]
    marks = [record.mse for record in records] if by_error else scores("auto", records, rows)
    return rated[np.argmin(marks)]


def _units(parameters: float, inputs: int) -> int:
    return int(parameters // (2 * min(inputs, SURE_INPUTS) + 1))


def _shuffled(scaling: Scaling, order: Ints) -> tuple[Rows, Rows]:
    """Return all the rows in a random order, and the sample of them that is searched."""
    rows = scaling.rows(order)
    return rows, rows if len(order) <= SAMPLE else scaling.rows(order[:SAMPLE])


def _finish(rows: Rows, fit: Fit) -> Fit:
    """Refine on all the rows. If they are very many, most steps are taken on a share of them."""
    if not fit.size:
        return linear_fit(rows)
    steps, share = _FINISHING_STEPS, len(rows.y) // 8
    if share > 2 * SAMPLE:
        some = Rows(*(array[..., :share].copy() for array in rows))
        fit, steps = refine(some, fit.measured(some), 1, _NEARING_STEPS), _LAST_STEPS
    return refine(rows, fit.measured(rows), 1, steps)
