"""Sparse Bayesian logistic regression (Sunitha and Chandra, eq. 3 to 9; Tipping and Faul, 2003).

Basis functions enter one at a time, each with the precision that maximises the marginal likelihood
under the Laplace approximation. Updating those already in the model needs only their own small
covariance, so the costly look at all candidates is taken only when the model has nearly settled.
Among thousands of candidates, that look also yields a shortlist, which serves until it runs dry.
Where the candidates span few dimensions, as under a linear kernel, it is taken in those dimensions.

The approximation moves with every change, which can make the plain algorithm cycle for ever. Here a
function may enter only `_MAX_ENTRIES` times, and updates that fail to settle are damped.

Oracles of the compiled kernels:
tests/models/test_rvm.py::test_it_is_as_accurate_and_as_sparse_as_fastrvm
tests/models/test_rvm.py::test_rare_classes_and_wide_kernels_end_at_the_posterior_mode
"""

from typing import NamedTuple

import numpy as np

from twinvoice.compiled import ORDERED_MATH, aligned_zeros, compiled, inner
from twinvoice.models.exponential import exp_negative
from twinvoice.models.lanes import BYTES
from twinvoice.models.products import add_dots, copy, dot

_MAX_ENTRIES = 2
_BLOCK = 4  # candidates at a time, to read each from memory once
_STRETCH = 256  # samples at a time, for which a block stays in the nearest cache
_FIRST_ROOM = 32  # functions that a model may hold before its arrays are made larger
_LANES = BYTES // 8
_SHORTLIST = 128
_PATIENCE = 8  # updates after an entry before damping begins
_AT_MODE = 1e-6  # Newton's decrement: twice what one more step would gain
_WARM_STEPS, _COLD_STEPS = 50, 500  # of Newton's method, from the last weights and from zero
_FLAT_PRIOR = 1e-12  # a precision
_NEAR_BIAS = 0.99  # a cosine above this marks a function that is almost constant
_ALIGNED = 1 - 1e-6  # a cosine above this marks a copy of a function already in the model
_ALIGNED_WIDE = 1 - 1e-11  # the same in the second search, where all kernels are nearly alike

# The rows of the matrices in `_Arrays`.
_BETA, _MARGIN, _LIKELIHOOD, _SCALED_AXIS = _SAMPLE_ROWS = range(4)
_ALPHA, _WEIGHT, _NEW_ALPHA, _NEW_WEIGHT, _GRADIENT, _STEP, _TRIAL, _WAITING, _COLUMN = _FUNCTION_ROWS = range(9)
_SIGMA, _NEW_SIGMA = _SIGMAS = range(2)
_EVERYTHING, _LISTED, _ACTIVE, _ENTRIES, _CLOSED = _NUMBER_ROWS = range(5)
_ERROR = 0  # of `weighted`


class Span(NamedTuple):
    """The basis as `coordinates @ axes`, with orthonormal axes. It has none if the basis spans too many dimensions."""

    axes: np.ndarray
    coordinates: np.ndarray

    @classmethod
    def of(cls, basis: np.ndarray, columns: np.ndarray) -> "Span":
        """From `columns`, samples by any number, of which every function of the basis is a combination."""
        samples, rank = columns.shape
        if rank**2 > 2 * samples or len(basis) < 8 * rank:
            return NO_SPAN
        axes = aligned_zeros((rank + -rank % _LANES, samples), basis.dtype)  # axes of zeros fill a register
        axes[:rank] = np.linalg.qr(columns).Q.T
        return cls(axes, np.matmul(basis, axes.T, out=aligned_zeros((len(basis), len(axes)), basis.dtype)))


NO_SPAN = Span(np.empty((0, 0)), np.empty((0, 0)))


