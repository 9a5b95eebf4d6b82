"""A freshly rendered page on a phone, on a laptop and on paper."""

import html
import re
from copy import copy

import numpy as np
import pytest
from PIL import Image

from tests.reporting.browser import chromium, measured, output_of, program
from twinvoice.reporting.cells import Amount
from twinvoice.reporting.formats import Table
from twinvoice.reporting.images import read_images
from twinvoice.reporting.page import render_page
from twinvoice.reporting.provenance import Provenance

LAYOUT = """
const folded = page.documentElement.scrollHeight, term = page.querySelector('dl div');
view.location.hash = term.id;
await new Promise(done => setTimeout(done, 200));
const top = term.getBoundingClientRect().top, nav = page.querySelector('nav').getBoundingClientRect();
const reached = term.checkVisibility() && nav.bottom <= top && top < 800;
all('details').forEach(each => each.open = true);
const sizes = all('main *').filter(each => each.textContent.trim()).map(each => view.getComputedStyle(each).fontSize);
const tables = all('.scroll').map(box => ({
    hides: box.scrollWidth > box.clientWidth,
    says: parseFloat(view.getComputedStyle(box.firstChild, '::before').paddingBottom) > 10,
}));
return {
    folded, reached, tables, nav: [nav.top, nav.height], width: page.documentElement.scrollWidth,
    smallest: Math.min(...sizes.map(parseFloat)), images: all('img').map(each => each.naturalWidth),
};
"""
COLUMNS = 14  # more than the widest table of a full study


@pytest.fixture(scope="module")
def page(computed, tiny_report, tmp_path_factory):
    report = copy(computed[0])
    header = ["System", *(f"reverberation, column{number:02} (%)" for number in range(COLUMNS))]
    row = ["a_long_name_" * 5, *(Amount(900 + number, 2, (100, 1000), 24_000) for number in range(COLUMNS))]
    report.tables = report.tables | {"wide": Table("wide", "A wide table", "", header, [row], topic="Wide")}
    path = tmp_path_factory.mktemp("page") / "index.html"
    path.write_text(render_page(report, Provenance.load(tiny_report), read_images(tiny_report)), encoding="utf-8")
    return path


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_fits_and_a_table_says_when_it_hides_columns(page, width):
    found = measured(page, width, LAYOUT)
    assert found["width"] <= width and found["smallest"] >= 12 and min(found["images"]) > 0
    assert all(table["says"] == table["hides"] for table in found["tables"])
    assert found["reached"] and found["nav"][0] == 0 and found["nav"][1] < 64
    hiding = sum(table["hides"] for table in found["tables"])
    if width == 360:
        assert 0 < hiding < len(found["tables"])
    else:
        assert hiding <= 2 and found["folded"] < 9 * 800  # only the two parts of the made-up table may scroll


@pytest.fixture(scope="module")
def pdf(page):
    chromium(page.parent, "--no-pdf-header-footer", f"--print-to-pdf={page.with_suffix('.pdf')}", page.as_uri())
    return page.with_suffix(".pdf")


@pytest.fixture(scope="module")
def printed(pdf):
    """Each word, with the number of its sheet and its box in points."""
    sheets = output_of(program("pdftotext"), "-bbox", pdf, "-").split("<page ")[1:]
    word = r'<word xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</word>'
    return [
        (html.unescape(text), number, [float(edge) for edge in box])
        for number, sheet in enumerate(sheets, 1)
        for *box, text in re.findall(word, sheet)
    ]


def test_print_keeps_every_cell_of_every_table_at_its_size(page, printed):
    cells = re.findall(r"<td>(\S?[\d.]+)[ <]", page.read_text(encoding="utf-8"))
    words = [text for text, _, _ in printed]
    assert len(cells) > 200 and [cell for cell in set(cells) if words.count(cell) < cells.count(cell)] == []
    heights = [box[3] - box[1] for text, _, box in printed if text == f"{900 + COLUMNS - 1}.00"]
    assert heights and min(heights) > 8.5  # Chromium shrinks a page that is too wide, before it cuts it


def test_holds_and_fails_differ_in_grey_print(pdf, printed):
    def lightness(outcome):
        _, sheet, box = next(word for word in printed if word[0] == outcome)
        grey = pdf.with_name(outcome)
        output_of(
            program("pdftoppm"), "-gray", "-r", "72", "-singlefile", "-f", str(sheet), "-l", str(sheet), pdf, grey
        )
        return np.median(Image.open(grey.with_suffix(".pgm")).crop(box))

    assert lightness("holds") - lightness("fails") > 80
