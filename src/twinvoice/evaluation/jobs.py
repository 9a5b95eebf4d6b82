"""Carry out a job: train it on training audio, then score test audio with what was learned."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from twinvoice.evaluation.plan import Job
from twinvoice.evaluation.scores import Scores, trials_from, trials_to
from twinvoice.metrics.detection import Trials
from twinvoice.parallel import each, stream
from twinvoice.storage import Archive, Arrays, nest, unnest, write_archive
from twinvoice.systems import training
from twinvoice.systems.recipes import for_group, grid, vary
from twinvoice.systems.store import Store
from twinvoice.systems.system import System


@dataclass
class Trained:
    choices: list[dict[str, Any]]  # from the grid: for all speakers, then for each circle
    thresholds: dict[str, float] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)  # under model/, validation/ and circle<n>/


def _system(job: Job, choice: dict[str, Any], store: Store, group: Sequence[int]) -> System:
    return System(for_group(vary(job.recipe, choice), len(group)), store.corpus.rate)


def _choose(job: Job, store: Store, group: Sequence[int]) -> tuple[dict[str, Any], Trials | None]:
    """A point of the grid, and its held-out scores if anything calls for them."""
    points = grid(job.recipe)
    if points[1:] or job.verification or job.purpose == "sweep":
        return training.tune(for_group(job.recipe, len(group)), store, group)
    return points[0], None


def _reuses_models(job: Job, system: System) -> bool:
    """Independent models, with nothing to choose, serve every circle without another fit."""
    return system.independent and bool(job.conditions) and len(grid(job.recipe)) == 1


def _enrol_circle(job: Job, store: Store, circle: Sequence[int], whole: Trials | None) -> Trained:
    """Train as if the speakers outside `circle` did not exist."""
    choice = grid(job.recipe)[0]
    if reused := _reuses_models(job, _system(job, choice, store, circle)):
        validation = whole and whole.rows(np.isin(whole.speakers, circle)).among(np.array(circle))
    else:
        choice, validation = _choose(job, store, circle)
    system, trained = _system(job, choice, store, circle), Trained([choice])
    if job.verification and validation:
        trained.thresholds["verification"] = training.verification_threshold(system, validation)
    if job.open_set:
        (trained.thresholds["open_set"],) = training.open_set_thresholds(system, store, circle)
    if not reused:
        trained.arrays = training.fit(system, store, circle)
    return trained


def train(job: Job, store: Store, choice: dict[str, Any] | None = None) -> Trained:
    """With no `choice` given, cross-validation makes it."""
    training.prepare(job.recipe, store, job.speakers)
    choice, validation = _choose(job, store, job.speakers) if choice is None else (choice, None)
    system, trained = _system(job, choice, store, job.speakers), Trained([choice])
    if validation:
        trained.arrays |= trials_to("validation", training.normalised(system, validation))
        if job.verification:
            trained.thresholds["verification"] = training.verification_threshold(system, validation)
    if job.conditions:
        trained.arrays |= nest("model", training.fit(system, store, job.speakers, job.train_count))
    for number, circle in enumerate(each(lambda circle: _enrol_circle(job, store, circle, validation), job.circles)):
        trained.choices += circle.choices
        trained.thresholds |= {f"circle{number}/{kind}": value for kind, value in circle.thresholds.items()}
        trained.arrays |= nest(f"circle{number}", circle.arrays)
    return trained


def _raw(
    system: System,
    state: Arrays,
    store: Store,
    enrolled: Sequence[int],
    tested: Sequence[int],
    condition: str,
) -> Trials:
    counts = {speaker: store.take(speaker, condition).count for speaker in store.present(condition, tested)}
    return training.raw_trials(system, state, enrolled, counts, lambda source, s: store.segments(source, s, condition))


def score(job: Job, trained: Trained, store: Store) -> Scores:
    system, model = _system(job, trained.choices[0], store, job.speakers), unnest("model", trained.arrays)
    raw = {}
    for condition in job.conditions:
        if store.present(condition, job.speakers):
            training.prepare(job.recipe, store, job.speakers, condition)
            raw[condition] = _raw(system, model, store, job.speakers, job.speakers, condition)
    trials = {condition: training.normalised(system, each) for condition, each in raw.items()}
    for number, circle in enumerate(job.circles):
        own, state = _system(job, trained.choices[1 + number], store, circle), unnest(f"circle{number}", trained.arrays)
        for condition in filter(store.present, job.circle_conditions):
            if _reuses_models(job, own):
                within = raw[condition].among(np.array(circle))
            else:
                within = _raw(own, state, store, circle, job.speakers, condition)
            trials[f"circle{number}/{condition}"] = training.normalised(own, within)
    if "validation/scores" in trained.arrays and (job.purpose == "sweep" or (job.purpose, job.repeat) == ("main", 0)):
        trials["validation"] = trials_from("validation", trained.arrays)
    vectors = model["0/vectors"].tolist() if "0/vectors" in model else None
    return Scores.of(job, system.recipe, trained.choices[0], trained.thresholds, trials, vectors)


def train_all(jobs: Sequence[Job], store: Store, label: str) -> Iterator[tuple[Job, Trained]]:
    """Jobs that follow another's choice come after all the rest."""
    choices: dict[str | None, dict[str, Any]] = {}
    for batch in [job for job in jobs if not job.follows], [job for job in jobs if job.follows]:
        if batch:
            training.prepare(batch[0].recipe, store, batch[0].speakers)
        results = stream(lambda job: train(job, store, choices.get(job.follows)), batch, f"training {label}")
        for job, trained in zip(batch, results, strict=True):
            choices[job.name] = trained.choices[0]
            yield job, trained


def save_trained(path: Path, jobs: Sequence[Job], store: Store) -> None:
    def members() -> Iterator[tuple[str, np.ndarray]]:
        for job, trained in train_all(jobs, store, path.stem):
            yield from nest(job.name, trained.arrays).items()
            yield f"{job.name}.settings", np.array(json.dumps([trained.choices, trained.thresholds]))

    write_archive(path, "trained", {}, members())


def load_trained(archive: Archive, job: Job) -> Trained:
    choices, thresholds = json.loads(str(archive[f"{job.name}.settings"]))
    return Trained(choices, thresholds, archive.arrays(f"{job.name}/"))
