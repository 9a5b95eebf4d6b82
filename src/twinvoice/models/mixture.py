"""Diagonal Gaussian mixtures: likelihoods, EM (Cong et al., eq. 1 to 6), k-means and MAP adaptation.

A component's log density is linear in (x, x^2, 1). So one matrix product gives every component's
density for a block of frames, and a second gives all the sums that an M-step needs.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from twinvoice.errors import TwinvoiceError
from twinvoice.models.exponential import exp_negative

_BLOCK = 256
_SEEDING_FRAMES = 64  # for each centre
_TINY = 10 * np.finfo(np.float64).eps


class Mixture(NamedTuple):
    """Weights (k), means (k, d) and variances (k, d). A leading axis makes it a bank of mixtures."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        """Frames are measured from here, which keeps x^2 small enough for single precision."""
        return np.tensordot(self.weights, self.means, self.weights.ndim) / self.weights.sum()


class Fit(NamedTuple):
    mixture: Mixture
    log_likelihood: float  # for each frame, before the last M-step
    iterations: int
    converged: bool


@njit(cache=True, nogil=True, fastmath=True)
def _expand(frames: np.ndarray, centre: np.ndarray) -> np.ndarray:
    count, d = frames.shape
    rows = np.empty((count, 2 * d + 1), frames.dtype)
    for t in range(count):
        for j in range(d):
            x = frames[t, j] - centre[j]
            rows[t, j] = x
            rows[t, d + j] = x * x
        rows[t, 2 * d] = 1
    return rows


@njit(cache=True, nogil=True, fastmath=True)
def _linear_form(weights: np.ndarray, means: np.ndarray, variances: np.ndarray, out: np.ndarray) -> None:
    """The logarithm of eq. 2 times the weight, as coefficients of (x, x^2, 1)."""
    k, d = means.shape
    for i in range(k):
        constant = np.log(weights[i])
        for j in range(d):
            out[i, j] = means[i, j] / variances[i, j]
            out[i, d + j] = -0.5 / variances[i, j]
            constant -= 0.5 * (means[i, j] ** 2 / variances[i, j] + np.log(2 * np.pi * variances[i, j]))
        out[i, 2 * d] = constant


@njit(cache=True, nogil=True, fastmath={"contract", "nnan", "nsz"}, error_model="numpy")
def _posteriors(logs: np.ndarray, hard: bool, normalise: bool, scores: np.ndarray) -> None:
    """Eq. 1 into `scores` and, with `normalise`, eq. 6 in place of `logs` (components by frames).

    With `hard`, the likeliest component stands for the sum and takes the whole frame.
    """
    k, count = logs.shape
    peak = logs[0].copy()
    for i in range(1, k):
        for t in range(count):
            peak[t] = logs[i, t] if logs[i, t] > peak[t] else peak[t]
    total = np.zeros(count, logs.dtype)
    for i in range(k):
        row = logs[i]
        if hard:
            for t in range(count):
                row[t] = 1 if row[t] == peak[t] and total[t] == 0 else 0
                total[t] += row[t]
        else:
            for t in range(count):
                row[t] = exp_negative(row[t] - peak[t])
                total[t] += row[t]
    for t in range(count):
        scores[t] = peak[t] if hard else peak[t] + np.log(total[t])
    if normalise and not hard:
        for t in range(count):
            total[t] = np.float32(1) / total[t]
        for i in range(k):
            for t in range(count):
                logs[i, t] *= total[t]


@njit(cache=True, nogil=True)
def _expect(rows: np.ndarray, form: np.ndarray, hard: bool, scores: np.ndarray, sums: np.ndarray) -> None:
    """The E-step: each frame's log-likelihood and, unless `sums` is empty, the sums of eq. 3 to 5."""
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        logs = np.dot(form, block.T)
        _posteriors(logs, hard, len(sums) > 0, scores[start : start + _BLOCK])
        if len(sums):
            part = np.dot(logs, block)
            for i in range(part.shape[0]):
                for j in range(part.shape[1]):
                    sums[i, j] += part[i, j]


@njit(cache=True, nogil=True)
def _iterate(
    rows: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    hard: bool,
    floor: np.ndarray,
    max_iter: int,
    tol: float,
) -> tuple[float, int, bool]:
    """EM in place. With `hard` it is Lloyd's k-means: only the means steer the next assignment."""
    k, d = means.shape
    form, scores = np.empty((k, 2 * d + 1), rows.dtype), np.empty(len(rows))
    equal, unit = np.ones(k), np.ones((k, d))
    level = -np.inf
    for iteration in range(max_iter):
        _linear_form(equal if hard else weights, means, unit if hard else variances, form)
        sums = np.zeros((k, 2 * d + 1))
        _expect(rows, form, hard, scores, sums)
        for i in range(k):
            count = sums[i, 2 * d] + _TINY
            weights[i] = count / len(rows)
            for j in range(d):
                means[i, j] = sums[i, j] / count
                variances[i, j] = max(sums[i, d + j] / count - means[i, j] ** 2, 0.0) + floor[j]
        previous, level = level, scores.sum() / len(rows)
        if abs(level - previous) < tol:
            return level, iteration + 1, True
    return level, max_iter, False


