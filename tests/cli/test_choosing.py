"""`include` and the keys that choose speakers, from the command to the report."""

import json
import shutil

import pytest

from tests.helpers import rows, stopped
from twinvoice.params import load_params
from twinvoice.studies.planning import plan
from twinvoice.systems.settings import Settings

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.mark.parametrize("system", load_params()["systems"])
def test_only_what_an_included_system_needs_is_planned(system):
    tasks = plan(Settings.load({"include": [system]}), ["F", "M"] * 3)
    jobs = [job for task in tasks.values() for job in task.jobs]
    assert {job.system for job in jobs} == {system}
    needed = {form for job in jobs for each in job.description.inputs for form in (each, each.without_embedding())}
    assert {each for name in ("cepstral", "wavelet", "embeddings") for each in tasks[name].inputs.values()} <= needed


@pytest.mark.parametrize("include", ["gmm", "[svm,dtcwt_rvm]", "best"])
def test_tables_and_claims_of_other_systems_are_left_out(cli, four_voices, tmp_path, include):
    done = cli("tables", *four_voices[1], f"include={include}", expect=0)
    assert done.stdout.startswith("4 speakers (a, b, c, d), ")
    report = tmp_path / "reports/mine"
    assert {row["system"] for row in rows(report / "results.csv")} == set(include.strip("[]").split(","))
    assert not any("twsvm" in row["comparison"] for row in rows(report / "verdicts.csv"))


def test_speakers_are_found_by_depth_chosen_by_name_and_dropped_if_short(cli, four_voices, tmp_path):
    for name, region in zip("abcd", ["dr1", "dr1", "dr2", "dr2"], strict=True):
        shutil.copytree(four_voices[0] / name, tmp_path / "deep" / region / name)
    for path in sorted((tmp_path / "deep/dr2/d").iterdir())[1:]:
        path.unlink()
    words = ["tables", *four_voices[1], "corpus.path=deep", "include=gmm", "corpus.speaker_depth=2"]
    stopped(cli(*words), "too little speech", "corpus.drop_short=true", "'d'")
    done = cli(*words, "corpus.drop_short=true", "corpus.speakers=[a,c,d]", expect=0)
    assert "too little speech: d" in done.stdout
    assert json.loads((tmp_path / "reports/mine/evidence/corpus.json").read_text())["speakers"] == ["a", "c"]
    words = ["enroll", "deep", "--out", "model.npz", "--system", "gmm", "corpus.speaker_depth=2"]
    stopped(cli(*words), "corpus.drop_short=true", "'d'")
    assert "Enrolled 3 speakers" in cli(*words, "corpus.drop_short=true", expect=0).stdout
