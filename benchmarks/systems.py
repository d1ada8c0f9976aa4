"""Dynamic systems: free-run error and speed, beside SysIdentPy and linear models."""

import itertools
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import linear_systems, plants
from benchmarks.common import print_table, run
from leanfit import NARX
from leanfit.core.arrays import Floats
from leanfit.rbf.model import IGNORED

SKIPPED = 50  # samples at the start of a test part, which may serve as start values
NOISES = (0.02, 0.05, 0.1)
SETTINGS = list(itertools.product((3, 4, 5), (1, 2, 3)))  # SysIdentPy's lags and degree


class Split(NamedTuple):
    """A system's training part and test part."""

    u: Floats
    y: Floats
    test_u: Floats
    test_y: Floats
    skipped: int = SKIPPED


def table(data: Path, *names: str) -> Floats:
    """Return the rows of some files, joined."""
    paths = (data / "systems" / f"{name}.csv" for name in names)
    return np.vstack([np.loadtxt(path, delimiter=",", skiprows=1) for path in paths])


def parted(training: Floats, test: Floats, skipped: int = SKIPPED) -> Split:
    """Return two tables as a split. One of more than two columns has three inputs."""
    inputs = 1 if training.shape[1] == 2 else 3
    return Split(*np.hsplit(training, [inputs]), *np.hsplit(test, [inputs]), skipped)


def cut(data: Path, name: str, share: float, skipped: int = SKIPPED) -> Split:
    """Return a file's first rows for training, and the rest for the test."""
    whole = table(data, name)
    return parted(*np.split(whole, [int(share * len(whole))]), skipped)


def splits(data: Path) -> dict[str, Split]:
    """Return the short records of one input and one output."""
    tanks = table(data, "cascaded_tanks_est"), table(data, "cascaded_tanks_val")
    return {
        "cascaded tanks": parted(*tanks),
        "coupled drives, low": cut(data, "ced_low", 0.8, 10),
        "coupled drives, high": cut(data, "ced_high", 0.8, 10),
        "gas furnace": cut(data, "gas_furnace", 0.5),
        "dryer": cut(data, "dryer", 0.5),
        "actuator": cut(data, "hydraulic_actuator", 0.5),
        "heat exchanger": cut(data, "heat_exchanger", 0.75),
    }


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """Return the CPU seconds of one call, and its result."""
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def fitted(u: Any, y: Any, seed: int = 0) -> Any:
    """Return the default model, fitted on one thread."""
    with warnings.catch_warnings(action="ignore"):
        return NARX(random_state=seed, n_jobs=1).fit(u, y).model_


def rmse(run: Floats, y: Floats, skipped: int = SKIPPED) -> float:
    """Return the error after the first samples; infinity if the run diverged."""
    with np.errstate(all="ignore"):
        squares = (run.reshape(y.shape) - y)[skipped:] ** 2
        return float(np.nan_to_num(np.sqrt(squares.mean()), nan=np.inf))


def free_run(model: Any, split: Split) -> Floats:
    """Simulate the test part, from the start values that it allows or that the model needs."""
    return model.simulate(split.test_u, split.test_y[: max(split.skipped, model.memory)])


def error(model: Any, split: Split) -> float:
    """Return the error of that run."""
    return rmse(free_run(model, split), split.test_y, split.skipped)


def linear_errors(split: Split) -> list[float]:
    """Return the errors of ARX and of a subspace model, with orders chosen on the training part."""
    peers = linear_systems.arx, linear_systems.subspace
    runs = (linear_systems.chosen(peer, split.u, split.y) for peer in peers)
    start = split.test_y[: split.skipped]
    return [rmse(run(split.test_u, start), split.test_y, split.skipped) for run in runs]


def described(model: Any) -> str:
    """Return a model's form and size."""
    form = f"{model.states} states" if hasattr(model, "states") else f"{len(model.terms)} lags"
    return f"{form}, {model.size} units"


