"""The peers of additive models, with default settings. They are slow, so their results are stored.

    python -m benchmarks.additive_peers DATA

adds whatever is missing to benchmarks/additive_peers.csv. EBM needs interpret-core, and earth R.
"""

import csv
import io
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, metrics, pipeline, preprocessing
from threadpoolctl import threadpool_limits

from benchmarks.common import run
from leanfit.core.arrays import Floats

STORE = Path(__file__).with_suffix(".csv")
TUNED_ON = ["ethanol", "pima", "concrete", "airfoil", "abalone", "phoneme", "cpu_act", "houses"]
HELD_BACK = ["yacht", "no2", "volcano", "power_plant", "wind", "kin8nm", "spambase", "pol"]
CLASSES = ("pima", "phoneme", "spambase")
SMALL = 1_100
"""A table with fewer rows is tested on each of its five folds, and a larger one on the first."""


class Split(NamedTuple):
    """A table with every fifth row held out, starting from row `fold`."""

    table: str
    fold: int
    X: pd.DataFrame
    y: Floats
    X_test: pd.DataFrame
    y_test: Floats

    @property
    def classes(self) -> bool:
        return self.table in CLASSES

    def error(self, predicted: Floats) -> float:
        """Return the test RMSE, or for two classes the log loss."""
        if self.classes:
            return metrics.log_loss(self.y_test, predicted)
        return metrics.root_mean_squared_error(self.y_test, predicted)

    def predict(self, fit: Any) -> Floats:
        return fit.predict_proba(self.X_test)[:, 1] if self.classes else fit.predict(self.X_test)

    def numeric(self) -> "Split":
        """Return the split with text as indicator columns."""
        both = pd.get_dummies(pd.concat([self.X, self.X_test]), drop_first=True).astype(float)
        return self._replace(X=both[: len(self.X)], X_test=both[len(self.X) :])


class Result(NamedTuple):
    """Predictions for the test rows, the numbers that the model stores, and the fit's CPU time."""

    predicted: Floats
    numbers: int
    seconds: float


def splits(data: Path, table: str) -> Iterator[Split]:
    frame = pd.read_csv(data / "tables" / f"{table}.csv")
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy(float)
    if table in CLASSES:
        y = (y == y.max()).astype(float)
    for fold in range(5 if len(y) < SMALL else 1):
        test = np.arange(len(y)) % 5 == fold
        yield Split(table, fold, X[~test], y[~test], X[test], y[test])


def fitted(estimator: Any, split: Split, numbers: Callable[[Any], int]) -> Result:
    start = time.process_time()
    estimator.fit(split.X, split.y)
    seconds = time.process_time() - start
    return Result(split.predict(estimator), int(numbers(estimator)), seconds)


def ebm(split: Split) -> Result:
    from interpret import glassbox

    kinds = glassbox.ExplainableBoostingRegressor, glassbox.ExplainableBoostingClassifier
    estimator = kinds[split.classes](n_jobs=1)
    return fitted(estimator, split, lambda fit: sum(cells.size for cells in fit.term_scores_))


def aplr(split: Split) -> Result:
    from aplr import APLRRegressor

    options = {"loss_function": "binomial", "link_function": "logit"} if split.classes else {}
    split, fit, start = split.numeric(), APLRRegressor(n_jobs=1, **options), time.process_time()
    fit.fit(split.X.to_numpy(), split.y)
    seconds = time.process_time() - start
    return Result(fit.predict(split.X_test.to_numpy()), len(fit.get_term_coefficients()), seconds)


def pygam(split: Split) -> Result:
    from pygam import LinearGAM, LogisticGAM

    split, start = split.numeric(), time.process_time()
    fit = (LogisticGAM if split.classes else LinearGAM)().fit(split.X.to_numpy(), split.y)
    seconds = time.process_time() - start
    return Result(fit.predict_mu(split.X_test.to_numpy()), len(fit.coef_), seconds)


def boosting(split: Split) -> Result:
    def numbers(fit: Any) -> int:
        return sum(len(tree.nodes) for (tree,) in fit._predictors)

    kinds = ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier
    return fitted(kinds[split.classes](random_state=0), split.numeric(), numbers)


def linear(split: Split) -> Result:
    last = linear_model.LogisticRegression() if split.classes else linear_model.LinearRegression()
    estimator = pipeline.make_pipeline(preprocessing.StandardScaler(), last)
    return fitted(estimator, split.numeric(), lambda fit: fit[-1].coef_.size + 1)


def earth(split: Split) -> Result:
    """MARS of degree 2. Its numbers are its coefficients and its distinct knots."""
    if not (rscript := shutil.which("Rscript")):
        raise ImportError("R is not installed")
    split, text = split.numeric(), io.StringIO()
    np.savetxt(text, np.c_[np.r_[split.X, split.X_test], np.r_[split.y, split.y_test]])
    script = Path(__file__).with_name("earth.R")
    command = [rscript, str(script), str(len(split.y)), str(split.classes).upper()]
    done = subprocess.run(
        command, input=text.getvalue(), capture_output=True, text=True, check=True
    )
    numbers, seconds, *predicted = map(float, done.stdout.split())
    return Result(np.array(predicted), int(numbers), seconds)


PEERS = (linear, boosting, earth, pygam, ebm, aplr)


def stored() -> pd.DataFrame:
    """Return the stored results: table, fold, peer, error, numbers and seconds."""
    return pd.read_csv(STORE)


def store(data: Path) -> None:
    """Run the peers whose results are missing."""
    if not STORE.exists():
        STORE.write_text("table,fold,peer,error,numbers,seconds\n")
    every = [split for table in TUNED_ON + HELD_BACK for split in splits(data, table)]
    every.sort(key=lambda split: (split.fold > 0, split.X.size))
    done = set(stored()[["table", "fold", "peer"]].itertuples(index=False, name=None))
    for peer in PEERS:
        for split in every:
            if (key := (split.table, split.fold, peer.__name__)) in done:
                continue
            try:
                with threadpool_limits(1):
                    predicted, numbers, seconds = peer(split)
            except (ImportError, ValueError, subprocess.CalledProcessError) as error:
                print(f"{peer.__name__} failed on {split.table}: {error}")
                continue
            with STORE.open("a", newline="") as file:
                row = [*key, f"{split.error(predicted):.6g}", numbers, f"{seconds:.3g}"]
                csv.writer(file, lineterminator="\n").writerow(row)


if __name__ == "__main__":
    run(__doc__, store)