class _Arrays(NamedTuple):
    """What a search works in. A model of m functions uses the first m places of each axis marked room."""

    phi: np.ndarray  # room by samples: the model's functions
    weighted: np.ndarray  # 1 + room by samples: t - f, and then each function times the diagonal of B
    by_sample: np.ndarray  # `_SAMPLE_ROWS` by samples: the diagonal of B, and scratch
    by_function: np.ndarray  # `_FUNCTION_ROWS` by room: precisions, weights, both as updated, and scratch
    sigmas: np.ndarray  # the covariance and its update, each room by room
    products: np.ndarray  # scratch for a block of candidates
    projected: np.ndarray  # `weighted` in the coordinates of a span, and then B itself
    listed: np.ndarray  # the functions of the shortlist, if there is one
    merits: np.ndarray  # of each candidate
    numbers: np.ndarray  # `_NUMBER_ROWS` by functions: 0, 1, 2..., the shortlist, the model, entries, closed or not

    @classmethod
    def of(cls, count: int, samples: int, room: int, rank: int = 0) -> "_Arrays":
        real = np.dtype(float)
        numbers = np.zeros((len(_NUMBER_ROWS), count), np.intp)
        numbers[_EVERYTHING] = np.arange(count)
        return cls(
            phi=aligned_zeros((room, samples), real),
            weighted=aligned_zeros((1 + room, samples), real),
            by_sample=aligned_zeros((len(_SAMPLE_ROWS), samples), real),
            by_function=np.empty((len(_FUNCTION_ROWS), room)),
            sigmas=np.empty((len(_SIGMAS), room, room)),
            products=np.empty((_BLOCK, room + 1 + rank)),
            projected=aligned_zeros((room + 1 + rank, rank), real),
            listed=np.empty((_SHORTLIST if count > 8 * _SHORTLIST else 0, samples)),
            merits=np.empty(count),
            numbers=numbers,
        )


@inner(fastmath=True)
def _invert(matrix: np.ndarray, size: int) -> None:
    """The leading block, in place, by Gauss-Jordan; a positive definite matrix needs no pivoting."""
    for k in range(size):
        pivot = 1 / (matrix[k, k] if matrix[k, k] > 1e-300 else 1e-300)
        matrix[k, k] = 1.0
        for j in range(size):
            matrix[k, j] *= pivot
        for i in range(size):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]


@inner(fastmath=ORDERED_MATH)
def _objective(
    phi: np.ndarray, sign: np.ndarray, alpha: np.ndarray, w: np.ndarray, error: np.ndarray, by_sample: np.ndarray
) -> float:
    """Eq. 5. Also leaves t - f in `error`, and the diagonal of B in `by_sample`."""
    beta, margin, likely, total = by_sample[_BETA], by_sample[_MARGIN], by_sample[_LIKELIHOOD], 0.0
    for n in range(len(sign)):
        margin[n] = 0.0
    for j in range(len(w)):
        total -= 0.5 * alpha[j] * w[j] * w[j]
        for n in range(len(sign)):
            margin[n] += w[j] * phi[j, n] * sign[n]
    for n in range(len(sign)):
        small = exp_negative(-abs(margin[n]))
        share = 1 / (1 + small)
        error[n] = sign[n] * (small * share if margin[n] > 0 else share)
        likely[n], beta[n] = share, small * share * share
    product = 1.0
    for n in range(len(sign)):
        total += 0.0 if margin[n] > 0 else margin[n]
        product *= likely[n]
        if n & 511 == 511:  # each factor is at least a half, so one logarithm serves many
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@inner(fastmath={"contract"})
def _laplace(
    phi: np.ndarray,
    sign: np.ndarray,
    weighted: np.ndarray,
    by_sample: np.ndarray,
    by_function: np.ndarray,
    sigma: np.ndarray,
) -> bool:
    """Move the weights to the posterior mode by Newton's method (eq. 6, 7), and say whether it was reached.
    Leaves the covariance (eq. 8) in `sigma`, and fills `weighted`.

    The last weights are usually the best start. But a wide kernel that enters with a large weight shifts every
    row's log-odds by tens or hundreds. The sigmoids are then flat, the Hessian is all but lost, and Newton's
    method crawls. The posterior has one mode, so it is then sought from zero, where the sigmoids are steepest.
    """
    m, error, beta = len(phi), weighted[_ERROR], by_sample[_BETA]
    alpha, w = by_function[_ALPHA, :m], by_function[_WEIGHT, :m]
    gradient, step, trial = by_function[_GRADIENT, :m], by_function[_STEP, :m], by_function[_TRIAL, :m]
    for steps in (_WARM_STEPS, _COLD_STEPS):
        for i in range(m):
            w[i], step[i] = w[i] if steps == _WARM_STEPS else 0.0, 0.0
        level = -np.inf
        for taken in range(steps):
            length = 1.0
            for _ in range(30 if taken else 1):  # at first this only measures the start
                for i in range(m):
                    trial[i] = w[i] + step[i] * length
                reached = _objective(phi, sign, alpha, trial, error, by_sample)
                if reached >= level:
                    break
                length /= 2
            level = reached
            for i in range(m):
                w[i] = trial[i]
                gradient[i] = dot(phi[i], error) - alpha[i] * w[i]
                row = weighted[1 + i]
                for n in range(len(sign)):
                    row[n] = phi[i, n] * beta[n]
                for j in range(i + 1):
                    sigma[i, j] = sigma[j, i] = dot(row, phi[j])
                sigma[i, i] += alpha[i]
            _invert(sigma, m)
            decrement = 0.0
            for i in range(m):
                step[i] = dot(gradient, sigma[i])
                decrement += step[i] * gradient[i]
            if abs(decrement) <= _AT_MODE:
                return True
            if not decrement > _AT_MODE:
                break
    return False


