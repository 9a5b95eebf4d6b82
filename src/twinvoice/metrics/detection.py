"""Verification measures: error rates, the equal error rate, the detection cost and thresholds.

A claim is accepted when its score is at least the threshold.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twinvoice.errors import TwinvoiceError

TARGET_PRIOR = 0.01


def _scores(values: np.ndarray, name: str) -> np.ndarray:
    array = np.asarray(values, float).ravel()
    if not array.size or np.isnan(array).any():
        raise TwinvoiceError(f"{name} scores must be numbers, and at least one")
    return array


def operating_points(genuine: np.ndarray, impostor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """FAR and FRR (Sunitha and Chandra, eq. 10 and 11) at each genuine score, and at infinity.

    A threshold between two genuine scores does no better than the upper one, so these are all the
    points that an optimum or a convex hull can use.
    """
    genuine, impostor = np.sort(_scores(genuine, "genuine")), np.sort(_scores(impostor, "impostor"))
    thresholds, rejected = np.unique(genuine, return_index=True)
    far = 1 - np.searchsorted(impostor, thresholds) / len(impostor)
    return np.append(far, 0.0), np.append(rejected / len(genuine), 1.0)


def hull_eer(far: np.ndarray, frr: np.ndarray) -> np.ndarray:
    """Where the convex hull of the operating points (last axis) crosses FAR = FRR.

    Keep a chord across the diagonal, and move one of its ends to the point farthest below it until
    there is none. Every row is worked on at once, which a bootstrap needs.
    """
    shape = far.shape[:-1]
    far, frr = far.reshape(-1, far.shape[-1]), frr.reshape(-1, far.shape[-1])
    rows = np.arange(len(far))
    x0, y0, x1, y1 = np.array([[1.0], [0.0], [0.0], [1.0]]).repeat(len(far), axis=1)
    while True:
        a, b = y1 - y0, x0 - x1
        cost = a[:, None] * far + b[:, None] * frr
        best = cost.argmin(axis=1)
        below = cost[rows, best] < a * x0 + b * y0 - 1e-15
        if not below.any():
            return np.divide(a * x0 + b * y0, a + b, out=x0.copy(), where=a + b > 0).reshape(shape)
        x, y = far[rows, best], frr[rows, best]
        first, second = below & (x >= y), below & (x <= y)
        x0[first], y0[first], x1[second], y1[second] = x[first], y[first], x[second], y[second]


def least_cost(far: np.ndarray, frr: np.ndarray) -> np.ndarray:
    """minDCF with unit costs, as a fraction of the cost of rejecting everything."""
    return (frr + (1 - TARGET_PRIOR) / TARGET_PRIOR * far).min(axis=-1)


def equal_error_rate(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """The equal error rate of the ROC convex hull, as a fraction. Ties are handled exactly."""
    return float(hull_eer(*operating_points(genuine, impostor)))


def balanced_threshold(genuine: np.ndarray, impostor: np.ndarray, smoothing: float = 0.01) -> float:
    """The threshold at which FAR equals FRR, after blurring every score by a logistic kernel.

    Its scale is `smoothing` times the gap between the two means. Where the sets barely overlap, the
    threshold then follows both tails instead of one extreme score.
    """
    genuine, impostor = _scores(genuine, "genuine"), _scores(impostor, "impostor")
    low, high = min(genuine.min(), impostor.min()), max(genuine.max(), impostor.max())
    scale = max(smoothing * abs(genuine.mean() - impostor.mean()), 1e-12)

    def share_positive(margins: np.ndarray) -> float:
        return float(np.mean(1 / (1 + np.exp(np.clip(-margins / scale, -700, 700)))))

    for _ in range(24):
        middle = (low + high) / 2
        too_low = share_positive(impostor - middle) > share_positive(middle - genuine)
        low, high = (middle, high) if too_low else (low, middle)
    return float(high)


@dataclass(frozen=True)
class Trials:
    """Scores of segments (rows) against speakers (columns). NaN marks a claim that was not tried."""

    scores: np.ndarray
    speakers: np.ndarray  # who speaks in each row
    enrolled: np.ndarray  # whose each column is

    @property
    def targets(self) -> np.ndarray:
        return self.speakers[:, None] == self.enrolled

    @property
    def impostors(self) -> np.ndarray:
        return ~self.targets & ~np.isnan(self.scores)

    def _own(self) -> np.ndarray:
        """Each segment's score against its own speaker, or NaN if that was not tried."""
        columns = self.targets.argmax(axis=1)
        scores = self.scores[np.arange(len(columns)), columns]
        return np.where(self.enrolled[columns] == self.speakers, scores, np.float32("nan"))

    @property
    def known(self) -> np.ndarray:
        """For each segment, whether it was tried against its own speaker."""
        return ~np.isnan(self._own())

    @property
    def correct(self) -> np.ndarray:
        """For each segment, whether its own speaker scored strictly highest."""
        own = self._own()
        return (own > -np.inf) & ((self.scores >= own[:, None]).sum(axis=1, dtype=np.int32) == 1)

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """Genuine scores and impostor scores."""
        return self.scores[self.targets & ~np.isnan(self.scores)], self.scores[self.impostors]

    def rows(self, keep: np.ndarray) -> "Trials":
        return Trials(self.scores[keep], self.speakers[keep], self.enrolled)

    def among(self, enrolled: np.ndarray) -> "Trials":
        """Only the columns of these speakers."""
        keep = np.isin(self.enrolled, enrolled)
        return Trials(self.scores[:, keep], self.speakers, self.enrolled[keep])

    def with_scores(self, scores: np.ndarray) -> "Trials":
        return Trials(scores, self.speakers, self.enrolled)

    @classmethod
    def stack(cls, parts: Sequence["Trials"]) -> "Trials":
        """The rows of all parts, against everyone that any of them enrolled."""
        enrolled = np.unique(np.concatenate([part.enrolled for part in parts]))
        blocks = [np.full((len(part.scores), len(enrolled)), np.nan, part.scores.dtype) for part in parts]
        for block, part in zip(blocks, parts, strict=True):
            block[:, np.searchsorted(enrolled, part.enrolled)] = part.scores
        return cls(np.vstack(blocks), np.concatenate([part.speakers for part in parts]), enrolled)
