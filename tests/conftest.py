import csv
import gc
import logging
import os
import shutil
import signal
import sys
from pathlib import Path
from subprocess import CompletedProcess

# As `main` does, before NumPy loads. Idle BLAS threads spin, and so take the core of another worker.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# The workers and commands that start from here keep freed arrays' memory, which glibc would map anew each time.
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 << 20))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(256 << 20))

import pytest
from filelock import FileLock

from tests.helpers import TINY, twinvoice
from twinvoice.cli.main import main
from twinvoice.corpora.prepare import verify
from twinvoice.corpora.segmentation import Segmentation, segment
from twinvoice.corpora.synthetic import generate
from twinvoice.locations import PROJECT
from twinvoice.params import parse_overrides
from twinvoice.systems.settings import Settings

# These files start first, so that no worker is left with one of them at the end.
SLOWEST = [
    *("test_dvc", "test_tables", "test_recognizer", "test_recorded_speech", "test_launching", "test_check"),
    *("test_publishing", "test_isolation", "test_readings", "test_recognition", "test_own_methods", "test_figures"),
    *("test_choosing", "test_sweep", "test_agreement", "test_compiled", "test_composition", "test_legibility"),
    *("test_queries", "test_copies", "test_rvm", "test_third_paper"),
]


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(SLOWEST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def pytest_collection_finish():
    gc.freeze()  # the libraries and the tests stay to the end, so no search for garbage need visit them


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["TWINVOICE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def one_thread():
    """For long files. Where other workers fill the cores, more threads only wait for each other."""
    with pytest.MonkeyPatch.context() as patch:
        if "PYTEST_XDIST_WORKER" in os.environ:
            patch.setenv("TWINVOICE_THREADS", "1")
        yield


@pytest.fixture(scope="session")
def voices(tmp_path_factory):
    """Six synthetic speakers, a folder each, with 24 s in every role."""
    return verify(generate(tmp_path_factory.mktemp("voices"), speakers=6, seconds=24, seed=0))


@pytest.fixture(scope="session")
def corpus(voices):
    return segment(voices, Segmentation(6, 4, 4, 3))


@pytest.fixture
def settings():
    return Settings.load(parse_overrides(TINY))


@pytest.fixture(scope="session")
def four_voices(voices, tmp_path_factory):
    """Overrides for a folder of four speakers, a to d, which is quicker than generating voices again."""
    root = tmp_path_factory.mktemp("four")
    names = dict(zip(sorted({each.speaker for each in voices}), "abcd", strict=False))
    for each in voices:
        if each.speaker in names and each.role in ("train", "test"):
            (root / names[each.speaker]).mkdir(exist_ok=True)
            shutil.copy(each.path, root / names[each.speaker])
    segments = ["segments.train_count=6", "segments.train_seconds=3", "segments.test_seconds=2"]
    return root, [*TINY, *segments, "corpus.name=mine", f"corpus.path={root}"]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """As `helpers.twinvoice`, in `tmp_path`, but in this process, which saves a second or two of imports."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    for key in "handlers", "propagate":  # `main` sets these, and they are put back afterwards
        monkeypatch.setattr(log := logging.getLogger("twinvoice"), key, getattr(log, key))

    def run(*words, expect=None):
        status = main(list(map(str, words)))
        done = CompletedProcess(words, status, *capsys.readouterr())
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__") if module else "").startswith(str(tmp_path)):
                del sys.modules[name]
        assert expect in (None, status), done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def tiny_report(tmp_path_factory):
    """Made once for all workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "tables"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        if not (report := folder / "reports" / "builtin").is_dir():
            twinvoice("tables", *TINY, cwd=folder, expect=0)
    return report


@pytest.fixture
def published(tmp_path):
    """A copy of the published report, with the documents that quote it."""
    for name in "reports/published", "docs":
        shutil.copytree(PROJECT / name, tmp_path / name)
    shutil.copy(PROJECT / "README.md", tmp_path)
    return tmp_path / "reports" / "published"


def _outside_data(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def reference():
    return _outside_data("TWINVOICE_REFERENCE")


@pytest.fixture(scope="session")
def inputs():
    """Files as people really save them."""
    return _outside_data("TWINVOICE_INPUTS")


@pytest.fixture(scope="session")
def real_speech():
    """Paths by speaker and role."""
    root, files = _outside_data("TWINVOICE_LIBRISPEECH"), {}
    with (PROJECT / "data" / "librispeech50.csv").open() as split:
        for row in csv.DictReader(split):
            files.setdefault(row["speaker"], {}).setdefault(row["role"], []).append(root / row["path"])
    return files
