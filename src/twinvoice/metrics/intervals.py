"""Figures with 95% intervals, from a bootstrap over speakers.

A replicate gives each speaker a weight, the number of times it was drawn. A segment carries its
speaker's weight, and an impostor trial the product of the weights on both of its sides. All figures
of a corpus share the same replicates, so the difference of two is a paired comparison.

The replicates say how much figures vary, and how they vary together. Their percentiles cover too
seldom when errors are few, so rates and their differences take their intervals from `clustered`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from twinvoice.metrics.clustered import ClusteredRate, reach_of_sum, student_quantile, usual_clump
from twinvoice.metrics.detection import Trials, hull_eer, least_cost, operating_points

REPLICATES = 1000
_THRESHOLDS = 128  # in a replicate's curve, densest at low FRR; the figure itself uses every threshold
_LEAST_MEAN = 1e-12  # under the logarithm of a mean


@dataclass(frozen=True)
class Estimate:
    """A figure from `n` trials. With only its first three fields, the interval is the replicates' percentiles."""

    value: float
    replicates: np.ndarray
    n: int
    bound: tuple[float, float] | None = None  # the interval, where a formula gives it
    events: int | None = None  # for a rate of whole trials, how many of the n counted
    rate: ClusteredRate | None = field(default=None, repr=False)  # for a figure between 0 and 1
    terms: tuple[tuple[float, "Estimate"], ...] = field(default=(), repr=False)  # for a difference or a mean

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        """A figure with no sampling error, and so no trials."""
        return cls(value, np.array([value], float), 0, (value, value))

    @property
    def _parts(self) -> tuple[tuple[float, "Estimate"], ...]:
        """The measured figures that this one is a weighted sum of."""
        return self.terms or ((1.0, self),)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Parts of one kind are paired. The reaches of different kinds add up, which is safe however they relate."""
        if self.bound:
            return self.bound
        rates, plain, reaches = [], [], []
        for weight, part in self._parts:
            if part.rate:
                rates.append((weight, part.rate))
            elif part.bound:
                low, high = sorted(weight * (end - part.value) for end in part.bound)
                reaches.append((-low, high))
            else:
                plain.append(weight * (part.replicates - part.value))
        if rates:
            reaches.append(reach_of_sum(rates))
        if plain:
            low, high = np.nanpercentile(np.sum(plain, axis=0), [2.5, 97.5])
            reaches.append((max(-low, 0.0), max(high, 0.0)))
        down, up = np.sum(reaches, axis=0)
        return float(self.value - down), float(self.value + up)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return _weighted_sum(self.value - other.value, [(1.0, self), (-1.0, other)])


def _weighted_sum(value: float, terms: Sequence[tuple[float, Estimate]]) -> Estimate:
    replicates = np.asarray(sum(weight * each.replicates for weight, each in terms))
    n = min((each.n for _, each in terms if each.n), default=0)
    parts = tuple((weight * inner, part) for weight, each in terms for inner, part in each._parts)
    return Estimate(value, replicates, n, terms=parts)


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    value = float(np.mean([each.value for each in estimates]))
    return _weighted_sum(value, [(1 / len(estimates), each) for each in estimates])


def _student(value: float, replicates: np.ndarray, count: int, standard_error: float) -> Estimate:
    reach = student_quantile(count) * standard_error
    return Estimate(value, replicates, count, (value - reach, value + reach))


def _distinct(speakers: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(speakers)))


def _by_pair(trials: Trials, counted: np.ndarray) -> np.ndarray:
    """Those who speak, in order, by those enrolled: how many of the trials between the two are `counted`."""
    order = np.argsort(trials.speakers)
    starts = np.unique(trials.speakers[order], return_index=True)[1]
    return np.add.reduceat(counted[order], starts, axis=0, dtype=np.int32)


def _impostor_clump(tried: np.ndarray) -> float:
    """From the impostor trials of each pair of speakers, by which false acceptances cluster."""
    return usual_clump(int(tried.sum()), int(np.count_nonzero(tried)))


def _ratio(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return counts / np.where(totals > 0, totals, np.nan)


class Bootstrap:
    def __init__(self, speakers: int) -> None:
        # Drawn from the raw bit stream, which NumPy keeps the same in every version.
        draws = np.random.PCG64(0).random_raw((REPLICATES, speakers)) % np.uint64(speakers)
        self.weights = np.array([np.bincount(row, minlength=speakers) for row in draws.astype(int)], float)
        self._by_speaker = np.ascontiguousarray(self.weights.T, np.float32)  # small whole numbers, so sums stay exact
        self.count = speakers

    def average(self, values: np.ndarray, speakers: np.ndarray) -> Estimate:
        """The mean of one value for each segment, with a percentile interval. For shares, use `rate`."""
        sums, totals = (np.bincount(speakers, each, self.count) for each in (values, None))
        return Estimate(float(np.mean(values)), _ratio(self.weights @ sums, self.weights @ totals), len(values))

    def rate(self, events: np.ndarray, speakers: np.ndarray) -> Estimate:
        """The share of segments for which `events` is true, or the mean of a share from 0 to 1 for each."""
        mean, present = self.average(events.astype(float), speakers), _distinct(speakers)
        rate = ClusteredRate(mean.value, mean.replicates, present, usual_clump(mean.n, present))
        counted = None if events.dtype.kind == "f" else int(events.sum())
        return Estimate(mean.value, mean.replicates, mean.n, events=counted, rate=rate)

    def log_ratio_of_means(self, larger: ArrayLike, smaller: ArrayLike) -> Estimate:
        """From one positive value for each speaker on either side, paired, with Student's interval."""
        values = np.array([larger, smaller], float)
        count = values.shape[1]
        means = [self.average(side, np.arange(count)) for side in values]
        top, bottom = (np.log(np.maximum(np.append(mean.value, mean.replicates), _LEAST_MEAN)) for mean in means)
        value, replicates = float(top[0] - bottom[0]), top[1:] - bottom[1:]
        return _student(value, replicates, count, float(np.nanstd(replicates)) * sqrt(count / (count - 1)))

    def identification(self, trials: Trials) -> Estimate:
        return self.rate(trials.correct, trials.speakers)

    def _impostor_counts(self, trials: Trials, levels: np.ndarray, steps: int) -> np.ndarray:
        """Replicates by steps: the weight of the impostor trials at each of their `levels`."""
        claimed, columns = self._by_speaker[trials.enrolled], len(trials.enrolled)
        cells = np.where(trials.impostors, levels * columns + np.arange(columns), steps * columns)
        totals = np.zeros((steps, REPLICATES))
        for speaker in np.unique(trials.speakers):
            counts = np.bincount(cells[trials.speakers == speaker].ravel(), minlength=steps * columns + 1)
            table = counts[:-1].reshape(steps, columns)
            used = np.flatnonzero(table.any(axis=1))
            totals[used] += table[used].astype(np.float32) @ claimed * self._by_speaker[speaker]
        return totals.T

    def false_acceptance(self, trials: Trials, threshold: float) -> Estimate:
        impostors = trials.impostors
        tried, accepted = _by_pair(trials, impostors), _by_pair(trials, impostors & (trials.scores >= threshold))
        speaking, claimed = self._by_speaker[np.unique(trials.speakers)], self._by_speaker[trials.enrolled]
        weighted = (table.astype(np.float32) @ claimed * speaking for table in (accepted, tried))
        replicates = _ratio(*(each.sum(axis=0, dtype=float) for each in weighted))
        events, n = int(accepted.sum()), int(tried.sum())
        speakers = int(min(tried.any(axis=0).sum(), tried.any(axis=1).sum()))  # on the side with fewer
        rate = ClusteredRate(events / n, replicates, speakers, _impostor_clump(tried))
        return Estimate(rate.value, replicates, n, events=events, rate=rate)

    def false_rejection(self, trials: Trials, threshold: float) -> Estimate:
        return self.rate(trials.split()[0] < threshold, trials.speakers[trials.known])

    def _curves(self, trials: Trials, genuine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """FAR and FRR, replicates by thresholds."""
        thresholds = np.unique(genuine)
        thresholds = thresholds[np.unique(np.rint(np.geomspace(1, len(thresholds), _THRESHOLDS)).astype(int)) - 1]
        steps = len(thresholds) + 1
        own = np.zeros((self.count, steps))
        np.add.at(own, (trials.speakers[trials.known], np.searchsorted(thresholds, genuine, "right")), 1)
        impostors = self._impostor_counts(trials, np.searchsorted(thresholds, trials.scores, "right"), steps)
        below, missed = np.cumsum(impostors, axis=1), self.weights @ np.cumsum(own, axis=1)
        return 1 - _ratio(below, below[:, -1:]), _ratio(missed, missed[:, -1:])

    def detection(self, trials: Trials) -> tuple[Estimate, Estimate]:
        """The equal error rate and minDCF. Each lies between 0 and 1, and gets a rate's interval."""
        genuine, impostor = trials.split()
        points, curves = operating_points(genuine, impostor), self._curves(trials, genuine)
        empty = np.isnan(curves[0] + curves[1]).any(axis=1)
        speakers = _distinct(trials.speakers[trials.known])
        rejected = usual_clump(len(genuine), speakers)
        accepted = _impostor_clump(_by_pair(trials, trials.impostors))
        # The EER is the mean of FRR and FAR where they meet; minDCF is a weighted sum of the two.
        cost = float(least_cost(np.array([accepted]), np.array([rejected])))
        clumps = (rejected + accepted) / 2, min(cost, 1.0)
        estimates = []
        for measure, clump in zip((hull_eer, least_cost), clumps, strict=True):
            replicates = np.where(empty, np.nan, measure(*curves))
            rate = ClusteredRate(float(measure(*points)), replicates, speakers, clump)
            estimates.append(Estimate(rate.value, replicates, len(genuine) + len(impostor), rate=rate))
        return estimates[0], estimates[1]


def log_ratio(numerators: np.ndarray, denominators: np.ndarray) -> Estimate:
    """The mean log ratio of paired repeats, with Student's 95% interval."""
    logs = np.log(np.divide(numerators, denominators))
    return _student(float(logs.mean()), logs, len(logs), float(logs.std(ddof=1)) / sqrt(len(logs)))
