"""Sunitha and Chandra: DT-CWT features with a Relevance Vector Machine, against the baselines that they quote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import log
from typing import Literal

from twinvoice.evaluation.claims import Claim, Effects
from twinvoice.evaluation.job import Job, Labels, balanced
from twinvoice.evaluation.results import CONDITION, METRIC, SYSTEM, Heading, Pivot, Result, TimeTable, results_of, where
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.stored_run import NotRunError, StoredRun
from twinvoice.evaluation.timing import TimingJob
from twinvoice.metrics.intervals import mean_of
from twinvoice.schema import build, check_value
from twinvoice.studies.comparisons import fewer_errors, gain, ratio_of_means, speed_up
from twinvoice.studies.design import StudyDesign, identification_results
from twinvoice.studies.factory import JobFactory
from twinvoice.systems.inputs import SystemInput

PROPOSED = "dtcwt_rvm"
# The paper's three tables. These figures are only ever shown beside ours.
TABLE_1 = {
    "mfplp_vq": {"far": 7.89, "frr": 10.22},
    "plp_vq": {"far": 10.618, "frr": 12.608},
    "mfcc_svm": {"far": 7.24, "frr": 10.25},
    "mfcc_gmm": {"far": 17.1, "frr": 18.6},
    "plp_gmm": {"far": 5.5, "frr": 5.8},
    PROPOSED: {"far": 4.32, "frr": 4.12},
}
TABLE_2 = {"mfcc_gmm": 12.0, "am_wavelet": 11.0, PROPOSED: 8.0}
TABLE_3 = {"mfcc_gmm": 77.36, "imfcc_gmm": 77.0, "kl_gmm": 93.0, PROPOSED: 95.0}
SYSTEMS = tuple(dict.fromkeys([*TABLE_1, *TABLE_3, *TABLE_2]))
FAR_FEWER = 2.0

_ABLATIONS: list[Labels] = [{"bins": 1, "cepstra": 0}, {"cepstra": 0}, {"kernel": "linear"}]
_FRONT_END = Heading("Front end", lambda result: str(result.facets["front_end"]))
_BACK_END = Heading("Back end", lambda result: str(result.facets["back_end"]))


@dataclass(frozen=True)
class _CrossedInputs:
    frames: str
    pooled: str


@dataclass(frozen=True)
class _Crossed:
    front_ends: dict[str, _CrossedInputs]
    back_ends: dict[str, dict[str, object]]


def _crossed_jobs(factory: JobFactory) -> Iterator[Job]:
    """Every front end with every back end. They are no entries of `systems`, so `include` leaves them out."""
    crossed = build(_Crossed, factory.settings.params["crossed"], "crossed")
    for (front, inputs), (back, entry) in product(crossed.front_ends.items(), crossed.back_ends.items()):
        place = f"crossed.back_ends.{back}"
        form = check_value(f"{place}.input", entry.get("input"), Literal["frames", "pooled"])
        chosen = entry | {"input": inputs.frames if form == "frames" else inputs.pooled}
        job = Job(
            system=f"{front}+{back}",
            purpose="crossed",
            facets={"front_end": front, "back_end": back},
            description=factory.settings.catalogue.parse(chosen, place),
            speakers=factory.everyone,
            batch="crossed",
            conditions=CORE_CONDITIONS,
            decisions_only=True,
        )
        if factory.settings.include is None:
            yield from factory.with_repeats(job) if front in ("dtcwt", "dwt") else [job]


def _rivals(table: Sequence[str]) -> list[str]:
    return [system for system in table if system != PROPOSED]


def _fastest(run: StoredRun) -> Effects:
    return speed_up(run.times("paper2"), PROPOSED, _rivals(list(TABLE_2)), "total")


def _fewer_vectors(run: StoredRun) -> Effects:
    svm, rvm = (run.first("crossed", f"dtcwt+{back}").vectors for back in ("svm", "rvm"))
    return {"vectors a speaker, SVM / RVM": ratio_of_means(run, svm, rvm)} if svm and rvm else {}


def _shift_invariance(run: StoredRun) -> Effects:
    if not {"dwt", "dtcwt"} <= (variation := run.shift_variation()).keys():
        raise NotRunError
    return {"energy variation under shifts, DWT / DT-CWT": ratio_of_means(run, variation["dwt"], variation["dtcwt"])}


def _better_feature(run: StoredRun) -> Effects:
    rates = {
        (job.facets["front_end"], job.facets["back_end"]): run.identification(job) for job in run.select("crossed")
    }
    gains = [
        rate - rates["dwt", back]
        for (front, back), rate in rates.items()
        if front == "dtcwt" and ("dwt", back) in rates
    ]
    return {"DT-CWT minus DWT, mean over back ends": mean_of(gains)} if gains else {}


class Paper2(StudyDesign):
    name = "paper2"
    paper = 2
    systems = SYSTEMS
    time_table = TimeTable("paper2_table2", "Paper 2, Table 2: time", "mfcc_gmm", TABLE_2)
    claims = (
        Claim(
            "lowest_far",
            "DT-CWT + RVM has the lowest FAR",
            partial(fewer_errors, "far", PROPOSED, _rivals(list(TABLE_1))),
        ),
        Claim(
            "lowest_frr",
            "DT-CWT + RVM has the lowest FRR",
            partial(fewer_errors, "frr", PROPOSED, _rivals(list(TABLE_1))),
        ),
        Claim("fastest", "DT-CWT + RVM is the fastest", _fastest, unit="ratio", timed=True),
        Claim("best_identification", "DT-CWT + RVM identifies best", partial(gain, PROPOSED, _rivals(list(TABLE_3)))),
        Claim("rvm_is_sparse", "The RVM keeps far fewer vectors than an SVM", _fewer_vectors, log(FAR_FEWER), "ratio"),
        Claim("shift_invariant", "DT-CWT is more shift-invariant than the DWT", _shift_invariance, unit="ratio"),
        Claim("dtcwt_beats_dwt", "DT-CWT is a better feature than the DWT", _better_feature),
    )

    def jobs(self, factory: JobFactory) -> Iterator[Job]:
        for system in factory.included(SYSTEMS):
            verifies = system in TABLE_1
            yield from factory.with_repeats(
                factory.main(system, "comparison", strangers=verifies), keep_scores=verifies
            )
            if system == PROPOSED and factory.extended:
                yield from factory.varied(system, "comparison", "ablation", _ABLATIONS)
        yield from _crossed_jobs(factory)

    def timings(self, factory: JobFactory) -> list[TimingJob]:
        jobs = {system: factory.plain(system, "comparison") for system in factory.included(TABLE_2)}
        timing = factory.settings.timing
        return [TimingJob(jobs, balanced(factory.sexes, timing.speakers), timing.repeats)] if jobs else []

    def transforms(self, factory: JobFactory) -> dict[str, SystemInput]:
        catalogue = factory.settings.catalogue
        return {name: catalogue.input(name) for name in ("dtcwt", "dwt") if factory.included([PROPOSED])}

    def results(self, run: StoredRun) -> Iterator[Result]:
        yield from super().results(run)
        for system, published in TABLE_1.items():
            for job in run.select("main", system):
                yield from results_of(job, "paper2_table1", "matched", run.verification(job), published=published)
                yield from results_of(job, "paper2_table1", "strangers", run.verification(job, "strangers"))
        for system, rate in TABLE_3.items():
            for job in run.select("main", system):
                figures = {"identification": run.identification(job)}
                yield from results_of(job, "paper2_table3", "matched", figures, published={"identification": rate})
        for job in run.select("ablation", PROPOSED) + run.select("crossed"):
            yield from identification_results(run, job, job.purpose)

    def tables(self, results: Sequence[Result]) -> Iterator[Pivot]:
        for name, condition, impostors in (
            ("paper2_table1", "matched", "other enrolled speakers"),
            ("paper2_table1_strangers", "strangers", "strangers whom no model saw"),
        ):
            title, errors = (
                f"Paper 2, Table 1: verification against {impostors}",
                where(results, "paper2_table1", condition=condition),
            )
            yield Pivot(name, title, errors, [SYSTEM], [METRIC], "Thresholds come from training audio.")
        yield Pivot(
            "paper2_table3", "Paper 2, Table 3: identification", where(results, "paper2_table3"), [SYSTEM], [METRIC]
        )
        crossed = sorted(where(results, "crossed"), key=lambda result: result.condition != "matched")
        title = "Identification for each front end with each back end"
        yield Pivot("crossed", title, crossed, [_BACK_END], [_FRONT_END, CONDITION])


STUDY = Paper2()
