"""Many curves at once: 240 noisy broken lines of 2,000 rows, each with six corners."""

import tempfile
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import common
from benchmarks.common import Usage, measure, print_table, seconds, timed
from leanfit import SplineRegressor, fit_many
from leanfit.core.arrays import Floats

LINES = SplineRegressor(degree=1)


def curves() -> dict[int, tuple[Floats, Floats]]:
    """Return the curves by number."""
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 2000)

    def curve() -> Floats:
        corners = np.r_[0, np.sort(rng.uniform(0.05, 0.95, 6)), 1]
        return np.interp(x, corners, rng.normal(size=8)) + rng.normal(0, 0.1, len(x))

    return {number: (x, curve()) for number in range(240)}


def workers(_: Path) -> None:
    """All 240, with the size chosen automatically."""
    data = curves()
    run = partial(fit_many, LINES, data, progress=False)
    run(n_jobs=1)  # compiles, if need be
    times = {
        "one worker": seconds(partial(run, n_jobs=1), 3, 10),
        "two workers": seconds(partial(run, n_jobs=2), 3, 10),
    }
    for backend, name in (("threading", "two threads"), ("loky", "two fresh processes")):
        with joblib.parallel_config(backend):
            times[name] = timed(partial(run, n_jobs=2))[0]
    rows = ([name, time, times["one worker"] / time] for name, time in times.items())
    print_table(["fit_many", "seconds", "speed-up"], rows)


def groups(_: Path) -> None:
    """10,000 short curves, of 30 rows and one corner."""
    rng, x = np.random.default_rng(1), np.arange(30.0)
    y = np.minimum(x, rng.uniform(8, 22, (10_000, 1))) + rng.normal(0, 0.5, (10_000, len(x)))
    data = {key: (x, each) for key, each in enumerate(y)}
    single = SplineRegressor(degree=1, n_jobs=1).fit(*data[0])
    alone = timed(lambda: [single.fit(*data[key]) for key in range(500)])[0] * len(data) / 500
    with tempfile.TemporaryDirectory() as folder:
        command = _by_id(data, Path(folder, "curves.csv"))
    rows = [
        ["a plain loop on one core, from 500", alone, None],
        ["fit_many", timed(partial(fit_many, LINES, data, progress=False))[0], None],
        ["leanfit spline --by", command.seconds, round(command.megabytes)],
    ]
    print_table(["", "seconds", "MB"], rows)


def _by_id(data: dict[int, tuple[Floats, Floats]], path: Path) -> Usage:
    frames = (pd.DataFrame({"id": key, "x": x, "y": y}) for key, (x, y) in data.items())
    pd.concat(frames).to_csv(path, index=False)
    return measure("-m", "leanfit", "spline", path, "--by", "id", "--degree", "1")


def peer(_: Path) -> None:
    """Beside pwlf, which fits one curve and is told the number of knots."""
    import pwlf

    data = curves()
    fit_many(LINES, {0: data[0]})
    ours, fits = timed(partial(fit_many, LINES, data, progress=False))
    theirs = pwlf.PiecewiseLinFit(*data[0], seed=0)
    with threadpool_limits(1):  # its solves are too small to gain from threads
        their_time = timed(partial(theirs.fit, 7))[0]
    with tempfile.TemporaryDirectory() as folder:
        command = _by_id(data, Path(folder, "curves.csv"))
    rows = [
        ["pwlf", 1, their_time, f"{theirs.ssr:.4f}"],
        ["fit_many", len(fits), ours, f"{fits[0].front_.member(6).rss:.4f}"],
        ["leanfit spline --by", len(command.output.splitlines()) - 1, command.seconds, None],
    ]
    print_table(["", "curves", "seconds", "RSS of the first, 6 knots"], rows)


if __name__ == "__main__":
    common.run(__doc__, workers, groups, peer)
