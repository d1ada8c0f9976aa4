"""The files that a command writes, and the checks that keep them from destroying others."""

import re
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import leanfit
from leanfit.cli.flags import OutputFlags
from leanfit.core import registry
from leanfit.io import files

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".webp")
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|(COM|LPT)[0-9¹²³])(\.|$)", re.IGNORECASE)  # on Windows


def check_outputs(
    kind: str, outputs: Sequence[OutputFlags], inputs: Sequence[Path], table: Path | None = None
) -> None:
    """Refuse fits' files, and their `table`, that would fail or do harm after the search."""
    if any(each.no_front and not each.plot for each in outputs):
        raise ValueError("--no-front changes the picture. Give --plot too.")
    if any(each.plot for each in outputs):
        draw = registry.KINDS[kind].plotter()
        if outputs[0].no_front and "front" not in registry.options(draw):
            raise ValueError(f"--no-front does not apply to {registry.KINDS[kind].noun}.")
    if any(each.report for each in outputs):
        registry.KINDS[kind].reporter()
    paths = [path for each in outputs for path in (each.save, each.plot, each.report) if path]
    check_paths([table, *paths], inputs)
    for picture in (each.plot for each in outputs):
        if picture and picture.suffix.lower() not in _PICTURES:
            raise ValueError(f"--plot {picture} must end in one of {', '.join(_PICTURES)}.")
    data = {path.suffix.lower() for path in inputs} - {""}
    for path in paths:  # as in "--save *.csv", where the model's name was forgotten
        if path.suffix.lower() in data and path.is_file():
            raise ValueError(f"Writing {path} would overwrite what looks like data. Name another.")


def check_paths(outputs: Sequence[Path | None], inputs: Sequence[Path]) -> None:
    """Refuse outputs that cannot be written, or that are an input or each other."""
    taken = {_identity(Path("/dev/stdin") if path == Path("-") else path) for path in inputs}
    for path in filter(None, outputs):
        files.check_writable(path)
        if _identity(path) in taken and not files.is_special(path):
            raise ValueError(f"Writing {path} would overwrite a file that this command uses.")
        taken.add(_identity(path))


def file_stem(key: str) -> str:
    """Return the start of a file's name that is close to `key`, and safe on every system."""
    stem = re.sub(r"[^\w.-]+", "_", key).lstrip(".")[:50]
    return f"_{stem}" if not stem or _DEVICE.match(stem) else stem


def write_files(
    output: OutputFlags,
    fit: Any,
    x: Any,
    y: Any,
    title: str,
    facts: dict[str, str] | None = None,
    **options: Any,
) -> None:
    """Write the model, the report with its `facts` and the picture, where they were asked for.

    The kind's ``draw`` gets those of the `options` that it names.
    """
    model, kind = registry.resolve(fit)
    if output.save:
        leanfit.save(model, output.save)
    if output.report:
        files.write(output.report, leanfit.report(fit, x, y, title, facts=facts))
    if output.plot:
        from leanfit.io.plots import page

        draw, options = kind.plotter(), options | {"front": not output.no_front}
        honoured = {name: options[name] for name in registry.options(draw) if name in options}
        figure = page.figure(wide=not output.no_front)
        draw(figure, fit, x, y, title, **honoured)
        files.write(output.plot, page.encode(figure, output.plot.suffix[1:].lower()))


def _identity(path: Path) -> Hashable:
    """Return what is the same for all names of one file, even where letter case is ignored."""
    if not path.is_file():
        return path.resolve()
    status = path.stat()
    return status.st_dev, status.st_ino
