"""A claim is a set of paired comparisons, and a rule that judges them in one reading on one corpus."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import exp
from typing import Literal

from twinvoice.evaluation.stored_run import NotRunError, StoredRun
from twinvoice.metrics.intervals import Estimate

HOLDS, INCONCLUSIVE, FAILS = "holds", "inconclusive", "fails"


@dataclass(frozen=True)
class Wording:
    """What was measured, as a sentence with gaps: "{A} identifies {a} and {B} {b}".

    A and B are the `systems`, a and b the `figures`, and a measure's code, such as {far}, is its name.
    The effect is a minus b, or for a ratio a over b.
    """

    sentence: str
    systems: Sequence[str] = ()
    figures: Sequence[float] = ()  # shares, unless the claim is about a ratio; with none, {a} is the effect itself
    published: Sequence[float] = ()  # the paper's own percentages for the same two systems


@dataclass(frozen=True)
class Effect:
    comparison: str
    estimate: Estimate
    paper: float | None = None  # what the paper itself found, on the scale of the estimate
    wording: Wording | None = None


@dataclass(frozen=True)
class Finding:
    """A claim's outcome in one reading on one corpus, with the effect that is least favourable to the claim."""

    outcome: str
    effect: Effect

    @property
    def admits_paper(self) -> bool | None:
        """Whether the paper's own effect, if it gives one, lies inside the interval."""
        low, high = self.effect.estimate.interval
        return None if self.effect.paper is None else low <= self.effect.paper <= high


@dataclass(frozen=True, kw_only=True)
class Claim:
    """Holds if the interval of every effect is on the right side of `margin`, and fails if that of any is not."""

    name: str
    text: str
    topic: str = ""  # what a conclusion calls it, such as "its speed"; by default its text
    tables: Sequence[str] = ()  # the names of the tables and the figure that show it
    figure: str = ""
    section: str = ""
    source: Literal["stated", "implied", "ours"] = "stated"  # only the first two count for or against the paper
    question: Literal["figure", "ranking", "property"] = "ranking"  # `figure` asks if its own number is reached
    effects: Callable[[StoredRun], Sequence[Effect]]
    margin: float = 0.0
    needs: Literal["above", "below"] = "above"
    unit: Literal["points", "percent", "ratio", "dB"] = "points"  # for a ratio, effects and margin are logarithms
    timed: bool = False  # depends on the implementation and the machine
    has_readings: bool = True  # false where none of the paper's open choices bears on it
    further_choices: Mapping[str, Sequence[int]] = field(default_factory=dict)  # its own, crossed with the readings

    def in_unit(self, value: float) -> float:
        """An effect or a margin, in the claim's unit."""
        return {"ratio": exp, "dB": float}.get(self.unit, lambda share: 100 * share)(value)

    def shown(self, value: float) -> float:
        """The same, as a CSV file holds it."""
        return round(self.in_unit(value), 4) + 0.0

    def _lead(self, value: float) -> float:
        """How far a value is on the right side of the margin."""
        return round(value - self.margin if self.needs == "above" else self.margin - value, 12)

    def _outcome(self, effect: Effect) -> str:
        leads = [self._lead(end) for end in effect.estimate.interval]
        if max(leads) < 0:
            return FAILS
        return HOLDS if min(leads) > 0 else INCONCLUSIVE

    def judge(self, run: StoredRun) -> Finding | None:
        """None if the run lacks what the claim needs."""
        try:
            findings = [Finding(self._outcome(effect), effect) for effect in self.effects(run)]
        except NotRunError:
            return None

        def favour(finding: Finding) -> tuple[int, float]:
            return (FAILS, INCONCLUSIVE, HOLDS).index(finding.outcome), self._lead(finding.effect.estimate.value)

        return min(findings, key=favour, default=None)
