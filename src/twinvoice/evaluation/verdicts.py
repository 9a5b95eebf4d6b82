"""From a claim's findings, in every reading and on every corpus, to one verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import mean

from twinvoice.evaluation.claims import FAILS, HOLDS, INCONCLUSIVE, Claim, Finding
from twinvoice.evaluation.job import Labels
from twinvoice.evaluation.stored_run import StoredRun

DEPENDS = "depends"
_SUPPORT = {HOLDS: 1, INCONCLUSIVE: 0, FAILS: -1}
_LEAST_AGREEING, _MOST_OPPOSED = 0.5, 0.1  # shares of the readings


@dataclass(frozen=True)
class Verdict:
    paper: int
    claim: Claim
    main: Mapping[str, Finding]  # in the main reading, by corpus; the first is the one that readings are counted on
    readings: Sequence[tuple[Labels, Finding]] = ()  # none if they were not run
    repeat: int = 0

    @property
    def finding(self) -> Finding:
        return next(iter(self.main.values()))

    def count(self, outcome: str) -> int:
        return sum(finding.outcome == outcome for _, finding in self.readings)

    def _share(self, outcome: str) -> float:
        return self.count(outcome) / len(self.readings)

    @property
    def corpora_disagree(self) -> bool:
        return {HOLDS, FAILS} <= {finding.outcome for finding in self.main.values()}

    @property
    def outcome(self) -> str:
        """With no readings to count, it is only the outcome in the main reading."""
        if not self.readings:
            return self.finding.outcome
        if self.corpora_disagree:
            return DEPENDS
        said = {finding.outcome for finding in self.main.values()}
        for side, opposite in (HOLDS, FAILS), (FAILS, HOLDS):
            if side in said:
                if self._share(opposite) > _MOST_OPPOSED:
                    return DEPENDS
                return side if self._share(side) >= _LEAST_AGREEING else INCONCLUSIVE
        return DEPENDS if min(self._share(HOLDS), self._share(FAILS)) > _MOST_OPPOSED else INCONCLUSIVE

    def support_by(self, key: str) -> dict[object, float]:
        """For each value of a choice: the share of its readings that hold, less the share that fail."""
        values = dict.fromkeys(labels[key] for labels, _ in self.readings)
        return {
            value: mean(_SUPPORT[finding.outcome] for labels, finding in self.readings if labels[key] == value)
            for value in values
        }

    @property
    def deciding_choice(self) -> str | None:
        """The choice whose values differ most in their support."""

        def spread(key: str) -> float:
            support = self.support_by(key).values()
            return max(support) - min(support)

        return max(self.readings[0][0] if self.readings else (), key=spread, default=None)


def in_each_reading(claim: Claim, run: StoredRun, readings: Sequence[Labels]) -> list[tuple[Labels, Finding]]:
    """The readings that the run can judge the claim in, crossed with the claim's own further choices."""
    if not claim.has_readings:
        finding = claim.judge(run)
        return [({}, finding)] if finding and readings else []
    further = [
        dict(zip(claim.further_choices, values, strict=True)) for values in product(*claim.further_choices.values())
    ]
    crossed: list[Labels] = [{**reading, **choices} for reading in readings for choices in further]
    return [(reading, finding) for reading in crossed if (finding := claim.judge(run.under_reading(reading)))]
