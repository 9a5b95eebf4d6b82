"""The shape of the source, read from its syntax trees."""

import ast
import re
from importlib.util import resolve_name

import pytest

from twinvoice.evaluation.job import BATCHES
from twinvoice.locations import PACKAGE
from twinvoice.params import load_params

ORDER = ["corpora", "features", "models", "metrics", "systems", "evaluation", "studies", "reporting", "cli"]
SOURCES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def imported(tree, package):
    """Every dotted name that is imported, by a statement or through `import_module`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            yield from re.findall(r"twinvoice\.\w+", ast.unparse(node.args[0]))


def layers(tree, package):
    return {name.split(".")[1] for name in imported(tree, package) if name.startswith("twinvoice.")} & set(ORDER)


@pytest.mark.parametrize(
    "line",
    [
        "import os, twinvoice.cli.main as m",
        "from twinvoice import cli",
        "from .. import cli",
        "def f():\n from ..cli.main import main",
        "importlib.import_module(f'twinvoice.cli.{name}')",
    ],
)
def test_every_form_of_import_is_seen(line):
    assert layers(ast.parse(line), "twinvoice.models") == {"cli"}


def test_a_package_imports_only_from_those_before_it():
    assert {path.parts[0] for path in SOURCES if path.parent.name} == set(ORDER)
    for path, tree in SOURCES.items():
        if path.parts[0] in ORDER:
            allowed = ORDER[: ORDER.index(path.parts[0]) + 1]
        else:  # the modules on top serve every package, but for the two ways in
            allowed = ORDER if path.stem in ("__init__", "__main__") else []
        assert layers(tree, ".".join(["twinvoice", *path.parent.parts])) <= set(allowed), path


def test_evaluation_names_no_system_and_no_paper():
    systems = set(load_params()["systems"]) - set(BATCHES)
    for path, tree in SOURCES.items():
        if path.parts[0] != "evaluation":
            continue
        docstrings = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)]
        constants = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings]
        assert not systems & {node.value for node in constants}, path
        assert not re.search(r"paper_?\d", ast.unparse(tree)), path


def test_no_source_uses_any():
    def uses_any(tree):
        return any("Any" in (getattr(node, key, None) for key in ("id", "attr", "name")) for node in ast.walk(tree))

    assert [str(path) for path, tree in SOURCES.items() if uses_any(tree)] == []
