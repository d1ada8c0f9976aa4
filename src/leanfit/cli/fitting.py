"""The flow that the commands for curves and tables share: check, read, fit, present."""

from pathlib import Path
from typing import Any

from leanfit.cli.flags import FitFlags
from leanfit.cli.present import Family, check_outputs, present


def fit_file(estimator: Any, file: Path, flags: FitFlags, family: Family) -> int:
    """Fit `estimator` to a file as the flags say, and return the exit status."""
    from leanfit.cli.data import read, select

    check_outputs(flags.output, [file])
    selection = select(read(file, flags.reading), flags.columns, family.one_input)
    selection.announce()
    data = selection.dataset(selection.outputs[0])
    present(estimator.fit(data.x, data.y, data.weights), data, flags.output, family)
    return 0
