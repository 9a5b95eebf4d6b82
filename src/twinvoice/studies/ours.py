"""Our own systems, and what each part of their design is worth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.job import Job, deal
from twinvoice.evaluation.results import CONDITION, METRIC, SETTING, SYSTEM, Heading, Pivot, Result, results_of, where
from twinvoice.evaluation.stages import CORE_CONDITIONS
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.params import apply_overrides
from twinvoice.schema import Section, checked
from twinvoice.studies.design import OPEN_SET_NOTE, StudyDesign, open_set_results, system_results
from twinvoice.studies.factory import RECORDED_CONDITIONS, JobFactory

SYSTEMS = ("dtcwt_rvm_plus", "best")
_ENROLLED_PARTS = (10, 5)  # a tenth and a fifth of the speakers, besides the share that the stranger folds enrol
_NAMING_CONDITIONS = (*CORE_CONDITIONS, "telephone", "noise_20db", "noise_10db", "noise_0db", *RECORDED_CONDITIONS)
_ABLATED_CONDITIONS = ("gsm", "noise_0db", "pauses")
_NAMING = {"named": "named rightly", "wrong_name": "given a wrong name", "stranger_accepted": "strangers accepted"}
_CHANGE = Heading("Setting", lambda result: str(result.variant.get("change", "as designed")).replace("_", " "))


def _ablated(factory: JobFactory, system: str, label: str, changes: Section) -> Job:
    """A change names keys of the system's entry, or short keys."""
    if not label.replace("-", "_").isidentifier():  # it becomes part of a file's name
        raise TwinvoiceError(f"ablations.{system}.{label}: a label is made of letters, digits, _ and -")
    entry = factory.settings.systems[system]
    own = {key: value for key, value in changes.items() if key.partition(".")[0] in (*entry, "normalise")}
    changed = factory.settings.catalogue.parse(apply_overrides(entry, own), f"ablations.{system}.{label}")
    return replace(
        factory.plain(system, "improved"),
        description=changed.vary({key: value for key, value in changes.items() if key not in own}),
        purpose="design",
        variant={"change": label},
        conditions=CORE_CONDITIONS + (_ABLATED_CONDITIONS if system == "best" else ()),
    )


class OurSystems(StudyDesign):
    name = "ours"
    systems = SYSTEMS

    def jobs(self, factory: JobFactory) -> Iterator[Job]:
        ablations = checked(dict[str, dict[str, dict[str, object]]], factory.settings.params["ablations"], "ablations")
        for system in factory.included(SYSTEMS):
            main = factory.main(system, "improved")
            if system == "best":  # the recogniser's default, so its open-set threshold is always tried
                tried = _NAMING_CONDITIONS if factory.extended else CORE_CONDITIONS
                main = replace(main, group_conditions=tried, open_set=True)
                yield main
                yield from self._few_enrolled(factory, main)
            else:
                yield main
            if factory.extended:
                yield from (_ablated(factory, system, *change) for change in ablations.get(system, {}).items())

    def _few_enrolled(self, factory: JobFactory, main: Job) -> Iterator[Job]:
        job = replace(main, purpose="enrolment", conditions=(), verification=False, keeps_validation=False)
        for parts in _ENROLLED_PARTS:
            groups = deal(factory.sexes, parts)
            if min(map(len, groups)) > 1:
                yield replace(job, variant={"enrolled": len(groups[-1])}, groups=groups)

    def results(self, run: StoredRun) -> Iterator[Result]:
        for job in self.main_jobs(run):
            yield from system_results(run, job, "improved")
        for job in run.select("main", "best") + run.select("enrolment"):
            yield from open_set_results(run, job, "enrolment")
            if job.groups and set(job.groups[0].trials) - set(CORE_CONDITIONS):
                yield from open_set_results(run, job, "naming", _NAMING_CONDITIONS, list(_NAMING))
        for job in run.select("design"):
            for condition, trials in job.trials.items():
                eer, _ = run.bootstrap.detection(trials)
                figures = {"identification": run.identification(job, condition), "eer": eer}
                yield from results_of(job, "design", condition, figures)

    def tables(self, results: Sequence[Result]) -> Iterator[Pivot]:
        core = where(results, "improved", condition=CORE_CONDITIONS)
        yield Pivot("improved", "The improved systems", core, [SYSTEM, CONDITION], [METRIC])
        strangers = where(results, "improved", condition="strangers")
        yield Pivot("improved_strangers", "The improved systems against strangers", strangers, [SYSTEM], [METRIC])
        enrolment = sorted(where(results, "enrolment"), key=lambda result: result.size)
        title = "Our best system with few and with many speakers enrolled, and the rest as strangers"
        yield Pivot("enrolment", title, enrolment, [SETTING], [METRIC, CONDITION], OPEN_SET_NOTE)
        for metric, words in _NAMING.items():
            naming = sorted(where(results, "naming", metric=metric), key=lambda result: result.size)
            title = f"Our best system at the threshold that enrolment fixes: {words}"
            note = "Everyone is enrolled from clean speech. Strangers are heard in the same condition."
            yield Pivot(f"naming_{metric}", title, naming, [CONDITION], [SETTING], note)
        if changed := where(results, "design", condition=CORE_CONDITIONS):
            designed = where(core, "improved", metric=("identification", "eer"))
            both = sorted(designed + changed, key=lambda result: SYSTEMS.index(result.system))
            title = "The improved systems with one part changed"
            yield Pivot("design", title, both, [SYSTEM, _CHANGE], [METRIC, CONDITION])
            harder = where(
                results, "improved", "design", system="best", condition=_ABLATED_CONDITIONS, metric="identification"
            )
            title = "Our best system with one part changed: identification in harder conditions"
            yield Pivot("design_recorded", title, harder, [_CHANGE], [CONDITION])


STUDY = OurSystems()
