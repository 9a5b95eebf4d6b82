"""Sunitha and Chandra: DT-CWT features with a Relevance Vector Machine, against the baselines that they quote."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from math import floor, log
from statistics import fmean, geometric_mean
from typing import Literal

import numpy as np

from twinvoice.evaluation.claims import Claim, Effect, Wording
from twinvoice.evaluation.job import Job, Labels
from twinvoice.evaluation.results import (
    CONDITION,
    METRIC,
    SYSTEM,
    Heading,
    Listing,
    Original,
    Pivot,
    Result,
    TimeTable,
    results_of,
    where,
)
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.stored_run import NotRunError, StoredRun
from twinvoice.evaluation.terms import terms
from twinvoice.evaluation.timing import TimedSystem, TimingJob
from twinvoice.evaluation.transforms import LONGER, TransformFacts
from twinvoice.features.wavelets import Dtcwt, Dwt
from twinvoice.metrics.intervals import Estimate, log_ratio
from twinvoice.schema import build, check_value
from twinvoice.studies.comparisons import fewer_errors, gain, speed_up
from twinvoice.studies.design import About, StudyDesign, identification_results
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

ABOUT = About(
    authors="C. Sunitha and E. Chandra",
    title="Speaker Identification Using Relevance Vector Machine",
    origin="Sri Krishna Arts and Science College, and Bharathiar University, Coimbatore",
    method="DT-CWT + RVM",
    proposal=(
        "It takes features from the dual-tree complex wavelet transform (DT-CWT), scores them with a relevance vector "
        "machine (RVM), and compares that with figures that it quotes from other studies."
    ),
    speech="Paper 2 used the corpus PDA, which is a separate download with only 11 speakers.",
    leading_claim="best_identification",
)
_SYSTEM_TERMS = terms(
    "system",
    dtcwt_rvm=(
        "DT-CWT + RVM",
        "Paper 2's system. Its features come from the dual-tree complex wavelet transform, and each speaker has a "
        "relevance vector machine, which is a sparse Bayesian classifier.",
    ),
    mfplp_vq=(
        "MF-PLP",
        "A baseline of paper 2: perceptual linear prediction (PLP) on mel-frequency bands. Each speaker has a "
        "codebook of typical frames, and the nearest codebook wins.",
    ),
    plp_vq=(
        "PLP",
        "A baseline of paper 2: perceptual linear prediction, which smooths the spectrum as hearing does. Each "
        "speaker has a codebook of typical frames, and the nearest codebook wins.",
    ),
    mfcc_svm=("MFCC-SVM", "A baseline of paper 2: support vector machines on single MFCC frames."),
    mfcc_gmm=(
        "MFCC-GMM",
        "A baseline of paper 2: a Gaussian mixture model of each speaker's MFCC frames. It also stands for the row "
        "that the paper's Table 2 calls MFCC.",
    ),
    plp_gmm=("PLP-GMM", "A baseline of paper 2: a Gaussian mixture model of each speaker's PLP frames."),
    imfcc_gmm=(
        "Inverted MFCC",
        "A baseline of paper 2: MFCC-GMM with its filter bank turned round, so that it is finest at high frequencies.",
    ),
    kl_gmm=(
        "Kullback-Leibler",
        "A baseline of paper 2: one Gaussian mixture is adapted to the speaker and to the segment, and the "
        "Kullback-Leibler divergence says how far apart the two are.",
    ),
    am_wavelet=(
        "AM and wavelets",
        "A baseline of paper 2: the amplitude envelope of the speech is split by wavelet filters, and each speaker "
        "has a Gaussian mixture model of the result.",
    ),
)
_PART_TERMS = terms(
    "part",
    mfcc=("MFCC", "Features: mel-frequency cepstral coefficients."),
    dtcwt=(
        "DT-CWT",
        "Features from the dual-tree complex wavelet transform, which runs two wavelet trees side by side.",
    ),
    dwt=("DWT", "The same features from the ordinary discrete wavelet transform, which has one tree."),
    rvm=("RVM", "A relevance vector machine for each speaker, on the mean and spread of the features."),
    svm=("SVM", "A support vector machine for each speaker, on the mean and spread of the features."),
    twsvm=("Twin SVM", "A twin support vector machine, on the mean and spread of the features."),
    gmm=("GMM", "A Gaussian mixture model of each speaker's frames."),
    vq=("Codebook", "Vector quantisation: a set of typical frames for each speaker."),
    kl=("Kullback-Leibler", "The divergence between a speaker's Gaussian mixture and the segment's."),
    frame_svm=("SVM on frames", "Support vector machines on single frames, averaged over the segment."),
)
_SETTING_TERMS = terms(
    "setting",
    bins=("bins", "How many values describe each octave of a wavelet transform."),
    part=("swapped in", "The one part of DT-CWT + RVM that is replaced: svm for its RVM, or dwt for its DT-CWT."),
    rival_components=("rivals' components", "The number of Gaussians in the mixtures of the timed baselines."),
)
_RATES = {"identification": "identification", "far": "false acceptances", "frr": "false rejections"}
_COMPARED = "DT-CWT + RVM and its baselines"
_QUOTED = "The paper quotes its baselines from other studies, some on other corpora; we run them on the same trials."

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
_FRONT_END = Heading("Features", lambda result: str(result.facets["front_end"]), "part")
_BACK_END = Heading("Classifier", lambda result: str(result.facets["back_end"]), "part")


def _original(number: int) -> Original:
    return Original(f"Paper 2, Table {number}", {"all": "PDA"})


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
    found = "the share that {A} identifies" if metric == "identification" else "the {" + metric + "} of {A}"
    wording = Wording(f"{found} among {count} speakers is {{a}}", [PROPOSED])
    return [Effect(f"{PROPOSED} among {count} speakers", figure, published / 100, wording)]


def _reached(metric: str, text: str, section: str, published: float) -> Claim:
    return Claim(
        name=f"{metric}_reached",
        text=text,
        topic=f"its published rate of {_RATES[metric]} among few speakers",
        tables=["paper2_groups", "paper2_table3" if metric == "identification" else "paper2_table1"],
        figure="against_published",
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
        topic=f"its lead in avoiding {_RATES[metric]}",
        tables=["paper2_table1", "paper2_table1_strangers"],
        figure="paper2_fig2",
        section="V, Table 1",
        effects=effects,
    )


def _vectors(run: StoredRun) -> dict[str, list[int]]:
    """How many training vectors each speaker's model keeps."""
    rvm, svm = run.main(PROPOSED).vectors, run.find("swap", PROPOSED, part="svm").vectors
    if not (rvm and svm):
        raise NotRunError(PROPOSED)
    return {"rvm": rvm, "svm": svm}


