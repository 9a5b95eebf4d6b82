import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import in_a_new_interpreter, rows, twinvoice
from tests.reporting.spoiling import cover_up, edit, keep_jobs, relist, set_json
from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.locations import PROJECT
from twinvoice.reporting.check import Check
from twinvoice.reporting.differences import cell_differences
from twinvoice.reporting.provenance import Provenance
from twinvoice.reporting.replanning import Replanned
from twinvoice.reporting.stamps import stamped, unstamped

PUBLISHED = PROJECT / "reports" / "published"


def found(folder):
    return "\n".join(Check(folder).of_everything())


def test_the_published_figures_follow_from_their_scores():
    assert "every figure" in in_a_new_interpreter("check", cwd=PROJECT, expect=0).stdout


def test_the_published_figures_can_be_had_with_numpy_alone():
    with np.load(PUBLISHED / "scores" / "eq7" / "twsvm.main.npz", allow_pickle=False) as stored:
        winners = stored["matched/enrolled"][stored["matched/scores"].argmax(axis=1)]
        rate = 100 * np.mean(winners == stored["matched/speakers"])
    table = {
        (r["system"], r["subset"]): float(r["value"])
        for r in rows(PUBLISHED / "results.csv")
        if r["table"] == "paper1_table1"
    }
    assert table["twsvm", "all"] == pytest.approx(rate)


def test_a_whole_report_passes_with_a_users_files_and_other_line_endings(report):
    for path in report.rglob("*"):
        if path.suffix in (".csv", ".md", ".tex", ".html", ".json"):
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    (report / "tables" / "mine.md").write_text("mine")
    shutil.copy(report / "figures" / "conditions.png", report / "figures" / "for my talk.png")
    assert "cannot know" in twinvoice("check", report, expect=0).stdout.splitlines()[-1]


def test_every_edited_figure_is_named_once(report):
    edit(report / "results.csv", r"(paper1_table1,gmm,all,matched,identification,)[\d.]+", r"\g<1>12.3")
    edit(report / "verdicts.csv", r",(holds|fails|inconclusive|depends),", ",maybe,")
    edit(report / "tables" / "paper2_table3.tex", r"& \d+\.\d ", "& 12.3 ")
    edit(report / "index.html", r"(Kullback-Leibler</a></td><td>93</td><td>)\d+", r"\g<1>1")
    text = twinvoice("check", report, expect=1).stdout
    assert "paper1_table1 / gmm / all / matched / identification: value is 12.3" in text
    assert all(
        part in text
        for part in ("verdict is maybe", "paper2_table3.tex, line", "(Kullback-Leibler)", "4 difference(s)")
    )


@pytest.mark.parametrize(
    ("pattern", "replacement", "named"),
    [
        ("Nothing here is a conclusion", "12 hold, 0 fail", "12 hold, 0 fail"),
        ("</h1>", "</h1>\n<p>All claims hold.</p>", "All claims hold."),
        ("</style>", ".fails { display: none }</style>", "display: none"),
        (r"base64,iVBOR", "base64,iVBOS", "another image"),
        (r"<figure .*\n", "", "<figure "),
    ],
)
def test_any_edit_to_the_page_is_one_difference(report, pattern, replacement, named):
    edit(report / "index.html", pattern, replacement)
    relist(report)
    (problem,) = Check(report).of_everything()
    assert "index.html, line" in problem and named in problem and len(problem) < 400


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("parameters.systems.twsvm.C", 123.0, "back_end.C = 123.0"),
        ("parameters.systems.twsvm.gamma", [77, 78], "a grid without the choice"),
        ("parameters.seed", 41, "seed = 41"),
        ("corpus_checksum", "0" * 64, "corpus.checksum = 000"),
        ("parameters.study", "extended", "jobs that have no scores"),
        ("parameters.include", ["gmm"], "does not plan jobs that have scores"),
        ("parameters.segments.test_count", 9, "corpus.test_count = 9"),
        ("parameters.timing.repeats", 9, "timing_paper1"),
        ("parameters.protocol.stranger_folds", 2, "groups"),
        ("parameters.corpus.builtin.seed", 5, "other parameters in: corpus"),
    ],
)
def test_changed_provenance_is_caught_though_the_page_and_checksums_agree(report, key, value, named):
    set_json(report / "provenance.json", key, value)
    cover_up(report)
    problems = Check(report).of_everything()
    assert named in "\n".join(problems) and all("provenance.json: " in problem for problem in problems)


def test_a_job_cannot_be_dropped_with_its_rows(report):
    keep_jobs(report, lambda name: not name.startswith("plp_vq."))
    assert "jobs that have no scores: plp_vq.main" in found(report)


