"""What the user should know of a fit: a cap, a poor model, or a delay beyond the search."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import correlate
from scipy.special import ndtri

from leanfit.core.arrays import Floats
from leanfit.core.settings import cap_notice
from leanfit.narx.data.record import Record
from leanfit.narx.models import Model, StateSpaceModel
from leanfit.narx.models.lags import MAX_LAG, Lags
from leanfit.narx.models.recordings import Recording
from leanfit.narx.selection import diagnostics
from leanfit.narx.selection.front import Finalist
from leanfit.narx.settings import SystemSettings
from leanfit.rbf.units import partial_out

_LITTLE = 0.5  # of an output's variance
_ORDER = 8  # of the autoregressions that whiten
_FALSE_ALARMS = 1e-4
_FAINT = 0.1  # a correlation that is not worth a lag, however sure it is


def notices(
    best: Finalist, settings: SystemSettings, record: Record, recordings: Sequence[Recording]
) -> str | None:
    """Return the sentences about the best model, if any."""
    model, found = best.member.model, []
    cap = settings.sizes(record.sample(), isinstance(model, StateSpaceModel))[1]
    if settings.is_automatic and not best.elite.is_white and 0 < cap == model.size:
        found.append(cap_notice(cap, "units"))
    found += _missed_delays(model, record.reach, recordings)
    shares = zip(model.output_names, 1 - best.held_out, strict=True)
    if poor := [f"{max(share, 0):.0%} of {name}" for name, share in shares if share < _LITTLE]:
        found.append(
            f"On held-out stretches, the best model's free run explains only {' and '.join(poor)}. "
            "The rest is noise or disturbance, or comes from an input that is not in the data."
        )
    return " ".join(found) or None


def _missed_delays(model: Model, reach: int, recordings: Sequence[Recording]) -> list[str]:
    """Name each input that the errors follow most clearly at a lag which no model could use.

    Both are whitened first, as Box and Jenkins do, so that a delay shows as a single peak.
    """
    u, y = longest = max(recordings, key=lambda recording: len(recording.y))
    if (most := min(len(y) // 2, MAX_LAG)) <= reach + 4 * _ORDER:
        return []
    errors = _innovations(y - diagnostics.simulated(model, [longest]))
    count, found = errors.shape[1], []
    bar = max(-ndtri(_FALSE_ALARMS / (most * u.shape[1] * y.shape[1])) / np.sqrt(count), _FAINT)
    for name, series in zip(model.input_names, _innovations(u), strict=True):
        products = [correlate(error, series)[count - 1 : count + most] for error in errors]
        correlations = np.abs(products).max(axis=0)
        if (lag := int(correlations.argmax())) > reach and correlations[lag] > bar:
            found.append(
                f"{name} seems to act after about {lag} samples, but lags were searched only up to "
                f"{reach}. Give it the input lags {lag - 1}-{lag + 1}."
            )
    return found


def _innovations(columns: Floats) -> Floats:
    """Return what each column's own past does not foresee of it, as rows of length 1."""
    lags, rows = Lags.of([range(1, _ORDER + 1)]), []
    for column in columns.T - columns.mean(axis=0)[:, None]:
        series = column[None] / (column.std() or 1.0)
        rest = partial_out(series[:, _ORDER:], lags.design(series, _ORDER))[0]
        rows.append(rest / (np.linalg.norm(rest) or 1.0))
    return np.array(rows)
