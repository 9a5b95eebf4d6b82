"""The last stage: every file of a report that follows from its scores and evidence."""

from pathlib import Path

from twinvoice.evaluation.job import BATCHES
from twinvoice.evaluation.scores import INDEX, read_index
from twinvoice.reporting.inventory import remove_outdated, write_inventory
from twinvoice.reporting.page import write_page
from twinvoice.reporting.provenance import write_provenance
from twinvoice.reporting.report import Report
from twinvoice.systems.settings import Settings


def _inputs(report: Report) -> list[str]:
    timed = [f"timing_{study.name}" for study in report.studies if study.time_table]
    names = [f"evidence/{name}.json" for name in ("corpus", "segments", "shift", *timed)]
    for batch in BATCHES:
        names += [f"scores/{batch}/{name}" for name in (INDEX, *read_index(report.folder / "scores" / batch))]
    return names


def write_report(folder: Path, settings: Settings) -> Report:
    report = Report(folder)
    written = report.write()
    write_provenance(report, settings)
    written += ["provenance.json", *write_page(report), *_inputs(report)]
    remove_outdated(folder, written)
    write_inventory(folder, written)
    return report
