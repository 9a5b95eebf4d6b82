"""From the settings and the corpus to a task for every stage."""

from collections.abc import Sequence

from twinvoice.evaluation.job import BATCHES, Job
from twinvoice.evaluation.stages import FAMILIES
from twinvoice.evaluation.tasks import SegmentTask, Task
from twinvoice.features.reach import Reach
from twinvoice.studies.factory import JobFactory
from twinvoice.studies.registry import studies
from twinvoice.systems.inputs import SystemInput
from twinvoice.systems.settings import Settings


def _extracted_ahead(settings: Settings, jobs: Sequence[Job]) -> dict[str, SystemInput]:
    """The named features and embeddings that these jobs use.

    What only `others` or `readings` uses is made when it is needed, so that adding a system retrains no other.
    Whole spectra that are only embedded are not kept.
    """
    used = {each for job in jobs if job.batch not in ("others", "readings") for each in job.description.inputs}
    used |= {each.without_embedding() for each in used if each.embedding and not each.embedding.takes_spectra}
    entries = (*settings.features.items(), *settings.embeddings.items())
    named = {name: settings.catalogue.input(name) for name, entry in entries if entry.get("kind") != "function"}
    named |= {f"reach at {each.front_end.rate} Hz": each for each in used if isinstance(each.front_end, Reach)}
    return {name: each for name, each in sorted(named.items()) if each in used}


def plan(settings: Settings, sexes: Sequence[str]) -> dict[str, Task]:
    """Tasks by name, for a corpus whose speakers have these sexes. A wrong key or value is refused here."""
    corpus, folds, designs = settings.corpus, settings.protocol.folds, studies()
    factory = JobFactory(settings, sexes, settings.segmentation.train_count)
    jobs = [job for study in designs for job in study.all_jobs(factory)]
    inputs = _extracted_ahead(settings, jobs)
    tasks = {
        "segment": Task(
            SegmentTask(settings.segmentation, corpus.drop_short, corpus.label, corpus.credit, corpus.caveat)
        )
    }
    for family in FAMILIES:
        frames = {name: each for name, each in inputs.items() if not each.embedding and each.front_end.family == family}
        tasks[family] = Task(folds=folds, inputs=frames)
    tasks["embeddings"] = Task(folds=folds, inputs={name: each for name, each in inputs.items() if each.embedding})
    for batch in BATCHES:
        tasks[batch] = Task(folds=folds, jobs=tuple(job for job in jobs if job.batch == batch))
    tasks["shift"] = Task(inputs={name: each for study in designs for name, each in study.transforms(factory).items()})
    for study in designs:
        if study.time_table:
            tasks[study.name] = Task(timings=tuple(study.timings(factory)))
    return tasks


def validate(settings: Settings) -> None:
    """Refuse a wrong key or value before any audio is read."""
    plan(settings, ["F", "M"])
