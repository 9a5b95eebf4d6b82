"""Make a checked run the published one, and rewrite the tables that the documents quote."""

import shutil
from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.job import BATCHES
from twinvoice.evaluation.scores import Scores, read_scores, write_scores
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.reporting.check import Check
from twinvoice.reporting.documents import QUOTED, documents, project_of, quotable, quoted_names
from twinvoice.reporting.inventory import keep_added_files, write_inventory
from twinvoice.reporting.report import CONFIRMING, Report
from twinvoice.reporting.writing import write_files
from twinvoice.storage import replacing, write_json, write_text

MAX_BYTES = 30_000_000
CORPORA = ("librispeech50", CONFIRMING)


def _checked(run: Path, corpus: str) -> Check:
    check = Check(run)
    if check.report.run.corpus.label != corpus:
        raise TwinvoiceError(f"{run}: only a {corpus} run can be published here")
    if problems := check.of_report():
        raise TwinvoiceError(f"{run} is not published, since check finds {len(problems)} difference(s): {problems[0]}")
    return check


def _rewrite(run: Check, target: Path, whole: Collection[str]) -> None:
    """The run's scores and evidence, and all else made again from them.

    Only the `whole` conditions of the main jobs keep every score. The rest keep what the figures depend on.
    """

    def thinned(scores: Scores) -> Scores:
        is_main = scores.purpose == "main" and not (scores.repeat or scores.reading)
        return scores.with_ranks_only(but=whole if is_main else ())

    for batch in BATCHES:
        write_scores(target / "scores" / batch, map(thinned, read_scores(run.folder / "scores" / batch)))
    (target / "evidence").mkdir()
    for name in (name for name in run.own_files if name.startswith("evidence/")):
        shutil.copyfile(run.folder / name, target / name)
    report = Report(target)
    if report.rows["results.csv"] != run.report.rows["results.csv"]:
        raise TwinvoiceError(f"{run.folder} is not published, since its smaller score files give other figures")
    write_files(report, run.provenance)


def publish(run: Path, target: Path, confirming: Path | None = None, corpora: Sequence[str] = CORPORA) -> None:
    """`confirming` is a run on the second corpus, whose report goes inside the first; by default, the one there."""
    first = _checked(run, corpora[0])
    second = confirming or next((each.folder for each in first.confirming), None)
    project = project_of(target)
    quoting = documents(project) if project else {}
    with replacing(target) as scratch:
        if second:
            _rewrite(_checked(second, corpora[1]), scratch / CONFIRMING, whole=())
        _rewrite(first, scratch, whole=CORE_CONDITIONS)
        written = Check(scratch)
        tables = quotable(written.report)
        faults = (fault for document in quoting.values() for fault in document.marker_faults(tables))
        if fault := next(chain(written.main_reading(), faults), None):
            advice = "; run make publish, which gives every table" if "has no table" in fault else ""
            raise TwinvoiceError(f"{run} is not published: {fault.replace(str(scratch), str(target))}{advice}")
        write_json(scratch / QUOTED, quoted_names(quoting))
        write_inventory(scratch, [*written.own_files, QUOTED])
        if (size := sum((scratch / name).stat().st_size for name in written.own_files)) > MAX_BYTES:
            raise TwinvoiceError(f"{run}: {size / 1e6:.1f} MB is over the limit of {MAX_BYTES / 1e6:g} MB")
        keep_added_files(target, scratch)
    for document in quoting.values():
        if document.quotations:
            write_text(document.path, document.quoting(tables))
