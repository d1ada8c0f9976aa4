"""A dynamic model in C99, as a step function with its state."""

from leanfit.io.exporters import c, text
from leanfit.kinds.narx import description, statespace_c
from leanfit.kinds.network.exporters.c import function
from leanfit.narx.models import DynamicModel, Model


def export(model: Model, *, name: str = "narx", precision: str) -> str:
    """Return a file that defines `name`_start, `name`_record and `name`_step."""
    text.check_name(name, (), "C")
    if isinstance(model, DynamicModel):
        return _lagged(model, name, precision)
    return statespace_c.source(model, name, precision)


def _lagged(model: DynamicModel, name: str, precision: str) -> str:
    units = function(description.named_network(model), c.FloatType(precision))
    real = c.FloatType(units.argument)
    kind, depth, signals = real.name, max(model.memory, 1), 1 + model.inputs
    parameter = f"{kind} u" if model.inputs == 1 else f"const {kind} u[{model.inputs}]"
    values = ", ".join(["y", *description.variables("u", model.inputs)])
    now = f"const {kind} now[{signals}] = {{{values}}};"
    limits = "".join(
        f"    if (y {sign} {real.literal(limit)}) y = {real.literal(limit)};\n"
        for sign, limit in (("<", model.floor), (">", model.ceiling))
        if limit is not None
    )
    return f"""\
{c.comment(description.comment(model, name))}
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
{text.wrapped(description.lagged(model, "state->past"), 8)}
    }};
    {kind} y = {name}_units(x);

    for (int k = 0; k < {len(model.linear)}; k++) y += linear[k] * x[k];
{limits}\
    {name}_record(state, u, y);
    return y;
}}
"""