@njit(cache=True, nogil=True, fastmath=True)
def _spread_out(columns: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """k-means++: each centre is drawn in proportion to its squared distance from the earlier ones."""
    d, count = columns.shape
    chosen = np.zeros(len(draws), np.int64)
    nearest = np.ones(count)
    for i in range(len(draws)):
        left = draws[i] * nearest.sum()
        while chosen[i] < count - 1 and left >= nearest[chosen[i]]:
            left -= nearest[chosen[i]]
            chosen[i] += 1
        distance = np.zeros(count)
        for j in range(d):
            origin = columns[j, chosen[i]]
            for t in range(count):
                distance[t] += (columns[j, t] - origin) ** 2
        for t in range(count):
            nearest[t] = distance[t] if i == 0 else min(nearest[t], distance[t])
    return chosen


def _rows(frames: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return _expand(np.require(frames, requirements="CW"), centre)


def _forms(mixture: Mixture, centre: np.ndarray, dtype: np.dtype) -> np.ndarray:
    d = mixture.means.shape[-1]
    form = np.empty((mixture.weights.size, 2 * d + 1), dtype)
    _linear_form(
        mixture.weights.flatten(),
        (mixture.means - centre).reshape(-1, d),
        mixture.variances.reshape(-1, d).copy(),
        form,
    )
    return form.reshape(*mixture.weights.shape, -1)


def fit_mixture(
    frames: np.ndarray,
    components: int,
    seed: int,
    *,
    max_iter: int = 100,
    tol: float = 1e-3,
    floor: float | np.ndarray = 1e-6,
    kmeans_iter: int = 10,
    start: Mixture | None = None,
) -> Fit:
    """k-means++, Lloyd's iterations and then EM, or EM from `start`. `floor` is added to the variances."""
    count, d = frames.shape
    if count < components:
        raise TwinvoiceError(f"components: {components} needs as many frames, but there are only {count}")
    centre = np.einsum("td->d", frames, dtype=np.float64) / count
    rows, floors = _rows(frames, centre), np.zeros(d) + floor
    if start is None:
        rng = np.random.default_rng(seed)
        sample = rows[rng.choice(count, min(count, _SEEDING_FRAMES * components), replace=False), :d].astype(
            float
        )
        means = sample[_spread_out(np.ascontiguousarray(sample.T), rng.random(components))]
        weights, variances = np.ones(components), np.ones((components, d))
        _iterate(rows, weights, means, variances, True, floors, kmeans_iter, 1e-3 * sample.var(axis=0).sum())
    else:
        weights, means, variances = start.weights.copy(), start.means - centre, start.variances.copy()
    outcome = _iterate(rows, weights, means, variances, False, floors, max_iter, tol)
    return Fit(Mixture(weights, means + centre, variances), *outcome)


class Scorer:
    """A mixture, or a bank of them, made ready for many sets of frames of one precision."""

    def __init__(self, mixture: Mixture, dtype: np.dtype | type = np.float32) -> None:
        self.centre = mixture.centre
        self.form = _forms(mixture, self.centre, np.dtype(dtype))

    def log_likelihoods(self, frames: np.ndarray, *, hard: bool = False) -> np.ndarray:
        """The logarithm of eq. 1 for each frame; for a bank, mixtures by frames."""
        rows, no_sums = _rows(frames, self.centre), np.zeros((0, 0))
        forms = self.form.reshape(-1, *self.form.shape[-2:])
        scores = np.empty((len(forms), len(rows)))
        for form, out in zip(forms, scores, strict=True):
            _expect(rows, form, hard, out, no_sums)
        return scores.reshape(*self.form.shape[:-2], -1)

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        """Eq. 6, frames by components."""
        logs = self.form @ _rows(frames, self.centre).T
        _posteriors(logs, False, True, np.empty(len(frames)))
        return logs.T

    def statistics(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each component's share of the frames (k), and their sum weighted by those shares (k, d)."""
        sums = np.zeros(self.form.shape)
        _expect(_rows(frames, self.centre), self.form, False, np.empty(len(frames)), sums)
        return sums[:, -1], sums[:, : len(self.centre)] + sums[:, -1:] * self.centre


def adapted_means(prior: Mixture, counts: np.ndarray, sums: np.ndarray, relevance: float) -> np.ndarray:
    """MAP adaptation (Reynolds, Quatieri and Dunn, 2000), from `Scorer.statistics`."""
    return (sums + relevance * prior.means) / (counts[..., None] + relevance)
