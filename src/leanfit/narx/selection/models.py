"""From a fitted candidate back to a model in the user's units."""

import numpy as np

from leanfit.narx.data.record import Record
from leanfit.narx.data.scaling import SignalScaling
from leanfit.narx.hidden.candidate import StateSpaceCandidate
from leanfit.narx.hidden.moves import balanced
from leanfit.narx.lagged.candidate import LaggedCandidate
from leanfit.narx.models import Model
from leanfit.narx.models.lagged import DynamicModel
from leanfit.narx.models.statespace import StateSpaceModel
from leanfit.narx.solver.candidate import Candidate
from leanfit.narx.solver.noise import EXACT
from leanfit.rbf.model import Network
from leanfit.rbf.units import centers_and_widths


def model_of(candidate: Candidate, record: Record, scaling: SignalScaling) -> Model:
    """Return the model that a candidate on this record stands for."""
    if isinstance(candidate, LaggedCandidate):
        return _lagged(candidate, record, scaling)
    assert isinstance(candidate, StateSpaceCandidate)
    return _state_space(candidate, record, scaling)


def _lagged(candidate: LaggedCandidate, record: Record, scaling: SignalScaling) -> DynamicModel:
    standard, signals = candidate.network, candidate.lags.array[:, 0]
    means, deviations = scaling.means[signals], scaling.deviations[signals]
    centers, widths, heights = centers_and_widths(standard.units, means, deviations)
    scale = scaling.deviations[0]
    linear = standard.linear[1:] * (scale / deviations)
    bias = scaling.means[0] + scale * standard.linear[0] - linear @ means
    network = Network(centers, widths, scale * heights, bias, scaling.ranges[:, signals])
    output_lags, *input_lags = candidate.lags.by_signal
    names = scaling.u_names, scaling.y_names[0] if scaling.y_names else None
    return DynamicModel(
        network, linear, output_lags, tuple(input_lags), *scaling.limits(record)[0], *names
    )


def _state_space(
    candidate: StateSpaceCandidate, record: Record, scaling: SignalScaling
) -> StateSpaceModel:
    """Return the model, with the free run's mean squared errors as its outputs' variances."""
    candidate, outputs = balanced(record, candidate), record.outputs
    ones, zeros = np.ones(candidate.states), np.zeros(candidate.states)
    by_row = np.append(ones, scaling.deviations[:outputs])
    by_term = np.append(ones, scaling.deviations[candidate.lags.array[:, 0]])
    matrix, terms = candidate.matrix * by_row[:, None], len(by_term)
    squares = np.mean(candidate.run(record).errors[record.scored] ** 2, axis=0) + EXACT
    return StateSpaceModel(
        linear=matrix[:, :terms] / by_term,
        bias=matrix[:, terms] + np.append(zeros, scaling.means[:outputs]),
        input_lags=candidate.lags.by_signal[outputs:],
        origins=scaling.means[outputs:],
        directions=candidate.directions / by_term,
        effects=matrix[:, terms + 1 :],
        units=candidate.units,
        channels=candidate.channels,
        variances=np.append(zeros, squares) * by_row**2,
        limits=scaling.limits(record) if np.isfinite(record.limits).any() else None,
        u_names=scaling.u_names,
        y_names=scaling.y_names,
    )
