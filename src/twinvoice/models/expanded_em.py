"""EM for a diagonal mixture (Cong et al., eq. 1 to 6), as two matrix products.

A component's log density is linear in (x, x^2, 1). So one product gives every component's density for a
block of frames, and a second gives all the sums that an M-step needs. Terms of the size of
mean^2 / variance cancel in both, which `is_precise` measures.

Oracles of the compiled kernels:
tests/models/test_gmm.py::test_em_takes_the_same_steps_as_scikit_learn
tests/models/test_gmm.py::test_likelihoods_and_posteriors_are_those_of_eq_1_2_and_6
tests/models/test_gmm.py::test_k_means_takes_the_same_steps_as_scikit_learn
"""

from functools import partial

import numpy as np

from twinvoice.compiled import ORDERED_MATH, compiled
from twinvoice.models.exponential import exp_negative
from twinvoice.parallel import team

Parameters = tuple[np.ndarray, np.ndarray, np.ndarray]  # weights, means and variances
TINY = 10 * np.finfo(np.float64).eps  # added to each count, so that an empty component divides by something
_BLOCK = 256
_SHARE_VALUES, _MOST_SHARES = 1 << 17, 32  # frames times components that are worth a thread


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
def linear_form(weights: np.ndarray, means: np.ndarray, variances: np.ndarray, out: np.ndarray) -> None:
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
def expect(rows: np.ndarray, form: np.ndarray, hard: bool, scores: np.ndarray, sums: np.ndarray) -> float:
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
        levels[share] = expect(rows[share * size : (share + 1) * size], form, hard, np.empty(0), sums[share])


@compiled()
def expect_bank(rows: np.ndarray, forms: np.ndarray, hard: bool, scores: np.ndarray, levels: np.ndarray) -> None:
    for n in range(len(forms)):
        levels[n] = expect(rows, forms[n], hard, scores[n], np.empty((0, 0)))


@compiled(fastmath=True)
def _maximise(sums: np.ndarray, frames: int, floor: np.ndarray, mixture: Parameters) -> None:
    """Eq. 3 to 5, in place, from the sums of all shares, which are then cleared."""
    weights, means, variances = mixture
    total, (k, d) = sums.sum(axis=0), means.shape
    sums[:] = 0
    for i in range(k):
        count = total[i, 2 * d] + TINY
        weights[i] = count / frames
        for j in range(d):
            means[i, j] = total[i, j] / count
            variances[i, j] = max(total[i, d + j] / count - means[i, j] ** 2, 0.0) + floor[j]


def iterate(
    rows: np.ndarray, mixture: Parameters, hard: bool, floor: np.ndarray, max_iter: int, tol: float
) -> tuple[float, int, bool]:
    """EM in place. With `hard` it is Lloyd's k-means: only the means steer the next assignment."""
    weights, means, variances = mixture
    k, d = means.shape
    steering: Parameters = (np.ones(k), means, np.ones((k, d))) if hard else mixture
    shares = min(_MOST_SHARES, 2 * (len(rows) * k // _SHARE_VALUES)) or 1
    form, sums, levels = (
        np.empty((k, 2 * d + 1), rows.dtype),
        np.zeros((shares, k, 2 * d + 1)),
        np.empty(shares),
    )
    level = -np.inf
    with team(partial(_expect_shares, rows, form, hard, sums, levels), shares) as expect_all:
        for iteration in range(max_iter):
            linear_form(*steering, form)
            expect_all()
            _maximise(sums, len(rows), floor, (weights, means, variances))
            previous, level = level, sum(levels.tolist()) / len(rows)
            if abs(level - previous) < tol:
                return level, iteration + 1, True
    return level, max_iter, False


@compiled(error_model="numpy")
def _cancels_within(weights: np.ndarray, means: np.ndarray, variances: np.ndarray, pooled: bool, limit: float) -> bool:
    k, d = means.shape
    mean_variance, mass = np.zeros(d), 0.0
    for i in range(k):
        mass += weights[i]
        for j in range(d):
            mean_variance[j] += weights[i] * variances[i, j]
    for i in range(k):
        size = 0.0
        for j in range(d):
            if not mean_variance[j] < np.inf:
                return False
            size += means[i, j] ** 2 / (mean_variance[j] / mass if pooled else variances[i, j])
        if not size <= limit:
            return False
    return True


def is_precise(mixture: Parameters, dtype: np.dtype, strict: bool) -> bool:
    """Whether the products, in `dtype`, serve for a mixture whose means are measured from its centre.

    With `strict`, every component's log density must keep half of its digits. Otherwise a component as wide as
    the average one must keep a tenth of a nat. That lets pass the spike which digital silence makes in speech:
    its own density is rough, but it takes the same frames.
    """
    rounding = float(np.finfo(dtype).eps)
    return _cancels_within(*mixture, not strict, rounding**-0.5 if strict else 0.1 / rounding)


def expand(frames: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """A row of (x, x^2, 1) for each frame, with x measured from `centre`."""
    return _expand(np.require(frames, requirements=["C", "W"]), centre)
