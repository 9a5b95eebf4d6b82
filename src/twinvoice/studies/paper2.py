"""Sunitha and Chandra: DT-CWT features with a Relevance Vector Machine, against the baselines that they quote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from math import floor, log
from typing import Literal

import numpy as np

from twinvoice.evaluation.claims import Claim, Effect
from twinvoice.evaluation.job import Job, Labels
from twinvoice.evaluation.results import CONDITION, METRIC, SYSTEM, Heading, Pivot, Result, TimeTable, results_of, where
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.timing import TimedSystem, TimingJob
from twinvoice.evaluation.transforms import LONGER
from twinvoice.features.wavelets import Dtcwt, Dwt
from twinvoice.metrics.intervals import Estimate, log_ratio
from twinvoice.schema import build, check_value
from twinvoice.studies.comparisons import fewer_errors, gain, speed_up
from twinvoice.studies.design import StudyDesign, identification_results
from twinvoice.studies.factory import JobFactory
from twinvoice.studies.named_sweeps import Values
from twinvoice.studies.readings import OpenChoices, crossing
from twinvoice.systems.inputs import SystemInput
from twinvoice.systems.vector_back_ends import Rvm, Svm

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
SPEAKERS = 11  # in PDA
FAR_FEWER = 2.0
PERFECT_DB = 120.0  # beyond what 16-bit samples can show
TWOFOLD = 2.02  # a signal is padded a little at each level
LINEAR = 2.0  # a cost that grew with the square of the length would show as 64

OPEN_CHOICES = OpenChoices("readings_paper2", shared={system: ["silence"] for system in SYSTEMS if system != PROPOSED})
_KERNELS = crossing({"kernel": ["linear"], "gamma": [1]}) + crossing({"kernel": ["rbf"], "gamma": [0.1, 0.3, 1, 3]})
# Each baseline has twelve candidates: silence, by the size of its model, by the length of its features.
_MIXTURES: dict[str, Values] = {"components": [12, 32, 64]}
_CODEBOOKS: dict[str, Values] = {"components": [32, 64, 128]}
_CEPSTRA: list[Labels] = [{"filters": 26, "cepstra": 19}, {"filters": 48, "cepstra": 40}]
_ORDERS: list[Labels] = [{"order": 12}, {"order": 20}]
_BASELINE_CHOICES: dict[str, tuple[dict[str, Values], list[Labels]]] = {
    "mfplp_vq": (_CODEBOOKS, _ORDERS),
    "plp_vq": (_CODEBOOKS, _ORDERS),
    "mfcc_svm": ({"gamma": [0.5, 1, 2]}, _CEPSTRA),
    "mfcc_gmm": (_MIXTURES, _CEPSTRA),
    "plp_gmm": (_MIXTURES, _ORDERS),
    "imfcc_gmm": (_MIXTURES, _CEPSTRA),
    "kl_gmm": (_MIXTURES, _CEPSTRA),
    "am_wavelet": (_MIXTURES, [{"cepstra": 19}, {"cepstra": 31}]),
}
_RIVAL_SIZES = (12, 32, 64)

_ABLATIONS: list[Labels] = [{"bins": 1, "cepstra": 0}, {"window": None}, {"window": 0.75}]
_FRONT_END = Heading("Front end", lambda result: str(result.facets["front_end"]))
_BACK_END = Heading("Back end", lambda result: str(result.facets["back_end"]))


def _error_heading(result: Result) -> str:
    return "FAR, strangers" if result.condition == "strangers" else METRIC.text(result)


_ERROR = Heading("Error", _error_heading)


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
            detail="decisions",
        )
        if factory.settings.include is None:
            yield job


def _swapped(factory: JobFactory) -> Iterator[Job]:
    """The proposed system with an SVM for its RVM, and with the plain DWT for its DT-CWT, and all else the same."""
    job = factory.side(PROPOSED, "comparison", "swap", {})
    chain, followed = job.description.chains[0], factory.plain(PROPOSED).name
    front_end, back_end, chains = chain.input.front_end, chain.back_end, {}
    if isinstance(back_end, Rvm):
        grid = tuple(axis for axis in chain.grid if axis.key in Svm().keys())  # noqa: SIM118
        chains["svm"] = replace(
            chain, back_end=Svm(kernel=back_end.kernel, gamma=back_end.gamma, degree=back_end.degree), grid=grid
        )
    if isinstance(front_end, Dtcwt):
        plain = build(Dwt, {key: value for key, value in front_end.record().items() if key in Dwt().keys()}, "dwt")  # noqa: SIM118
        chains["dwt"] = replace(chain, input=replace(chain.input, front_end=plain))
    for name, changed in chains.items():
        yield replace(
            job, variant={"part": name}, description=replace(job.description, chains=(changed,)), follows=followed
        )


def _at_papers_size(factory: JobFactory, system: str) -> Iterator[Job]:
    if len(factory.everyone) > SPEAKERS:
        job = replace(factory.plain(system, "comparison"), purpose="papers_size", verification=True, detail="ranks")
        yield factory.in_groups(job, SPEAKERS)


def _own_figure(metric: str, published: float, run: StoredRun) -> list[Effect]:
    count = min(len(run.corpus.speakers), SPEAKERS)
    job = run.find("papers_size", PROPOSED) if count < len(run.corpus.speakers) else run.main(PROPOSED)
    figure = run.identification(job) if metric == "identification" else run.error_rates(job)[metric]
    return [Effect(f"{PROPOSED} among {count} speakers", figure, published / 100)]


def _reached(metric: str, text: str, section: str, published: float) -> Claim:
    return Claim(
        name=f"{metric}_reached",
        text=text,
        section=section,
        question="figure",
        effects=partial(_own_figure, metric, published),
        margin=published / 100,
        needs="above" if metric == "identification" else "below",
        unit="percent",
    )


def _lowest(metric: str) -> Claim:
    published = {system: figures[metric] for system, figures in TABLE_1.items()}
    effects = partial(fewer_errors, metric, PROPOSED, published)
    return Claim(
        name=f"lowest_{metric}",
        text=f"DT-CWT + RVM has the lowest {metric.upper()}",
        section="V, Table 1",
        effects=effects,
    )


def _fewer_vectors(run: StoredRun) -> list[Effect]:
    svm, rvm = run.find("swap", PROPOSED, part="svm").vectors, run.main(PROPOSED).vectors
    return [Effect("vectors a speaker, SVM / RVM", run.bootstrap.log_ratio_of_means(svm, rvm))] if svm and rvm else []


def _better_feature(run: StoredRun) -> list[Effect]:
    plain = run.identification(run.find("swap", PROPOSED, part="dwt"))
    return [Effect("DT-CWT minus DWT, each with the RVM", run.identification(run.main(PROPOSED)) - plain)]


def _shift_invariance(run: StoredRun) -> list[Effect]:
    plain, dual = (run.transform(name).shift_variation for name in ("dwt", "dtcwt"))
    return [Effect("energy variation under shifts, DWT / DT-CWT", run.bootstrap.log_ratio_of_means(plain, dual))]


def _reconstruction(run: StoredRun) -> list[Effect]:
    ratios = run.transform("dtcwt").fidelity_db
    return [Effect("signal to error, of the worst speaker", Estimate.exact(floor(min(ratios))))] if ratios else []


def _redundancy(run: StoredRun) -> list[Effect]:
    numbers = run.transform("dtcwt").redundancy
    return [Effect("numbers kept for each sample", Estimate.exact(log(max(numbers))))] if numbers else []


def _cost(run: StoredRun) -> list[Effect]:
    growth = np.array(run.transform("dtcwt").cost_growth)
    return [Effect(f"time a sample, {LONGER} s / 1 s", log_ratio(growth, np.ones(len(growth))))] if len(growth) else []


# The paper numbers its sections only in its introduction: III is the transform, IV the RVM and V the results.
_of_the_transform = partial(Claim, section="III", question="property", has_readings=False)
CLAIMS = (
    _reached("far", "DT-CWT + RVM has a FAR of at most the paper's 4.32%", "V, Table 1", TABLE_1[PROPOSED]["far"]),
    _reached("frr", "DT-CWT + RVM has an FRR of at most the paper's 4.12%", "V, Table 1", TABLE_1[PROPOSED]["frr"]),
    _reached("identification", "DT-CWT + RVM identifies at least the paper's 95%", "V, Table 3", TABLE_3[PROPOSED]),
    _lowest("far"),
    _lowest("frr"),
    Claim(
        name="fastest",
        text="DT-CWT + RVM is the fastest",
        section="V, Table 2",
        effects=partial(speed_up, "paper2", SPEAKERS, "total", PROPOSED, TABLE_2),
        unit="ratio",
        timed=True,
        further_choices={"rival_components": _RIVAL_SIZES},
    ),
    Claim(
        name="best_identification",
        text="DT-CWT + RVM identifies best",
        section="V, Table 3",
        effects=partial(gain, PROPOSED, TABLE_3),
    ),
    Claim(
        name="rvm_is_sparse",
        text="The RVM keeps far fewer vectors than an SVM",
        section="IV",
        question="property",
        effects=_fewer_vectors,
        margin=log(FAR_FEWER),
        unit="ratio",
    ),
    Claim(
        name="dtcwt_beats_dwt",
        text="DT-CWT is a better feature than the DWT",
        section="Conclusion",
        effects=_better_feature,
    ),
    _of_the_transform(
        name="shift_invariant",
        text="DT-CWT is more shift-invariant than the DWT",
        effects=_shift_invariance,
        unit="ratio",
    ),
    _of_the_transform(
        name="perfect_reconstruction",
        text="DT-CWT reconstructs a signal perfectly",
        effects=_reconstruction,
        margin=PERFECT_DB,
        unit="dB",
    ),
    _of_the_transform(
        name="twofold_redundancy",
        text="DT-CWT is only twofold redundant",
        effects=_redundancy,
        margin=log(TWOFOLD),
        needs="below",
        unit="ratio",
    ),
    _of_the_transform(
        name="linear_cost",
        text="DT-CWT takes time linear in the length",
        effects=_cost,
        margin=log(LINEAR),
        needs="below",
        unit="ratio",
        timed=True,
    ),
)


class Paper2(StudyDesign):
    name = "paper2"
    paper = 2
    systems = SYSTEMS
    claims = CLAIMS
    open_choices = OPEN_CHOICES
    time_table = TimeTable("paper2_table2", "Paper 2, Table 2: time", "mfcc_gmm", SPEAKERS, TABLE_2)

    def jobs(self, factory: JobFactory) -> Iterator[Job]:
        for system in factory.included(SYSTEMS):
            verifies = system in TABLE_1
            yield from factory.with_repeats(
                factory.main(system, "comparison", strangers=verifies), keep_scores=verifies
            )
            yield from _at_papers_size(factory, system)
        if factory.included([PROPOSED]):
            yield from _swapped(factory)
            yield from factory.varied(PROPOSED, "comparison", "ablation", _ABLATIONS if factory.extended else ())
        yield from _crossed_jobs(factory)

    def claim_jobs(self, factory: JobFactory) -> Iterator[Job]:
        for system in factory.included(SYSTEMS):
            job = factory.plain(system)
            yield replace(job, verification=True, detail="ranks") if system in TABLE_1 else job
        if factory.included([PROPOSED]):
            yield from _at_papers_size(factory, PROPOSED)
            yield from _swapped(factory)

    def candidates(self, factory: JobFactory) -> Iterator[Job]:
        axes = OPEN_CHOICES.axes
        for system in factory.included(SYSTEMS):
            if system == PROPOSED:
                yield from factory.candidates(system, crossing(axes, *_KERNELS))
            else:
                models, features = _BASELINE_CHOICES[system]
                yield from factory.candidates(system, crossing({"silence": axes["silence"]} | models, *features))

    def timings(self, factory: JobFactory) -> list[TimingJob]:
        size = factory.settings.timing.speakers or SPEAKERS
        main = [TimedSystem(system, factory.plain(system, "comparison")) for system in factory.included(TABLE_2)]
        timings = [
            factory.timing(main, each) for each in (size, *(factory.larger_sizes(size) if factory.extended else ()))
        ]
        in_readings = []
        for under, system in product(self.in_each_reading(factory), factory.included(TABLE_2)):
            job = under.plain(system)
            if system == PROPOSED:
                in_readings.append(TimedSystem(system, job, job.reading))
            elif "components" in job.description.short_keys:
                in_readings += [
                    TimedSystem(system, job, job.reading | {"rival_components": n}, {"components": n})
                    for n in _RIVAL_SIZES
                ]
        return [each for each in (*timings, factory.timing(in_readings, size)) if each.systems]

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
        for job in run.select("papers_size"):
            yield from results_of(
                job, "paper2_groups", "matched", {"identification": run.identification(job)} | run.error_rates(job)
            )
        for job in run.select("ablation", PROPOSED) + run.select("swap", PROPOSED):
            yield from identification_results(run, job, "ablation")
        for job in run.select("crossed"):
            yield from identification_results(run, job, "crossed")

    def tables(self, results: Sequence[Result]) -> Iterator[Pivot]:
        strangers = where(results, "paper2_table1", condition="strangers")
        both = where(strangers, "paper2_table1", metric="far") + where(results, "paper2_table1", condition="matched")
        note = "Thresholds come from training audio. Strangers are speakers whom no model saw."
        yield Pivot("paper2_table1", "Paper 2, Table 1: verification", both, [SYSTEM], [_ERROR], note)
        yield Pivot(
            "paper2_table1_strangers",
            "Verification with only strangers as impostors",
            strangers,
            [SYSTEM],
            [METRIC],
            note,
        )
        title, note = (
            f"Paper 2's systems among {SPEAKERS} speakers, as many as it had",
            "Pooled over random groups, each enrolled by itself.",
        )
        yield Pivot("paper2_groups", title, where(results, "paper2_groups"), [SYSTEM], [METRIC], note)
        yield Pivot(
            "paper2_table3", "Paper 2, Table 3: identification", where(results, "paper2_table3"), [SYSTEM], [METRIC]
        )
        crossed = sorted(where(results, "crossed"), key=lambda result: result.condition != "matched")
        title = "Identification for each front end with each back end"
        yield Pivot("crossed", title, crossed, [_BACK_END], [_FRONT_END, CONDITION], "Pooled over whole segments.")


STUDY = Paper2()