@inner()
def _evidence(alpha: float, s: float, q: float) -> float:
    """One function's share of the log marginal likelihood, given its sparsity s and quality q."""
    return 0.5 * (q * q / (alpha + s) - np.log1p(s / alpha))


@inner()
def _update(sigmas: np.ndarray, by_function: np.ndarray, m: int, damping: float) -> float:
    """Re-estimate a copy of each precision, best gain first; an infinite one deletes. Returns the total gain."""
    sigma, alpha, w = sigmas[_NEW_SIGMA], by_function[_NEW_ALPHA], by_function[_NEW_WEIGHT]
    waiting, column = by_function[_WAITING], by_function[_COLUMN]
    for i in range(m):
        alpha[i], w[i], waiting[i] = by_function[_ALPHA, i], by_function[_WEIGHT, i], True
        copy(sigmas[_SIGMA, i, :m], sigma[i])
    total = 0.0
    for _ in range(m):
        best, most, target = -1, 0.0, 0.0
        for i in range(m):
            if waiting[i] and sigma[i, i] > 0:
                s, q = max(1 / sigma[i, i] - alpha[i], 1e-12 * alpha[i]), w[i] / sigma[i, i]
                new = s * s / (q * q - s) if q * q > s else np.inf
                gain = _evidence(new, s, q) - _evidence(alpha[i], s, q)
                if gain > most:
                    best, most, target = i, gain, new
        if best < 0:
            break
        if target < np.inf:
            target = alpha[best] * (target / alpha[best]) ** damping
        copy(sigma[best, :m], column)
        mean, kappa = w[best], 1 / (column[best] + 1 / (target - alpha[best]))
        for i in range(m):
            w[i] -= kappa * mean * column[i]
            for j in range(m):
                sigma[i, j] -= kappa * column[i] * column[j]
        alpha[best], waiting[best] = target, False
        total += most * damping if target < np.inf else np.inf
    return total


@inner(fastmath=True)
def _project(axes: np.ndarray, weighted: np.ndarray, by_sample: np.ndarray, projected: np.ndarray) -> None:
    """The rows of `weighted`, and below them the matrix B, in the coordinates of the axes."""
    beta, scaled, B = by_sample[_BETA], by_sample[_SCALED_AXIS], projected[len(weighted) :]
    for i in range(len(axes)):
        for j in range(len(weighted)):
            projected[j, i] = dot(weighted[j], axes[i])
        for n in range(len(beta)):
            scaled[n] = beta[n] * axes[i, n]
        for j in range(i + 1):
            B[i, j] = B[j, i] = dot(scaled, axes[j])


