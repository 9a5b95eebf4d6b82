"""What a study has to say about itself. Everything has a default, so a new one states only what it has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from twinvoice.evaluation.claims import Claim
from twinvoice.evaluation.job import Job
from twinvoice.evaluation.results import Listing, Pivot, Result, TimeTable, results_of
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.terms import Term
from twinvoice.evaluation.timing import TimingJob
from twinvoice.studies.factory import JobFactory
from twinvoice.studies.readings import OpenChoices
from twinvoice.systems.inputs import SystemInput

OPEN_SET_NOTE = "A miss is a rejection or a wrong name, at the threshold that enrolment fixes."


def identification_results(run: StoredRun, job: Scores, table: str) -> Iterator[Result]:
    for condition in job.trials:
        yield from results_of(job, table, condition, {"identification": run.identification(job, condition)})


def open_set_results(
    run: StoredRun,
    job: Scores,
    table: str,
    conditions: Sequence[str] = CORE_CONDITIONS,
    metrics: Sequence[str] = ("stranger_accepted", "enrolled_missed"),
) -> Iterator[Result]:
    for condition in conditions:
        if figures := run.open_set(job, condition):
            enrolled = round(float(np.mean([len(group.trials[condition].enrolled) for group in job.groups])))
            wanted = {metric: figures[metric] for metric in metrics}
            yield from results_of(job, table, condition, wanted, variant={"enrolled": enrolled})


def system_results(run: StoredRun, job: Scores, table: str = "conditions") -> Iterator[Result]:
    """The rows that every system gets from its main job."""
    for condition in job.conditions:
        figures = {"identification": run.identification(job, condition)} | run.verification(job, condition)
        yield from results_of(job, table, condition, figures)
    yield from results_of(job, table, "strangers", run.verification(job, "strangers"))
    yield from open_set_results(run, job, "open_set")
    for repeat in run.repeats[1:]:
        if (again := run.under_seed(repeat).main(job.system)).repeat:
            figures = {"identification": run.identification(again)}
            yield from results_of(again, "seeds", "matched", figures, variant={"repeat": repeat})


@dataclass(frozen=True, kw_only=True)
class About:
    """How a report introduces a paper."""

    authors: str
    title: str
    origin: str  # the rest of its citation
    method: str  # in a few words
    proposal: str  # a sentence or two on what it does
    speech: str  # a sentence on its corpus, and why we use another
    leading_claim: str = ""  # the name of the claim whose figures its conclusion gives


class StudyDesign:
    name = ""  # also names its stage `time_<name>`, if it times anything
    paper = 0  # its number, if it replicates one
    about: About | None = None
    terms: Sequence[Term] = ()  # plain names and definitions of its systems, parts and settings
    systems: Sequence[str] = ()  # entries of `systems` in params.yaml; each belongs to one study
    claims: Sequence[Claim] = ()
    time_table: TimeTable | None = None
    open_choices: OpenChoices | None = None

    @property
    def topic(self) -> str:
        """The heading over its further tables."""
        return f"More on paper {self.paper}" if self.paper else "More on our own systems"

    def jobs(self, factory: JobFactory) -> Iterator[Job]:
        """What to train and score, for those of its systems that are included."""
        return map(factory.main, factory.included(self.systems))

    def claim_jobs(self, factory: JobFactory) -> Iterator[Job]:
        """What its claims need in one reading, which `factory` is set for."""
        return iter(())

    def candidates(self, factory: JobFactory) -> Iterator[Job]:
        """For each of its systems, the settings among which cross-validation picks the default."""
        return iter(())

    def in_each_reading(self, factory: JobFactory) -> list[JobFactory]:
        """A factory for every reading, if the study is a full one."""
        if not (self.open_choices and factory.full):
            return []
        return [factory.under(self.open_choices, reading) for reading in self.open_choices.readings]

    def all_jobs(self, factory: JobFactory) -> list[Job]:
        """Each only once, though several readings may share it."""
        jobs = [*self.jobs(factory), *(self.candidates(factory) if factory.full else ())]
        jobs += [job for under in self.in_each_reading(factory) for job in self.claim_jobs(under)]
        return list({job.name: job for job in jobs}.values())

    def notes(self, run: StoredRun) -> list[str]:
        """Sentences that stand where a verdict would mislead."""
        return []

    def timings(self, factory: JobFactory) -> list[TimingJob]:
        return []

    def transforms(self, factory: JobFactory) -> dict[str, SystemInput]:
        """Wavelet front ends for the stage `shift` to measure."""
        return {}

    def main_jobs(self, run: StoredRun) -> list[Scores]:
        return [job for system in self.systems for job in run.select("main", system)]

    def results(self, run: StoredRun) -> Iterator[Result]:
        """Its rows of results.csv, from whichever of its jobs were run."""
        for job in self.main_jobs(run):
            yield from system_results(run, job)

    def tables(self, results: Sequence[Result]) -> Iterator[Pivot]:
        """Laid out from the results of all studies. A table with no results is left out."""
        return iter(())

    def listings(self, run: StoredRun) -> Iterator[Listing]:
        """Tables of what it measured besides errors and times. One with no rows is left out."""
        return iter(())
