"""The flow that the commands for curves and tables share: check, read, fit, present."""

from pathlib import Path
from typing import Any

from leanfit.cli.flags import FitFlags
from leanfit.cli.present import Family, check_outputs, check_picture, present


def fit_file(estimator: Any, file: Path, flags: FitFlags, family: Family) -> int:
    """Fit `estimator` to a file as the flags say, and return the exit status."""
    from leanfit.cli.data import read, select

    check_picture(flags.output.plot)
    selection = select(read(file, flags.reading), flags.columns, family.one_input, flags.batch.by)
    selection.announce()
    if selection.groups or len(selection.outputs) > 1:
        from leanfit.cli.many import fit_each

        return fit_each(estimator, selection, file, flags, family)
    if flags.batch.output or flags.batch.scheduler:
        raise ValueError(
            "--output and --scheduler are for many fits: --by, or several --y. "
            "To keep one fit, use --save."
        )
    check_outputs(flags.output, [file])
    data = selection.dataset(selection.outputs[0])
    fit = estimator.fit(data.x, data.y, data.weights)
    if flags.intervals:
        fit.model_ = fit.with_intervals()
    present(fit, data, flags.output, family)
    return 0
