"""Trends in rates and counts, and centiles, beside Joinpoint and R's segmented, qgam and cobs."""

import shutil
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.common import load, print_table, run
from benchmarks.simulated_trends import SCENARIOS, outcomes
from leanfit import SearchWarning, SplineRegressor
from leanfit.core.arrays import Floats
from leanfit.core.losses import pinball

JOINPOINT = {
    "Both": ([1985, 1995, 1998], [0.81, -1.82, 1.60, -2.50]),
    "Female": ([1985, 1995, 1998], [0.31, -1.86, 1.94, -2.21]),
    "Male": ([1986, 1995, 1998], [1.11, -2.15, 1.44, -2.91]),
}
"""What Joinpoint 4.9 gives for its sample: the joinpoints, and the annual percent changes."""

DRAWS, SEED = 100, 2027
Regressor = partial(SplineRegressor, n_jobs=1)


def joinpoint(data: Path) -> None:
    """Joinpoint's own sample, with its settings."""
    groups = dict(list(pd.read_csv(data / "trends/joinpoint_sample_rates.csv").groupby("sex")))
    settings = {"degree": 1, "log_y": True, "knot_step": 1, "min_spacing": 3, "size": 3}

    def fits() -> list[SplineRegressor]:
        return [Regressor(**settings).fit(g.year, g.rate, g.se**-2) for g in groups.values()]

    (seconds, found), rows = cpu(fits), []
    for name, fit in zip(groups, found, strict=True):
        answer = fit.model_.knots.tolist(), fit.segments().percent_change.round(2).tolist()
        rows.append(
            [
                name,
                _listed(answer[0], 0),
                _listed(answer[1], 2),
                "yes" if answer == JOINPOINT[name] else "no",
            ]
        )
    print_table(["group", "joinpoints", "annual percent change", "as Joinpoint"], rows)
    tables = cpu(lambda: [fit.segments() for fit in fits()])[0]
    print(f"All three take {seconds:.3f} s, or {tables:.2f} s with their intervals.\n")


def segmented(data: Path) -> None:
    """Deviances with one, two and three free breaks."""
    rates = pd.read_csv(data / "trends/joinpoint_sample_rates.csv")
    down, rows = pd.read_csv(data / "trends/down_syndrome.csv"), []
    cases = {
        name: ("gaussian", g.year, np.log(g.rate), (g.rate / g.se) ** 2)
        for name, g in rates.groupby("sex")
    } | {"down_syndrome": ("binomial", down.age, down.cases, down.births)}
    for name, (family, x, y, w) in cases.items():
        settings = {"degree": 1, "max_size": 3, "noise": "independent"}
        if family == "binomial":
            fitting = partial(Regressor(loss=family, **settings).fit, x, y, exposure=w)
        else:
            fitting = partial(Regressor(**settings).fit, x, y, w)
        seconds, fit = cpu(fitting)
        ours = [fit.front_.member(size).loss for size in (1, 2, 3)]
        peer, *theirs = in_r("segmented", family, 3, x=x, y=y, w=w)
        rows.append([name, _listed(ours), _listed(theirs), seconds, peer, peer / seconds])
    print_table(["data", "leanfit", "segmented", "seconds", "segmented's", "ratio"], rows)


def steps(data: Path) -> None:
    """Known changes of level."""
    coal, belts = (
        pd.read_csv(data / f"trends/{n}.csv") for n in ("coal_disasters", "uk_seatbelts")
    )
    fits = {"coal_disasters": Regressor(degree=0, loss="poisson").fit(coal.years, coal.accidents)}
    for column in ("drivers", "front", "DriversKilled"):
        fits[f"uk_seatbelts, {column}"] = Regressor(degree=0, loss="poisson", season=1).fit(
            belts.year, belts[column], covariates=belts[["kms", "PetrolPrice"]]
        )
    rows = [
        [name, _listed(fit.model_.knots, 2), _listed(fit.knot_intervals()[-1:].ravel(), 2)]
        for name, fit in fits.items()
    ]
    print_table(["data", "steps", "95% interval of the last"], rows)


def coverage(_: Path) -> None:
    """False breaks, and the coverage of 95% intervals, in percent."""
    headings = ["false break", "one break found", "break", "changes", "average change", "effect"]
    shares = ((s, 100 * np.mean(list(outcomes(s, DRAWS, SEED)), axis=0)) for s in SCENARIOS)
    rows = ([s.name, s.rows, *(None if np.isnan(p) else p for p in row)] for s, row in shares)
    print_table(["scenario", "rows", *headings], rows)


