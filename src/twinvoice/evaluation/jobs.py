"""Carry out a job: train it on training audio, then score test audio with what was learned."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from twinvoice.evaluation.plan import CORE_CONDITIONS, Job
from twinvoice.evaluation.scores import Scores, trials_from, trials_to
from twinvoice.metrics.detection import Trials
from twinvoice.parallel import each, stream
from twinvoice.storage import Archive, Arrays, nest, unnest, write_archive
from twinvoice.systems import training
from twinvoice.systems.recipes import grid, vary
from twinvoice.systems.store import Store
from twinvoice.systems.system import System


@dataclass
class Trained:
    choice: dict[str, Any]
    thresholds: dict[str, float] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)  # under model/, validation/ and circle<n>/


def train(job: Job, store: Store, choice: dict[str, Any] | None = None) -> Trained:
    """With no `choice` given, cross-validation makes it."""
    points, speakers = grid(job.recipe), job.speakers
    if choice is None and (len(points) > 1 or job.verification or job.purpose == "sweep"):
        tuned = training.tune(job.recipe, store, speakers)
        system, trained = tuned.system, Trained(tuned.choice)
        trained.arrays |= trials_to("validation", training.normalised(system, tuned.validation))
        if job.verification:
            trained.thresholds["verification"] = training.verification_threshold(system, tuned.validation)
    else:
        trained = Trained(points[0] if choice is None else choice)
        system = System(vary(job.recipe, trained.choice), store.corpus.rate)
        training.prepare(job.recipe, store, speakers)
    trained.arrays |= nest("model", training.fit(system, store, speakers, count=job.train_count))

    def enrol(number: int) -> None:
        circle = job.circles[number]
        if job.verification:
            if system.independent:
                validation = tuned.validation.rows(np.isin(tuned.validation.speakers, circle)).among(
                    np.array(circle)
                )
            else:
                validation = training.cross_validate(system, store, circle)
            thresholds[number]["verification"] = training.verification_threshold(system, validation)
        if job.open_set:
            thresholds[number]["open_set"] = training.open_set_threshold(system, store, circle)
        if not system.independent:
            states[number] = training.fit(system, store, circle)

    thresholds: list[dict[str, float]] = [{} for _ in job.circles]
    states: list[Arrays] = [{} for _ in job.circles]
    each(enrol, range(len(job.circles)))
    for number in range(len(job.circles)):
        trained.thresholds |= {f"circle{number}/{kind}": value for kind, value in thresholds[number].items()}
        trained.arrays |= nest(f"circle{number}", states[number])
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
    return training.raw_trials(
        system, state, enrolled, counts, lambda source, s: store.segments(source, s, condition)
    )


def score(job: Job, trained: Trained, store: Store) -> Scores:
    system = System(vary(job.recipe, trained.choice), store.corpus.rate)
    model = unnest("model", trained.arrays)
    raw = {}
    for condition in job.conditions:
        if store.present(condition, job.speakers):
            training.prepare(job.recipe, store, job.speakers, condition)
            raw[condition] = _raw(system, model, store, job.speakers, job.speakers, condition)
    in_circles = CORE_CONDITIONS if job.system == "best" else CORE_CONDITIONS[:1]
    for number, circle in enumerate(job.circles):
        state = unnest(f"circle{number}", trained.arrays)
        for condition in filter(store.present, in_circles):
            raw[f"circle{number}/{condition}"] = (
                raw[condition].among(np.array(circle))
                if system.independent and condition in raw
                else _raw(system, state or model, store, circle, job.speakers, condition)
            )
    trials = {name: training.normalised(system, each) for name, each in raw.items()}
    if "validation/scores" in trained.arrays and (
        job.purpose == "sweep" or (job.purpose, job.repeat) == ("main", 0)
    ):
        trials["validation"] = trials_from("validation", trained.arrays)
    vectors = model["0/vectors"].tolist() if "0/vectors" in model else None
    return Scores.of(job, system.recipe, trained.choice, trained.thresholds, trials, vectors)


def train_all(jobs: Sequence[Job], store: Store, label: str) -> Iterator[tuple[Job, Trained]]:
    """Jobs that follow another's choice come after all the rest."""
    choices: dict[str | None, dict[str, Any]] = {}
    for batch in [job for job in jobs if not job.follows], [job for job in jobs if job.follows]:
        if batch:
            training.prepare(batch[0].recipe, store, batch[0].speakers)
        results = stream(lambda job: train(job, store, choices.get(job.follows)), batch, f"training {label}")
        for job, trained in zip(batch, results, strict=True):
            choices[job.name] = trained.choice
            yield job, trained


def save_trained(path: Path, jobs: Sequence[Job], store: Store) -> None:
    def members() -> Iterator[tuple[str, np.ndarray]]:
        for job, trained in train_all(jobs, store, path.stem):
            yield from nest(job.name, trained.arrays).items()
            yield f"{job.name}.settings", np.array(json.dumps([trained.choice, trained.thresholds]))

    write_archive(path, "trained", {}, members())


def load_trained(archive: Archive, job: Job) -> Trained:
    choice, thresholds = json.loads(str(archive[f"{job.name}.settings"]))
    return Trained(choice, thresholds, archive.arrays(f"{job.name}/"))
