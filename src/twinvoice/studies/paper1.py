"""Cong, Yang and Pu: a Twin SVM on a GMM embedding, against an SVM and a GMM."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from math import ceil

from twinvoice.evaluation.claims import Claim, Effect, Wording
from twinvoice.evaluation.job import Batch, Job, Labels
from twinvoice.evaluation.results import (
    CONDITION,
    SETTING,
    SUBSET,
    SYSTEM,
    Heading,
    Original,
    Pivot,
    Result,
    TimeTable,
    results_of,
    spelled,
    where,
)
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.terms import terms
from twinvoice.evaluation.timing import TimedSystem, TimingJob
from twinvoice.metrics.intervals import Estimate
from twinvoice.schema import checked, section
from twinvoice.studies.comparisons import gain, speed_up
from twinvoice.studies.design import About, StudyDesign, identification_results
from twinvoice.studies.factory import JobFactory
from twinvoice.studies.named_sweeps import Values, sweep_axes
from twinvoice.studies.readings import OpenChoices, crossing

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
_ORIGINAL = Original(
    "Paper 1, Table I", {"male": "AHUMADA", "female": "GAUDI", "all": "AHUMADA and GAUDI"}, in_rows=True
)
SPEAKERS = 50
ALMOST_AS_GOOD = 0.062  # the gap between GMM and Twin SVM in the paper's own table
FALLS_SLOWLY = 0.05
FEW_SEGMENTS = 1

ABOUT = About(
    authors="Hanhan Cong, Chengfu Yang and Xiaorong Pu",
    title="Efficient Speaker Recognition based on Multi-class Twin Support Vector Machines and GMMs",
    origin="University of Electronic Science and Technology of China, Chengdu",
    method="Twin SVM",
    proposal=(
        "It sums up each segment of speech with a Gaussian mixture model (GMM), names the speaker with a twin support "
        "vector machine (Twin SVM), and compares that with an ordinary SVM and with a GMM alone."
    ),
    speech="Paper 1 used 25 men of the corpus AHUMADA and 25 women of GAUDI, both of which need a signed licence.",
    leading_claim="twsvm_near_gmm",
)
_SYSTEM_TERMS = terms(
    "system",
    twsvm=(
        "Twin SVM",
        "Paper 1's system. A Gaussian mixture is fitted to a segment's MFCC, and its weighted means and variances "
        "are the embedding. A twin support vector machine lays a plane through each speaker's embeddings and away "
        "from the others', and the nearest plane names the speaker.",
    ),
    svm=(
        "SVM on embeddings",
        "One way to read paper 1's SVM baseline: an ordinary support vector machine for each speaker against the "
        "rest, on the same kind of embedding as the Twin SVM.",
    ),
    svm_frames=(
        "SVM on frames",
        "The other way to read paper 1's SVM baseline: support vector machines on single MFCC frames, whose scores "
        "are averaged over the segment.",
    ),
    gmm=(
        "GMM",
        "Paper 1's other baseline: a Gaussian mixture model of each speaker's MFCC frames. The model under which a "
        "segment is likeliest names the speaker.",
    ),
    twsvm_osqp=("Twin SVM with OSQP", "The Twin SVM, trained by the general solver OSQP in place of our own."),
    svm_osqp=("SVM with OSQP", "The SVM on embeddings, trained by the general solver OSQP in place of LIBSVM."),
)
_SETTING_TERMS = terms(
    "setting",
    epsilon=("ridge", "The small constant that makes the Twin SVM's equations solvable. Paper 1 gives none."),
    distance=("distance", "From a Twin SVM's plane: the absolute value of paper 1's eq. 11, or perpendicular."),
    planes=("planes", "Whether the Twin SVM uses only each speaker's own plane, or both planes of the pair."),
    training_segments=("training segments", "How few training segments a speaker is left with."),
)

OPEN_CHOICES = OpenChoices(
    "readings_paper1",
    shared={"svm_frames": ("c0", "silence", "scaled"), "gmm": ("c0", "silence")},
    literal={"components": 12, "c0": False, "silence": "kept", "scaled": False},
)
# What a baseline may choose besides the choices that it shares with the Twin SVM.
_OWN_CHOICES: dict[str, dict[str, Values]] = {
    "svm_frames": {"gamma": [0.5, 1, 2]},
    "gmm": {"components": [8, 12, 32, 64]},
}
# The paper gives no ridge, and eq. 11 and its text differ on the distance. These are tried on the default alone.
_SOLVER_CHOICES = crossing({"epsilon": [2**-15, 2**-11, 2**-7, 2**-3, 2.0], "distance": ["absolute", "perpendicular"]})
_MORE_ABLATIONS: dict[str, list[Labels]] = {
    "twsvm": [{"distance": "perpendicular"}, {"planes": "both"}, {"epsilon": 1e-5}, {"epsilon": 1.0}],
    "gmm": [{"components": count} for count in (1, 4, 12)],
}


def _batch(system: str) -> Batch:
    return "eq7" if system in ON_EMBEDDING else "comparison"


def _sizes(total: int) -> list[int]:
    """Fifths of the paper's number of speakers, or of all if there are fewer. All of them is the main job's size."""
    return sorted({max(2, round(min(total, SPEAKERS) * fifths / 5)) for fifths in range(1, 6)} - {total})


def _with_less_speech(factory: JobFactory, system: str, count: int) -> Job:
    job = factory.side(system, _batch(system), "training_size", {"segments": count})
    return replace(job, train_count=count, follows=factory.plain(system).name)


def _with_fewer_speakers(factory: JobFactory, system: str, count: int) -> Job:
    """The systems on frames are far slower and no claim rests on them here, so they get one draw."""
    job = factory.side(system, _batch(system), "speaker_count", {"speakers": count})
    draws = factory.settings.protocol.draws if system in ON_EMBEDDING else 1
    return factory.in_groups(replace(job, follows=factory.plain(system).name), count, draws)


def _one_component(factory: JobFactory) -> Iterator[Job]:
    """The control that has no mixture in it, and so serves every reading's number of components."""
    for job in factory.varied("twsvm", "eq7", "ablation", [{"components": 1}]):
        yield replace(job, reading={key: value for key, value in job.reading.items() if key != "components"})


