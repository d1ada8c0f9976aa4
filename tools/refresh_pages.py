"""Run some pages' commands, and bring their pictures and printed output up to date.

A page's opening picture is the first one that its commands draw. A text block straight after a
console block holds what its last command prints, and the front only if it had that before.
"""

import contextlib
import io
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from leanfit.cli import main

ROOT = Path(__file__).parents[1]
PAGES = ("curves", "breakpoints", "intervals", "calibration", "trends", "centiles", "additive")
EXAMPLE = re.compile(r"(```console\n([^`]*)```\n)(\n```text\n[^`]*```\n)?")
FRONT = "\nThe best model of each size"


def refresh(page: Path) -> None:
    text = page.read_text("utf-8")
    picture = page.parent / re.findall(r"\((pictures/[^)]+)\)", text)[0]
    drawn = re.findall(r"--plot (\S+)", text)[0]

    def rerun(example: re.Match[str]) -> str:
        if not (example[3] or drawn in example[2]):
            return example[0]
        for line in example[2].replace("\\\n", " ").splitlines():
            printed = run(shlex.split(line)[2:])
        if not example[3]:
            return example[0]
        shown = printed if FRONT in example[3] else printed.partition(FRONT)[0]
        return f"{example[1]}\n```text\n{shown}```\n"

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(ROOT / "examples", "examples")
        page.write_text(EXAMPLE.sub(rerun, text), "utf-8")
        shutil.copyfile(drawn, picture)


def run(arguments: list[str]) -> str:
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as output:
        if main(arguments):
            raise SystemExit(f"leanfit {shlex.join(arguments)} failed.")
    return output.buffer.getvalue().decode()


if __name__ == "__main__":
    for name in PAGES:
        refresh(ROOT / "docs" / f"{name}.md")
