"""The tables and figures of Hatanaka, Kondo and Uosaki's simulations 1 and 2."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks import networks
from benchmarks.common import print_table
from benchmarks.papers.fronts import FITTED, LARGEST, METHODS, Experiment
from benchmarks.papers.results import Arrays, Results
from leanfit import grid
from leanfit.core.arrays import Floats
from leanfit.io.plots import style

SIMULATION_1 = Experiment(networks.simulation_1, networks.GRID_1, width=0.1)
SIMULATION_2 = Experiment(networks.simulation_2, networks.GRID_2, width=0.2, max_size=LARGEST)

PRINTED_COUNTS = (9, 13, 14, 11, 13, 12, 14, 10, 13, 10, 11, 10, 13, 10, 13, 12, 11, 14, 10, 11)
PRINTED_LONG_MEAN = 13.5
PRINTED_MSE = {6: 0.371367, 27: 0.018647}
SHOWN_RUN = 6  # the paper shows its seventh


def reproduce(results: Results, quick: bool) -> None:
    if quick:
        _simulation_1(results, replace(SIMULATION_1, runs=2, generations=90))
        _simulation_2(results, replace(SIMULATION_2, runs=1, generations=100), [0.2])
    else:
        _simulation_1(results, SIMULATION_1)
        _simulation_2(results, SIMULATION_2, [0.2, 0.04])  # 0.04 may have been σ, and not σ²


def _simulation_1(results: Results, experiment: Experiment) -> None:
    longer = replace(
        experiment, runs=experiment.runs // 2, generations=experiment.generations * 10 // 3
    )
    found = results.gather("sim1", experiment, METHODS)
    long = results.gather("sim1-long", longer, {m: METHODS[m] for m in ("MOGA", "unguarded")})
    if not (fronts := {method: found[method] for method in FITTED if method in found}):
        return
    print("## Hatanaka's simulation 1: non-dominated networks\n")
    short_runs, long_runs = (
        f"{e.runs} × {e.generations:,} generations" for e in (experiment, longer)
    )
    headings = [f"range, {short_runs}", "mean", f"mean, {long_runs}"]
    print_table(["search", "counted in", *headings], _counts(found, long))
    print("## Hatanaka's simulation 1: median MSE against the truth\n")
    print_table(["units", *fronts], _errors_by_size(list(fronts.values())))
    results.save("hatanaka-1", _curves(experiment, list(fronts)))


def _simulation_2(results: Results, experiment: Experiment, sigmas: list[float]) -> None:
    rows: list[list[Any]] = []
    for sigma in sigmas:
        found = results.gather(f"sim2-{sigma}", replace(experiment, sigma=sigma), FITTED)
        for method, runs in found.items():
            errors = (runs[kind][:, size] for size in PRINTED_MSE for kind in ("training", "true"))
            rows.append([method, sigma, *map(_median, errors)])
    if not rows:
        return
    print(f"## Hatanaka's simulation 2: median MSE over {experiment.runs} runs\n")
    headings = [f"{size} units, {kind}" for size in PRINTED_MSE for kind in ("training", "truth")]
    printed = ["printed", 0.2, PRINTED_MSE[6], None, PRINTED_MSE[27], None]
    print_table(["search", "σ", *headings], [printed, *rows])
    results.save("hatanaka-2", _surfaces(experiment, list(found)))


def _counts(found: dict[str, Arrays], long: dict[str, Arrays]) -> Iterator[list[Any]]:
    def summary(counts: Any) -> list[str]:
        return [f"{min(counts)} to {max(counts)}", f"{np.mean(counts):.1f}"]

    yield ["printed", None, *summary(PRINTED_COUNTS), PRINTED_LONG_MEAN]
    for key, place in (("final", "final population"), ("front", "`front_`")):
        for method, runs in found.items():
            if key in runs:
                later = f"{long[method][key].mean():.1f}" if method in long else None
                yield [method, place, *summary(runs[key]), later]


def _errors_by_size(fronts: list[Arrays]) -> Iterator[list[Any]]:
    for size in (1, 2, 3, 4, 5, 6, 8, 10, 12, 14):
        yield [size, *(_median(runs["true"][:, size]) for runs in fronts)]
    yield [
        "chosen (median units)",
        *(
            f"{np.median(runs['chosen_true']):.3g} ({np.median(runs['chosen']):g})"
            for runs in fronts
        ),
    ]


def _median(errors: Floats) -> float | None:
    """Return the median over the runs that reached this size, if at least half did."""
    return float(np.nanmedian(errors)) if np.isfinite(errors).mean() >= 0.5 else None


def _curves(experiment: Experiment, methods: list[str]) -> Figure:
    """Draw one run's front on 20 test sets, and its members of 2 and 4 units and its largest."""
    figure = Figure((11, 2.2 * len(methods)), layout="constrained")
    rows = figure.subplots(len(methods), 4, sharex="col", sharey="col", squeeze=False)
    X, y, _ = experiment.draw(SHOWN_RUN)
    tests = [experiment.draw([SHOWN_RUN, 1, test])[:2] for test in range(20)]
    line = np.linspace(0, 1, 300)[:, None]
    for method, row in zip(methods, rows, strict=True):
        front, (left, *others) = experiment.fit(method, SHOWN_RUN).front_, map(style.axes, row)
        errors = [[np.mean((model(T) - t) ** 2) for T, t in tests] for model in front]
        left.plot(front.sizes, errors, ".", color=style.MODEL, markersize=3)
        left.axhline(experiment.sigma**2, color=style.ACCENT, linewidth=0.8)
        left.set_title(f"{method}: test MSE by units", fontsize=10)
        left.locator_params("x", integer=True)
        for ax, size in zip(others, (2, 4, front.reach), strict=True):
            model = front[max(size, front.sizes[0])]
            style.scatter(ax, X[:, 0], y)
            ax.plot(line, model(line), color=style.MODEL)
            ax.set_title(f"{method}: {model.size} units", fontsize=10)
    return figure


def _surfaces(experiment: Experiment, methods: list[str]) -> Figure:
    """Draw the truth, a sample, and one run's networks at the paper's two sizes."""
    figure = Figure((2.4 * (1 + len(methods)), 5), layout="constrained")
    (truth, sample), *columns = figure.subplots(2, 1 + len(methods), sharex=True, sharey=True).T
    points, (X, y, _) = grid([(0, 2), (0, 2)], 60), experiment.draw(0)
    levels = np.arange(-3.125, 3.2, 0.25)
    colours = {"cmap": "RdBu_r", "vmin": -2.2, "vmax": 2.2}

    def show(ax: Any, values: Floats, title: str) -> None:
        ax.contourf(*points.T.reshape(2, 60, 60), values.reshape(60, 60), levels, **colours)
        ax.set_title(title, fontsize=10)

    show(truth, np.sin(np.pi * points[:, 0]) + np.cos(2 * np.pi * points[:, 1]), "truth")
    figure.colorbar(sample.scatter(*X.T, s=10, c=y, **colours), ax=figure.axes, shrink=0.6)
    sample.set_title("training rows", fontsize=10)
    for method, column in zip(methods, columns, strict=True):
        front = experiment.fit(method, 0).front_
        for ax, size in zip(column, PRINTED_MSE, strict=True):
            model = front[max(size, front.sizes[0])]  # MOGA may have none so small
            show(ax, model(points), f"{method}: {model.size} units")
    return figure
