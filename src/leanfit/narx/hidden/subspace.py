"""First linear models of every order, by a subspace method (Van Overschee and De Moor's N4SID)."""

from collections.abc import Iterator

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.narx.data.record import Record
from leanfit.narx.hidden.candidate import StateSpaceCandidate, start_features
from leanfit.narx.models.lags import Lags
from leanfit.rbf.units import partial_out, solve

MAX_STATES = 30

_HORIZON = 24  # samples of past and of future, at most
_WIDEST = 400  # values in the past and the future together, at most


def linear_models(record: Record, lags: Lags) -> Iterator[StateSpaceCandidate]:
    """Yield a model with one state, with two, and so on, for as long as the record allows.

    The states are the combinations of the past that tell most about the future outputs, given the
    future inputs. The matrix then follows by regression.
    """
    outputs, clock = record.outputs, record.ages - lags.memory
    drive = np.pad(lags.design(record.signals, lags.memory), ((0, 0), (lags.memory, 0)))
    ones, u, y = drive[:1], drive[1:], record.signals[:outputs]
    width = min(_WIDEST, record.rows // 4) // (2 * len(u) + outputs)
    horizon = max(min(_HORIZON, width, int(np.median(clock[record.scored])) // 2), 1)
    now = np.flatnonzero(clock >= 2 * horizon) - horizon
    if len(now) <= horizon * (2 * len(u) + outputs) + 1:
        return
    back, ahead, both = np.arange(-horizon, 0), np.arange(horizon), np.vstack([y, u])
    known = np.vstack([ones[:, now], _windows(u, now, ahead)])
    past = partial_out(_windows(both, now, back), known)
    gram, future = past @ past.T, _windows(y, now, ahead)
    predictor = solve(gram, 1e-9 * len(now), past @ future.T).T
    combinations = np.linalg.eigh(predictor @ gram @ predictor.T)[1].T[::-1] @ predictor
    present, following = (
        combinations[:MAX_STATES] @ _windows(both, t, back) for t in (now, now + 1)
    )
    scales, runs = present.std(axis=1, keepdims=True) + 1e-12, start_features(record, lags)
    for states in range(1, len(present) + 1):
        regressors = np.vstack([(present / scales)[:states], u[:, now], ones[:, now]])
        targets = np.vstack([(following / scales)[:states], y[:, now]])
        matrix = solve(regressors @ regressors.T, 1e-9 * len(now), regressors @ targets.T).T
        no_units = np.zeros((0, states + len(u))), np.zeros((0, 3)), np.zeros(0, np.int64)
        yield StateSpaceCandidate(lags, matrix, *no_units, np.zeros((states, runs.shape[1])))


def _windows(signals: Floats, times: Ints, offsets: Ints) -> Floats:
    """Return the signals at each offset from `times`, as (signals × offsets, times)."""
    return signals[:, offsets[:, None] + times].reshape(-1, len(times))
