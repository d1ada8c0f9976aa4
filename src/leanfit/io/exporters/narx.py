"""A dynamic model as a step function with its state, in C or Python."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from leanfit.io.exporters import c, python, text

if TYPE_CHECKING:
    from leanfit.narx.model import DynamicModel
    from leanfit.rbf.model import Network


def source(model: DynamicModel, to: str, name: str, precision: str) -> str:
    """Return a file that defines `name`_start, `name`_record and `name`_step."""
    if to == "excel":
        raise ValueError("A dynamic model has a state, so it exports to c, python or csv only.")
    text.check_name(name, (), "C" if to == "c" else "Python")
    return _c(model, name, precision) if to == "c" else _python(model, name)


def _c(model: DynamicModel, name: str, precision: str) -> str:
    units = c.CFunction.of(_named_network(model), precision)
    real = c.FloatType(units.argument)
    kind, depth, signals = real.name, max(model.memory, 1), 1 + model.inputs
    parameter = f"{kind} u" if model.inputs == 1 else f"const {kind} u[{model.inputs}]"
    now = f"const {kind} now[{signals}] = {{{', '.join(['y', *_inputs(model)])}}};"
    limits = "".join(
        f"    if (y {sign} {real.literal(limit)}) y = {real.literal(limit)};\n"
        for sign, limit in (("<", model.floor), (">", model.ceiling))
        if limit is not None
    )
    return f"""\
{c.comment(_description(model, name))}
{units.source(f"{name}_units", static=True)}
/* past[0][k] is the output k + 1 samples ago, and the inputs follow. */
typedef struct {{
    {kind} past[{signals}][{depth}];
}} {name}_state;

/* Set the state as if the inputs and the output had always had these values. */
void {name}_start({name}_state *state, {parameter}, {kind} y)
{{
    {now}

    for (int signal = 0; signal < {signals}; signal++)
        for (int k = 0; k < {depth}; k++) state->past[signal][k] = now[signal];
}}

/* Advance by one sample whose output is known. */
void {name}_record({name}_state *state, {parameter}, {kind} y)
{{
    {now}

    for (int signal = 0; signal < {signals}; signal++) {{
        for (int k = {depth - 1}; k > 0; k--) state->past[signal][k] = state->past[signal][k - 1];
        state->past[signal][0] = now[signal];
    }}
}}

/* Return the output at the sample whose input is u, and advance by that sample. */
{kind} {name}_step({name}_state *state, {parameter})
{{
{real.table("linear", model.linear)}
    const {kind} x[{len(model.linear)}] = {{
{text.wrapped(_lagged(model, "state->past"), 8)}
    }};
    {kind} y = {name}_units(x);

    for (int k = 0; k < {len(model.linear)}; k++) y += linear[k] * x[k];
{limits}\
    {name}_record(state, u, y);
    return y;
}}
"""


def _python(model: DynamicModel, name: str) -> str:
    now = f"({', '.join(['y', *_inputs(model)])})"
    limits = "".join(
        f"    y = {function}(y, {limit!r})\n"
        for function, limit in zip(("max", "min"), model.limits, strict=True)
        if abs(limit) < float("inf")
    )
    docstring = "\n".join(_description(model, name))
    return f'''\
"""{docstring}
"""

{python.source(_named_network(model), f"{name}_units")}

def {name}_start(u, y):
    """Return the state after the inputs and the output have always had these values.

    state[0][k] is the output k + 1 samples ago, and the inputs follow.
    """
    return [[value] * {max(model.memory, 1)} for value in {now}]


def {name}_record(state, u, y):
    """Advance by one sample whose output is known."""
    for past, value in zip(state, {now}):
        past[:] = [value, *past[:-1]]


def {name}_step(state, u):
    """Return the output at the sample whose input is u, and advance by that sample."""
    linear = (
{text.wrapped(map(repr, model.linear.tolist()), 8)}
    )
    x = (
{text.wrapped(_lagged(model, "state"), 8)}
    )
    y = {name}_units(x) + sum(coefficient * value for coefficient, value in zip(linear, x))
{limits}\
    {name}_record(state, u, y)
    return y
'''


def _description(model: DynamicModel, name: str) -> list[str]:
    inputs = zip(_inputs(model), map(text.inert, model.input_names), strict=True)
    return [
        f"{text.inert(model.y_name or 'y')}: a dynamic model of {model.size} units, from leanfit.",
        "",
        *(f"  {variable} is the input {column}" for variable, column in inputs),
        "",
        f"1. Call {name}_start once.",
        f"2. To start from measurements, give {name}_record the latest {model.memory} in order.",
        f"3. Call {name}_step once a sample, at the rate of the data that it was fitted to.",
    ]


def _named_network(model: DynamicModel) -> Network:
    return replace(model.network, x_names=tuple(model.terms), y_name="All but the linear part")


def _inputs(model: DynamicModel) -> list[str]:
    return ["u"] if model.inputs == 1 else [f"u[{i}]" for i in range(model.inputs)]


def _lagged(model: DynamicModel, past: str) -> list[str]:
    """Return an expression for each lagged value."""
    return [
        f"{past}[{signal}][{lag - 1}]" if lag else _inputs(model)[signal - 1]
        for signal, lag in model.lags.terms
    ]
