"""A claim is a set of paired comparisons, with a rule that is fixed in advance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from twinvoice.evaluation.stored_run import NotRunError, StoredRun
from twinvoice.metrics.intervals import Estimate

HOLDS, INCONCLUSIVE, FAILS = "holds", "inconclusive", "fails"
Effects = Mapping[str, Estimate]  # by what each one compares


@dataclass(frozen=True)
class Finding:
    """A claim's verdict on one run, and the comparison that is least favourable to it."""

    verdict: str
    comparison: str
    effect: Estimate


@dataclass(frozen=True)
class Claim:
    """Holds if the interval of every effect is above `margin`, and fails if that of any is below."""

    name: str
    text: str
    effects: Callable[[StoredRun], Effects]
    margin: float = 0.0
    unit: Literal["points", "ratio"] = "points"  # for a ratio, effects and margin are logarithms
    timed: bool = False  # depends on the implementation and the machine
    ties_hold: bool = False

    def _verdict(self, effect: Estimate) -> str:
        low, high = (round(end - self.margin, 12) for end in effect.interval)
        if high < 0:
            return FAILS
        return HOLDS if low > 0 or (self.ties_hold and low == 0) else INCONCLUSIVE

    def judge(self, run: StoredRun) -> Finding | None:
        """None if the run lacks what the claim needs."""
        try:
            findings = [Finding(self._verdict(effect), name, effect) for name, effect in self.effects(run).items()]
        except NotRunError:
            return None
        order = (FAILS, INCONCLUSIVE, HOLDS)
        return min(findings, key=lambda each: (order.index(each.verdict), each.effect.value), default=None)
