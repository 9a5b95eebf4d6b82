"""A finished run, read back from its score files and evidence. Needs no audio."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.evidence import CorpusFacts, read_evidence
from twinvoice.evaluation.job import BATCHES, Labels, agrees
from twinvoice.evaluation.scores import Scores, read_scores
from twinvoice.evaluation.timing import Times
from twinvoice.evaluation.transforms import TransformFacts
from twinvoice.metrics.detection import Trials
from twinvoice.metrics.intervals import Bootstrap, Estimate

T = TypeVar("T")
_NO_EVIDENCE = Path()  # the folder of scores that come from no report


class NotRunError(LookupError):
    """The run left out something that a table or a claim needs."""


class StoredRun:
    """Scores by job, and the figures that follow from them. `folder` holds the evidence, if there is any."""

    def __init__(self, corpus: CorpusFacts, jobs: Sequence[Scores], folder: Path = _NO_EVIDENCE) -> None:
        self.corpus, self.jobs, self.folder = corpus, list(jobs), folder
        self.bootstrap = Bootstrap(len(self.corpus.speakers))
        self.repeat, self.reading = 0, Labels()
        self._verified: dict[tuple[str, str], dict[str, Estimate]] = {}

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / "scores").is_dir():
            raise TwinvoiceError(f"{folder}: not a report, since it has no scores folder")
        jobs = [scores for batch in BATCHES for scores in read_scores(folder / "scores" / batch)]
        return cls(read_evidence(folder, "corpus", CorpusFacts), jobs, folder)

    def _evidence(self, name: str, kind: type[T]) -> T:
        if self.folder is _NO_EVIDENCE:
            raise NotRunError(name)
        return read_evidence(self.folder, name, kind)

    @property
    def repeats(self) -> list[int]:
        return sorted({job.repeat for job in self.jobs})

    def under_seed(self, repeat: int) -> Self:
        """The same run, in which `select` prefers the jobs that were repeated with this offset to the seed."""
        view = copy(self)
        view.repeat = repeat
        return view

    def under_reading(self, reading: Labels) -> Self:
        """The same run, in which `select` finds only the jobs that were set for this reading."""
        view = copy(self)
        view.reading = reading
        return view

    def select(self, purpose: str, system: str | None = None) -> list[Scores]:
        found = [job for job in self.jobs if job.purpose == purpose and system in (None, job.system)]
        found = [job for job in found if agrees(job.reading, self.reading)]
        chosen = {(job.system, str(job.variant)): job for job in found if not job.repeat}
        chosen |= {(job.system, str(job.variant)): job for job in found if job.repeat == self.repeat}
        return list(chosen.values())

    def find(self, purpose: str, system: str, **variant: object) -> Scores:
        """The first such job whose variant has these values."""
        for job in self.select(purpose, system):
            if variant.items() <= job.variant.items():
                return job
        raise NotRunError(system)

    def main(self, system: str) -> Scores:
        return self.find("main", system)

    def times(self, name: str) -> list[Times]:
        return self._evidence(f"timing_{name}", list[Times])

    def transform(self, name: str) -> TransformFacts:
        if name not in (measured := self._evidence("shift", dict[str, TransformFacts])):
            raise NotRunError(name)
        return measured[name]

    def identification(self, job: Scores, condition: str = "matched") -> Estimate:
        """A segment that was tried in several groups counts once, with its mean outcome."""
        trials, count = job.trials[condition], self.corpus.test_count
        if condition == "validation" or not np.isnan(trials.scores).any():
            return self.bootstrap.identification(trials)
        segments = trials.speakers * count + np.arange(len(trials.speakers)) % count
        distinct, which = np.unique(segments, return_inverse=True)
        return self.bootstrap.rate(np.bincount(which, trials.correct) / np.bincount(which), distinct // count)

    def error_rates(self, job: Scores) -> dict[str, Estimate]:
        """FAR and FRR on matched speech, which cost far less than the rest of `verification`."""
        trials, threshold = job.trials["matched"], job.thresholds["verification"]
        far = self.bootstrap.false_acceptance(trials, threshold)
        return {"far": far, "frr": self.bootstrap.false_rejection(trials, threshold)}

    def _errors(self, trials: Trials, threshold: float) -> dict[str, Estimate]:
        eer, min_dcf = self.bootstrap.detection(trials)
        far = self.bootstrap.false_acceptance(trials, threshold)
        return {"far": far, "frr": self.bootstrap.false_rejection(trials, threshold), "eer": eer, "min_dcf": min_dcf}

    def _against_strangers(self, job: Scores) -> dict[str, Estimate]:
        if not (groups := job.group_trials("matched", "verification")):
            return {}
        trials = Trials.stack(groups)
        among_enrolled = trials.known[:, None] & ~trials.targets
        return self._errors(trials.with_scores(np.where(among_enrolled, np.nan, trials.scores)), 0.0)

    def verification(self, job: Scores, condition: str = "matched") -> dict[str, Estimate]:
        """FAR, FRR, EER and minDCF. Under `strangers`, every impostor is a speaker whom no model saw."""
        if (key := (job.name, condition)) not in self._verified:
            if condition == "strangers":
                self._verified[key] = self._against_strangers(job)
            else:
                self._verified[key] = self._errors(job.trials[condition], job.thresholds["verification"])
        return self._verified[key]

    def open_set(self, job: Scores, condition: str) -> dict[str, Estimate]:
        """What `identify` would get wrong, pooled over the job's groups."""
        if not (groups := job.group_trials(condition, "open_set")):
            return {}
        trials = Trials.stack(groups)
        named, known = np.nanmax(trials.scores, axis=1) >= 0, trials.known
        if known.all() or not known.any():
            return {}
        return {
            "stranger_accepted": self.bootstrap.rate(named[~known], trials.speakers[~known]),
            "enrolled_missed": self.bootstrap.rate(~(named & trials.correct)[known], trials.speakers[known]),
            "named": self.bootstrap.rate((named & trials.correct)[known], trials.speakers[known]),
            "wrong_name": self.bootstrap.rate((named & ~trials.correct)[known], trials.speakers[known]),
        }
