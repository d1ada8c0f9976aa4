"""Everything that a fit can say of its uncertainty, each part sampled when first asked for."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.core.front import Front
from leanfit.core.noise.model import Noise
from leanfit.core.noise.scale import sample, tail_shape
from leanfit.search.runner import Runner
from leanfit.spline.bands import Bands
from leanfit.spline.data.problem import MAX_TUNED_DEGREE, Problem
from leanfit.spline.model import Spline
from leanfit.spline.reweighting import Weighting
from leanfit.spline.selection import scores
from leanfit.spline.selection.doubt import doubt
from leanfit.spline.selection.likelihood import Likelihood, Summary, likelihood
from leanfit.spline.solvers import refit
from leanfit.spline.solvers.constrained.solver import UnmetError
from leanfit.spline.uncertainty.average import Average, as_spline, blended, posterior_mean
from leanfit.spline.uncertainty.breaks import draw_splines
from leanfit.spline.uncertainty.sampler import Models

Draws = tuple[list[Floats], list[Floats]]


@dataclass
class Inference:
    """The plausible models around a front. The same seed gives the same answers in any order."""

    weighting: Weighting
    front: Front[Spline]
    seed: int
    n_jobs: int | None
    progress: bool | None
    given_summary: Summary | None = None
    white: float = 0.0
    """The variance at weight 1 that is known to be independent, as that of counting is."""
    _draws: dict[int | None, Draws] = field(default_factory=dict)
    _bands: tuple[Spline, Bands] | None = None

    @property
    def problem(self) -> Problem:
        """The least-squares problem on the reweighted rows."""
        return self.weighting.problem

    @cached_property
    def average(self) -> Spline:
        """The average over plausible curves, or the chosen one if no spline stands for it well."""
        if self._matched:
            return self._start
        try:
            member = refit.member(
                self.problem, as_spline(self._sampled, self._curves, self._corners)
            )
        except UnmetError:  # knots within a pile of x can be too close for the solver
            return self._start
        # With next to no noise, a corner is sharper than the nodes show.
        blurred = member.loss > 10 * self.front.member(self._start.size).loss
        return self._start if blurred else member.model

    @property
    def average_failed(self) -> bool:
        """Whether the chosen model stands in for the average, though the data leave doubt."""
        return self.average is self._start and not self._matched

    def bands(self, model: Spline) -> Bands:
        """Return the bands around a model of these data."""
        self._check_spare_rows()
        if self._bands is None or self._bands[0] is not model:
            self._bands = model, self._find_bands(model)
        return self._bands[1]

    def draws(self, size: int | None) -> Draws:
        """Return knots and slopes, on the rows' scale, of splines of one size or of any."""
        self._check_spare_rows()
        if self.problem.degree > MAX_TUNED_DEGREE:
            raise ValueError(
                f"Knots are sampled up to degree {MAX_TUNED_DEGREE}, not {self.problem.degree}. "
                "Lower the degree."
            )
        if size not in self._draws:
            problem, start = self.problem, self._start if size is None else self.front[size]
            models = Models.splines(problem, problem.knots_of(start), self._inflation, size is None)
            with Runner(self.n_jobs, self.progress) as runner:
                rng = np.random.default_rng([self.seed, 0 if size is None else size + 1])
                self._draws[size] = draw_splines(problem, models, rng, runner)
        return self._draws[size]

    @cached_property
    def noise(self) -> Noise:
        """What the rows show of their noise, around the model that "auto" chooses."""
        problem, model = self.problem, self.front.members[self._automatic].model
        correlation = float(self._likelihood.correlation[self._automatic])
        noise = self.weighting.noise(problem.curve_of(model), correlation, self._inflation)
        if not problem.models_noise:
            return noise
        return replace(noise, doubt=doubt(problem, self.front, model.size, self._inflation))

    @cached_property
    def summary(self) -> Summary:
        """All that the front's scores depend on."""
        return self.given_summary or Summary.of_front(self.problem, self.front)

    @cached_property
    def _automatic(self) -> int:
        return int(scores.automatic(self.problem, self.summary).argmin())

    @cached_property
    def _likelihood(self) -> Likelihood:
        return likelihood(self.problem, self.summary)

    @property
    def _inflation(self) -> float:
        loss, rows = self.front.members[self._automatic].loss, len(self.problem.rows)
        if loss <= self.problem.floor:
            return 1.0
        inflation = float(self._likelihood.inflation[self._automatic])
        if not self.white or rows != len(self.problem.sites):
            return inflation
        # The white part dilutes the neighbours' correlation, so the rest fades more slowly.
        rho, rest = (inflation - 1) / (inflation + 1), 1 - self.white * rows / loss
        fading = rho / rest if rest > rho**0.5 else rho**0.5
        return 1 + 2 * rho / (1 - fading)

    @cached_property
    def _start(self) -> Spline:
        """The model that "auto" chooses, whatever the user chose."""
        if self.problem.loss.minimax:
            raise ValueError('Intervals assume noise, and loss="max" assumes none. Drop that loss.')
        return self.front.members[self._automatic].model

    @property
    def _matched(self) -> bool:
        return self.front.member(self._start.size).loss <= self.problem.floor

    @property
    def _corners(self) -> Floats:
        """A broken line's knots. Precise rows place them more finely than any grid would."""
        return self.problem.knots_of(self._start)[: None if self.problem.degree == 1 else 0]

    @cached_property
    def _sampled(self) -> Problem:
        """The problem that the chains see, whose degree the messages can carry."""
        if self.problem.degree <= MAX_TUNED_DEGREE:
            return self.problem
        return replace(self.problem, degree=3, fixed=np.unique(self.problem.fixed))

    @cached_property
    def _curves(self) -> Average:
        problem, knots = self._sampled, self.problem.knots_of(self._start)
        if problem.degree != self.problem.degree:
            size = min(2 * (len(knots) + self.problem.degree), len(problem.sites) // 3)
            knots = problem.even_knots(max(size, len(problem.fixed)))
        models = Models.curves(problem, knots, self._inflation)
        with Runner(self.n_jobs, self.progress) as runner:
            curves = posterior_mean(
                problem, models, self._corners, np.random.default_rng(self.seed), runner
            )
        return curves if self.noise.correlation else blended(problem, curves)

    def _smoothing_bias(self, places: Floats) -> Floats:
        """Estimate what the average smooths away, from the next larger model on the front.

        Without this, a credible band holds its level on average, but not where the curve bends.
        """
        larger = self.front.members[self._automatic + 1 :]
        if self._matched or not larger or self._inflation > 1:
            return np.zeros(len(places))
        inside = places.clip(*larger[0].model.breaks[[0, -1]])
        mean = np.interp(inside, places, self._curves.mean)
        return np.minimum(np.abs(larger[0].model.at(inside) - mean), 2 * self._curves.error)

    def _check_spare_rows(self) -> None:
        coefficients = self.problem.degree + 1 + len(self.problem.fixed)
        if len(self.problem.rows) <= coefficients:
            raise ValueError(
                f"Intervals need more rows than the {coefficients} that the smallest model passes "
                "through, or the noise is unknown. Lower the degree or add rows."
            )

    def _find_bands(self, model: Spline) -> Bands:
        rows, curves = self.problem.rows, self._curves
        places = curves.x * rows.unit
        centre = curves.mean
        if self._matched or self.problem.constraints.on_curve:
            centre = replace(self.average, extrapolate="linear").at(places)
        if not self._matched:  # where the rows plainly defy the constraints, reach towards them
            centre = centre.clip(curves.mean - 3 * curves.error, curves.mean + 3 * curves.error)
        mode = "linear" if model.extrapolate in ("nan", "error") else model.extrapolate
        bias = replace(model, extrapolate=mode).at(places) - centre
        weighting, inflation = self.weighting, self._inflation
        sigmas, variances = weighting.nearby(curves.x)
        errors = weighting.errors(np.interp(weighting.original.rows.x, curves.x, curves.mean))
        variance = max(curves.noise / inflation, float(np.mean(errors**2)))
        weight = float(weighting.original.rows.w.mean())
        noise = np.sqrt(variance * variances / weight)
        freedom = max(len(rows) / inflation - 2 * self._start.size - self.problem.degree - 1, 2)
        if weighting.varies_with:  # at its ends, a fitted line has four times a mean's variance
            freedom = max(freedom / 4, 2)
        error = np.hypot(curves.error, self._smoothing_bias(places))
        tables, wrong = np.stack([error, bias, noise, sigmas]), np.hypot(error, bias)
        kept = _thinned(places, tables, 0.05 * np.stack([wrong, wrong, noise, sigmas]))
        error, bias, noise, sigmas = tables[:, kept]
        tails = tail_shape(errors[sample(len(errors))])
        return Bands(
            places[kept],
            error,
            bias,
            noise,
            weight,
            float(freedom),
            tails,
            sigmas if rows.weighted else None,
        )


def _thinned(x: Floats, tables: Floats, slack: Floats) -> Ints:
    """Return the few entries between which linear interpolation keeps tables within `slack`."""
    kept = np.array([0, 1, len(x) - 2, len(x) - 1])
    while True:
        rough = np.stack([np.interp(x, x[kept], table[kept]) for table in tables])
        faulty = np.logical_or.reduceat((np.abs(rough - tables) > slack).any(axis=0), kept[:-1])
        if not len(added := np.setdiff1d((kept[:-1] + kept[1:])[faulty] // 2, kept)):
            return kept
        kept = np.union1d(kept, added)