@inner(fastmath=True)
def _best_candidate(
    candidates: np.ndarray,
    numbers: np.ndarray,
    closed: np.ndarray,
    weighted: np.ndarray,
    beta: np.ndarray,
    sigma: np.ndarray,
    scratch: np.ndarray,
    merits: np.ndarray,
) -> tuple[int, float, float, float]:
    """The number of the function whose entry gains most, that gain, its precision and its weight. Fills `merits`.

    In the coordinates of a span B is not diagonal: `beta` is then empty, and `weighted` ends with the rows of B.
    """
    columns, samples = weighted.shape
    m = columns - 1 if len(beta) else columns - 1 - samples
    in_lanes = samples - samples % _LANES
    best, most, precision, weight = -1, 1.0, 0.0, 0.0
    for start in range(0, len(candidates), _BLOCK):
        block = candidates[start : start + _BLOCK]
        for k in range(len(block)):
            for j in range(columns):
                scratch[k, j] = dot(block[k, in_lanes:], weighted[j, in_lanes:]) if in_lanes < samples else 0.0
        for first in range(0, in_lanes, _STRETCH):
            add_dots(
                block[:, first:], weighted, first, min(_STRETCH, in_lanes - first), scratch[: len(block), :columns]
            )
        for k in range(len(block)):
            merits[start + k] = 0.0
            if closed[numbers[start + k]]:
                continue
            row, products = block[k], scratch[k, 1 : m + 1]
            whole = dot(scratch[k, m + 1 : columns], row)
            for n in range(len(beta)):
                whole += row[n] * row[n] * beta[n]
            s, q = whole, scratch[k, _ERROR]
            for j in range(m):
                s -= products[j] * dot(products, sigma[j])
            if s > 1e-10 * whole:
                merits[start + k] = q * q / s  # the gain of an entry rises with this alone
            if merits[start + k] > most:
                best, most, precision = numbers[start + k], merits[start + k], s * s / (q * q - s)
                weight = q / (precision + s)
    return best, 0.5 * (most - 1 - np.log(most)), precision, weight


@compiled(allocates=False)
def _search_in(
    arrays: _Arrays, basis: np.ndarray, span: Span, sign: np.ndarray, tol: float, max_iter: int, free_bias: bool
) -> tuple[int, int, bool]:
    """Returns the size of the model, or -1 if it outgrew `arrays`; the iterations; and whether they converged."""
    phi, weighted, by_sample, by_function, sigmas, products, projected, listed, merits, numbers = arrays
    alpha, w = by_function[_ALPHA], by_function[_WEIGHT]
    new_alpha, new_w = by_function[_NEW_ALPHA], by_function[_NEW_WEIGHT]
    everything, shortlist, active = numbers[_EVERYTHING], numbers[_LISTED], numbers[_ACTIVE]
    entries, closed = numbers[_ENTRIES], numbers[_CLOSED]
    m, since_entry, settled, iteration, has_list = int(free_bias), 0, tol, 0, False
    aligned = _ALIGNED_WIDE if free_bias else _ALIGNED
    if free_bias:
        active[0], alpha[0], w[0], closed[-1] = len(basis) - 1, _FLAT_PRIOR, 0.0, True
        copy(basis[-1], phi[0])
    # The updates hold only at the mode.
    while _laplace(phi[:m], sign, weighted, by_sample, by_function, sigmas[_SIGMA]) and iteration < max_iter:
        iteration += 1
        since_entry += 1
        gain = _update(sigmas, by_function, m, 0.8 ** max(0.0, float(since_entry - _PATIENCE)))
        if free_bias and iteration == 1:  # the prior stays flat until a second function has entered
            gain = 0.0
        if gain <= settled:
            for look in range(0 if has_list else 1, 2):  # at the shortlist, and then at all
                candidates, named = (basis, everything) if look else (listed, shortlist)
                against, beta = weighted[: m + 1], by_sample[_BETA]
                if look and len(span.axes):
                    _project(span.axes, against, by_sample, projected)
                    candidates, against, beta = span.coordinates, projected[: m + 1 + len(span.axes)], beta[:0]
                best, entry_gain, precision, weight = _best_candidate(
                    candidates, named, closed, against, beta, sigmas[_SIGMA], products, merits
                )
                if best >= 0 and entry_gain > tol:
                    break
            for k in range(len(listed) if look else 0):
                highest, most = 0, -1.0
                for i in range(len(merits)):
                    if merits[i] > most:
                        highest, most = i, merits[i]
                shortlist[k], merits[highest], has_list = highest, -1.0, True
                copy(basis[highest], listed[k])
            if best >= 0 and entry_gain > max(tol, gain):
                closed[best] = True
                is_copy = False
                for j in range(m):
                    is_copy |= abs(dot(phi[j], basis[best])) > aligned
                if not is_copy:
                    if m == len(phi):
                        return -1, iteration, False
                    active[m], alpha[m], w[m] = best, precision, weight
                    copy(basis[best], phi[m])
                    entries[best] += 1
                    m, since_entry, settled = m + 1, 0, max(tol, 0.1 * entry_gain)
                continue
            if gain <= tol:
                return m, iteration, True
            settled = max(tol, entry_gain)
        kept = 0
        for j in range(m):
            if new_alpha[j] == np.inf:
                closed[active[j]] = entries[active[j]] >= _MAX_ENTRIES
                continue
            active[kept], alpha[kept], w[kept] = active[j], new_alpha[j], new_w[j]
            if kept < j:
                copy(phi[j], phi[kept])
            kept += 1
        m = kept
    return m, iteration, False


