"""A new kind of model is one folder, here tests/toy, and one registration."""

import json
import pkgutil
import re
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

import leanfit
from leanfit.core import registry
from tests.pages import Page
from tests.toy import KIND
from tests.toy.model import Means

ROWS = "site,depth\nnorth,1\n=south,5\nnorth,3\n=south,7\n,9\nnorth,\n"
MEANS = Means("site", 5.0, {"=south": 6.0, "north": 2.0})


@pytest.fixture
def toy(command):
    Path("data.csv").write_text(ROWS)
    registry.register(KIND)
    leanfit.save(MEANS, "means.json")
    yield
    del registry.KINDS[KIND.name]


@pytest.mark.usefixtures("toy")
class TestANewKind:
    def test_is_listed_fitted_and_saved(self, command):
        assert re.search(r"means +Average\.", command("--help").out)
        _, out, err = command("means data.csv --save fitted.json --json")
        assert json.loads(out)["means"] == MEANS.by_label
        assert "5 rows used, 1 skipped (line 7: depth is missing)" in err
        assert leanfit.load("fitted.json") == MEANS

    def test_is_drawn_and_reported(self, command):
        assert command("means data.csv --plot fit.svg --report fit.html").status == 0
        assert "north" in Path("fit.svg").read_text("utf-8")
        views = Page(Path("fit.html").read_text("utf-8")).views
        tables = {size: view["listings"][0]["cells"][1:] for size, view in views.items()}
        assert tables == {0: [], 2: [["=south", "6.0"], ["north", "2.0"]]}

    def test_is_compiled_ahead(self, command):
        status, _, err = command("compile means --n-jobs 1")
        assert (status, Path("warmed").exists()) == (0, True)
        assert "1 of 1: means, nothing" in err
        assert "Choose from spline, " in command("compile mean").err

    def test_is_not_compiled_where_nothing_can_be_kept(self, command, monkeypatch):
        monkeypatch.setattr("numba.config.CACHE_DIR", "data.csv")
        status, _, err = command("compile means --n-jobs 1")
        assert (status, Path("warmed").exists(), "NUMBA_CACHE_DIR" in err) == (2, False, True)

    def test_is_exported(self, command):
        names = {}
        exec(command("export means.json --to python --name depth").out, names)
        assert (names["depth"]("north"), names["depth"]("west")) == (2, 5)
        assert leanfit.export(MEANS, "python").startswith("def mean(")

    def test_predicts(self, command):
        lines = command("predict means.json data.csv").out.splitlines()
        assert lines[:3] + lines[5:6] == ["site,mean", "north,2.0", "'=south,6.0", ",5.0"]

    def test_is_fitted_by_group(self, command):
        Path("years.csv").write_text("year,site,depth\n1,a,1\n1,b,2\n2,a,3\n2,b,5\n")
        assert command("means years.csv --by year --save models --n-jobs 1").status == 0
        assert leanfit.load("models/2.json").by_label == {"a": 3, "b": 5}

    @pytest.mark.parametrize(
        ("line", "message"),
        [
            ("export means.json --to c", "table of means cannot be exported to c, only to python"),
            ("export means.json --to python --inverse", "cannot be exported with its inverse"),
            ("export means.json --to python --precision float", "in float precision"),
            ("predict means.json data.csv --level 0.5", "--level does not apply to a table of"),
        ],
    )
    def test_refuses_what_it_lacks(self, line, message, command):
        status, out, err = command(line)
        assert (status, out) == (2, "")
        assert message in err

    @pytest.mark.parametrize(
        ("flag", "message"), [("--plot a.png", "drawn"), ("--report a.html", "shown in a report")]
    )
    def test_refuses_a_missing_picture_before_the_fit(self, flag, message, command, monkeypatch):
        for module in ("plots", "report"):
            monkeypatch.setitem(sys.modules, f"{KIND.folder}.{module}", None)
        status, _, err = command(f"means data.csv --save fitted.json {flag}")
        assert (status, Path("fitted.json").exists()) == (2, False)
        assert f"A table of means cannot be {message}." in err

    def test_cannot_take_a_name_twice(self):
        with pytest.raises(ValueError, match="already a kind"):
            registry.register(replace(KIND, name="spline"))


def test_an_unregistered_model_is_refused():
    with pytest.raises(TypeError, match="not this Means"):
        leanfit.export(MEANS, "python")


@pytest.mark.parametrize("kind", registry.KINDS.values(), ids=registry.KINDS)
def test_each_registration_names_its_class_and_folder(kind):
    cls = pkgutil.resolve_name(kind.model)
    assert registry.resolve(object.__new__(cls))[1] is kind
    assert import_module(kind.folder).__path__
    for to in kind.targets:
        assert set(registry.options(kind.exporter(to))) < set(registry.options(leanfit.export))
