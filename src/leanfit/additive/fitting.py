"""From rows to a front: price a number, evolve the elites, and refit them on every row."""

from dataclasses import dataclass, replace

import numpy as np

from leanfit.additive.assembly import Assembler
from leanfit.additive.data.axes import InputAxes
from leanfit.additive.data.problem import TableProblem
from leanfit.additive.data.rows import RawRows
from leanfit.additive.model import AdditiveModel
from leanfit.additive.results import FitSummary, SearchOutcome
from leanfit.additive.search.breeding import Breeder
from leanfit.additive.search.charges import Charges
from leanfit.additive.search.pilot import with_fitting_charges
from leanfit.additive.search.population import AdditivePopulation, budgets
from leanfit.additive.search.pricing import cross_validate
from leanfit.additive.search.screening import Screen
from leanfit.additive.solution import TermFit, refit, settle
from leanfit.core.arrays import Floats
from leanfit.core.front import Front, Member
from leanfit.core.settings import cap_notice
from leanfit.search.memetic import Memetic, StoppingRule
from leanfit.search.runner import Runner

SEARCHED = 40_000
"""The most rows that the search looks at. Its models are then refitted on all."""

USUAL_SIZE, MOST_SIZE = 600, 2000
"""Where the front ends unless more is asked for, and the most that can be."""

_EVERY = 40  # sizes up to this each get an elite


@dataclass(frozen=True)
class AdditiveSettings:
    """The estimator's parameters, checked."""

    criterion: str
    size: int | None
    max_size: int | None
    tolerance: float | None
    most_pairs: float
    shapes: dict[int, tuple[str, ...]]
    search: Memetic

    @property
    def least(self) -> int:
        return self.max_size or self.size or 1

    def most(self, rows: int) -> int:
        """Return the largest size. Past half the rows, a model can all but interpolate them."""
        usual = min(USUAL_SIZE, 2 * rows if self.tolerance else rows // 2)
        return self.max_size or max(usual, self.least)


def search(
    rows: RawRows, settings: AdditiveSettings, rng: np.random.Generator, runner: Runner
) -> SearchOutcome:
    """Return the best model at each size, with what is needed to choose among them."""
    searched = rows.sample(SEARCHED)
    axes = InputAxes.of(rows.variables, rows.X[searched], settings.shapes)
    problem = rows.problem(axes, searched)
    most = settings.most(len(problem))
    breeder = Breeder(problem, Screen.of(problem), Charges.of(axes), settings.most_pairs)
    breeder = with_fitting_charges(breeder, most, rng)
    pricing = cross_validate(breeder, most, settings.criterion, rng, runner)
    reach = max(settings.least, min(_EVERY, len(problem) // 5), int(1.3 * pricing.size) + 8)
    whole = problem if len(searched) == len(rows.used) else rows.problem(axes, rows.used)
    steps = (_EVERY, 1.1) if whole is problem else (8, 1.2)
    ladder = budgets(*steps, most, [settings.size, reach])
    population = AdditivePopulation(breeder, ladder, settings.search.effort)
    price = pricing.price.get(settings.criterion, pricing.price["auto"])
    _evolve(population, min(reach, most), price, rows, settings, rng, runner)

    assembler = Assembler.of(rows, axes)
    finished = runner.map_long(
        "refitting",
        lambda elite: _finish(elite, problem, whole, rows, assembler),
        population.elites,
    )
    reach = population.budgets[len(population.elites) - 1]
    capped = not (settings.size or settings.max_size) and 1.1 * pricing.size > USUAL_SIZE
    notice = cap_notice(reach, "numbers")
    front = Front.of((member for member, _ in finished), reach, notice=notice if capped else None)
    summaries = {member.model: summary for member, summary in finished}
    return SearchOutcome(
        front,
        {model.size: summaries[model] for model in front},
        len(problem),
        pricing.price,
        assembler,
        [[(e.basis, e.coefficients) for e in fold.population.elites] for fold in pricing.folds],
    )


def _evolve(
    population: AdditivePopulation,
    reach: int,
    price: float,
    rows: RawRows,
    settings: AdditiveSettings,
    rng: np.random.Generator,
    runner: Runner,
) -> None:
    """Search the budgets up to `reach`, and further while none is within the tolerance."""
    ladder, problem = population.budgets, population.breeder.problem

    def wanted(_: Floats) -> int:
        last = len(population.elites) - 1
        if settings.size:
            return min(ladder.index(settings.size), last)
        if not settings.tolerance:
            return int(np.argmin(population.misfits() + price * population.sizes))
        worst = [np.abs(_residuals(problem, each, rows)).max() for each in population.elites]
        return next((place for place, e in enumerate(worst) if e <= settings.tolerance), last)

    least = ladder.index(reach)
    most = len(ladder) - 1 if settings.tolerance else least
    stopping = StoppingRule(
        least, most, wanted, thorough=sum(b <= _EVERY for b in ladder) - 1, cheap=0
    )
    settings.search.run(population, stopping, rng, runner)


def _finish(
    elite: TermFit, problem: TableProblem, whole: TableProblem, rows: RawRows, assembler: Assembler
) -> tuple[Member[AdditiveModel], FitSummary]:
    """Return an elite as a model of all the rows, with its true errors."""
    elite = settle(problem, elite)
    misfit = problem.misfit(problem.error(elite.predictor))
    elite = refit(
        whole, elite.basis, elite.prior, elite.basis.combine(whole.table, elite.coefficients)
    )
    if not (needed := np.r_[True, elite.coefficients[1:] != 0]).all():  # held at 0 by a shape
        elite = refit(whole, elite.basis.take(needed), elite.prior, elite.predictor)
    residuals, weights = _residuals(whole, elite, rows), rows.weights[rows.used]
    rss, loss = float(weights @ residuals**2), whole.error(elite.predictor)
    member = Member(
        assembler.model(elite.basis, elite.coefficients),
        rss,
        rmse=np.sqrt(rss / weights.sum()),
        max_error=np.abs(residuals).max(),
        loss=loss * assembler.scale**2,
    )
    if rows.loss.link == "logit":
        member = replace(member, extras={"log_loss": loss / (2 * len(whole))})
    elif rows.loss.link == "log":
        member = replace(member, extras={"deviance": loss * weights.mean()})
    return member, FitSummary(misfit, elite.covariance(whole)[1:, 1:] * assembler.scale**2)


def _residuals(problem: TableProblem, solution: TermFit, rows: RawRows) -> Floats:
    """Return the residuals in the user's units."""
    fitted = problem.exposure * problem.loss.mean(solution.predictor)
    return (problem.y - fitted) * rows.y_scaling[1]
