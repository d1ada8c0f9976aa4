"""Networks against exhaustive search, pymoo, OMP, abess, Gaussian processes and erbf."""

import itertools
import warnings
from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import BayesianRidge, OrthogonalMatchingPursuit, RidgeCV
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.common import geometric_mean, load, measure, print_table, run
from benchmarks.systems import timed
from leanfit import MOGA, RBFRegressor, grid

TABLES = ("airfoil", "concrete", "yacht", "power_plant", "kin8nm", "volcano")
GRID_1, GRID_2 = grid((0, 1), 50), grid([(0, 2), (0, 2)], 10)
SIZES = range(1, 41)

network = partial(RBFRegressor, n_jobs=1, progress=False)


def simulation_1(rng, rows=100):
    """Return inputs, the truth and its noise level. So do the generators that follow."""
    X = rng.uniform(0, 1, (rows, 1))
    return X, np.sin(5 * np.pi * X[:, 0]), 0.2


def simulation_2(rng, rows=400):
    X = rng.uniform(0, 2, (rows, 2))
    return X, np.sin(np.pi * X[:, 0]) + np.cos(2 * np.pi * X[:, 1]), 0.2


def friedman(rng, rows=300):
    return *datasets.make_friedman1(rows, random_state=rng.integers(2**31)), 1.0


def linear(rng, rows=60):
    X = rng.normal(size=(rows, 5))
    return X, X @ [1.5, -1, 0.7, 0.4, -0.2], 1.5


def nearly_linear(rng, rows=120):
    X = rng.normal(size=(rows, 8))
    return X, X[:, :4] @ [1, -1, 0.5, 0.5] + 0.5 * np.sin(2 * X[:, 0]), 1.0


def wide(rng, rows=40):
    X = rng.normal(size=(rows, 60))
    return X, X[:, :3] @ [2, -1, 1], 0.5


def uneven_noise(rng, rows=300):
    X = rng.uniform(0, 1, (rows, 2))
    return X, np.sin(4 * X[:, 0]) * np.exp(X[:, 1]), 0.05 + 0.5 * X[:, 0]


def draw(generator, seed, **options):
    """Return inputs, noisy outputs and the truth."""
    rng = np.random.default_rng(seed)
    X, truth, noise = generator(rng, **options)
    return X, truth + noise * rng.normal(size=len(X)), truth


def fresh(generator, seed):
    return draw(generator, [seed, 1], rows=2000)


def design(X, centers, width):
    return np.exp(-((X[:, None] - centers) ** 2).sum(axis=2) / (2 * width**2))


def subset_rss(columns, y):
    matrix = np.column_stack([np.ones(len(y)), columns])
    return float(np.sum((y - matrix @ np.linalg.lstsq(matrix, y)[0]) ** 2))


def exhaustive_rss(columns, y, size):
    centred, target = columns - columns.mean(axis=0), y - y.mean()
    subsets = np.array(list(itertools.combinations(range(columns.shape[1]), size)))
    grams, pulls = (centred.T @ centred)[subsets[:, :, None], subsets[:, None]], centred.T @ target
    explained = (np.linalg.solve(grams, pulls[subsets, None])[..., 0] * pulls[subsets]).sum(axis=1)
    return subset_rss(columns[:, subsets[explained.argmax()]], y)


def nsga2(columns, y, seed):
    """Return the least RSS at each size among everything that NSGA-II evaluated."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.problem import ElementwiseProblem
    from pymoo.operators.crossover.ux import UniformCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling
    from pymoo.optimize import minimize

    least = np.full(columns.shape[1] + 1, np.inf)

    class Subsets(ElementwiseProblem):
        def _evaluate(self, bits, out):
            out["F"] = rss, size = subset_rss(columns[:, bits], y), bits.sum()
            least[size] = min(least[size], rss)

    operators = BinaryRandomSampling(), UniformCrossover(), BitflipMutation()
    algorithm = NSGA2(
        50, **dict(zip(("sampling", "crossover", "mutation"), operators, strict=True))
    )
    problem = Subsets(n_var=columns.shape[1], n_obj=2, xl=0, xu=1, vtype=bool)
    minimize(problem, algorithm, ("n_gen", 300), seed=seed)
    return least[SIZES]


def sparse_rss(make, columns, y):
    """Return the RSS of a sparse regressor's subset at each size, refitted by least squares."""
    scaled = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    return [subset_rss(columns[:, make(size).fit(scaled, y).coef_ != 0], y) for size in SIZES]


