"""A dynamic model in words and as a table, for exports and reports."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.io.exporters import text
from leanfit.kinds.network.description import table as network_table
from leanfit.narx.models import DynamicModel, Model, StateSpaceModel
from leanfit.rbf.model import Network

SETTLING = 200
"""The samples for which an export's filter runs, to find hidden states at rest."""


def summary(model: Model) -> list[str]:
    """Return the lines in which the command describes a model."""
    units = f" and {_counted(model.size, 'unit')}" if model.size else " alone"
    names, lags = model.input_names, list(model.input_lags)
    if isinstance(model, DynamicModel):
        lines = [f"A linear part{units}, on these lags:"]
        names, lags = model.output_names + names, [model.output_lags, *lags]
    else:
        lines = [
            f"A linear part{units}, on {_counted(model.states, 'hidden state')} and these lags:"
        ]
    for name, own in zip(names, lags, strict=True):
        lines.append(f"  {name:{max(map(len, names))}}  {', '.join(map(str, own)) or 'none'}")
    for name, bounds in zip(model.output_names, model.bounds, strict=True):
        for word, limit in zip(("below", "above"), bounds, strict=True):
            if np.isfinite(limit):
                lines.append(f"{name} saturates: it never goes {word} {limit:.6g}.")
    return lines


def comment(model: Model, name: str) -> list[str]:
    """Return the lines of the comment above the exported functions."""
    signals = [("input", variables("u", model.inputs), model.input_names)]
    if model.outputs > 1:
        signals.append(("output", variables("y", model.outputs), model.output_names))
    title = text.inert(", ".join(model.output_names))
    return [
        f"{title}: a dynamic model of {model.size} units, from leanfit.",
        "",
        *(
            f"  {variable} is the {role} {text.inert(column)}"
            for role, called, columns in signals
            for variable, column in zip(called, columns, strict=True)
        ),
        "",
        f"1. Call {name}_start once.",
        f"2. To start from measurements, give {name}_record the latest {model.memory} in order.",
        f"3. Call {name}_step once a sample, at the rate of the data that it was fitted to.",
    ]


def table(model: Model) -> list[list[Any]]:
    """Return headings, and then rows that hold every number of the model."""
    return _lagged_table(model) if isinstance(model, DynamicModel) else _state_space_table(model)


def _state_space_table(model: StateSpaceModel) -> list[list[Any]]:
    """Return a row for each number, with its field and its place in that."""
    rows = [
        name.replace("[t]", "[t+1]") for name in model.terms[: model.states]
    ] + model.output_names
    channels = [f"w{channel + 1}" for channel in range(len(model.directions))]
    units = [f"unit {j + 1}, in {channels[channel]}" for j, channel in enumerate(model.channels)]
    fields = [
        ("linear", rows, model.terms, model.linear),
        ("bias", rows, [""], model.bias),
        ("origins", model.input_names, [""], model.origins),
        ("directions", channels, model.terms, model.directions),
        ("effects", rows, channels, model.effects),
        ("units", units, ["weight", "scale", "shift"], model.units),
        ("variances", rows, [""], model.variances),
        ("limits", model.output_names, ["floor", "ceiling"], model.bounds),
    ]
    cells: Iterator[list[Any]] = (
        [field, *place, value]
        for field, down, across, values in fields
        for place, value in zip(product(down, across), values.ravel().tolist(), strict=True)
    )
    return [["field", "row", "column", "value"], *(row for row in cells if np.isfinite(row[-1]))]


def _lagged_table(model: DynamicModel) -> list[list[Any]]:
    """Return the network's table, with a row for each linear coefficient and each limit."""
    headings, bias, *units = network_table(named_network(model))
    numbers = [*zip(model.terms, model.linear.tolist(), strict=True)]
    numbers += [("floor", model.floor), ("ceiling", model.ceiling)]
    single = [[name, value, *bias[2:]] for name, value in numbers if value is not None]
    return [["term", *headings[1:]], bias, *single, *units]


def named_network(model: DynamicModel) -> Network:
    """Return the bias and the units, with the lagged values as their inputs' names."""
    return replace(model.network, x_names=tuple(model.terms), y_name="All but the linear part")


def by_unit(model: StateSpaceModel) -> tuple[Floats, Floats]:
    """Return the directions and the effects, each with a row per unit."""
    return model.directions[model.channels], model.effects.T[model.channels]


def variables(letter: str, count: int) -> list[str]:
    """Return what exported code calls each of this many inputs or outputs."""
    return [letter] if count == 1 else [f"{letter}[{i}]" for i in range(count)]


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def lagged(model: DynamicModel, past: str) -> list[str]:
    """Return an expression for each lagged value."""
    return [
        f"{past}[{signal}][{lag - 1}]" if lag else variables("u", model.inputs)[signal - 1]
        for signal, lag in model.lags.terms
    ]
