import shutil
from dataclasses import replace

import pytest

from tests.helpers import TINY, rows, twinvoice
from twinvoice.evaluation.job import agrees
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.locations import PROJECT
from twinvoice.reporting.check import Check
from twinvoice.studies import paper1, paper2
from twinvoice.studies.planning import plan
from twinvoice.studies.readings import selections
from twinvoice.systems.recipes import to_recipe
from twinvoice.systems.settings import Settings

PUBLISHED = PROJECT / "reports" / "published"
SMALL = [*TINY, "corpus.builtin.speakers=4", "include=[twsvm,gmm]", "protocol.repeats=2", "protocol.draws=1"]
SMALL += ["systems.twsvm.gamma=1", "systems.gmm.components=4"]


@pytest.fixture(scope="module")
def planned():
    return plan(Settings.load({"study": "full"}), ["F", "M"] * 25)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full")
    twinvoice("tables", *SMALL, "study=full", cwd=folder, expect=0)
    return folder / "reports" / "builtin"


@pytest.mark.parametrize(("study", "count"), [(paper1.STUDY, 32), (paper2.STUDY, 18)])
def test_every_reading_is_another_system_and_has_every_baseline(planned, study, count):
    readings, recipes = study.open_choices.readings, set()
    for reading in readings:
        jobs = [job for job in planned["readings"].jobs if job.purpose == "main" and agrees(job.reading, reading)]
        own = [job for job in jobs if job.system in study.systems]
        assert sorted(job.system for job in own) == sorted(study.systems)
        assert {each.front_end.silence for job in own for each in job.description.inputs} == {reading["silence"]}
        recipes.add(str([to_recipe(job.description) for job in own]))
    assert len(recipes) == len(readings) == count


def test_candidates_never_touch_test_audio_and_every_system_has_some(planned):
    candidates = [job for job in planned["readings"].jobs if job.purpose == "candidate"]
    assert not any(job.conditions or job.groups for job in candidates)
    for system in (*paper1.SYSTEMS, *paper2.SYSTEMS):
        assert sum(job.system == system for job in candidates) >= 12


def test_no_time_is_planned_on_fewer_speakers_than_its_paper_had(planned):
    for name, least in ("paper1", 50), ("paper2", 11):
        assert min(len(timing.speakers) for timing in planned[name].timings) == least


def test_the_defaults_are_what_cross_validation_preferred_in_the_published_run():
    chosen, catalogue = selections(StoredRun.load(PUBLISHED)), Settings.load().catalogue
    assert {each.main.system for each in chosen} == {*paper1.SYSTEMS, *paper2.SYSTEMS}
    for each in chosen:
        assert each.default_wins, each.main.system
        assert to_recipe(catalogue.system(each.main.system).at(each.main.choice)) == each.main.recipe
        assert not replace(each, main=replace(each.main, recipe=each.ranked[-1].recipe)).default_wins


def test_the_published_verdicts_count_readings_and_show_both_corpora():
    verdicts, readings = rows(PUBLISHED / "verdicts.csv"), rows(PUBLISHED / "readings.csv")
    for row in (row for row in verdicts if row["repeat"] == "0"):
        own = [each for each in readings if each["claim"] == row["claim"] and each["corpus"] == "librispeech50"]
        counted = [each["verdict"] for each in own if each["kind"] != "main"] or [own[0]["verdict"]]
        assert [len(counted), counted.count("holds"), counted.count("fails")] == [
            int(row[column]) for column in ("readings", "readings_hold", "readings_fail")
        ]
        assert row["section"] and (row["speechocean_effect"] or row["source"] == "ours")
        assert (PUBLISHED / "figures" / f"readings_{row['claim']}.png").is_file()


def test_the_named_sweep_gives_the_rows_of_the_full_study(full, tmp_path):
    words = ["-m", "sweep=readings_paper1", "components=2,12", "c0=false", "silence=kept", "scaled=false"]
    twinvoice("run", *SMALL, *words, "hydra.sweep.dir=out", cwd=tmp_path, expect=0)
    swept, whole = rows(tmp_path / "out" / "readings.csv"), rows(full / "readings.csv")
    assert len(swept) >= 10 and all(row in whole for row in swept)
    assert {row["kind"] for row in swept} == {"literal", "other"}


def test_check_covers_the_readings_and_the_choice_of_the_main_one(full, tmp_path):
    assert Check(full).of_everything() == []
    assert any("cross-validation prefers" in problem for problem in Check(full).main_reading())
    edited = shutil.copytree(full, tmp_path / "report") / "readings.csv"
    edited.write_text(edited.read_text().replace(",other,inconclusive,", ",other,holds,", 1))
    (problem,) = Check(edited.parent).of_everything()
    assert "readings.csv" in problem and "verdict is holds" in problem


def test_synthetic_voices_give_no_verdict_on_a_paper(full):
    page = (full / "index.html").read_text(encoding="utf-8")
    assert "Nothing here is a conclusion" in page and "Our results support" not in page and ">Verdicts<" not in page
