"""The screen that `make repro` ends with."""

import re
import shutil

import pytest

from tests.helpers import one_line_error, rows
from twinvoice.locations import PROJECT
from twinvoice.reporting.ending import ending
from twinvoice.studies import paper1

PUBLISHED = PROJECT / "reports" / "published"


def twin_svm(report):
    found = (row for row in rows(report / "results.csv") if (row["table"], row["system"]) == ("paper1_table1", "twsvm"))
    return [float(row["value"]) for row in found]


def first_row(screen):
    line = screen.partition("Paper 1, Table I")[2].splitlines()[1]
    return [float(cell) for cell in re.findall(r"\d+\.\d", line)]


@pytest.fixture
def project(cli, tiny_report, tmp_path, monkeypatch):
    """Both reports as a run leaves them, and a check that passes."""
    for name, source in ("builtin", tiny_report), ("published", PUBLISHED):
        shutil.copytree(source / "evidence", tmp_path / "reports" / name / "evidence")
        shutil.copy(source / "results.csv", tmp_path / "reports" / name)
    monkeypatch.setattr("twinvoice.cli.study.Stages._published", None)
    monkeypatch.setattr("twinvoice.cli.review.show_check", lambda _: 0)
    return tmp_path


def test_synthetic_voices_end_in_one_screen_beside_real_speech(cli, project, tiny_report):
    cli("stage", "check", expect=0)
    screen = cli("stage", "ending", expect=0).stdout
    expected = [*twin_svm(tiny_report), *twin_svm(PUBLISHED), *paper1.TABLE_I["twsvm"].values()]
    assert first_row(screen) == pytest.approx(expected, abs=0.051)
    assert re.search(r"synthetic voices +librispeech50 +their own speech", screen) and "confirmed" in screen
    assert "reports/builtin/index.html" in screen and screen.endswith("make repro CORPUS=librispeech50\n")
    assert len(screen.splitlines()) <= 23 and max(map(len, screen.splitlines())) <= 80


def test_only_figures_that_check_has_passed_are_called_confirmed(cli, project):
    before = cli("stage", "ending", expect=0).stdout
    cli("stage", "check", expect=0)
    (changed := project / "reports/published/results.csv").write_text(changed.read_text().replace(",250,", ",251,"))
    assert cli("stage", "ending", expect=0).stdout == before
    assert "confirmed" not in before and len(first_row(before)) == 6


def test_a_real_corpus_ends_with_its_own_name_and_no_advice():
    screen = ending(PUBLISHED / "speechocean", PUBLISHED)
    assert re.search(r"speechocean +librispeech50", screen) and "ynthetic" not in screen and "make repro" not in screen
    assert first_row(screen)[:3] == pytest.approx(twin_svm(PUBLISHED / "speechocean"), abs=0.051)


def test_with_none_of_the_papers_systems_there_is_no_table(cli, project):
    (results := project / "reports/builtin/results.csv").write_text(results.read_text().replace("paper", "other"))
    screen = cli("stage", "ending", expect=0).stdout
    assert "Percent" not in screen and "reports/builtin/index.html" in screen


def test_with_no_run_there_is_one_line(cli):
    one_line_error(cli("stage", "ending"), "reports/builtin/results.csv", "make repro")
