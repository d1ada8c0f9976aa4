import csv
import shutil
import subprocess

import numpy as np
import pytest

from leanfit import export
from tests.narx.systems import HIDDEN, MODELS, drive, hidden, model
from tests.samples import HOSTILE

SYSTEMS = MODELS | HIDDEN
SYSTEMS["hostile"] = model((1,), ((1,),), u_names=(HOSTILE,), y_name=HOSTILE)
SYSTEMS["hostile states"] = hidden(((1,),), u_names=(HOSTILE,), y_names=(HOSTILE, "b"))
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_python_steps_through_the_free_run(system):
    (u, y), module = drive(system), {}
    exec(export(system, "python", name="plant"), module)
    samples = (u[:, 0] if system.inputs == 1 else u).tolist()
    state = module["plant_start"](samples[0], y[0])
    for t in range(8):
        module["plant_record"](state, samples[t], y[t])
    run = [module["plant_step"](state, sample) for sample in samples[8:]]
    assert np.array(run) == pytest.approx(system.simulate(u, y[:8])[8:], abs=1e-11)


def test_hidden_states_start_at_rest():
    system, module = HIDDEN["one of each"], {}
    exec(export(system, "python"), module)
    rest = system.simulate(np.full(300, 0.7), [])[-1]
    assert module["narx_step"](module["narx_start"](0.7, rest), 0.7) == pytest.approx(rest)


def arguments(samples, real):
    rows = samples.reshape(len(samples), -1).tolist()
    cells = [", ".join(f"({real}){value!r}" for value in row) for row in rows]
    return [cell if len(rows[0]) == 1 else f"({real}[]){{{cell}}}" for cell in cells]


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
@pytest.mark.parametrize(("real", "tolerance"), [("double", 1e-11), ("float", 1e-5)])
def test_c_steps_through_the_free_run(real, tolerance, tmp_path):
    sources, calls, expected = [], [], []
    for number, system in enumerate(SYSTEMS.values()):
        (u, y), name = drive(system, 15), f"plant{number}"
        sources.append(export(system, "c", name=name, precision=real))
        inputs, outputs = arguments(u, real), arguments(y, real)
        calls += [f"{{ {name}_state s; {real} y[{system.outputs}];"]
        calls += [f"{name}_start(&s, {inputs[0]}, {outputs[-1]});"]
        calls += [f"{name}_record(&s, {inputs[t]}, {outputs[t]});" for t in range(8)]
        for row in inputs[8:]:
            step = "y[0] = {}_step(&s, {});" if system.outputs == 1 else "{}_step(&s, {}, y);"
            calls += [step.format(name, row)]
            calls += [f'printf("%.17g\\n", (double)y[{i}]);' for i in range(system.outputs)]
        calls += ["}"]
        expected += list(system.simulate(u, y[:8])[8:].ravel())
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


def test_csv_lists_every_number_of_hidden_states():
    system = HIDDEN["saturating states"]
    rows = csv.reader(export(system, "csv").splitlines()[1:])
    values = {tuple(row[:3]): float(row[3]) for row in rows}
    assert values["linear", "y2", "u3[t-3]"] == system.linear[-1, -1]
    assert values["units", "unit 3, in w1", "shift"] == system.units[2, 2]
    assert (values["limits", "y1", "ceiling"], len(values)) == (0.2, 76)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"to": "excel"}, "only to c, python, csv"), ({"name": "a b"}, "not 'a b'")],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        export(model(), **options)
