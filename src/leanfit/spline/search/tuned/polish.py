"""Polish many edits together, each in a lane of a `Batch`, by damped Gauss–Newton steps."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper
from leanfit.compiled.unroll import LANES
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.search.tuned import damping as damped
from leanfit.spline.search.tuned.edits import CUTOFF, STEPS, TARGET, TOLERANCE, Edits
from leanfit.spline.solvers.messages.batch import (
    Batch,
    bound,
    fit,
    loss_in,
    oscillation,
    pose,
    read_jumps,
    soften,
    solve,
)
from leanfit.spline.solvers.messages.moments import Table
from leanfit.spline.solvers.messages.window import KnotRules, well_formed

_HOPELESS = 0.2  # a step must promise this share of what the edit still has to gain

# Rows of a lane's `Scratch.by_knot`. A repeated knot uses the entry of its last copy.
_KNOTS, _TRIAL, _SENSITIVITY, _EXTRA, _COMPLIANCE, _DAMPING, _EXCURSION = range(7)
# Entries of a lane's `Scratch.progress`.
_STAGE, _RSS, _CHARGE, _GAIN, _STRIDE, _TAKEN, _BLIND = range(7)
# Pricing the prior costs as much as a step. So an edit descends freely and is then priced, and
# only if it has left the corridor does it start again, with every step watched.
_FREE, _PRICED, _WATCHED = range(3)
_VACANT = _WAITING = -1


class Scratch(NamedTuple):
    """Working memory for one thread."""

    batch: Batch
    tenants: Ints
    """The edit in each lane."""
    by_knot: Floats
    progress: Floats
    pieces: Floats

    @classmethod
    def sized(cls, table: Table, knots: int) -> "Scratch":
        by_knot, pieces = np.empty((LANES, 7, knots)), np.empty((knots, table.degree + 1))
        tenants = np.full(LANES, _VACANT)
        return cls(Batch.sized(table, knots), tenants, by_knot, np.empty((LANES, 7)), pieces)


@helper
def polish(
    table: Table, rules: KnotRules, messages: Floats, edits: Edits, count: int, scratch: Scratch
) -> None:
    """Improve the first `count` edits in place, and find their losses: infinite if of no use.

    `messages` are the parent's. Each round judges a step in every lane, and then plans the next.
    """
    batch, tenants = scratch.batch, scratch.tenants
    for edit in range(count):
        formed = well_formed(table, rules, edits.knots[edit, : edits.length[edit]])
        edits.loss[edit] = _WAITING if formed else np.inf
    waiting = True
    while True:
        for lane in range(LANES):
            if waiting and tenants[lane] == _VACANT:
                waiting = _admit(table, messages, edits, count, lane, scratch)
        for planning in range(2):
            length = 0
            for lane in range(LANES):
                length = max(length, batch.lengths[lane] if tenants[lane] != _VACANT else 0)
            if not length:
                return
            fit(table, batch, length)
            solve(table, batch, length)
            for lane in range(LANES):
                if tenants[lane] != _VACANT and not planning:
                    _judge(table, rules, edits, lane, scratch)
                elif tenants[lane] != _VACANT and not _step(table, rules, edits, lane, scratch):
                    _finish(table, rules, edits, lane, scratch)


@helper
def _admit(
    table: Table, messages: Floats, edits: Edits, count: int, lane: int, scratch: Scratch
) -> bool:
    """Give a lane the longest edit that waits, so that lanes are alike. Say if there was one."""
    edit, length = _VACANT, 0
    for other in range(count):
        if edits.loss[other] == _WAITING and edits.length[other] > length:
            edit, length = other, edits.length[other]
    if length:
        scratch.tenants[lane], edits.loss[edit] = edit, np.inf
        left, right = messages[0, edits.first[edit]], messages[1, edits.last[edit]]
        bound(table, scratch.batch, lane, left, right)
        _begin(table, edits.knots[edit, :length], _FREE, lane, scratch)
    return length > 0


@helper
def _begin(table: Table, knots: Floats, stage: int, lane: int, scratch: Scratch) -> None:
    progress = scratch.progress[lane]
    progress[_STAGE], progress[_RSS], progress[_CHARGE] = stage, np.inf, np.inf
    progress[_TAKEN], progress[_BLIND] = 0, 0
    copy(scratch.by_knot[lane, _TRIAL], knots)
    pose(table, scratch.batch, lane, knots)


@helper
def _judge(table: Table, rules: KnotRules, edits: Edits, lane: int, scratch: Scratch) -> None:
    """Take or refuse the step that has just been fitted, and pose the problem of the next."""
    batch, work, progress = scratch.batch, scratch.by_knot[lane], scratch.progress[lane]
    length, goal = edits.length[scratch.tenants[lane]], edits.goals[scratch.tenants[lane]]
    knots, trial, damping = work[_KNOTS, :length], work[_TRIAL, :length], work[_DAMPING, :length]
    rss, charge, least = loss_in(table, batch, lane), 0.0, 1.5 * progress[_GAIN] / progress[_STRIDE]
    gained = progress[_RSS] - rss
    taken = not progress[_TAKEN] or rss <= max(progress[_RSS], rules.floor)
    if not taken:
        damped.blame_step(table, knots, trial, damping, least)
    elif progress[_STAGE] != _FREE:
        charge = oscillation(rules, batch, lane, trial, scratch.pieces, work[_EXCURSION])
        if progress[_TAKEN] and not charge <= progress[_CHARGE] + max(gained, 0.0):
            damped.blame_excursions(table.degree, work[_EXCURSION], damping, least)
            taken = False
    if taken:
        first = 3 * max(rss, rules.floor) / len(table.x) + max(rss - goal[TARGET], 0.0) / 4
        factor = 2.0 if gained < 0.5 * progress[_GAIN] and rss > rules.floor else 0.4
        for i in range(length):
            knots[i], damping[i] = trial[i], factor * damping[i] if progress[_TAKEN] else first
        progress[_RSS], progress[_CHARGE] = rss, charge
        read_jumps(table, batch, lane, trial, False, work[_SENSITIVITY])
    else:
        pose(table, batch, lane, knots)
    damped.comply(rules.fixed, knots, work[_SENSITIVITY], damping, work[_COMPLIANCE])
    soften(table, batch, lane, knots, work[_COMPLIANCE])


@helper
def _step(table: Table, rules: KnotRules, edits: Edits, lane: int, scratch: Scratch) -> bool:
    """Pose the step that has just been planned, and return whether it is worth trying."""
    batch, work, progress = scratch.batch, scratch.by_knot[lane], scratch.progress[lane]
    length, goal = edits.length[scratch.tenants[lane]], edits.goals[scratch.tenants[lane]]
    knots, trial, rss = work[_KNOTS, :length], work[_TRIAL, :length], progress[_RSS]
    gain = progress[_GAIN] = rss - loss_in(table, batch, lane)
    progress[_TAKEN] += 1
    progress[_BLIND] += rss <= rules.floor  # round-off hides the gains, which sharpen an exact fit
    worthwhile = gain > max(goal[TOLERANCE], _HOPELESS * (rss - goal[TARGET])) or rss <= rules.floor
    spent = progress[_TAKEN] > goal[STEPS] or progress[_BLIND] > 3 or progress[_STAGE] == _PRICED
    if spent or not worthwhile:
        return False
    read_jumps(table, batch, lane, knots, True, work[_EXTRA])
    progress[_STRIDE] = damped.move(
        rules, knots, work[_EXTRA], work[_SENSITIVITY], work[_COMPLIANCE], work[_DAMPING], trial
    )
    if not well_formed(table, rules, trial):
        damped.blame_step(table, knots, trial, work[_DAMPING], gain / progress[_STRIDE])
        copy(trial, knots)
    pose(table, batch, lane, trial)
    return True


@helper
def _finish(table: Table, rules: KnotRules, edits: Edits, lane: int, scratch: Scratch) -> None:
    """End a stage: keep its knots if they are the edit's best, and go on or leave the lane."""
    edit, progress = scratch.tenants[lane], scratch.progress[lane]
    own = edits.knots[edit, : edits.length[edit]]
    knots = scratch.by_knot[lane, _KNOTS, : len(own)]
    stage, loss = int(progress[_STAGE]), max(progress[_RSS] + progress[_CHARGE], rules.floor)
    useful = stage == _FREE and loss <= edits.goals[edit, CUTOFF]
    if useful or (stage == _PRICED and progress[_CHARGE]):
        _begin(table, knots if stage == _FREE else own, stage + 1, lane, scratch)
    else:
        scratch.tenants[lane] = _VACANT
    if stage != _FREE and loss < edits.loss[edit]:
        edits.loss[edit] = loss
        copy(own, knots)
