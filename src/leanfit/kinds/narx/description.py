"""A dynamic model in words and as a table, for exports and reports."""

from dataclasses import replace
from typing import Any

from leanfit.io.exporters import text
from leanfit.kinds.network.description import table as network_table
from leanfit.narx.model import DynamicModel
from leanfit.rbf.model import Network


def comment(model: DynamicModel, name: str) -> list[str]:
    """Return the lines of the comment above the exported functions."""
    inputs = zip(input_variables(model), map(text.inert, model.input_names), strict=True)
    return [
        f"{text.inert(model.y_name or 'y')}: a dynamic model of {model.size} units, from leanfit.",
        "",
        *(f"  {variable} is the input {column}" for variable, column in inputs),
        "",
        f"1. Call {name}_start once.",
        f"2. To start from measurements, give {name}_record the latest {model.memory} in order.",
        f"3. Call {name}_step once a sample, at the rate of the data that it was fitted to.",
    ]


def table(model: DynamicModel) -> list[list[Any]]:
    """Return the network's table, with a row for each linear coefficient and each limit."""
    headings, bias, *units = network_table(named_network(model))
    numbers = [*zip(model.terms, model.linear.tolist(), strict=True)]
    numbers += [("floor", model.floor), ("ceiling", model.ceiling)]
    single = [[name, value, *bias[2:]] for name, value in numbers if value is not None]
    return [["term", *headings[1:]], bias, *single, *units]


def named_network(model: DynamicModel) -> Network:
    """Return the bias and the units, with the lagged values as their inputs' names."""
    return replace(model.network, x_names=tuple(model.terms), y_name="All but the linear part")


def input_variables(model: DynamicModel) -> list[str]:
    """Return what exported code calls each input."""
    return ["u"] if model.inputs == 1 else [f"u[{i}]" for i in range(model.inputs)]


def lagged(model: DynamicModel, past: str) -> list[str]:
    """Return an expression for each lagged value."""
    return [
        f"{past}[{signal}][{lag - 1}]" if lag else input_variables(model)[signal - 1]
        for signal, lag in model.lags.terms
    ]
