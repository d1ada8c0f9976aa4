"""Dynamic systems: free-run error and speed, beside SysIdentPy."""

import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import plants
from benchmarks.common import geometric_mean, load, print_table, run, seconds, timed
from leanfit import NARX
from leanfit.core.arrays import Floats

SKIPPED = 50  # samples at the start of a test part, which may serve as start values
NOISES = (0.02, 0.05, 0.1)
SETTINGS = list(itertools.product((3, 4, 5), (1, 2, 3)))  # SysIdentPy's lags and degree


class Split(NamedTuple):
    """A system's training part and test part."""

    u: Floats
    y: Floats
    test_u: Floats
    test_y: Floats


def splits(data: Path) -> dict[str, Split]:
    """Return the six systems."""

    def part(name: str) -> Floats:
        return np.array(load(data / "systems" / f"{name}.csv"))

    def cut(name: str, share: float) -> Split:
        whole = part(name)
        end = int(share * whole.shape[1])
        return Split(*whole[:, :end], *whole[:, end:])

    return {
        "cascaded tanks": Split(*part("cascaded_tanks_est"), *part("cascaded_tanks_val")),
        "gas furnace": cut("gas_furnace", 0.5),
        "dryer": cut("dryer", 0.5),
        "actuator": cut("hydraulic_actuator", 0.5),
        "heat exchanger": cut("heat_exchanger", 0.75),
        "Silverbox": Split(*part("silverbox_train")[:, :10_000], *part("silverbox_test_multisine")),
    }


def rmse(run: Floats, y: Floats) -> float:
    """Return the error after the first samples; infinity if the run diverged."""
    return float(np.nan_to_num(np.sqrt(np.mean((run - y)[SKIPPED:] ** 2)), nan=np.inf))


def free_run(fit: NARX, u: Floats, y: Floats) -> Floats:
    """Simulate from no more start values than the model needs."""
    return fit.simulate(u, y[: fit.model_.memory])


def frols(split: Split, lags: int, degree: int) -> Any:
    """Return SysIdentPy's polynomial model, with its terms chosen by BIC."""
    from sysidentpy.basis_function import Polynomial
    from sysidentpy.model_structure_selection import FROLS
    from sysidentpy.parameter_estimation import LeastSquares

    peer = FROLS(
        xlag=lags,
        ylag=lags,
        info_criteria="bic",
        n_info_values=20,
        basis_function=Polynomial(degree),
        estimator=LeastSquares(),
    )
    peer.fit(X=split.u[:, None], y=split.y[:, None])
    return peer


def frols_run(peer: Any, split: Split) -> Floats:
    """Return SysIdentPy's free run on the test part."""
    return peer.predict(X=split.test_u[:, None], y=split.test_y[: peer.max_lag, None]).ravel()


def best_peer(split: Split) -> float:
    """Return SysIdentPy's least test error over lags and degrees."""
    with warnings.catch_warnings(action="ignore"):
        runs = (frols_run(frols(split, *setting), split) for setting in SETTINGS)
        return min(rmse(run, split.test_y) for run in runs)


def measured(data: Path) -> None:
    """Free-run RMSE on six systems."""

    def rows() -> Iterator[list[Any]]:
        ratios = []
        for name, split in splits(data).items():
            fit, peer = NARX().fit(split.u, split.y), best_peer(split)
            error = rmse(free_run(fit, split.test_u, split.test_y), split.test_y)
            ratios.append(error / peer)
            yield [name, len(split.y), fit.model_.size, error, peer, ratios[-1]]
        yield ["geometric mean", *[None] * 4, geometric_mean(ratios)]

    print_table(["system", "samples", "units", "leanfit", "SysIdentPy", "ratio"], rows())


def seeds(data: Path) -> None:
    """Free-run RMSE on the short records, over ten seeds."""

    def row(name: str, split: Split) -> list[Any]:
        fits = (NARX(random_state=seed).fit(split.u, split.y) for seed in range(10))
        errors = [rmse(free_run(fit, split.test_u, split.test_y), split.test_y) for fit in fits]
        return [name, *np.quantile(errors, [0, 0.5, 1])]

    short = (row(name, split) for name, split in splits(data).items() if len(split.y) < 2000)
    print_table(["system", "least", "median", "greatest"], short)


def simulated(data: Path) -> None:
    """Simulated plants: error against the noise-free output, over the noise's deviation."""

    def error(name: str, seed: int, noise: float) -> float:
        u, y, truth, sigma = plants.experiment(name, seed, noise, samples=2400)
        fit = NARX().fit(u[:1200], y[:1200])
        return rmse(free_run(fit, u[1200:], y[1200:]), truth[1200:]) / sigma

    # Each plant meets each kind of input once and each level of noise once.
    rows = (
        [name, *(error(name, 30 + (i + k) % 3, noise) for k, noise in enumerate(NOISES))]
        for i, name in enumerate(plants.PLANTS)
    )
    print_table(["plant", *(f"noise {noise:.0%}" for noise in NOISES)], rows)


def silverbox(data: Path) -> None:
    """Silverbox, fitted to all 65,062 training samples."""
    u, y = load(data / "systems/silverbox_train.csv")
    NARX(max_size=1).fit(u[:200], y[:200])
    elapsed, fit = timed(lambda: NARX().fit(u, y))
    errors = []
    for name, end in (("multisine", None), ("arrow", None), ("arrow", 32_000)):
        u, y = (column[:end] for column in load(data / f"systems/silverbox_test_{name}.csv"))
        errors.append(1e3 * rmse(free_run(fit, u, y), y))
    headings = ["units", "multisine, mV", "arrow, mV", "arrow, first 32,000, mV", "fit, s"]
    print_table(headings, [[fit.model_.size, *errors, elapsed]])


def speed(data: Path) -> None:
    """Seconds to fit, and microseconds a sample to simulate."""

    def row(name: str, split: Split) -> list[Any]:
        elapsed, fit = timed(lambda: NARX().fit(split.u, split.y))
        peer_elapsed, peer = timed(lambda: frols(split, 5, 2))
        grid_elapsed, _ = timed(lambda: [frols(split, *setting) for setting in SETTINGS])
        ours = seconds(lambda: free_run(fit, split.test_u, split.test_y))
        theirs, scale = seconds(lambda: frols_run(peer, split)), 1e6 / len(split.test_y)
        fits = elapsed, peer_elapsed, grid_elapsed
        return [name, *fits, scale * ours, scale * theirs, theirs / ours]

    systems = splits(data)
    NARX(max_size=1).fit(*systems["gas furnace"][:2])
    headings = ["system", "fit", "one SysIdentPy fit", "its nine settings"]
    headings += ["simulate", "SysIdentPy", "times faster"]
    with warnings.catch_warnings(action="ignore"):
        print_table(headings, itertools.starmap(row, systems.items()))


if __name__ == "__main__":
    run(__doc__, measured, seeds, simulated, silverbox, speed)
