"""A state-space model in Python, as a step function with its Kalman filter."""

from leanfit.io.exporters import python
from leanfit.kinds.narx import description
from leanfit.narx.models import StateSpaceModel


def source(model: StateSpaceModel, name: str) -> str:
    """Return a file that defines `name`_start, `name`_record and `name`_step."""
    n, wait = model.states, model.lags.memory
    u, y = ("[u]" if model.inputs == 1 else "u"), ("[y]" if model.outputs == 1 else "y")
    directions, effects = description.by_unit(model)
    limits = ", ".join(f'(float("{low}"), float("{high}"))' for low, high in model.bounds.tolist())
    docstring = "\n".join(description.comment(model, name))
    return f'''\
"""{docstring}
"""

import math


def _{name}_dot(a, b):
    return sum(p * q for p, q in zip(a, b))


def _{name}_advance(state, u):
    """Take in u. Return the next states and unclipped outputs, and their slopes by x."""
{python.constant("origins", model.origins)}
{python.constant("lags", model.lags.array)}
{python.constant("linear", model.linear)}
{python.constant("bias", model.bias)}
{python.constant("directions", directions)}
{python.constant("effects", effects)}
{python.constant("units", model.units)}
    for past, value, origin in zip(state["past"], {u}, origins):
        past[:] = [value - origin, *past[:-1]]
    v = state["x"] + [state["past"][signal][lag] for signal, lag in lags]
    mean = [level + _{name}_dot(row, v) for level, row in zip(bias, linear)]
    slopes = [list(row[:{n}]) for row in linear]
    for direction, effect, (weight, scale, shift) in zip(directions, effects, units):
        value = math.tanh(scale * _{name}_dot(direction, v) + shift)
        for i, row in enumerate(slopes):
            mean[i] += effect[i] * weight * value
            for k in range({n}):
                row[k] += effect[i] * weight * scale * (1 - value * value) * direction[k]
    return mean, slopes


def _{name}_limits():
    return [{limits}]


def {name}_start(u, y):
    """Return the state after the inputs and the outputs have long had these values."""
    state = {{"past": [[0.0] * {wait + 1} for _ in range({model.inputs})], "recorded": 0}}
    for _ in range({wait + description.SETTLING}):
        {name}_record(state, u, y)
    state["recorded"] = 0
    return state


def {name}_record(state, u, y):
    """Advance by one sample whose outputs are known, with an extended Kalman filter.

    The first calls after {name}_start discard what that assumed.
    """
{python.constant("variances", model.variances)}
    if state["recorded"] <= {wait}:
        state["x"] = [0.0] * {n}
        state["covariance"] = [[float(i == k) for k in range({n})] for i in range({n})]
    mean, slopes = _{name}_advance(state, u)
    state["recorded"] += 1
    spread = [[_{name}_dot(row, other) for other in state["covariance"]] for row in slopes]
    joint = [[_{name}_dot(row, other) for other in slopes] for row in spread]
    for i, variance in enumerate(variances):
        joint[i][i] += variance
        joint[i][i + 1 :] = [row[i] for row in joint[i + 1 :]]
    for i, (measured, (floor, ceiling)) in enumerate(zip({y}, _{name}_limits()), {n}):
        if max(measured, mean[i]) > floor and min(measured, mean[i]) < ceiling:
            gain, miss = joint[i], measured - mean[i]
            mean = [value + miss / gain[i] * g for value, g in zip(mean, gain)]
            joint = [[c - row[i] / gain[i] * g for c, g in zip(row, gain)] for row in joint]
    if state["recorded"] > {wait}:
        state["x"], state["covariance"] = mean[:{n}], [row[:{n}] for row in joint[:{n}]]


def {name}_step(state, u):
    """Return the outputs at the sample whose input is u, and advance by that sample."""
    mean, _ = _{name}_advance(state, u)
    state["x"], state["recorded"] = mean[:{n}], {wait + 1}
    y = [min(max(value, low), high) for value, (low, high) in zip(mean[{n}:], _{name}_limits())]
    return y{"[0]" * (model.outputs == 1)}
'''