def grid_rss(X, y, search=None):
    front = network(centers=GRID_2, width=0.2, max_size=40, search=search).fit(X, y).front_
    return np.array([front.member(k).rss if k >= front.sizes[0] else np.inf for k in SIZES])


def gaussian_process(X, y):
    kernel = kernels.ConstantKernel() * kernels.RBF(np.ones(X.shape[1])) + kernels.WhiteKernel(0.1)
    return GaussianProcessRegressor(kernel, normalize_y=True).fit(X[:1500], y[:1500])


def standardised(train, test, *outputs):
    mean, deviation = train.mean(axis=0), train.std(axis=0)
    return (train - mean) / deviation, (test - mean) / deviation, *outputs


def split(X, y, seed=0):
    return standardised(*train_test_split(X, y, test_size=0.2, random_state=seed))


def rmse(fit, X, y):
    return float(np.sqrt(np.mean((fit.predict(X) - y) ** 2)))


def enumeration(data):
    """Simulation 1's grid: draws of 20 on which the search equals exhaustive enumeration."""
    equal = np.zeros(4, dtype=int)
    for seed in range(20):
        X, y, _ = draw(simulation_1, seed)
        front, columns = network(centers=GRID_1, width=0.1).fit(X, y).front_, design(X, GRID_1, 0.1)
        for size in range(1, 5):
            equal[size - 1] += np.isclose(front.member(size).rss, exhaustive_rss(columns, y, size))
    print_table(["size 1", "size 2", "size 3", "size 4"], [equal.tolist()])


def subsets(data):
    """Simulation 2's grid: each peer's RSS over the search's, at sizes 1 to 40 on 10 draws."""
    from abess import LinearRegression

    ratios = {}
    for seed in range(10):
        X, y, _ = draw(simulation_2, seed)
        columns, ours = design(X, GRID_2, 0.2), grid_rss(X, y)
        peers = {
            "pymoo NSGA-II": nsga2(columns, y, seed),
            "OMP": sparse_rss(lambda k: OrthogonalMatchingPursuit(n_nonzero_coefs=k), columns, y),
            "abess": sparse_rss(lambda k: LinearRegression(support_size=k), columns, y),
            "leanfit MOGA": grid_rss(X, y, MOGA()),
        }
        for name, rss in peers.items():
            ratios.setdefault(name, []).extend((rss / ours)[np.isfinite(rss)])
    print_table(
        ["peer", "cases", "peer better", "least ratio", "median ratio"],
        (
            [name, len(found), int(np.sum(np.less(found, 1 - 1e-9))), min(found), np.median(found)]
            for name, found in ratios.items()
        ),
    )


def free(data):
    """Simulation 2 on 20 draws: the chosen network."""

    def row(name, **options):
        found = []
        for seed in range(20):
            X, y, _ = draw(simulation_2, seed)
            fit, (T, _, truth) = network(**options).fit(X, y), fresh(simulation_2, seed)
            found.append((fit.model_.size, rmse(fit, X, y) ** 2, rmse(fit, T, truth) ** 2))
        (size, train, true), most = np.median(found, axis=0), np.max(found, axis=0)
        return name, size, most[0], train, true, most[2]

    on_grid = {"centers": GRID_2, "width": 0.2}
    print_table(
        ["search", "median size", "largest", "training MSE", "MSE against the truth", "largest"],
        [row("free centres"), row("grid", **on_grid), row("MOGA", search=MOGA(), **on_grid)],
    )


def tables(data):
    """Six tables: test RMSE."""
    from erbf import ERBFRegressor

    rows = []
    for name in TABLES:
        X, T, y, t = split(*load(data / "tables" / f"{name}.csv"))
        fits = network().fit(X, y), network(average=True).fit(X, y)
        peers = gaussian_process(X, y), ERBFRegressor(random_state=0).fit(X, y)
        ours, average, process, erbf = (rmse(fit, T, t) for fit in (*fits, *peers))
        figures = ours, average, process, erbf, ours / process, ours / erbf
        rows.append([name, fits[0].model_.size, *figures])
    means = [geometric_mean(column) for column in list(zip(*rows, strict=True))[2:]]
    headings = ["table", "units", "leanfit", "averaged", "GP", "erbf", "over GP", "over erbf"]
    print_table(headings, [*rows, ["geometric mean", None, *means]])


