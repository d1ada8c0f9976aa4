"""A state-space model in C99, as a step function with its Kalman filter."""

import numpy as np

from leanfit.io.exporters import c, text
from leanfit.kinds.narx import description
from leanfit.narx.models import StateSpaceModel


def source(model: StateSpaceModel, name: str, precision: str) -> str:
    """Return a file that defines `name`_start, `name`_record and `name`_step."""
    real, n, rows, wait = c.FloatType(precision), model.states, len(model.linear), model.lags.memory
    kind, single = real.name, model.outputs == 1
    u, y = _parameter(kind, "u", model.inputs), _parameter(kind, "y", model.outputs)
    head = f"{kind} {name}_step" if single else f"void {name}_step"
    out = "" if single else f", {kind} y[{model.outputs}]"
    result = (
        "return mean[{0}];"
        if single
        else f"for (int i = 0; i < {model.outputs}; i++) y[i] = mean[{{0}} + i];"
    )
    clips = "".join(
        f"    if (mean[{i}] {sign} {real.literal(limit)}) mean[{i}] = {real.literal(limit)};\n"
        for i, bounds in enumerate(model.bounds, n)
        for sign, limit in zip("<>", bounds, strict=True)
        if np.isfinite(limit)
    )
    return f"""\
{c.comment(description.comment(model, name))}
#include <math.h>

typedef struct {{
    {kind} x[{n}];
    {kind} past[{model.inputs}][{wait + 1}]; /* [i][k]: input i less its origin, k samples ago */
    double covariance[{n}][{n}]; /* of x: in a float, round-off would ruin the filter */
    int recorded;
}} {name}_state;

/* Take in u. Set the next states and the unclipped outputs, and their slopes by the states. */
static void {name}_advance({name}_state *state, {u}, {kind} *mean, {kind} slopes[][{n}])
{{
{_advance(model, real)}}}

/* Advance by one sample whose outputs are known, with an extended Kalman filter.
   The first calls after {name}_start discard what that assumed. */
void {name}_record({name}_state *state, {u}, {y})
{{
{_record(model, name, real)}}}

/* Set the state as if the inputs and the outputs had long had these values. */
void {name}_start({name}_state *state, {u}, {y})
{{
    const {name}_state empty = {{{{0}}, {{{{0}}}}, {{{{0}}}}, 0}};

    *state = empty;
    for (int t = 0; t < {wait + description.SETTLING}; t++) {name}_record(state, u, y);
    state->recorded = 0;
}}

/* Give the outputs at the sample whose input is u, and advance by that sample. */
{head}({name}_state *state, {u}{out})
{{
    {kind} mean[{rows}], slopes[{rows}][{n}];

    {name}_advance(state, u, mean, slopes);
    state->recorded = {wait + 1};
    for (int i = 0; i < {n}; i++) state->x[i] = mean[i];
{clips}\
    {result.format(n)}
}}
"""


def _parameter(kind: str, letter: str, count: int) -> str:
    return f"{kind} {letter}" if count == 1 else f"const {kind} {letter}[{count}]"


def _advance(model: StateSpaceModel, real: c.FloatType) -> str:
    kind, n, (rows, terms) = real.name, model.states, model.linear.shape
    inputs = zip(description.variables("u", model.inputs), model.origins, strict=True)
    now = (f"{variable} - ({real.literal(origin)})" for variable, origin in inputs)
    lagged = "".join(
        f"    v[{k}] = state->past[{signal}][{lag}];\n"
        for k, (signal, lag) in enumerate(model.lags.terms, n)
    )
    directions, effects = description.by_unit(model)
    tables = {"linear": model.linear, "bias": model.bias}
    tables |= {"directions": directions, "effects": effects, "units": model.units}
    constants = "\n".join(real.table(key, value) for key, value in tables.items() if value.size)
    units = f"""\
    for (int j = 0; j < {model.size}; j++) {{
        {kind} along = 0, value, slope;
        for (int k = 0; k < {terms}; k++) along += directions[j][k] * v[k];
        value = tanh{real.suffix}(units[j][1] * along + units[j][2]);
        slope = units[j][0] * units[j][1] * (1 - value * value);
        for (int i = 0; i < {rows}; i++) {{
            mean[i] += effects[j][i] * units[j][0] * value;
            for (int k = 0; k < {n}; k++) slopes[i][k] += effects[j][i] * slope * directions[j][k];
        }}
    }}
"""
    return f"""\
{constants}
    const {kind} now[{model.inputs}] = {{
{text.wrapped(now, 8)}
    }};
    {kind} v[{terms}];

    for (int i = 0; i < {model.inputs}; i++) {{
        for (int k = {model.lags.memory}; k > 0; k--) state->past[i][k] = state->past[i][k - 1];
        state->past[i][0] = now[i];
    }}
    for (int k = 0; k < {n}; k++) v[k] = state->x[k];
{lagged}\
    for (int i = 0; i < {rows}; i++) {{
        mean[i] = bias[i];
        for (int k = 0; k < {terms}; k++) mean[i] += linear[i][k] * v[k];
        for (int k = 0; k < {n}; k++) slopes[i][k] = linear[i][k];
    }}
{units if model.size else ""}"""


def _record(model: StateSpaceModel, name: str, real: c.FloatType) -> str:
    kind, n, rows, wait = real.name, model.states, len(model.linear), model.lags.memory
    known = ", ".join(description.variables("y", model.outputs))
    saturated = "".join(
        f"        if (i == {i} && known[{i - n}] {sign} {bound} && mean[i] {sign} {bound})\n"
        "            continue; /* saturated, as expected */\n"
        for i, bounds in enumerate(model.bounds, n)
        for sign, limit in zip(("<=", ">="), bounds, strict=True)
        if np.isfinite(limit) and (bound := real.literal(limit))
    )
    return f"""\
{c.FloatType("double").table("variances", model.variances)}
    const {kind} known[{model.outputs}] = {{{known}}};
    {kind} mean[{rows}], slopes[{rows}][{n}];
    double joint[{rows}][{rows}], row[{rows}];

    for (int i = 0; i < {n} && state->recorded <= {wait}; i++) {{
        state->x[i] = 0;
        for (int k = 0; k < {n}; k++) state->covariance[i][k] = i == k;
    }}
    {name}_advance(state, u, mean, slopes);
    if (state->recorded <= {wait} && ++state->recorded <= {wait}) return;
    for (int i = 0; i < {rows}; i++) {{
        for (int k = 0; k < {n}; k++) {{
            row[k] = 0;
            for (int j = 0; j < {n}; j++) row[k] += (double)slopes[i][j] * state->covariance[k][j];
        }}
        for (int k = 0; k <= i; k++) {{
            double sum = k == i ? variances[i] : 0;
            for (int j = 0; j < {n}; j++) sum += row[j] * (double)slopes[k][j];
            joint[i][k] = joint[k][i] = sum;
        }}
    }}
    for (int i = {n}; i < {rows}; i++) {{
        const double miss = (double)(known[i - {n}] - mean[i]);
{saturated}\
        for (int k = 0; k < {rows}; k++) row[k] = joint[i][k];
        for (int k = 0; k < {rows}; k++) {{
            mean[k] += ({kind})(miss / row[i] * row[k]);
            for (int j = 0; j < {rows}; j++) joint[k][j] -= row[k] / row[i] * row[j];
        }}
    }}
    for (int i = 0; i < {n}; i++) {{
        state->x[i] = mean[i];
        for (int k = 0; k < {n}; k++) state->covariance[i][k] = joint[i][k];
    }}
"""
