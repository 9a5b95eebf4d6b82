"""Controls: how much of a result is the recording rather than the voice, and what a plain GMM already gives."""

from collections.abc import Iterator, Sequence

import numpy as np

from twinvoice.evaluation.job import Job
from twinvoice.evaluation.results import CONDITION, METRIC, SYSTEM, Pivot, Result, in_words, results_of, where
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.terms import Term
from twinvoice.features.cepstra import Mfcc
from twinvoice.studies.design import StudyDesign, identification_results
from twinvoice.studies.factory import JobFactory
from twinvoice.systems.description import Chain, System
from twinvoice.systems.frame_back_ends import Gmm
from twinvoice.systems.inputs import SystemInput

_QUIET = Term(
    "system",
    "quiet_frames",
    "Pauses alone",
    "A control: a Gaussian mixture of 4 components on the MFCC of only the quietest tenth of the frames.",
)


def _same_speakers(run: StoredRun, job: Scores) -> Iterator[Result]:
    """Matched speech of just those who also have cross-chapter speech."""
    if crossing := job.trials.get("cross_chapter"):
        matched = job.trials["matched"]
        same = run.bootstrap.identification(matched.rows(np.isin(matched.speakers, crossing.speakers)))
        other = run.bootstrap.identification(crossing)
        for condition, figure in ("matched", same), ("cross_chapter", other), ("difference", other - same):
            yield from results_of(job, "same_speakers", condition, {"identification": figure})


def _gain_over_gmm(run: StoredRun, best: Scores, gmm: Scores) -> Iterator[Result]:
    for condition in (each for each in best.conditions if each in gmm.trials):
        gains = {
            "identification": run.identification(best, condition) - run.identification(gmm, condition),
            "eer": run.verification(gmm, condition)["eer"] - run.verification(best, condition)["eer"],
        }
        yield from results_of(best, "best_against_gmm", condition, gains)


class Controls(StudyDesign):
    name = "controls"
    topic = "Controls: the voice or the recording?"
    terms = (_QUIET,)

    def jobs(self, factory: JobFactory) -> Iterator[Job]:
        if factory.settings.include is None:
            chain = Chain(SystemInput(Mfcc(silence="alone")), Gmm(components=4, seed=factory.settings.seed))
            yield Job(
                system=_QUIET.code,
                purpose="control",
                description=System((chain,)),
                speakers=factory.everyone,
                batch="comparison",
                conditions=CORE_CONDITIONS,
                detail="decisions",
            )

    def results(self, run: StoredRun) -> Iterator[Result]:
        for job in run.select("control"):
            yield from identification_results(run, job, "controls")
        for job in run.select("main") + run.select("control"):
            yield from _same_speakers(run, job)
        for best, gmm in zip(run.select("main", "best"), run.select("main", "gmm"), strict=False):
            yield from _gain_over_gmm(run, best, gmm)

    def tables(self, results: Sequence[Result]) -> Iterator[Pivot]:
        title = "Identification from the quietest tenth of the frames alone"
        note = "Whatever it gets above chance, the pauses give away."
        yield Pivot("controls", title, where(results, "controls"), [SYSTEM], [CONDITION], note)
        title, note = "Matched and cross-chapter identification of the same speakers", "The difference is paired."
        yield Pivot("same_speakers", title, where(results, "same_speakers"), [SYSTEM], [CONDITION], note)
        gains = where(results, "best_against_gmm")
        tied = [
            in_words(each.condition)
            for each in where(gains, "best_against_gmm", metric="identification")
            if each.estimate.interval[0] <= 0
        ]
        note = "Paired, and positive where ours is better."
        if tied:
            note += f" It identifies no better than a plain GMM, as far as these trials show, in: {', '.join(tied)}."
        title = "What our best system gains over the GMM"
        yield Pivot("best_against_gmm", title, gains, [CONDITION], [METRIC], note)


STUDY = Controls()
