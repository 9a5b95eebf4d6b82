"""The jobs that every study builds its own from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from twinvoice.corpora.conditions import CONDITIONS
from twinvoice.corpora.manifest import TEST
from twinvoice.evaluation.job import Batch, Group, Job, Labels, deal
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.systems.settings import Settings

HARDER_CONDITIONS = tuple(name for name, each in CONDITIONS.items() if each.role == TEST and each.change)


class JobFactory:
    def __init__(self, settings: Settings, sexes: Sequence[str], train_count: int) -> None:
        self.settings, self.sexes, self.train_count = settings, sexes, train_count
        self.extended = settings.study == "extended"
        self.everyone: Group = tuple(range(len(sexes)))

    def included(self, systems: Iterable[str]) -> list[str]:
        return [name for name in systems if name in self.settings.included]

    def _stranger_folds(self) -> tuple[Group, ...]:
        """Groups to enrol, each of which leaves other speakers out."""
        left_out = deal(self.sexes, self.settings.protocol.stranger_folds)
        groups = tuple(tuple(s for s in self.everyone if s not in strangers) for strangers in left_out)
        return groups if min(map(len, groups)) > 1 else ()

    def plain(self, system: str, batch: Batch = "others") -> Job:
        """The system as the settings describe it, on everyone's matched speech."""
        return Job(
            system=system, description=self.settings.catalogue.system(system), speakers=self.everyone, batch=batch
        )

    def main(self, system: str, batch: Batch = "others", *, strangers: bool = True) -> Job:
        """The job behind a system's own rows. The extended study tries every system on strangers."""
        return replace(
            self.plain(system, batch),
            conditions=CORE_CONDITIONS + (HARDER_CONDITIONS if self.extended else ()),
            verification=True,
            keeps_validation=True,
            groups=self._stranger_folds() if strangers or self.extended else (),
            open_set=self.extended,
        )

    def side(self, system: str, batch: Batch, purpose: str, variant: Labels) -> Job:
        """A job that is judged by identification alone."""
        return replace(self.plain(system, batch), purpose=purpose, variant=variant, decisions_only=True)

    def varied(self, system: str, batch: Batch, purpose: str, variants: Iterable[Labels]) -> Iterator[Job]:
        """A side job for each variant of short keys, unless the settings have made the system one without them."""
        for variant in variants:
            job = self.side(system, batch, purpose, variant)
            if set(variant) <= set(job.description.short_keys):
                yield replace(job, description=job.description.vary(variant))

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
                conditions=("matched",),
                groups=(),
                keeps_validation=job.keeps_validation and job.purpose != "main",
                decisions_only=not keep_scores,
            )
