import os
import subprocess
import sys

import pytest

from leanfit.cli.outputs import check_paths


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
