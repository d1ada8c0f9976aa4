"""Continuous refinement of all of a network's parameters, under a prior that the data set.

Weights, scales and shifts have Gaussian priors around zero, the last two with a variance per
input. Each round takes one Gauss–Newton matrix, re-estimates those variances and the noise from
it by MacKay's evidence rule, and descends. The variance of an input that explains nothing
collapses, and the input fades out. The same matrix counts the parameters that the data, not the
prior, determine.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from leanfit.arrays import Bools, Floats
from leanfit.jit import kernel
from leanfit.rbf import algebra, kernels
from leanfit.rbf.descent import descend
from leanfit.rbf.kernels import Rows

Map = Callable[..., Iterable[Any]]

_LEAST_NOISE = 1e-13
_WEIGHT_VARIANCE = 6.0  # at most: it keeps units from cancelling each other's huge weights
_SHIFT_VARIANCE = 4.0  # over all inputs, what lets a wide unit sit off centre and act as a slope
_POOLING = 0.1  # the parameters' worth of pull of each input's variance towards the others'
_ROUND_OFF = 1e-6  # of the single-precision matrix, relative to its diagonal
_LINEAR_PENALTY = 1e-9
_GAIN = 1e-5  # the relative fall under which a descent ends
_PART = 1024  # rows of the Jacobian held at once
_SKETCH = 2048  # rows that suffice for the matrix, or three per parameter if that is more


@dataclass(frozen=True)
class Fit:
    """A network in standard units, with the state of its refinement."""

    linear: Floats
    """The coefficients of `Rows.linear`."""
    units: Floats
    """A row ``[weight, scales..., shifts...]`` per unit."""
    scale_variances: Floats
    """The prior variance of the scales along each input; 0 for one that is asleep."""
    weight_variance: float = 1.0
    noise: float = 1.0
    """The estimated variance of a row of weight 1."""
    damping: float = 1e-2
    rss: float = np.inf
    freedom: float = 0.0
    """The effective number of parameters."""
    searched: bool = True
    """Whether its units were picked and refined, which costs more than `freedom` shows."""
    refused: bool = False
    """Whether it spikes between the rows, and so may be a parent but not a result."""

    @property
    def size(self) -> int:
        return len(self.units)

    @property
    def parameters(self) -> Floats:
        """The flat vector that the kernels take."""
        return np.concatenate([self.linear, self.units.ravel()])

    def stepped(self, parameters: Floats, rss: float, damping: float) -> "Fit":
        """Return the fit as an optimiser has left it."""
        linear, units = parameters[: len(self.linear)], parameters[len(self.linear) :]
        units = units.reshape(self.units.shape)
        return replace(self, linear=linear, units=units, rss=rss, damping=damping)

    @cached_property
    def awake(self) -> Bools:
        """Which inputs the units use."""
        return self.scale_variances > 0

    @cached_property
    def awake_part(self) -> "Fit":
        """The same network as a function of its awake inputs only."""
        units = self.units.compress(self._awake_columns, axis=1)
        return replace(self, units=units, scale_variances=self.scale_variances[self.awake])

    def with_part(self, part: "Fit") -> "Fit":
        """Undo `awake_part`, after `part` has changed."""
        units, variances = np.zeros(self.units.shape), np.zeros(len(self.awake))
        units[:, self._awake_columns] = part.units
        variances[self.awake] = part.scale_variances
        return replace(part, units=units, scale_variances=variances)

    @cached_property
    def _awake_columns(self) -> Bools:
        return np.concatenate([[True], self.awake, self.awake])

    def variances(self) -> Floats:
        """Return the prior variance of each of a unit's parameters; 1 where it is asleep."""
        scales = np.where(self.awake, self.scale_variances, 1.0)
        shifts = scales + _SHIFT_VARIANCE / (np.count_nonzero(self.awake) or 1)
        return np.concatenate([[self.weight_variance], scales, shifts])

    @cached_property
    def penalties(self) -> Floats:
        """The ridge on each parameter."""
        unit = self.noise / self.variances()
        return np.concatenate([np.full(len(self.linear), _LINEAR_PENALTY), *[unit] * self.size])

    def predict(self, x: Floats, linear: Floats) -> Floats:
        """Return the values at rows laid out as in `Rows`."""
        values = self.linear @ linear
        kernels.add_units(x, self.units, values)
        return values

    def residuals(self, rows: Rows) -> Floats:
        return rows.y - self.predict(rows.x, rows.linear)

    def measured(self, rows: Rows) -> "Fit":
        """Return the same network with its RSS on these rows."""
        return replace(self, rss=float(rows.weights @ self.residuals(rows) ** 2))


