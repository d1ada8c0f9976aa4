"""Showing a finished fit and writing its files."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import leanfit
from leanfit import files
from leanfit.cli.console import show, to_json
from leanfit.cli.flags import Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from leanfit.cli.data import Dataset

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".webp")


@dataclass(frozen=True)
class Family:
    """What the shared flow needs to know of a family of models.

    Attributes
    ----------
    one_input : bool
        Whether x is exactly one column.
    describe : callable
        Given the fitted estimator, returns the text printed below the front.
    details : callable
        Given the fitted estimator, returns the family's own keys for ``--json``.
    draw : callable
        Given an empty figure, the fitted estimator and its data, draws ``--plot``.
    parameters : callable
        Given a model, returns how many numbers were fitted, for χ² per degree of freedom.
    columns : callable
        Given the fitted estimator, returns the family's own cells in a table of many fits.
    """

    one_input: bool
    describe: Callable[[Any], str]
    details: Callable[[Any], dict[str, Any]]
    draw: Callable[[Figure, Any, Dataset], object]
    parameters: Callable[[Any], int]
    columns: Callable[[Any], dict[str, Any]] = lambda _: {}


def check_outputs(output: Output, inputs: Sequence[Path]) -> None:
    """Refuse output paths that would fail, or destroy something, after the search."""
    check_picture(output.plot)
    check_paths([output.save, output.plot, output.report], inputs)


def check_picture(path: Path | None) -> None:
    """Refuse a name for ``--plot`` that gives no known format."""
    if path and path.suffix.lower() not in _PICTURES:
        raise ValueError(f"--plot {path} must end in one of {', '.join(_PICTURES)}.")


def check_paths(outputs: Sequence[Path | None], inputs: Sequence[Path]) -> None:
    """Refuse outputs that cannot be written, or that are an input or each other."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        files.check_writable(path)
        if path.resolve() in taken:
            raise ValueError(f"Writing {path} would overwrite a file that this command uses.")
        taken.add(path.resolve())


def present(fit: Any, data: Dataset, output: Output, family: Family) -> None:
    """Write the files that were asked for, then print the front and the chosen model."""
    write_files(fit, data, output, family, Path(data.source).name)
    weighted = chi_squared(fit, data, family) if data.sigma else {}
    if output.json:
        show(to_json(_summary(fit, data) | weighted | family.details(fit)))
        return
    show(f"{fit.front_}\n\n{family.describe(fit)}")
    if weighted:
        show(
            "\nchi-squared {chi_squared:.6g} on {degrees_of_freedom} degrees of freedom: "
            "{chi_squared_per_dof:.4g} per degree of freedom".format(**weighted)
        )


def write_files(fit: Any, data: Dataset, output: Output, family: Family, title: str) -> None:
    """Write the model, the report and the picture, where they were asked for."""
    if output.save:
        leanfit.save(fit.model_, output.save)
    if output.report:
        files.write(output.report, leanfit.report(fit, data.x, data.y, title))
    if output.plot:
        _plot(fit, data, output.plot, family)


def _summary(fit: Any, data: Dataset) -> dict[str, Any]:
    return {
        "x": data.x.name if data.x.ndim == 1 else list(data.x.columns),
        "y": data.y.name,
        "rows_used": len(data.y),
        "rows_skipped": data.skipped,
        "criterion": fit.front_.criterion,
        "chosen": fit.front_.chosen,
        "front": fit.front_.records(),
    }


def chi_squared(fit: Any, data: Dataset, family: Family) -> dict[str, float]:
    """Return χ² and its degrees of freedom, for a fit weighted by standard errors."""
    member = fit.front_.member(fit.front_.chosen)
    freedom = max(len(data.y) - family.parameters(member.model), 0)
    return {
        "chi_squared": member.rss,
        "degrees_of_freedom": freedom,
        "chi_squared_per_dof": member.rss / freedom if freedom else float("nan"),
    }


def _plot(fit: Any, data: Dataset, path: Path, family: Family) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 6), dpi=120, layout="constrained")
    family.draw(figure, fit, data)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower())
    files.write(path, picture.getvalue())
