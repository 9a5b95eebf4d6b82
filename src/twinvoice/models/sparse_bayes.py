"""Sparse Bayesian logistic regression (Sunitha and Chandra, eq. 3 to 9; Tipping and Faul, 2003).

Basis functions enter one at a time, each with the precision that maximises the marginal likelihood
under the Laplace approximation. Updating those already in the model needs only their own small
covariance, so the costly look at all candidates is taken only when the model has nearly settled.
Among thousands of candidates, that look also yields a shortlist, which serves until it runs dry.

The approximation moves with every change, which can make the plain algorithm cycle for ever. Here a
function may enter only `_MAX_ENTRIES` times, and updates that fail to settle are damped.

Oracles of the compiled kernels:
tests/models/test_rvm.py::test_it_is_as_accurate_and_as_sparse_as_fastrvm
tests/models/test_rvm.py::test_rare_classes_and_wide_kernels_end_at_the_posterior_mode
"""

import numpy as np

from twinvoice.compiled import ORDERED_MATH, compiled
from twinvoice.models.exponential import exp_negative

_MAX_ENTRIES = 2
_BLOCK = 64  # candidates at a time, to read each from memory once
_SHORTLIST = 128
_PATIENCE = 8  # updates after an entry before damping begins
_AT_MODE = 1e-6  # Newton's decrement: twice what one more step would gain
_WARM_STEPS, _COLD_STEPS = 50, 500  # of Newton's method, from the last weights and from zero
_FLAT_PRIOR = 1e-12  # a precision
_NEAR_BIAS = 0.99  # a cosine above this marks a function that is almost constant
_ALIGNED = 1 - 1e-6  # a cosine above this marks a copy of a function already in the model
_ALIGNED_WIDE = 1 - 1e-11  # the same in the second search, where all kernels are nearly alike


@compiled(fastmath=True)
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled(fastmath=True)
def _invert(matrix: np.ndarray) -> None:
    """In place, by Gauss-Jordan; a positive definite matrix needs no pivoting."""
    size = len(matrix)
    for k in range(size):
        pivot = 1 / max(matrix[k, k], 1e-300)
        matrix[k, k] = 1.0
        for j in range(size):
            matrix[k, j] *= pivot
        for i in range(size):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]


@compiled(fastmath=ORDERED_MATH, error_model="numpy")
def _objective(
    phi: np.ndarray, sign: np.ndarray, alpha: np.ndarray, w: np.ndarray, error: np.ndarray, beta: np.ndarray
) -> float:
    """Eq. 5. Also leaves t - f in `error`, and the diagonal of B in `beta`."""
    margin, total = np.zeros(len(sign)), 0.0
    for j in range(len(w)):
        total -= 0.5 * alpha[j] * w[j] ** 2
        for n in range(len(sign)):
            margin[n] += w[j] * phi[j, n] * sign[n]
    likely = np.empty(len(sign))
    for n in range(len(sign)):
        small = exp_negative(-abs(margin[n]))
        likely[n] = 1 / (1 + small)
        beta[n] = small * likely[n] ** 2
        error[n] = sign[n] * (small * likely[n] if margin[n] > 0 else likely[n])
    product = 1.0
    for n in range(len(sign)):
        total += min(margin[n], 0.0)
        product *= likely[n]
        if n % 512 == 511:  # each factor is at least a half, so one logarithm serves many
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@compiled(fastmath=True)
def _newton(
    phi: np.ndarray, sign: np.ndarray, alpha: np.ndarray, w: np.ndarray, error: np.ndarray, beta: np.ndarray, steps: int
) -> tuple[np.ndarray, float]:
    """Move `w` towards the posterior mode (eq. 6, 7). Returns the covariance (eq. 8) and the last decrement."""
    m = len(w)
    sigma, gradient, step, trial = np.empty((m, m)), np.empty(m), np.empty(m), np.empty(m)
    weighted = np.empty(len(sign))
    level = _objective(phi, sign, alpha, w, error, beta)
    decrement = 0.0
    for _ in range(steps):
        for i in range(m):
            gradient[i] = _dot(phi[i], error) - alpha[i] * w[i]
            for n in range(len(sign)):
                weighted[n] = phi[i, n] * beta[n]
            for j in range(i + 1):
                sigma[i, j] = sigma[j, i] = _dot(weighted, phi[j])
            sigma[i, i] += alpha[i]
        _invert(sigma)
        for i in range(m):
            step[i] = _dot(sigma[i], gradient)
        decrement = _dot(step, gradient)
        if not decrement > _AT_MODE:
            break
        for halvings in range(30):
            for i in range(m):
                trial[i] = w[i] + step[i] * 0.5**halvings
            reached = _objective(phi, sign, alpha, trial, error, beta)
            if reached >= level:
                break
        level = reached
        for i in range(m):
            w[i] = trial[i]
    return sigma, decrement


