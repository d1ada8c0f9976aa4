"""Every Python example and `leanfit` command in the manual runs, in the order of its page."""

import contextlib
import re
import shlex
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from leanfit.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|console|sh|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?(?:\S*/bin/)?(leanfit|cd(?= examples)) (.*)", re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


def write_the_readers_files():
    """Write stand-ins for the files that the pages suppose a reader to have."""
    x = np.linspace(0, 10, 60)
    y = abs(x - 4) + np.random.default_rng(0).normal(0, 0.1, 60)
    files = {
        "data.csv": {"x": x, "y": y},
        "new.csv": {"x": x[::7]},
        "readings.csv": {"signal_mV": [5.0, 12.5]},
        "runs.csv": {"sensor": ["a", "b"] * 30, "time": x, "level": y},
        "wide.csv": {"year": x, "jan": y, "feb": -y, "mar": 2 * y},
        "specimen1.csv": {"x": x, "y": y},
        "specimen2.csv": {"x": x, "y": -y},
        "scope.csv": {"CH1": y, "CH2": 2 * y},
        "air.csv": {"Date": pd.date_range("2024-01-01", periods=60), "T": y},
    }
    for name, columns in files.items():
        pd.DataFrame(columns).to_csv(name, index=False)


def run_commands(text, folder):
    """Run a block's commands, and return the folder that they leave the shell in."""
    for program, line in COMMAND.findall(text.replace("\\\n", " ")):
        if program == "cd":
            folder /= line
        else:
            with contextlib.chdir(folder):
                assert main(shlex.split(line, comments=True)) == 0, line
    return folder


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    write_the_readers_files()
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs(page):
    names, folder = {}, Path.cwd()
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(text, f"an example in {page.name}", "exec"), names)
        else:
            folder = run_commands(text, folder)
