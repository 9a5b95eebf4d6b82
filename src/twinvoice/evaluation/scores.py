"""Score files: everything that an accuracy figure is computed from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.plan import Job
from twinvoice.metrics.detection import Trials
from twinvoice.storage import (
    Archive,
    Arrays,
    file_digest,
    nest,
    read_json,
    replacing,
    unnest,
    write_archive,
    write_json,
)

INDEX = "index.json"


def trials_to(name: str, trials: Trials) -> Arrays:
    return nest(name, vars(trials))


def trials_from(name: str, arrays: Arrays) -> Trials:
    return Trials(**unnest(name, arrays))


def _compact(trials: Trials, decisions_only: bool) -> Trials:
    """Scores to 16 significant bits, or just a 1 for each winner; either compresses far better."""
    if decisions_only:
        scores = (trials.scores == trials.scores.max(axis=1, keepdims=True)).astype(np.uint8)
    else:
        bits = trials.scores.astype(np.float32).view(np.uint32)
        scores = ((bits + np.uint32(0x80)) & np.uint32(0xFFFFFF00)).view(np.float32)
    return Trials(scores, trials.speakers.astype(np.int32), trials.enrolled.astype(np.int32))


@dataclass(frozen=True)
class Scores:
    """One job's trials, by condition. Those with strangers are under `circle<n>/<condition>`."""

    name: str
    system: str
    purpose: str
    variant: dict[str, Any]
    repeat: int
    recipe: dict[str, Any]
    choice: dict[str, Any]
    thresholds: dict[str, float]
    vectors: list[int] | None  # support or relevance vectors, for each speaker
    trials: dict[str, Trials]

    @classmethod
    def of(
        cls,
        job: Job,
        recipe: dict[str, Any],
        choice: dict[str, Any],
        thresholds: dict[str, float],
        trials: dict[str, Trials],
        vectors: list[int] | None,
    ) -> "Scores":
        compact = {name: _compact(each, job.decisions_only) for name, each in trials.items()}
        return cls(
            job.name,
            job.system,
            job.purpose,
            job.variant,
            job.repeat,
            recipe,
            choice,
            thresholds,
            vectors,
            compact,
        )

    def save(self, path: Path) -> None:
        arrays = (item for name, trials in self.trials.items() for item in trials_to(name, trials).items())
        write_archive(path, "scores", vars(self) | {"trials": list(self.trials)}, arrays, compress=True)

    @classmethod
    def load(cls, path: Path) -> "Scores":
        archive = Archive(path, "scores")
        with archive.guarded():
            header = {key: value for key, value in archive.header.items() if key not in ("format", "version")}
            arrays = archive.arrays()
            header["trials"] = {name: trials_from(name, arrays) for name in header["trials"]}
            return cls(**header)

    def circles(self, condition: str, kind: str) -> list[Trials]:
        """The trials of each circle, measured from its threshold of this `kind`; none if there is none."""
        found: list[Trials] = []
        while (threshold := self.thresholds.get(f"circle{len(found)}/{kind}")) is not None:
            if (trials := self.trials.get(f"circle{len(found)}/{condition}")) is None:
                break
            found.append(trials.with_scores(trials.scores - np.float64(threshold)))
        return found


def write_scores(folder: Path, results: Iterable[Scores]) -> None:
    """A folder of score files, with an index of their checksums."""
    with replacing(folder) as scratch:
        index = {}
        for scores in results:
            scores.save(scratch / f"{scores.name}.npz")
            index[f"{scores.name}.npz"] = file_digest(scratch / f"{scores.name}.npz")
        write_json(scratch / INDEX, index)


def read_scores(folder: Path) -> list[Scores]:
    index = read_json(folder / INDEX)
    if not isinstance(index, dict):
        raise TwinvoiceError(f"{folder / INDEX}: not an index of score files")
    return [Scores.load(folder / name) for name in index]


def altered_files(folder: Path) -> list[Path]:
    return [folder / name for name, listed in read_json(folder / INDEX).items() if file_digest(folder / name) != listed]
