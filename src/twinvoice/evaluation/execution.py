"""Carry out a job: train it on training audio, then score test audio with what was learned."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from typing import TypeVar

import numpy as np

from twinvoice.corpora.manifest import TRAIN
from twinvoice.evaluation.job import Group, Job, JobIdentity
from twinvoice.evaluation.scores import GroupScores, Scores, compact
from twinvoice.metrics.detection import Trials
from twinvoice.parallel import each, stream
from twinvoice.storage import Arrays
from twinvoice.systems import training
from twinvoice.systems.description import Choice, System
from twinvoice.systems.recipes import to_recipe
from twinvoice.systems.store import FeatureStore


@dataclass(frozen=True)
class Trained:
    """All that was learned from the training audio of some speakers."""

    choice: Choice
    thresholds: dict[str, float] = field(default_factory=dict)  # `verification` and `open_set`
    state: Arrays = field(default_factory=dict)  # empty if no model was needed, or none could be stored
    validation: Trials | None = None
    groups: tuple["Trained", ...] = ()  # for each of the job's groups


Outcome = TypeVar("Outcome", Trained, Scores)


def _system(job: Job, store: FeatureStore, speakers: Group) -> System:
    return job.description.at_rate(store.corpus.rate).for_group(len(speakers))


def _shares_models(job: Job, system: System) -> bool:
    """Independent models, with nothing to choose, give a group's scores as columns of everyone's."""
    return system.independent and bool(job.conditions) and len(system.choices()) == 1


def _choose(job: Job, system: System, store: FeatureStore, speakers: Group) -> tuple[Choice, Trials | None]:
    """A point of the grid, and its unnormalised held-out scores if anything calls for them."""
    if job.verification or job.keeps_validation:
        return training.tune(system, store, speakers)
    return training.choose(system, store, speakers), None


def _train_group(job: Job, store: FeatureStore, whole: Trials | None, followed: Choice | None, group: Group) -> Trained:
    """Train as if the speakers outside `group` did not exist."""
    system, thresholds = _system(job, store, group), {}
    if shared := _shares_models(job, system):
        choice = system.choices()[0]
        validation = whole and whole.rows(np.isin(whole.speakers, group)).among(np.array(group))
    elif followed is not None and not job.verification:
        choice, validation = followed, None
    else:
        choice, validation = _choose(job, system, store, group)
    system = system.at(choice)
    if job.verification and validation:
        thresholds["verification"] = training.verification_threshold(system, validation)
    if job.open_set:
        thresholds["open_set"] = training.calibrate(system, store, group)[0].threshold
    return Trained(choice, thresholds, {} if shared else training.fit(system, store, group))


def train(job: Job, store: FeatureStore, choice: Choice | None = None) -> Trained:
    """With no `choice` given, cross-validation makes it."""
    system, validation, thresholds = _system(job, store, job.speakers), None, {}
    store.prepare(system.inputs, [TRAIN], job.speakers)
    followed = choice
    if choice is None and (job.conditions or job.keeps_validation):
        choice, validation = _choose(job, system, store, job.speakers)
    elif choice is None:  # only its groups are tried, and each makes its own choice
        choice = system.choices()[0]
    system = system.at(choice)
    if job.verification and validation:
        thresholds["verification"] = training.verification_threshold(system, validation)
    state = training.fit(system, store, job.speakers, job.train_count) if job.conditions else {}
    if job.purpose in ("main", "sweep") and job.detail == "scores":  # in a side job, guessing is a result
        training.refuse_guessing(job.system, system, state, len(job.speakers))
    groups = each(partial(_train_group, job, store, validation, followed), job.groups)
    kept = training.normalised(system, validation) if validation and job.keeps_validation else None
    return Trained(choice, thresholds, state, kept, tuple(groups))


def _raw_trials(
    system: System, state: Arrays, store: FeatureStore, enrolled: Group, tested: Group, condition: str
) -> Trials:
    store.prepare(system.inputs, [condition], tested)
    counts = {speaker: store.take(speaker, condition).count for speaker in store.present(condition, tested)}
    return training.raw_trials(system, state, enrolled, counts, partial(store.segments, condition=condition))


def _score_group(
    job: Job, group: Group, trained: Trained, store: FeatureStore, whole: dict[str, Trials]
) -> GroupScores:
    system = _system(job, store, group)
    shared, system = _shares_models(job, system), system.at(trained.choice)
    state = {} if shared else trained.state or training.fit(system, store, group)
    trials = {}
    for condition in filter(store.present, job.group_conditions):
        if shared:
            raw = whole[condition].among(np.array(group))
        else:
            raw = _raw_trials(system, state, store, group, job.speakers if job.strangers else group, condition)
        trials[condition] = training.normalised(system, raw)
    return GroupScores(trained.thresholds, trials)


def _stacked(groups: Sequence[GroupScores]) -> dict[str, Trials]:
    """The rows of all groups, each measured from its group's threshold if there is one."""

    def measured(group: GroupScores, condition: str) -> Trials:
        trials = group.trials[condition]
        return trials.with_scores((trials.scores - group.thresholds.get("verification", 0)).astype(np.float32))

    return {condition: Trials.stack([measured(group, condition) for group in groups]) for condition in groups[0].trials}


def score(job: Job, trained: Trained, store: FeatureStore) -> Scores:
    system, state = _system(job, store, job.speakers).at(trained.choice), trained.state
    if job.conditions and not state:
        state = training.fit(system, store, job.speakers, job.train_count)
    conditions = [condition for condition in job.conditions if store.present(condition, job.speakers)]
    raw = {name: _raw_trials(system, state, store, job.speakers, job.speakers, name) for name in conditions}
    trials = {condition: training.normalised(system, each) for condition, each in raw.items()}
    if trained.validation:
        trials["validation"] = trained.validation
    groups = [_score_group(job, group, own, store, raw) for group, own in zip(job.groups, trained.groups, strict=True)]
    thresholds = trained.thresholds
    if not job.strangers:
        trials, thresholds, groups = _stacked(groups), {"verification": 0.0} if job.verification else {}, []

    def stored(by_condition: dict[str, Trials]) -> dict[str, Trials]:
        return {condition: compact(each, job.detail == "decisions") for condition, each in by_condition.items()}

    scores = Scores(
        **{key.name: getattr(job, key.name) for key in fields(JobIdentity)},
        recipe=dict(to_recipe(system)),
        choice=trained.choice,
        vectors=state["0/vectors"].tolist() if "0/vectors" in state else None,
        largest_multiplier=state["0/largest_multiplier"].item() if "0/largest_multiplier" in state else None,
        thresholds=thresholds,
        trials=stored(trials),
        groups=tuple(GroupScores(group.thresholds, stored(group.trials)) for group in groups),
    )
    return scores.with_ranks_only() if job.detail == "ranks" else scores


def evaluate(job: Job, store: FeatureStore, choice: Choice | None = None) -> Scores:
    return score(job, train(job, store, choice), store)


def in_order(
    work: Callable[[Job, FeatureStore, Choice | None], Outcome], jobs: Sequence[Job], store: FeatureStore, label: str
) -> Iterator[tuple[Job, Outcome]]:
    """`train` or `evaluate` for many jobs, on all cores. Those that follow another's choice come last."""
    choices: dict[str | None, Choice] = {}
    for some in [job for job in jobs if not job.follows], [job for job in jobs if job.follows]:
        outcomes = stream(lambda job: work(job, store, choices.get(job.follows)), some, label)
        for job, outcome in zip(some, outcomes, strict=True):
            choices[job.name] = outcome.choice
            yield job, outcome
