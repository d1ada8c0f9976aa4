import os
import subprocess
import sys

import pytest

import leanfit
from leanfit.cli import application
from tests.samples import network, spline

HEAVY = {"numpy", "pandas", "numba", "sklearn"}


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "leanfit", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("name", ["", *(name for name in application() if name[0] != "-")])
def test_help_imports_nothing_heavy(name):
    assert not imported(*name.split(), "--help") & HEAVY


@pytest.mark.parametrize(
    "saved", [spline(), network(inputs=1, x_names=("x",))], ids=["spline", "network"]
)
def test_using_a_model_needs_neither_numba_nor_scikit_learn(saved, tmp_path):
    model, table = tmp_path / "model.json", tmp_path / "x.csv"
    leanfit.save(saved, model)
    table.write_text("x\n1\n")
    assert imported("predict", model, table) & HEAVY == {"numpy", "pandas"}
    assert imported("export", model, "--to", "c") & HEAVY == {"numpy"}


def test_version(command):
    assert command("--version") == (0, f"{leanfit.__version__}\n", "")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("splien data.csv", "spline"),
        ("spline data.csv --size many", "--size"),
        ("spline absent.csv", "absent.csv: No such file"),
        ("export absent.json --to c", "absent.json: No such file"),
    ],
)
def test_bad_input_gives_status_2_and_a_message(line, message, command):
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert err.startswith("leanfit: error: ")
    assert message in err


@pytest.mark.skipif(os.name != "posix", reason="needs pipes that can break")
def test_a_closed_pipe_ends_quietly(tmp_path):
    leanfit.save(spline(), tmp_path / "model.json")
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "leanfit", "export", tmp_path / "model.json", "--to", "c"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_another_commands_flag_is_not_taken_for_a_slip(command):
    assert "rbf has no --log-x. It belongs to leanfit spline." in command("rbf t.csv --log-x").err
    assert "Did you mean --plot?" in command("rbf t.csv --plt a.png").err
