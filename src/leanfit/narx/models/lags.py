"""Which past values a model reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats, Ints

MAX_LAG = 10_000
MAX_TERMS = 200


@dataclass(frozen=True)
class Lags:
    """The ascending lags of each signal. The outputs come first, and the inputs follow."""

    by_signal: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, by_signal: Iterable[Iterable[int]]) -> "Lags":
        return cls(tuple(tuple(sorted(map(int, lags))) for lags in by_signal))

    @cached_property
    def terms(self) -> list[tuple[int, int]]:
        """Each lagged value as (signal, lag), in the order of a model's coefficients."""
        return [(signal, lag) for signal, lags in enumerate(self.by_signal) for lag in lags]

    @cached_property
    def array(self) -> Ints:
        """`terms`, for the kernels."""
        return np.array(self.terms, dtype=np.int64)

    @cached_property
    def memory(self) -> int:
        """The longest lag."""
        return max(lag for _, lag in self.terms)

    def named(self, names: Sequence[str]) -> list[str]:
        """Return each term as it is written, given the signals' names."""
        return [f"{names[signal]}[t{-lag or ''}]" for signal, lag in self.terms]

    def with_signal(self, signal: int, lags: Iterable[int]) -> "Lags":
        """Return these lags with those of one signal replaced."""
        return Lags.of([*self.by_signal[:signal], lags, *self.by_signal[signal + 1 :]])

    def with_terms(self, terms: Iterable[tuple[int, int]]) -> "Lags":
        """Return lags for the same signals that hold just these terms."""
        kept = set(terms)
        signals = range(len(self.by_signal))
        return Lags.of([lag for own, lag in kept if own == signal] for signal in signals)

    def design(self, signals: Floats, start: int) -> Floats:
        """Return ones and the lagged values from the sample `start` on, as (1 + terms, rows)."""
        stop = signals.shape[1]
        design = np.empty((1 + len(self.terms), stop - start))
        design[0] = 1.0
        for row, (signal, lag) in zip(design[1:], self.terms, strict=True):
            row[:] = signals[signal, start - lag : stop - lag]
        return design


def parse(name: str, value: Any, least: int) -> tuple[int, ...]:
    """Return the lags that a count or a list stands for. No lag may be below `least`."""
    if not _is_list(value):
        return tuple(range(1, validation.whole_number(name, value, 0, MAX_TERMS) + 1))
    lags = [validation.whole_number(f"Each lag in {name}", lag, least, MAX_LAG) for lag in value]
    return tuple(sorted(set(lags)))


def given(input_lags: Any, output_lags: Any, inputs: int) -> list[tuple[int, ...] | None]:
    """Return each signal's lags as the user set them, or None where they are to be chosen."""
    nested = _is_list(input_lags) and any(item is None or _is_list(item) for item in input_lags)
    by_input = list(input_lags) if nested else [input_lags] * inputs
    if len(by_input) != inputs:
        raise ValueError(
            f"input_lags has lags for {len(by_input)} inputs, but u has {inputs}. Give one list "
            "for all inputs, or one for each."
        )
    fixed = [None if output_lags is None else parse("output_lags", output_lags, 1)]
    fixed += [None if lags is None else parse("input_lags", lags, 0) for lags in by_input]
    if all(lags == () for lags in fixed[1:]):
        raise ValueError("input_lags leaves the model no input. For u[t] alone, give the list [0].")
    if (terms := sum(len(lags or ()) for lags in fixed)) > MAX_TERMS:
        raise ValueError(f"The lags come to {terms} terms, over the limit of {MAX_TERMS}.")
    return fixed


def _is_list(value: Any) -> bool:
    return np.ndim(value) > 0 if isinstance(value, np.ndarray) else isinstance(value, Sequence)