def _search(
    basis: np.ndarray, span: Span, sign: np.ndarray, tol: float, max_iter: int, free_bias: bool
) -> tuple[np.ndarray, np.ndarray, int, bool]:
    """As `fit`, from no function at all or, with `free_bias`, from the bias under a flat prior."""
    (count, samples), room, m = basis.shape, _FIRST_ROOM, -1
    while m < 0:
        arrays = _Arrays.of(count, samples, min(room, count), len(span.axes))
        m, iterations, converged = _search_in(arrays, basis, span, sign, float(tol), int(max_iter), free_bias)
        room *= 8
    weights, precisions, active = np.zeros(count), np.full(count, np.inf), arrays.numbers[_ACTIVE, :m]
    precisions[active], weights[active] = arrays.by_function[_ALPHA, :m], arrays.by_function[_WEIGHT, :m]
    return weights, precisions, iterations, converged


def log_evidence(basis: np.ndarray, sign: np.ndarray, weights: np.ndarray, precisions: np.ndarray) -> float:
    """The Laplace approximation to the log marginal likelihood, from the weights at the mode."""
    kept = np.isfinite(precisions)
    phi, w, alpha = basis[kept], weights[kept], precisions[kept]
    margin = sign * (w @ phi)
    right, wrong = -np.logaddexp(0, -margin), -np.logaddexp(0, margin)  # the logarithms of their probabilities
    hessian = phi * np.exp(right + wrong) @ phi.T + np.diag(alpha)
    return right.sum() + 0.5 * (np.log(alpha).sum() - alpha @ w**2 - np.linalg.slogdet(hessian).logabsdet)


def _is_nearly_constant(basis: np.ndarray, weights: np.ndarray) -> bool:
    """Whether a model is one function much like the bias, or its log-odds span less than one."""
    (kept,) = weights.nonzero()
    if len(kept) == 1 and basis[kept[0]] @ basis[-1] > _NEAR_BIAS:
        return True
    return bool(np.ptp(weights[kept] @ basis[kept]) < 1)


def fit(
    basis: np.ndarray, span: Span, sign: np.ndarray, tol: float, max_iter: int
) -> tuple[np.ndarray, np.ndarray, int, bool]:
    """Fit labels `sign` (1 or -1) on `basis`: functions by samples, each of length one, and the bias last.

    Returns every function's weight and precision, the iterations, and whether they converged.
    """
    first = _search(basis, span, sign, tol, max_iter, False)
    if not _is_nearly_constant(basis, first[0]):
        return first
    # A wide kernel helps only with a large weight and a bias that cancels it, which the bias's own prior
    # forbids. So no single step leads on from a constant model: search again without that prior.
    second = _search(basis, span, sign, tol, max_iter, True)
    is_better = second[3] and log_evidence(basis, sign, *second[:2]) > log_evidence(basis, sign, *first[:2]) + tol
    return second if is_better else first
