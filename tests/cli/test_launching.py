import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.cli.sweeps import fits, own_system, sweep
from tests.helpers import TINY, one_line_error, rows, twinvoice

RUN = [sys.executable, "-m", "twinvoice", "run", *TINY]
GRID = ["-m", "width=2,8", "fate=die,live"]


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    folder = tmp_path_factory.mktemp("default")
    return sweep(folder / "out", *own_system(folder), *GRID, expect=2)[0]


def test_a_point_that_dies_is_listed_and_the_others_finish(default):
    assert [(row["fate"], bool(row["cv_eer"]), "died" in row["error"]) for row in default] == [
        *[("live", True, False)] * 2,
        *[("die", False, True)] * 2,
    ]
    assert default[0]["cv_eer"] != default[1]["cv_eer"]


@pytest.mark.parametrize("launcher", ["serial", "joblib", "submitit_local"])
def test_every_launcher_gives_the_same_numbers_and_outlives_a_death(default, tmp_path, launcher):
    words = [*own_system(tmp_path), "-m", f"width={default[0]['width']}", "fate=die,live", f"launcher={launcher}"]
    (live, dead), done = sweep(tmp_path / "out", *words, expect=2)
    assert live.items() <= default[0].items() and "died" in dead["error"]
    assert done.stdout.startswith("6 speakers") and done.stdout.count("minutes of speech") == 1
    assert "Traceback" not in done.stderr


def _wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("stop", "launcher"), [(signal.SIGINT, []), (signal.SIGKILL, []), (signal.SIGTERM, ["launcher=joblib"])]
)
def test_a_killed_sweep_leaves_no_workers_and_resumes(tmp_path, stop, launcher):
    words = [*own_system(tmp_path), "-m", "fate=live,hang", "width=2,8"]
    command = [*RUN, *words, *launcher, "hydra.sweep.dir=out"]
    process = subprocess.Popen(command, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        _wait_for(lambda: (tmp_path / "out/2/.running").exists() and not list(tmp_path.glob("out/[01]/.*ing")))
        assert process.poll() is None
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        assert process.wait() != 0 and len(workers) >= 2
        _wait_for(lambda: not any(map(_is_alive, workers)))
    finally:
        process.kill()
        (tmp_path / "own/go").touch()
    if stop == signal.SIGKILL:
        fits(tmp_path)
        assert all(row["cv_eer"] for row in sweep(tmp_path / "out", *words)[0])
        assert fits(tmp_path) == {"2 hang", "8 hang"}


@pytest.mark.parametrize(("programs", "named"), [([], "needs sbatch"), (["sbatch", "srun"], "invalid partition")])
def test_a_missing_or_refusing_sbatch_takes_one_line(tmp_path, monkeypatch, programs, named):
    for name in programs:
        (tmp_path / name).write_text("#!/bin/sh\necho 'sbatch: error: invalid partition\nfailed' >&2\nexit 1\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    one_line_error(twinvoice("run", *TINY, *own_system(tmp_path), *GRID, "launcher=slurm", cwd=tmp_path), named)


def test_a_real_slurm_runs_more_points_than_its_longest_array(default, tmp_path):
    wrapper = os.environ.get("TWINVOICE_SLURM_WRAPPER")
    if not wrapper or not shutil.which("sbatch"):
        pytest.skip("needs Slurm, and TWINVOICE_SLURM_WRAPPER: a program that runs its arguments beside a cluster")
    words = [*own_system(tmp_path), "-m", "width=2,8", "fate=die,cancel,live", "launcher=slurm"]
    command = [Path(wrapper).resolve(), *RUN, *words, "hydra.launcher.cpus_per_task=1", "hydra.sweep.dir=out"]
    environment = os.environ | {"MAX_ARRAY": "4"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 2, done.stderr
    table = rows(tmp_path / "out/sweep.csv")
    assert table[:2] == default[:2]
    assert ["died" in row["error"] for row in table[2:]] == [True] * 4
