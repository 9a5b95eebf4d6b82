"""A finished run, read back from its score files and evidence. Needs no audio."""

from copy import copy
from pathlib import Path
from typing import Self

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.evidence import CorpusFacts, read_evidence
from twinvoice.evaluation.job import BATCHES
from twinvoice.evaluation.scores import Scores, read_scores
from twinvoice.evaluation.timing import Times
from twinvoice.metrics.detection import Trials
from twinvoice.metrics.intervals import Bootstrap, Estimate


class NotRunError(LookupError):
    """The run left out something that a table or a claim needs."""


class StoredRun:
    def __init__(self, folder: Path) -> None:
        if not (folder / "scores").is_dir():
            raise TwinvoiceError(f"{folder}: not a report, since it has no scores folder")
        self.folder, self.corpus = folder, read_evidence(folder, "corpus", CorpusFacts)
        self.jobs = [scores for batch in BATCHES for scores in read_scores(folder / "scores" / batch)]
        self.bootstrap = Bootstrap(len(self.corpus.speakers))
        self.repeat = 0
        self._verified: dict[tuple[str, str], dict[str, Estimate]] = {}

    @property
    def repeats(self) -> list[int]:
        return sorted({job.repeat for job in self.jobs})

    def under_seed(self, repeat: int) -> Self:
        """The same run, in which `select` prefers the jobs that were repeated with this offset to the seed."""
        view = copy(self)
        view.repeat = repeat
        return view

    def select(self, purpose: str, system: str | None = None) -> list[Scores]:
        found = [job for job in self.jobs if job.purpose == purpose and system in (None, job.system)]
        chosen = {(job.system, str(job.variant)): job for job in found if not job.repeat}
        chosen |= {(job.system, str(job.variant)): job for job in found if job.repeat == self.repeat}
        return list(chosen.values())

    def first(self, purpose: str, system: str) -> Scores:
        if not (found := self.select(purpose, system)):
            raise NotRunError(system)
        return found[0]

    def main(self, system: str) -> Scores:
        return self.first("main", system)

    def times(self, name: str) -> list[Times]:
        return read_evidence(self.folder, f"timing_{name}", list[Times])

    def shift_variation(self) -> dict[str, list[float]]:
        return read_evidence(self.folder, "shift", dict[str, list[float]])

    def identification(self, job: Scores, condition: str = "matched") -> Estimate:
        return self.bootstrap.identification(job.trials[condition])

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
        }
