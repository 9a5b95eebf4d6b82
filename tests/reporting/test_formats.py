"""A table as CSV, Markdown and LaTeX."""

import re

from tests.helpers import rows
from tests.reporting.browser import output_of, program
from twinvoice.reporting.cells import Amount, Name
from twinvoice.reporting.formats import Table
from twinvoice.studies import paper1, paper2

NAMES = ["<b>x</b>", r"\input{a}$_&%", "=1+1", "007", "a|*b*", "[Zoë]"]
AWKWARD = Table("t", "Title #1", "100% ~", ["Speaker"], [[Name(name)] for name in NAMES])


def test_names_stay_text_in_every_form():
    assert r"\textbackslash{}input\{a\}\$\_\&\% \\" in AWKWARD.latex()
    assert AWKWARD.csv("mine").splitlines()[3:5] == ["'=1+1,mine", "'007,mine"]
    assert r"| a\|\*b\* |" in AWKWARD.markdown()


def test_a_csv_gives_each_number_a_cell():
    table = Table("t", "", "", ["Row", "Gain"], [["a", Amount(-2.25, 1, (-3.5, 0.125), 4, 50)], ["b", None]])
    assert table.csv("mine").splitlines() == [
        'Row,Gain,"Gain, low","Gain, high","Gain, errors","Gain, trials",Our corpus',
        "a,-2.25,-3.5,0.125,4,50,mine",
        "b,,,,,,mine",
    ]


def test_no_csv_of_a_report_holds_an_interval_as_text(tiny_report):
    cells = [cell for path in tiny_report.glob("tables/*.csv") for row in rows(path) for cell in row.values()]
    assert len(cells) > 1000 and [cell for cell in cells if re.search(r"\d to \S?\d|\N{MINUS SIGN}", cell)] == []


def test_the_papers_tables_are_laid_out_as_the_papers_have_them(tiny_report):
    results = {(r["table"], r["system"], r["subset"], r["metric"]): r for r in rows(tiny_report / "results.csv")}
    table_i = rows(tiny_report / "tables" / "paper1_table1.csv")
    assert [row["Speech"] for row in table_i[::2]] == [
        f"Published: {name}" for name in ("AHUMADA", "GAUDI", "AHUMADA and GAUDI")
    ]
    assert [float(row["GMM (%)"]) for row in table_i[::2]] == list(paper1.TABLE_I["gmm"].values())
    for row, subset in zip(table_i[1::2], ("male", "female", "all"), strict=True):
        own = results["paper1_table1", "twsvm", subset, "identification"]
        assert [row[f"Twin SVM (%){end}"] for end in ("", ", low", ", trials")] == [
            own["value"],
            own["ci_low"],
            own["n"],
        ]
    table_1 = rows(tiny_report / "tables" / "paper2_table1.csv")
    assert [(row["System"], float(row["FRR, published on PDA (%)"])) for row in table_1] == [
        (system, figures["frr"]) for system, figures in paper2.TABLE_1.items()
    ]


def test_a_caption_counts_speakers_and_trials(tiny_report):
    """Six speakers, half of them men, have four test segments each."""
    captions = {path.stem: path.read_text("utf-8").splitlines()[0] for path in tiny_report.glob("tables/*.md")}
    assert (
        "men and women (3 speakers, 12 test segments); all (6 speakers, 24 test segments)" in captions["paper1_table1"]
    )
    assert "matched (6 speakers, 120 impostor trials, 24 genuine trials)" in captions["paper2_table1"]
    assert [name for name, caption in captions.items() if not re.search(r"\d speakers", caption)] == []


def test_every_table_compiles_with_the_packages_that_it_names(tiny_report, tmp_path):
    pdflatex = program("pdflatex")
    tables = {path.stem: path.read_text("utf-8") for path in tiny_report.glob("tables/*.tex")} | {"t": AWKWARD.latex()}
    (packages,) = {re.match(r"% Needs (\\usepackage\{.*\})\n", text)[1] for text in tables.values()}
    body = "".join(rf"{text} \ref{{tab:{name}}} \clearpage " for name, text in tables.items())
    source = rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "all.tex").write_text(source, encoding="utf-8")
    for _ in range(2):  # the second run knows the labels
        log = output_of(pdflatex, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "all", cwd=tmp_path)
    assert not re.search("undefined|multiply.defined|Overfull|too large", log), log
