"""Cong, Yang and Pu: a Twin SVM on a GMM embedding, against an SVM and a GMM."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from twinvoice.evaluation.claims import Claim, Effects
from twinvoice.evaluation.job import Batch, Job, Labels, balanced
from twinvoice.evaluation.results import (
    CONDITION,
    SETTING,
    SUBSET,
    SYSTEM,
    Heading,
    Pivot,
    Result,
    TimeTable,
    results_of,
    spelled,
    where,
)
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stored_run import NotRunError, StoredRun
from twinvoice.evaluation.timing import TimingJob
from twinvoice.metrics.intervals import Estimate
from twinvoice.studies.comparisons import gain, speed_up
from twinvoice.studies.design import StudyDesign, identification_results
from twinvoice.studies.factory import JobFactory
from twinvoice.studies.named_sweeps import sweep_axes

ON_EMBEDDING = ("twsvm", "svm")
SYSTEMS = (*ON_EMBEDDING, "svm_frames", "gmm")
SEXES = {"male": "M", "female": "F"}

# Table I: AHUMADA, GAUDI, both. Its SVM column may mean either of our two SVMs. Only ever shown beside ours.
TABLE_I = {
    "twsvm": {"male": 93.6, "female": 92.4, "all": 92.2},
    "svm": {"male": 83.2, "female": 84.8, "all": 84.0},
    "svm_frames": {"male": 83.2, "female": 84.8, "all": 84.0},
    "gmm": {"male": 99.2, "female": 97.2, "all": 98.4},
}
ALMOST_AS_GOOD = 0.062  # the gap between GMM and Twin SVM in the paper's own table
FALLS_SLOWLY = 0.05

_MORE_ABLATIONS: dict[str, list[Labels]] = {
    "twsvm": [
        *[{"components": count} for count in (2, 4, 8, 16)],
        {"distance": "perpendicular"},
        {"planes": "both"},
        {"epsilon": 1e-5},
        {"epsilon": 1.0},
    ],
    "gmm": [{"components": count} for count in (1, 4, 32)],
}


def _batch(system: str) -> Batch:
    return "eq7" if system in ON_EMBEDDING else "comparison"


def _table_i_jobs(factory: JobFactory, system: str) -> Iterator[Job]:
    """A column of Table I, with the runs behind the claims about data size."""
    batch, total = _batch(system), len(factory.everyone)
    main = factory.main(system, batch, strangers=False)
    yield from factory.with_repeats(main)
    for subset, sex in SEXES.items():
        members = tuple(speaker for speaker in factory.everyone if factory.sexes[speaker] == sex)
        if len(members) > 1:
            yield replace(factory.plain(system, batch), purpose="subset", variant={"subset": subset}, speakers=members)
    for count in range(1, min(factory.train_count, 12)):
        job = factory.side(system, batch, "training_size", {"segments": count})
        job = replace(job, train_count=count, follows=main.name)
        yield from factory.with_repeats(job) if count == 1 and system in ("twsvm", "gmm") else [job]
    counts = sorted({max(2, round(total * fifths / 5)) for fifths in range(1, 5)} - {total})
    for count in counts:
        job = factory.side(system, batch, "speaker_count", {"speakers": count})
        job = replace(job, speakers=balanced(factory.sexes, count), follows=main.name)
        yield from factory.with_repeats(job) if count == counts[0] and system == "twsvm" else [job]


def _sweep_jobs(factory: JobFactory) -> Iterator[Job]:
    """The points of conf/sweep/kernel_c.yaml."""
    axes = sweep_axes("kernel_c")
    for system, kernel in product(factory.included(map(str, axes["system"])), axes["kernel"]):
        variants: list[Labels] = [{"kernel": kernel, "C": float(str(penalty))} for penalty in axes["C"]]
        for job in factory.varied(system, "sweep", "sweep", variants):
            job = replace(job, keeps_validation=True)
            yield from factory.with_repeats(job) if (system, kernel) == ("twsvm", "rbf") else [job]


def _by_test_size(run: StoredRun, job: Scores) -> dict[int, Estimate]:
    """Fig. 5: identification on ever more of each speaker's segments, half from each sex."""
    trials, sexes = job.trials["matched"], run.corpus.sexes
    pairs = min(sexes.count("F"), sexes.count("M"))
    labelled = [speaker for speaker, sex in enumerate(sexes) if sex]
    chosen = [labelled[i] for i in balanced([sexes[s] for s in labelled], 2 * pairs)]
    trials = trials.rows(np.isin(trials.speakers, chosen if pairs else trials.enrolled))
    position = np.arange(len(trials.speakers)) - np.searchsorted(trials.speakers, trials.speakers)
    sizes = sorted({max(1, round((position.max() + 1) * fifths / 5)) for fifths in range(1, 6)})
    parts = (trials.rows(position < size) for size in sizes)
    return {len(part.speakers): run.bootstrap.identification(part) for part in parts}


