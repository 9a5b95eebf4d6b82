"""The jobs that every study builds its own from."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

from twinvoice.evaluation.job import Batch, Group, Job, Labels, balanced, deal, draw_groups
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.timing import STEPS, TimedSystem, TimingJob
from twinvoice.studies.readings import OpenChoices
from twinvoice.systems.settings import Settings

HARDER_CONDITIONS = ("telephone", "noise_20db", "noise_10db", "noise_0db", "short_3s", "short_1s")  # for every system
# Codecs make these slow, so a study may spare its baselines.
RECORDED_CONDITIONS = (
    "gsm",
    "cross_chapter_gsm",
    "mp3_24k",
    "opus_12k",
    "babble_10db",
    "clatter_10db",
    "reverberation",
    "pauses",
)
_MANY_SPEAKERS = 100  # past this, a stranger fold enrols the few instead of leaving them out


class JobFactory:
    def __init__(self, settings: Settings, sexes: Sequence[str], train_count: int) -> None:
        self.settings, self.sexes, self.train_count = settings, sexes, train_count
        self.extended, self.full = settings.study != "core", settings.study == "full"
        self.everyone: Group = tuple(range(len(sexes)))
        self._choices: OpenChoices | None = None
        self.reading: Labels = {}

    def under(self, choices: OpenChoices, reading: Labels) -> Self:
        """A factory whose jobs are set for this reading, and store no more than its claims need."""
        other = copy(self)
        other._choices, other.reading, other.extended = choices, reading, False
        return other

    def included(self, systems: Iterable[str]) -> list[str]:
        return [name for name in systems if name in self.settings.included]

    def _stranger_folds(self) -> tuple[Group, ...]:
        """Groups to enrol, each of which leaves other speakers out."""
        groups = deal(self.sexes, self.settings.protocol.stranger_folds)
        if len(self.everyone) <= _MANY_SPEAKERS:
            groups = tuple(tuple(s for s in self.everyone if s not in strangers) for strangers in groups)
        return groups if min(map(len, groups)) > 1 else ()

    def plain(self, system: str, batch: Batch = "others") -> Job:
        """The system as the settings describe it, on everyone's matched speech."""
        description = self.settings.catalogue.system(system)
        if not self._choices:
            return Job(system=system, description=description, speakers=self.everyone, batch=batch)
        reading = self._choices.followed(system, self.reading)
        description = description.vary({key: value for key, value in reading.items() if key in description.short_keys})
        return Job(
            system=system,
            reading=reading,
            description=description,
            speakers=self.everyone,
            batch="readings",
            detail="decisions",
        )

    def main(self, system: str, batch: Batch = "others", *, strangers: bool = True, recorded: bool = True) -> Job:
        """The job behind a system's own rows. The extended study tries every system on strangers."""
        harder = HARDER_CONDITIONS + (RECORDED_CONDITIONS if recorded else ())
        return replace(
            self.plain(system, batch),
            conditions=CORE_CONDITIONS + (harder if self.extended else ()),
            verification=True,
            keeps_validation=True,
            groups=self._stranger_folds() if strangers or self.extended else (),
            open_set=self.extended,
        )

    def side(self, system: str, batch: Batch, purpose: str, variant: Labels) -> Job:
        """A job that is judged by identification alone."""
        return replace(self.plain(system, batch), purpose=purpose, variant=variant, detail="decisions")

    def in_groups(self, job: Job, size: int, draws: int = 1) -> Job:
        """The job on random groups of `size` speakers, each enrolled and tested by itself."""
        return replace(job, conditions=(), groups=draw_groups(self.sexes, size, draws), strangers=False)

    def varied(self, system: str, batch: Batch, purpose: str, variants: Iterable[Labels]) -> Iterator[Job]:
        """A side job for each variant of short keys, unless the settings have made the system one without them."""
        for variant in variants:
            job = self.side(system, batch, purpose, variant)
            if set(variant) <= set(job.description.short_keys):
                yield replace(job, description=job.description.vary(variant))

    def candidates(self, system: str, variants: Iterable[Labels]) -> Iterator[Job]:
        """Jobs that cross-validate each variant, and never touch test audio."""
        for job in self.varied(system, "readings", "candidate", variants):
            yield replace(job, conditions=(), keeps_validation=True, detail="ranks")

    def with_repeats(self, job: Job, *, keep_scores: bool = False) -> Iterator[Job]:
        """The job and then, in the extended study and if a seed can matter to it, the same under other seeds."""
        yield job
        if not self.extended or "seed" not in job.description.short_keys:
            return
        for repeat in range(1, self.settings.protocol.repeats):
            yield replace(
                job,
                description=job.description.vary({"seed": self.settings.seed + repeat}),
                repeat=repeat,
                follows=job.follows and f"{job.follows}.repeat={repeat}",
                conditions=job.conditions[:1],
                groups=() if job.strangers else job.groups,
                keeps_validation=False,
                detail="ranks" if keep_scores else "decisions",
            )

    def timing(self, systems: Iterable[TimedSystem], speakers: int, steps: tuple[str, ...] = STEPS) -> TimingJob:
        """On this many speakers, or as many as there are."""
        distinct = {(each.label, str(each.reading)): each for each in systems}
        return TimingJob(tuple(distinct.values()), balanced(self.sexes, speakers), self.settings.timing.repeats, steps)

    def larger_sizes(self, speakers: int) -> list[int]:
        """Twice as many speakers, and then all of them, as far as the corpus has them."""
        total = len(self.everyone)
        return sorted({min(size, total) for size in (2 * speakers, 5 * speakers) if total > speakers})
