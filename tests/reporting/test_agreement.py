import pytest

from tests.helpers import TINY, twinvoice
from tests.reporting.spoiling import edit, keep_jobs, set_json
from twinvoice.reporting.agreement import compare_runs, moved_figures, moved_verdicts
from twinvoice.reporting.check import Check

pytestmark = pytest.mark.usefixtures("one_thread")


def problems(reference, run):
    return "\n".join(compare_runs(Check(reference), Check(run)).problems)


def test_a_copy_agrees(tiny_report, report):
    agreement = compare_runs(Check(tiny_report), Check(report))
    assert not agreement.problems and "agrees" in agreement.summary[0] and "cannot know" in agreement.summary[-1]
    assert compare_runs(Check(tiny_report), Check(report), is_checked=True) == agreement


def test_a_run_with_no_scores_and_no_verdicts_does_not_agree(tiny_report, report):
    for index in report.glob("scores/*/index.json"):
        index.write_text("{}")
    (report / "verdicts.csv").write_text("corpus\n")
    assert "jobs that have no scores" in problems(tiny_report, report)


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "named"),
    [
        ("results.csv", r"\ncrossed,.*", "", "the row is missing"),
        ("verdicts.csv", r"\n.*", "", "the row is missing"),
        ("results.csv", r"(,identification,)[\d.]+", r"\g<1>12.3", "but the scores give"),
    ],
)
def test_a_run_must_follow_from_its_own_scores(tiny_report, report, name, pattern, replacement, named):
    edit(report / name, pattern, replacement)
    assert named in problems(tiny_report, report) and named in problems(report, tiny_report)


def test_a_run_whose_settings_drop_jobs_does_not_agree(tiny_report, report):
    set_json(report / "provenance.json", "parameters.crossed.back_ends", {})
    keep_jobs(report, lambda name: ".crossed" not in name)
    text = problems(tiny_report, report)
    assert "of the report's jobs" in text and "missing from" in text


def test_a_run_with_include_says_what_it_left_out(tiny_report, report):
    set_json(report / "provenance.json", "parameters.include", ["plp_vq"])
    for name, empty in ("timing_paper1", "[]"), ("timing_paper2", "[]"), ("shift", "{}"):
        (report / "evidence" / f"{name}.json").write_text(empty)
    keep_jobs(report, lambda name: name.startswith("plp_vq."))
    agreement = compare_runs(Check(tiny_report), Check(report))
    assert not agreement.problems
    assert "include leaves out" in agreement.summary[1] and "twsvm" in agreement.summary[1]


@pytest.mark.parametrize(
    ("metric", "decisions", "count"), [("eer", 2, 0), ("eer", 3, 1), ("min_dcf", 6, 0), ("min_dcf", 7, 1)]
)
def test_two_runs_may_differ_by_two_decisions(metric, decisions, count):
    row = {"metric": metric, "segments": 500, "value": 90.0}
    assert len(list(moved_figures({"a": row}, {"a": row | {"value": 90 - decisions / 5}}))) == count


def test_only_verdicts_on_times_may_differ():
    old, new = (
        {"far": {"timed": False, "main_verdict": verdict}, "fast": {"timed": True, "main_verdict": verdict}}
        for verdict in ("holds", "fails")
    )
    assert list(moved_verdicts(old, new)) == ["far: fails in the run, but holds in the report"]


def test_a_core_run_of_a_users_system_agrees_with_the_extended_one(tmp_path):
    own = "systems.mine={kind: estimator, input: mfcc_pooled, estimator: {_target_: sklearn.naive_bayes.GaussianNB}}"
    words = [*TINY, own, "include=[mine]", "corpus.builtin.speakers=4", "protocol.repeats=2"]
    for study in "core", "extended":
        (tmp_path / study).mkdir()
        twinvoice("tables", *words, f"study={study}", cwd=tmp_path / study, expect=0)
    core, extended = (tmp_path / study / "reports" / "builtin" for study in ("core", "extended"))
    check = Check(extended)
    agreement = compare_runs(check, Check(core))
    assert check.of_everything() == [] and "settings of mine were not compared" in check.limits()[0]
    assert not agreement.problems and "study=core leaves out" in agreement.summary[1]
