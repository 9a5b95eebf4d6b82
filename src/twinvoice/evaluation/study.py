"""A finished run, read back from its score files and evidence. Needs no audio."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from twinvoice.evaluation.plan import GROUPS, balanced
from twinvoice.evaluation.scores import Scores, read_scores
from twinvoice.metrics.detection import Trials
from twinvoice.metrics.intervals import Bootstrap, Estimate
from twinvoice.storage import read_json

TIMING_GROUPS = ("paper1", "paper2")


class Study:
    def __init__(self, folder: Path) -> None:
        self.corpus: dict[str, Any] = read_json(folder / "evidence" / "corpus.json")
        self.shift: dict[str, list[float]] = read_json(folder / "evidence" / "shift.json")
        self.timings = {name: read_json(folder / "evidence" / f"timing_{name}.json") for name in TIMING_GROUPS}
        self.jobs = [scores for group in GROUPS for scores in read_scores(folder / "scores" / group)]
        self.sexes: list[str] = self.corpus["sexes"]
        self.bootstrap = Bootstrap(len(self.sexes))
        self.repeats = sorted({job.repeat for job in self.jobs})
        self._by_name = {job.name: job for job in self.jobs}
        self._measures: Callable[[str, str], dict[str, Estimate]] = cache(self._measure)

    def select(self, purpose: str, system: str | None = None, repeat: int = 0) -> list[Scores]:
        """Jobs of one purpose. Those that were not repeated stand for every repeat."""
        first = [j for j in self.jobs if j.purpose == purpose and system in (None, j.system) and not j.repeat]
        return [self._by_name.get(f"{job.name}.repeat={repeat}", job) for job in first]

    def main(self, system: str, repeat: int = 0) -> Scores:
        return self.select("main", system, repeat)[0]

    def identification(self, job: Scores, condition: str = "matched") -> Estimate:
        return self.bootstrap.identification(job.trials[condition])

    def _verification(self, trials: Trials, threshold: float) -> dict[str, Estimate]:
        eer, min_dcf = self.bootstrap.detection(trials)
        far, frr = (
            self.bootstrap.false_acceptance(trials, threshold),
            self.bootstrap.false_rejection(trials, threshold),
        )
        return {"far": far, "frr": frr, "eer": eer, "min_dcf": min_dcf}

    def _measure(self, name: str, condition: str) -> dict[str, Estimate]:
        job = self._by_name[name]
        if condition != "strangers":
            return self._verification(job.trials[condition], job.thresholds["verification"])
        if not (circles := job.circles("matched", "verification")):
            return {}
        trials = Trials.stack(circles)
        among_enrolled = trials.known[:, None] & ~trials.targets
        return self._verification(trials.with_scores(np.where(among_enrolled, np.nan, trials.scores)), 0.0)

    def verification(self, job: Scores, condition: str = "matched") -> dict[str, Estimate]:
        """FAR, FRR, EER and minDCF. Under `strangers`, every impostor is a speaker whom no model saw."""
        return self._measures(job.name, condition)

    def open_set(self, job: Scores, condition: str) -> dict[str, Estimate]:
        """What `identify` would get wrong, pooled over the job's circles."""
        if not (circles := job.circles(condition, "open_set")):
            return {}
        trials = Trials.stack(circles)
        named, known = np.nanmax(trials.scores, axis=1) >= 0, trials.known
        if known.all() or not known.any():
            return {}
        return {
            "stranger_accepted": self.bootstrap.rate(named[~known], trials.speakers[~known]),
            "enrolled_missed": self.bootstrap.rate(~(named & trials.correct)[known], trials.speakers[known]),
        }

    def by_test_size(self, job: Scores) -> dict[int, Estimate]:
        """Cong et al., Fig. 5: identification on ever more of each speaker's segments, half from each sex."""
        trials = job.trials["matched"]
        pairs = min(self.sexes.count("F"), self.sexes.count("M"))
        labelled = [speaker for speaker, sex in enumerate(self.sexes) if sex]
        chosen = [labelled[i] for i in balanced([self.sexes[s] for s in labelled], 2 * pairs)]
        trials = trials.rows(np.isin(trials.speakers, chosen if pairs else trials.enrolled))
        position = np.arange(len(trials.speakers)) - np.searchsorted(trials.speakers, trials.speakers)
        sizes = sorted({max(1, round((position.max() + 1) * fifths / 5)) for fifths in range(1, 6)})
        parts = (trials.rows(position < size) for size in sizes)
        return {len(part.speakers): self.bootstrap.identification(part) for part in parts}

    def seconds(self, group: str, system: str, step: str = "total") -> np.ndarray:
        """The time of each repeat."""
        steps = self.timings[group]["seconds"][system]
        return np.sum(list(steps.values()), axis=0) if step == "total" else np.array(steps[step])
