"""The flow that the commands for curves and tables share: read, check, fit, write, show."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leanfit.cli.command import FitCommand
from leanfit.cli.console import notice, show, show_json
from leanfit.cli.flags import FitFlags
from leanfit.cli.outputs import check_outputs, write_files

if TYPE_CHECKING:
    from leanfit.cli.data import Dataset, SelectedColumns


def fit_files(files: Sequence[Path], flags: FitFlags, command: FitCommand) -> int:
    """Fit the files as the flags say, and return the exit status."""
    from leanfit.cli.curves import Curves
    from leanfit.cli.data import select

    def read(file: Path) -> SelectedColumns:
        return select(flags.reading.read(file), flags.columns, command.inputs, flags.batch.by)

    if len(files) > 1:
        curves = Curves.of_files(files, read)
    else:
        selection = read(files[0])
        notice(selection.summary())
        if not selection.groups and len(selection.outputs) == 1:
            return _fit_one(selection, files[0], flags, command)
        curves = Curves()
        curves.add(selection)
    from leanfit.cli.many import fit_each

    return fit_each(curves, files, flags, command)


def _fit_one(selection: SelectedColumns, file: Path, flags: FitFlags, command: FitCommand) -> int:
    if flags.batch.output or flags.batch.scheduler:
        raise ValueError(
            "--output and --scheduler are for many fits: --by, several --y or several files. "
            "To keep one fit, use --save."
        )
    check_outputs(command.kind, [flags.output], [file])
    data = selection.dataset(selection.outputs[0])
    fit = command.estimator(data.y).fit(data.x, data.y, data.weights)
    if flags.intervals:
        fit.model_ = fit.with_intervals()
    title, facts = Path(selection.table.source).name, {"Data": selection.summary()}
    write_files(flags.output, fit, data.x, data.y, title, facts)
    _present(fit, data, command, flags.output.json)
    if advice := command.advice(fit, data.y):
        notice(advice)
    return 0


def _present(fit: Any, data: Dataset, command: FitCommand, as_json: bool) -> None:
    weighted = command.chi_squared(fit, len(data.y)) if data.sigma else {}
    if as_json:
        x = data.x.name if data.x.ndim == 1 else list(data.x.columns)
        rows = {"x": x, "y": data.y.name, "rows_used": len(data.y), "rows_skipped": data.skipped}
        show_json(rows, fit.front_, weighted | command.details(fit))
        return
    show(f"{fit.front_}\n\n{command.describe(fit)}")
    if weighted:
        show(
            "\nchi-squared {chi_squared:.6g} on {degrees_of_freedom} degrees of freedom: "
            "{chi_squared_per_dof:.4g} per degree of freedom".format(**weighted)
        )
