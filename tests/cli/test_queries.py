import csv
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import pytest
import soundfile

from tests.helpers import noise, one_line_error, rows, twinvoice, write
from twinvoice.corpora.conditions import CONDITIONS
from twinvoice.corpora.manifest import write_manifest
from twinvoice.corpora.prepare import CorpusSettings, verify
from twinvoice.corpora.segmentation import Segmentation, segment
from twinvoice.evaluation.job import BATCHES
from twinvoice.evaluation.scores import Scores, write_scores
from twinvoice.evaluation.stages import Pipeline
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.tasks import SegmentTask, Task
from twinvoice.metrics.detection import Trials, equal_error_rate
from twinvoice.reporting.paired import paired_table
from twinvoice.reporting.trial_list import TrialList

NAMES = sorted(["007", "=1+1", "Ann Lee", "Ann_Lee", '李, "x"'])
CUT = Segmentation(3, 1, 3, 1.5)


def listed(text):
    return list(csv.DictReader(io.StringIO(text)))


def figure(report, system, metric, condition="matched"):
    wanted = (system, metric, condition, "all", "")
    columns = ("system", "metric", "condition", "subset", "variant")
    return next(float(r["value"]) for r in rows(report / "results.csv") if tuple(r[c] for c in columns) == wanted)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Awkward names, and files shorter than a segment. Everyone is identified, but for a miss and a tie."""
    root = tmp_path_factory.mktemp("own")
    for speaker, name in enumerate(NAMES):
        for number in range(9):
            write(root / "voices" / name / f"{number}.wav", noise(0.9 + 0.1 * number, seed=10 * speaker + number))
    recordings = verify(CorpusSettings().at(root / "voices"))
    write_manifest(root / "work" / "corpus" / "manifest.json", recordings)
    with Pipeline(root / "work", root / "report") as pipeline:
        pipeline.segment(Task(SegmentTask(CUT, False, "mine", "")), "segment")
    speakers = np.repeat(np.arange(len(NAMES)), CUT.test_count)
    scores = np.where(speakers[:, None] == np.arange(len(NAMES)), -0.5, -2.0).astype(np.float32)
    scores[1, 2], scores[2, 3] = -0.25, -0.5
    trials = {"matched": Trials(scores, speakers, np.arange(len(NAMES)))}
    job = Scores(system="mine", recipe={}, choice={}, vectors=None, thresholds={"verification": -1.0}, trials=trials)
    worse = replace(job, system="worse", trials={"matched": trials["matched"].with_scores(-scores)})
    for batch in BATCHES:
        write_scores(root / "report" / "scores" / batch, [job, worse] if batch == "others" else [])
    return root, segment(recordings, CUT)


def test_the_stated_seconds_of_the_stated_files_are_the_segment(own):
    root, corpus = own
    lines = listed(twinvoice("trials", root / "report", "mine", expect=0).stdout)
    assert list(lines[0]) == ["files", "start", "end", "speaker", "identified", "score"]
    assert any("|" in line["files"] for line in lines)
    segments = [each for speaker in corpus.speakers for each in speaker.takes[CONDITIONS["matched"].role].segments()]
    for line, scored in zip(lines, segments, strict=True):
        pieces = [soundfile.read(root / "voices" / name)[0] for name in line["files"].split("|")]
        pieces[-1] = pieces[-1][: round(16000 * float(line["end"]))]
        pieces[0] = pieces[0][round(16000 * float(line["start"])) :]
        heard = np.concatenate(pieces)
        assert len(heard) == len(scored) and np.corrcoef(heard, scored)[0, 1] > 0.9999


def test_errors_include_ties_and_names_stay_text_but_numbers_do_not(own):
    run = StoredRun.load(own[0] / "report")
    errors = listed("".join(TrialList(run, "mine", "matched", errors_only=True).csv()))
    assert [(e["speaker"], e["identified"], e["score"]) for e in errors] == [
        ("'007", "Ann Lee", "-0.25"),
        ("'007", "Ann_Lee", "-0.5"),
    ]
    lines = listed("".join(TrialList(run, "mine", "matched").csv()))
    assert lines[3]["speaker"] == "'=1+1" and lines[3]["files"].startswith("./=1+1/")


def test_kaldi_keys_are_single_distinct_words_whatever_the_names(own):
    text = "".join(TrialList(StoredRun.load(own[0] / "report"), "mine", "matched").kaldi())
    trials = [line.split() for line in text.splitlines()]
    assert text.isascii() and len({(claimed, segment) for claimed, segment, _, _ in trials}) == len(trials) == 75
    assert sorted({unquote(trial[0]) for trial in trials}) == NAMES
    assert all((label == "target") == (key.rpartition("-")[0] == claimed) for claimed, key, _, label in trials)


@pytest.mark.parametrize("condition", ["matched", "cross_chapter"])
def test_trials_give_the_reports_figures(tiny_report, condition):
    words = ["trials", tiny_report, "twsvm", "--condition", condition, "--format", "kaldi"]
    trials = [line.split() for line in twinvoice(*words, expect=0).stdout.splitlines()]
    genuine, impostor = ([float(t[2]) for t in trials if t[3] == label] for label in ("target", "nontarget"))
    eer = figure(tiny_report, "twsvm", "eer", condition)
    assert 100 * equal_error_rate(genuine, impostor) == pytest.approx(eer, abs=1e-3)
    lines = listed("".join(TrialList(StoredRun.load(tiny_report), "dtcwt+svm", condition).csv()))
    rate = 100 * np.mean([line["speaker"] == line["identified"] for line in lines])
    assert rate == pytest.approx(figure(tiny_report, "dtcwt+svm", "identification", condition), abs=1e-3)


def test_a_closed_pipe_is_no_error(own):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "twinvoice", "trials", own[0] / "report", "mine"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_compare_names_the_better_system_either_way_round(own):
    run = StoredRun.load(own[0] / "report")
    for first, second, sign in ("mine", "worse", ""), ("worse", "mine", "\N{MINUS SIGN}"):
        identified, eer, *_ = paired_table(run, first, second).rows
        assert identified[4].startswith(f"{sign}86.7 (")  # 13 of 15 against none
        assert identified[5] == "mine" and eer[5] != "worse"
    assert {row[5] for row in paired_table(run, "mine", "mine").rows} == {"not shown"}


def test_compare_gives_what_both_systems_have(tiny_report):
    table = paired_table(StoredRun.load(tiny_report), "twsvm", "gmm")
    differences = {row[1]: row[4].replace("\N{MINUS SIGN}", "-") for row in table.rows if row[0] == "matched"}
    for shown, metric in ("Identified", "identification"), ("EER", "eer"), ("FAR", "far"), ("FRR", "frr"):
        expected = figure(tiny_report, "twsvm", metric) - figure(tiny_report, "gmm", metric)
        assert float(differences[shown].split()[0]) == pytest.approx(expected, abs=0.051)
    text = twinvoice("compare", tiny_report, "dtcwt+svm", "gmm", expect=0).stdout
    assert "dtcwt+svm minus gmm" in text and "cross-chapter" in text and "EER" not in text


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["compare", "twsvm", "gmmm"], "did you mean 'gmm'"),
        (["trials", "twsvm", "--condition", "validation"], "choose from matched"),
        (["trials", "dtcwt+svm", "--format", "kaldi"], "only who won"),
    ],
)
def test_mistakes_take_one_line(tiny_report, words, named):
    one_line_error(twinvoice(words[0], tiny_report, *words[1:]), named)


def test_segments_that_are_not_the_scored_ones_are_refused(own, tmp_path):
    path = shutil.copytree(own[0] / "report", tmp_path / "report") / "evidence" / "segments.json"
    origins = json.loads(path.read_text())
    origins["test"]["007"].pop()
    path.write_text(json.dumps(origins))
    done = twinvoice("trials", tmp_path / "report", "mine")
    one_line_error(done, "segments.json")
    assert not done.stdout
