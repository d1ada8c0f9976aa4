"""The flow that the commands for curves and tables share: read, check, fit, write, show."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leanfit.cli.command import FitCommand
from leanfit.cli.console import notice, show, show_json
from leanfit.cli.flags import FitFlags, OutputFlags
from leanfit.cli.layout import answer
from leanfit.cli.outputs import check_outputs, write_files
from leanfit.cli.wording import naming_flags

if TYPE_CHECKING:
    from leanfit.cli.data import Dataset, SelectedColumns

_CHI_SQUARED = (
    "Chi-squared: {chi_squared:.6g} on {degrees_of_freedom} degrees of freedom, "
    "or {chi_squared_per_dof:.4g} per degree of freedom."
)


def fit_files(files: Sequence[Path], flags: FitFlags, command: FitCommand) -> int:
    """Fit the files as the flags say, and return the exit status."""
    from leanfit.cli.curves import Curves
    from leanfit.cli.data import select

    def read(file: Path) -> SelectedColumns:
        return select(
            flags.reading.read(file),
            flags.columns,
            command.inputs,
            flags.batch.by,
            command.exposure,
            command.covariates,
        )

    if len(files) > 1:
        curves = Curves.of_files(files, read)
    else:
        selection = read(files[0])
        notice(selection.summary())
        if not selection.groups and len(selection.outputs) == 1:
            return _fit_one(selection, files[0], flags, command)
        curves = Curves()
        curves.add(selection)
    curves.screen(command.check)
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
    command.check(data)
    with naming_flags(data.names):
        fit = command.estimator(data.y).fit(*data.arguments)
        if flags.intervals:
            fit.model_ = fit.with_intervals()
    title, facts = Path(selection.table.source).name, {"Data": selection.summary()}
    write_files(
        flags.output,
        fit,
        data.x,
        data.shown(fit),
        title,
        facts,
        **data.weighting,
        **command.picture,
    )
    _present(fit, data, command, flags.output)
    return 0


def _present(fit: Any, data: Dataset, command: FitCommand, output: OutputFlags) -> None:
    weighted = command.chi_squared(fit, len(data.y)) if data.sigma else {}
    found = command.findings(fit, data)
    if output.json:
        x = data.x.name if data.x.ndim == 1 else list(data.x.columns)
        rows = {"x": x, "y": data.y.name, "rows_used": len(data.y), "rows_skipped": data.skipped}
        show_json(rows, fit.front_, {**weighted, **command.details(fit), **found.details})
    else:
        remarks = "\n".join(
            filter(None, [_CHI_SQUARED.format(**weighted) if weighted else "", found.text])
        )
        text = "\n\n".join(filter(None, [command.describe(fit), remarks]))
        show(answer(text, fit.front_, output.full, data.weights is not None))
        if found.footnote:
            show(found.footnote)
    if found.advice:
        notice(found.advice)