def _table_i_jobs(factory: JobFactory, system: str) -> Iterator[Job]:
    """A column of Table I, with the runs behind the claims about data size."""
    batch, sizes = _batch(system), _sizes(len(factory.everyone))
    yield from factory.with_repeats(factory.main(system, batch, strangers=False))
    for subset, sex in SEXES.items():
        members = tuple(speaker for speaker in factory.everyone if factory.sexes[speaker] == sex)
        if len(members) > 1:
            yield replace(factory.plain(system, batch), purpose="subset", variant={"subset": subset}, speakers=members)
    for count in range(1, min(factory.train_count, 12)):
        job = _with_less_speech(factory, system, count)
        yield from factory.with_repeats(job) if count == FEW_SEGMENTS and system in ("twsvm", "gmm") else [job]
    for count in sizes:
        job = _with_fewer_speakers(factory, system, count)
        yield from factory.with_repeats(job) if count in (sizes[0], SPEAKERS) and system == "twsvm" else [job]


def _sweep_jobs(factory: JobFactory) -> Iterator[Job]:
    """The points of conf/sweep/kernel_c.yaml."""
    axes = sweep_axes("kernel_c")
    for system, kernel in product(factory.included(map(str, axes["system"])), axes["kernel"]):
        variants: list[Labels] = [{"kernel": kernel, "C": float(str(penalty))} for penalty in axes["C"]]
        for job in factory.varied(system, "sweep", "sweep", variants):
            yield replace(job, keeps_validation=True)


def _at_papers_size(run: StoredRun) -> tuple[int, Estimate]:
    """The Twin SVM among as many speakers as the paper had, or among all if there are no more."""
    total = len(run.corpus.speakers)
    job = run.find("speaker_count", "twsvm", speakers=SPEAKERS) if total > SPEAKERS else run.main("twsvm")
    return min(total, SPEAKERS), run.identification(job)


def _own_figure(run: StoredRun) -> list[Effect]:
    count, rate = _at_papers_size(run)
    wording = Wording(f"the share that {{A}} identifies among {count} speakers is {{a}}", ["twsvm"])
    return [Effect(f"twsvm among {count} speakers", rate, TABLE_I["twsvm"]["all"] / 100, wording)]


