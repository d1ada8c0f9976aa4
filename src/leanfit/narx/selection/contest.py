"""The searches of both forms, and the choice of the criterion that they fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leanfit.narx.data.record import Record
from leanfit.narx.data.structure import Structure, state_space_lags
from leanfit.narx.hidden.candidate import least_complexity
from leanfit.narx.hidden.moves import started
from leanfit.narx.hidden.population import StateSpacePopulation, linear_ladder
from leanfit.narx.lagged.candidate import LaggedCandidate
from leanfit.narx.lagged.population import LaggedPopulation
from leanfit.narx.models.statespace import START_VALUES
from leanfit.narx.selection.horizon import Horizon, Population
from leanfit.narx.settings import SystemSettings
from leanfit.narx.solver.candidate import Candidate
from leanfit.narx.solver.problem import RunProblem
from leanfit.narx.solver.refine import by_score, refine, screen
from leanfit.narx.solver.score import price, surcharge
from leanfit.search.runner import Runner

_NOISE_ORDER = 8
_STEPS = 30
_PILOT = 2000  # samples
_AS_EXPECTED = 1.1  # three standard errors of a variance that is estimated from so many
_COLOURED = 1.5  # the correlation time past which errors are more than white noise
_WITHIN_REACH = 4.0  # the factor on the leader's score that breeding may still make up

# Mean squared errors of a free run, as shares of the output's variance.
_NEGLIGIBLE = 0.005**2  # no disturbance this small is worth a second search
_TRUSTED = {False: 0.15**2, True: 0.03**2}  # too small to hide much harm, by whether under feedback
_FAR_BETTER = 0.5
_DISAGREEMENT = 0.85  # the factor that shows the two criteria to want different parameters


@dataclass(frozen=True)
class Contest:
    """Searches a record, for as many criteria as it calls for.

    Attributes
    ----------
    structures : sequence of Structure
        One for each output.
    """

    structures: Sequence[Structure]
    settings: SystemSettings
    rng: np.random.Generator
    runner: Runner

    def pilot(self, whole: Record) -> list[Candidate] | None:
        """Return the elites of a small sample, if the best does as well on the whole record."""
        sample = whole.sample(_PILOT)
        if 2 * sample.rows > whole.sample().rows or not self.settings.is_automatic:
            return None
        if not (populations := self._populations(sample))[0].best.is_white:
            return None
        elites = self._searched(sample, populations)
        best = started(whole, min(elites, key=by_score))
        is_general = RunProblem(whole, best).loss < _AS_EXPECTED * best.score
        return elites if is_general and refine(whole, best, _STEPS).is_white else None

    def run(self, record: Record, feedback: bool) -> tuple[list[Candidate], int]:
        """Return the elites of both forms, and the order of noise model that they were allowed.

        If the free run's errors are coloured, they are either a disturbance, which calls for a
        noise model, or what no model of this size can capture, which a noise model would only make
        the fit neglect. Disturbances are assumed, unless the free run is good and the fit with a
        noise model shows itself to be inadequate.
        """
        plain = self._searched(record, self._populations(record))
        best = min(plain, key=by_score)
        if best.loss < _NEGLIGIBLE or not (feedback or best.correlation_time > _COLOURED):
            return plain, 0
        disturbed = replace(record, noise_order=_NOISE_ORDER)
        populations = self._populations(disturbed)
        leader = populations[0].best
        trusted = best.score < _TRUSTED[feedback]
        if trusted and _is_inadequate(disturbed, leader, best):
            return plain, 0
        filtered = self._searched(disturbed, populations)
        winner = min(filtered, key=by_score)
        if trusted and winner is not leader and _is_inadequate(disturbed, winner, best):
            return plain, 0
        return filtered, _NOISE_ORDER

    def _searched(self, record: Record, populations: list[Population]) -> list[Candidate]:
        """Search on with the leading form, and with the other if it may yet win."""
        population: Any  # each form breeds its own kind of child
        for population in populations:
            leader = populations[0].best
            if population is populations[0] or _may_overtake(record, population.best, leader):
                horizon = Horizon.of(population, self.settings)
                self.settings.search.run(population, horizon, self.rng, self.runner)
        return [elite for population in populations for elite in population.elites]

    def _populations(self, record: Record) -> list[Population]:
        """Return a short front of each form that may win, the leading one first."""
        populations: list[Population] = []
        effort = self.settings.search.effort
        if record.outputs == 1:
            lagged = LaggedPopulation(record, self.structures[0], self.runner, effort)
            Horizon.of(lagged, self.settings).begin(self.rng)
            if self.settings.size is None and _is_unbeatable(record, lagged.best):
                return [lagged]
            populations.append(lagged)
        if self.settings.lags[0] is None and record.ages.max() >= 2 * START_VALUES:
            self.runner.report("fitting linear models", 0, 1)
            ladders = (linear_ladder(record, lags) for lags in state_space_lags(self.structures))
            if linear := [model for ladder in ladders for model in ladder]:
                populations.append(StateSpacePopulation(record, linear, self.runner, effort))
                Horizon.of(populations[-1], self.settings).begin(self.rng)
        if not populations:
            raise ValueError(
                f"Too few samples for {record.outputs} outputs: the longest recording has "
                f"{record.ages.max() + 1}. Record for longer, or fit one output at a time."
            )
        return sorted(populations, key=lambda population: population.losses.min())


def _is_unbeatable(record: Record, lagged: LaggedCandidate) -> bool:
    """Say whether a lagged model leaves white noise, at less than hidden states would cost."""
    states, inputs = max(len(lagged.lags.by_signal[0]), 1), len(record.inputs)
    units = min(lagged.size, 1)
    parts, freedom = least_complexity(states, inputs, units)
    rival = lagged.loss * price(parts, freedom, record.rows)
    return lagged.is_white and lagged.score < rival


def _may_overtake(record: Record, rival: Candidate, leader: Candidate) -> bool:
    """Say whether breeding may yet put a rival ahead, as the final choice will judge them."""
    errors, time = record.rows * record.outputs, leader.correlation_time
    own, leading = (each.score * surcharge(each.freedom, errors, time) for each in (rival, leader))
    return time > _COLOURED and own < _WITHIN_REACH * leading


def _is_inadequate(disturbed: Record, best: Candidate, rival: Candidate) -> bool:
    """Say whether the `best` model with a noise model has missed part of the plant.

    It has if a refit to the free run gains much, for where a structure is right both criteria find
    the same parameters (Hausman's test). It also has if the free run's `rival` does far better,
    and does so again on a second pass: a model that had merely learnt a drift by heart would not.
    """
    plain = replace(disturbed, noise_order=0)
    error = RunProblem(plain, best).loss
    if screen(plain, best, _STEPS).loss < _DISAGREEMENT * error:
        return True
    return max(rival.score, _second_pass_error(plain, rival)) < _FAR_BETTER * error


def _second_pass_error(record: Record, candidate: Candidate) -> float:
    """Return the mean squared error late in a run through the longest recording twice over."""
    end = int(record.ages.argmax()) + 1
    length = int(record.ages[end - 1]) + 1
    signals, smooth = (
        np.tile(each[:, end - length : end], 2) for each in (record.signals, record.smooth)
    )
    twice = replace(record, signals=signals, smooth=smooth, ages=np.arange(2 * length))
    return float(np.mean(started(twice, candidate).run(twice).errors[-length // 2 :] ** 2))
