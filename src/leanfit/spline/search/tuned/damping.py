"""One damped Gauss–Newton step on all the knots of a window.

Where the pth power's coefficient jumps by J at a knot t, moving the knot by δ adds
−p·J·δ·(x − t)₊ᵖ⁻¹ to first order; p·J is the knot's *sensitivity*. So one least-squares fit, in
which the next coefficient down may jump too, gives every knot's step. A stiffness on that extra
jump is the damping. In each array, a repeated knot uses the entry of its last copy.
"""

import numpy as np

from leanfit.compiled.jit import helper
from leanfit.compiled.lists import count_equal
from leanfit.core.arrays import Floats
from leanfit.spline.solvers.messages.moments import Table, locate
from leanfit.spline.solvers.messages.window import KnotRules


@helper
def comply(
    fixed: Floats, knots: Floats, sensitivities: Floats, damping: Floats, compliances: Floats
) -> None:
    """Price each knot's step at its damping × (step / room)². Jumps cannot move smoothly."""
    room = 0.0
    for i in range(1, len(knots) - 1):
        room = knots[i] - knots[i - 1] if knots[i] != knots[i - 1] else room
        compliance = sensitivities[i] ** 2 * room * (knots[i + 1] - knots[i]) / damping[i]
        compliances[i] = 0.0 if count_equal(fixed, knots[i]) else compliance


@helper
def move(
    rules: KnotRules,
    knots: Floats,
    extras: Floats,
    sensitivities: Floats,
    compliances: Floats,
    damping: Floats,
    trial: Floats,
) -> float:
    """Take the steps that the extra jumps imply, merging knots that would cross.

    Returns Σ(step / room)². A step that would sweep a still knot along leaves `trial` ill-formed.
    """
    last = len(knots) - 1
    stride, step = 1e-300, 0.0
    for i in range(last - 1, 0, -1):
        if knots[i] != knots[i + 1]:
            step = 0.0
            if compliances[i] > 0:
                step = -extras[i] / sensitivities[i]
                stride += extras[i] ** 2 / (compliances[i] * damping[i])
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
def blame_step(table: Table, knots: Floats, trial: Floats, damping: Floats, least: float) -> None:
    """After a failed step, rein in the corners that passed a site, or if none did, every knot.

    The loss has a kink wherever a corner meets a site, and its minimum is often in one. Were all
    knots damped alike, a corner caught there would stall the others.
    """
    blamed = False
    for i in range(table.degree, len(trial) - 1):
        corner = knots[i] == knots[i + 1 - table.degree]
        if corner and locate(table, knots[i]) != locate(table, trial[i]):
            damping[i], blamed = max(10 * damping[i], least), True
    for i in range(0 if blamed else len(trial)):
        damping[i] = max(5 * damping[i], least)


@helper
def blame_excursions(degree: int, excursions: Floats, damping: Floats, least: float) -> None:
    """Rein in the knots near each excursion, and let the others go on."""
    for span in range(len(damping) - 1):
        if not np.isnan(excursions[span]):
            for i in range(max(span - degree // 2, 0), min(span + 2 + degree // 2, len(damping))):
                damping[i] = max(5 * damping[i], least)
