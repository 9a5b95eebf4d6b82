"""Make a checked run the published one, and rewrite the tables that the documents quote."""

import shutil
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.reporting.check import Check
from twinvoice.reporting.documents import QUOTED, documents, project_of, quotable, quoted_names
from twinvoice.reporting.inventory import keep_added_files, write_inventory
from twinvoice.storage import replacing, write_json, write_text

MAX_BYTES = 25_000_000


def publish(run: Path, target: Path, corpus: str = "librispeech50") -> None:
    """Copies only the run's own files. What else `target` holds, such as another corpus's report, stays."""
    check = Check(run)
    if check.report.run.corpus.label != corpus:
        raise TwinvoiceError(f"{run}: only a {corpus} run can be published")
    if problems := check.of_report():
        raise TwinvoiceError(f"{run} is not published, since check finds {len(problems)} difference(s): {problems[0]}")
    names = check.own_files
    if (size := sum((run / name).stat().st_size for name in names)) > MAX_BYTES:
        raise TwinvoiceError(f"{run}: {size / 1e6:.1f} MB is over the limit of {MAX_BYTES / 1e6:g} MB")
    project, tables = project_of(target), quotable(check.report)
    quoting = documents(project) if project else {}
    for document in quoting.values():
        if fault := next(document.marker_faults(tables), None):
            advice = "; run with study=extended" if "has no table" in fault else ""
            raise TwinvoiceError(f"{run} is not published: {fault}{advice}")
    with replacing(target) as scratch:
        for name in names:
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(run / name, scratch / name)
        write_json(scratch / QUOTED, quoted_names(quoting))
        write_inventory(scratch, [*names, QUOTED])
        keep_added_files(target, scratch)
    for document in quoting.values():
        if document.quotations:
            write_text(document.path, document.quoting(tables))
