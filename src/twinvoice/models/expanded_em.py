"""EM for a diagonal mixture (Cong et al., eq. 1 to 6), as two matrix products.

A component's log density is linear in (1, x, x^2). So one product gives every component's density for a
block of frames, and a second gives all the sums that an M-step needs. Terms of the size of
mean^2 / variance cancel in both, which `is_precise` measures.

Where all components have the same variances, as in k-means, the terms in x^2 are the same for all. They
steer nothing, so the form of such a mixture may stop after x.

Oracles of the compiled kernels:
tests/models/test_gmm.py::test_em_takes_the_same_steps_as_scikit_learn
tests/models/test_gmm.py::test_likelihoods_and_posteriors_are_those_of_eq_1_2_and_6
tests/models/test_gmm.py::test_k_means_takes_the_same_steps_as_scikit_learn
"""

import math
from typing import NamedTuple

import numpy as np

from twinvoice.compiled import ORDERED_MATH, aligned_zeros, compiled, inner
from twinvoice.models.exponential import exp_negative
from twinvoice.models.products import STEP, add_dots, product
from twinvoice.parallel import team

Parameters = tuple[np.ndarray, np.ndarray, np.ndarray]  # weights, means and variances
TINY = 10 * np.finfo(np.float64).eps  # added to each count, so that an empty component divides by something
_BLOCK = 15 * STEP  # frames at a time. Rows an odd number of steps long do not compete for places in the cache
_SHARE_VALUES, _MOST_SHARES = 1 << 18, 32  # frames times components that are worth a thread
_FEW_COMPONENTS = 32  # up to here a product adds frames to their components faster than a loop over frames
_PEAK, _TOTAL, _OWNER = -1, -2, -3  # the rows of the scratch matrix after those of the components
_NO_SCORES = np.empty((1, 0))


