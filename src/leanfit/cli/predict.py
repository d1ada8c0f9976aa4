"""``leanfit predict``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import leanfit
from leanfit.cli.console import deliver
from leanfit.cli.flags import NO_FLAGS, File, ReadingFlags
from leanfit.cli.outputs import check_paths
from leanfit.cli.wording import naming_flags
from leanfit.core import registry


def predict(
    model: Path,
    file: File,
    /,
    *,
    x: Annotated[tuple[str, ...] | None, Parameter(alias="--u")] = None,
    y: str | None = None,
    steps: int | None = None,
    inverse: bool = False,
    level: float | None = None,
    terms: bool = False,
    output: Path | None = None,
    reading: ReadingFlags = NO_FLAGS.reading,
) -> None:
    """Evaluate a saved model at every row of a file, and write the inputs and results as CSV.

    Parameters
    ----------
    model
        A file that --save wrote.
    x
        The input columns, with commas between, if they lack the names that the model was fitted on.
    y
        For a dynamic model, the measured output. A free run reads only its first values.
    steps
        Predict a dynamic model's output this many samples ahead, instead of running it freely.
    inverse
        Go from y to x, along a monotone spline. --x then names the column of readings.
    level
        The coverage of the bands of a model saved with --intervals; 0.95 by default.
    terms
        For an additive model, also give each term's part in the prediction.
    output
        Write to this file instead of standard output.
    """
    from leanfit.io.exporters.delimited import columns_to_csv

    check_paths([output], [model, file])
    loaded, kind = registry.resolve(leanfit.load(model))
    predictor = kind.predictor()
    flags = {"x": x, "y": y, "steps": steps, "inverse": inverse, "level": level, "terms": terms}
    given = {name: flag for name, flag in flags.items() if flag is not None and flag is not False}
    if refused := given.keys() - registry.options(predictor):
        raise ValueError(f"--{min(refused)} does not apply to {kind.noun}, which {model} holds.")
    table = reading.read(file)
    with naming_flags(table.names):
        columns = predictor(loaded, table, **given)
    deliver(columns_to_csv(columns), output)
