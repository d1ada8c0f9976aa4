"""The methods of Pittman's comparison, and ours. Each fits all the replicates of an example."""

import io
import shutil
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.papers import has
from benchmarks.papers.results import Arrays, MissingError
from benchmarks.signals import Signal
from leanfit import GAS, SplineRegressor
from leanfit.core.arrays import Floats

ORDER = 4  # Pittman counts basis functions: knots + order
_NO_PACKAGE = 3  # the exit status by which comparators.R says so


@dataclass(frozen=True)
class Example:
    """A signal with the settings that the paper gives for it."""

    name: str
    signal: Signal
    population: int
    gas_bases: tuple[int, int]
    stepwise_bases: int
    generations: int = 400

    def replicates(self) -> tuple[Floats, Floats]:
        """Return x, and a row of noisy y for each replicate."""
        xs, ys = zip(*map(self.signal.draw, range(self.signal.draws)), strict=True)
        return xs[0], np.array(ys)


def _stacked(fits: Iterable[tuple[int, Floats]]) -> Arrays:
    """Return each replicate's number of basis functions, and its fitted values."""
    bases, fitted = zip(*fits, strict=True)
    return {"bases": np.array(bases), "fitted": np.array(fitted)}


def leanfit(example: Example, **options: Any) -> Arrays:
    x, ys = example.replicates()
    fits = (SplineRegressor(n_jobs=1, progress=False, **options).fit(x, y) for y in ys)
    return _stacked((fit.model_.size + ORDER, fit.predict(x)) for fit in fits)


def gas(example: Example) -> Arrays:
    fewest, most = (bases - ORDER for bases in example.gas_bases)
    search = GAS(population=example.population, generations=example.generations, min_size=fewest)
    return leanfit(example, search=search, max_size=most)


def hybrid(example: Example) -> Arrays:
    x, ys = example.replicates()
    return _stacked(has.fit(x, y, example.stepwise_bases) for y in ys)


def in_r(package: str, example: Example) -> Arrays:
    if not (rscript := shutil.which("Rscript")):
        raise MissingError("R is not installed")
    table = io.StringIO()
    np.savetxt(table, np.vstack(example.replicates()))
    script = Path(__file__).with_name("comparators.R")
    done = subprocess.run(
        [rscript, script, package, str(example.stepwise_bases)],
        input=table.getvalue(),
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode == _NO_PACKAGE:
        raise MissingError(f"R has no package {package} (in Debian, r-cran-{package})")
    done.check_returncode()
    return _stacked((int(row[0]), row[1:]) for row in np.loadtxt(done.stdout.splitlines(), ndmin=2))


METHODS: dict[str, Callable[[Example], Arrays]] = {
    "default": leanfit,
    "average": partial(leanfit, average=True),
    "GAS": gas,
    "HAS": hybrid,
    "SUREShrink": partial(in_r, "wavethresh"),
    "MARS": partial(in_r, "earth"),
    "POLYMARS": partial(in_r, "polspline"),
}
