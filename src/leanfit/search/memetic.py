"""The tuned search: one elite per size, bred across sizes and improved locally."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.search.runner import Runner

Offspring = TypeVar("Offspring")


class EliteArchive(Protocol):
    """A family's elites, one per size."""

    @property
    def losses(self) -> Floats:
        """The elites' losses, indexed by size; infinity where there is no elite."""

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        """Seed the sizes up to `reach`, so that `losses` has ``reach + 1`` entries."""


class Population(EliteArchive, Protocol[Offspring]):
    """Elites, with the moves that improve them."""

    @property
    def patience(self) -> int:
        """Generations without gain after which a size rests, at effort 1."""

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        """Split a generation's work on these sizes into short tasks, whatever the threads."""

    def breed(self, sizes: Ints, rng: np.random.Generator) -> Offspring:
        """Make and improve children of these sizes. Runs on threads, so it changes nothing."""

    def absorb(self, offspring: Offspring) -> None:
        """Let the children replace the elites that they beat."""


@dataclass(frozen=True)
class StoppingRule:
    """How far a front should grow.

    Attributes
    ----------
    least, most : int
        The front reaches at least `least` and never passes `most`.
    wanted : callable
        Given the losses by size, returns the size that would be chosen now.
    floor : float
        A loss this small matches the data, and no larger size is needed.
    margin : int
        The criterion has clearly turned once the front passes the wanted size by this many
        sizes, or by a fifth if that is more.
    thorough : int
        Sizes up to this get the full search, even where they are well past the wanted one.
    cheap : float
        Sizes above this and `thorough` cost so much that only those near the wanted one are bred.
    """

    least: int
    most: int
    wanted: Callable[[Floats], int]
    floor: float = 0.0
    margin: int = 5
    thorough: int = 0
    cheap: float = np.inf

    def needed(self, losses: Floats) -> int:
        """Return the reach that these losses call for, were there no cap."""
        if losses.min() <= self.floor:
            return max(self.least, int(np.argmax(losses <= self.floor)))
        wanted = self.wanted(losses)
        return max(self.least, wanted + max(self.margin, wanted // 5))

    def grow(self, archive: EliteArchive, rng: np.random.Generator, runner: Runner) -> None:
        """Extend the front, a few sizes at a time, until it is as long as its losses call for."""
        if not len(archive.losses):
            archive.extend(self.first_reach, rng)
        while True:
            reach = len(archive.losses) - 1
            needed = min(self.needed(archive.losses), self.most)
            if needed <= reach:
                return
            runner.report("growing the front", reach, needed)
            archive.extend(min(needed, reach + max(self.margin, reach // 5)), rng)

    @property
    def first_reach(self) -> int:
        """The reach with which a search starts."""
        return min(max(self.least, self.margin), self.most)


@dataclass(frozen=True)
class Memetic:
    """The tuned search: a genetic algorithm over error and size, with local improvement.

    Parameters
    ----------
    effort : float, default 1
        Multiplies the number of fruitless generations after which a size is left alone.

    Examples
    --------
    >>> Memetic(effort=10)
    Memetic(effort=10)
    """

    effort: float = 1

    def __post_init__(self) -> None:
        validation.positive("effort", self.effort)

    def run(
        self,
        population: Population[Offspring],
        stopping: StoppingRule,
        rng: np.random.Generator,
        runner: Runner,
    ) -> bool:
        """Evolve `population` in place. Return whether the cap stopped the front's growth."""
        stopping = replace(stopping, wanted=_remembered(stopping.wanted))
        idle = np.zeros(0)  # by size: generations since its last gain
        while True:
            stopping.grow(population, rng, runner)
            before, patience = population.losses.copy(), population.patience * self.effort
            idle = np.concatenate([idle, np.zeros(len(before) - len(idle))])
            allowance = _allowance(before, stopping, patience) * _in_focus(before, stopping)
            active = np.flatnonzero(idle < allowance)
            if not len(active):
                return stopping.needed(before) > stopping.most
            runner.report(f"searching sizes to {len(idle) - 1}", idle.mean(), patience)
            tasks = population.tasks(active, rng)
            for offspring in runner.map(population.breed, tasks, rng.spawn(len(tasks))):
                population.absorb(offspring)
            gained = population.losses < before * (1 - _GAIN) - stopping.floor
            idle = np.where(gained, 0, np.minimum(idle + (allowance > 0), patience))


_GAIN = 2e-3  # the relative fall in loss that counts as progress


def _remembered(wanted: Callable[[Floats], int]) -> Callable[[Floats], int]:
    """Return `wanted`, but quick when it is asked about the same losses again."""
    known: dict[bytes, int] = {}

    def remembered(losses: Floats) -> int:
        if (key := losses.tobytes()) not in known:
            known[key] = wanted(losses)
        return known[key]

    return remembered


def _in_focus(losses: Floats, stopping: StoppingRule) -> Bools:
    """Mark the sizes that are cheap, asked for, or near the wanted one."""
    sizes = np.arange(len(losses))
    always = sizes <= max(stopping.cheap, stopping.thorough)
    return always if always.all() else always | (np.abs(sizes - stopping.wanted(losses)) <= 3)


def _allowance(losses: Floats, stopping: StoppingRule, patience: float) -> Floats:
    """Return the idle generations allowed to each size: few where it cannot be chosen."""
    sizes = np.arange(len(losses))
    if losses.min() <= stopping.floor:
        return np.where(sizes < np.argmax(losses <= stopping.floor), patience, 0.0)
    contested = max(stopping.thorough, stopping.wanted(losses) + stopping.margin // 2)
    return np.where(sizes <= contested, patience, patience / 4)
