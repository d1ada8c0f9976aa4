"""Where a state-space child starts before it is refined."""

from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.data.record import Record
from leanfit.narx.hidden.candidate import StateSpaceCandidate, start_features
from leanfit.narx.models.lags import Lags
from leanfit.narx.solver.problem import RunProblem
from leanfit.narx.solver.refine import Form
from leanfit.rbf.units import solve

_START_STEPS = 2
_FAINT = 0.02  # the weight of a new unit: at zero its shape would have no gradient


def started(record: Record, model: Form) -> Form:
    """Return a model with first states fitted to this record's runs, if it needs any."""
    return _started(record, model) if isinstance(model, StateSpaceCandidate) else model


def _started(record: Record, candidate: Any) -> Any:
    features = start_features(record, candidate.lags).shape[1]
    candidate = replace(candidate, starts=np.zeros((candidate.states, features)))
    problem = RunProblem(replace(record, noise_order=0), replace(candidate, damping=1e-9))
    for _ in range(_START_STEPS if candidate.size else 1):
        problem.step(problem.moments(), slice(-candidate.starts.size, None))
    return candidate.with_parameters(problem.run.parameters)


def balanced(record: Record, candidate: StateSpaceCandidate) -> StateSpaceCandidate:
    """Return the same model with states of mean 0 and covariance I, the most observable first."""
    states = _regressors(record, candidate)[:, : candidate.states]
    mean, count = states.mean(axis=0), candidate.states
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(states.T)))
    basis = axes * np.sqrt(np.maximum(variances, 1e-8 * variances[-1] + 1e-12))
    seen = np.vstack([candidate.matrix[count:, :count], candidate.directions[:, :count]])
    gramian, power = seen.T @ seen, candidate.matrix[:count, :count]
    for _ in range(8):  # each pass doubles the horizon of the observability Gramian
        gramian, power = gramian + power.T @ gramian @ power, power @ power
    basis = basis @ np.linalg.eigh(basis.T @ gramian @ basis)[1][:, ::-1]
    return _transformed(record, candidate, basis, mean)


def grown(
    record: Record, parent: StateSpaceCandidate, count: int, rng: np.random.Generator
) -> list[StateSpaceCandidate]:
    """Return `count` children with one unit more, by turns in a new channel and in an old one."""
    parent, children = balanced(record, parent), []
    linear = _regressors(record, parent)[:, : parent.directions.shape[1]]
    for turn in range(count):
        if turn % 2 and parent.size:
            channel = int(rng.integers(len(parent.directions)))
            children.append(_with_unit(parent, linear, channel, _FAINT, rng))
            continue
        direction = _random_direction(parent, rng)
        directions = np.vstack([parent.directions, direction / (np.std(linear @ direction) or 1)])
        wider = replace(
            parent, matrix=np.pad(parent.matrix, ((0, 0), (0, 1))), directions=directions
        )
        child = _with_unit(wider, linear, len(parent.directions), 1.0, rng)
        children.append(_with_effects(record, child))
    return children


def resonator(record: Record, lags: Lags, rng: np.random.Generator) -> StateSpaceCandidate:
    """Return a random pair of poles, seen through one unit whose effect is yet to be fitted.

    Where the output is even in the states, as behind a rectifier, no linear fit can find them.
    """
    angle, terms = np.exp(rng.uniform(np.log(0.03), np.log(2))), len(lags.terms)
    cosine, sine = np.exp(-angle * rng.uniform(0.2, 0.8)) * np.array([np.cos(angle), np.sin(angle)])
    matrix = np.zeros((2 + record.outputs, 2 + terms + 2))
    matrix[:2, :2], matrix[:2, 2:-2] = (
        [[cosine, sine], [-sine, cosine]],
        rng.normal(size=(2, terms)),
    )
    starts, units = np.zeros((2, start_features(record, lags).shape[1])), np.array([[1.0, 1, 1]])
    child = StateSpaceCandidate(
        lags, matrix, np.zeros((1, 2 + terms)), units, np.array([0]), starts
    )
    child = replace(balanced(record, child), directions=np.eye(1, 2 + terms), units=units)
    return _with_effects(record, child)


def without_unit(record: Record, parent: StateSpaceCandidate, unit: int) -> StateSpaceCandidate:
    """Return the parent less one unit, whose work the linear part and the rest take over."""
    regressors, length = _regressors(record, parent), parent.directions.shape[1]
    units, channels = np.delete(parent.units, unit, axis=0), np.delete(parent.channels, unit)
    channel, matrix = parent.channels[unit], parent.matrix.copy()
    along, kin = regressors[:, :length] @ parent.directions[channel], channels == channel
    design = np.vstack([along, along**0, np.tanh(units[kin, 1:2] * along + units[kin, 2:])])
    target = regressors[:, length + 1 + channel]
    slope, level, *units[kin, 0] = solve(design @ design.T, 1e-6 * len(along), design @ target)
    replaced = np.append(slope * parent.directions[channel], level)
    matrix[:, : length + 1] += np.outer(matrix[:, length + 1 + channel], replaced)
    kept, channels = np.unique(channels, return_inverse=True)
    matrix = matrix[:, np.r_[: length + 1, length + 1 + kept]]
    directions = parent.directions[kept]
    return replace(parent, matrix=matrix, directions=directions, units=units, channels=channels)


