"""The last stage: every file of a report that follows from its scores and evidence."""

from pathlib import Path

from twinvoice.evaluation.job import BATCHES
from twinvoice.evaluation.scores import INDEX, read_index
from twinvoice.reporting.images import Images, draw_images
from twinvoice.reporting.inventory import INVENTORY, make_room, read_inventory, write_inventory
from twinvoice.reporting.page import PAGE, render_page
from twinvoice.reporting.provenance import PROVENANCE, Provenance
from twinvoice.reporting.report import Report
from twinvoice.storage import replacing, write_text
from twinvoice.systems.settings import Settings


def own_files(report: Report, images: Images) -> list[str]:
    """The path, within the report, of every file that belongs to it, but for the inventory that lists them."""
    timed = [f"timing_{study.name}" for study in report.studies if study.time_table]
    names = [f"evidence/{name}.json" for name in ("corpus", "segments", "shift", *timed)]
    for batch in BATCHES:
        names += [f"scores/{batch}/{name}" for name in (INDEX, *read_index(report.folder / "scores" / batch))]
    for inner in report.confirming:
        names += [f"{inner.folder.name}/{name}" for name in (*read_inventory(inner.folder), INVENTORY)]
    return [*names, *report.rows, *report.derived_files(), *images, PROVENANCE, PAGE]


def write_report(folder: Path, settings: Settings) -> Report:
    report = Report(folder)
    write_files(report, Provenance.of(settings, report.run.corpus.checksum))
    return report


def write_files(report: Report, provenance: Provenance) -> None:
    folder = report.folder
    images = draw_images(report, provenance)
    names, page = own_files(report, images), render_page(report, provenance, images)
    make_room(folder, names)
    report.write()
    provenance.save(folder)
    for name, image in images.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(image)
    write_text(folder / PAGE, page)
    write_inventory(folder, names)
