"""What both forms of dynamic model share: their names, and the checks on their arguments."""

from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.core.inputs import check_names
from leanfit.narx.models import recordings
from leanfit.narx.models.lags import parse


class Dynamic:
    """The base of `DynamicModel` and `StateSpaceModel`."""

    input_lags: tuple[tuple[int, ...], ...]
    u_names: tuple[str, ...] | None

    @property
    def inputs(self) -> int:
        """The number of inputs."""
        return len(self.input_lags)

    @property
    def input_names(self) -> list[str]:
        """The inputs' names: those given, or else u, or u1, u2 and so on."""
        return list(self.u_names or numbered("u", self.inputs))

    @property
    def output_names(self) -> list[str]:
        """The outputs' names: those given, or else y, or y1, y2 and so on."""
        raise NotImplementedError

    @property
    def outputs(self) -> int:
        """The number of outputs."""
        return len(self.output_names)

    def _run_arguments(self, u: Any, y_start: Any, least: int) -> tuple[Floats, Floats]:
        """Return a free run's inputs and its `least` or more start values, a row per sample."""
        table = recordings.table(u, "u")
        self._check_inputs(u, table.shape[1])
        single = np.ndim(y_start) == (self.outputs > 1)  # one sample, given bare
        start = recordings.table([y_start] if single else y_start, "y_start")
        self._check_outputs(y_start, start.shape[1], "y_start")
        if len(start) < least:
            raise ValueError(
                f"Too few start values: y_start has {len(start)}, but the model looks "
                f"{least} samples back. Give at least the first {least} outputs."
            )
        if len(start) > len(table):
            raise ValueError(
                f"y_start has {len(start)} values, but u has only {len(table)} samples. u must "
                "begin at the same sample as y_start."
            )
        return table, start

    def _prediction_arguments(
        self, u: Any, y: Any, steps: int, memory: int
    ) -> tuple[Floats, Floats]:
        """Return a prediction's inputs and measured outputs, a row per sample."""
        validation.whole_number("steps", steps, 1)
        table, measured = recordings.one(u, y)
        self._check_inputs(u, table.shape[1])
        self._check_outputs(y, measured.shape[1], "y")
        if len(table) <= memory:
            raise ValueError(
                f"Too few samples: there are {len(table)}, but the model looks {memory} back. "
                f"Give at least {memory + 1}."
            )
        return table, measured

    def _check_inputs(self, u: Any, columns: int) -> None:
        check_names(u, self.u_names, "u")
        if columns != self.inputs:
            raise ValueError(
                f"u must have shape (samples, {self.inputs}), a column per input of the model, "
                f"but has shape {np.shape(u)}."
            )

    def _check_outputs(self, y: Any, columns: int, name: str) -> None:
        if columns != self.outputs:
            raise ValueError(
                f"{name} must have shape (samples, {self.outputs}), a column per output of the "
                f"model, but has shape {np.shape(y)}."
            )


def numbered(letter: str, count: int) -> list[str]:
    """Return the letter alone for one signal, and else the letter with each number from 1."""
    return [letter] if count == 1 else [f"{letter}{i + 1}" for i in range(count)]


def ascending(name: str, lags: Any, least: int) -> tuple[int, ...]:
    """Return a model's lags for one signal, which must be in order."""
    parsed = parse(name, lags, least)
    if np.ndim(lags) and parsed != tuple(lags):
        raise ValueError(f"{name} must be ascending, with no lag repeated.")
    return parsed