def numbers(model: Any) -> int:
    """Return how many fitted numbers a model's free run uses."""
    if hasattr(model, "states"):
        parts = model.linear, model.bias, model.directions, model.effects, model.units
        return sum(part.size for part in parts)
    return 1 + len(model.linear) + model.size + 2 * int((model.network.widths < IGNORED).sum())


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
    peer.fit(X=split.u, y=split.y)
    return peer


def frols_run(peer: Any, split: Split) -> Floats:
    """Return SysIdentPy's free run on the test part."""
    return peer.predict(X=split.test_u, y=split.test_y[: peer.max_lag])


def best_peer(split: Split) -> float:
    """Return SysIdentPy's least test error over lags and degrees."""
    with warnings.catch_warnings(action="ignore"):
        runs = (frols_run(frols(split, *setting), split) for setting in SETTINGS)
        return min(rmse(run, split.test_y, split.skipped) for run in runs)


def measured(data: Path) -> None:
    """Free-run RMSE on the short records, beside linear models."""

    def row(name: str, split: Split) -> list[Any]:
        seconds, model = timed(lambda: fitted(split.u, split.y))
        ours, linear = error(model, split), linear_errors(split)
        return [name, described(model), ours, *linear, ours / min(linear), seconds]

    fitted(*cut(data, "ced_high", 0.8)[:2])  # compiles
    headings = ["system", "model", "leanfit", "ARX", "subspace", "ratio to the better", "fit, s"]
    print_table(headings, itertools.starmap(row, splits(data).items()))


def polynomial(data: Path) -> None:
    """SysIdentPy's least free-run RMSE on the short records, and the seconds that it takes."""
    rows = ([name, *timed(partial(best_peer, split))[::-1]] for name, split in splits(data).items())
    print_table(["system", "SysIdentPy", "nine fits, s"], rows)


def seeds(data: Path) -> None:
    """Free-run RMSE on the shortest records, over five seeds."""

    def row(name: str, split: Split) -> list[Any]:
        errors = [error(fitted(split.u, split.y, seed), split) for seed in range(5)]
        return [name, *np.quantile(errors, [0, 0.5, 1])]

    short = (row(name, split) for name, split in splits(data).items() if len(split.y) < 2000)
    print_table(["system", "least", "median", "greatest"], short)


def _long(training: Floats, tests: dict[str, Floats], skipped: int = SKIPPED) -> None:
    """Print the errors of one fit, in thousandths of the output's unit."""
    seconds, model = timed(lambda: fitted(*training.T))

    def row(name: str, test: Floats) -> list[Any]:
        split = parted(training, test, skipped)
        errors = 1e3 * np.array([error(model, split), *linear_errors(split)])
        return [name, described(model), *errors, seconds]

    headings = ["test", "model", "leanfit", "ARX", "subspace", "fit, s"]
    print_table(headings, itertools.starmap(row, tests.items()))


def wiener_hammerstein(data: Path) -> None:
    """The Wiener-Hammerstein circuit, in mV."""
    training, test = (
        table(data, *(f"wiener_hammerstein_{part}_{half}" for half in (1, 2)))
        for part in ("train", "test")
    )
    _long(training, {"Wiener-Hammerstein": test})


def silverbox(data: Path) -> None:
    """Silverbox, in mV."""
    tests = {name: table(data, f"silverbox_test_{name}") for name in ("multisine", "arrow")}
    _long(table(data, "silverbox_train"), tests)


def emps(data: Path) -> None:
    """The electro-mechanical positioning system, in mm."""
    _long(table(data, "emps_train"), {"EMPS": table(data, "emps_test")}, 20)


def outputs(data: Path) -> None:
    """Several outputs: one joint model, beside a model for each output."""

    def row(name: str) -> list[Any]:
        split = cut(data, f"daisy_{name}", 0.5)
        seconds, joint = timed(lambda: fitted(split.u, split.y))
        columns = zip(split.y.T, split.test_y.T, strict=True)
        singles = [(fitted(split.u, y), split._replace(test_y=test)) for y, test in columns]
        apart = np.sqrt(np.mean([error(*single) ** 2 for single in singles]))
        counts = numbers(joint), sum(numbers(model) for model, _ in singles)
        errors = error(joint, split), apart, *linear_errors(split)
        return [name, described(joint), *errors, *counts, seconds]

    headings = ["system", "joint model", "joint", "one each", "ARX", "subspace"]
    headings += ["numbers, joint", "numbers, one each", "fit, s"]
    print_table(headings, map(row, ("glass_furnace", "evaporator")))


