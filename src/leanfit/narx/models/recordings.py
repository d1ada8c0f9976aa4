"""Users' recordings as arrays, with errors that name the one at fault."""

from typing import Any, NamedTuple

import numpy as np

from leanfit.core import inputs, validation
from leanfit.core.arrays import Floats

Names = tuple[str, ...] | None


class Recording(NamedTuple):
    """Evenly spaced samples, with none missing."""

    u: Floats
    """Of shape (samples, inputs)."""
    y: Floats
    """Of shape (samples, outputs)."""


def several(u: Any, y: Any) -> bool:
    """Say whether `y` is a list of recordings, as opposed to one recording's rows.

    Nested plain lists could be either. They are recordings if they are fewer than they are long.
    """
    if not isinstance(y, list | tuple) or not any(np.size(item) > 1 for item in y):
        return False
    lengths = {len(item) if np.ndim(item) else 0 for item in y}
    return len(lengths) > 1 or np.ndim(y[0]) > 1 or len(y) < max(lengths) or _as_long(u, y)


def _as_long(u: Any, y: Any) -> bool:
    """Say whether `u` and `y` are lists of arrays that match in length, as recordings' do."""
    arrays = isinstance(u, list | tuple) and hasattr(y[0], "shape") and len(u) == len(y)
    return arrays and np.shape(u[0])[:1] == np.shape(y[0])


def read(u: Any, y: Any) -> list[Recording]:
    """Return each recording."""
    if not several(u, y):
        return [one(u, y)]
    if not isinstance(u, list | tuple) or len(u) != len(y):
        raise ValueError(f"y is a list of {len(y)} recordings, so u must be a list of as many.")
    recordings = [one(*pair, f"[{i}]") for i, pair in enumerate(zip(u, y, strict=True))]
    for name, noun, given, side in (("u", "inputs", u, 0), ("y", "outputs", y, 1)):
        for i, recording in enumerate(recordings):
            if (count := recording[side].shape[1]) != (first := recordings[0][side].shape[1]):
                raise ValueError(
                    f"{name}[{i}] has {count} {noun}, but {name}[0] has {first}. Every recording "
                    "needs the same ones."
                )
            check_columns(given[i], inputs.names_of(given[0]), f"{name}[{i}]", noun)
    return recordings


def one(u: Any, y: Any, suffix: str = "") -> Recording:
    """Return one recording."""
    recording = Recording(table(u, f"u{suffix}"), table(y, f"y{suffix}"))
    if len(recording.u) != len(recording.y):
        raise ValueError(
            f"u{suffix} has {len(recording.u)} samples, but y{suffix} has {len(recording.y)}. "
            "Their lengths must be equal."
        )
    return recording


def table(values: Any, name: str) -> Floats:
    """Return signals as finite floats, with a row per sample."""
    array = inputs.table(values, name)
    if array.ndim == 1:
        return validation.finite_column(name, array)[:, None]
    if array.ndim != 2 or not array.shape[1]:
        raise ValueError(
            f"{name} must have shape (samples,) or (samples, signals), but has shape {array.shape}."
        )
    return inputs.finite_table(values, name)


def check_columns(values: Any, expected: Names, name: str, noun: str) -> None:
    """Refuse a data frame whose columns are not the `expected` ones, in their order."""
    found = inputs.names_of(values)
    if found and expected and found != expected:
        raise ValueError(
            f"{name} has the columns {list(found)}, but the {noun} are {list(expected)}. "
            "Pass those columns, in that order."
        )


def names(u: Any, y: Any) -> tuple[Names, Names]:
    """Return the names that data frames or series give to the inputs and to the outputs."""
    if several(u, y):
        u, y = u[0], y[0]
    return inputs.column_names(u), inputs.column_names(y)
