import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import soundfile

from tests.helpers import TINY, one_line_error, rows, twinvoice
from twinvoice.cli.overrides import CONF, for_hydra
from twinvoice.cli.sweep import _expand
from twinvoice.reporting.ranking import summarise
from twinvoice.systems.recipes import recipe, vary

GRID = ["-m", "system=twsvm", "kernel=linear,rbf", "C=1e-4,1"]


def sweep(folder, *words, expect=0):
    done = twinvoice("run", *TINY, *words, f"hydra.sweep.dir={folder}", cwd=folder.parent, expect=expect)
    return rows(folder / "sweep.csv"), done


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep") / "out"
    return folder, sweep(folder, *GRID)[0]


def test_a_sweep_ends_in_a_table_and_a_heat_map(default):
    folder, table = default
    assert {(row["kernel"], row["C"]) for row in table} == {(k, C) for k in ("linear", "rbf") for C in ("0.0001", "1")}
    assert len({row["cv_eer"] for row in table}) == 4
    assert (folder / "sweep.png").stat().st_size > 5000


@pytest.mark.parametrize("launcher", ["serial", "joblib", "submitit_local"])
def test_every_launcher_gives_the_same_numbers_from_a_cold_cache(default, tmp_path, monkeypatch, launcher):
    monkeypatch.setenv("TWINVOICE_CACHE", str(tmp_path / "cache"))
    assert sweep(tmp_path / "out", *GRID, f"launcher={launcher}")[0] == default[1]
    assert (tmp_path / "out/3/scores.npz").read_bytes() == (default[0] / "3/scores.npz").read_bytes()


def test_the_ranking_ignores_the_test(tmp_path):
    figures = [
        {"cv_identification": cv, "cv_eer": 1, "test_identification": 100 - cv, "test_eer": cv} for cv in (70, 90, 80)
    ]
    summarise([{"overrides": {"C": str(n)}, "corpus": "x", "figures": f} for n, f in enumerate(figures)], tmp_path)
    assert [row["C"] for row in rows(tmp_path / "sweep.csv")] == ["1", "2", "0"]


def test_a_failed_point_loses_none_of_the_others(tmp_path):
    table, done = sweep(tmp_path / "out", "-m", "system=twsvm", "C=-1,1,10", expect=2)
    assert [bool(row["cv_eer"]) for row in table] == [True, True, False]
    assert "C must be a positive number" in table[-1]["error"] and "C=-1" in done.stderr


@pytest.mark.parametrize(
    "path", [*CONF.glob("sweep/*.yaml"), *CONF.glob("experiment/*.yaml")], ids=lambda path: path.stem
)
def test_every_named_configuration_builds(settings, path):
    points = _expand(for_hydra([f"{path.parent.name}={path.stem}"], settings), Path(), False)
    changes = [{k: v for k, v in point.config.items() if k not in settings and v is not None} for point in points]
    recipes = [str(vary(recipe(settings, change.pop("system")), change)) for change in changes]
    assert len(set(recipes)) == len(points) >= (10 if path.parent.name == "sweep" else 1)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["system=twsvn"], "did you mean 'twsvm'"),
        (["kernel=cubic"], "kernel must be"),
        (["kernal=rbf"], "kernal"),
        (["system=gmm", "kernel=rbf"], "kernel"),
        (["C=1,2"], "-m"),
        (["C=(("], "C=(("),
        (["sweep=nope"], "nope"),
        (["-m", "C=range(1,999999)"], "limit"),
    ],
)
def test_mistakes_take_one_line(tmp_path, words, named):
    one_line_error(twinvoice("run", *TINY, *words, cwd=tmp_path), named)


def test_the_cache_is_shared_and_never_stale(voices, tmp_path, monkeypatch):
    monkeypatch.setenv("TWINVOICE_CACHE", str(cache := tmp_path / "cache"))
    mine = shutil.copytree(Path(voices[0].path).parents[1], tmp_path / "my voices")

    def entries(name, *words):
        figures = sweep(tmp_path / name, "corpus.name=mine", f"corpus.path={mine}", "gamma=1", *words)[0][0]["cv_eer"]
        return len(list(cache.rglob("output.pkl"))), figures

    first = entries("a")
    assert entries("b", "C=1e-4")[0] == first[0]
    assert (other := entries("c", "components=2"))[0] == first[0] + 12 and other[1] != first[1]
    path = min(mine.rglob("*.wav"))
    before = path.stat()
    soundfile.write(path, soundfile.read(path, dtype="int16")[0][::-1] // 2 + 1, 16000)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert entries("d")[1] != first[1]


def test_a_killed_sweep_leaves_a_cache_that_gives_the_right_numbers(default, tmp_path, monkeypatch):
    monkeypatch.setenv("TWINVOICE_CACHE", str(cache := tmp_path / "cache"))
    process = subprocess.Popen([sys.executable, "-m", "twinvoice", "run", *TINY, *GRID], cwd=tmp_path)
    while process.poll() is None and len(list(cache.glob("features/**/output.pkl"))) < 4:
        time.sleep(0.005)
    process.kill()
    assert process.wait() != 0
    assert sweep(tmp_path / "out", *GRID)[0] == default[1]
