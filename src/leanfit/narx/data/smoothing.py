"""Better start values for the training runs of a slow, noisy output.

A run takes its first slope from its start values. Where the output moves little in a step, their
noise throws it far off, and a fit would bend the model to damp that one transient.
"""

import numpy as np
from scipy.signal import savgol_coeffs

from leanfit.core.arrays import Floats, Ints
from leanfit.narx.data.record import Record
from leanfit.narx.data.structure import Structure
from leanfit.rbf.units import linear_network

_REACHES = (2, 3, 4, 6, 9, 13, 19)  # samples on each side of the middle of a window
_NARROWEST = 4  # where the best window reaches less far, the output is too lively to smooth
_NOISIEST = 0.1  # the largest share of the output's variance that may be taken for noise
_PREDICTED = 0.7  # a one-step error under this share of what is removed is clearly smaller


def start_values(record: Record, structure: Structure) -> Floats:
    """Return the output smoothed, unless that would remove more than noise.

    No model can predict noise. So if one misses by less than smoothing removes, some is signal.
    """
    y = record.signals[0]
    if (smooth := smoothed(y, record.ages)) is y:
        return y
    seeds, sample = structure.seeds(), record.sample()
    terms = ((signal, lag + k) for lags in seeds for signal, lag in lags.terms for k in range(4))
    lags = seeds[0].with_terms(term for term in terms if term[1] <= record.reach)
    fit = linear_network(sample.regression(lags))
    return y if fit.rss < _PREDICTED * np.var(y - smooth) * (sample.rows - fit.freedom) else smooth


def smoothed(y: Floats, ages: Ints) -> Floats:
    """Return `y` smoothed by local parabolas, as widely as best predicts a sample left out.

    No window crosses a join between recordings.
    """
    smooth, least, best = y, _NOISIEST * y.var(), y
    for reach in _REACHES:
        middles = np.flatnonzero(ages >= 2 * reach) - reach
        if len(middles) < len(y) / 2:
            break
        weights = savgol_coeffs(2 * reach + 1, 2)
        smooth = smooth.copy()
        smooth[middles] = np.convolve(y, weights, "same")[middles]
        if (error := np.mean((y - smooth)[middles] ** 2) / (1 - weights[reach]) ** 2) < least:
            least, best = error, smooth if reach >= _NARROWEST else y
    return best
