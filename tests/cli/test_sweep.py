import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from omegaconf import OmegaConf

from tests.cli.sweeps import fits, own_system, sweep
from tests.helpers import TINY, one_line_error, rows, twinvoice
from twinvoice.evaluation.scores import Scores
from twinvoice.metrics.intervals import Bootstrap
from twinvoice.reporting.ranking import Ended, ranked
from twinvoice.studies.experiment import Figures, Outcome, Point


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep") / "out"
    return folder, *sweep(folder, "-m", "system=twsvm", "gamma=1", "corpus.speakers=6,4", "C=-1,1e-4,1", expect=2)


def test_a_sweep_ends_in_a_table_a_heat_map_and_a_command(grid):
    folder, table, done = grid
    assert [row["rank"] for row in table] == ["1", "2", "3", "4", "", ""]
    assert len({row["cv_eer"] for row in table[:4]}) == 4
    assert (folder / "sweep.png").stat().st_size > 5000
    assert done.stdout.splitlines()[-1].startswith("dvc exp run -S ")
    assert f"systems.twsvm.C={table[0]['C']}" in done.stdout.split()


def test_a_failed_point_is_listed_with_its_error(grid):
    _, table, done = grid
    assert "C must be a positive number" in table[-1]["error"] and "C=-1" in done.stderr


def test_only_points_on_the_same_segments_are_paired_with_the_winner(grid):
    folder, table, _ = grid
    winner, rival = (row for row in table[:4] if row["corpus.speakers"] == table[0]["corpus.speakers"])
    others = [row for row in table[:4] if row not in (winner, rival)]
    assert [row[f"{side}_difference"] for row in others for side in ("cv", "test")] == [""] * 4

    def trials(row):
        number = 3 * ["6", "4"].index(row["corpus.speakers"]) + ["-1", "0.0001", "1"].index(row["C"])
        return Scores.load(folder / str(number) / "scores.npz").trials

    bootstrap = Bootstrap(int(winner["corpus.speakers"]))
    for side, condition in ("cv", "validation"), ("test", "matched"):
        own, best = (bootstrap.identification(trials(row)[condition]) for row in (rival, winner))
        columns = ("identification_low", "identification_high", "difference", "difference_low", "difference_high")
        wanted = 100 * np.array([*own.interval, own.value - best.value, *(own - best).interval])
        assert [float(rival[f"{side}_{column}"]) for column in columns] == pytest.approx(wanted, abs=1e-3)


def test_the_ranking_ignores_the_test():
    figures = [Figures(70, 1, 99, 0), None, Figures(90, 2, 50, 1), Figures(90, 1, 10, 9)]
    points = [Point({}, str(number), {}, {}, None, Path()) for number in range(4)]
    results = [Ended(point, "", Outcome(figures=each)) for point, each in zip(points, figures, strict=True)]
    assert [result.point.system for result in ranked(results)] == ["3", "2", "0", "1"]


def test_a_finished_point_is_kept_until_its_audio_or_code_changes(voices, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    mine = shutil.copytree(Path(voices[0].path).parents[1], tmp_path / "my voices")
    words = [*own_system(tmp_path), "corpus.name=no", "corpus.path=~/my voices"]
    monkeypatch.setenv("TWINVOICE_CACHE_GB", "0")  # so only the sweep's own folder can remember

    def again():
        (row,), _ = sweep(tmp_path / "out", *words)
        assert row["corpus"] == "no"
        return bool(fits(tmp_path))

    monkeypatch.setenv("TWINVOICE_CACHE", str(tmp_path / "cache"))
    assert again() and not again()
    assert not list((tmp_path / "cache/computed").iterdir())
    path = min(mine.rglob("*.wav"))
    before = path.stat()
    soundfile.write(path, soundfile.read(path, dtype="int16")[0][::-1] // 2 + 1, 16000)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert again()
    code = tmp_path / "own/own_parts.py"
    code.write_text(code.read_text().replace("** 2).sum", "** 4.0).sum"))
    assert again()


def test_optuna_maximises_the_cross_validated_score_and_resumes(tmp_path):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper", reason="the optuna extra is not installed")
    words = [*own_system(tmp_path), "-m", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=4", "width=range(1,16)"]
    table, done = sweep(tmp_path / "out", *words)
    scores = [float(row["cv_identification"]) for row in table]
    assert len(table) == 4 and fits(tmp_path) and not done.stderr
    assert OmegaConf.load(tmp_path / "out/optimization_results.yaml").best_value == max(scores) > min(scores)
    assert sweep(tmp_path / "other", *words)[0] == table and not fits(tmp_path)


def test_a_users_own_files_and_an_interpolated_folder(tmp_path):
    files = {
        "sweep/widths": "hydra: {sweeper: {params: {width: '2,4'}}}",
        "experiment/four": "corpus: {speakers: 4}",
        "launcher/plain": "hydra: {sweep: {subdir: 'width${width}'}}",
    }
    for name, text in files.items():
        (path := tmp_path / "my conf" / f"{name}.yaml").parent.mkdir(parents=True)
        path.write_text(f"# @package _global_\n{text}\n")
    words = [*own_system(tmp_path), "--config-dir", "my conf", *(name.replace("/", "=") for name in files)]
    twinvoice("run", *TINY, *words, "hydra.sweep.dir=out/${system} ${corpus.name}", cwd=tmp_path, expect=0)
    folder = tmp_path / "out/nearest builtin"
    assert {row["width"] for row in rows(folder / "sweep.csv")} == {"2", "4"}
    assert len(Scores.load(folder / "width2/scores.npz").trials["matched"].enrolled) == 4


def test_cfg_shows_the_configuration_and_runs_nothing(tmp_path):
    words = [*own_system(tmp_path), "experiment=tiny", "-m", "C=1,2", "corpus.name=no"]
    shown = OmegaConf.create(twinvoice("run", *words, "--cfg", "job", cwd=tmp_path, expect=0).stdout)
    assert (shown.system, shown.C, shown.corpus.name, shown.corpus.builtin.speakers) == ("nearest", "1,2", "no", 6)
    assert shown.systems.nearest.kind == "estimator"
    assert [path.name for path in tmp_path.iterdir()] == ["own"]


def test_the_folder_of_another_sweep_is_refused(grid):
    before = (grid[0] / "sweep.csv").read_bytes()
    one_line_error(twinvoice("run", *TINY, f"hydra.sweep.dir={grid[0]}"), grid[0], "not empty")
    assert (grid[0] / "sweep.csv").read_bytes() == before