def _gmm_degrades_faster(run: StoredRun) -> Effects:
    def loss(system: str) -> Estimate:
        return run.identification(run.main(system)) - run.identification(run.first("training_size", system))

    return {"loss with one training segment, gmm minus twsvm": loss("gmm") - loss("twsvm")}


def _fall_with_segments(run: StoredRun) -> Effects:
    sizes = _by_test_size(run, run.main("twsvm"))
    if len(sizes) < 2:
        raise NotRunError
    return {f"{max(sizes)} minus {min(sizes)} test segments": sizes[max(sizes)] - sizes[min(sizes)]}


def _fall_with_speakers(run: StoredRun) -> Effects:
    few = run.first("speaker_count", "twsvm")
    effect = run.identification(run.main("twsvm")) - run.identification(few)
    return {f"{len(run.corpus.speakers)} minus {few.variant['speakers']} speakers": effect}


def _ten_is_best(run: StoredRun) -> Effects:
    jobs = [job for job in run.select("sweep", "twsvm") if job.variant["kernel"] == "rbf"]
    rates = {job.variant["C"]: run.identification(job) for job in jobs}
    if (ten := rates.pop(10, None)) is None:
        raise NotRunError
    return {f"C = 10 minus C = {penalty:g}": ten - other for penalty, other in rates.items()}


def _gmm_step_helps(run: StoredRun) -> Effects:
    plain = [job for job in run.select("ablation", "twsvm") if job.variant == {"components": 1}]
    full = run.identification(run.main("twsvm"))
    return {"twsvm minus twsvm with one component": full - run.identification(plain[0])} if plain else {}


def _trains_faster(ours: str, rival: str, run: StoredRun) -> Effects:
    return speed_up(run.times("paper1"), ours, [rival], "training")


