import shutil

import pytest

from tests.helpers import rows
from tests.reporting.spoiling import edit, inputs_of
from twinvoice.errors import TwinvoiceError
from twinvoice.reporting.agreement import compare_runs
from twinvoice.reporting.check import Check
from twinvoice.reporting.documents import PUBLISHED, document_differences
from twinvoice.reporting.images import draw_images
from twinvoice.reporting.publishing import publish
from twinvoice.storage import digest, file_digest

pytestmark = pytest.mark.usefixtures("one_thread")

LABEL = "builtin (synthetic voices)"
README = """# Title

Tables stand between `<!-- table: NAME -->` and `<!-- end -->`. <!-- A remark on the end of a table. -->

```
<!-- table: an_example -->
```

| System | Note |
| --- | --- |
| gmm | 12 components |

<!-- table: conclusions -->
<!-- end -->

<!-- table: paper1_table1 -->
<!-- end -->

<!-- table: paper2_table3 -->
<!-- end -->
"""


@pytest.fixture(scope="module")
def drawn_once():
    """Figures of the very same scores, times and parameters are drawn only the first time."""
    drawn = {}

    def draw(report, provenance):
        reports = (report, *report.confirming)
        key = digest([provenance.parameters, [sorted(map(file_digest, inputs_of(each.folder))) for each in reports]])
        if key not in drawn:
            drawn[key] = draw_images(report, provenance)
        return drawn[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("twinvoice.reporting.writing.draw_images", draw)
        yield


@pytest.fixture(scope="module")
def published_once(tiny_report, tmp_path_factory, drawn_once):
    root = tmp_path_factory.mktemp("project")
    (root / "README.md").write_text(README)
    publish(tiny_report, root / PUBLISHED, corpora=[LABEL])
    return root


@pytest.fixture
def project(published_once, tmp_path, computed_once):
    return shutil.copytree(published_once, tmp_path / "project")


def test_publishing_fills_the_documents_and_passes_check(project):
    table = (project / PUBLISHED / "tables" / "paper2_table3.md").read_text(encoding="utf-8")
    assert f"<!-- table: paper2_table3 -->\n{table}<!-- end -->\n" in (project / "README.md").read_text("utf-8")
    assert Check(project / PUBLISHED).of_everything() == []


@pytest.mark.parametrize(
    ("pattern", "replacement", "named"),
    [
        (r"(`kl_gmm`\) \| 93 \| )\d+", r"\g<1>1", "(Kullback-Leibler (`kl_gmm`))"),
        ("which allow no conclusion", "which prove", "which prove"),
        (r"(?s)<!-- table: conclusions -->\n(.*?)<!-- end -->", r"\1", "outside"),
        ("table: paper1_table1", "tabel: paper1_table1", "closes no"),
        ("<!-- table: paper1_table1", "<!--table: paper1_table1", "is neither"),
        ("table: paper1_table1", "table: paper1-table1", "is neither"),
        ("table: paper1_table1", "table: paper1_table9", "has no table paper1_table9"),
        (r"\|\n<!-- end -->", "|", "paper1_table1 has no <!-- end -->"),
        (r"<!-- end -->\n$", "", "paper2_table3 has no <!-- end -->"),
        (r"(?s)<!-- table: paper1_table1 -->\n(.*?)<!-- end -->", r"\1", "outside"),
        (r"(?s)<!-- table: paper1_table1 -->\n.*?<!-- end -->", "", "paper1_table1 is gone"),
        (r"(?s)<!-- table: paper1_table1 -->\n.*?<!-- end -->", r"```\n\g<0>\n```", "paper1_table1 is gone"),
        (r"\Z", "\n| Ours | Rate |\n| --- | --- |\n| twsvm | 99.0 (98.0 to 100.0) |\n", "outside"),
        (r"\Z", "\n| Ours | Rate |\n| --- | --- |\n| Twin SVM | 99.0 (98.0 to 100.0) |\n", "outside"),
    ],
)
def test_every_fault_in_a_document_is_named(project, pattern, replacement, named):
    edit(project / "README.md", pattern, replacement)
    assert named in "\n".join(document_differences(Check(project / PUBLISHED).report))


def test_only_the_runs_own_files_are_copied_and_added_ones_stay(project, report):
    (report / "figures" / "private.png").write_text("mine")
    (nested := project / PUBLISHED / "second" / "results.csv").parent.mkdir()
    nested.write_text("kept")
    publish(report, project / PUBLISHED, corpora=[LABEL])
    assert not list(project.rglob("private.png")) and nested.read_text() == "kept"


def test_nothing_is_published_from_a_spoiled_run_or_into_a_spoiled_document(tiny_report, report, tmp_path):
    (tmp_path / "README.md").write_text(README.replace("table: paper1", "tabel: paper1"))
    edit(report / "index.html", "</h1>", ": proof</h1>")
    for run, named in (report, "index.html, line"), (tiny_report, "README.md, line"):
        with pytest.raises(TwinvoiceError, match=named):
            publish(run, tmp_path / PUBLISHED, corpora=[LABEL])
    assert not list((tmp_path / "reports").glob("*"))


def test_a_second_corpus_is_published_inside_the_first_and_checked_with_it(cli, four_voices, tmp_path):
    words, names = [*four_voices[1], "include=[twsvm,gmm]", "systems.twsvm.gamma=1"], ["first", "second"]
    for name, own in ("first", []), ("second", ["corpus.speakers=3"]), ("reseeded", ["seed=1"]):
        cli("tables", *words, f"corpus.name={name}", *own, expect=0)
    reports, target = tmp_path / "reports", tmp_path / PUBLISHED
    with pytest.raises(TwinvoiceError, match=r"other settings .* seed"):
        publish(reports / "first", target, reports / "reseeded", ["first", "reseeded"])
    publish(reports / "first", target, reports / "second", names)
    check = Check(target)
    assert check.of_everything() == [] == compare_runs(check, Check(reports / "second")).problems
    alone = [row["effect"] for row in rows(reports / "second" / "verdicts.csv")]
    assert [row["second_effect"] for row in rows(target / "verdicts.csv")] == alone != []
    edit(target / "speechocean" / "results.csv", r"(identification,)[\d.]+", r"\g<1>1.5")
    assert "speechocean/results.csv" in Check(target).of_everything()[0]
