import os
import re
import shutil
import subprocess

import pytest

from twinvoice.locations import PROJECT
from twinvoice.reporting.formats import Name, Table

PAGE = PROJECT / "reports" / "published" / "index.html"
# The page goes in a frame, since a headless window cannot be as narrow as a phone.
PROBE = """<iframe style="width: {width}px; height: 800px; border: 0" src="{page}" onload="
const page = this.contentDocument, images = [...page.images];
document.title = [page.documentElement.scrollWidth, images.length, images.filter(i => i.naturalWidth > 500).length];
"></iframe>"""


@pytest.mark.parametrize("width", [375, 1280])
def test_the_page_fits_a_phone_and_a_laptop_in_chromium(tmp_path, width):
    if not (browser := shutil.which(os.environ.get("TWINVOICE_CHROMIUM", "chromium"))):
        pytest.skip("chromium is not on the PATH")
    (probe := tmp_path / "probe.html").write_text(PROBE.format(width=width, page=PAGE.as_uri()))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    command = [browser, *(f"--{flag}" for flag in flags.split()), "--disable-sync", "--allow-file-access-from-files"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    needed, images, loaded = map(int, re.search(r"<title>(.*)</title>", dom)[1].split(","))
    assert needed <= width and images == loaded == 11


def test_the_page_is_self_contained_and_leads_with_verdicts():
    page = PAGE.read_text(encoding="utf-8")
    assert all(target.startswith(("#", "data:")) for target in re.findall(r'(?:src|href)="([^"]{1,9})', page))
    assert re.findall(r"<h2[^>]*>(\w+)", page) == ["Verdicts", "Tables", "Figures", "Further", "Choices", "Provenance"]


def test_names_stay_text_in_every_form():
    names = ["<b>x</b>", r"\input{a}$_&%", "=1+1", "007", "a|*b*"]
    table = Table("t", "Title", "Caption", ["Speaker"], [[Name(name)] for name in names])
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in table.html()
    assert r"\textbackslash{}input\{a\}\$\_\&\% \\" in table.latex()
    assert table.csv("mine").splitlines()[3:5] == ["'=1+1,mine", "'007,mine"]
    assert r"| a\|\*b\* |" in table.markdown()
