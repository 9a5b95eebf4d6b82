"""Diagonal Gaussian mixtures: likelihoods, EM (Cong et al., eq. 1 to 6), k-means and MAP adaptation.

A component's log density is linear in (x, x^2, 1). So one matrix product gives every component's
density for a block of frames, and a second gives all the sums that an M-step needs.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from twinvoice.compiled import ORDERED_MATH, compiled
from twinvoice.errors import TwinvoiceError
from twinvoice.models.exponential import exp_negative
from twinvoice.parallel import team

_BLOCK = 256
_SEEDING_FRAMES, _SEEDING_TRIES = 48, 3  # for each centre
_SHARE_VALUES, _MOST_SHARES = 1 << 17, 32  # frames times components that are worth a thread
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


@compiled(fastmath=True)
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


@compiled(fastmath=True)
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


@compiled(fastmath=ORDERED_MATH, error_model="numpy")
def _posteriors(logs: np.ndarray, hard: bool, normalise: bool, peak: np.ndarray, total: np.ndarray) -> None:
    """Eq. 1 as exp(peak) * total and, with `normalise`, eq. 6 in place of `logs` (components by frames).

    With `hard`, the likeliest component stands for the sum and takes the whole frame.
    """
    k, count = logs.shape
    for t in range(count):
        peak[t], total[t] = logs[0, t], 0
    for i in range(1, k):
        for t in range(count):
            peak[t] = logs[i, t] if logs[i, t] > peak[t] else peak[t]
    for i in range(k):
        if not hard:
            for t in range(count):
                logs[i, t] = exp_negative(logs[i, t] - peak[t])
                total[t] += logs[i, t]
        elif normalise:
            for t in range(count):
                logs[i, t] = (logs[i, t] == peak[t]) & (total[t] == 0)
                total[t] += logs[i, t]
    if normalise and not hard:
        share = np.float32(1) / total[:count]
        for i in range(k):
            for t in range(count):
                logs[i, t] *= share[t]


@compiled(fastmath=True)
def _sum_of_logs(peak: np.ndarray, total: np.ndarray, hard: bool) -> float:
    level = 0.0
    for t in range(len(peak)):
        level += peak[t]
    for start in range(0, 0 if hard else len(peak), 32):  # each total lies from 1 to k: one log serves many
        product, some = 1.0, total[start : start + 32]
        for t in range(len(some)):
            product *= some[t]
        level += np.log(product)
    return level


@compiled()
def _expect(rows: np.ndarray, form: np.ndarray, hard: bool, scores: np.ndarray, sums: np.ndarray) -> float:
    """The E-step. Returns the log-likelihood; unless they are empty, puts each frame's in `scores` and
    adds the sums of eq. 3 to 5 to `sums`."""
    peak, total, level = np.empty(_BLOCK, rows.dtype), np.empty(_BLOCK, rows.dtype), 0.0
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        logs = np.dot(form, block.T)
        _posteriors(logs, hard, len(sums) > 0, peak, total)
        level += _sum_of_logs(peak[: len(block)], total[: len(block)], hard)
        for t in range(len(block) if len(scores) else 0):
            scores[start + t] = peak[t] if hard else peak[t] + np.log(total[t])
        if len(sums):
            part = np.dot(logs, block)
            for i in range(part.shape[0]):
                for j in range(part.shape[1]):
                    sums[i, j] += part[i, j]
    return level


@compiled()
def _expect_shares(
    rows: np.ndarray,
    form: np.ndarray,
    hard: bool,
    sums: np.ndarray,
    levels: np.ndarray,
    first: int,
    step: int,
) -> None:
    """Every `step`-th share of the frames. Each has its own sums, so threads cannot change the result."""
    size = -(-len(rows) // len(sums))
    for share in range(first, len(sums), step):
        levels[share] = _expect(rows[share * size : (share + 1) * size], form, hard, np.empty(0), sums[share])


@compiled()
def _expect_bank(rows: np.ndarray, forms: np.ndarray, hard: bool, scores: np.ndarray, levels: np.ndarray) -> None:
    for n in range(len(forms)):
        levels[n] = _expect(rows, forms[n], hard, scores[n], np.empty((0, 0)))


@compiled(fastmath=True)
def _maximise(sums: np.ndarray, frames: int, floor: np.ndarray, mixture: Mixture) -> None:
    """Eq. 3 to 5, in place, from the sums of all shares, which are then cleared."""
    total, (k, d) = sums.sum(axis=0), mixture.means.shape
    sums[:] = 0
    for i in range(k):
        count = total[i, 2 * d] + _TINY
        mixture.weights[i] = count / frames
        for j in range(d):
            mixture.means[i, j] = total[i, j] / count
            mixture.variances[i, j] = max(total[i, d + j] / count - mixture.means[i, j] ** 2, 0.0) + floor[j]


def _iterate(
    rows: np.ndarray, mixture: Mixture, hard: bool, floor: np.ndarray, max_iter: int, tol: float
) -> tuple[float, int, bool]:
    """EM in place. With `hard` it is Lloyd's k-means: only the means steer the next assignment."""
    k, d = mixture.means.shape
    steering = Mixture(np.ones(k), mixture.means, np.ones((k, d))) if hard else mixture
    shares = min(_MOST_SHARES, 2 * (len(rows) * k // _SHARE_VALUES)) or 1
    form, sums, levels = (
        np.empty((k, 2 * d + 1), rows.dtype),
        np.zeros((shares, k, 2 * d + 1)),
        np.empty(shares),
    )
    level = -np.inf
    with team(partial(_expect_shares, rows, form, hard, sums, levels), shares) as expect:
        for iteration in range(max_iter):
            _linear_form(*steering, form)
            expect()
            _maximise(sums, len(rows), floor, mixture)
            previous, level = level, sum(levels.tolist()) / len(rows)
            if abs(level - previous) < tol:
                return level, iteration + 1, True
    return level, max_iter, False


@compiled(fastmath=True)
def _spread_out(columns: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Greedy k-means++: of a few frames drawn by their squared distance from the centres so far, the
    one that brings the frames nearest becomes the next centre. `draws` is centres by tries."""
    d, count = columns.shape
    chosen, nearest = np.zeros(len(draws), np.int64), np.ones(count)
    for i in range(len(draws)):
        best, least, mass = nearest.copy(), 0.0, nearest.sum()
        for attempt in range(draws.shape[1]):
            pick, left = 0, draws[i, attempt] * mass
            while pick < count - 1 and left >= nearest[pick]:
                left -= nearest[pick]
                pick += 1
            distance = np.zeros(count)
            for j in range(d):
                origin = columns[j, pick]
                for t in range(count):
                    distance[t] += (columns[j, t] - origin) ** 2
            cost = 0.0
            for t in range(count):
                distance[t] = min(distance[t], nearest[t]) if i else distance[t]
                cost += distance[t]
            if attempt == 0 or cost < least:
                best = distance
                least, chosen[i] = cost, pick
        nearest = best
    return chosen


def _rows(frames: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return _expand(np.require(frames, requirements=["C", "W"]), centre)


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
        sample = rows[rng.choice(count, min(count, _SEEDING_FRAMES * components), replace=False), :d].astype(float)
        means = sample[_spread_out(np.ascontiguousarray(sample.T), rng.random((components, _SEEDING_TRIES)))]
        mixture = Mixture(np.ones(components), means, np.ones((components, d)))
        _iterate(rows, mixture, True, floors, kmeans_iter, 1e-3 * np.vdot(sample, sample) / len(sample))
    else:
        mixture = Mixture(start.weights.copy(), start.means - centre, start.variances.copy())
    outcome = _iterate(rows, mixture, False, floors, max_iter, tol)
    return Fit(mixture._replace(means=mixture.means + centre), *outcome)


class Scorer:
    """A mixture, or a bank of them, made ready for many sets of frames of one precision."""

    def __init__(self, mixture: Mixture, dtype: np.dtype | type = np.float32) -> None:
        self.centre = mixture.centre
        self.form = _forms(mixture, self.centre, np.dtype(dtype))

    def _run(self, frames: np.ndarray, hard: bool, kept: int) -> tuple[np.ndarray, np.ndarray]:
        forms, bank = self.form.reshape(-1, *self.form.shape[-2:]), self.form.shape[:-2]
        scores, levels = np.empty((len(forms), kept)), np.empty(len(forms))
        _expect_bank(_rows(frames, self.centre), forms, hard, scores, levels)
        return scores.reshape(*bank, kept), levels.reshape(bank)

    def log_likelihoods(self, frames: np.ndarray, *, hard: bool = False) -> np.ndarray:
        """The logarithm of eq. 1 for each frame; for a bank, mixtures by frames."""
        return self._run(frames, hard, len(frames))[0]

    def mean_log_likelihood(self, frames: np.ndarray) -> np.ndarray:
        """The mean of `log_likelihoods`, at less cost."""
        return self._run(frames, False, 0)[1] / len(frames)

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        """Eq. 6, frames by components."""
        logs = self.form @ _rows(frames, self.centre).T
        _posteriors(logs, False, True, np.empty_like(logs[0]), np.empty_like(logs[0]))
        return logs.T

    def statistics(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each component's share of the frames (k), and their sum weighted by those shares (k, d)."""
        sums = np.zeros(self.form.shape)
        _expect(_rows(frames, self.centre), self.form, False, np.empty(0), sums)
        return sums[:, -1], sums[:, : len(self.centre)] + sums[:, -1:] * self.centre


def adapted_means(prior: Mixture, counts: np.ndarray, sums: np.ndarray, relevance: float) -> np.ndarray:
    """MAP adaptation (Reynolds, Quatieri and Dunn, 2000), from `Scorer.statistics`."""
    return (sums + relevance * prior.means) / (counts[..., None] + relevance)