def small(data):
    """Small noisy tables: test RMSE in geometric mean over 20 draws or splits."""

    def generated(generator, seed):
        (X, y, _), (T, t, _) = draw(generator, seed), fresh(generator, seed)
        return standardised(X, T, y, t)

    def row(name, make):
        errors = []
        for X, T, y, t in map(make, range(20)):
            fits = network(), network(average=True), RidgeCV(np.logspace(-3, 3, 25))
            fits = *(fit.fit(X, y) for fit in fits), gaussian_process(X, y)
            errors.append([rmse(fit, T, t) for fit in fits])
        return name, len(X), X.shape[1], *map(geometric_mean, np.transpose(errors))

    sets = {g.__name__: partial(generated, g) for g in (linear, nearly_linear, wide, friedman)}
    sets["diabetes"] = partial(split, *datasets.load_diabetes(return_X_y=True))
    sets["ethanol"] = partial(split, *load(data / "tables" / "ethanol.csv"))
    headings = ["table", "rows", "inputs", "leanfit", "averaged", "ridge", "GP"]
    print_table(headings, itertools.starmap(row, sets.items()))


def few(data):
    """Smooth functions on a few rows: RMSE against the truth, in geometric mean over 40 draws."""

    def row(rows, inputs, noise):
        errors = []
        for rng in np.random.default_rng([rows, inputs]).spawn(40):
            X, waves, phase = (
                rng.random((rows, inputs)),
                rng.uniform(1, 4, inputs),
                rng.uniform(0, 6),
            )
            T = rng.uniform(X.min(axis=0), X.max(axis=0), (300, inputs))
            y, t = (np.sin(Z @ waves + phase) + Z[:, 0] for Z in (X, T))
            X, T, y, t = standardised(X, T, y + rng.normal(0, noise, rows), t)
            errors.append(
                [rmse(fit, T, t) for fit in (network().fit(X, y), gaussian_process(X, y))]
            )
        return rows, inputs, noise, *map(geometric_mean, np.transpose(errors))

    shapes = (5, 1), (8, 1), (12, 2)
    headings = ["rows", "inputs", "noise", "leanfit", "GP"]
    print_table(headings, (row(*shape, noise) for shape in shapes for noise in (0, 0.1)))


def slopes(data):
    """Many inputs that each add a slope: RMSE against the truth, in geometric mean over 5 draws."""

    def row(rows, inputs, noise, wave):
        errors = []
        for rng in np.random.default_rng([rows, inputs]).spawn(5):
            X = rng.normal(size=(rows + 2000, inputs))
            truth = X @ rng.normal(size=inputs) + wave * np.sin(2 * X[:, 0])
            y = truth[:rows] + rng.normal(0, noise, rows)
            fits = network().fit(X[:rows], y), BayesianRidge().fit(X[:rows], y)
            errors.append([rmse(fit, X[rows:], truth[rows:]) for fit in fits])
        return rows, inputs, noise, wave, *map(geometric_mean, np.transpose(errors))

    cases = (500, 200, 1.4, 0), (500, 200, 0.01, 0), (100, 300, 1, 0), (500, 50, 0.3, 2)
    headings = ["rows", "inputs", "noise", "wave", "leanfit", "ridge"]
    print_table(headings, itertools.starmap(row, cases))


def wild(data):
    """One wild cell: RMSE against the truth, over that of the fit without its row, on 120 draws."""
    generators = simulation_1, simulation_2, friedman, linear, nearly_linear, uneven_noise

    def row(column, distance):
        ratios = []
        for seed, generator in itertools.product(range(20), generators):
            (X, y, _), (T, _, truth) = draw(generator, seed), fresh(generator, seed)
            clean, cells = (
                rmse(network().fit(X[1:], y[1:]), T, truth),
                X[:, 0] if column == "X" else y,
            )
            cells[0] += (-1) ** seed * distance * np.ptp(cells)
            fits = network(), network(noise="independent")
            ratios.append([rmse(fit.fit(X, y), T, truth) / clean for fit in fits])
        means, spoilt = map(geometric_mean, np.transpose(ratios)), np.sum(np.greater(ratios, 2), 0)
        return column, distance, *means, *spoilt.tolist()

    headings = ["cell", "off by, in ranges", "ratio", "plain", "over 2", "plain"]
    print_table(headings, itertools.starmap(row, itertools.product("Xy", (1, 3, 10, 10_000))))


