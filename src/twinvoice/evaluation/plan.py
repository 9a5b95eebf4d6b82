"""The study as a list of jobs: which system is trained on whom, and tested on what."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Annotated, Any, Literal

from twinvoice.corpora.conditions import CONDITIONS
from twinvoice.corpora.manifest import TEST
from twinvoice.evaluation import papers
from twinvoice.locations import PROJECT
from twinvoice.schema import Range, build, check_value
from twinvoice.settings import Settings, apply_overrides, load_yaml
from twinvoice.systems.recipes import Recipe, from_entry, grid, keys, recipe, vary

CORE_CONDITIONS = ("matched", "cross_chapter")
HARDER_CONDITIONS = tuple(name for name, each in CONDITIONS.items() if each.role == TEST and each.change)
_ENROLLED_SHARES = (0.1, 0.2)  # of the speakers, besides the share that the stranger folds enrol


@dataclass(frozen=True)
class Protocol:
    folds: Annotated[int, Range(2, 20)]
    stranger_folds: Annotated[int, Range(2, 20)]
    repeats: Annotated[int, Range(2, 1000)]


@dataclass(frozen=True)
class Job:
    """`system`, `purpose`, `variant` and `repeat` identify it; the rest says what to do."""

    system: str
    recipe: Recipe
    speakers: tuple[int, ...]
    purpose: str = "main"
    variant: dict[str, Any] = field(default_factory=dict)
    repeat: int = 0  # added to the seed
    conditions: tuple[str, ...] = ("matched",)
    train_count: int | None = None
    follows: str | None = None  # the job whose cross-validated choice it takes, in place of its own
    verification: bool = False  # fix a threshold
    circles: tuple[tuple[int, ...], ...] = ()  # groups to enrol alone, with everyone else as strangers
    circle_conditions: tuple[str, ...] = ("matched",)
    open_set: bool = False  # also fix the threshold that `enroll` would, in each circle
    decisions_only: bool = False  # keep only who won each segment

    @property
    def name(self) -> str:
        labels = [f"{key}={value}" for key, value in self.variant.items()]
        return ".".join([self.system, self.purpose, *labels, *[f"repeat={self.repeat}"] * bool(self.repeat)])


def balanced(sexes: list[str], count: int) -> tuple[int, ...]:
    """The first `count` speakers, taking the sexes in turn."""
    order = sorted(range(len(sexes)), key=lambda speaker: (sexes[:speaker].count(sexes[speaker]), sexes[speaker]))
    return tuple(sorted(order[:count]))


def _rotation(sexes: list[str], folds: int) -> list[tuple[int, ...]]:
    """The speakers dealt into `folds` hands, each with its share of both sexes."""
    order = sorted(range(len(sexes)), key=lambda speaker: sexes[speaker])
    return [tuple(sorted(order[fold::folds])) for fold in range(min(folds, len(order)))]


class Plan:
    def __init__(self, settings: Settings, sexes: list[str], train_count: int) -> None:
        self.settings = settings
        self.extended = check_value("study", settings["study"], Literal["core", "extended"]) == "extended"
        self.protocol = build(Protocol, settings["protocol"], "protocol")
        self.sexes, self.train_count = sexes, train_count
        self.everyone = tuple(range(len(self.sexes)))
        hands = _rotation(self.sexes, self.protocol.stranger_folds)
        circles = tuple(tuple(s for s in self.everyone if s not in hand) for hand in hands)
        self.circles = circles if min(map(len, circles)) > 1 else ()

    def job(self, system: str) -> Job:
        return Job(system, recipe(self.settings, system), self.everyone)

    def _main(self, system: str) -> Job:
        tried_on_strangers = self.extended or system in papers.VERIFICATION_SYSTEMS + papers.IMPROVED_SYSTEMS
        return replace(
            self.job(system),
            conditions=CORE_CONDITIONS + HARDER_CONDITIONS * self.extended,
            verification=True,
            circles=self.circles * tried_on_strangers,
            circle_conditions=CORE_CONDITIONS if system == "best" else ("matched",),
            open_set=self.extended or system == "best",
        )

    def _side(self, system: str, purpose: str, variant: dict[str, Any], **changes: Any) -> Job:
        """A job that is judged by identification alone."""
        return replace(self.job(system), purpose=purpose, variant=variant, decisions_only=True, **changes)

    def _varied(self, system: str, purpose: str, variant: dict[str, Any]) -> Job:
        return self._side(system, purpose, variant, recipe=vary(recipe(self.settings, system), variant))

    def _repeated(self, jobs: list[Job]) -> list[Job]:
        """In the extended study, the jobs again with other seeds, if a seed can matter to them."""
        again = [
            replace(
                job,
                recipe=vary(job.recipe, {"seed": self.settings["seed"] + repeat}),
                repeat=repeat,
                follows=job.follows and f"{job.follows}.repeat={repeat}",
                conditions=("matched",),
                circles=(),
                decisions_only=job.decisions_only or job.system not in papers.VERIFICATION_SYSTEMS,
            )
            for repeat in range(1, self.protocol.repeats if self.extended else 1)
            for job in jobs
            if "seed" in keys(job.recipe)
        ]
        return jobs + again

    def _table_i(self, system: str) -> list[Job]:
        """A column of Cong et al.'s Table I, with the runs behind their claims about data size."""
        main, total = self._main(system), len(self.everyone)
        by_sex = {
            name: tuple(s for s in self.everyone if self.sexes[s] == name[0].upper()) for name in papers.SUBSETS[:2]
        }
        subsets = [
            replace(self.job(system), purpose="subset", variant={"subset": name}, speakers=members)
            for name, members in by_sex.items()
            if len(members) > 1
        ]
        less_speech = [
            self._side(system, "training_size", {"segments": count}, train_count=count, follows=main.name)
            for count in range(1, min(self.train_count, 12))
        ]
        counts = sorted({max(2, round(total * fifths / 5)) for fifths in range(1, 5)} - {total})
        fewer = [
            self._side(system, "speaker_count", {"speakers": n}, speakers=balanced(self.sexes, n), follows=main.name)
            for n in counts
        ]
        repeated = [main] + less_speech[:1] * (system in ("twsvm", "gmm")) + fewer[:1] * (system == "twsvm")
        return self._repeated(repeated) + [job for job in subsets + less_speech + fewer if job not in repeated]

    def eq7(self) -> Iterator[Job]:
        """The two classifiers of the eq. 7 embedding."""
        for system in papers.EQ7_SYSTEMS:
            yield from self._table_i(system)
            widths = dict.fromkeys(point["gamma"] for point in grid(self.job(system).recipe) if "gamma" in point)
            yield from (self._varied(system, "kernel_width", {"gamma": gamma}) for gamma in widths)
        if "components" in keys(self.job("twsvm").recipe):
            yield self._varied("twsvm", "ablation", {"components": 1})
            variants: list[dict] = [{"components": n} for n in (2, 4, 8, 16)]
            variants += [{"distance": "perpendicular"}, {"planes": "both"}]
            variants += [{"epsilon": epsilon} for epsilon in (1e-5, 1.0)]
            yield from (self._varied("twsvm", "ablation", variant) for variant in variants * self.extended)

    def comparison(self) -> Iterator[Job]:
        """The other systems of both papers."""
        for system in ("svm_frames", "gmm"):
            yield from self._table_i(system)
        yield from (self._varied("gmm", "ablation", {"components": n}) for n in (1, 4, 32) * self.extended)
        yield from self._repeated([self._main(system) for system in papers.PAPER2_SYSTEMS])
        variants = [{"bins": 1, "cepstra": 0}, {"cepstra": 0}, {"kernel": "linear"}]
        yield from (self._varied("dtcwt_rvm", "ablation", variant) for variant in variants * self.extended)

    def _ablated(self, system: str, label: str) -> Job:
        """A change names keys of the system's entry, or short keys."""
        entry, changes = self.settings["systems"][system], self.settings["ablations"][system][label]
        own = {key: value for key, value in changes.items() if key.partition(".")[0] in (*entry, "normalise")}
        changed = from_entry(self.settings, apply_overrides(entry, own), f"ablations.{system}.{label}")
        varied = vary(changed, {key: value for key, value in changes.items() if key not in own})
        return Job(system, varied, self.everyone, "design", {"change": label}, conditions=CORE_CONDITIONS)

    def improved(self) -> Iterator[Job]:
        for system in papers.IMPROVED_SYSTEMS:
            yield self._main(system)
            yield from (self._ablated(system, label) for label in self.settings["ablations"][system] if self.extended)
        enrolment = replace(self._main("best"), purpose="enrolment", conditions=(), verification=False)
        for share in _ENROLLED_SHARES:
            circles = tuple(_rotation(self.sexes, round(1 / share)))
            if min(map(len, circles)) > 1:
                yield replace(enrolment, variant={"enrolled": len(circles[-1])}, circles=circles)

    def crossed(self) -> Iterator[Job]:
        """Every front end with every back end."""
        crossed = self.settings["crossed"]
        for (front, inputs), (back, entry) in product(crossed["front_ends"].items(), crossed["back_ends"].items()):
            wanted = entry | {"input": inputs[entry["input"]]}
            made = from_entry(self.settings, wanted, f"crossed.back_ends.{back}")
            job = Job(
                f"{front}+{back}",
                made,
                self.everyone,
                "crossed",
                conditions=CORE_CONDITIONS,
                decisions_only=True,
            )
            yield from self._repeated([job]) if front in ("dtcwt", "dwt") else [job]

    def sweep(self) -> Iterator[Job]:
        """The points of conf/sweep/kernel_c.yaml."""
        axes = load_yaml(PROJECT / "conf" / "sweep" / "kernel_c.yaml")["hydra"]["sweeper"]["params"]
        systems, kernels, penalties = (axes[key].replace(" ", "").split(",") for key in ("system", "kernel", "C"))
        for system, kernel in product(systems, kernels):
            jobs = [self._varied(system, "sweep", {"kernel": kernel, "C": float(C)}) for C in penalties]
            yield from self._repeated(jobs) if (system, kernel) == ("twsvm", "rbf") else jobs


GROUPS: dict[str, Callable[[Plan], Iterator[Job]]] = {
    "eq7": Plan.eq7,
    "comparison": Plan.comparison,
    "improved": Plan.improved,
    "crossed": Plan.crossed,
    "sweep": Plan.sweep,
}
