"""A fitted model on lagged values: plain immutable data."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats, Ints, keep
from leanfit.core.inputs import one_name_each
from leanfit.narx.models.base import Dynamic, ascending
from leanfit.narx.models.lags import Lags
from leanfit.rbf.model import IGNORED, Network


@dataclass(frozen=True, eq=False, repr=False)
class DynamicModel(Dynamic):
    """A linear part plus Gaussian units, on past outputs and inputs.

    Its output is ``y[t] = linear · x + network(x)``, where x holds the output at each of its
    lags and then each input at each of its own. Everything is in the data's own units.

    Attributes
    ----------
    network : Network
        The bias and the units. Its `domain` is the training range of each entry of x.
    linear : ndarray
        A coefficient for each entry of x.
    output_lags : tuple of int
    input_lags : tuple of tuple of int
        The lags of each input; none for an input that the model ignores.
    floor, ceiling : float or None
        Where the output saturates, if it does.
    u_names : tuple of str or None
        The names of the inputs. A data frame with other columns is refused.
    y_name : str or None
        The name of the output.

    Examples
    --------
    >>> from leanfit import Network
    >>> no_units = Network([], [], [], bias=0, domain=[[0, 0], [2, 1]])
    >>> lag = DynamicModel(no_units, linear=[0.5, 1], output_lags=(1,), input_lags=((1,),))
    >>> lag.terms
    ['y[t-1]', 'u[t-1]']
    >>> lag.simulate([1, 1, 1, 1], y_start=[0])
    array([0.  , 1.  , 1.5 , 1.75])
    """

    network: Network
    linear: Floats
    output_lags: tuple[int, ...]
    input_lags: tuple[tuple[int, ...], ...]
    floor: float | None = None
    ceiling: float | None = None
    u_names: tuple[str, ...] | None = None
    y_name: str | None = None

    def __post_init__(self) -> None:
        keep(self, "linear", validation.finite_column("linear", self.linear))
        object.__setattr__(self, "output_lags", ascending("output_lags", self.output_lags, 1))
        by_input = tuple(ascending("input_lags", lags, 0) for lags in self.input_lags)
        object.__setattr__(self, "input_lags", by_input)
        if not (by_input and len(self.lags.terms) == len(self.linear) == self.network.inputs):
            raise ValueError("linear and the network must each have one entry per lag.")
        if not self.limits[0] < self.limits[1]:
            raise ValueError("floor must be below ceiling.")
        object.__setattr__(self, "u_names", one_name_each("u_names", self.u_names, self.inputs))

    @property
    def size(self) -> int:
        """The number of Gaussian units. A model of size 0 is linear."""
        return self.network.size

    @property
    def lags(self) -> Lags:
        """The lags of the output and of the inputs together."""
        return Lags((self.output_lags, *self.input_lags))

    @property
    def memory(self) -> int:
        """The longest lag, which is the number of start values that a simulation needs."""
        return self.lags.memory

    @property
    def limits(self) -> tuple[float, float]:
        """The floor and the ceiling, infinite where there is none."""
        return (
            -np.inf if self.floor is None else float(self.floor),
            np.inf if self.ceiling is None else float(self.ceiling),
        )

    @property
    def bounds(self) -> Floats:
        """`limits`, as an array with a row for the one output."""
        return np.array([self.limits])

    @property
    def output_names(self) -> list[str]:
        """The output's name, or else y, in a list."""
        return [self.y_name or "y"]

    @property
    def terms(self) -> list[str]:
        """The name of each entry of x."""
        return self.lags.named(self.output_names + self.input_names)

    def simulate(self, u: Any, y_start: Any) -> Floats:
        """Run the model freely: it is fed its own outputs, never measured ones.

        Parameters
        ----------
        u : array_like of shape (samples,) or (samples, inputs)
        y_start : array_like
            The measured output at the first samples of `u`: at least `memory` values.

        Returns
        -------
        ndarray of shape (samples,)
            `y_start`, followed by the simulated output.
        """
        from leanfit.narx.models import lagged_kernels as kernels  # loading needs no numba

        table, start = self._run_arguments(u, y_start, self.memory)
        signals = np.empty((1 + self.inputs, len(table)))
        signals[0, : len(start)], signals[1:] = start[:, 0], table.T
        free = np.arange(len(table)) >= len(start)
        seen, parameters = self._parameters()
        plant = kernels.LagLayout(self.lags.array, seen, len(self.output_lags), *self.limits)
        kernels.simulate(plant, parameters, signals, free)
        return signals[0].copy()

    def predict(self, u: Any, y: Any, steps: int = 1) -> Floats:
        """Predict each output from the inputs and the outputs measured `steps` or more earlier.

        Returns
        -------
        ndarray of shape (samples,)
            The first `memory` values are the measured ones, and the predictions just after them
            start from those.
        """
        table, output = self._prediction_arguments(u, y, steps, memory := self.memory)
        signals, measured, count = np.vstack([output.T, table.T]), output[:, 0], len(table)
        if steps >= count - memory:
            return self.simulate(u, measured[:memory])
        x = self.lags.design(signals, memory)[1:]
        depth = max(self.output_lags, default=1)
        earlier = deque([measured] * depth, depth)  # [k]: the prediction of k + 1 fewer steps
        for _ in range(steps):
            for row, lag in enumerate(self.output_lags):
                x[row] = earlier[lag - 1][memory - lag : count - lag]
            values = np.clip(self.linear @ x + self.network(x.T), *self.limits)
            earlier.appendleft(np.concatenate([measured[:memory], values]))
        return earlier[0]

    def __repr__(self) -> str:
        return f"<DynamicModel of {self.size} units on {', '.join(self.terms)}>"

    def _parameters(self) -> tuple[Ints, Floats]:
        """Return the terms that the units see, and the parameters as the kernels take them."""
        network = self.network
        seen = np.flatnonzero((network.widths < IGNORED).any(axis=0))
        scales = 1 / network.widths[:, seen]
        units = np.column_stack([network.weights, scales, scales * network.centers[:, seen]])
        return seen, np.concatenate([[network.bias], self.linear, units.ravel()])
