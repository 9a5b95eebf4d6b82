import base64
import io
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from PIL import Image

from twinvoice.reporting.formats import Name, Table
from twinvoice.reporting.images import read_images
from twinvoice.reporting.page import render_page
from twinvoice.reporting.provenance import Provenance
from twinvoice.reporting.report import Report

# The page goes in a frame, since a headless window cannot be as narrow as a phone.
PROBE = """<iframe style="width: {width}px; height: 800px; border: 0" src="{page}" onload="
const page = this.contentDocument, images = [...page.images];
document.title = [page.documentElement.scrollWidth, images.length, images.filter(i => i.naturalWidth > 500).length];
"></iframe>"""


def rendered(folder, **changes):
    return render_page(Report(folder), replace(Provenance.load(folder), **changes), read_images(folder))


@pytest.fixture(scope="module")
def page(tiny_report):
    return rendered(tiny_report, commit="c0ffee" * 6, clean=True)


@pytest.mark.parametrize("width", [375, 1280])
def test_the_page_fits_a_phone_and_a_laptop_in_chromium(page, tmp_path, width):
    if not (browser := shutil.which(os.environ.get("TWINVOICE_CHROMIUM", "chromium"))):
        pytest.skip("chromium is not on the PATH")
    (path := tmp_path / "index.html").write_text(page, encoding="utf-8")
    (probe := tmp_path / "probe.html").write_text(PROBE.format(width=width, page=path.as_uri()))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    command = [browser, *(f"--{flag}" for flag in flags.split()), "--disable-sync", "--allow-file-access-from-files"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    needed, images, loaded = map(int, re.search(r"<title>(.*)</title>", dom)[1].split(","))
    assert needed <= width and images == loaded == page.count("<figure ") > 0


def test_the_page_is_self_contained_and_leads_with_verdicts(page):
    assert all(target.startswith(("#", "data:")) for target in re.findall(r'(?:src|href)="([^"]{1,9})', page))
    assert re.findall(r'<h2 id="(\w+)', page)[0] == "claims"
    assert set(re.findall(r'href="#(\w+)', page)) <= set(re.findall(r'id="(\w+)', page))


def test_the_page_holds_every_figure_as_a_sound_image(page, tiny_report):
    images = [base64.b64decode(text) for text in re.findall(r'base64,([^"]*)', page)]
    assert images and sorted(images) == sorted(path.read_bytes() for path in tiny_report.glob("figures/*.png"))
    for image in images:
        Image.open(io.BytesIO(image)).verify()  # the checksum of every chunk, the stamp's too


def test_the_page_shows_the_commit_and_the_state_of_the_tree(page, tiny_report):
    assert f"{'c0ffee' * 6}</code>, with no uncommitted change" in page
    assert "abc</code>, with uncommitted changes" in rendered(tiny_report, commit="abc", clean=False)
    assert "no commit" in rendered(tiny_report, commit=None, clean=None)


def test_names_stay_text_in_every_form():
    names = ["<b>x</b>", r"\input{a}$_&%", "=1+1", "007", "a|*b*"]
    table = Table("t", "Title", "Caption", ["Speaker"], [[Name(name)] for name in names])
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in table.html()
    assert r"\textbackslash{}input\{a\}\$\_\&\% \\" in table.latex()
    assert table.csv("mine").splitlines()[3:5] == ["'=1+1,mine", "'007,mine"]
    assert r"| a\|\*b\* |" in table.markdown()