class Expanded(NamedTuple):
    """A column of (1, x, x^2) for each frame, and then some columns of zeros."""

    columns: np.ndarray
    frames: int

    @property
    def values(self) -> np.ndarray:
        """x, frames by values."""
        return self.columns[1 : 1 + len(self.columns) // 2, : self.frames].T


@compiled(allocates=False, fastmath=True)
def _expand(frames: np.ndarray, centre: np.ndarray, columns: np.ndarray) -> None:
    count, d = frames.shape
    for start in range(0, count, _BLOCK):
        block = frames[start : start + _BLOCK]
        for j in range(d):
            values, squares = columns[1 + j, start:], columns[1 + d + j, start:]
            for t in range(len(block)):
                x = block[t, j] - centre[j]
                values[t], squares[t] = x, x * x


def expand(frames: np.ndarray, centre: np.ndarray) -> Expanded:
    """With x measured from `centre`."""
    count, d = frames.shape
    if d != len(centre):
        raise ValueError(f"the frames have {d} values, but the mixture has {len(centre)}")
    columns = aligned_zeros((2 * d + 1, (math.ceil(count / STEP) | 1) * STEP), frames.dtype)
    columns[0, :count] = 1
    _expand(np.require(frames, requirements=["C", "W"]), centre, columns)
    return Expanded(columns, count)


@compiled(allocates=False, fastmath=True, nogil=False)  # over sooner than the GIL changes hands
def linear_form(weights: np.ndarray, means: np.ndarray, variances: np.ndarray, out: np.ndarray) -> None:
    """The logarithm of eq. 2 times the weight, as coefficients of (1, x, x^2), or of (1, x) if `out` is that narrow."""
    k, d = means.shape
    for i in range(k):
        constant, volume = np.log(weights[i]), 1.0
        for j in range(d):
            precision = 1 / variances[i, j]
            out[i, 1 + j] = means[i, j] * precision
            if out.shape[1] > 1 + d:
                out[i, 1 + d + j] = -0.5 * precision
            constant -= 0.5 * means[i, j] * means[i, j] * precision
            if not (1e-100 < volume < 1e100 and 1e-100 < precision < 1e100):  # else one logarithm serves many
                constant, volume = constant - 0.5 * np.log(volume), 1.0
            volume *= 2 * np.pi * variances[i, j]
        out[i, 0] = constant - 0.5 * np.log(volume)


@inner(fastmath=ORDERED_MATH)
def _find_peaks(logs: np.ndarray, k: int, count: int, owners: bool) -> None:
    """Each frame's highest log density and, with `owners`, the first component that has it."""
    peak, owner, total = logs[_PEAK], logs[_OWNER], logs[_TOTAL]
    for t in range(count):
        peak[t], owner[t], total[t] = logs[0, t], 0, 0
    for i in range(1, k):
        row, number = logs[i], np.float32(i)
        for t in range(count if owners else 0):
            owner[t] = number if row[t] > peak[t] else owner[t]
        for t in range(count):
            peak[t] = row[t] if row[t] > peak[t] else peak[t]


@inner(fastmath=ORDERED_MATH)
def _exponentiate(logs: np.ndarray, k: int, count: int) -> None:
    """Each density relative to its frame's peak. Eq. 1 is then exp(peak) * total."""
    peak, total = logs[_PEAK], logs[_TOTAL]
    for i in range(k):
        row = logs[i]
        for t in range(count):
            relative = exp_negative(row[t] - peak[t])
            row[t] = relative
            total[t] += relative


@inner(fastmath=True)
def _log_likelihood(logs: np.ndarray, frames: int, hard: bool, scores: np.ndarray) -> float:
    """The sum over a block's frames. Each frame's own goes in `scores`, unless that is empty."""
    peak, total, level = logs[_PEAK], logs[_TOTAL], 0.0
    for t in range(frames):
        level += peak[t]
    for t in range(len(scores)):
        scores[t] = peak[t] if hard else peak[t] + np.log(total[t])
    for start in range(0, 0 if hard else frames, STEP):  # each total lies from 1 to k: one logarithm serves many
        whole, some = 1.0, total[start:frames]
        for t in range(min(STEP, len(some))):
            whole *= some[t]
        level += np.log(whole)
    return level


@inner(fastmath=ORDERED_MATH)
def _posteriors(logs: np.ndarray, k: int, count: int, hard: bool) -> None:
    """Eq. 6, in place. With `hard`, the owner takes the whole frame."""
    total, owner = logs[_TOTAL], logs[_OWNER]
    for t in range(0 if hard else count):
        total[t] = np.float32(1) / total[t]
    for i in range(k):
        row, number = logs[i], np.float32(i)
        for t in range(count):
            row[t] = np.float32(owner[t] == number) if hard else row[t] * total[t]


@compiled(allocates=False)
def _expect(
    columns: np.ndarray,
    first: int,
    stop: int,
    forms: np.ndarray,
    hard: bool,
    logs: np.ndarray,
    levels: np.ndarray,
    scores: np.ndarray,
    sums: np.ndarray | None,
) -> None:
    """The E-step of a bank of mixtures on the frames from `first` to `stop`, with `logs` for scratch.

    Puts each mixture's log-likelihood in `levels`. Unless it is empty, puts each frame's in `scores`. Adds the
    sums of eq. 3 to 5 to `sums`; for None, numba leaves that code out, so a first scoring compiles sooner.
    With `hard`, the likeliest component stands for the whole mixture.
    """
    k = forms.shape[1]
    for n in range(len(forms)):
        levels[n] = 0.0
        for start in range(first, stop, _BLOCK):
            frames = min(_BLOCK, stop - start)
            count = (frames + STEP - 1) // STEP * STEP
            product(forms[n], columns, start, count, logs)
            _find_peaks(logs, k, count, hard and sums is not None)
            if not hard:
                _exponentiate(logs, k, count)
            levels[n] += _log_likelihood(logs, frames, hard, scores[n, start : start + frames])
            if sums is None:
                continue
            if hard and k > _FEW_COMPONENTS:
                for t in range(frames):
                    owner, frame = np.uint64(logs[_OWNER, t]), np.uint64(start + t)
                    for j in range(len(columns)):
                        sums[owner, j] += columns[j, frame]
            else:
                _posteriors(logs, k, count, hard)
                add_dots(logs, columns, start, count, sums)


def _scratch(forms: np.ndarray) -> np.ndarray:
    return aligned_zeros((forms.shape[1] + 3, _BLOCK), forms.dtype)


def expect_bank(expanded: Expanded, forms: np.ndarray, hard: bool, scores: np.ndarray, levels: np.ndarray) -> None:
    """Each mixture's log-likelihood in `levels`, and each frame's in `scores` unless that has no columns."""
    forms = forms.astype(expanded.columns.dtype, copy=False)
    _expect(expanded.columns, 0, expanded.frames, forms, hard, _scratch(forms), levels, scores, None)


def statistics(expanded: Expanded, forms: np.ndarray) -> tuple[float, np.ndarray]:
    """For a bank of one mixture: the log-likelihood, and each component's weighted sums of (1, x)."""
    forms = forms.astype(expanded.columns.dtype, copy=False)
    levels, sums = np.empty(1), np.zeros((forms.shape[1], 1 + len(expanded.columns) // 2))
    _expect(expanded.columns, 0, expanded.frames, forms, False, _scratch(forms), levels, _NO_SCORES, sums)
    return float(levels[0]), sums


@compiled(allocates=False, fastmath=True, nogil=False)
def _maximise(
    sums: np.ndarray, frames: int, floor: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> None:
    """Eq. 3 to 5, in place, from the sums of all shares, which are then cleared."""
    k, d = means.shape
    for i in range(k):
        total = sums[0, i]
        for share in range(1, len(sums)):
            for j in range(len(total)):
                total[j] += sums[share, i, j]
                sums[share, i, j] = 0.0
        count = total[0] + TINY
        weights[i], total[0] = count / frames, 0.0
        for j in range(d):
            mean = total[1 + j] / count
            variance = total[1 + d + j] / count - mean * mean
            means[i, j], variances[i, j] = mean, (variance if variance > 0 else 0.0) + floor[j]
            total[1 + j] = total[1 + d + j] = 0.0


def iterate(
    expanded: Expanded, mixture: Parameters, hard: bool, floor: np.ndarray, max_iter: int, tol: float
) -> tuple[float, int, bool]:
    """EM in place. With `hard` it is Lloyd's k-means: only the means steer, and the level lacks a constant."""
    (weights, means, variances), (columns, frames) = mixture, expanded
    k, d = means.shape
    steering: Parameters = (np.ones(k), means, np.ones((k, d))) if hard else mixture
    forms = np.empty((1, k, 1 + d if hard else 1 + 2 * d), columns.dtype)
    # Each share of the frames has its own sums, so threads cannot change the result.
    shares = min(_MOST_SHARES, 2 * (frames * k // _SHARE_VALUES)) or 1
    size = math.ceil(frames / shares / STEP) * STEP
    sums, levels = np.zeros((shares, k, 1 + 2 * d)), np.empty(shares)
    scratch: dict[int, np.ndarray] = {}

    def expect_shares(member: int, members: int) -> None:
        if member not in scratch:
            scratch[member] = _scratch(forms)
        for n in range(member, shares, members):
            stop = min(frames, (n + 1) * size)
            _expect(columns, n * size, stop, forms, hard, scratch[member], levels[n:], _NO_SCORES, sums[n])

    level = -np.inf
    with team(expect_shares, shares) as expect_all:
        for iteration in range(max_iter):
            linear_form(*steering, forms[0])
            expect_all()
            _maximise(sums, frames, floor, weights, means, variances)
            previous, level = level, sum(levels.tolist()) / frames
            if abs(level - previous) < tol:
                return level, iteration + 1, True
    return level, max_iter, False


def is_precise(mixture: Parameters, dtype: np.dtype, strict: bool) -> bool:
    """Whether the products, in `dtype`, serve for a mixture whose means are measured from its centre.

    With `strict`, every component's log density must keep half of its digits. Otherwise a component as wide as
    the average one must keep a tenth of a nat. That lets pass the spike which digital silence makes in speech:
    its own density is rough, but it takes the same frames.
    """
    weights, means, variances = mixture
    rounding = float(np.finfo(dtype).eps)
    with np.errstate(all="ignore"):
        average = weights @ variances / weights.sum()
        cancelling = (means * means / (variances if strict else average)).sum(axis=1).max()
    return bool(average.max() < np.inf and cancelling <= (rounding**-0.5 if strict else 0.1 / rounding))
