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

from twinvoice.compiled import aligned_zeros, compiled, inner
from twinvoice.models.exponential import exp_negative
from twinvoice.models.lanes import (
    BYTES,
    add,
    divide,
    filled,
    if_greater,
    keep_loops_rolled,
    load,
    multiplied,
    multiply,
    multiply_add,
    store,
    subtract,
    total,
)
from twinvoice.models.products import STEP, add_dots, product
from twinvoice.parallel import team

Parameters = tuple[np.ndarray, np.ndarray, np.ndarray]  # weights, means and variances
TINY = 10 * np.finfo(np.float64).eps  # added to each count, so that an empty component divides by something
_BLOCK = 15 * STEP  # frames at a time. Rows an odd number of steps long do not compete for places in the cache
_SHARE_VALUES, _MOST_SHARES = 1 << 18, 32  # frames times components that are worth a thread
_FEW_COMPONENTS = 32  # up to here a product adds frames to their components faster than a loop over frames
_PEAK, _TOTAL, _OWNER = range(3)  # the rows of the scratch matrix, counted on from those of the components


class Expanded(NamedTuple):
    """A column of (1, x, x^2) for each frame, and then some columns of zeros."""

    columns: np.ndarray
    frames: int

    @property
    def values(self) -> np.ndarray:
        """x, frames by values."""
        return self.columns[1 : 1 + len(self.columns) // 2, : self.frames].T


def expand(frames: np.ndarray, centre: np.ndarray) -> Expanded:
    """With x measured from `centre`."""
    count, d = frames.shape
    if d != len(centre):
        raise ValueError(f"the frames have {d} values, but the mixture has {len(centre)}")
    columns = aligned_zeros((2 * d + 1, (math.ceil(count / STEP) | 1) * STEP), frames.dtype)
    columns[0, :count] = 1
    values, squares = columns[1 : 1 + d], columns[1 + d :]
    with np.errstate(all="ignore"):  # an overflow shows in the log-likelihood
        np.subtract(frames.T, centre[:, None], out=values[:, :count])
        np.square(values, out=squares)
    return Expanded(columns, count)


@compiled(allocates=False, fastmath=True, nogil=False)  # over sooner than the GIL changes hands
def linear_form(mixture: Parameters, out: np.ndarray) -> None:
    """The logarithm of eq. 2 times the weight, as coefficients of (1, x, x^2), or of (1, x) if `out` is that narrow."""
    keep_loops_rolled()
    weights, means, variances = mixture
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


@inner()
def _densities(form: np.ndarray, columns: np.ndarray, start: int, count: int, hard: bool, logs: np.ndarray) -> float:
    """The log-likelihood of `count` columns. With `hard`, the likeliest component stands for the whole mixture.

    Leaves in `logs` each frame's peak, which is its highest log density; each component's density relative to that,
    or with `hard` its log density; and their total. Eq. 1 is exp(peak) * total.
    """
    keep_loops_rolled()
    product(form, columns, start, count, logs)
    k, zero, one = len(form), filled(logs, 0), filled(logs, 1)
    level, factor = 0.0, 1.0
    for t in range(0, count, BYTES // logs.itemsize):
        peak = load(logs, 0, t)
        for i in range(1, k):
            density = load(logs, i, t)
            peak = if_greater(density, peak, density, peak)
        is_frame, whole = load(columns, 0, start + t), one
        level += total(if_greater(is_frame, zero, peak, zero))
        if not hard:
            whole = zero
            for i in range(k):
                relative = exp_negative(subtract(load(logs, i, t), peak))
                store(logs, i, t, relative)
                whole = add(whole, relative)
            factor *= multiplied(if_greater(is_frame, zero, whole, one))
            if factor > 1e100:  # each total lies from 1 to k, so one logarithm serves many
                level, factor = level + math.log(factor), 1.0
        store(logs, k + _PEAK, t, peak)
        store(logs, k + _TOTAL, t, whole)
    return level + math.log(factor)


@inner()
def _posteriors(logs: np.ndarray, k: int, count: int, hard: bool) -> None:
    """Eq. 6, in place, after `_densities`. With `hard`, the first component at the peak owns the whole frame."""
    keep_loops_rolled()
    zero, one = filled(logs, 0), filled(logs, 1)
    for t in range(0, count, BYTES // logs.itemsize):
        if hard:
            peak, unowned, owner = load(logs, k + _PEAK, t), one, zero
            for i in range(k):
                share = if_greater(peak, load(logs, i, t), zero, unowned)
                store(logs, i, t, share)
                unowned, owner = subtract(unowned, share), multiply_add(share, filled(logs, i), owner)
            store(logs, k + _OWNER, t, owner)
        else:
            scale = divide(one, load(logs, k + _TOTAL, t))
            for i in range(k):
                store(logs, i, t, multiply(load(logs, i, t), scale))


@compiled(allocates=False)
def _score(
    columns: np.ndarray,
    frames: int,
    forms: np.ndarray,
    hard: bool,
    logs: np.ndarray,
    levels: np.ndarray,
    scores: np.ndarray,
) -> None:
    keep_loops_rolled()
    k = forms.shape[1]
    for n in range(len(forms)):
        levels[n] = 0.0
        for start in range(0, frames, _BLOCK):
            levels[n] += _densities(forms[n], columns, start, min(_BLOCK, frames - start), hard, logs)
            for t in range(min(_BLOCK, scores.shape[1] - start)):
                scores[n, start + t] = logs[k + _PEAK, t] + math.log(logs[k + _TOTAL, t])


@compiled(allocates=False)
def _expect(
    columns: np.ndarray,
    first: int | np.intp,
    stop: int,
    form: np.ndarray,
    hard: bool,
    logs: np.ndarray,
    sums: np.ndarray,
) -> float:
    """The E-step on the frames from `first` to `stop`: the sums of eq. 3 to 5 in `sums`, and the log-likelihood."""
    keep_loops_rolled()
    k, level = len(form), 0.0
    for i in range(k):
        for j in range(sums.shape[1]):
            sums[i, j] = 0.0
    for start in range(first, stop, _BLOCK):
        count = min(_BLOCK, stop - start)
        level += _densities(form, columns, start, count, hard, logs)
        _posteriors(logs, k, count, hard)
        if hard and k > _FEW_COMPONENTS:
            for t in range(count):
                owner, frame = np.uint64(logs[k + _OWNER, t]), np.uint64(start + t)
                for j in range(len(columns)):
                    sums[owner, j] += columns[j, frame]
        else:
            add_dots(logs, columns, start, count, sums)
    return level


def _scratch(form: np.ndarray) -> np.ndarray:
    return aligned_zeros((len(form) + _OWNER + 1, _BLOCK), form.dtype)


def score_bank(expanded: Expanded, forms: np.ndarray, hard: bool, scores: np.ndarray, levels: np.ndarray) -> None:
    """Each mixture's log-likelihood in `levels`, and each frame's in `scores` unless that has no columns."""
    forms = forms.astype(expanded.columns.dtype, copy=False)
    _score(expanded.columns, expanded.frames, forms, hard, _scratch(forms[0]), levels, scores)


def statistics(expanded: Expanded, form: np.ndarray) -> tuple[float, np.ndarray]:
    """The log-likelihood, and each component's weighted sums of (1, x)."""
    form = form.astype(expanded.columns.dtype, copy=False)
    sums = np.empty((len(form), 1 + len(expanded.columns) // 2))
    return _expect(expanded.columns, 0, expanded.frames, form, False, _scratch(form), sums), sums


@compiled(allocates=False, nogil=False)
def _maximise(sums: np.ndarray, frames: int, floor: np.ndarray, mixture: Parameters) -> None:
    """Eq. 3 to 5, in place."""
    keep_loops_rolled()
    weights, means, variances = mixture
    k, d = means.shape
    for i in range(k):
        count = sums[i, 0] + TINY
        weights[i] = count / frames
        for j in range(d):
            mean = sums[i, 1 + j] / count
            variance = sums[i, 1 + d + j] / count - mean * mean
            means[i, j], variances[i, j] = mean, (variance if variance > 0 else 0.0) + floor[j]


@compiled(allocates=False)
def _iterate_alone(
    columns: np.ndarray,
    frames: int,
    steering: Parameters,
    mixture: Parameters,
    hard: bool,
    floor: np.ndarray,
    max_iter: int,
    tol: float,
    form: np.ndarray,
    logs: np.ndarray,
    sums: np.ndarray,
) -> tuple[float, int, bool]:
    """The loop of `iterate` for one share of frames. It never waits for the GIL, so small fits run side by side."""
    level, first = -np.inf, np.intp(0)  # a literal 0 would have `_expect` compiled anew
    for iteration in range(max_iter):
        linear_form(steering, form)
        previous, level = level, _expect(columns, first, frames, form, hard, logs, sums) / frames
        _maximise(sums, frames, floor, mixture)
        if abs(level - previous) < tol:
            return level, iteration + 1, True
    return level, max_iter, False


def iterate(
    expanded: Expanded, mixture: Parameters, hard: bool, floor: np.ndarray, max_iter: int, tol: float
) -> tuple[float, int, bool]:
    """EM in place. With `hard` it is Lloyd's k-means: only the means steer, and the level lacks a constant."""
    (weights, means, variances), (columns, frames) = mixture, expanded
    k, d = means.shape
    mixture = weights, means, variances  # a named tuple would be compiled for separately
    steering = (np.ones(k), means, np.ones((k, d))) if hard else mixture
    form = np.empty((k, 1 + d if hard else 1 + 2 * d), columns.dtype)
    # Each share of the frames has its own sums, so threads cannot change the result.
    shares = min(_MOST_SHARES, 2 * (frames * k // _SHARE_VALUES)) or 1
    sums = np.empty((shares, k, 1 + 2 * d))
    if shares == 1:
        settings = hard, floor, int(max_iter), float(tol)
        return _iterate_alone(columns, frames, steering, mixture, *settings, form, _scratch(form), sums[0])

    size, levels = math.ceil(frames / shares / STEP) * STEP, np.empty(shares)
    scratch: dict[int, np.ndarray] = {}

    def expect_shares(member: int, members: int) -> None:
        if member not in scratch:
            scratch[member] = _scratch(form)
        for n in range(member, shares, members):
            levels[n] = _expect(columns, n * size, min(frames, (n + 1) * size), form, hard, scratch[member], sums[n])

    level = -np.inf
    with team(expect_shares, shares) as expect_all:
        for iteration in range(max_iter):
            linear_form(steering, form)
            expect_all()
            _maximise(sums.sum(axis=0), frames, floor, mixture)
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
        average = np.einsum("k,kd->d", weights, variances) / weights.sum()
        cancelling = (means * means / (variances if strict else average)).sum(axis=1).max()
    return bool(average.max() < np.inf and cancelling <= (rounding**-0.5 if strict else 0.1 / rounding))