@pytest.mark.parametrize(
    ("key", "entry"),
    [
        ("features.plp", {"kind": "function", "function": "named_by_a_report.run"}),
        ("embeddings.eq7", {"kind": "function", "function": "named_by_a_report.run"}),
        ("systems.svm", {"kind": "estimator", "input": "eq7", "estimator": {"_target_": "named_by_a_report.run"}}),
    ],
)
def test_code_that_a_report_names_is_never_imported_and_excuses_nothing(report, tmp_path, monkeypatch, key, entry):
    (tmp_path / "named_by_a_report.py").write_text("def run(*_): pass")
    monkeypatch.syspath_prepend(tmp_path)
    set_json(report / "provenance.json", f"parameters.{key}", entry)
    check = Check(report)
    assert "gives a user's function or estimator, but none is stored" in "\n".join(check.of_results())
    assert "named_by_a_report" not in sys.modules and "were not compared" in check.limits()[0]


@pytest.mark.parametrize("suffix", ["png", "pdf"])
def test_spoiled_figures_are_caught_though_the_page_and_checksums_agree(report, suffix):
    first, second, altered, deleted, stale = sorted(report.glob(f"figures/*.{suffix}"))[:5]
    contents = first.read_bytes(), second.read_bytes()
    first.write_bytes(contents[1])
    second.write_bytes(contents[0])
    image = bytearray(altered.read_bytes())
    image[500] ^= 1
    altered.write_bytes(image)
    deleted.unlink()
    stamp, image = unstamped(stale.read_bytes())
    stale.write_bytes(stamped(image, stamp.name, stamp.title, replace(stamp.source, data="of another run")))
    cover_up(report)
    assert sorted(Check(report).of_everything()) == [
        f"{first}: holds the image that was drawn as figures/{second.name}",
        f"{second}: holds the image that was drawn as figures/{first.name}",
        f"{altered}: not the image that was drawn",
        f"{deleted}: missing or empty",
        f"{stale}: drawn from other scores, or another corpus",
    ]
    shutil.rmtree(report / "figures")
    cover_up(report)
    assert "none of the report's figures" in found(report)


def test_an_altered_score_file_is_named_with_the_cells_it_changes(report):
    path = report / "scores" / "comparison" / "gmm.main.npz"
    scores = Scores.load(path)
    matched = scores.trials["matched"]
    replace(scores, trials=scores.trials | {"matched": matched.with_scores(-matched.scores)}).save(path)
    text = found(report)
    assert "gmm.main.npz: altered" in text and "paper1_table1 / gmm / all" in text


@pytest.mark.parametrize(
    "name",
    [
        *("provenance.json", "files.json", "results.csv", "index.html", "figures/conditions.png"),
        *("evidence/corpus.json", "evidence/segments.json", "evidence/timing_paper1.json"),
        *("scores/eq7/index.json", "scores/eq7/twsvm.main.npz"),
    ],
)
@pytest.mark.parametrize("content", [None, b'{"a": [\xff\0'])
def test_a_missing_or_damaged_file_is_named_in_one_line(report, name, content):
    if content is None:
        (report / name).unlink()
    else:
        (report / name).write_bytes(content)
    try:
        problems = Check(report).of_everything()
    except TwinvoiceError as error:
        problems = [str(error)]
    assert len(problems) == 1 and name in problems[0] and "\n" not in problems[0]


def test_files_that_do_not_fit_together_are_named(report):
    path = report / "evidence" / "corpus.json"
    set_json(path, "speakers", json.loads(path.read_text())["speakers"][:2])
    with pytest.raises(TwinvoiceError, match=r"evidence/corpus\.json"):
        found(report)


def test_any_csv_of_rows_is_compared_cell_by_cell(tmp_path):
    computed = [{"claim": "a", "corpus": "x", "effect": effect} for effect in (1.5, 2.5)]
    (path := tmp_path / "new.csv").write_text("claim,corpus,effect\na,x,1.5001\na,x,2.6\na,x,2.5\n")
    assert list(cell_differences(path, computed)) == [
        f"{path}: a / x (3): no scores stand behind this row",
        f"{path}: a / x (2): effect is 2.6, but the scores give 2.5",
    ]


def test_scores_from_before_a_part_gained_a_key_still_fit_their_plan(tiny_report):
    run = StoredRun.load(tiny_report)
    replanned, scores = Replanned(run, Provenance.load(tiny_report)), run.jobs[0]
    del scores.recipe["chains"][0]["features"]["dynamic"]
    assert not list(replanned.differences())
    scores.recipe["chains"][0]["features"]["dynamic"] = True
    assert "dynamic = False, but True is stored" in next(iter(replanned.differences()))