def _against(rival: str, run: StoredRun) -> list[Effect]:
    return gain("twsvm", {system: TABLE_I[system]["all"] for system in ("twsvm", rival)}, run)


def _gmm_degrades_faster(run: StoredRun) -> list[Effect]:
    count = run.reading.get("training_segments", FEW_SEGMENTS)

    def loss(system: str) -> Estimate:
        return run.identification(run.main(system)) - run.identification(
            run.find("training_size", system, segments=count)
        )

    losses = loss("gmm"), loss("twsvm")
    sentence = (
        f"going from {run.corpus.train_count} training segments to {count} costs {{A}} {{a}} of the test segments "
        "and {B} {b}"
    )
    wording = Wording(sentence, ("gmm", "twsvm"), [each.value for each in losses])
    return [Effect(f"loss with {count} training segment(s), gmm minus twsvm", losses[0] - losses[1], wording=wording)]


def _fall_with_size(run: StoredRun) -> list[Effect]:
    """Fig. 5 adds test segments. More for one model cannot change its mean rate, so they are those of more people."""
    (count, rate), few = _at_papers_size(run), run.find("speaker_count", "twsvm")
    fewer, among_few = few.variant["speakers"], run.identification(few)
    sentence = f"{{A}} identifies {{a}} among {count} speakers and {{b}} among {fewer}"
    wording = Wording(sentence, ["twsvm"], (rate.value, among_few.value))
    return [Effect(f"{count} minus {fewer} speakers", rate - among_few, wording=wording)]


def _trains_faster(ours: str, rival: str, run: StoredRun) -> list[Effect]:
    return speed_up("paper1", SPEAKERS, "training", ours, dict.fromkeys((ours, rival)), run)


def _gmm_step_helps(run: StoredRun) -> list[Effect]:
    plain = run.identification(run.find("ablation", "twsvm", components=1))
    mixed = run.identification(run.main("twsvm"))
    sentence = "{A} identifies {a} with a mixture and {b} with one Gaussian"
    wording = Wording(sentence, ["twsvm"], (mixed.value, plain.value))
    return [Effect("twsvm minus twsvm with one component", mixed - plain, wording=wording)]


CLAIMS = (
    Claim(
        name="twsvm_reaches_figure",
        text="Twin SVM identifies at least the paper's 92.2%",
        topic="its published rate",
        tables=["paper1_table1", "speaker_count"],
        figure="against_published",
        section="IV, Table I",
        question="figure",
        effects=_own_figure,
        margin=TABLE_I["twsvm"]["all"] / 100,
        unit="percent",
    ),
    Claim(
        name="twsvm_beats_svm",
        text="Twin SVM beats the SVM on embeddings",
        topic="its lead over an SVM on embeddings",
        tables=["paper1_table1"],
        figure="against_published",
        section="IV, Table I",
        effects=partial(_against, "svm"),
    ),
    Claim(
        name="twsvm_beats_svm_frames",
        text="Twin SVM beats the SVM on frames",
        topic="its lead over an SVM on frames",
        tables=["paper1_table1"],
        figure="against_published",
        section="IV, Table I",
        effects=partial(_against, "svm_frames"),
    ),
    Claim(
        name="twsvm_near_gmm",
        text="Twin SVM is almost as good as the GMM",
        topic="its closeness to the GMM",
        tables=["paper1_table1"],
        figure="against_published",
        section="IV, Table I",
        effects=partial(_against, "gmm"),
        margin=-ALMOST_AS_GOOD,
    ),
    Claim(
        name="gmm_degrades_faster",
        text="The GMM degrades faster with fewer training segments",
        topic="its advantage with little training speech",
        tables=["training_size"],
        figure="training_and_width",
        section="IV",
        effects=_gmm_degrades_faster,
        further_choices={"training_segments": (1, 2, 3)},
    ),
    Claim(
        name="slow_fall_speakers",
        text="The rate falls slowly as the test grows",
        topic="its slow decline as the test grows",
        tables=["speaker_count"],
        figure="paper1_fig5",
        section="IV, Fig. 5",
        question="property",
        effects=_fall_with_size,
        margin=-FALLS_SLOWLY,
    ),
    Claim(
        name="twsvm_trains_faster",
        text="Twin SVM trains faster than the SVM",
        topic="its faster training",
        tables=["paper1_times"],
        section="I",
        source="implied",
        effects=partial(_trains_faster, "twsvm", "svm"),
        unit="ratio",
        timed=True,
    ),
    Claim(
        name="twsvm_trains_faster_osqp",
        text="Twin SVM trains faster than the SVM when both use OSQP",
        tables=["paper1_times"],
        section="I",
        source="ours",
        effects=partial(_trains_faster, "twsvm_osqp", "svm_osqp"),
        unit="ratio",
        timed=True,
        has_readings=False,
    ),
    Claim(
        name="gmm_step_helps",
        text="A mixture makes a better embedding than one Gaussian",
        tables=["ablation"],
        section="III-A",
        source="ours",
        effects=_gmm_step_helps,
    ),
)


