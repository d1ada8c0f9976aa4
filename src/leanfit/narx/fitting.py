"""From recordings to a front: find the delays, search, finish on every sample, and measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.front import Front, Member
from leanfit.narx import saturation, smoothing
from leanfit.narx.diagnostics import errors, rms
from leanfit.narx.loss import EXACT, tempered
from leanfit.narx.model import DynamicModel
from leanfit.narx.population import Systems
from leanfit.narx.record import STRETCHES, Record
from leanfit.narx.refine import Candidate, held_out_error, refine
from leanfit.narx.scaling import Scaling
from leanfit.narx.structure import Structure
from leanfit.search.memetic import Horizon, Memetic
from leanfit.search.runner import Runner

DEFAULT_CAP = 20

_MARGIN = 4
_FINISH = 10  # steps on all of a long record, after a search on a sample of it
_REFITS = 6  # steps without each stretch; in a long record, one stretch moves the model little


@dataclass(frozen=True, repr=False)
class SimulationFront(Front[DynamicModel]):
    """A front whose errors are those of the free run, with one-step and held-out error beside."""

    def table(self) -> list[list[str]]:
        rows = super().table()
        rows[0][1:5] = ["free-run RMSE", "max error", "one-step RMSE", "held-out RMSE"]
        return rows


@dataclass(frozen=True)
class Plan:
    """The user's settings for a search."""

    lags: Sequence[tuple[int, ...] | None]
    size: int | None
    max_size: int | None
    search: Memetic

    def horizon(self, rows: int) -> Horizon:
        least = self.max_size or self.size or 0
        most = max(least, min(DEFAULT_CAP, rows // 10)) if self.max_size is None else self.max_size
        return Horizon(least, most, lambda losses: int(np.argmin(losses)), EXACT, _MARGIN, least)


def find_front(
    recordings: Sequence[Floats],
    scaling: Scaling,
    plan: Plan,
    rng: np.random.Generator,
    runner: Runner,
) -> tuple[Front[DynamicModel], dict[int, float]]:
    """Return the front, and by size the automatic score, which is an expected RMSE."""
    _check_length(scaling.record, 1)
    structure = Structure.of(scaling.record.sample(), plan.lags)
    record = replace(scaling.record, reach=structure.reach)
    _check_length(record, len(structure.seeds()[0].terms))
    record = replace(record, smooth=smoothing.start_values(record, structure))
    record = replace(record, limits=saturation.limits(record, structure, rng))
    sample, horizon = record.sample(), plan.horizon(record.rows)
    systems = Systems(sample, structure, runner, plan.search.effort)
    plan.search.run(systems, horizon, rng, runner)

    def finish(elite: Candidate) -> tuple[Member[DynamicModel], float]:
        elite = elite if sample is record else refine(record, elite, _FINISH)
        error = held_out_error(record, elite, _REFITS if sample is record else 1)
        model, scale = scaling.model(elite, record.limits), scaling.deviations[0]
        # A refit starts from what the whole record taught, so alone it flatters large models.
        refitted = tempered(error * record.rows, elite.fit) / record.rows
        score = scale * np.sqrt(max(max(refitted, EXACT) * elite.price, elite.loss))
        member = _measure(model, recordings, scale * np.sqrt(error))
        if record.is_smoothed:  # the luck of one noisy start must not push a model off the front
            member = replace(member, loss=elite.fit.rss * scale**2)
        return member, score

    finished = runner.map_long("holding out stretches", finish, systems.elites)
    reach, notice = len(finished) - 1, None
    if plan.max_size is None and plan.size is None and np.argmin(systems.losses) == DEFAULT_CAP:
        notice = f"The error was still falling at size {reach}. Raise max_size to search further."
    floor = EXACT * record.rows * scaling.deviations[0] ** 2
    front = SimulationFront.of((member for member, _ in finished), reach, floor, notice)
    return front, {member.model.size: score for member, score in finished}


def _check_length(record: Record, terms: int) -> None:
    needed = max(2 * STRETCHES, 2 * terms + 2)
    if record.rows < needed:
        after = f" after the {record.reach} start values of each recording" if record.reach else ""
        raise ValueError(
            f"Too few samples: there are {record.rows}{after}, and the fit needs {needed}. "
            "Record for longer, or use fewer lags."
        )


def _measure(
    model: DynamicModel, recordings: Sequence[Floats], held_out: float
) -> Member[DynamicModel]:
    free, ahead = errors(model, recordings)
    rss = float(free @ free)
    extras = {"one_step_rmse": rms(ahead), "held_out_rmse": float(held_out)}
    return Member(model, rss, rms(free), float(np.abs(free).max()), rss, extras)
