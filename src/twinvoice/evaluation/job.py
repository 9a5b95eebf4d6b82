"""A job: which system is trained on whom, and tested on what."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from twinvoice.systems.description import System

# Jobs are run, and their scores kept, in these batches. `others` takes whatever names no batch.
Batch = Literal["eq7", "comparison", "improved", "others", "crossed", "sweep"]
BATCHES: tuple[Batch, ...] = get_args(Batch)
Group = tuple[int, ...]  # speakers, by their place in the corpus
Labels = dict[str, str | bool | int | float | None]


@dataclass(frozen=True, kw_only=True)
class JobIdentity:
    """What tells one job, and its score file, from another."""

    system: str
    purpose: str = "main"
    variant: Labels = field(default_factory=dict)  # how it departs from the system's main job
    repeat: int = 0  # added to the seed
    facets: Labels = field(default_factory=dict)  # what the system is made of, for tables that are laid out by that

    @property
    def name(self) -> str:
        words = [self.system, self.purpose, *(f"{key}={value}" for key, value in self.variant.items())]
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
    decisions_only: bool = False  # store only who won each segment
    groups: tuple[Group, ...] = ()  # each is also enrolled by itself, with everyone else as strangers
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
