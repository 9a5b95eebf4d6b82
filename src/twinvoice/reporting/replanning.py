"""Plan a report's jobs again from its recorded parameters, and compare them with its scores and evidence."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from twinvoice.corpora.conditions import CONDITIONS
from twinvoice.corpora.manifest import TEST, first_few
from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.job import BATCHES, Job
from twinvoice.evaluation.results import spelled
from twinvoice.evaluation.scores import Scores
from twinvoice.evaluation.stored_run import NotRunError, StoredRun
from twinvoice.evaluation.tasks import Task
from twinvoice.evaluation.timing import SystemTimes, TimedSystem
from twinvoice.metrics.detection import Trials
from twinvoice.reporting.provenance import PROVENANCE, Provenance
from twinvoice.reporting.recorded_settings import recorded_settings
from twinvoice.reporting.trial_list import read_origins
from twinvoice.schema import inside
from twinvoice.studies.planning import plan
from twinvoice.systems.kinds import KINDS
from twinvoice.systems.recipes import from_recipe, to_recipe

Facts = Mapping[str, object]


def planned_jobs(tasks: Mapping[str, Task]) -> dict[str, Job]:
    return {job.name: job for batch in BATCHES for job in tasks[batch].jobs}


def _leaves(value: object, where: str = "") -> Iterator[tuple[str, object]]:
    """Each value under its dotted key. A list of plain values counts as one."""
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(each, inside(where, key))
    else:
        yield where, value


def _unequal(planned: Facts, stored: Facts) -> Iterator[str]:
    if planned == stored:
        return
    ours, theirs = (dict(_leaves(json.loads(json.dumps(facts)))) for facts in (planned, stored))
    for key in ours | theirs:
        if ours.get(key) != theirs.get(key):
            yield f"gives {key} = {ours.get(key)!s:.80}, but {theirs.get(key)!s:.80} is stored"


def _enrolled(trials: Mapping[str, Trials]) -> dict[str, list[int]]:
    return {condition: each.enrolled.tolist() for condition, each in trials.items()}


def _timed(system: TimedSystem | SystemTimes) -> str:
    return f"{system.label} {spelled(system.reading)}".strip()


def _names_code(scores: Scores) -> bool:
    kinds = {kind for classes in KINDS.values() for kind, part in classes.items() if part.names_code}
    return any(key.endswith(".kind") and str(value) in kinds for key, value in _leaves(scores.recipe))


def _in_full(recipe: Facts) -> Facts:
    """With the default of any key that a part has gained since the scores were stored."""
    try:
        return to_recipe(from_recipe(recipe))
    except TwinvoiceError:  # it then differs from any planned recipe, and that difference says how
        return recipe


class Replanned:
    def __init__(self, run: StoredRun, provenance: Provenance) -> None:
        self.run, self.provenance, self.path = run, provenance, run.folder / PROVENANCE
        try:
            self.settings = recorded_settings(provenance.parameters)
            self.tasks = plan(self.settings, run.corpus.sexes)
        except TwinvoiceError as error:
            raise TwinvoiceError(f"{self.path}: its parameters plan no run ({error})") from error
        self.jobs, self._stored = planned_jobs(self.tasks), {scores.name: scores for scores in run.jobs}
        self._origins = read_origins(run.folder)

    @property
    def left_out(self) -> list[str]:
        """The systems that use a user's code, whose settings cannot be resolved without running it."""
        return list(dict.fromkeys(job.system for job in self.jobs.values() if job.description.names_code))

    def _corpus(self) -> Iterator[str]:
        corpus, wanted, cut = self.run.corpus, self.settings.corpus, self.settings.segmentation
        planned: dict[str, object] = {
            "checksum": self.provenance.corpus_checksum,
            "label": wanted.label,
            "credit": wanted.credit,
            "caveat": wanted.caveat,
            "rate": min(cut.rate, corpus.rate),  # the audio's own may be lower
            "train_count": cut.train_count,
            "test_count": cut.test_count,
        }
        stored = {key: getattr(corpus, key) for key in planned}
        count = wanted.speakers or (wanted.builtin.speakers if wanted.name == "builtin" else None)
        if isinstance(count, int) and not wanted.drop_short:
            planned["speakers"], stored["speakers"] = count, len(corpus.speakers)
        planned["segments"] = dict.fromkeys(corpus.speakers, cut.test_count)
        stored["segments"] = {name: len(origins) for name, origins in self._origins.get(TEST, {}).items()}
        return _unequal({"corpus": planned}, {"corpus": stored})

    def _measurements(self) -> Iterator[str]:
        for name in () if self.left_out else self.tasks["shift"].inputs:
            try:
                self.run.transform(name)
            except NotRunError:
                yield f"plans to measure the transform {name}, but nothing is stored"
        for name, task in self.tasks.items():
            if task.timings or (self.run.folder / "evidence" / f"timing_{name}.json").is_file():
                planned = [
                    {"speakers": len(timing.speakers)}
                    | {_timed(each): dict.fromkeys(timing.steps, timing.repeats) for each in timing.systems}
                    for timing in task.timings
                ]
                stored = [
                    {"speakers": times.speakers}
                    | {_timed(each): {step: len(each.of(step)) for step in each.seconds} for each in times.systems}
                    for times in self.run.times(name)
                ]
                yield from _unequal({f"timing_{name}": planned}, {f"timing_{name}": stored})

    def _heard(self, conditions: tuple[str, ...], job: Job) -> list[str]:
        """Those of the conditions for which any of the job's speakers has audio."""
        names = {self.run.corpus.speakers[speaker] for speaker in job.speakers}
        return [each for each in conditions if names & self._origins.get(CONDITIONS[each].role, {}).keys()]

    def _trials(self, job: Job, scores: Scores) -> Iterator[str]:
        conditions = self._heard(job.conditions if job.strangers else job.group_conditions, job)
        apart = job.groups if job.strangers else ()  # other groups are stacked into the job's own trials
        if job.keeps_validation:
            conditions.append("validation")
        planned = {
            "facets": job.facets,
            "enrolled": dict.fromkeys(conditions, job.speakers),
            "threshold": job.verification,
            "groups": [dict.fromkeys(self._heard(job.group_conditions, job), group) for group in apart],
        }
        stored = {
            "facets": scores.facets,
            "enrolled": _enrolled(scores.trials),
            "threshold": "verification" in scores.thresholds,
            "groups": [_enrolled(group.trials) for group in scores.groups],
        }
        yield from _unequal(planned, stored)
        if "matched" in scores.trials:
            tested = np.repeat(job.speakers if job.strangers else np.ravel(job.groups), self.run.corpus.test_count)
            if not np.array_equal(tested, scores.trials["matched"].speakers):
                yield "gives other test segments than those that are stored"

    def _recipe(self, job: Job, scores: Scores) -> Iterator[str]:
        if job.description.names_code:
            if not _names_code(scores):
                yield "gives a user's function or estimator, but none is stored"
            return
        system = job.description.at_rate(self.run.corpus.rate).for_group(len(job.speakers))
        leader = self._stored.get(job.follows or "")
        choices = [leader.choice] if leader else system.choices()
        if scores.choice in json.loads(json.dumps(choices)):
            yield from _unequal(to_recipe(system.at(scores.choice)), _in_full(scores.recipe))
        else:
            yield f"gives a grid without the choice {scores.choice} that is stored"

    def _jobs(self) -> Iterator[str]:
        """Each kind of difference once, with the jobs that have it."""
        found: dict[str, list[str]] = {}
        for name, job in self.jobs.items():
            if scores := self._stored.get(name):
                texts = [*self._recipe(job, scores), *self._trials(job, scores)]
            else:
                texts = ["plans jobs that have no scores"]
            for text in texts:
                found.setdefault(text, []).append(name)
        copies = Counter(scores.name for scores in self.run.jobs)
        for name, scores in self._stored.items():
            unplanned = name not in self.jobs and not (scores.system in self.left_out and _names_code(scores))
            if unplanned or copies[name] > 1:
                found.setdefault("does not plan jobs that have scores", []).append(name)
        return (f"{text}: {first_few(names, 3)}" for text, names in found.items())

    def differences(self) -> list[str]:
        return [f"{self.path}: {text}" for text in (*self._corpus(), *self._jobs(), *self._measurements())]
