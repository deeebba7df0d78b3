"""Imports point one way, and importing does nothing else."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import taems

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "configs": set(),
    "taems": set(),
    "simulator": {"taems"},
    "learners": {"taems", "simulator"},
    "coordination": {"taems", "simulator"},
    "taems_cli": {"taems", "simulator", "learners", "coordination"},
}
TABLE = ROOT / "taems" / "__init__.py"


def imported(source):
    """Every dotted name that the source imports, also inside functions."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names):
                yield from (f"{module}.{alias.name}" for alias in names)
            case ast.Call(
                func=ast.Attribute(attr="import_module"), args=[ast.Constant(value=name)]
            ):
                yield name


def forbidden(package, source):
    banned = MAY_IMPORT.keys() - MAY_IMPORT[package] - {package}
    table = {"taems", *(f"taems.{name}" for name in taems._HOMES)}
    return [name for name in imported(source) if name.split(".")[0] in banned or name in table]


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_one_way(package):
    files = [path for path in (ROOT / package).rglob("*.py") if path != TABLE]
    assert files
    found = {path.name: forbidden(package, path.read_text("utf-8")) for path in files}
    assert not {name: imports for name, imports in found.items() if imports}


@pytest.mark.parametrize(
    "source",
    [
        "import coordination",
        "def f():\n from taems_cli.main import run",
        "importlib.import_module('coordination.x')",
        "from taems import Model",
        "import taems",
    ],
)
def test_a_wrong_import_is_noticed(source):
    assert forbidden("learners", source)


def test_type_checkers_see_the_public_names_where_they_are():
    typed = {name for name in imported(TABLE.read_text()) if name.split(".")[0] in MAY_IMPORT}
    assert typed == {f"{module}.{name}" for name, module in taems._HOMES.items()}


def test_every_home_of_a_public_name_is_marked_as_typed():
    packages = {module.split(".")[0] for module in taems._HOMES.values()}
    assert [name for name in packages if not (ROOT / name / "py.typed").exists()] == []


def test_no_module_hides_a_public_name():
    assert not {path.stem for path in TABLE.parent.iterdir()} & set(taems.__all__)


def test_public_names_are_in_the_manual():
    manual = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in taems._HOMES if f"`{name}" not in manual] == []


def test_a_misspelt_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="'lern'"):
        taems.lern  # noqa: B018


IMPORT_EVERYTHING = """
import logging, multiprocessing, os, signal, sys, threading
before = set(sys.modules)
import taems
loaded = {name.split(".")[0] for name in set(sys.modules) - before}
assert loaded <= {"taems", *sys.stdlib_module_names}

import numba.core.event, numpy, polars  # what they do themselves is not ours to check

def state():
    return (dict(os.environ), logging.root.handlers[:], logging.root.level, numpy.geterr(),
            signal.getsignal(signal.SIGINT), threading.active_count(), sys.excepthook,
            multiprocessing.get_start_method(allow_none=True), sys.getrecursionlimit())

before = state()
with numba.core.event.install_recorder("numba:compile") as compiled:
    for name in taems.__all__:
        getattr(taems, name)
assert state() == before
assert not compiled.buffer
assert not {"ortools", "distributed", "matplotlib", "sklearn", "pygraphviz"} & set(sys.modules)
"""


def test_importing_has_no_side_effects(tmp_path):
    command = [sys.executable, "-c", IMPORT_EVERYTHING]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not list(tmp_path.iterdir())
