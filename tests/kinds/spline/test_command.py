import json
from pathlib import Path

import numpy as np
import pytest

from leanfit import load

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_calibrating_a_sensor(command):
    flags = "--x load_kg --y signal_mV --sigma sigma_mV --shape increasing --through 0,0"
    status, out, _ = command(f"spline {EXAMPLES / 'load_cell.csv'} {flags} --save cell.json")
    model = load("cell.json")
    assert (status, "Worst error: " in out) == (0, True)
    assert model(0) == 0
    assert model.inverse(model(20)) == pytest.approx(20)


def test_building_a_table(command):
    flags = "--degree 1 --loss max --tolerance 0.1 --knot-step 1 --json"
    result = json.loads(command(f"spline {EXAMPLES / 'thermistor.csv'} {flags}").out)
    chosen = next(row for row in result["front"] if row["size"] == result["chosen"])
    assert chosen["max_error"] <= 0.1
    assert (np.array(result["knots"]) % 1 == 0).all()


def test_durations_lists_and_negative_points(command):
    rows = [f"2024-01-{1 + i // 24:02}T{i % 24:02}:00,{abs(i % 24 - 12)}" for i in range(72)]
    Path("day.csv").write_text("\n".join(["time,y", *rows]))
    assert command("spline day.csv --degree 1 --periodic 24h --save day.json").status == 0
    assert (load("day.json").period, load("day.json").size) == (86400, 1)
    Path("line.csv").write_text("\n".join(f"{x},{x * x}" for x in range(9)))
    flags = "--shape convex,increasing --through -1,-1 --through 8,60 --save line.json"
    assert command(f"spline line.csv {flags}").status == 0
    assert load("line.json")([-1, 8]) == pytest.approx([-1, 60])


@pytest.mark.parametrize(
    "flag",
    [
        "--through 0",
        "--periodic often",
        "--periodic 1,5h",
        "--periodic P1M",
        "--periodic 1M",
        "--knot-step 1.5.2h",
        "--min-spacing '1 5h'",
        "--degree 1.4",
        "--max-size 2.5",
    ],
)
def test_a_malformed_flag_is_named(command, flag):
    status, _, err = command(f"spline {EXAMPLES / 'thermistor.csv'} {flag}")
    assert (status, flag.split()[0] in err) == (2, True)
