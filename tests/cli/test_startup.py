import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from leanfit.cli.startup import Deferrer

ROOT = Path(__file__).parents[2]
FIT = """
import sys
from leanfit.cli import main
sys.argv = ["leanfit", "spline", "examples/cooling.csv"]
assert main() == 0
print([name for name in sys.modules if name.startswith("scipy.stats.")])
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "slow").mkdir()
    (tmp_path / "slow/__init__.py").write_text("print('ran')\nANSWER = 42")
    (tmp_path / "slow/part.py").write_text("from slow import ANSWER")
    (tmp_path / "slow/idle.py").write_text("from slow.part import ANSWER")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(
        sys, "meta_path", [Deferrer(frozenset({"slow", "slow.idle"})), *sys.meta_path]
    )
    yield import_module("slow")
    for name in ("slow", "slow.part", "slow.idle"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("use", ["slow", "slow.part", "slow.idle"])
def test_a_deferred_package_runs_once_at_its_first_use(capsys, package, use):
    import_module("slow.idle")
    assert capsys.readouterr().out == ""
    assert import_module(use).ANSWER == package.ANSWER == 42
    assert not hasattr(package, "other")
    assert capsys.readouterr().out == "ran\n"


def test_a_default_fit_does_not_run_scipys_statistics():
    run = subprocess.run([sys.executable, "-c", FIT], cwd=ROOT, capture_output=True, check=True)
    assert run.stdout.splitlines()[-1] == b"[]"
