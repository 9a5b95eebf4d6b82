"""What the page says, and where its links lead."""

import base64
import html
import io
import re
from copy import copy
from dataclasses import replace

import pytest
from PIL import Image

from tests.helpers import rows
from twinvoice.corpora.conditions import CONDITIONS
from twinvoice.corpora.manifest import DEV, TRAIN
from twinvoice.corpora.prepare import NAMED
from twinvoice.evaluation import terms
from twinvoice.params import load_params
from twinvoice.reporting.cells import Name
from twinvoice.reporting.formats import Table
from twinvoice.reporting.images import read_images
from twinvoice.reporting.page import render_page
from twinvoice.reporting.provenance import Provenance
from twinvoice.studies.glossary import CORPORA
from twinvoice.studies.registry import glossary, system_name


@pytest.fixture(scope="module")
def render(computed, tiny_report):
    def rendered(tables=None, **changes):
        report = copy(computed[0])
        report.tables = report.tables | (tables or {})
        return render_page(report, replace(Provenance.load(tiny_report), **changes), read_images(tiny_report))

    return rendered


@pytest.fixture(scope="module")
def page(render):
    return render(commit="c0ffee" * 6, clean=True)


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def test_the_page_needs_no_other_file_and_every_link_leads_somewhere(page, tiny_report):
    assert "<script" not in page and all(source == "data:" for source in re.findall(r'src="(.{5})', page))
    places, links = re.findall(r' id="([^"]*)', page), set(re.findall(r'href="([^"]*)', page))
    assert len(places) == len(set(places)) and {link[1:] for link in links if link[0] == "#"} <= set(places)
    files = {link for link in links if link[0] != "#"}
    assert [link for link in files if not (tiny_report / link).is_file()] == []
    assert {f"tables/{path.name}" for path in tiny_report.glob("tables/*") if path.suffix != ".md"} <= files


def test_the_page_opens_with_the_papers_and_their_tables_come_first(page):
    opening = text_of(page.partition('id="tables"')[0].partition("<main>")[2])
    assert all(part in opening for part in ("Xiaorong Pu", "Using Relevance Vector Machine", "AHUMADA", "PDA"))
    assert opening.count("allow no conclusion") == 2 and "6 speakers" in opening and "4 of\n3 s to test" in opening
    titles = re.findall(r'id="table-\w+">\n<h3>(.*?): ', page)
    assert titles[:4] == ["Paper 1, Table I", "Paper 2, Table 1", "Paper 2, Table 2", "Paper 2, Table 3"]
    assert titles[4:] == [f"Our table {number + 1}" for number in range(len(titles) - 4)]


def test_each_verdict_gives_both_figures_and_links_to_a_table_of_its_own(page, tiny_report):
    claims = dict(re.findall(r'(?s)<li id="claim-(\w+)">(.*?)</li>', page))
    assert set(claims) == {row["claim"] for row in rows(tiny_report / "verdicts.csv")}
    assert [name for name, claim in claims.items() if not re.search('href="#table-(?!verdicts)', claim)] == []
    table_i = rows(tiny_report / "tables" / "paper1_table1.csv")[-1]
    said = re.search(r"Twin SVM identifies (\S+)% and GMM (\S+)%", text_of(claims["twsvm_near_gmm"])).groups()
    assert list(map(float, said)) == pytest.approx(
        [float(table_i[f"{name} (%)"]) for name in ("Twin SVM", "GMM")], abs=0.05
    )


def test_no_code_name_stands_outside_the_glossary(page):
    article = text_of(page.partition("<main>")[2].partition('<h2 id="terms"')[0])
    assert re.findall(r"\b[a-z]+_[a-z0-9_]+\b|\btwsvm\b", article) == []
    assert "no definition yet" not in page and "settings add" not in page


def test_every_default_system_condition_and_named_corpus_is_defined():
    names = {code: system_name(code) for code in load_params()["systems"]}
    assert len(set(names.values())) == len(names) and [code for code in names if names[code] == code] == []
    assert {name for name, each in CONDITIONS.items() if each.role not in (TRAIN, DEV)} <= set(terms.CONDITIONS)
    assert set(CORPORA) == set(NAMED)


def test_the_page_holds_every_figure_numbered_and_sound(page, tiny_report):
    images = [base64.b64decode(text) for text in re.findall(r'base64,([^"]*)', page)]
    assert images and sorted(images) == sorted(path.read_bytes() for path in tiny_report.glob("figures/*.png"))
    for image in images:
        Image.open(io.BytesIO(image)).verify()  # the checksum of every chunk, the stamp's too
    assert re.findall(r"<figcaption><b>Figure (\d+)\.</b> \w", page) == [str(n + 1) for n in range(len(images))]


def test_the_page_shows_the_commit_and_the_state_of_the_tree(page, render):
    assert f"{'c0ffee' * 6}</code>, with no uncommitted change" in page and f"git checkout {'c0ffee' * 6}" in page
    assert "abc</code>, with uncommitted changes" in render(commit="abc", clean=False)
    installed = render(commit=None, clean=None)
    assert "no commit" in installed and "git checkout " not in installed.partition("<pre")[2]


def test_a_users_names_stay_text_and_their_system_has_a_definition(render):
    system = glossary().term("system", "my net+2")
    page = render({"t": Table("t", "<i>", "<u>", ["System", "Speaker"], [[system, Name("<b>x</b>")]])})
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in page and "<i>" not in page and "<u>" not in page
    place = re.search(r'href="#([\w.-]+)">my net\+2<', page)[1]
    assert f'id="{place}"><dt>my net+2</dt><dd>A system that this run' in page