class Paper1(StudyDesign):
    name = "paper1"
    paper = 1
    systems = SYSTEMS
    time_table = TimeTable("paper1_times", "Time of paper 1's systems", "svm")
    claims = (
        Claim("twsvm_beats_svm", "Twin SVM beats the SVM on embeddings", partial(gain, "twsvm", ["svm"])),
        Claim("twsvm_beats_svm_frames", "Twin SVM beats the SVM on frames", partial(gain, "twsvm", ["svm_frames"])),
        Claim(
            "twsvm_near_gmm", "Twin SVM is almost as good as the GMM", partial(gain, "twsvm", ["gmm"]), -ALMOST_AS_GOOD
        ),
        Claim("gmm_degrades_faster", "The GMM degrades faster with less training speech", _gmm_degrades_faster),
        Claim(
            "slow_fall_segments", "The rate falls slowly with more test segments", _fall_with_segments, -FALLS_SLOWLY
        ),
        Claim("slow_fall_speakers", "The rate falls slowly with more speakers", _fall_with_speakers, -FALLS_SLOWLY),
        Claim(
            "twsvm_trains_faster",
            "Twin SVM trains faster than the SVM",
            partial(_trains_faster, "twsvm", "svm"),
            unit="ratio",
            timed=True,
        ),
        Claim(
            "twsvm_trains_faster_osqp",
            "Twin SVM trains faster than the SVM when both use OSQP",
            partial(_trains_faster, "twsvm_osqp", "svm_osqp"),
            unit="ratio",
            timed=True,
        ),
        Claim("c10_is_best", "C = 10 is best for Twin SVM", _ten_is_best, ties_hold=True),
        Claim("gmm_step_helps", "The GMM step improves the embedding", _gmm_step_helps),
    )

    def jobs(self, factory: JobFactory) -> Iterator[Job]:
        for system in factory.included(SYSTEMS):
            batch = _batch(system)
            yield from _table_i_jobs(factory, system)
            if system in ON_EMBEDDING:
                choices = factory.plain(system).description.choices()
                widths = dict.fromkeys(float(str(choice["gamma"])) for choice in choices if "gamma" in choice)
                yield from factory.varied(system, batch, "kernel_width", ({"gamma": gamma} for gamma in widths))
            if system == "twsvm":
                yield from factory.varied(system, batch, "ablation", [{"components": 1}])
            if factory.extended:
                yield from factory.varied(system, batch, "ablation", _MORE_ABLATIONS.get(system, ()))
        yield from _sweep_jobs(factory)

    def timings(self, factory: JobFactory) -> list[TimingJob]:
        jobs = {system: factory.plain(system, _batch(system)) for system in factory.included(SYSTEMS)}
        for system in factory.included(ON_EMBEDDING):
            if "solver" in (description := jobs[system].description).short_keys:
                jobs[f"{system}_osqp"] = replace(jobs[system], description=description.vary({"solver": "osqp"}))
        timing = factory.settings.timing
        return [TimingJob(jobs, balanced(factory.sexes, timing.speakers), timing.repeats)] if jobs else []

    def results(self, run: StoredRun) -> Iterator[Result]:
        yield from super().results(run)
        for main in self.main_jobs(run):
            for job in [*run.select("subset", main.system), main]:
                subset, rate = str(job.variant.get("subset", "all")), {"identification": run.identification(job)}
                published = {"identification": TABLE_I[job.system][subset]}
                yield from results_of(
                    job, "paper1_table1", "matched", rate, variant={}, subset=subset, published=published
                )
            for size, estimate in _by_test_size(run, main).items():
                yield from results_of(
                    main, "test_size", "matched", {"identification": estimate}, variant={"segments": size}
                )
            yield from results_of(main, "training_size", "matched", rate, variant={"segments": run.corpus.train_count})
            yield from results_of(
                main, "speaker_count", "matched", rate, variant={"speakers": len(run.corpus.speakers)}
            )
            for purpose in ("training_size", "speaker_count", "kernel_width", "ablation", "sweep"):
                for job in run.select(purpose, main.system):
                    yield from identification_results(run, job, purpose)

    def tables(self, results: Sequence[Result]) -> Iterator[Pivot]:
        note = "The paper's one SVM column stands beside both of our SVMs."
        title = "Paper 1, Table I: identification"
        yield Pivot("paper1_table1", title, where(results, "paper1_table1"), [SYSTEM], [SUBSET], note)
        for name, title in (
            ("test_size", "Paper 1, Fig. 5: identification by the number of test segments"),
            ("speaker_count", "Identification by the number of speakers"),
            ("training_size", "Identification by the number of training segments a speaker"),
        ):
            yield Pivot(name, title, sorted(where(results, name), key=lambda result: result.size), [SETTING], [SYSTEM])
        note = "gamma is in units of one over the dimensions."
        widths = where(results, "kernel_width")
        yield Pivot("kernel_width", "Identification by kernel width", widths, [SETTING], [SYSTEM, CONDITION], note)
        note = "Choose by the cross-validated columns, never by the test."
        for system in ON_EMBEDDING:
            points = where(results, "sweep", system=system)
            yield Pivot(f"sweep_{system}", f"Kernel by C: {system}", points, [KERNEL, PENALTY], [CONDITION], note)


KERNEL = Heading("Kernel", lambda result: spelled({"kernel": result.variant["kernel"]}))
PENALTY = Heading("Penalty", lambda result: spelled({"C": result.variant["C"]}))
STUDY = Paper1()
