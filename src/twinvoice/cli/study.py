"""The study's stages: all at once for `tables`, or one by one for DVC."""

import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from twinvoice.cache import DiskCache
from twinvoice.cli.early_check import EarlyCheck
from twinvoice.corpora.prepare import BUILTIN, NAMED
from twinvoice.corpora.segmentation import segment
from twinvoice.evaluation.job import BATCHES
from twinvoice.evaluation.receipts import withdraw_false_receipts
from twinvoice.evaluation.recordings import checked_recordings
from twinvoice.evaluation.stages import FAMILIES, Pipeline
from twinvoice.evaluation.tasks import Task
from twinvoice.params import parse_overrides
from twinvoice.schema import unknown
from twinvoice.storage import digest, replacing, write_text
from twinvoice.studies.planning import plan, validate
from twinvoice.systems.settings import Settings

if TYPE_CHECKING:
    from twinvoice.reporting.check import Check

_WORK = Path("data/work")
_CHECKED = _WORK / "checked.txt"
_STEPS: dict[str, Callable[[Pipeline, Task, str], None]] = {
    "segment": Pipeline.segment,
    "extract": Pipeline.extract,
    "train": Pipeline.train,
    "score": Pipeline.score,
    "evaluate": Pipeline.evaluate,
    "shift": Pipeline.shift,
    "time": Pipeline.time,
}


def _tasks(settings: Settings, work: Path) -> dict[str, Task]:
    """Look at the audio, and resolve the settings into what each later stage has to do."""
    validate(settings)
    recordings = checked_recordings(settings.corpus, work / "corpus")
    corpus = segment(recordings, settings.segmentation, drop_short=settings.corpus.drop_short)
    return plan(settings, [speaker.sex for speaker in corpus.speakers])


def _report(folder: Path, settings: Settings, *, is_stage: bool) -> None:
    """Synthetic voices allow no verdicts, so none is printed. Under DVC, `stage ending` is all that shows of them."""
    from twinvoice.reporting.report import PRINTED
    from twinvoice.reporting.writing import write_report

    report = write_report(folder, settings)
    names = [name for name in PRINTED if name in report.tables]
    if report.run.corpus.is_synthetic:
        names = [] if is_stage else [name for name in names if not name.startswith("verdicts")]
    for name in names:
        print(report.tables[name].text())


def _mark() -> str:
    """What a passed check leaves. It holds a checksum, so that it vouches for these figures and no later ones."""
    from twinvoice.reporting.differences import read_text
    from twinvoice.reporting.documents import PUBLISHED

    return f"{PUBLISHED} follows from its scores; results.csv {digest(read_text(PUBLISHED / 'results.csv'))}\n"


def _end(report: Path) -> None:
    from twinvoice.reporting.differences import read_text
    from twinvoice.reporting.documents import PUBLISHED
    from twinvoice.reporting.ending import ending

    print(f"\n{ending(report, PUBLISHED if read_text(_CHECKED) == _mark() else None)}")


class Stages:
    """A context manager. Stages that one object runs share their open archives and what they have computed."""

    def __init__(self) -> None:
        self._settings = Settings.load()
        self._corpus = self._settings.corpus.name
        self._work, self._report = _WORK / self._corpus, Path("reports") / self._corpus
        self._pipeline = Pipeline(self._work, self._report)
        self._early_check: EarlyCheck | None = None
        self._is_checked = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pipeline.close()
        if self._early_check:
            self._early_check.stop()

    def begin_check(self) -> None:
        """If the stage `check` is sure to run: the first time, and whenever all stages are forced to."""
        if self._corpus != BUILTIN or not _CHECKED.exists():
            self._early_check = EarlyCheck()

    @cached_property
    def _published(self) -> "Check":
        from twinvoice.cli.review import published_folder
        from twinvoice.reporting.check import Check

        return Check(published_folder())

    def _look_at_corpus(self) -> None:
        for name, task in _tasks(self._settings, self._work).items():
            task.save(self._work / "tasks" / f"{name}.json")
        withdraw_false_receipts(self._work)

    def _check_published(self) -> int:
        """Leaves a mark, without which DVC would skip this stage in a fresh clone."""
        from twinvoice.cli.review import show_check

        if printed := self._early_check and self._early_check.passed():
            print(printed, end="")
        elif status := show_check(self._published):
            return status
        write_text(_CHECKED, _mark())
        self._is_checked = True
        return 0

    def compare_with_published(self) -> int:
        """As `check --against`, if the corpus is one that the published report has."""
        if self._corpus not in NAMED:
            return 0
        from twinvoice.cli.review import show_agreement

        return show_agreement(self._published, self._report, is_checked=self._is_checked)

    def run(self, step: str, name: str) -> int:
        if step == "check":
            return self._check_published()
        if step == "time" and self._early_check and self._corpus != BUILTIN:
            self._early_check.stop()  # these times count, and nothing may disturb them
        if step == "corpus":
            self._look_at_corpus()
        elif step == "tables":
            _report(self._report, self._settings, is_stage=True)
        elif step == "ending":
            _end(self._report)
        elif step in _STEPS:
            _STEPS[step](self._pipeline, Task.load(self._work / "tasks" / f"{name}.json"), name)
        else:
            raise unknown("stage", step, ["corpus", *_STEPS, "tables", "check", "ending"])
        return 0


def _step_for(task: str) -> str:
    if task in (*FAMILIES, "embeddings"):
        return "extract"
    if task in BATCHES:
        return "evaluate"
    return task if task in _STEPS else "time"


def tables(arguments: Namespace) -> None:
    """The earlier report stays until the new one is whole, and files that a user added to it are kept."""
    from twinvoice.reporting.inventory import keep_added_files

    settings = Settings.load(parse_overrides(arguments.overrides), arguments.params)
    validate(settings)
    target, cache = Path("reports") / settings.corpus.name, DiskCache() if arguments.resume else None
    with replacing(target) as report, tempfile.TemporaryDirectory(dir=report.parent) as work:
        tasks = _tasks(settings, Path(work))
        with Pipeline(Path(work), report, cache) as pipeline:
            for number, (name, task) in enumerate(tasks.items(), 1):
                start = time.perf_counter()
                _STEPS[_step_for(name)](pipeline, task, name)
                print(f"[{number}/{len(tasks)}] {name}: {time.perf_counter() - start:.1f} s", file=sys.stderr)
        _report(report, settings, is_stage=False)
        keep_added_files(target, report)
    print(f"The report is {target / 'index.html'}")
