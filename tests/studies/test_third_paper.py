"""A third paper is its module, its settings and one line that lists it."""

from tests.helpers import copy_project, in_a_new_interpreter, rows

MODULE = """
from functools import partial

from twinvoice.evaluation.claims import Claim
from twinvoice.evaluation.results import METRIC, SYSTEM, Pivot, results_of, where
from twinvoice.studies.comparisons import gain
from twinvoice.studies.design import StudyDesign

PUBLISHED = {"big_vq": 88.8, "small_vq": 77.7}


class Paper3(StudyDesign):
    name = "paper3"
    paper = 3
    systems = tuple(PUBLISHED)
    claims = (
        Claim(
            name="bigger_wins",
            text="A bigger codebook identifies better",
            section="3.1",
            effects=partial(gain, "big_vq", PUBLISHED),
        ),
    )

    def results(self, run):
        yield from super().results(run)
        for job in self.main_jobs(run):
            figures, published = {"identification": run.identification(job)}, {"identification": PUBLISHED[job.system]}
            yield from results_of(job, "paper3_table1", "matched", figures, published=published)

    def tables(self, results):
        yield Pivot("paper3_table1", "Paper 3: codebooks", where(results, "paper3_table1"), [SYSTEM], [METRIC])


STUDY = Paper3()
"""
SETTINGS = """  big_vq: {kind: vq, input: mfcc, components: 16}
  small_vq: {kind: vq, input: mfcc, components: 1}
"""


def add_after(path, line, added):
    text = path.read_text()
    assert text.count(line) == 1
    path.write_text(text.replace(line, line + added))


def test_three_files_give_a_paper_its_jobs_table_and_claim(four_voices, tmp_path):
    root = copy_project(tmp_path)
    (root / "src/twinvoice/studies/paper3.py").write_text(MODULE)
    add_after(root / "src/twinvoice/studies/registry.py", '    "paper2",\n', '    "paper3",\n')
    add_after(root / "params.yaml", "\nsystems:\n", SETTINGS)
    in_a_new_interpreter(
        "tables", *four_voices[1], "include=[big_vq,small_vq]", cwd=root, expect=0, PYTHONPATH=str(root / "src")
    )

    report = root / "reports" / "mine"
    table = {row["system"]: row for row in rows(report / "results.csv") if row["table"] == "paper3_table1"}
    assert {system: row["published"] for system, row in table.items()} == {"big_vq": "88.8", "small_vq": "77.7"}
    (verdict,) = rows(report / "verdicts.csv")
    assert (verdict["claim"], verdict["paper"]) == ("bigger_wins", "3")
    assert abs(float(verdict["effect"]) - float(table["big_vq"]["value"]) + float(table["small_vq"]["value"])) < 1e-3
    page = (report / "index.html").read_text(encoding="utf-8")
    assert "Paper 3: codebooks" in page and "A bigger codebook identifies better" in page
    assert "<b>Paper 3.</b> Of its 1 claim" in page and "not yet a verdict" in page
    assert page.count("so it says nothing about the paper") == 2 and "not the papers&#39; own" not in page