def cost(_: Path) -> None:
    """The time of a fit to counts, over that of least squares on the same rows."""
    rng, table = np.random.default_rng(SEED), []
    for rows in (40, 1000, 100_000):
        x = np.linspace(0, 1, rows)
        for degree, shape in {0: 2.0 * (x > 0.4), 1: 4 * abs(x - 0.6), 3: np.sin(9 * x)}.items():
            draws = {"poisson": rng.poisson(20 * np.exp(shape))}
            draws["binomial"] = rng.random(rows) < expit(2 * (shape - shape.mean()))
            table.append([rows, degree])
            for loss, y in draws.items():
                own = cpu(partial(Regressor(degree=degree, loss=loss).fit, x, y))[0]
                table[-1] += [own, own / cpu(partial(Regressor(degree=degree).fit, x, y))[0]]
    print_table(["rows", "degree", "Poisson, s", "ratio", "binomial, s", "ratio"], table)


def centiles(data: Path) -> None:
    """Held-out pinball loss, size and time."""
    headings = ["data", "level", "pinball loss", "over qgam's", "over cobs'", "parameters"]
    headings += ["qgam's df", "seconds", "qgam's", "cobs'", "share below, by fifth of x"]
    rows = (
        _centile_row(name, level, x, y, training)
        for name, x, y, training in _centile_sets(data)
        for level in (0.1, 0.5, 0.9)
    )
    print_table(headings, rows)


def _centile_sets(data: Path) -> Iterator[tuple[str, Floats, Floats, int]]:
    """Yield a name, the rows, and how many of them, from the first, are for training."""
    for name, scale in (("dutch_boys_bmi", np.sqrt), ("fetal_abdomen", np.asarray)):
        x, y = load(data / f"centiles/{name}.csv")
        held = np.arange(len(x)) % 5 == 4
        order = np.argsort(held, kind="stable")
        yield name, scale(x[order]), y[order], int((~held).sum())
    rng = np.random.default_rng(SEED)
    x = rng.random(21_000)
    yield "a wave", x, np.sin(8 * x) + (0.2 + 0.5 * x) * rng.normal(size=len(x)), 1000
    yield "a skewed rise", x, 3 * expit(30 * x - 12) + (1 + x) * rng.gamma(2, 0.3, len(x)), 1000


def _centile_row(name: str, level: float, x: Floats, y: Floats, training: int) -> list[Any]:
    estimator = Regressor(loss="quantile", quantile=level)
    seconds, fit = cpu(partial(estimator.fit, x[:training], y[:training]))
    peers = [in_r(peer, level, training, x=x, y=y) for peer in ("qgam", "cobs")]
    fitted = [fit.predict(x), *(each[2:] for each in peers)]
    ours, *theirs = (pinball(y - each, level)[training:].mean() for each in fitted)
    fifths = np.array_split(np.argsort(x[:training]), 5)
    shares = [np.mean(y[rows] < fitted[0][rows]) for rows in fifths]
    ratios = [f"{ours / each:.3f}" for each in theirs]
    sizes = [len(fit.model_.coefficients) + fit.model_.size, peers[0][1]]
    times = [seconds, *(each[0] for each in peers)]
    return [
        name,
        level,
        f"{ours:.4f}",
        *ratios,
        *sizes,
        *times,
        f"{min(shares):.3f} to {max(shares):.3f}",
    ]


def cpu(call: Callable[[], Any]) -> tuple[float, Any]:
    """Return the median CPU seconds of three calls that follow a first, and its result."""
    result, times = call(), []
    for _ in range(3):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return float(np.median(times)), result


def in_r(package: str, *arguments: Any, **columns: Any) -> Floats:
    """Return what trends.R prints, or NaN with a notice if R or the package is absent."""
    table = pd.DataFrame({name: np.asarray(values) for name, values in columns.items()})
    if rscript := shutil.which("Rscript"):
        command = [rscript, Path(__file__).with_suffix(".R"), package, *map(str, arguments)]
        text = table.to_csv(index=False)
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        if not done.returncode:
            return np.array(done.stdout.split(), dtype=float)
    print(
        f"Skipped {package}: {done.stderr if rscript else 'R is not installed.'}", file=sys.stderr
    )
    return np.full(4 if package == "segmented" else 2 + len(table), np.nan)


def _listed(values: Any, digits: int = 3) -> str:
    return ", ".join(f"{value:.{digits}f}" for value in values) or "none"


if __name__ == "__main__":
    warnings.simplefilter("ignore", SearchWarning)
    run(__doc__, joinpoint, segmented, steps, coverage, cost, centiles)
