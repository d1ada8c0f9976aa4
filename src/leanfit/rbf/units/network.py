"""A network in standard units, with its prior.

Weights, scales and shifts have Gaussian priors around zero, the last two with a variance per input.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leanfit.compiled.jit import large_kernel
from leanfit.core.arrays import Bools, Floats
from leanfit.rbf.units import kernels
from leanfit.rbf.units.kernels import StandardRows

LEAST_NOISE = 1e-13

_SHIFT_VARIANCE = 4.0  # over all inputs, what lets a wide unit sit off centre and act as a slope
_LINEAR_PENALTY = 1e-9
_FEW_INPUTS = 16


@dataclass(frozen=True)
class StandardNetwork:
    """A network in standard units, with the state of its refinement."""

    linear: Floats
    """The coefficients of `StandardRows.linear`."""
    units: Floats
    """A row ``[weight, scales..., shifts...]`` per unit."""
    scale_variances: Floats
    """The prior variance of the scales along each input; 0 for one that is inactive."""
    weight_variance: float = 1.0
    noise: float = 1.0
    """The estimated variance of a row of weight 1."""
    damping: float = 1e-2
    rss: float = np.inf
    freedom: float = 0.0
    """The effective number of parameters."""
    max_noise: float = np.inf
    """What `noise` is known not to exceed."""
    refused: bool = False
    """Whether it overshoots between the rows, and so may be a parent but not a result."""

    @property
    def size(self) -> int:
        return len(self.units)

    @property
    def parameters(self) -> Floats:
        """The flat vector that the kernels take."""
        return np.concatenate([self.linear, self.units.ravel()])

    @property
    def prior(self) -> Floats:
        """The variances as the kernels take them: the weights', and then the scales'."""
        return np.concatenate([[self.weight_variance], self.scale_variances])

    def with_parameters(self, parameters: Floats, **changes: Any) -> "StandardNetwork":
        """Return the fit as an optimiser has left it."""
        linear, units = parameters[: len(self.linear)], parameters[len(self.linear) :]
        return replace(self, linear=linear, units=units.reshape(self.units.shape), **changes)

    @property
    def active(self) -> Bools:
        """Which inputs the units use."""
        return self.scale_variances > 0

    @property
    def used(self) -> int:
        """How many they are."""
        return int(np.count_nonzero(self.scale_variances))

    @property
    def active_part(self) -> "StandardNetwork":
        """The same network as a function of its active inputs only."""
        if self.used == len(self.scale_variances):
            return self
        units = self.units.compress(_columns(active := self.active), axis=1)
        return replace(self, units=units, scale_variances=self.scale_variances[active])

    def with_active_part(self, part: "StandardNetwork") -> "StandardNetwork":
        """Undo `active_part`, after `part` has changed."""
        if part.units.shape == self.units.shape:
            return part
        units, variances = np.zeros(self.units.shape), np.zeros(len(active := self.active))
        units[:, _columns(active)], variances[active] = part.units, part.scale_variances
        return replace(part, units=units, scale_variances=variances)

    def penalties(self, noise: float) -> Floats:
        """Return the ridge on each parameter, against this variance of the noise."""
        out = np.empty(len(self.linear) + self.units.size)
        fill_penalties(self.prior, len(self.linear), noise, out)
        return out

    def predict(self, x: Floats, linear: Floats) -> Floats:
        """Return the values at rows laid out as in `StandardRows`."""
        values = self.linear @ linear
        _add_units(x, self.units, self.units[:, 0].copy(), values[None])
        return values

    def residuals(self, rows: StandardRows) -> Floats:
        return rows.y - self.predict(rows.x, rows.linear)

    def measured(self, rows: StandardRows) -> "StandardNetwork":
        """Return the same network with its RSS on these rows."""
        return replace(self, rss=float(rows.weights @ self.residuals(rows) ** 2))


@large_kernel
def fill_penalties(prior: Floats, terms: int, noise: float, out: Floats) -> None:
    """Set `out` to the ridge on each parameter. An inactive input counts as having variance 1."""
    inputs, used = len(prior) - 1, 0
    for k in range(inputs):
        used += prior[1 + k] > 0
    for p in range(terms):
        out[p] = _LINEAR_PENALTY
    for at in range(terms, len(out), 2 * inputs + 1):
        out[at] = noise / prior[0]
        for k in range(1, 1 + inputs):
            variance = prior[k] if prior[k] > 0 else 1.0
            out[at + k] = noise / variance
            out[at + inputs + k] = noise / (variance + _SHIFT_VARIANCE / max(used, 1))


def linear_network(rows: StandardRows) -> StandardNetwork:
    """Return the network with no units: the least-squares fit of the linear part."""
    roots = np.sqrt(rows.weights)
    linear, _, rank, _ = np.linalg.lstsq((rows.linear * roots).T, rows.y * roots, rcond=1e-10)
    rss = float(rows.weights @ (rows.y - linear @ rows.linear) ** 2)
    inputs = len(rows.x)
    units, noise = np.empty((0, 2 * inputs + 1)), max(rss / len(rows.y), LEAST_NOISE)
    return StandardNetwork(
        linear.astype(float), units, np.zeros(inputs), noise=noise, rss=rss, freedom=float(rank)
    )


def activations(x: Floats, units: Floats) -> Floats:
    """Return the units' activations, as (size, rows)."""
    out = np.zeros((len(units), x.shape[1]))
    _add_units(x, units, np.ones(len(units)), out)
    return out


def seen_part(x: Floats, units: Floats) -> tuple[Floats, Floats]:
    """Return contiguous inputs and units. Of many inputs, those that no unit uses are left out."""
    if len(x) > _FEW_INPUTS:
        seen: Any = units[:, 1:].reshape(-1, len(x)).any(axis=0)
        x, units = x[seen], units[:, _columns(seen)]
    return np.ascontiguousarray(x), np.ascontiguousarray(units)


def _columns(inputs: Bools) -> Bools:
    """Return which of a unit's parameters remain, if these inputs do."""
    return np.concatenate([[True], inputs, inputs])


def _add_units(x: Floats, units: Floats, weights: Floats, out: Floats) -> None:
    kernels.add_units(*seen_part(x, units), weights, out)
