"""From the elites of both forms to one front, measured on the user's recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.front import Front, Member
from leanfit.narx.data.record import Record
from leanfit.narx.data.scaling import SignalScaling
from leanfit.narx.hidden.moves import started
from leanfit.narx.models import Model, StateSpaceModel
from leanfit.narx.models.recordings import Recording
from leanfit.narx.selection.diagnostics import errors, rms
from leanfit.narx.selection.models import model_of
from leanfit.narx.selection.origin import through_origin
from leanfit.narx.selection.startup import restarted_errors, with_tuned_filter
from leanfit.narx.selection.validation import held_out
from leanfit.narx.solver.candidate import Candidate
from leanfit.narx.solver.noise import EXACT
from leanfit.narx.solver.refine import by_score, refine
from leanfit.narx.solver.score import surcharge
from leanfit.search.runner import Runner

_FINISH = 10  # steps on all of a long record, after a search on a sample of it
_CONTENDERS = 3  # the models that get them; the rest get one
_CHANCE = 1.1  # the factor between two runs' errors that the luck of their starts explains
_REFITS = 6  # steps without each fold; in a long record, one fold moves the model little


@dataclass(frozen=True, repr=False)
class SimulationFront(Front[Model]):
    """A front whose errors are those of the free run, with one-step and held-out error beside."""

    def table(self) -> list[list[str]]:
        rows = super().table()
        rows[0][1:5] = ["free-run RMSE", "max error", "one-step RMSE", "held-out RMSE"]
        return rows


class Finalist(NamedTuple):
    """The best model of one size."""

    member: Member[Model]
    score: float
    """As an RMSE, in the outputs' units."""
    start_error: float
    """The mean square that starting from measured values adds to it."""
    elite: Candidate
    held_out: Floats
    """Each output's mean squared error on held-out stretches, in standard units."""


@dataclass(frozen=True)
class Final:
    """Turns elites into models, and measures them on the whole record.

    Attributes
    ----------
    is_sampled : bool
        Whether the elites have so far seen only a sample of the record.
    """

    record: Record
    is_sampled: bool
    scaling: SignalScaling
    recordings: Sequence[Recording]

    def run(self, elites: Sequence[Candidate], runner: Runner) -> list[Finalist]:
        """Return the best at each size, from that size's leader and each form's."""
        ranked = sorted(elites, key=by_score, reverse=True)
        by_size, by_form = (
            {each.size: each for each in ranked},
            {type(each): each for each in ranked},
        )
        entrants = list(
            {id(each): each for each in (*by_size.values(), *by_form.values())}.values()
        )
        finish = partial(self._finish, bar=ranked[-_CONTENDERS:][0].score)
        found = runner.map_long("holding out stretches", finish, entrants)
        found = sorted(self._recharged(found), key=lambda finalist: -finalist.score)
        best = {finalist.member.model.size: finalist for finalist in found}
        return [best[size] for size in sorted(best)]

    def _recharged(self, found: list[Finalist]) -> Iterator[Finalist]:
        """Add each start's error, and charge for freedom on the errors that are independent."""
        count = self.record.rows * self.record.outputs
        best = min(found, key=lambda finalist: finalist.score**2 + finalist.start_error)
        linear = min(each.held_out.mean() for each in found if not each.member.model.size)
        for finalist in found:
            rise = surcharge(finalist.elite.freedom, count, best.elite.correlation_time)
            # A unit that helps the predictions but harms the free run stands in for a disturbance.
            if self.record.noise_order and finalist.member.model.size:
                rise *= max(finalist.held_out.mean() / (linear + EXACT), 1.0)
            yield finalist._replace(score=(finalist.score**2 * rise + finalist.start_error) ** 0.5)

    def _finish(self, elite: Candidate, bar: float) -> Finalist:
        record, variances = self.record, self.scaling.deviations[: self.record.outputs] ** 2
        if self.is_sampled:
            steps = _FINISH if elite.score <= bar else 1
            elite = refine(record, started(record, elite), steps)
        held = held_out(record, elite, 1 if self.is_sampled else _REFITS)
        if record.noise_order:
            elite = through_origin(record, elite, -self.scaling.means / self.scaling.deviations)
        model, handicap = self._started_afresh(elite)
        free, ahead = errors(model, self.recordings)
        extras = {
            "one_step_rmse": rms(ahead),
            "held_out_rmse": np.mean(held * variances) ** 0.5,
        }
        figures = float(np.vdot(free, free)), rms(free), float(np.abs(free).max())
        variance = float(np.exp(np.log(variances).mean()))
        member = Member(model, *figures, max(elite.loss, EXACT) * variance, extras)
        score, start_error = (elite.score * variance) ** 0.5, (handicap - 1) * member.loss
        return Finalist(member, score, start_error, elite, held)

    def _started_afresh(self, elite: Candidate) -> tuple[Model, float]:
        """Return the elite's model, and the factor by which its own starts raise its error."""
        record, model = self.record, model_of(elite, self.record, self.scaling)
        lengths = [len(recording.y) for recording in self.recordings]
        longest = self.recordings[number := int(np.argmax(lengths))]
        if (span := len(longest.y) // 2) <= max(model.memory, record.reach):
            return model, 1.0
        if isinstance(model, StateSpaceModel):
            model = with_tuned_filter(model, longest, min(span, 8 * record.time_constant + 50))
        afresh, times = restarted_errors(model, longest, span)
        scored = record.scored[times := times + sum(lengths[:number]), None]
        afresh = afresh / self.scaling.deviations[: record.outputs]
        own, fitted = (
            np.mean(scored * each**2, axis=1) + EXACT
            for each in (afresh, elite.run(record).errors[times])
        )
        # A typical start counts: one that a filter happens to misread would decide by luck.
        return model, max(float(np.exp(np.median(np.log(own / fitted).mean(axis=1)))) / _CHANCE, 1)


def front_of(found: Sequence[Finalist], notice: str | None) -> Front[Model]:
    """Return the front. A smaller model that only overfits cannot push the best one off it."""
    best = min(found, key=lambda finalist: finalist.score).member
    members = [finalist.member for finalist in found]
    for size, member in enumerate(members[: best.model.size]):
        members[size] = replace(member, loss=max(member.loss, 1.001 * best.loss))
    return SimulationFront.of(members, len(found) - 1, 0.0, notice)
