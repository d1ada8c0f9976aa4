"""Move all the knots of a window at once, by damped Gauss–Newton steps.

Where the pth power's coefficient jumps by J at a knot t, moving the knot by δ adds
−p·J·δ·(x − t)₊ᵖ⁻¹ to first order. So one least-squares fit, in which the next coefficient down
may jump too, gives every knot's step. A stiffness on that extra jump is the damping.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper
from leanfit.compiled.lists import count_equal
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats
from leanfit.spline.solvers.messages.moments import Table, locate
from leanfit.spline.solvers.messages.window import (
    KnotRules,
    Solution,
    Window,
    fit,
    oscillation,
    well_formed,
)

# Rows of `Scratch.by_knot`. A repeated knot uses the entry of its last copy.
_START, _TRIAL, _SENSITIVITY, _TRIAL_SENSITIVITY, _STIFFNESS, _DAMPING = range(6)


class Scratch(NamedTuple):
    """Working memory for one thread."""

    messages: Floats
    solution: Solution
    by_knot: Floats

    @classmethod
    def sized(cls, table: Table, knots: int) -> "Scratch":
        messages = np.empty((2, knots, len(table.empty)))
        return cls(messages, Solution.sized(table.degree, knots), np.empty((6, knots)))


class Goal(NamedTuple):
    """When a polish may stop."""

    target: float
    """The loss to beat. The further off it is, the sooner the polish gives up."""
    cutoff: float
    """A loss too high to be of any use, so that the guard need not look at it."""
    tolerance: float
    """A gain too small to matter."""
    iterations: int


@helper
def polish(
    table: Table, rules: KnotRules, window: Window, knots: Floats, goal: Goal, scratch: Scratch
) -> float:
    """Improve `knots` in place. Return their loss, or infinity if they are of no use.

    Pricing the prior costs as much as a step, so it watches each step only if the free descent
    ends outside the corridor.
    """
    if not well_formed(table, rules, knots):
        return np.inf
    other, best = scratch.by_knot[_START, : len(knots)], np.inf
    copy(other, knots)
    for attempt in range(2):
        moved = other if attempt else knots
        loss = _descend(table, rules, window, moved, goal, scratch, attempt == 1)
        if max(loss, rules.floor) > goal.cutoff:
            break
        rss = fit(table, window, moved, moved[:0], scratch.solution, scratch.by_knot[_SENSITIVITY])
        loss = rss + oscillation(rules, moved, scratch.solution)
        if loss < best:
            best = loss
            copy(knots, moved)
        if loss == rss:
            break
    return max(best, rules.floor)


@helper
def _descend(
    table: Table,
    rules: KnotRules,
    window: Window,
    knots: Floats,
    goal: Goal,
    scratch: Scratch,
    guarded: bool,
) -> float:
    work, solution = scratch.by_knot, scratch.solution
    trial, damping = work[_TRIAL, : len(knots)], work[_DAMPING, : len(knots)]
    loss = fit(table, window, knots, knots[:0], solution, work[_SENSITIVITY])
    charge = oscillation(rules, knots, solution) if guarded else 0.0
    for i in range(len(knots)):
        damping[i] = max(loss, rules.floor) / len(table.x)
    blind = 3  # steps left once round-off hides the gains, which still sharpen an exact fit
    for _ in range(goal.iterations):
        _stiffen(rules.fixed, knots, work)
        gain = loss - fit(
            table, window, knots, work[_STIFFNESS], solution, work[_TRIAL_SENSITIVITY]
        )
        blind -= loss <= rules.floor
        worthwhile = gain > max(goal.tolerance, 0.08 * (loss - goal.target))
        if blind < 0 or not (worthwhile or loss <= rules.floor):
            break
        stride = _step(rules, knots, solution.extras, work, trial)
        new = np.inf
        if well_formed(table, rules, trial):
            new = fit(table, window, trial, knots[:0], solution, work[_TRIAL_SENSITIVITY])
        if new > max(loss, rules.floor):
            if not _blame_corners(table, knots, trial, damping, gain / stride):
                for i in range(len(knots)):
                    damping[i] = max(5 * damping[i], gain / stride)
            continue
        new_charge = oscillation(rules, trial, solution) if guarded else 0.0
        if not new_charge <= charge + max(loss - new, 0.0):
            _blame_excursions(table.degree, solution.excursions, damping, gain / stride)
            continue
        for i in range(len(knots)):
            damping[i] *= 2.0 if loss - new < 0.5 * gain and new > rules.floor else 0.25
        loss, charge = new, new_charge
        copy(knots, trial)
        copy(work[_SENSITIVITY], work[_TRIAL_SENSITIVITY, : len(knots)])
    return loss + charge


@helper
def _blame_excursions(degree: int, excursions: Floats, damping: Floats, least: float) -> None:
    """Rein in the knots near each excursion, and let the others go on."""
    for span in range(len(damping) - 1):
        if not np.isnan(excursions[span]):
            for i in range(max(span - degree // 2, 0), min(span + 2 + degree // 2, len(damping))):
                damping[i] = max(5 * damping[i], least)


@helper
def _stiffen(fixed: Floats, knots: Floats, work: Floats) -> None:
    """Price each knot's step at its damping × (step / room)². Jumps cannot move smoothly."""
    room = 0.0
    for i in range(1, len(knots) - 1):
        work[_STIFFNESS, i] = np.inf
        if knots[i] != knots[i - 1]:
            room = knots[i] - knots[i - 1]
        if (
            knots[i] != knots[i + 1]
            and work[_SENSITIVITY, i] != 0
            and not count_equal(fixed, knots[i])
        ):
            near, far = min(room, knots[i + 1] - knots[i]), max(room, knots[i + 1] - knots[i])
            work[_STIFFNESS, i] = work[_DAMPING, i] / (work[_SENSITIVITY, i] ** 2 * near * far)
    work[_STIFFNESS, len(knots) - 1] = np.inf


