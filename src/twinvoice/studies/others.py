"""Systems that no paper names, such as a user's own, and the tables that set all systems side by side."""

from collections.abc import Collection, Iterator, Sequence

from twinvoice.evaluation.job import Job
from twinvoice.evaluation.results import CONDITION, METRIC, SETTING, SYSTEM, Pivot, Result, where
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.studies.design import OPEN_SET_NOTE, StudyDesign
from twinvoice.studies.factory import HARDER_CONDITIONS, RECORDED_CONDITIONS, JobFactory

EVERY_SYSTEM = ("conditions", "improved")  # the tables of results.csv that hold each system's own rows


class OtherSystems(StudyDesign):
    name = "others"
    topic = "All systems side by side"

    def __init__(self, taken: Collection[str]) -> None:
        self.taken = taken

    def jobs(self, factory: JobFactory) -> Iterator[Job]:
        for system in factory.included(factory.settings.systems):
            if system not in self.taken:
                yield from factory.with_repeats(factory.main(system))

    def main_jobs(self, run: StoredRun) -> list[Scores]:
        return [job for job in run.select("main") if job.system not in self.taken]

    def tables(self, results: Sequence[Result]) -> Iterator[Pivot]:
        rates, errors = (
            where(results, *EVERY_SYSTEM, condition=CORE_CONDITIONS, metric=m) for m in ("identification", "eer")
        )
        title = "Every system on matched and on cross-chapter speech"
        yield Pivot("headline", title, rates + errors, [SYSTEM], [METRIC, CONDITION])
        core = where(results, "conditions", condition=(*CORE_CONDITIONS, "strangers"))
        own = [result for result in core if result.system not in self.taken]
        yield Pivot("others", "Your own systems", own, [SYSTEM, CONDITION], [METRIC])
        for metric, words in ("identification", "identification"), ("eer", "EER"):
            harder = where(results, *EVERY_SYSTEM, condition=HARDER_CONDITIONS, metric=metric)
            note = "Only the test audio is changed."
            yield Pivot(f"harder_{metric}", f"Harder conditions: {words}", harder, [SYSTEM], [CONDITION], note)
            recorded = where(results, *EVERY_SYSTEM, condition=RECORDED_CONDITIONS, metric=metric)
            title = f"Codecs, babble, rooms and pauses: {words}"
            yield Pivot(f"recorded_{metric}", title, recorded, [SYSTEM], [CONDITION], note)
        matched = where(results, "open_set", condition="matched")
        yield Pivot("open_set", "Open-set identification", matched, [SYSTEM, SETTING], [METRIC], OPEN_SET_NOTE)
        changed = where(results, "ablation", condition="matched")
        yield Pivot("ablation", "The papers' systems with one setting changed", changed, [SYSTEM, SETTING], [METRIC])