def with_state(
    record: Record, parent: StateSpaceCandidate, rng: np.random.Generator
) -> StateSpaceCandidate:
    """Return the parent with one more state: a lag on a random signal, as yet with no effect."""
    parent, count = balanced(record, parent), parent.states
    pole = 1 - np.exp(rng.uniform(np.log(0.02), 0))
    source = rng.standard_normal((parent.matrix.shape[1],))
    row = np.insert(source * np.sqrt((1 - pole**2) / len(source)), count, pole)
    return replace(
        parent,
        matrix=np.insert(np.insert(parent.matrix, count, 0.0, axis=1), count, row, axis=0),
        directions=np.insert(parent.directions, count, 0.0, axis=1),
        starts=np.pad(parent.starts, ((0, 1), (0, 0))),
        damping=1e-4,
    )


def without_state(record: Record, parent: StateSpaceCandidate) -> StateSpaceCandidate:
    """Return the parent less its least observable state, for which the others stand in."""
    parent, last = balanced(record, parent), parent.states - 1
    regressors, length = _regressors(record, parent), parent.directions.shape[1]
    others = np.delete(regressors[:, :length], last, axis=1)
    substitute = solve(others.T @ others, 1e-6 * len(others), others.T @ regressors[:, last])

    def reduced(rows: Floats) -> Floats:
        rest = np.delete(rows, last, axis=1)
        rest[:, : length - 1] += np.outer(rows[:, last], substitute)
        return rest

    matrix, directions = reduced(np.delete(parent.matrix, last, axis=0)), reduced(parent.directions)
    return replace(parent, matrix=matrix, directions=directions, starts=parent.starts[:last])


def _with_unit(
    parent: StateSpaceCandidate,
    linear: Floats,
    channel: int,
    weight: float,
    rng: np.random.Generator,
) -> StateSpaceCandidate:
    """Add a unit about as wide as its channel's values, and more often near their ends than not."""
    along = linear @ parent.directions[channel]
    scale = rng.lognormal(0.3, 0.6) / (along.std() or 1.0)
    unit = weight, scale, -scale * np.quantile(along, rng.beta(0.6, 0.6))
    units, channels = np.vstack([parent.units, unit]), np.append(parent.channels, channel)
    return replace(parent, units=units, channels=channels, damping=1e-4)


def _with_effects(record: Record, child: StateSpaceCandidate) -> StateSpaceCandidate:
    """Take one step in the matrix alone. A channel with no effect would fall to its prior, zero."""
    problem = RunProblem(record, child)
    problem.step(problem.moments(), slice(child.matrix.size))
    return child.with_parameters(problem.run.parameters)


def _regressors(record: Record, candidate: StateSpaceCandidate) -> Floats:
    return candidate.run(record).trajectory[record.scored]


def _random_direction(parent: StateSpaceCandidate, rng: np.random.Generator) -> Floats:
    """Return an output (as in a Wiener plant), an input (Hammerstein), or a mixture of states."""
    states, length = parent.states, parent.directions.shape[1]
    kind = rng.integers(4)
    if kind == 0:
        return parent.matrix[rng.integers(states, len(parent.matrix)), :length].copy()
    if kind == 1:
        return np.eye(length)[rng.integers(states, length)]
    return np.pad(rng.normal(size=(states,)), (0, length - states))


def _transformed(
    record: Record, candidate: StateSpaceCandidate, basis: Floats, origin: Floats
) -> StateSpaceCandidate:
    """Return the same model in new states z, where the old ones are ``origin + basis · z``."""
    count, length, inverse = candidate.states, candidate.directions.shape[1], np.linalg.inv(basis)
    matrix, directions, units = (
        part.copy() for part in (candidate.matrix, candidate.directions, candidate.units)
    )
    matrix[:, length] += matrix[:, :count] @ origin
    matrix[:count, length] -= origin
    units[:, 2] += units[:, 1] * (directions[:, :count] @ origin)[candidate.channels]
    matrix[:, :count], directions[:, :count] = (
        matrix[:, :count] @ basis,
        directions[:, :count] @ basis,
    )
    matrix[:count] = inverse @ matrix[:count]
    features = start_features(record, candidate.lags)
    constant = np.linalg.lstsq(features, np.ones(len(features)))[0]
    starts = inverse @ (candidate.starts - np.outer(origin, constant))
    return replace(candidate, matrix=matrix, directions=directions, units=units, starts=starts)