@helper
def _step(rules: KnotRules, knots: Floats, extras: Floats, work: Floats, trial: Floats) -> float:
    """Take the steps, merging knots that would cross. Return Σ(step / room)².

    A step that would sweep a still knot along leaves `trial` ill-formed.
    """
    last = len(knots) - 1
    trial[0], trial[last] = knots[0], knots[last]
    stride, step = 1e-300, 0.0
    for i in range(last - 1, 0, -1):
        if knots[i] != knots[i + 1]:
            step = 0.0
            if work[_STIFFNESS, i] < np.inf:
                step = -extras[i] / work[_SENSITIVITY, i]
                stride += extras[i] ** 2 * work[_STIFFNESS, i] / work[_DAMPING, i]
                step = min(max(step, 0.8 * (knots[0] - knots[i])), 0.8 * (knots[last] - knots[i]))
        trial[i] = min(max(knots[i] + step, rules.first), rules.last)
        if trial[i] > trial[i + 1]:  # the knot that moved less says where they merge
            if abs(step) >= abs(trial[i + 1] - knots[i + 1]):
                trial[i] = trial[i + 1]
            for j in range(i + 1, last):
                if trial[j] >= trial[i]:
                    break
                trial[j] = trial[i] if trial[j] != knots[j] else knots[0]
    return stride


@helper
def _blame_corners(
    table: Table, knots: Floats, trial: Floats, damping: Floats, least: float
) -> bool:
    """After a failed step, rein in the corners that passed a site. Return whether any did.

    The loss has a kink wherever a corner meets a site, and its minimum is often in one. Were all
    knots damped alike, a corner caught there would stall the others.
    """
    blamed = False
    for i in range(table.degree, len(knots) - 1):
        corner = knots[i] == knots[i + 1 - table.degree]
        if corner and locate(table, knots[i]) != locate(table, trial[i]):
            damping[i], blamed = max(10 * damping[i], least), True
    return blamed
