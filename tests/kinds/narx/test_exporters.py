import csv
import shutil
import subprocess

import numpy as np
import pytest

from leanfit import export
from tests.narx.systems import MODELS, drive, model
from tests.samples import HOSTILE

SYSTEMS = MODELS | {"hostile": model((1,), ((1,),), u_names=(HOSTILE,), y_name=HOSTILE)}
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_python_steps_through_the_free_run(system):
    (u, y), module = drive(system), {}
    exec(export(system, "python", name="plant"), module)
    samples = (u[:, 0] if system.inputs == 1 else u).tolist()
    state = module["plant_start"](samples[0], y[0])
    for t in range(4):
        module["plant_record"](state, samples[t], y[t])
    run = [module["plant_step"](state, sample) for sample in samples[4:]]
    assert run == pytest.approx(system.simulate(u, y[:4])[4:], abs=1e-11)


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
@pytest.mark.parametrize(("real", "tolerance"), [("double", 1e-11), ("float", 1e-5)])
def test_c_steps_through_the_free_run(real, tolerance, tmp_path):
    sources, calls, expected = [], [], []
    for number, system in enumerate(SYSTEMS.values()):
        (u, y), name = drive(system, 15), f"plant{number}"
        sources.append(export(system, "c", name=name, precision=real))
        rows = [", ".join(f"({real}){value!r}" for value in row) for row in u.tolist()]
        rows = [row if system.inputs == 1 else f"({real}[]){{{row}}}" for row in rows]
        calls += [f"{{ {name}_state s; {name}_start(&s, {rows[0]}, 0);"]
        calls += [f"{name}_record(&s, {rows[t]}, ({real}){y[t]});" for t in range(4)]
        calls += [f'printf("%.17g\\n", (double){name}_step(&s, {row}));' for row in rows[4:]]
        calls += ["}"]
        expected += list(system.simulate(u, y[:4])[4:])
    program = ["#include <stdio.h>", *sources, "int main(void) {", *calls, "return 0; }\n"]
    (tmp_path / "all.c").write_text("\n".join(program), encoding="utf-8")
    subprocess.run(["cc", *STRICT, "all.c", "-o", "all", "-lm"], cwd=tmp_path, check=True)
    found = np.array(subprocess.check_output([tmp_path / "all"], text=True).split(), dtype=float)
    assert found == pytest.approx(expected, abs=tolerance)


def test_csv_lists_every_number():
    system = MODELS["saturating"]
    rows = csv.DictReader(export(system, "csv").splitlines())
    weights = {row["term"]: float(row["weight"]) for row in rows}
    assert [weights[term] for term in system.terms] == system.linear.tolist()
    assert (weights["bias"], weights["ceiling"]) == (0.1, 0.2)
    assert weights["3"] == system.network.weights[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"to": "excel"}, "only to c, python, csv"), ({"name": "a b"}, "not 'a b'")],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        export(model(), **options)
