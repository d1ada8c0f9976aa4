"""Imports go one way, as docs/architecture.md says."""

import ast
import graphlib
import re
from collections import Counter
from pathlib import Path

import pytest

import leanfit

ROOT = Path(leanfit.__file__).parent
LAYERS = [
    "core",
    "io",
    "compiled search",
    "minimax",
    "spline rbf lookup additive",
    "narx",
    "many",
    "cli",
    "kinds __main__",
]
LAYER = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if path != ROOT / "__init__.py"
}


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("leanfit"):
            for alias in node.names:
                name = f"{node.module}.{alias.name}".removeprefix("leanfit.")
                yield name if name in MODULES else name.rpartition(".")[0]


def crossings():
    """Return each import from one top-level package into another, as two modules' names."""
    return {
        (name, other)
        for name, path in MODULES.items()
        for other in imported(ast.walk(ast.parse(path.read_text("utf-8"))))
        if other and package(name) != package(other)
    }


def package(module):
    return module.split(".")[0]


def test_only_plot_methods_import_from_a_higher_or_sibling_layer():
    upward = {b for a, b in crossings() if LAYER[package(b)] >= LAYER[package(a)]}
    assert {module for module in upward if "plots" not in module.split(".")} == set()


def test_the_command_knows_no_family():
    families = {"spline", "rbf", "narx", "lookup", "kinds"}
    assert not {(a, b) for a, b in crossings() if package(a) == "cli" and package(b) in families}


def test_modules_form_no_cycle():
    graph = {
        name: set(imported(ast.parse(path.read_text("utf-8")).body)) - {""}
        for name, path in MODULES.items()
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(MODULES)


def test_narx_takes_only_the_units_and_the_model_from_networks():
    taken = {
        other
        for name, path in MODULES.items()
        if name.startswith("narx.")
        for other in imported(ast.walk(ast.parse(path.read_text("utf-8"))))
        if other.startswith("rbf")
    }
    assert taken <= {"rbf.units", "rbf.model"}


@pytest.mark.parametrize(
    ("family", "stages"),
    [
        ("rbf", "model units data scores settings results free subset selection notices estimator"),
        ("narx", "models data solver settings lagged hidden selection fitting estimator"),
    ],
)
def test_the_stages_of_a_family_import_one_way(family, stages):
    rank = {f"{family}.{stage}": level for level, stage in enumerate(stages.split())}
    for name, path in MODULES.items():
        for other in imported(ast.walk(ast.parse(path.read_text("utf-8")))):
            if name.startswith(f"{family}.") and other.startswith(f"{family}."):
                high, low = (rank[".".join(each.split(".")[:2])] for each in (name, other))
                assert low <= high, f"{name} imports {other}"


def test_one_class_name_means_one_thing():
    sources = (path.read_text() for path in Path(leanfit.__file__).parent.rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"^class (\w+)", text, re.M))
    assert [name for name, count in names.items() if count > 1] == []
