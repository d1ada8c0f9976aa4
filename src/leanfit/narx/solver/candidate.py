"""What the solver needs of a model, whichever form it has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.narx.data.record import Record

STEEPEST = 1e20
"""The bound on a sensitivity. On a chaotic run they would grow until they overflowed."""


class Run(NamedTuple):
    """A free run over a record."""

    parameters: Floats
    trajectory: Floats
    """What the model computed on the way: its signals, or its states."""
    errors: Floats
    """The measured outputs less the simulated ones, as (samples, outputs)."""


class Simulator(Protocol):
    """One structure of model on one record, as a function of its parameters."""

    clock: Ints
    """How long its run has gone on at each sample; negative where it computes nothing."""
    depth: int
    """How many earlier rows of sensitivities `differentiate` reads."""

    def run(self, parameters: Floats) -> Run:
        """Return the free run."""

    def differentiate(self, run: Run, start: int, rows: Floats, first: int) -> None:
        """Fill ``rows[first:]`` with the outputs' sensitivities, from the sample `start` on.

        `rows` has the shape (samples, outputs, columns), where the columns are the parameters
        and then padding for `lanes`. The calls for one run come in order of time.
        """

    def stabilised(self, parameters: Floats) -> Floats:
        """Return the same array if the linear part decays, and else one with its poles drawn in."""

    def pole_directions(self, parameters: Floats) -> Floats:
        """Return rows to which a step must be orthogonal to leave the slowest poles in place."""


class Evidence(NamedTuple):
    """What a fit has shown."""

    gram: Floats
    """The Gauss–Newton matrix of the prediction errors."""
    rss: float
    """Their sum of squares."""
    correlation_time: float
    """How many of them are worth one independent error."""


@dataclass(frozen=True, kw_only=True)
class Candidate(ABC):
    """A model in standard units, with a Gaussian prior on its parameters."""

    damping: float = 1e-3
    """Where Levenberg–Marquardt left off."""
    freedom: float = 0.0
    """The effective number of parameters."""
    loss: float = np.inf
    """The mean squared prediction error."""
    score: float = np.inf
    """What the searches minimise. It is infinite until the model has been refined."""
    correlation_time: float = 1.0
    """How many of its prediction errors are worth one independent error."""
    is_white: bool = False
    """Whether its free run leaves nothing but white noise, so that no model can do much better."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of units."""

    @property
    @abstractmethod
    def parameters(self) -> Floats:
        """The flat vector that its simulator takes."""

    @property
    @abstractmethod
    def precisions(self) -> Floats:
        """The inverse of each parameter's prior variance."""

    @property
    @abstractmethod
    def variance(self) -> float:
        """The noise that its prior was last weighed against."""

    @property
    @abstractmethod
    def parts(self) -> int:
        """How many things a reader must take in: its units, its lags and any states."""

    @abstractmethod
    def simulator(self, record: Record) -> Simulator:
        """Return this structure on a record."""

    @abstractmethod
    def with_parameters(self, parameters: Floats) -> Self:
        """Return the same structure with other numbers."""

    @abstractmethod
    def refitted(self, record: Record, parameters: Floats, evidence: Evidence) -> Self:
        """Return the model with the numbers of a fit, and with what its prior learns from it."""

    def run(self, record: Record) -> Run:
        """Return the free run on a record."""
        return self.run_with(self.simulator(record))

    def run_with(self, simulator: Simulator) -> Run:
        """Return the free run of its own simulator, with any unstable poles drawn in."""
        parameters = np.where(np.isfinite(self.parameters), self.parameters, 0.0)
        return simulator.run(simulator.stabilised(parameters))
