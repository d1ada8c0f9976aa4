"""Free-knot splines beside their peers: optimality, accuracy and speed."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy.interpolate import make_lsq_spline, make_smoothing_spline, splev, splrep

from benchmarks import common, smoothing
from benchmarks.common import geometric_mean, print_table, seconds
from benchmarks.signals import EXAMPLES, SIGNALS
from leanfit import GAS, Memetic, SplineRegressor
from leanfit.core.arrays import Floats, Ints

least_squares = partial(SplineRegressor, noise="independent")


def titanium(data: Path) -> None:
    """Titanium, five cubic knots: RSS over 20 seeds."""
    x, y = common.load(data / "curves" / "titanium.csv")
    other = np.where(x == 695, 0.644, y)  # copies of the data differ in this one row
    rows = []
    for name, values in (("as in the file", y), ("with 0.644 at 695", other)):
        fits = [least_squares(random_state=seed).fit(x, values) for seed in range(20)]
        rss = [fit.front_.member(5).rss for fit in fits]
        rows.append([name, f"{min(rss):.7f}", f"{max(rss):.7f}"])
    print_table(["data", "least RSS", "greatest RSS"], rows)


def broken_lines(data: Path) -> None:
    """Degree 1: our RSS over pwlf's (slow: pwlf takes about ten minutes)."""
    import pwlf

    rows = []
    for name, (x, y) in common.load_all(data / "curves").items():
        front = least_squares(degree=1, max_size=6).fit(x, y).front_
        ratios = []
        for size in (3, 6):
            peer = pwlf.PiecewiseLinFit(x, y, seed=0)
            peer.fit(size + 1)
            ratios.append(front.member(size).rss / np.sum((peer.predict(x) - y) ** 2))
        rows.append([name, *ratios])
    everything = [ratio for row in rows for ratio in row[1:]]
    print_table(["curve", "3 knots", "6 knots"], rows)
    print(f"Geometric mean {geometric_mean(everything):.3f}, worst {max(everything):.4f}\n")


def steps(data: Path) -> None:
    """Degree 0, sizes 0 to 12: largest relative difference from a plain dynamic programme."""
    differences = []
    for x, y in common.load_all(data / "curves").values():
        front = least_squares(degree=0, max_size=12).fit(x, y).front_
        differences.append(np.abs(front.rss / _best_steps(x, y, 12)[front.sizes] - 1).max())
    print(f"{max(differences):.1e}\n")


def _best_steps(x: Floats, y: Floats, most: int) -> Floats:
    y = y - y.mean()
    _, means, counts = smoothing.merge_ties(x, y)
    weights, sums = (np.concatenate([[0], np.cumsum(a)]) for a in (counts, counts * means))
    spans = weights - weights[:, None]
    explained = np.where(spans > 0, (sums - sums[:, None]) ** 2 / np.maximum(spans, 1), -np.inf)
    best = [explained[0]]
    for _ in range(most):
        best.append((best[-1][:, None] + explained).max(axis=0))
    return y @ y - np.array(best)[:, -1]


def fitpack(data: Path) -> None:
    """Cubic knots needed for the RSS of our chosen model."""
    rows = []
    for name, (x, y) in common.load_all(data / "curves").items():
        fit = least_squares().fit(x, y)
        size = max(fit.model_.size, 1)
        sites, means, counts = smoothing.merge_ties(x, y)
        scatter = y @ y - counts @ means**2
        knots = splrep(sites, means, np.sqrt(counts), s=fit.front_.member(size).rss - scatter)[0]
        rows.append([name, size, len(knots) - 8, (len(knots) - 8) / size])
    print_table(["curve", "leanfit", "FITPACK", "ratio"], rows)
    print(f"Geometric mean {geometric_mean(row[-1] for row in rows):.2f}\n")


def effort(data: Path) -> None:
    """The most that ten times the effort lowers the RSS of a size up to the chosen one."""
    curves = common.load_all(data / "curves") | {n: s.draw(0) for n, s in EXAMPLES.items()}

    def row(name: str) -> list[object]:
        plain = least_squares().fit(*curves[name]).front_
        hard = least_squares(search=Memetic(effort=10)).fit(*curves[name]).front_
        sizes = range(min(plain.chosen, hard.reach) + 1)
        gains = [1 - hard.member(size).rss / plain.member(size).rss for size in sizes]
        return [name, plain.chosen, f"{max(gains):.2%}", int(np.argmax(gains))]

    print_table(["curve", "chosen size", "largest gain", "at size"], map(row, curves))


def accuracy(data: Path) -> None:
    """Median MSE against the truth."""

    def row(name: str) -> list[object]:
        signal = SIGNALS[name]
        draws = [signal.draw(seed) for seed in range(signal.draws)]
        fits = [(x, SplineRegressor().fit(x, y).model_) for x, y in draws]
        errors = [signal.mse(x, model(x)) for x, model in fits]
        return [name, signal.draws, np.median(errors), np.median([m.size for _, m in fits])]

    print_table(["signal", "draws", "median MSE", "median size"], map(row, SIGNALS))


