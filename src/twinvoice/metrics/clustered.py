"""95% intervals for rates whose errors cluster by speaker, and for paired differences of such rates.

A rate's interval is Korn and Graubard's (Survey Methodology 24, 1998): Clopper and Pearson's, for the
number of independent trials that would vary as much as these do. A few errors cannot show how errors
cluster, so that number is found as if some more clumps of errors, of a usual size, had been seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

USUAL_CORRELATION = 0.3  # between two trials of one speaker
UNSEEN_CLUMPS = 1.0  # the weight of that assumption against the errors that were seen


def usual_clump(trials: int, clusters: int) -> float:
    """The share of all trials that usually fail together: Kish's design effect, over their number."""
    design_effect = 1 + (trials / clusters - 1) * USUAL_CORRELATION
    return design_effect / trials


def student_quantile(count: int) -> float:
    """How many standard errors a 95% interval reaches either side of the mean of `count` values."""
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 0.975))


@dataclass(frozen=True)
class ClusteredRate:
    """A figure between 0 and 1, with its bootstrap replicates (NaN where none of its speakers was drawn)."""

    value: float
    replicates: np.ndarray
    speakers: int
    clump: float  # how far one more clump of errors would move the figure

    @cached_property
    def deviations(self) -> np.ndarray:
        """The replicates about their mean, scaled so that their squares add up to the figure's variance."""
        drawn = ~np.isnan(self.replicates)
        centred = np.where(drawn, self.replicates - self.replicates[drawn].mean(), 0.0)
        bessel = self.speakers / max(self.speakers - 1, 1)
        return centred * sqrt(bessel / drawn.sum())

    @property
    def variance(self) -> float:
        """With the unseen clumps, and so never zero."""
        return float(self.deviations @ self.deviations) + UNSEEN_CLUMPS * self.clump**2

    @property
    def reach(self) -> tuple[float, float]:
        """How far the interval reaches below the value, and above it."""
        from scipy.special import betaincinv, ndtri

        if self.speakers < 2:
            return self.value, 1 - self.value
        trials = (self.value * (1 - self.value) + UNSEEN_CLUMPS * self.clump) / self.variance
        trials *= (ndtri(0.975) / student_quantile(self.speakers)) ** 2  # the variance is itself an estimate
        hits, misses = trials * self.value, trials * (1 - self.value)
        low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0.0
        high = betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1.0
        return self.value - float(low), float(high) - self.value


def _pooled(terms: Sequence[tuple[float, ClusteredRate]]) -> tuple[float, ClusteredRate]:
    """A sum of rates with positive weights, as its total weight and its mean, which is itself a rate."""
    if len(terms) == 1:
        return terms[0]
    weights, rates = zip(*terms, strict=True)
    mean = ClusteredRate(
        value=float(np.average([rate.value for rate in rates], weights=weights)),
        replicates=np.average([rate.replicates for rate in rates], axis=0, weights=weights),
        speakers=min(rate.speakers for rate in rates),
        clump=float(np.average([rate.clump for rate in rates], weights=weights)),
    )
    return sum(weights), mean


def reach_of_sum(terms: Sequence[tuple[float, ClusteredRate]]) -> tuple[float, float]:
    """How far the interval of a weighted sum of rates reaches below its value, and above it.

    Any such sum is one pooled rate less another. Their intervals are combined as in Newcombe's method
    for paired proportions (Statistics in Medicine 17, 1998). Each rate's unseen clumps are its own, so
    the correlation is below 1 and the interval has width even if no segment tells the two apart.
    """
    added = [(weight, rate) for weight, rate in terms if weight > 0]
    taken = [(-weight, rate) for weight, rate in terms if weight < 0]
    first_down = first_up = second_down = second_up = correlation = 0.0
    if added:
        weight, first = _pooled(added)
        first_down, first_up = (weight * side for side in first.reach)
    if taken:
        weight, second = _pooled(taken)
        second_down, second_up = (weight * side for side in second.reach)
    if added and taken:
        correlation = float(first.deviations @ second.deviations) / sqrt(first.variance * second.variance)

    def combined(one: float, other: float) -> float:
        return sqrt(one**2 + other**2 - 2 * correlation * one * other)

    return combined(first_down, second_up), combined(first_up, second_down)
