import shutil
import subprocess
import sys
from pathlib import Path

import leanfit

HELPER = """
from typing import NamedTuple
from leanfit.compiled.jit import helper

class {name}(NamedTuple):
    value: float

Argument = {name}

@helper
def scaled(argument):
    return {factor} * argument.value
"""

KERNEL = """
from leanfit.compiled.jit import kernel
from leanfit.family.helper import Argument, scaled

@kernel
def run(argument):
    return scaled(argument)
"""


def test_an_upgrade_never_runs_or_trips_on_stale_code(tmp_path):
    family = tmp_path / "leanfit" / "family"
    family.mkdir(parents=True)
    shutil.copytree(Path(leanfit.__file__).with_name("compiled"), family.with_name("compiled"))
    (family.parent / "__init__.py").touch()
    (family / "kernel.py").write_text(KERNEL)

    def run(name, factor):
        (family / "helper.py").write_text(HELPER.format(name=name, factor=factor))
        code = "from leanfit.family.kernel import *; print(run(Argument(1.0)))"
        command = [sys.executable, "-B", "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)
        return done.stdout.strip(), "compiling" in done.stderr

    assert run("Old", 2) == ("2.0", True)
    assert run("Old", 2) == ("2.0", False)
    assert run("Renamed", 3) == ("3.0", True)