def linear_fit(rows: Rows) -> Fit:
    """Return the network with no units: the least-squares fit of the linear part."""
    roots = np.sqrt(rows.weights)
    linear, _, rank, _ = np.linalg.lstsq((rows.linear * roots).T, rows.y * roots, rcond=1e-10)
    rss = float(rows.weights @ (rows.y - linear @ rows.linear) ** 2)
    inputs = len(rows.x)
    units, noise = np.empty((0, 2 * inputs + 1)), max(rss / len(rows.y), _LEAST_NOISE)
    return Fit(
        linear.astype(float), units, np.zeros(inputs), noise=noise, rss=rss, freedom=float(rank)
    )


def refine(
    rows: Rows, fit: Fit, rounds: int, steps: int = 20, map: Map = map, learn: bool = True
) -> Fit:
    """Return `fit` after some rounds of at most `steps` steps. `fit.rss` must be current.

    The rows must be in random order, because only the leading ones enter the Gauss–Newton
    matrix. `map` may spread its parts over threads. Without `learn`, the prior stays as it is.
    """
    if not fit.awake.all():
        rows = rows._replace(x=rows.x[fit.awake])
    part = fit.awake_part
    for _ in range(rounds):
        matrix = gauss_newton(rows, part.parameters, map)
        part = reestimate(part, matrix, len(rows.y)) if learn else part
        part = _descend(rows, part, matrix, steps)
    return fit.with_part(part)


def gauss_newton(rows: Rows, parameters: Floats, map: Map = map) -> Floats:
    """Return JᵀWJ, scaled up from as many leading rows as it takes."""
    count = min(max(_SKETCH, 3 * len(parameters)), len(rows.y))

    def part(start: int) -> Any:
        derivatives = np.empty((len(parameters), min(_PART, count - start)), dtype=np.float32)
        kernels.jacobian(rows, start, parameters, derivatives)
        return derivatives @ derivatives.T

    total: Any = sum(map(part, range(0, count, _PART)))
    return np.multiply(total, len(rows.y) / count, dtype=float)


@kernel
def cholesky(matrix: Floats, ridge: Floats, out: Floats) -> None:
    """Set `out` to the factor of `matrix` plus a diagonal, with the slack that round-off needs."""
    slack = _ROUND_OFF
    for _ in range(8):
        algebra.shift(matrix, ridge, slack, out)
        if algebra.factorise(out):
            break
        slack *= 10


@kernel
def determination(matrix: Floats, penalties: Floats, out: Floats) -> None:
    """Set `out` to how far the data determine each parameter, from 0 to 1."""
    factor = np.empty(matrix.shape)
    cholesky(matrix, penalties, factor)
    algebra.invert(factor)
    for i in range(len(out)):
        out[i] = 1.0
        for j in range(i + 1):
            out[j] = max(out[j] - penalties[j] * factor[i, j] * factor[i, j], 0.0)


def reestimate(
    fit: Fit, matrix: Floats, rows: int, typical_weight: float = 1.0, redundancy: float = 1.0
) -> Fit:
    """Return `fit` with its freedom counted, and the noise and prior that this implies.

    `redundancy` is how many rows hold the evidence of one independent row.
    """
    determined = np.empty(len(matrix))
    determination(matrix, fit.penalties, determined)
    freedom = float(determined.sum())
    counts = determined[len(fit.linear) :].reshape(fit.units.shape).sum(axis=0)
    squares = (fit.units**2).sum(axis=0)
    scales = slice(1, 1 + len(fit.scale_variances))
    pooled = (squares[scales].sum() + 0.1) / (counts[scales].sum() + 1)
    return replace(
        fit,
        scale_variances=(squares[scales] + _POOLING * pooled) / (counts[scales] + _POOLING),
        weight_variance=min((squares[0] + typical_weight**2) / (counts[0] + 1), _WEIGHT_VARIANCE),
        noise=redundancy * max(fit.rss / max(rows - freedom, 0.1 * rows), _LEAST_NOISE),
        freedom=freedom,
        searched=True,
    )


def _descend(rows: Rows, fit: Fit, matrix: Floats, steps: int) -> Fit:
    parameters, penalties, factor = fit.parameters, fit.penalties, np.empty(matrix.shape)
    cholesky(matrix, penalties + fit.damping * fit.noise * len(rows.y), factor)
    value, first = descend(rows, parameters, penalties, factor, steps, _GAIN)
    rss = max(2 * value - float(penalties @ parameters**2), 0.0)
    damping = min(max(fit.damping * (1 / 3 if first == 1 else 3), 1e-6), 1e3)
    return fit.stepped(parameters, rss, damping)
