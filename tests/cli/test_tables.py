import shutil
from pathlib import Path

import pytest

from tests.helpers import TINY, one_line_error, rows, twinvoice
from twinvoice.evaluation.scores import Scores
from twinvoice.studies import paper1, paper2


def test_the_report_has_every_cell_and_says_that_it_is_synthetic(tiny_report):
    results = rows(tiny_report / "results.csv")
    cells = {(row["table"], row["system"], row["subset"], row["metric"]) for row in results if row["published"]}
    assert cells >= {
        *(("paper1_table1", s, subset, "identification") for s, row in paper1.TABLE_I.items() for subset in row),
        *(("paper2_table1", s, "all", metric) for s, row in paper2.TABLE_1.items() for metric in row),
        *(("paper2_table3", s, "all", "identification") for s in paper2.TABLE_3),
    }
    assert all(0 <= float(row["ci_low"]) <= float(row["value"]) <= float(row["ci_high"]) <= 100 for row in results)
    assert rows(tiny_report / "verdicts.csv") and any((tiny_report / "figures").iterdir())
    for path in tiny_report.rglob("*"):
        if path.suffix in (".csv", ".md", ".tex", ".html") or path.name == "metrics.json":
            assert "synthetic" in path.read_text(encoding="utf-8"), path
    twinvoice("check", tiny_report, expect=0)


@pytest.mark.parametrize(("system", "group"), [("twsvm", "eq7"), ("mfcc_svm", "comparison"), ("best", "improved")])
def test_run_gives_the_same_scores_as_tables(tiny_report, tmp_path, system, group):
    twinvoice("run", f"system={system}", *TINY, "hydra.run.dir=out", cwd=tmp_path, expect=0)
    alone, whole = (
        Scores.load(tmp_path / "out/0/scores.npz"),
        Scores.load(tiny_report / "scores" / group / f"{system}.main.npz"),
    )
    assert (alone.trials["matched"].scores == whole.trials["matched"].scores).all()


def test_a_failed_run_leaves_the_earlier_report(tiny_report, tmp_path):
    kept = shutil.copytree(tiny_report, tmp_path / "reports" / "builtin")
    for wrong, named in [
        ("systems.twsvm.C=-1", "systems.twsvm.C"),
        ("segments.test_count=99", "too little speech"),
        ("embeddings.eq7.components=999", "components: 999"),
    ]:
        done = twinvoice("tables", *TINY, "include=twsvm", wrong, cwd=tmp_path, expect=2)
        assert named in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr
    assert [path.name for path in kept.parent.iterdir()] == ["builtin"]
    assert (kept / "results.csv").read_bytes() == (tiny_report / "results.csv").read_bytes()


@pytest.mark.parametrize(("count", "study"), [(2, "core"), (4, "extended")])
def test_a_users_folder_with_awkward_names_and_no_sexes(voices, tmp_path, count, study):
    names = dict(
        zip(sorted({each.speaker for each in voices}), ["<img src=x>", r"$\nope{$", "007", "=7"][:count], strict=False)
    )
    for each in voices:
        if each.speaker in names:
            (folder := tmp_path / "my voices" / names[each.speaker]).mkdir(parents=True, exist_ok=True)
            shutil.copy(each.path, folder)
    (notes := tmp_path / "reports" / "mine" / "notes.txt").parent.mkdir(parents=True)
    notes.write_text("kept")
    own = ["corpus.name=mine", "corpus.path=my voices", f"study={study}", "protocol.repeats=2"]
    twinvoice("tables", *TINY, *own, cwd=tmp_path, expect=0)
    assert {row["subset"] for row in rows(notes.with_name("results.csv"))} == {"all"}
    page = notes.with_name("index.html").read_text(encoding="utf-8")
    assert "&lt;img src=x&gt;" in page and "<img src=x>" not in page and "my voices" not in page
    assert ("noise_0db" in page) == (study == "extended") and notes.read_text() == "kept"
    twinvoice("check", notes.parent, expect=0)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["tables", "corpus.name=mine"], "corpus.path"),
        (["tables", "corpus.name=mine", "corpus.path=gone"], "gone"),
        (["tables", "--fast"], "--fast"),
        (["check", "nowhere"], "nowhere"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_mistakes_take_one_line(tmp_path, words, named):
    one_line_error(twinvoice(*words, cwd=tmp_path), named)


def test_synthetic_results_cannot_be_published(tiny_report, tmp_path):
    one_line_error(twinvoice("publish", tiny_report, cwd=tmp_path), "only a librispeech50 run")
    assert not Path(tmp_path, "reports").exists()
