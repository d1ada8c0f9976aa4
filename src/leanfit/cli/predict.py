"""``leanfit predict``."""

from pathlib import Path

import leanfit
from leanfit.cli.console import deliver
from leanfit.cli.flags import NO_FLAGS, File, Reading
from leanfit.cli.present import check_paths


def predict(
    model: Path,
    file: File,
    /,
    *,
    x: tuple[str, ...] | None = None,
    output: Path | None = None,
    reading: Reading = NO_FLAGS.reading,
) -> None:
    """Evaluate a saved model at every row of a file, and write the inputs and results as CSV.

    Parameters
    ----------
    model
        A file that --save wrote.
    x
        The input columns, with commas between, if they lack the names that the model was fitted on.
    output
        Write to this file instead of standard output.
    """
    from leanfit.cli import prediction
    from leanfit.cli.data import read

    check_paths([output], [model, file])
    loaded = leanfit.load(model)
    columns = prediction.forward(loaded, read(file, reading), x)
    deliver(prediction.csv_text(columns), output)