class Paper1(StudyDesign):
    name = "paper1"
    paper = 1
    about = ABOUT
    terms = (*_SYSTEM_TERMS.values(), *_SETTING_TERMS.values())
    systems = SYSTEMS
    claims = CLAIMS
    open_choices = OPEN_CHOICES
    time_table = TimeTable("paper1_times", "Time of paper 1's systems", "svm", SPEAKERS)

    def jobs(self, factory: JobFactory) -> Iterator[Job]:
        for system in factory.included(SYSTEMS):
            batch = _batch(system)
            yield from _table_i_jobs(factory, system)
            if system in ON_EMBEDDING:
                choices = factory.plain(system).description.choices()
                widths = dict.fromkeys(float(str(choice["gamma"])) for choice in choices if "gamma" in choice)
                yield from factory.varied(system, batch, "kernel_width", ({"gamma": gamma} for gamma in widths))
            if system == "twsvm":
                yield from (again for job in _one_component(factory) for again in factory.with_repeats(job))
            if factory.extended:
                yield from factory.varied(system, batch, "ablation", _MORE_ABLATIONS.get(system, ()))
        yield from _sweep_jobs(factory)

    def claim_jobs(self, factory: JobFactory) -> Iterator[Job]:
        yield from map(factory.plain, factory.included(SYSTEMS))
        for system in factory.included(["twsvm", "gmm"]):
            yield from (_with_less_speech(factory, system, count) for count in range(1, min(factory.train_count, 4)))
        if factory.included(["twsvm"]):
            sizes = _sizes(len(factory.everyone))
            yield from (_with_fewer_speakers(factory, "twsvm", n) for n in sizes if n in (sizes[0], SPEAKERS))
            yield from _one_component(factory)

    def candidates(self, factory: JobFactory) -> Iterator[Job]:
        for system in factory.included(SYSTEMS):
            shared = {
                key: values
                for key, values in OPEN_CHOICES.axes.items()
                if key in OPEN_CHOICES.shared.get(system, [key])
            }
            yield from factory.candidates(system, crossing(shared | _OWN_CHOICES.get(system, {})))
        for system in factory.included(["twsvm"]):
            yield from factory.candidates(system, _SOLVER_CHOICES)

    def timings(self, factory: JobFactory) -> list[TimingJob]:
        """The core study times only what the claim is about: training the two classifiers of the embedding."""

        def timed(under: JobFactory, systems: Sequence[str]) -> list[TimedSystem]:
            return [
                TimedSystem(name, under.plain(name, _batch(name)), under.reading) for name in under.included(systems)
            ]

        size, pair = factory.settings.timing.speakers or SPEAKERS, timed(factory, ON_EMBEDDING)
        solved = [each for each in pair if "solver" in each.job.description.short_keys]
        with_osqp = [TimedSystem(f"{each.label}_osqp", each.job, changes={"solver": "osqp"}) for each in solved]
        if factory.extended:
            timings = [factory.timing(timed(factory, SYSTEMS) + with_osqp, size)]
        else:
            timings = [factory.timing(pair, size, ("training",))]
            if len(factory.everyone) > SPEAKERS:  # OSQP is slow, but little beside the rest of so large a run
                timings.append(factory.timing(with_osqp, size, ("training",)))
        timings += [factory.timing(pair, larger, ("training",)) for larger in factory.larger_sizes(size)]
        in_readings = [each for under in self.in_each_reading(factory) for each in timed(under, ON_EMBEDDING)]
        return [each for each in (*timings, factory.timing(in_readings, size, ("training",))) if each.systems]

    def notes(self, run: StoredRun) -> list[str]:
        """Section IV calls C = 10 optimal. A bound that no multiplier reaches is no part of the solution."""
        for job in run.select("main", "twsvm"):
            penalty = section(checked(list[object], job.recipe["chains"], "chains")[0], "chains")["back_end"]
            bound = checked(float, section(penalty, "back_end").get("C", 0), "C")
            if job.largest_multiplier is not None and job.largest_multiplier < bound:
                return [
                    f"Paper 1's C = 10 gets no verdict on {run.corpus.label}: no multiplier of the Twin SVM is above "
                    f"{ceil(1000 * job.largest_multiplier) / 1000:g}, so every C from there up gives the same model."
                ]
        return []

    def results(self, run: StoredRun) -> Iterator[Result]:
        yield from super().results(run)
        for main in self.main_jobs(run):
            for job in [*run.select("subset", main.system), main]:
                subset, rate = str(job.variant.get("subset", "all")), {"identification": run.identification(job)}
                published = {"identification": TABLE_I[job.system][subset]}
                yield from results_of(
                    job, "paper1_table1", "matched", rate, variant={}, subset=subset, published=published
                )
            yield from results_of(main, "training_size", "matched", rate, variant={"segments": run.corpus.train_count})
            by_size = {
                checked(int, job.variant["speakers"], "speakers"): job
                for job in run.select("speaker_count", main.system)
            }
            for count, job in (by_size | {len(run.corpus.speakers): main}).items():
                rate = {"identification": run.identification(job)}
                yield from results_of(job, "speaker_count", "matched", rate, variant={"speakers": count})
                yield from results_of(
                    job, "test_size", "matched", rate, variant={"segments": count * run.corpus.test_count}
                )
            for purpose in ("training_size", "kernel_width", "ablation", "sweep"):
                for job in run.select(purpose, main.system):
                    yield from identification_results(run, job, purpose)

    def tables(self, results: Sequence[Result]) -> Iterator[Pivot]:
        table_i, note = where(results, "paper1_table1"), "The paper's one SVM column stands over both of our SVMs."
        if where(table_i, "paper1_table1", subset=tuple(SEXES)):
            note += " Our men stand in for AHUMADA and our women for GAUDI, each group enrolled by itself."
        yield Pivot(
            "paper1_table1",
            "Identification by Twin SVM and its baselines",
            table_i,
            [SUBSET],
            [SYSTEM],
            note,
            _ORIGINAL,
        )
        in_groups = "Means over random groups of speakers, each enrolled by itself."
        for name, counted, note in (
            ("test_size", "Test segments", f"Our counterpart of paper 1's Fig. 5. {in_groups}"),
            ("speaker_count", "Speakers", in_groups),
            ("training_size", "Training segments", ""),
        ):
            sizes = sorted(where(results, name), key=lambda result: result.size)
            size = Heading(counted, lambda result: f"{result.size:g}")
            yield Pivot(name, f"Identification by the number of {counted.lower()}", sizes, [size], [SYSTEM], note)
        widths = where(results, "kernel_width")
        yield Pivot("kernel_width", "Identification by kernel width", widths, [SETTING], [SYSTEM])
        note = "Choose by the cross-validated column, never by the test."
        for system in ON_EMBEDDING:
            points, title = (
                where(results, "sweep", system=system),
                f"{_SYSTEM_TERMS[system].name} by kernel and penalty",
            )
            yield Pivot(f"sweep_{system}", title, points, [SETTING], [CONDITION], note)


KERNEL = Heading("Kernel", lambda result: spelled({"kernel": result.variant["kernel"]}))
PENALTY = Heading("Penalty", lambda result: spelled({"C": result.variant["C"]}))
STUDY = Paper1()
