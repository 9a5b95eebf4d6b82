"""A job: which system is trained on whom, and tested on what."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from twinvoice.systems.description import System

# Jobs are run, and their scores kept, in these batches. `others` takes whatever names no batch.
Batch = Literal["eq7", "comparison", "improved", "others", "crossed", "sweep", "readings"]
BATCHES: tuple[Batch, ...] = get_args(Batch)
# What a job stores: its scores, no more of them than any figure depends on, or only who won each segment.
Detail = Literal["scores", "ranks", "decisions"]
Group = tuple[int, ...]  # speakers, by their place in the corpus
Labels = dict[str, str | bool | int | float | None]


@dataclass(frozen=True, kw_only=True)
class JobIdentity:
    """What tells one job, and its score file, from another."""

    system: str
    purpose: str = "main"
    variant: Labels = field(default_factory=dict)  # how it departs from the system's main job
    repeat: int = 0  # added to the seed
    reading: Labels = field(default_factory=dict)  # the open choices that were set for it; none in the main reading
    facets: Labels = field(default_factory=dict)  # what the system is made of, for tables that are laid out by that

    @property
    def name(self) -> str:
        words = [self.system, self.purpose, *(f"{key}={value}" for key, value in self.variant.items())]
        if self.reading:
            words += ["reading", *(f"{key}={value}" for key, value in self.reading.items())]
        if self.repeat:
            words.append(f"repeat={self.repeat}")
        return ".".join(words)


@dataclass(frozen=True, kw_only=True)
class Job(JobIdentity):
    description: System
    speakers: Group
    batch: Batch = "others"
    conditions: tuple[str, ...] = ("matched",)
    train_count: int | None = None  # by default, all training segments
    follows: str | None = None  # the job whose cross-validated choice it takes, in place of its own
    verification: bool = False  # fix a threshold
    keeps_validation: bool = False  # store the scores of held-out training speech too
    detail: Detail = "scores"
    groups: tuple[Group, ...] = ()  # each is also enrolled by itself, with everyone else as strangers
    strangers: bool = (
        True  # if not, a group is tried on its own members, and all groups' trials are stacked as the job's
    )
    group_conditions: tuple[str, ...] = ("matched",)
    open_set: bool = False  # also fix, in each group, the threshold that `enroll` would


def balanced(sexes: Sequence[str], count: int) -> Group:
    """The first `count` speakers, taking the sexes in turn."""
    order = sorted(range(len(sexes)), key=lambda speaker: (sexes[:speaker].count(sexes[speaker]), sexes[speaker]))
    return tuple(sorted(order[:count]))


def deal(sexes: Sequence[str], count: int) -> tuple[Group, ...]:
    """The speakers dealt into `count` groups, each with its share of both sexes."""
    order = sorted(range(len(sexes)), key=lambda speaker: sexes[speaker])
    return tuple(tuple(sorted(order[first::count])) for first in range(min(count, len(order))))


def draw_groups(sexes: Sequence[str], size: int, draws: int) -> tuple[Group, ...]:
    """Random groups of `size` speakers, each with its share of both sexes. Every draw puts everyone in a group."""
    total, groups = len(sexes), []
    for keys in np.random.PCG64(size).random_raw((draws, total)):  # a stream that NumPy keeps the same in every version
        shuffled = np.argsort(keys).tolist()
        by_sex = [[speaker for speaker in shuffled if sexes[speaker] == sex] for sex in sorted(set(sexes))]
        spread = sorted(((place + 0.5) / len(some), speaker) for some in by_sex for place, speaker in enumerate(some))
        order = [speaker for _, speaker in spread] * 2
        groups += [tuple(sorted(order[start : start + size])) for start in range(0, total, size)]
    return tuple(groups)


def agrees(labels: Labels, reading: Labels) -> bool:
    """Whether a job with these choices serves in a reading. Those of the main reading serve in no other."""
    return bool(labels) == bool(reading) and all(reading.get(key, value) == value for key, value in labels.items())