def _fewer_vectors(run: StoredRun) -> list[Effect]:
    rvm, svm = _vectors(run).values()
    sentence = "an SVM on the same features keeps {a} training vectors a speaker and {A} {b}"
    wording = Wording(sentence, [PROPOSED], (fmean(svm), fmean(rvm)))
    return [Effect("vectors a speaker, SVM / RVM", run.bootstrap.log_ratio_of_means(svm, rvm), wording=wording)]


def _better_feature(run: StoredRun) -> list[Effect]:
    dual, plain = (run.identification(job) for job in (run.main(PROPOSED), run.find("swap", PROPOSED, part="dwt")))
    sentence = "{A} identifies {a}, and {b} with the ordinary wavelet transform (DWT) in the DT-CWT's place"
    wording = Wording(sentence, [PROPOSED], (dual.value, plain.value))
    return [Effect("DT-CWT minus DWT, each with the RVM", dual - plain, wording=wording)]


def _shift_invariance(run: StoredRun) -> list[Effect]:
    plain, dual = (run.transform(name).shift_variation for name in ("dwt", "dtcwt"))
    sentence = "as speech is delayed, the energy in a band varies by {a}% with the DWT and {b}% with the DT-CWT"
    wording = Wording(sentence, figures=(100 * fmean(plain), 100 * fmean(dual)))
    ratio = run.bootstrap.log_ratio_of_means(plain, dual)
    return [Effect("energy variation under shifts, DWT / DT-CWT", ratio, wording=wording)]


def _reconstruction(run: StoredRun) -> list[Effect]:
    if not (ratios := run.transform("dtcwt").fidelity_db):
        return []
    wording = Wording("speech that is transformed and rebuilt stands at least {a} above its error")
    return [Effect("signal to error, of the worst speaker", Estimate.exact(floor(min(ratios))), wording=wording)]


def _redundancy(run: StoredRun) -> list[Effect]:
    if not (numbers := run.transform("dtcwt").redundancy):
        return []
    wording = Wording("the transform holds {a} as many numbers as the signal")
    return [Effect("numbers kept for each sample", Estimate.exact(log(max(numbers))), wording=wording)]


def _cost(run: StoredRun) -> list[Effect]:
    if not (growth := run.transform("dtcwt").cost_growth):
        return []
    wording = Wording(f"a sample of a {LONGER} s signal takes {{a}} as long as one of a 1 s signal")
    ratio = log_ratio(np.array(growth), np.ones(len(growth)))
    return [Effect(f"time a sample, {LONGER} s / 1 s", ratio, wording=wording)]


def _properties(facts: TransformFacts) -> dict[str, float]:
    row = {"Energy variation under delays (%)": 100 * fmean(facts.shift_variation)}
    if facts.fidelity_db:
        row["Least signal to error when rebuilt (dB)"] = floor(min(facts.fidelity_db))
        row["Most numbers a sample"] = max(facts.redundancy)
        row[f"Time a sample, {LONGER} s over 1 s (ratio)"] = geometric_mean(facts.cost_growth)
    return row