def sharp(data):
    """Real extremes: draws of 60 in which a row is left out, and in which that doubles the RMSE."""
    problems = {
        "log of a lognormal input": ("lognormal", 2, lambda X, n: np.log(X[:, 0])),
        "square of a lognormal input": ("lognormal", 1, lambda X, n: X[:, 0] ** 2),
        "root of an exponential input": ("exponential", 2, lambda X, n: np.sqrt(X[:, 0])),
        "step": ("uniform", 2, lambda X, n: 3.0 * (X[:, 0] > 0.6)),
        "peak over six rows": (
            "uniform",
            1,
            lambda X, n: 10 * np.exp(-(((X[:, 0] - 0.5) * n / 2) ** 2)),
        ),
        "pole near a corner": ("uniform", 2, lambda X, n: 1 / (0.05 + X.sum(axis=1))),
    }

    def row(name):
        (law, inputs, truth), dropped, doubled = problems[name], 0, 0
        for seed, rows in itertools.product(range(20), (40, 120, 400)):
            rng = np.random.default_rng([seed, rows])
            X, T = (getattr(rng, law)(size=(count, inputs)) for count in (rows, 4000))
            T = T[(T.clip(X.min(axis=0), X.max(axis=0)) == T).all(axis=1)]
            y, t = truth(X, rows) + rng.normal(0, 0.05, rows), truth(T, rows)
            if len((fit := network().fit(X, y)).outliers_):
                dropped += 1
                doubled += rmse(fit, T, t) > 2 * rmse(network(noise="independent").fit(X, y), T, t)
        return name, dropped, doubled

    print_table(["truth", "a row left out", "error doubled"], map(row, problems))


def coverage(data):
    """Percentage that 95% intervals cover at new points, over 40 draws."""

    def row(generator):
        covered = []
        for seed in range(40):
            fit, (T, t, truth) = network().fit(*draw(generator, seed)[:2]), fresh(generator, seed)
            ends = fit.predict_interval(T), fit.predict_interval(T, kind="observation")
            pairs = zip(ends, (truth, t), strict=True)
            covered.append([np.mean((low <= y) & (y <= high)) for (low, high), y in pairs])
        return generator.__name__, *100 * np.mean(covered, axis=0)

    generators = simulation_1, simulation_2, friedman, linear, nearly_linear, uneven_noise
    print_table(["problem", "curve", "observation"], map(row, generators))


def speed(data):
    """CPU seconds for the whole front on one thread, beside the peer's one fit."""

    def rows():
        X, y, _ = draw(simulation_2, 0)
        grid_rss(X, y), network().fit(X, y)  # compile
        ours = np.median([timed(partial(grid_rss, X, y))[0] for _ in range(5)])
        theirs, _ = timed(partial(nsga2, design(X, GRID_2, 0.2), y, 0))
        yield "simulation 2's grid", "pymoo", ours, theirs, theirs / ours
        for name in TABLES:
            X, _, y, _ = split(*load(data / "tables" / f"{name}.csv"))
            ours, theirs = (
                timed(partial(fit, X, y))[0] for fit in (network().fit, gaussian_process)
            )
            yield name, "GP", ours, theirs, theirs / ours

    print_table(["problem", "peer", "leanfit", "peer", "ratio"], rows())


def scale(data):
    """Friedman's function of 10 inputs, with noise of 1, in CPU seconds on one thread."""
    code = (
        "import sys, time, leanfit; from sklearn.datasets import make_friedman1 as make;"
        "table = make(int(sys.argv[1]), noise=1, random_state=0);"
        "fit = leanfit.RBFRegressor(n_jobs=1).fit(*table);"
        "X, y = make(10_000, random_state=1);"
        "print(fit.model_.size, ((fit.predict(X) - y) ** 2).mean() ** 0.5, time.process_time())"
    )

    def row(rows):
        usage = measure("-c", code, str(rows))
        size, error, seconds = usage.output.split()
        return rows, int(size), float(error), float(seconds), usage.megabytes

    headings = ["rows", "units", "RMSE against the truth", "seconds", "peak MB"]
    print_table(headings, map(row, (10_000, 100_000, 1_000_000)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        accuracy = enumeration, subsets, free, tables, small, few, slopes, wild, sharp, coverage
        run(__doc__, *accuracy, speed, scale)
