"""A fit for each file, group of rows or y column: one table of results, and files for each."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from leanfit.cli.command import FitCommand
from leanfit.cli.console import deliver, notice, to_json
from leanfit.cli.curves import Curves
from leanfit.cli.data import Dataset
from leanfit.cli.flags import FitFlags, OutputFlags
from leanfit.cli.outputs import check_outputs, file_stem, write_files
from leanfit.cli.wording import in_flags, naming_flags
from leanfit.io.exporters.delimited import plain, rows_to_csv
from leanfit.many.fits import announce, fitted, record, run_each

SOME_FAILED = 1

_TOLD = 10  # failures that are also spelled out on standard error


def fit_each(curves: Curves, files: Sequence[Path], flags: FitFlags, command: FitCommand) -> int:
    """Fit every curve, print the table, and return the exit status."""
    keys, data, refused = curves.keys, curves.data, curves.refused
    outputs = _outputs(flags.output, keys)
    check_outputs(command.kind, list(outputs.values()) or [flags.output], files, flags.batch.output)
    names = {name for each in data.values() for name in each.names}
    cells: dict[str, dict[str, Any]] = {}
    causes: dict[str, str] = {}

    def receive(key: str, outcome: str | tuple[dict[str, Any], Any]) -> None:
        if isinstance(outcome, str):
            causes[key] = in_flags(outcome, names)
            return
        cells[key], fit = outcome
        if fit is not None:
            _write(outputs[key], fit, key, data[key], command)

    def finish() -> dict[str, str]:
        failures = refused | {key: causes[key] for key in data if key in causes}
        records = [{"key": key} | cells[key] for key in keys if key in cells]
        text = (
            _json(records, failures, curves) if flags.output.json else _csv(records, failures, keys)
        )
        deliver(text, flags.batch.output)
        return failures

    try:
        with _backend(flags.batch.scheduler), naming_flags(names):
            estimator = command.estimator(next(iter(data.values())).y)
            job = partial(_fit, command, flags.intervals, bool(outputs))
            run_each(job, estimator, data, receive, flags.search.n_jobs, flags.search.progress)
    except BaseException:
        if cells:
            finish()
            notice(f"the table holds the {len(cells):,} of {len(keys):,} fits that finished")
        raise
    if not cells and len(alike := {*causes.values(), *refused.values()}) == 1:
        raise ValueError(f"Every fit failed: {in_flags(alike.pop(), names)}")
    remarks = {key: text for key in keys if (text := cells.get(key, {}).get("notice"))}
    announce(remarks, "ended with a notice", len(data))
    failures = finish()
    for key, cause in list(failures.items())[:_TOLD]:
        notice(f"{key} failed: {cause}")
    rest = "; the table has every cause" if len(failures) > _TOLD else ""
    notice(f"{len(cells):,} fitted, {len(failures):,} failed{rest}")
    return SOME_FAILED if failures else 0


def _fit(
    command: FitCommand, intervals: bool, needed: bool, estimator: Any, data: Dataset
) -> tuple[dict[str, Any], Any]:
    """Return a curve's cells in the table, and its fit if that is `needed`. A worker runs this."""
    fit = fitted(estimator, data.arguments, intervals)
    weighted = command.chi_squared(fit, len(data.y)) if data.sigma else {}
    remark = fit.front_.notice and in_flags(fit.front_.notice, data.names)
    cells = {"rows": len(data.y), **command.columns(fit), **weighted, "notice": remark}
    return record(fit) | cells, fit if needed else None


def _write(output: OutputFlags, fit: Any, key: str, data: Dataset, command: FitCommand) -> None:
    facts = {"Rows skipped": f"{data.skipped:,}"} if data.skipped else {}
    picture = {**data.weighting, **command.picture}
    write_files(output, fit, data.x, data.shown(fit), key, facts, **picture)


def _outputs(output: OutputFlags, keys: Iterable[str]) -> dict[str, OutputFlags]:
    """Name each fit's files: fit.png becomes fit-KEY.png, and a folder of models gets KEY.json."""
    if not ((save := output.save) or output.plot or output.report):
        return {}
    folder = save if save and (save.is_dir() or not save.suffix) else None
    if folder:
        folder.mkdir(exist_ok=True)

    def named(path: Path | None, stem: str) -> Path | None:
        return path and path.with_stem(f"{path.stem}-{stem}")

    return {
        key: replace(
            output,
            save=folder / f"{stem}.json" if folder else named(save, stem),
            plot=named(output.plot, stem),
            report=named(output.report, stem),
        )
        for key, stem in _stems(keys)
    }


def _stems(keys: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Give each key a file name that is safe, and distinct even where letter case is ignored."""
    taken: dict[str, int] = {}
    for key in keys:
        stem = file_stem(key)
        taken[stem.casefold()] = count = taken.get(stem.casefold(), 0) + 1
        yield key, stem if count == 1 else f"{stem}~{count}"


@contextlib.contextmanager
def _backend(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise ModuleNotFoundError("--scheduler needs Dask: pip install distributed") from None
    with Client(scheduler, timeout=10), joblib.parallel_config(backend="dask"):
        yield


def _json(records: list[dict[str, Any]], failures: dict[str, str], curves: Curves) -> str:
    document = {
        "rows_used": curves.rows_used,
        "rows_skipped": curves.rows - curves.rows_used,
        "fits": records,
        "failures": [{"key": key, "cause": cause} for key, cause in failures.items()],
    }
    return to_json(document) + "\n"


def _csv(records: list[dict[str, Any]], failures: dict[str, str], keys: list[str]) -> str:
    headings = [*dict.fromkeys(["key", *(name for each in records for name in each)]), "failure"]
    rows: dict[str, Any] = {key: {"key": key, "failure": why} for key, why in failures.items()}
    for each in records:
        lists = (name for name in each if isinstance(each[name], np.ndarray))
        rows[each["key"]] = each | {name: " ".join(map(str, plain(each[name]))) for name in lists}
    cells = ([rows[key].get(heading) for heading in headings] for key in keys if key in rows)
    return rows_to_csv([headings, *cells])
