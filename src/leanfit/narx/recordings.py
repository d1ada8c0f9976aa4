"""Users' recordings as arrays, with errors that name the one at fault."""

from typing import Any

import numpy as np

from leanfit.core import inputs, validation
from leanfit.core.arrays import Floats


def several(y: Any) -> bool:
    """Say whether `y` is a list of recordings, as opposed to one recording's values."""
    return isinstance(y, list | tuple) and any(np.ndim(item) and np.size(item) > 1 for item in y)


def read(u: Any, y: Any) -> list[Floats]:
    """Return each recording as (1 + inputs, samples): the output, then the inputs."""
    if not several(y):
        return [signals(u, y)]
    if not isinstance(u, list | tuple) or len(u) != len(y):
        raise ValueError(f"y is a list of {len(y)} recordings, so u must be a list of as many.")
    recordings = [signals(*pair, f"[{i}]") for i, pair in enumerate(zip(u, y, strict=True))]
    for i, recording in enumerate(recordings):
        if len(recording) != len(recordings[0]):
            raise ValueError(
                f"u[{i}] has {len(recording) - 1} inputs, but u[0] has {len(recordings[0]) - 1}. "
                "Every recording needs the same ones."
            )
        inputs.check_names(u[i], inputs.names_of(u[0]), f"u[{i}]")
    return recordings


def signals(u: Any, y: Any, suffix: str = "") -> Floats:
    """Return one recording as (1 + inputs, samples)."""
    table, output = input_table(u, f"u{suffix}"), validation.finite_column(f"y{suffix}", y)
    if len(table) != len(output):
        raise ValueError(
            f"u{suffix} has {len(table)} samples, but y{suffix} has {len(output)}. Their lengths "
            "must be equal."
        )
    return np.ascontiguousarray(np.vstack([output, table.T]))


def input_table(u: Any, name: str = "u") -> Floats:
    """Return the inputs as finite floats of shape (samples, inputs)."""
    table = inputs.table(u, name)
    if table.ndim == 1:
        return validation.finite_column(name, table)[:, None]
    if table.ndim != 2 or not table.shape[1]:
        raise ValueError(
            f"{name} must have shape (samples,) or (samples, inputs), but has shape {table.shape}."
        )
    return inputs.finite_table(u, name)


def names(u: Any, y: Any) -> tuple[tuple[str, ...] | None, str | None]:
    """Return the names that data frames or series give to the inputs and to the output."""
    if several(y):
        u, y = u[0], y[0]
    return inputs.column_names(u), validation.name_of(y)
