import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import rows, twinvoice
from twinvoice.evaluation.scores import Scores
from twinvoice.locations import PROJECT
from twinvoice.reporting.check import compare_runs
from twinvoice.reporting.report import rows_to_csv

PUBLISHED = PROJECT / "reports" / "published"


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(encoding="utf-8"), count=1)
    assert count == 1
    path.write_text(text, encoding="utf-8")


def test_the_published_figures_follow_from_their_scores():
    assert "every figure" in twinvoice("check", cwd=PROJECT, expect=0).stdout
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*")) < 25e6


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
    assert table["twsvm", "all"] >= 85 and table["gmm", "all"] >= 97


def test_every_edited_figure_is_found_and_named(published):
    root = published.parents[1]
    edit(published / "results.csv", r"(paper1_table1,gmm,all,matched,identification,)[\d.]+", r"\g<1>12.3")
    edit(published / "verdicts.csv", r"(twsvm_beats_svm_frames,0,1,[^,]*,)\w+", r"\1maybe")
    edit(published / "tables" / "paper2_table3.tex", r"& \d+\.\d ", "& 12.3 ")
    edit(published / "index.html", r"(<td>kl_gmm</td><td>)\d+", r"\g<1>1")
    edit(root / "README.md", r"(\| twsvm \| )\d+", r"\g<1>1")
    found = twinvoice("check", cwd=root, expect=1).stdout
    assert "paper1_table1 / gmm / all / matched / identification: value is 12.3" in found
    assert re.search(r"README.md, line \d+ \(twsvm\)", found)
    for part in (
        "twsvm_beats_svm_frames / 0: verdict is maybe",
        "paper2_table3.tex, line",
        "the table headline",
        "5 difference(s)",
    ):
        assert part in found


def test_an_altered_score_file_is_named_with_the_cells_it_changes(published):
    path = published / "scores" / "comparison" / "gmm.main.npz"
    scores = Scores.load(path)
    changed = scores.trials["matched"].scores.copy()
    changed[:10] *= -1
    replace(scores, trials=scores.trials | {"matched": scores.trials["matched"].with_scores(changed)}).save(path)
    found = twinvoice("check", published, expect=1).stdout
    assert "gmm.main.npz: altered" in found and "paper1_table1 / gmm / all" in found
    path.write_bytes(path.read_bytes()[:999])
    assert "gmm.main.npz" in twinvoice("check", published, expect=2).stderr


@pytest.mark.parametrize(("decisions", "problems"), [(2, 0), (3, 1)])
def test_two_runs_may_differ_by_two_decisions(published, tmp_path, decisions, problems):
    run, results = shutil.copytree(published, tmp_path / "run"), rows(published / "results.csv")
    results[0]["value"] = float(results[0]["value"]) - 100 * decisions / int(results[0]["n"])
    (run / "results.csv").write_text(rows_to_csv(results))
    edit(run / "verdicts.csv", r"(\nfastest,0,2,[^,]*,)\w+", r"\1changed")
    assert len(compare_runs(published, run)[0]) == problems
    edit(run / "verdicts.csv", r"(\nlowest_far,0,2,[^,]*,)\w+", r"\1changed")
    assert "lowest_far" in compare_runs(published, run)[0][-1]
