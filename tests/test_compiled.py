import ast
import os
import re
import shutil
import subprocess
import sys

import pytest

from twinvoice.compiled import _imported_names
from twinvoice.locations import PACKAGE, PROJECT

# numba's own setting. Without the locator that writes beside a source, every library is as if read-only.
READ_ONLY = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator,UserWideCacheLocator"}
OUTER = """
from twinvoice.compiled import compiled
from twinvoice.inner import inner

@compiled()
def outer():
    return inner()
"""
INNER = """
from twinvoice.compiled import compiled
from twinvoice.constant import VALUE

@compiled()
def inner():
    return VALUE + 1
"""
CALL = "from twinvoice.outer import outer; print(outer(), sum(outer.stats.cache_hits.values()))"


@pytest.fixture
def install(tmp_path):
    """A copy of the package, with a kernel that builds in another from a second file and a constant from a third."""
    package = shutil.copytree(PACKAGE, tmp_path / "twinvoice", ignore=shutil.ignore_patterns("__pycache__"))
    for name, source in {"outer": OUTER, "inner": INNER, "constant": "VALUE = 10"}.items():
        (package / f"{name}.py").write_text(source)
    (tmp_path / "temporary").mkdir()
    return package


def run(install, code, **variables):
    """Under a home that is a file, in which not even root can make a folder."""
    home = str(install / "__init__.py")
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
    environment |= {"HOME": home, "XDG_CACHE_HOME": home, "TMPDIR": str(install.parent / "temporary")}
    environment |= {"PYTHONPATH": str(install.parent), "PYTHONDONTWRITEBYTECODE": "1", **variables}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def block_caches(install):
    for folder in {path.parent for path in install.rglob("*.py")}:
        (folder / "__pycache__").touch()


def test_the_cache_serves_until_anything_built_in_is_edited(install):
    assert run(install, CALL) == ["11", "0"]
    (install / "errors.py").write_text("# no kernel here imports this")
    assert run(install, CALL) == ["11", "1"]
    (install / "constant.py").write_text("VALUE = 20")
    assert run(install, CALL) == ["21", "0"]
    (install / "inner.py").write_text(INNER.replace("+ 1", "+ 2"))
    assert run(install, CALL) == ["22", "0"]


def test_a_read_only_install_serves_librosa_too_and_leaves_nothing(install):
    block_caches(install)
    # librosa asks for a cache as this function does; compiling its own kernels would take half a minute.
    (install.parent / "library.py").write_text("import numba\n@numba.njit(cache=True)\ndef two():\n    return 2")
    code = f"from twinvoice import mfcc, dual_tree; import library; print(library.two()); {CALL}"
    assert run(install, code, **READ_ONLY) == ["2", "11", "0"]
    assert not list((install.parent / "temporary").iterdir())


def test_a_kernel_runs_without_even_a_temporary_folder(install):
    block_caches(install)
    assert run(install, f"import os, tempfile; tempfile.tempdir = os.environ['HOME']; {CALL}") == ["11", "0"]


def test_every_file_of_kernels_uses_the_decorator_and_names_an_oracle():
    for path in PACKAGE.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        assert not re.search(r"^@(numba\.)?n?jit", source, re.MULTILINE), path
        if path.parent.name in ("features", "models") and re.search(r"^@(compiled|overload)\(", source, re.MULTILINE):
            oracles = re.findall(r"(tests/\S+\.py)::(\w+)", source)
            assert oracles, path
            for file, test in oracles:
                assert f"def {test}(" in (PROJECT / file).read_text(encoding="utf-8"), path


def test_a_kernels_imports_are_found_as_pythons_parser_finds_them():
    for path in (PROJECT / "src" / "twinvoice").rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        found = set(_imported_names(source))
        for node in ast.parse(source).body:
            if isinstance(node, ast.ImportFrom):
                assert {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)} <= found, path
            elif isinstance(node, ast.Import):
                assert {alias.name for alias in node.names} <= found, path
