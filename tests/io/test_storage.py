import json
import random
from pathlib import Path

import numpy as np
import pytest

from leanfit import load, save
from leanfit.io.migrations import MIGRATIONS, VERSION
from tests.samples import MODELS, probes, values

SAVED = Path(__file__).parents[1] / "saved"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.mark.parametrize("key", MODELS)
def test_a_round_trip_is_exact(key, path):
    save(MODELS[key], path)
    text, loaded, x = path.read_text(), load(path), probes(MODELS[key])
    np.testing.assert_array_equal(values(loaded, x), values(MODELS[key], x))
    save(loaded, path)
    assert path.read_text() == text


def test_files_of_every_version_still_open():
    assert (SAVED / f"version{VERSION}").is_dir()
    spline = load(SAVED / "version1/spline.json")
    assert (spline.x_name, spline.y_name) == ("day", "level")
    assert spline(["2024-01-01T12:00", "2024-01-03", "2025-01-01"]).tolist() == [1, 1, 0]
    network = load(SAVED / "version1/network.json")
    assert network.x_names == ("a", "b")
    assert network([[0, 5], [1, 9]]) == pytest.approx([4, 1 + 3 * np.exp(-0.5)])
    low, high = load(SAVED / "version1/network_intervals.json").interval([0])
    assert low < 4 < high
    banded = load(SAVED / "version1/spline_intervals.json")
    assert banded.interval(0.5) == pytest.approx((1 - 0.2228, 1 + 0.2228), abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 99', "newer leanfit"),
        ('"version": 1', '"version": 0', "version cannot be 0"),
        ('"version": 1', '"version": true', "version cannot be true"),
        ('"leanfit"', '"other"', "not a leanfit model"),
        ('"spline"', '"os.system"', "kind cannot be"),
        ('"degree": 1', '"degree": 2', "damaged: There must be"),
        ('"degree": 1', '"degree": "1"', "model.degree cannot be"),
        ('"degree": 1,', "", "lacks the field 'degree'"),
        ('"extrapolate": "constant",', "", "lacks the field 'extrapolate'"),
        ('"degree"', '"colour": 0, "degree"', "unknown field 'colour'"),
        ("2.0", "NaN", "finite numbers"),
        ("2.0", '"2.0"', "finite numbers"),
        ("2.0", "[2.0]", "equal length"),
        ("2.0", "9" * 400, "damaged"),
        ("}", "", "damaged: it is not valid JSON"),
        ("2.0", "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused_with_its_cause(old, new, message, path):
    path.write_text((SAVED / "version1/spline.json").read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        load(path)


@pytest.mark.parametrize("name", ["spline", "network", "narx"])
def test_an_old_file_is_saved_again_as_todays(name, path):
    save(load(SAVED / f"version1/{name}.json"), path)
    text = path.read_text()
    save(load(SAVED / f"version{VERSION}/{name}.json"), path)
    assert path.read_text() == text
    assert json.loads(text)["version"] == VERSION


def test_a_migration_serves_its_class_inside_any_model_of_its_version(path, monkeypatch):
    old, new = (SAVED / f"version{version}/narx.json" for version in (1, 2))
    bias = load(old).network.bias
    migration = MIGRATIONS.get(("Network", 1), dict)
    monkeypatch.setitem(
        MIGRATIONS, ("Network", 1), lambda fields: migration(fields | {"bias": fields["bias"] + 1})
    )
    assert (load(old).network.bias, load(new).network.bias) == (bias + 1, bias)
    path.write_text(old.read_text().replace('"bias"', '"other"'))
    with pytest.raises(ValueError, match="damaged: it holds no Network of version 1"):
        load(path)


def test_only_a_model_can_be_saved(path):
    with pytest.raises(TypeError, match="model or a fitted estimator"):
        save({"degree": 1}, path)


def mutate(node, rng):
    """Replace, drop or repeat one randomly chosen part of a JSON document."""
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.85:
        return mutate(node[key], rng)
    odd = [None, True, 0, -1, 0.5, 1e308, -1e308, 5e-324, 2**63, "", "x", [], [[]], {}, [node[key]]]
    if rng.random() < 0.2:
        return node.pop(key)
    node[key] = rng.choice(odd)
    return None


@pytest.mark.parametrize(
    "fixture", sorted(SAVED.glob("*/*.json")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_fuzzed_files_give_a_whole_model_or_a_clear_error(fixture, path):
    rng, refused = random.Random(0), 0
    for trial in range(400):
        document = json.loads(fixture.read_text())
        mutate(document["model"] if trial % 4 else document, rng)
        data = bytearray(json.dumps(document).encode())
        if trial % 10 == 0:
            data[rng.randrange(len(data))] = rng.randrange(256)
        path.write_bytes(data)
        try:
            model = load(path)
        except ValueError as error:
            refused += str(error).startswith(str(path))
            continue
        save(model, path)
        assert repr(load(path)) == repr(model)
    assert refused > 200