@compiled()
def _laplace(
    phi: np.ndarray, sign: np.ndarray, alpha: np.ndarray, w: np.ndarray, error: np.ndarray, beta: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Move `w` to the posterior mode. Returns the covariance there, and whether the mode was reached.

    The last weights are usually the best start. But a wide kernel that enters with a large weight shifts every
    row's log-odds by tens or hundreds. The sigmoids are then flat, the Hessian is all but lost, and Newton's
    method crawls. The posterior has one mode, so it is then sought from zero, where the sigmoids are steepest.
    """
    for steps in (_WARM_STEPS, _COLD_STEPS):
        if steps == _COLD_STEPS:
            w[:] = 0.0
        sigma, decrement = _newton(phi, sign, alpha, w, error, beta, steps)
        if abs(decrement) <= _AT_MODE:
            return sigma, True
    return sigma, False


@compiled()
def _evidence(alpha: float, s: float, q: float) -> float:
    """One function's share of the log marginal likelihood, given its sparsity s and quality q."""
    return 0.5 * (q * q / (alpha + s) - np.log1p(s / alpha))


@compiled(error_model="numpy")
def _update(sigma: np.ndarray, alpha: np.ndarray, w: np.ndarray, damping: float) -> float:
    """Re-estimate each precision, best gain first; an infinite one deletes. Returns the total gain."""
    m, total = len(w), 0.0
    waiting = np.ones(m, np.bool_)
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
        column, mean = sigma[best].copy(), w[best]
        kappa = 1 / (column[best] + 1 / (target - alpha[best]))
        for i in range(m):
            w[i] -= kappa * mean * column[i]
            for j in range(m):
                sigma[i, j] -= kappa * column[i] * column[j]
        alpha[best], waiting[best] = target, False
        total += most * damping if target < np.inf else np.inf
    return total


@compiled(fastmath=True)
def _best_candidate(
    basis: np.ndarray, phi: np.ndarray, sigma: np.ndarray, error: np.ndarray, beta: np.ndarray, closed: np.ndarray
) -> tuple[int, float, float, float, np.ndarray]:
    """The function whose entry gains most, with that gain, its precision and its weight, and a merit for all."""
    m, count = len(sigma), len(basis)
    weighted, merits = np.empty((m + 1, len(beta))), np.zeros(count)
    for n in range(len(beta)):
        weighted[m, n] = error[n]
    for j in range(m):
        for n in range(len(beta)):
            weighted[j, n] = phi[j, n] * beta[n]
    best, most, precision, weight = -1, 1.0, 0.0, 0.0
    for start in range(0, count, _BLOCK):
        products = np.dot(basis[start : start + _BLOCK], weighted.T)
        for k in range(len(products)):
            if closed[start + k]:
                continue
            row, whole = basis[start + k], 0.0
            for n in range(len(beta)):
                whole += row[n] * row[n] * beta[n]
            s, q = whole, products[k, m]
            for j in range(m):
                s -= products[k, j] * _dot(sigma[j], products[k])
            if s > 1e-10 * whole:
                merits[start + k] = q * q / s  # the gain of an entry rises with this alone
            if merits[start + k] > most:
                best, most, precision = start + k, merits[start + k], s * s / (q * q - s)
                weight = q / (precision + s)
    return best, 0.5 * (most - 1 - np.log(most)), precision, weight, merits


@compiled()
def _highest(merits: np.ndarray) -> np.ndarray:
    chosen = np.empty(_SHORTLIST, np.int64)
    for k in range(_SHORTLIST):
        chosen[k] = merits.argmax()
        merits[chosen[k]] = -1
    return chosen


@compiled()
def _search(
    basis: np.ndarray, sign: np.ndarray, tol: float, max_iter: int, free_bias: bool
) -> tuple[np.ndarray, np.ndarray, int, bool]:
    """As `fit`, from no function at all or, with `free_bias`, from the bias under a flat prior."""
    count, samples = basis.shape
    active, alpha, w = np.empty(count, np.int64), np.empty(count), np.empty(count)
    entries, closed = np.zeros(count, np.int64), np.zeros(count, np.bool_)
    phi, error, beta = np.empty((16, samples)), np.empty(samples), np.empty(samples)
    shortlist, listed = np.empty(0, np.int64), np.empty((0, samples))
    m, since_entry, settled, iteration = 0, 0, tol, 0
    converged, aligned = False, _ALIGNED_WIDE if free_bias else _ALIGNED
    if free_bias:
        m, active[0], alpha[0], w[0], closed[-1] = 1, count - 1, _FLAT_PRIOR, 0.0, True
        for n in range(samples):
            phi[0, n] = basis[-1, n]
    while True:
        sigma, at_mode = _laplace(phi, sign, alpha[:m], w[:m], error, beta)
        if not at_mode or iteration == max_iter:  # the updates below hold only at the mode
            break
        iteration += 1
        since_entry += 1
        new_alpha, new_w = alpha[:m].copy(), w[:m].copy()
        gain = _update(sigma.copy(), new_alpha, new_w, 0.8 ** max(0, since_entry - _PATIENCE))
        if free_bias and iteration == 1:  # the prior stays flat until a second function has entered
            gain = 0.0
        if gain <= settled:
            best, entry_gain, precision, weight, _ = _best_candidate(listed, phi, sigma, error, beta, closed[shortlist])
            if best >= 0 and entry_gain > tol:
                best = shortlist[best]
            else:
                best, entry_gain, precision, weight, merits = _best_candidate(basis, phi, sigma, error, beta, closed)
                if count > 8 * _SHORTLIST:
                    shortlist = _highest(merits)
                    listed = basis[shortlist]
            if best >= 0 and entry_gain > max(tol, gain):
                closed[best] = True
                copy = False
                for j in range(m):
                    copy |= abs(_dot(phi[j], basis[best])) > aligned
                if not copy:
                    if m == len(phi):
                        phi = np.concatenate((phi, phi))
                    active[m], alpha[m], w[m] = best, precision, weight
                    for n in range(samples):
                        phi[m, n] = basis[best, n]
                    entries[best] += 1
                    m, since_entry, settled = m + 1, 0, max(tol, 0.1 * entry_gain)
                continue
            if gain <= tol:
                converged = True
                break
            settled = max(tol, entry_gain)
        kept = 0
        for j in range(m):
            if new_alpha[j] == np.inf:
                closed[active[j]] = entries[active[j]] >= _MAX_ENTRIES
                continue
            active[kept], alpha[kept], w[kept] = active[j], new_alpha[j], new_w[j]
            for n in range(samples if kept < j else 0):
                phi[kept, n] = phi[j, n]
            kept += 1
        m = kept
    weights, precisions = np.zeros(count), np.full(count, np.inf)
    for j in range(m):
        weights[active[j]], precisions[active[j]] = w[j], alpha[j]
    return weights, precisions, iteration, converged


def log_evidence(basis: np.ndarray, sign: np.ndarray, weights: np.ndarray, precisions: np.ndarray) -> float:
    """The Laplace approximation to the log marginal likelihood, from the weights at the mode."""
    kept = np.isfinite(precisions)
    phi, w, alpha = basis[kept], weights[kept], precisions[kept]
    error, beta = np.empty(len(sign)), np.empty(len(sign))
    posterior = _objective(phi, sign, alpha, w, error, beta)
    hessian = phi * beta @ phi.T + np.diag(alpha)
    return posterior + 0.5 * (np.log(alpha).sum() - np.linalg.slogdet(hessian).logabsdet)


def _is_nearly_constant(basis: np.ndarray, weights: np.ndarray) -> bool:
    """Whether a model is one function much like the bias, or its log-odds span less than one."""
    (kept,) = weights.nonzero()
    if len(kept) == 1 and basis[kept[0]] @ basis[-1] > _NEAR_BIAS:
        return True
    return bool(np.ptp(weights[kept] @ basis[kept]) < 1)


def fit(basis: np.ndarray, sign: np.ndarray, tol: float, max_iter: int) -> tuple[np.ndarray, np.ndarray, int, bool]:
    """Fit labels `sign` (1 or -1) on `basis`: functions by samples, each of length one, and the bias last.

    Returns every function's weight and precision, the iterations, and whether they converged.
    """
    first = _search(basis, sign, tol, max_iter, False)
    if not _is_nearly_constant(basis, first[0]):
        return first
    # A wide kernel helps only with a large weight and a bias that cancels it, which the bias's own prior
    # forbids. So no single step leads on from a constant model: search again without that prior.
    second = _search(basis, sign, tol, max_iter, True)
    is_better = second[3] and log_evidence(basis, sign, *second[:2]) > log_evidence(basis, sign, *first[:2]) + tol
    return second if is_better else first
