"""The ``leanfit table`` command."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import leanfit
from leanfit.cli.command import FitCommand
from leanfit.cli.fitting import fit_files
from leanfit.cli.flags import (
    NO_FLAGS,
    BatchFlags,
    ColumnFlags,
    File,
    FitFlags,
    FurtherFile,
    OutputFlags,
    ReadingFlags,
)

if TYPE_CHECKING:
    from leanfit import LookupTable


def command(
    file: File,
    /,
    *more: FurtherFile,
    tolerance: float | None = None,
    y_step: float | None = None,
    degree: int | None = None,
    spacing: Literal["even", "uneven"] | None = None,
    shape: tuple[str, ...] | None = None,
    size: int | None = None,
    max_size: int | None = None,
    columns: ColumnFlags = NO_FLAGS.columns,
    reading: ReadingFlags = NO_FLAGS.reading,
    output: OutputFlags = NO_FLAGS.output,
    batch: BatchFlags = NO_FLAGS.batch,
) -> int:
    """Build the integer look-up table of the fewest bytes, from whole-number codes x to y.

    Parameters
    ----------
    tolerance
        The largest error allowed at any code, in y's units. One --y-step by default.
    y_step
        What one count of the result is worth. By default it is chosen to suit the tolerance.
    degree
        From 0, for no interpolation, to 3. All are searched by default.
    spacing
        Both are searched by default. even is faster, and leaves out cubics unless --degree is 3.
    shape
        increasing, decreasing or nonnegative, with commas between. It holds code by code.
    size
        Choose the most accurate table of at most this many bytes.
    max_size
        Search up to this many bytes. By default the search ends at the tolerance.
    """
    if columns.weights or columns.sigma:
        raise ValueError(
            "A table's tolerance holds at every code alike. Drop --weights or --sigma."
        )
    shapes = tuple(name.strip() for names in shape or () for name in names.split(",")) or None
    fitting = FitCommand(
        kind="lookup",
        estimator=lambda _: leanfit.LookupTable(
            tolerance=tolerance,
            y_step=y_step,
            degree=degree,
            spacing=spacing,
            shape=shapes,
            size=size,
            max_size=max_size,
        ),
        inputs="one",
        describe=_describe,
        details=_details,
        parameters=lambda table: sum(len(array.values) for array in table.layout.arrays),
        columns=lambda fit: {"spacing": fit.model_.spacing},
    )
    flags = FitFlags(columns=columns, reading=reading, output=output, batch=batch)
    return fit_files([file, *more], flags, fitting)


def _describe(fit: LookupTable) -> str:
    from leanfit.kinds.lookup.description import structure

    table, domain = fit.model_, fit.model_.domain
    return (
        f"Table: {structure(table)}, in counts of {table.y_step:g}\n"
        f"Worst error: {table.max_error:.6g}, over all codes from {domain.first} to {domain.last}"
    )


def _details(fit: LookupTable) -> dict[str, Any]:
    table = fit.model_
    names = ("degree", "spacing", "y_step", "max_error", "starts")
    return {name: getattr(table, name) for name in names}
