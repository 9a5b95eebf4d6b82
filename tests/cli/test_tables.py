import shutil
from pathlib import Path

import pytest

from tests.helpers import TINY, in_a_new_interpreter, one_line_error, rows, stopped, twinvoice
from twinvoice.evaluation.scores import Scores
from twinvoice.storage import Archive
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
    in_a_new_interpreter("run", f"system={system}", *TINY, "hydra.run.dir=out", cwd=tmp_path, expect=0)
    alone, whole = (
        Scores.load(tmp_path / "out/0/scores.npz"),
        Scores.load(tiny_report / "scores" / group / f"{system}.main.npz"),
    )
    assert (alone.trials["matched"].scores == whole.trials["matched"].scores).all()


def test_a_failed_run_leaves_the_earlier_report(cli, four_voices, tiny_report, tmp_path):
    kept = shutil.copytree(tiny_report, tmp_path / "reports" / "mine")
    for wrong, named in [
        ("systems.twsvm.C=-1", "systems.twsvm.C"),
        ("segments.test_count=99", "too little speech"),
        ("embeddings.eq7.components=999", "components: 999"),
    ]:
        stopped(cli("tables", *four_voices[1], "include=twsvm", wrong), named)
    assert [path.name for path in kept.parent.iterdir()] == ["mine"]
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
    if study == "extended":
        own.append("include=[twsvm,gmm,dtcwt_rvm,dtcwt_rvm_plus]")
    twinvoice("tables", *TINY, *own, cwd=tmp_path, expect=0)
    assert {row["subset"] for row in rows(notes.with_name("results.csv"))} == {"all"}
    page = notes.with_name("index.html").read_text(encoding="utf-8")
    assert "<img src=x>" not in page and "my voices" not in page
    confusions = notes.parent / "tables" / "confusions.csv"  # the page names a speaker only there
    assert ("&lt;img src=x&gt;" in page) == (confusions.exists() and "<img" in confusions.read_text(encoding="utf-8"))
    assert ("noise_0db" in page) == (study == "extended") and notes.read_text() == "kept"
    twinvoice("check", notes.parent, expect=0)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["tables", "corpus.name=mine"], "corpus.path"),
        (["tables", "corpus.name=mine", "corpus.path=gone"], "gone"),
        (["tables", "crossed.back_ends.gmm.input=foo"], "crossed.back_ends.gmm.input"),
        (["tables", "--params", "gone.yaml"], "gone.yaml"),
        (["tables", "--fast"], "--fast"),
        (["check", "nowhere"], "nowhere"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_mistakes_take_one_line(cli, words, named):
    one_line_error(cli(*words), named)


def test_synthetic_results_cannot_be_published(tiny_report, tmp_path):
    one_line_error(twinvoice("publish", tiny_report, cwd=tmp_path), "only a librispeech50 run")
    assert not Path(tmp_path, "reports").exists()


def test_a_new_report_keeps_a_users_files_and_removes_no_open_archive(cli, four_voices, tmp_path, monkeypatch):
    opened, report = [], tmp_path / "reports" / "mine"
    open_archive, remove = Archive.__init__, shutil.rmtree

    def watched_open(archive, *arguments):
        open_archive(archive, *arguments)
        opened.append(archive)

    def watched_removal(folder, **options):  # NFS cannot remove a folder that holds an open file
        assert not [
            each.path
            for each in opened
            if each._zip.fp and each.path.absolute().is_relative_to(Path(folder).absolute())
        ]
        remove(folder, **options)

    monkeypatch.setattr(Archive, "__init__", watched_open)
    monkeypatch.setattr(shutil, "rmtree", watched_removal)
    cli("tables", *four_voices[1], "include=mfcc_gmm", expect=0)
    assert (report / "tables/paper2_table3.md").exists()
    for name in (added := ["figures/poster.png", "tables/mine.md", "tables/old/a.csv"]):
        (report / name).parent.mkdir(exist_ok=True)
        (report / name).write_text(name)
    cli("tables", *four_voices[1], "include=gmm", expect=0)
    assert [(report / name).read_text() for name in added] == added
    assert not (report / "tables/paper2_table3.md").exists()
    assert any(each.kind == "features" for each in opened)
