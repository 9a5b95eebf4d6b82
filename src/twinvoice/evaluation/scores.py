"""Score files: everything that an accuracy figure is computed from."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.job import JobIdentity
from twinvoice.metrics.detection import Trials
from twinvoice.schema import build, checked
from twinvoice.storage import Archive, file_digest, nest, read_json, replacing, unnest, write_archive, write_json

INDEX = "index.json"
_GROUP_PREFIX = "circle{}/"  # as format 1 spells it


def compact(trials: Trials, decisions_only: bool = False) -> Trials:
    """Scores to 16 significant bits, or just a 1 for each winner; either compresses far better."""
    if decisions_only:
        winners, untried = trials.scores == np.nanmax(trials.scores, axis=1, keepdims=True), np.isnan(trials.scores)
        scores = np.where(untried, np.float32("nan"), winners) if untried.any() else winners.astype(np.uint8)
    else:
        bits = trials.scores.astype(np.float32).view(np.uint32)
        scores = ((bits + np.uint32(0x80)) & np.uint32(0xFFFFFF00)).view(np.float32)
    return Trials(scores, trials.speakers.astype(np.int32), trials.enrolled.astype(np.int32))


def _merge_impostors(trials: Trials, threshold: float, landmarks: np.ndarray) -> Trials:
    """Impostor scores with no landmark between them all become the lowest of them. Each segment's highest stays.

    The `landmarks` are genuine scores, measured from the threshold, which is one too.
    """
    scores = trials.scores.copy()
    merged = trials.impostors & (scores < np.nanmax(scores, axis=1, keepdims=True))
    edges = np.unique(np.append(landmarks, 0))
    stretch = np.searchsorted(edges, scores[merged] - np.float64(threshold), "right")
    lowest = np.full(len(edges) + 1, np.inf)
    np.minimum.at(lowest, stretch, scores[merged])
    scores[merged] = lowest[stretch]
    return trials.with_scores(scores)


def _ranks_only(parts: Sequence["GroupScores"]) -> tuple["GroupScores", ...]:
    """For parts whose trials are pooled, each measured from its own threshold."""
    thresholds = [part.thresholds.get("verification", 0.0) for part in parts]
    kept: list[dict[str, Trials]] = [{} for _ in parts]
    for condition in parts[0].trials if parts else ():
        pooled = [(part.trials[condition], threshold) for part, threshold in zip(parts, thresholds, strict=True)]
        landmarks = np.concatenate([trials.split()[0] - np.float64(threshold) for trials, threshold in pooled])
        for own, (trials, threshold) in zip(kept, pooled, strict=True):
            own[condition] = _merge_impostors(trials, threshold, landmarks)
    return tuple(GroupScores(part.thresholds, trials) for part, trials in zip(parts, kept, strict=True))


@dataclass(frozen=True)
class GroupScores:
    """Everyone's segments against one group of speakers, enrolled by itself."""

    thresholds: dict[str, float]
    trials: dict[str, Trials]


@dataclass(frozen=True, kw_only=True)
class Scores(JobIdentity):
    """One job's outcome. Its recipe stays plain data, so that reading it never imports what it names."""

    recipe: dict[str, object]
    choice: dict[str, object]
    vectors: list[int] | None  # support or relevance vectors, for each speaker
    largest_multiplier: float | None = None  # of a Twin SVM's duals; every C above it gives the same model
    merged: list[str] = field(default_factory=list)  # conditions, and `groups`, that `with_ranks_only` has changed
    thresholds: dict[str, float]
    trials: dict[str, Trials]  # by condition, and `validation` for held-out training speech
    groups: tuple[GroupScores, ...] = ()

    @property
    def conditions(self) -> list[str]:
        return [name for name in self.trials if name != "validation"]

    def group_trials(self, condition: str, threshold: str) -> list[Trials]:
        """The trials of each group, measured from its threshold of this name; none if there is none."""
        return [
            trials.with_scores(trials.scores - np.float64(group.thresholds[threshold]))
            for group in self.groups
            if (trials := group.trials.get(condition)) and threshold in group.thresholds
        ]

    def with_ranks_only(self, but: Collection[str] = ()) -> Self:
        """A copy that gives the very same figures from a far smaller file, with the conditions in `but` left whole."""
        changed = {
            name: each for name, each in self.trials.items() if name not in but and each.scores.dtype.kind == "f"
        }
        (own,) = _ranks_only([GroupScores(self.thresholds, changed)])
        merged = [*changed, "groups"] if self.groups else list(changed)
        return replace(self, trials=self.trials | own.trials, groups=_ranks_only(self.groups), merged=merged)

    def save(self, path: Path) -> None:
        thresholds, trials = dict(self.thresholds), dict(self.trials)
        for number, group in enumerate(self.groups):
            prefix = _GROUP_PREFIX.format(number)
            thresholds |= {prefix + name: value for name, value in group.thresholds.items()}
            trials |= {prefix + name: value for name, value in group.trials.items()}
        header = {key.name: getattr(self, key.name) for key in fields(self) if key.name != "groups"}
        header |= {"name": self.name, "thresholds": thresholds, "trials": list(trials)}
        arrays = (item for name, each in trials.items() for item in nest(name, vars(each)).items())
        write_archive(path, "scores", header, arrays, compress=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        with Archive(path, "scores") as archive, archive.guarded():
            header, arrays = {key: value for key, value in archive.header.items() if key != "name"}, archive.arrays()
            trials = {name: Trials(**unnest(name, arrays)) for name in checked(list[str], header["trials"], "trials")}
            if any(each.scores.shape != (len(each.speakers), len(each.enrolled)) for each in trials.values()):
                raise ValueError("its scores are not segments by speakers")
            flat = build(cls, header | {"trials": trials}, "")
        thresholds, groups = dict(flat.thresholds), list[GroupScores]()
        while True:
            prefix = _GROUP_PREFIX.format(len(groups))
            group = GroupScores(
                {
                    name.removeprefix(prefix): thresholds.pop(name)
                    for name in list(thresholds)
                    if name.startswith(prefix)
                },
                {name.removeprefix(prefix): trials.pop(name) for name in list(trials) if name.startswith(prefix)},
            )
            if not group.trials:
                return replace(flat, thresholds=thresholds, trials=trials, groups=tuple(groups))
            groups.append(group)


def write_scores(folder: Path, results: Iterable[Scores]) -> None:
    """A folder of score files, with an index of their checksums."""
    with replacing(folder) as scratch:
        index = {}
        for scores in results:
            scores.save(scratch / f"{scores.name}.npz")
            index[f"{scores.name}.npz"] = file_digest(scratch / f"{scores.name}.npz")
        write_json(scratch / INDEX, index)


def read_index(folder: Path) -> dict[str, str]:
    index = read_json(folder / INDEX)
    if not isinstance(index, dict) or any(Path(name).name != name for name in index):
        raise TwinvoiceError(f"{folder / INDEX}: not an index of score files")
    return index


def read_scores(folder: Path) -> list[Scores]:
    return [Scores.load(folder / name) for name in read_index(folder)]


def altered_files(folder: Path) -> list[Path]:
    return [folder / name for name, listed in read_index(folder).items() if file_digest(folder / name) != listed]
