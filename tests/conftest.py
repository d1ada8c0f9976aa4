import shlex
from typing import NamedTuple

import pytest

from leanfit.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run `leanfit ...` in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        status = main(shlex.split(line))
        return Run(status, *capsys.readouterr())

    return command