def _halves(experiment: plants.Experiment) -> tuple[Split, Floats]:
    """Return the first 1,200 samples for training, the rest for the test, and the test's truth."""
    u, y, truth = (np.split(series[:, None], [1200]) for series in experiment[:3])
    return Split(u[0], y[0], u[1], y[1]), truth[1]


def _against_noise(names: list[str], make: Callable[..., plants.Experiment], seed: int) -> None:
    def relative(name: str, seed: int, noise: float) -> float:
        split, truth = _halves(experiment := make(name, seed, noise, samples=2400))
        return rmse(free_run(fitted(split.u, split.y), split), truth) / experiment.sigma

    # Each plant meets each kind of input once and each level of noise once.
    rows = (
        [name, *(relative(name, seed + (i + k) % 3, noise) for k, noise in enumerate(NOISES))]
        for i, name in enumerate(names)
    )
    print_table(["plant", *(f"noise {noise:.0%}" for noise in NOISES)], rows)


def simulated(data: Path) -> None:
    """Simulated plants: error against the noise-free output, over the noise's deviation."""
    _against_noise(list(plants.PLANTS), plants.experiment, 30)


def wiener(data: Path) -> None:
    """Simulated Wiener plants, measured in the same way."""
    _against_noise(list(plants.SENSORS), plants.wiener, 60)


def resonant(data: Path) -> None:
    """Lightly damped linear plants with 5% noise, measured in the same way."""

    def row(order: int, seed: int) -> list[Any]:
        split, truth = _halves(experiment := plants.resonant(order, seed, samples=2400))
        model, peers = fitted(split.u, split.y), (linear_systems.arx, linear_systems.subspace)
        start = split.test_y[:SKIPPED]
        runs = [linear_systems.chosen(peer, *split[:2])(split.test_u, start) for peer in peers]
        errors = (rmse(run, truth) / experiment.sigma for run in (free_run(model, split), *runs))
        return [order, described(model), *errors]

    rows = map(row, (8, 8, 10, 10), range(60, 64))
    print_table(["order", "model", "leanfit", "ARX", "subspace"], rows)


def feedback(data: Path) -> None:
    """A first-order plant under PI control: error in open loop, over the output's deviation."""

    def row(gains: tuple[float, float] | None, set_point: float, pole: float) -> list[Any]:
        errors = []
        for seed in range(60, 65):
            log, test = plants.controlled(gains, set_point, seed, pole)
            split = Split(*(series[:, None] for series in (*log[:2], *test[:2])))
            arx = linear_systems.chosen(linear_systems.arx, split.u, split.y)
            runs = free_run(fitted(log.u, log.y), split), arx(split.test_u, split.test_y[:SKIPPED])
            errors.append([rmse(run, test.y) / test.y.std() for run in runs])
        ours, theirs = np.transpose(errors)
        figures = np.median(ours), ours.max(), np.median(theirs)
        return [str(gains or "open loop"), set_point, pole, *figures]

    cases = [((2, 0.2), 0.05, 0.95), ((2, 0.2), 0.2, 0.95), ((2, 0.2), 2.0, 0.95)]
    cases += [((0.5, 0.05), 0.2, 0.95), ((5, 0.5), 0.2, 0.99), (None, 1.0, 1.0)]
    headings = ["gains", "set point", "disturbance's pole", "median", "greatest", "ARX, median"]
    print_table(headings, itertools.starmap(row, cases))


if __name__ == "__main__":
    short = measured, polynomial, seeds, outputs, simulated, wiener, resonant, feedback
    run(__doc__, wiener_hammerstein, silverbox, emps, *short)
