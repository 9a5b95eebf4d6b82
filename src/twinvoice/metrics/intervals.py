"""Figures with 95% intervals, from a bootstrap over speakers.

A replicate gives each speaker a weight, the number of times it was drawn. A segment carries its
speaker's weight, and an impostor trial the product of the weights on both of its sides. All figures
of a corpus share the same replicates, so the difference of two is a paired comparison.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twinvoice.metrics.detection import Trials, hull_eer, least_cost, operating_points

REPLICATES = 1000
_THRESHOLDS = 128  # in a replicate's curve, densest at low FRR; the figure itself uses every threshold


@dataclass(frozen=True)
class Estimate:
    value: float
    replicates: np.ndarray
    n: int
    bound: tuple[float, float] | None = None  # stands in where the bootstrap sees no error at all

    @property
    def interval(self) -> tuple[float, float]:
        if self.bound:
            return self.bound
        low, high = np.percentile(self.replicates[~np.isnan(self.replicates)], [2.5, 97.5])
        return min(float(low), self.value), max(float(high), self.value)

    def __sub__(self, other: "Estimate") -> "Estimate":
        bound = None
        if self.bound and other.bound:
            bound = (self.bound[0] - other.bound[1], self.bound[1] - other.bound[0])
        return Estimate(self.value - other.value, self.replicates - other.replicates, min(self.n, other.n), bound)


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    value = float(np.mean([each.value for each in estimates]))
    bounds = [each.bound for each in estimates if each.bound]
    bound = tuple(np.mean(bounds, axis=0).tolist()) if len(bounds) == len(estimates) else None
    return Estimate(value, np.mean([each.replicates for each in estimates], axis=0), estimates[0].n, bound)


def _exact_bound(value: float, n: int) -> tuple[float, float] | None:
    """Clopper and Pearson's interval when none, or all, of n trials count."""
    reach = 1 - 0.025 ** (1 / n)
    return (0.0, reach) if value == 0 else (1 - reach, 1.0) if value == 1 else None


def _ratio(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return np.divide(counts, totals, out=np.full(counts.shape, np.nan), where=totals > 0)


class Bootstrap:
    def __init__(self, speakers: int) -> None:
        # Drawn from the raw bit stream, which NumPy keeps the same in every version.
        draws = np.random.PCG64(0).random_raw((REPLICATES, speakers)) % np.uint64(speakers)
        self.weights = np.array([np.bincount(row, minlength=speakers) for row in draws.astype(int)], float)
        self.count = speakers

    def average(self, values: np.ndarray, speakers: np.ndarray) -> Estimate:
        """The mean of one value for each segment."""
        sums, totals = (np.bincount(speakers, each, self.count) for each in (values, None))
        return Estimate(float(np.mean(values)), _ratio(self.weights @ sums, self.weights @ totals), len(values))

    def rate(self, events: np.ndarray, speakers: np.ndarray) -> Estimate:
        """The share of segments for which `events` is true."""
        mean = self.average(events.astype(float), speakers)
        return Estimate(mean.value, mean.replicates, mean.n, _exact_bound(mean.value, mean.n))

    def identification(self, trials: Trials) -> Estimate:
        return self.rate(trials.correct, trials.speakers)

    def _impostor_counts(self, trials: Trials, levels: np.ndarray, steps: int) -> np.ndarray:
        """Replicates by steps: the weight of the impostor trials at each of their `levels`."""
        weights = self.weights.astype(np.float32)  # sums of small whole numbers, so still exact
        claimed, columns = weights[:, trials.enrolled], len(trials.enrolled)
        cells = np.where(trials.impostors, levels + steps * np.arange(columns), steps * columns)
        totals = np.zeros((REPLICATES, steps))
        for speaker in np.unique(trials.speakers):
            counts = np.bincount(cells[trials.speakers == speaker].ravel(), minlength=steps * columns + 1)
            drawn = np.flatnonzero(weights[:, speaker])
            table = counts[:-1].reshape(columns, steps).astype(np.float32)
            used = np.flatnonzero(table.any(axis=0))
            totals[np.ix_(drawn, used)] += weights[drawn, speaker, None] * (claimed[drawn] @ table[:, used])
        return totals

    def false_acceptance(self, trials: Trials, threshold: float) -> Estimate:
        accepted = trials.scores >= threshold
        counts, impostors = self._impostor_counts(trials, accepted, 2), trials.impostors
        value, n = float(accepted[impostors].mean()), int(impostors.sum())
        return Estimate(value, _ratio(counts[:, 1], counts.sum(axis=1)), n, _exact_bound(value, n))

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
        below, missed = np.cumsum(impostors, axis=1), np.cumsum(self.weights @ own, axis=1)
        return 1 - _ratio(below, below[:, -1:]), _ratio(missed, missed[:, -1:])

    def detection(self, trials: Trials) -> tuple[Estimate, Estimate]:
        """The equal error rate and minDCF."""
        genuine, impostor = trials.split()
        points, curves = operating_points(genuine, impostor), self._curves(trials, genuine)
        empty = np.isnan(curves[0] + curves[1]).any(axis=1)
        estimates = []
        for measure in (hull_eer, least_cost):
            value = float(measure(*points))
            bound = _exact_bound(0, len(genuine)) if value == 0 else None
            estimates.append(
                Estimate(value, np.where(empty, np.nan, measure(*curves)), len(genuine) + len(impostor), bound)
            )
        return estimates[0], estimates[1]


def log_ratio(numerators: np.ndarray, denominators: np.ndarray) -> Estimate:
    """The mean log ratio of paired repeats, with Student's 95% interval."""
    from scipy.special import stdtrit

    logs = np.log(np.divide(numerators, denominators))
    mean = float(logs.mean())
    reach = float(stdtrit(len(logs) - 1, 0.975) * logs.std(ddof=1) / np.sqrt(len(logs)))
    return Estimate(mean, logs, len(logs), (mean - reach, mean + reach))
