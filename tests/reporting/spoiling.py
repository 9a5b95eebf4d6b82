"""Changes to a report, and the means of covering them up."""

import json
import re

from twinvoice.reporting.check import Check
from twinvoice.reporting.images import read_images
from twinvoice.reporting.inventory import read_inventory, write_inventory
from twinvoice.reporting.page import render_page
from twinvoice.reporting.provenance import Provenance
from twinvoice.reporting.report import Report


def inputs_of(folder):
    """The files from which all else in a report follows."""
    return [path for name in ("scores", "evidence") for path in (folder / name).rglob("*") if path.is_file()]


def edit(path, pattern, replacement):
    before = path.read_text(encoding="utf-8")
    after = re.sub(pattern, replacement, before, count=1)
    assert after != before
    path.write_text(after, encoding="utf-8")


def set_json(path, dotted, value):
    whole = inner = json.loads(path.read_text())
    *outer, last = dotted.split(".")
    for key in outer:
        inner = inner[key]
    assert inner.get(last) != value
    inner[last] = value
    path.write_text(json.dumps(whole))


def relist(folder):
    write_inventory(folder, [name for name in read_inventory(folder) if (folder / name).exists()])


def cover_up(folder):
    """Make the page and files.json agree with whatever was changed."""
    page = render_page(Check(folder).report, Provenance.load(folder), read_images(folder))
    (folder / "index.html").write_text(page, encoding="utf-8")
    relist(folder)


def keep_jobs(folder, wanted):
    """Drop score files from their indexes, and write the text files of what is left."""
    for index in folder.glob("scores/*/index.json"):
        index.write_text(json.dumps({name: sha for name, sha in json.loads(index.read_text()).items() if wanted(name)}))
    Report(folder).write()
