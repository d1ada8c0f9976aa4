"""A dynamic model in Python, as a step function with its state."""

from leanfit.io.exporters import text
from leanfit.kinds.narx import description, statespace_python
from leanfit.kinds.network.exporters.python import export as export_network
from leanfit.narx.models import DynamicModel, Model


def export(model: Model, *, name: str = "narx") -> str:
    """Return a file that defines `name`_start, `name`_record and `name`_step."""
    text.check_name(name, (), "Python")
    if isinstance(model, DynamicModel):
        return _lagged(model, name)
    return statespace_python.source(model, name)


def _lagged(model: DynamicModel, name: str) -> str:
    now = f"({', '.join(['y', *description.variables('u', model.inputs)])})"
    limits = "".join(
        f"    y = {function}(y, {limit!r})\n"
        for function, limit in zip(("max", "min"), model.limits, strict=True)
        if abs(limit) < float("inf")
    )
    docstring = "\n".join(description.comment(model, name))
    return f'''\
"""{docstring}
"""

{export_network(description.named_network(model), name=f"{name}_units")}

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
{text.wrapped(description.lagged(model, "state"), 8)}
    )
    y = {name}_units(x) + sum(coefficient * value for coefficient, value in zip(linear, x))
{limits}\
    {name}_record(state, u, y)
    return y
'''
