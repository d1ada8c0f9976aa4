"""The ``leanfit narx`` command."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import leanfit
from leanfit.cli.console import show, show_json
from leanfit.cli.flags import NO_FLAGS, File, OutputFlags, ReadingFlags, SearchFlags
from leanfit.cli.layout import answer
from leanfit.cli.outputs import check_outputs, write_files
from leanfit.cli.wording import naming_flags

if TYPE_CHECKING:
    from leanfit import NARX
    from leanfit.kinds.narx.columns import SignalColumns
    from leanfit.narx.models.recordings import Recording


def command(
    file: File,
    /,
    *more: Path,
    u: tuple[str, ...] | None = None,
    y: tuple[str, ...] | None = None,
    input_lags: tuple[str, ...] | None = None,
    output_lags: str | None = None,
    range: tuple[str, ...] = (),
    test: Path | None = None,
    size: int | None = None,
    max_size: int | None = None,
    search: SearchFlags = NO_FLAGS.search,
    reading: ReadingFlags = NO_FLAGS.reading,
    output: OutputFlags = NO_FLAGS.output,
) -> int:
    """Identify a dynamic system from evenly sampled input and output.

    Parameters
    ----------
    more
        Further recordings, with the same columns.
    u
        The input columns, by name or by number from 1, with commas between.
    y
        The output columns, likewise.
    input_lags
        A count (3 means lags 1, 2, 3), a list (0,1,5) or a range (4-6; 4-4 for one lag).
        Repeat the flag to give each input its own. By default they are chosen.
    output_lags
        The same for a single output. Giving them rules out hidden states.
    range
        Fit only the rows in COL=LOW..HIGH, such as time=0..60 or row=100.. May be repeated.
    test
        A separate recording to judge and draw the model on. It takes no part in any choice.
    size
        Choose this many units; 0 is the linear model.
    max_size
        Search every size up to this. By default the front grows until the score has turned.
    """
    from leanfit.kinds.narx.columns import SignalColumns

    by_input = [_lags("--input-lags", text) for text in input_lags or ()]
    own_lags = None if output_lags is None else _lags("--output-lags", output_lags)
    check_outputs("narx", [output], [file, *more, *filter(None, [test])])
    first = SignalColumns.named(reading.read(file), u or (), y or ())
    every = [first, *(first.like(reading.read(path)) for path in more)]
    every = [replace(signals, ranges=range) for signals in every]
    training = [recording for signals in every for recording in signals.recordings()]
    tested = first.like(reading.read(test)).recordings() if test else []
    estimator = leanfit.NARX(
        by_input[0] if len(by_input) == 1 else by_input or None,
        own_lags,
        size=size,
        max_size=max_size,
        **search.parameters(),
    )
    with naming_flags(first.table.names):
        fit = estimator.fit(*first.frames(training))

    title = (test or file).name
    facts = {"Fitted to": ", ".join(path.name for path in (file, *more))}
    if test:
        facts["Drawn"] = f"{test.name}, which took no part in the fit"
    write_files(output, fit, *first.frames(tested or training), title, facts)
    trial = _trial(fit, tested) if tested else {}
    if output.json:
        show_json(_rows(every), fit.front_, _details(fit) | ({"test": trial} if trial else {}))
    else:
        show(answer(_describe(fit, title, trial), fit.front_, output.full))
    return 0


def _lags(flag: str, text: str) -> list[int]:
    if re.fullmatch(r"\d{1,5}", text):
        return list(range(1, int(text) + 1))
    parts = [re.fullmatch(r"\s*(\d{1,5})(?:-(\d{1,5}))?\s*", part) for part in text.split(",")]
    ranges = [range(int(part[1]), int(part[2] or part[1]) + 1) if part else () for part in parts]
    if not all(ranges):
        raise ValueError(
            f"{flag} takes a count (3), a list (0,1,5) or a range (4-6), not {text!r}."
        )
    return [lag for lags in ranges for lag in lags]


def _rows(every: list[SignalColumns]) -> dict[str, Any]:
    outputs = [column.name for column in every[0].outputs]
    used = sum(int(signals.complete.sum()) for signals in every)
    return {
        "x": [column.name for column in every[0].inputs],
        "y": outputs[0] if len(outputs) == 1 else outputs,
        "rows_used": used,
        "rows_skipped": sum(len(signals.table) for signals in every) - used,
    }


def _trial(fit: NARX, recordings: list[Recording]) -> dict[str, Any]:
    from leanfit.narx.selection.diagnostics import errors, rms

    free, ahead = errors(fit.model_, recordings)
    trial: dict[str, Any] = {"rows": len(free), "rmse": rms(free), "one_step_rmse": rms(ahead)}
    if fit.model_.outputs > 1:
        trial["rmse_by_output"] = dict(zip(fit.model_.output_names, map(rms, free.T), strict=True))
    return trial


def _describe(fit: NARX, title: str, trial: dict[str, Any]) -> str:
    from leanfit.kinds.narx.description import summary

    lines = summary(fit.model_)
    if fit.feedback_:
        lines.append("An input answers the output, as under a controller. The fit allows for that.")
    elif fit.disturbance_:
        lines.append("The output has a disturbance. The fit allows for it with a noise model.")
    if fit.disturbance_:
        lines.append("The score is the error that is left once the disturbance is predicted.")
    if trial:
        lines.append(
            f"\nOn {title}: free-run RMSE {trial['rmse']:.6g}, "
            f"one-step RMSE {trial['one_step_rmse']:.6g}."
        )
        by_output = trial.get("rmse_by_output", {}).items()
        lines += [f"  {name}: free-run RMSE {rmse:.6g}" for name, rmse in by_output]
    return "\n".join(lines)


def _details(fit: NARX) -> dict[str, Any]:
    model, findings = fit.model_, {"feedback": fit.feedback_, "disturbance": fit.disturbance_}
    kept = ("states", "output_lags", "input_lags", "memory", "terms", "linear")
    fields = (name for name in (*kept, "floor", "ceiling", "limits") if hasattr(model, name))
    return (
        {"n_samples": fit.n_samples_} | findings | {name: getattr(model, name) for name in fields}
    )
