"""From recordings to a front: read what the record shows, search, finish, and measure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leanfit.core.front import Front
from leanfit.narx.data import smoothing
from leanfit.narx.data.feedback import has_feedback
from leanfit.narx.data.record import FOLDS, Record
from leanfit.narx.data.scaling import SignalScaling
from leanfit.narx.data.structure import Structure
from leanfit.narx.lagged import saturation
from leanfit.narx.models import Model
from leanfit.narx.models.recordings import Recording
from leanfit.narx.selection.contest import Contest
from leanfit.narx.selection.front import Final, front_of
from leanfit.narx.selection.notices import notices
from leanfit.narx.settings import SystemSettings
from leanfit.search.runner import Runner


class Identification(NamedTuple):
    """The result of a fit."""

    front: Front[Model]
    scores: dict[int, float]
    """By size."""
    feedback: bool
    disturbance: bool
    """Whether the models were fitted with a noise model."""


def identify(
    recordings: Sequence[Recording],
    scaling: SignalScaling,
    settings: SystemSettings,
    rng: np.random.Generator,
    runner: Runner,
) -> Identification:
    """Return the front of a system's recordings."""
    _check_length(scaling.record, 1)
    feedback = has_feedback(scaling.record.sample())
    record, structures = _prepared(scaling.record, settings, feedback, rng)
    contest, sample = Contest(structures, settings, rng, runner), record.sample()
    piloted = None if feedback else contest.pilot(record)
    elites, order = (piloted, 0) if piloted else contest.run(sample, feedback)
    whole, is_sampled = replace(record, noise_order=order), bool(piloted) or sample is not record
    found = Final(whole, is_sampled, scaling, recordings).run(elites, runner)
    best = min(found, key=lambda finalist: finalist.score)
    front = front_of(found, notices(best, settings, record, recordings))
    scores = {size: finalist.score for size, finalist in enumerate(found)}
    return Identification(front, scores, feedback, order > 0)


def _prepared(
    record: Record, settings: SystemSettings, feedback: bool, rng: np.random.Generator
) -> tuple[Record, list[Structure]]:
    """Return the record with its start values and limits, and the lags open to each output."""
    outputs, soonest = range(record.outputs), int(feedback)
    structures = [Structure.of(record.single(i).sample(), settings.lags, soonest) for i in outputs]
    record = replace(record, reach=max(structure.reach for structure in structures))
    _check_length(record, len(structures[0].seeds()[0].terms))
    if record.outputs == 1:
        record = replace(record, smooth=smoothing.start_values(record, structures[0])[None])
    limits = [saturation.limits(record.single(i), structures[i], rng) for i in outputs]
    return replace(record, limits=np.array(limits)), structures


def _check_length(record: Record, terms: int) -> None:
    needed = max(2 * FOLDS, 2 * terms + 2)
    if record.rows < needed:
        after = f" after the {record.reach} start values of each recording" if record.reach else ""
        raise ValueError(
            f"Too few samples: there are {record.rows}{after}, and the fit needs {needed}. "
            "Record for longer, or use fewer lags."
        )
