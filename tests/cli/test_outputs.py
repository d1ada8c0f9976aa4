import os
import subprocess
import sys
from pathlib import Path

import pytest

import leanfit
from leanfit.cli.outputs import check_paths, file_stem
from tests.samples import MODELS


def test_another_name_for_an_input_is_refused(tmp_path):
    (tmp_path / "data").touch()
    (tmp_path / "alias").hardlink_to(tmp_path / "data")
    with pytest.raises(ValueError, match="would overwrite"):
        check_paths([tmp_path / "alias"], [tmp_path / "data"])


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdin")
def test_a_file_on_standard_input_is_an_input(tmp_path):
    (data := tmp_path / "data").touch()
    command = [sys.executable, "-m", "leanfit", "predict", "m.json", "-", "--output", data]
    with data.open() as stdin:
        assert (
            b"would overwrite" in subprocess.run(command, stdin=stdin, capture_output=True).stderr
        )


def test_a_device_may_take_several_outputs():
    check_paths([Path(os.devnull)] * 2, [])
    with pytest.raises(ValueError, match="would overwrite"):
        check_paths([Path("new")] * 2, [])


def test_no_key_names_a_device_on_windows():
    keys = ["AUX", "nul", "Con.1", "COM1", "lpt²", "auxiliary", "COM10", "..", "a/b"]
    stems = ["_AUX", "_nul", "_Con.1", "_COM1", "_lpt²", "auxiliary", "COM10", "_", "a_b"]
    assert list(map(file_stem, keys)) == stems


@pytest.fixture
def shell(tmp_path):
    """Run a line in which EXPORT writes a model as C, and return the status and the errors."""
    if sys.platform != "linux":
        pytest.skip("needs a shell and /dev/full")
    leanfit.save(MODELS["many knots"], tmp_path / "m.json")

    def shell(line):
        line = line.replace("EXPORT", f"'{sys.executable}' -m leanfit export m.json --to c")
        done = subprocess.run(line, shell=True, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        return done.returncode, done.stderr

    return shell


def test_standard_output_by_name_adds_to_a_log(shell, tmp_path):
    assert shell("echo kept > log; EXPORT --output /dev/stdout >> log") == (0, "")
    assert (tmp_path / "log").read_text() == "kept\n" + leanfit.export(MODELS["many knots"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("EXPORT > /dev/full", "standard output: No space left on device"),
        ("ulimit -f 1; PYTHONUNBUFFERED=1 EXPORT > out.c", "standard output: File too large"),
        ("ulimit -f 1; EXPORT --output out.c", "out.c: File too large"),
    ],
)
def test_a_full_disk_gives_status_2_and_names_the_file(line, cause, shell):
    assert shell(line) == (2, f"leanfit: error: {cause}.\n")


def test_the_status_holds_without_standard_streams(shell, tmp_path):
    assert shell("EXPORT --output out.c >&- 2>&-") == (0, "")
    assert (tmp_path / "out.c").read_text() == leanfit.export(MODELS["many knots"])
    assert shell("EXPORT --name 1 2> /dev/full") == (2, "")
