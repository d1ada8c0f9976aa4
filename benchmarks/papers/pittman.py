"""Pittman's Table 2, and her figures of each method's median fit."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import print_table
from benchmarks.papers.results import Arrays, Results
from benchmarks.papers.smoothers import METHODS, Example
from benchmarks.signals import SIGNALS
from leanfit.core.arrays import Floats
from leanfit.io.plots import style

EXAMPLES = (
    Example("ex1", SIGNALS["ex1"], population=50, gas_bases=(18, 34), stepwise_bases=150),
    Example("ex3", SIGNALS["ex3"], population=40, gas_bases=(7, 16), stepwise_bases=60),
    Example("ex4", SIGNALS["ex4"], population=40, gas_bases=(7, 16), stepwise_bases=60),
)
QUICK = tuple(
    replace(example, signal=replace(example.signal, draws=5), generations=40)
    for example in EXAMPLES[1:]
)

# Table 2: the median MSE and its interquartile range.
PRINTED = {
    "GAS": {"ex1": (0.0195, 0.0065), "ex3": (0.0004, 0.0002), "ex4": (0.0052, 0.0035)},
    "HAS": {"ex1": (0.0412, 0.0085), "ex3": (0.0006, 0.0003), "ex4": (0.0071, 0.0059)},
    "SUREShrink": {"ex1": (0.0702, 0.0397), "ex3": (0.0013, 0.0003), "ex4": (0.0178, 0.0038)},
    "MARS": {"ex1": (0.1518, 0.0134), "ex3": (0.0009, 0.0009), "ex4": (0.0070, 0.0038)},
    "POLYMARS": {"ex1": (0.2483, 0.0067), "ex3": (0.0016, 0.0002), "ex4": (0.0087, 0.0034)},
}


def reproduce(results: Results, quick: bool) -> None:
    for example in QUICK if quick else EXAMPLES:
        found = results.gather(example.name, example, METHODS)
        if not found:
            continue
        print(f"## Pittman's {example.name}: MSE over {example.signal.draws} replicates\n")
        print_table(
            ["method", "printed median (IQR)", "here", "here / printed", "median bases"],
            (_row(example, method, fits) for method, fits in found.items()),
        )
        results.save(f"pittman-{example.name}", _median_fits(example, found))


def _errors(example: Example, fits: Arrays) -> Floats:
    x, _ = example.signal.draw(0)
    return np.array([example.signal.mse(x, fitted) for fitted in fits["fitted"]])


def _row(example: Example, method: str, fits: Arrays) -> list[str | float | None]:
    low, median, high = np.percentile(_errors(example, fits), [25, 50, 75])
    here = f"{median:#.3g} ({high - low:#.2g})"
    bases = None if method == "average" else np.median(fits["bases"])
    if method not in PRINTED:
        return [method, None, here, None, bases]
    printed, spread = PRINTED[method][example.name]
    return [method, f"{printed:.4f} ({spread:.4f})", here, f"{median / printed:.2f}", bases]


def _median_fits(example: Example, found: dict[str, Arrays]) -> Figure:
    """Draw the truth, a sample, and each method's fit on the replicate of its median error."""
    figure = Figure((10, 6), layout="constrained")
    panels = [style.axes(ax) for ax in figure.subplots(3, 3, sharex=True, sharey=True).flat]
    x, y = example.signal.draw(0)
    panels[0].plot(x, example.signal.truth(x), color=style.ACCENT, linewidth=1.2)
    style.scatter(panels[1], x, y)
    titles = ["truth", "one sample"]
    for ax, (method, fits) in zip(panels[2:], found.items(), strict=False):
        errors = _errors(example, fits)
        middle = errors.argsort()[len(errors) // 2]
        ax.plot(x, example.signal.truth(x), color=style.ACCENT, linewidth=0.6)
        ax.plot(x, fits["fitted"][middle], color=style.MODEL, linewidth=1.2)
        titles.append(method)
    for ax, title in zip(panels, titles, strict=False):
        ax.set_title(title, fontsize=10)
    for ax in panels[len(titles) :]:
        ax.set_axis_off()
    return figure