# The paper numbers its sections only in its introduction: III is the transform, IV the RVM and V the results.
_of_the_transform = partial(
    Claim,
    topic="the stated properties of its transform",
    tables=["transforms"],
    section="III",
    question="property",
    has_readings=False,
)
CLAIMS = (
    _reached("far", "DT-CWT + RVM has a FAR of at most the paper's 4.32%", "V, Table 1", TABLE_1[PROPOSED]["far"]),
    _reached("frr", "DT-CWT + RVM has an FRR of at most the paper's 4.12%", "V, Table 1", TABLE_1[PROPOSED]["frr"]),
    _reached("identification", "DT-CWT + RVM identifies at least the paper's 95%", "V, Table 3", TABLE_3[PROPOSED]),
    _lowest("far"),
    _lowest("frr"),
    Claim(
        name="fastest",
        text="DT-CWT + RVM is the fastest",
        topic="its lead in speed",
        tables=["paper2_table2"],
        section="V, Table 2",
        effects=partial(speed_up, "paper2", SPEAKERS, "total", PROPOSED, TABLE_2),
        unit="ratio",
        timed=True,
        further_choices={"rival_components": _RIVAL_SIZES},
    ),
    Claim(
        name="best_identification",
        text="DT-CWT + RVM identifies best",
        topic="its lead in identification",
        tables=["paper2_table3"],
        figure="against_published",
        section="V, Table 3",
        effects=partial(gain, PROPOSED, TABLE_3),
    ),
    Claim(
        name="rvm_is_sparse",
        text="The RVM keeps far fewer vectors than an SVM",
        topic="the RVM's sparseness",
        tables=["vectors"],
        section="IV",
        question="property",
        effects=_fewer_vectors,
        margin=log(FAR_FEWER),
        unit="ratio",
    ),
    Claim(
        name="dtcwt_beats_dwt",
        text="DT-CWT is a better feature than the DWT",
        topic="its gain over ordinary wavelets",
        tables=["ablation"],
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
    about = ABOUT
    terms = (*_SYSTEM_TERMS.values(), *_PART_TERMS.values(), *_SETTING_TERMS.values())
    systems = SYSTEMS
    claims = CLAIMS
    open_choices = OPEN_CHOICES
    time_table = TimeTable("paper2_table2", f"Time of {_COMPARED}", "mfcc_gmm", SPEAKERS, TABLE_2, _original(2))

    def jobs(self, factory: JobFactory) -> Iterator[Job]:
        for system in factory.included(SYSTEMS):
            verifies = system in TABLE_1
            main = factory.main(system, "comparison", strangers=verifies, recorded=system == PROPOSED)
            yield from factory.with_repeats(main, keep_scores=verifies)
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
        rates = where(results, "paper2_table1", condition="matched", metric=("far", "frr"))
        note = f"{_QUOTED} Our impostors here are other enrolled speakers, who are easier to reject than strangers."
        yield Pivot(
            "paper2_table1", f"Verification errors of {_COMPARED}", rates, [SYSTEM], [METRIC], note, _original(1)
        )
        rates = where(results, "paper2_table3")
        yield Pivot("paper2_table3", f"Identification by {_COMPARED}", rates, [SYSTEM], [METRIC], _QUOTED, _original(3))
        strangers = where(results, "paper2_table1", condition="strangers")
        title = "Paper 2's systems with only strangers as impostors"
        yield Pivot("paper2_table1_strangers", title, strangers, [SYSTEM], [METRIC])
        best_case = where(results, "paper2_table1", condition="matched", metric=("eer", "min_dcf"))
        yield Pivot("paper2_detection", "Paper 2's systems at their best thresholds", best_case, [SYSTEM], [METRIC])
        title = f"Paper 2's systems among {SPEAKERS} speakers, as many as it had"
        note = "Pooled over random groups, each enrolled by itself."
        yield Pivot("paper2_groups", title, where(results, "paper2_groups"), [SYSTEM], [METRIC], note)
        crossed = sorted(where(results, "crossed"), key=lambda result: result.condition != "matched")
        title = "Identification for each kind of features with each classifier"
        yield Pivot("crossed", title, crossed, [_BACK_END], [_FRONT_END, CONDITION], "Pooled over whole segments.")

    def listings(self, run: StoredRun) -> Iterator[Listing]:
        speakers = len(run.corpus.speakers)
        with suppress(NotRunError):
            rows: dict[str, dict[str, float]] = {
                part: {"Mean": fmean(kept), "Fewest": min(kept), "Most": max(kept)}
                for part, kept in _vectors(run).items()
            }
            note = f"Both classifiers have the same DT-CWT features and kernel. Over {speakers} speakers."
            yield Listing("vectors", "Training vectors that a speaker's model keeps", note, "part", rows, digits=1)
        with suppress(NotRunError):
            rows = {name: _properties(run.transform(name)) for name in ("dtcwt", "dwt")}
            note = f"On the first training segment of each of {speakers} speakers; the time on that of one."
            yield Listing("transforms", "Properties of the wavelet transforms", note, "part", rows)


STUDY = Paper2()
