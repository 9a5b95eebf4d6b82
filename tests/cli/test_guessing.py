"""A final model that can only guess stops a command. A fold, a point of a grid or a side job does not."""

import pytest

from tests.helpers import one_line_error, rows, stopped, twinvoice
from twinvoice.evaluation.execution import evaluate
from twinvoice.evaluation.job import Job
from twinvoice.systems.store import FeatureStore

# Every row looks alike to the kernel, so no plane and no vector can tell speakers apart.
FLAT_PLANES = "{kind: twin_svm, input: mfcc_pooled, kernel: rbf, gamma: 1.0e-12, C: 1000}"
NO_VECTORS = "{kind: rvm, input: mfcc_pooled, kernel: rbf, gamma: 1.0e-30}"


@pytest.mark.parametrize(("entry", "remedy"), [(FLAT_PLANES, "lower C"), (NO_VECTORS, "gamma")])
def test_a_system_that_guesses_is_named_with_what_to_change(cli, four_voices, tmp_path, entry, remedy):
    system = f"systems.mine={entry}"
    stopped(cli("tables", *four_voices[1], system, "include=mine"), "systems.mine can only guess", remedy)
    done = cli("enroll", four_voices[0], "--out", "model.npz", "--system", "mine", system)
    one_line_error(done, "systems.mine can only guess", remedy)
    assert not (tmp_path / "model.npz").exists() and not (tmp_path / "reports/mine").exists()


def test_a_point_of_a_grid_may_guess_in_silence(four_voices, tmp_path):
    system = "systems.mine=" + FLAT_PLANES.replace("1.0e-12", "[1.0e-12, 1]")
    done = twinvoice("tables", *four_voices[1], system, "include=mine", cwd=tmp_path, expect=0)
    assert "Warning" not in done.stderr
    assert rows(tmp_path / "reports/mine/tables/chosen.csv")[0]["Chosen"] == "gamma = 1"


def test_a_side_job_may_guess(corpus, settings):
    system = settings.catalogue.parse({"kind": "rvm", "input": "mfcc_pooled", "gamma": 1e-12}, "mine")
    job = Job(system="mine", purpose="training_size", description=system, speakers=(0, 1, 2, 3), train_count=1)
    assert evaluate(job, FeatureStore(corpus, 3)).vectors == [0, 0, 0, 0]


def test_run_stops_too(four_voices, tmp_path):
    done = twinvoice("run", "system=twsvm", *four_voices[1], "kernel=rbf", "gamma=1e-12", "C=1000", cwd=tmp_path)
    stopped(done, "systems.twsvm can only guess", "lower C")
