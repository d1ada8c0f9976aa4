"""A fitted model with hidden states: plain immutable data."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats, Ints, keep
from leanfit.core.inputs import one_name_each
from leanfit.narx.models import recordings
from leanfit.narx.models.base import Dynamic, ascending, numbered
from leanfit.narx.models.lags import Lags

if TYPE_CHECKING:
    from leanfit.narx.models.statespace_kernels import System

START_VALUES = 10
"""The least `memory`: enough to average out some noise, and few enough for any record."""


@dataclass(frozen=True, eq=False, repr=False)
class StateSpaceModel(Dynamic):
    """A linear state-space model, plus sigmoid units on a few combinations of states and inputs.

    Let v hold the states x[t], and then each input less its origin, at each of its lags. Then
    ``[x[t+1], y[t]] = linear · v + bias + effects · w``. Each entry of w is a channel: the sum of
    its units ``weight · tanh(scale · z + shift)``, where z is its row of `directions` times v.

    Attributes
    ----------
    linear : ndarray of shape (states + outputs, terms)
        The matrices [[A, B], [C, D]]. In training, the states had mean 0 and covariance I.
    bias : ndarray of shape (states + outputs,)
    input_lags : tuple of tuple of int
        The lags of each input; none for an input that the model ignores.
    origins : ndarray of shape (inputs,)
    directions : ndarray of shape (channels, terms)
    effects : ndarray of shape (states + outputs, channels)
    units : ndarray of shape (size, 3)
        Each unit's weight, scale and shift.
    channels : ndarray of shape (size,)
        Each unit's channel.
    variances : ndarray of shape (states + outputs,)
        The noise that the Kalman filter assumes, when it estimates states from measured outputs.
    limits : tuple or None
        A pair (floor, ceiling) for each output, with None where it does not saturate.
    u_names, y_names : tuple of str or None
        The names of the inputs and the outputs. A data frame with other columns is refused.

    Examples
    --------
    >>> wiener = StateSpaceModel(
    ...     linear=[[0.5, 1], [0, 0]], bias=[0, 0], input_lags=((0,),), origins=[0],
    ...     directions=[[1, 0]], effects=[[0], [1]], units=[[1, 1, 0]], channels=[0],
    ...     variances=[0, 1e-4],
    ... )
    >>> wiener.terms
    ['x[t]', 'u[t]']
    >>> wiener.simulate([1, 1, 1, 1], y_start=[0]).round(3)
    array([0.   , 0.762, 0.905, 0.941])
    """

    linear: Floats
    bias: Floats
    input_lags: tuple[tuple[int, ...], ...]
    origins: Floats
    directions: Floats
    effects: Floats
    units: Floats
    channels: Ints
    variances: Floats
    limits: tuple[tuple[float | None, float | None], ...] | None = None
    u_names: tuple[str, ...] | None = None
    y_names: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        by_input = tuple(ascending("input_lags", lags, 0) for lags in self.input_lags)
        object.__setattr__(self, "input_lags", by_input)
        if np.ndim(self.linear) != 2 or not any(by_input):
            raise ValueError("linear must be a matrix, and input_lags must hold a lag.")
        (rows, terms), count = np.shape(self.linear), len(self.directions)
        if not 0 < self.states < rows:
            raise ValueError("linear needs a row per state and output, and a column per term.")
        shapes = {"linear": (rows, terms), "bias": (rows,), "origins": (self.inputs,)}
        shapes |= {"directions": (count, terms), "effects": (rows, count), "variances": (rows,)}
        for name, shape in (shapes | {"units": (self.size, 3), "channels": (self.size,)}).items():
            array = validation.numbers(name, getattr(self, name))
            if (array.shape != shape and (array.size or all(shape))) or not np.isfinite(
                array
            ).all():
                raise ValueError(f"{name} must hold finite numbers, in the shape {shape}.")
            keep(self, name, np.ascontiguousarray(array.reshape(shape)))
        if set(self.channels) != set(range(count)):
            raise ValueError("channels must number the rows of directions from 0, and use each.")
        keep(self, "channels", self.channels.astype(np.int64))
        self._check_outputs_fields()

    @property
    def size(self) -> int:
        """The number of units. A model of size 0 is linear."""
        return len(self.units)

    @property
    def states(self) -> int:
        """The number of hidden states."""
        return len(self.linear[0]) - len(self.lags.terms)

    @property
    def output_lags(self) -> tuple[int, ...]:
        """None: the states take their place."""
        return ()

    @property
    def lags(self) -> Lags:
        """The lags of the inputs."""
        return Lags(self.input_lags)

    @property
    def memory(self) -> int:
        """The number of start values that determine the states well."""
        return max(self.lags.memory + -(-self.states // self.outputs), START_VALUES)

    @property
    def output_names(self) -> list[str]:
        """The outputs' names: those given, or else y, or y1, y2 and so on."""
        return list(self.y_names or numbered("y", len(self.linear) - self.states))

    @property
    def terms(self) -> list[str]:
        """The name of each entry of v."""
        return [f"{name}[t]" for name in numbered("x", self.states)] + self.lags.named(
            self.input_names
        )

    @property
    def bounds(self) -> Floats:
        """A row (floor, ceiling) for each output, infinite where there is none."""
        limits = np.array(self.limits or [(None, None)] * self.outputs, dtype=float)
        return np.where(np.isnan(limits), [-np.inf, np.inf], limits)

    def simulate(self, u: Any, y_start: Any) -> Floats:
        """Run the model freely, from the states that a Kalman filter reads out of `y_start`.

        Parameters
        ----------
        u : array_like of shape (samples,) or (samples, inputs)
        y_start : array_like of shape (values,) or (values, outputs)
            The measured outputs at the first samples of `u`. Give `memory` values or more. Fewer
            are accepted, down to the inputs' longest lag, but leave the first states uncertain.

        Returns
        -------
        ndarray of shape (samples,), or (samples, outputs) if there are several
            `y_start`, followed by the simulated outputs.
        """
        from leanfit.narx.models.statespace_kernels import simulate  # loading needs no numba

        table, start = self._run_arguments(u, y_start, self.lags.memory)
        regressors, y = self._observed(table, start), np.empty((len(table), self.outputs))
        y[: len(start)], first = start, regressors[None, len(start), : self.states].copy()
        simulate(self.system(), np.arange(len(y)) - len(start), first, regressors, y)
        return y[:, 0] if self.outputs == 1 else y

    def predict(self, u: Any, y: Any, steps: int = 1) -> Floats:
        """Predict the outputs from the inputs and the outputs measured `steps` or more earlier.

        Returns
        -------
        ndarray of shape (samples,), or (samples, outputs) if there are several
            The first `memory` values are the measured ones, and the predictions just after them
            start from those.
        """
        table, measured = self._prediction_arguments(u, y, steps, memory := self.memory)
        if steps >= len(table) - memory:
            return self.simulate(table, measured[:memory])
        v = self._observed(table, measured)[memory:-1, : self.linear.shape[1]]
        for _ in range(steps - 1):  # each pass bases every state on one measurement fewer
            v[1:, : self.states] = self._advance(v[:-1])[:, : self.states]
        y = np.vstack([measured[:memory], self._advance(v)[:, self.states :].clip(*self.bounds.T)])
        return y[:, 0] if self.outputs == 1 else y

    def __repr__(self) -> str:
        inputs = ", ".join(self.terms[self.states :])
        return f"<StateSpaceModel of {self.states} states and {self.size} units on {inputs}>"

    def _advance(self, v: Floats) -> Floats:
        """Return the next states and the unclipped outputs, for each row of `v`."""
        weights, scales, shifts = self.units.T
        values = weights * np.tanh(scales * (v @ self.directions[self.channels].T) + shifts)
        return v @ self.linear.T + self.bias + values @ self.effects[:, self.channels].T

    def _observed(self, u: Floats, y: Floats) -> Floats:
        """Return the kernels' regressors, with the states filled in up to the sample after `y`."""
        from leanfit.narx.models.statespace_kernels import observe, regressors_for

        padded, first = np.vstack([u - self.origins, np.zeros(self.inputs)]), self.lags.memory
        regressors = regressors_for(self.lags, padded.T, self.states, len(self.directions))
        observe(self.system(), self.variances.copy(), y[first:].copy(), regressors[first:])
        return regressors

    def system(self) -> "System":
        """Return the numbers as the compiled kernels take them."""
        from leanfit.narx.models.statespace_kernels import System

        matrix = np.column_stack([self.linear, self.bias, self.effects])
        parts: Any = matrix, self.directions, self.units, self.channels, self.bounds
        return System(*(part.copy() for part in parts))  # read-only arrays would compile again

    def _check_outputs(self, y: Any, columns: int, name: str) -> None:
        if self.outputs > 1:
            recordings.check_columns(y, self.y_names, name, "outputs")
        super()._check_outputs(y, columns, name)

    def _check_outputs_fields(self) -> None:
        outputs = len(self.linear) - self.states
        if self.y_names is not None and [type(name) for name in self.y_names] != [str] * outputs:
            raise ValueError("y_names must hold one name per output.")
        object.__setattr__(self, "y_names", self.y_names and tuple(self.y_names))
        object.__setattr__(self, "u_names", one_name_each("u_names", self.u_names, self.inputs))
        if self.limits is not None:
            object.__setattr__(self, "limits", tuple(map(tuple, self.limits)))
        if self.bounds.shape != (outputs, 2) or (np.diff(self.bounds) <= 0).any():
            raise ValueError("limits must hold a floor below a ceiling for each output.")
        if (self.variances < 0).any() or not self.variances[self.states :].all():
            raise ValueError("variances must be zero or more, and the outputs' above zero.")
