"""`tables` and `stage`: the whole pipeline, or one of its stages."""

import shutil
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from twinvoice.evaluation.plan import GROUPS
from twinvoice.evaluation.stages import FAMILIES, Pipeline, validate
from twinvoice.evaluation.study import TIMING_GROUPS
from twinvoice.schema import unknown
from twinvoice.settings import load_settings, parse_overrides
from twinvoice.storage import replacing, write_text

_WORK = Path("data/work")
_COMPARED = ("crossed", "sweep")
# In the order in which they run. dvc.yaml has the same stages.
STAGES = [
    ("corpus",),
    ("segment",),
    *(("extract", family) for family in FAMILIES),
    ("embed",),
    *((step, group) for group in GROUPS if group not in _COMPARED for step in ("train", "score")),
    *(("compare", group) for group in _COMPARED),
    ("shift",),
    *(("time", paper) for paper in TIMING_GROUPS),
    ("tables",),
]


def _run(pipeline: Pipeline, name: str, *arguments: str) -> None:
    if name != "tables":
        getattr(pipeline, name)(*arguments)
        return
    from twinvoice.reporting.page import write_page
    from twinvoice.reporting.report import PRINTED, Report

    report = Report(pipeline.report)
    report.write(pipeline.settings)
    print(*(report.tables[name].text() for name in PRINTED), sep="\n")
    write_page(report)


def _check_published() -> int:
    """Leaves a mark, without which DVC would skip this stage in a fresh clone."""
    from twinvoice.cli.review import check

    if not (status := check(Namespace(report=None, against=None))):
        write_text(_WORK / "checked.txt", "reports/published follows from its scores\n")
    return status


def stage(arguments: Namespace) -> int:
    if arguments.name == "check":
        return _check_published()
    if (arguments.name, *arguments.arguments) not in STAGES:
        raise unknown("stage", " ".join([arguments.name, *arguments.arguments]), map(" ".join, STAGES))
    settings = load_settings()
    if arguments.name == "corpus":
        validate(settings)
    name = settings["corpus"]["name"]
    _run(Pipeline(settings, _WORK / name, Path("reports") / name), arguments.name, *arguments.arguments)
    return 0


def tables(arguments: Namespace) -> None:
    """The earlier report stays until the new one is whole, and files that a user added to it are kept."""
    settings = load_settings(parse_overrides(arguments.overrides))
    validate(settings)
    target = Path("reports") / settings["corpus"]["name"]
    with replacing(target) as report, tempfile.TemporaryDirectory(dir=report.parent) as work:
        pipeline = Pipeline(settings, Path(work), report)
        for number, step in enumerate(STAGES, 1):
            start = time.perf_counter()
            _run(pipeline, *step)
            print(
                f"[{number}/{len(STAGES)}] {' '.join(step)}: {time.perf_counter() - start:.1f} s",
                file=sys.stderr,
            )
        for added in target.iterdir() if target.is_dir() else ():
            if not (report / added.name).exists():
                (shutil.copytree if added.is_dir() else shutil.copy2)(added, report / added.name)
    print(f"The report is {target / 'index.html'}")