def held_out(data: Path) -> None:
    """Five-fold held-out RMSE over that of a smoothing spline."""
    rows = []
    for name, (x, y) in common.load_all(data / "curves").items():
        peer = smoothing.held_out_rmse(smoothing.smoothing_spline, x, y)
        fits = [partial(_predictor, average=average) for average in (False, True)]
        rows.append([name, *(smoothing.held_out_rmse(fit, x, y) / peer for fit in fits)])
    rows.append(["geometric mean", *map(geometric_mean, list(zip(*rows, strict=True))[1:])])
    print_table(["curve", "one model", "average"], rows)


def _predictor(x: Floats, y: Floats, average: bool) -> smoothing.Curve:
    return least_squares(average=average).fit(x, y).predict


def speed(data: Path) -> None:
    """Warm fits, in seconds."""
    import pwlf

    jobs = []
    for name, signal in EXAMPLES.items():
        x, y = signal.draw(1)
        ours = partial(SplineRegressor().fit, x, y)
        jobs.append(
            (
                f"{name}, default",
                ours,
                "make_smoothing_spline",
                partial(make_smoothing_spline, x, y),
            )
        )
    greedy = partial(splrep, x, y, s=len(x) * signal.sigma**2)
    jobs.append((f"{name}, default", ours, "FITPACK, told σ", greedy))
    x, y = SIGNALS["ex1"].draw(1)
    ours = partial(SplineRegressor(max_size=30).fit, x, y)
    jobs.append(
        ("ex1, sizes 0 to 30", ours, "GAS on SciPy, sizes 14 to 30", partial(_gas_on_scipy, x, y))
    )
    for name in ("titanium", "mcycle", "lidar"):
        x, y = common.load(data / "curves" / f"{name}.csv")
        ours = partial(SplineRegressor(degree=1, max_size=9).fit, x, y)
        peer = partial(pwlf.PiecewiseLinFit(x, y, seed=0).fit, 7)
        jobs.append((f"{name}, linear sizes 0 to 9", ours, "pwlf, 6 knots", peer))

    def row(job: str, ours: partial, name: str, peer: partial) -> list[object]:
        ours()
        mine, theirs = seconds(ours, 21), seconds(peer, 21, budget=1)
        return [job, mine, name, theirs, theirs / mine]

    print_table(["job", "leanfit", "peer", "its time", "ratio"], (row(*job) for job in jobs))


def _gas_on_scipy(x: Floats, y: Floats) -> None:
    """Run Pittman's search at her settings for example 1, with SciPy as its solver."""

    def rss(string: Ints) -> float:
        knots = np.concatenate([[x[0]] * 4, x[1 + string], [x[-1]] * 4])
        try:
            errors = make_lsq_spline(x, y, knots)(x) - y
        except (ValueError, np.linalg.LinAlgError):
            return np.inf
        return np.nan_to_num(errors @ errors, nan=np.inf)

    rng = np.random.default_rng(0)
    for size in range(14, 31):
        GAS().run(lambda strings: np.array(list(map(rss, strings))), size, len(x) - 2, rng)


def long_curves(data: Path) -> None:
    """Example 1 with many rows."""
    signal, rows = SIGNALS["ex1"], []
    x, y = signal.draw(0, 10**6)
    SplineRegressor().fit(x[::10], y[::10])
    elapsed, fit = common.timed(partial(SplineRegressor().fit, x, y))
    rows.append(["leanfit", elapsed, fit.model_.size, signal.mse(x, fit.predict(x)) ** 0.5])
    elapsed, peer = common.timed(partial(splrep, x, y, s=len(x) * signal.sigma**2))
    rows.append(
        ["FITPACK, told σ", elapsed, len(peer[0]) - 8, signal.mse(x, splev(x, peer)) ** 0.5]
    )
    print_table(["a million rows", "seconds", "knots", "RMSE against the truth"], rows)
    code = (
        "from benchmarks.splines import *; fit = SplineRegressor().fit; draw = SIGNALS['ex1'].draw;"
        "fit(*draw(0, 10000)); print(common.timed(partial(fit, *draw(0, {})))[0])"
    )
    runs = {rows: common.measure("-c", code.format(rows)) for rows in (10**5, 10**6, 10**7)}
    table = [[rows, float(usage.output), usage.megabytes] for rows, usage in runs.items()]
    print_table(["rows", "seconds", "peak MB of the process"], table)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sections = titanium, broken_lines, steps, fitpack, effort, accuracy, held_out
    common.run(__doc__, *sections, speed, long_curves)
