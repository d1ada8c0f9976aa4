"""Whether the inputs answer the outputs, as they do under a controller."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from leanfit.core.arrays import Floats
from leanfit.narx.data.record import Record
from leanfit.narx.models.lags import Lags
from leanfit.rbf.units import partial_out, solve

_ORDER = 10  # of the regressions on the past
_FALSE_ALARMS = 1e-4
_MATERIAL = 1.05  # the factor on an input's unforeseen variance, under which feedback is too weak
_ROUND_OFF = 1e-9  # a variance, in standard units
_JUMP = 7.5  # median absolute residuals: five standard deviations, were they Gaussian
_PASSES = 4


def has_feedback(record: Record) -> bool:
    """Say whether an input answers earlier outputs, or the present ones."""
    signals, outputs = len(record.signals), record.outputs
    order = min(_ORDER, len(record.ages) // (10 * signals), int(record.ages.mean()) // 2)
    if not order:
        return False
    record = replace(record, reach=order)
    past = record.lagged(Lags.of([range(1, order + 1)] * signals))
    y, inputs = np.split(record.signals[:, record.scored], [outputs])
    past_inputs = np.delete(past, np.s_[1 : 1 + outputs * order], axis=0)
    # Granger's test: do past outputs tell more of an input than the past inputs do alone?
    chance = chdtri(outputs * order, _FALSE_ALARMS / len(inputs)) / (record.rows - len(past))
    if _gain(inputs, past_inputs, past).max() > max(np.exp(chance), _MATERIAL):
        return True
    return any(_follows_a_law(u, y, past) for u in inputs)


def _follows_a_law(u: Floats, y: Floats, past: Floats) -> bool:
    """Say whether an input is a function of the present outputs, but for a set point's steps.

    That it moves with them could as well be the plant's direct feedthrough. But then the outputs
    would also move with it when it jumps.
    """
    if np.median(abs(np.diff(u))) == 0:  # it is held between its jumps, and follows nothing
        return False
    known, steady = np.vstack([y, past]), np.ones(len(u), dtype=bool)
    for _ in range(_PASSES):
        law = solve(known[:, steady] @ known[:, steady].T, _ROUND_OFF, known[:, steady] @ u[steady])
        misses = u - law @ known
        steady = abs(misses) <= _JUMP * np.median(abs(misses)) + np.sqrt(_ROUND_OFF)
    if steady.all() or _gain(u[None, steady], past[:, steady], known[:, steady])[0] < 2:
        return False
    jumps, answers = misses[~steady], law[: len(y)] @ partial_out(y, past)[:, ~steady]
    return bool(abs(answers @ jumps) < jumps @ jumps / 2)


def _gain(series: Floats, fewer: Floats, more: Floats) -> Floats:
    """Return the factor by which more regressors lower the variance left of each series."""
    before, after = (partial_out(series, known).var(axis=1) + _ROUND_OFF for known in (fewer, more))
    return before / after
