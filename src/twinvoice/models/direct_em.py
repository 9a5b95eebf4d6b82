"""EM for a diagonal mixture as Cong et al. print it (eq. 1 to 6), in double precision.

It measures each frame from each component's own mean, so it stays exact where `expanded_em` would
cancel. It is several times slower.

Oracle of the compiled kernels: tests/models/test_gmm.py::test_awkward_data_agrees_with_the_equations
"""

from collections.abc import Iterator

import numpy as np

from twinvoice.compiled import compiled
from twinvoice.errors import TwinvoiceError
from twinvoice.models.expanded_em import TINY, Parameters

_BLOCK = 1024  # frames at a time


@compiled(fastmath={"reassoc", "contract"})
def _squared_distances(frames: np.ndarray, means: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    distances = np.empty((len(frames), len(means)))
    for t in range(len(frames)):
        for i in range(len(means)):
            total = 0.0
            for j in range(frames.shape[1]):
                total += (frames[t, j] - means[i, j]) ** 2 * precisions[i, j]
            distances[t, i] = total
    return distances


@compiled()
def _accumulate(
    frames: np.ndarray, shares: np.ndarray, counts: np.ndarray, means: np.ndarray, scatter: np.ndarray
) -> None:
    """Welford's running means and sums of squared deviations, with frames weighted by their shares."""
    for t in range(len(frames)):
        for i in range(len(counts)):
            if shares[t, i] == 0:
                continue
            step = shares[t, i] / (counts[i] + shares[t, i])
            for j in range(frames.shape[1]):
                deviation = frames[t, j] - means[i, j]
                means[i, j] += step * deviation
                scatter[i, j] += counts[i] * step * deviation * deviation
            counts[i] += shares[t, i]


def _expect(frames: np.ndarray, mixture: Parameters, hard: bool) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Blocks of frames, each with its log-likelihoods (eq. 1 and 2) and its posteriors (eq. 6)."""
    weights, means, variances = mixture
    constants = np.log(weights) - 0.5 * np.log(2 * np.pi * variances).sum(axis=1)
    for start in range(0, len(frames), _BLOCK):
        block = np.array(frames[start : start + _BLOCK], float, order="C")
        logs = constants - 0.5 * _squared_distances(block, means, 1 / variances)
        peak = logs.max(axis=1, keepdims=True)
        if not np.isfinite(peak).all():
            raise TwinvoiceError("the frames' squared distances overflow double precision; scale them")
        if hard:
            yield block, peak[:, 0], 1.0 * (logs.argmax(axis=1, keepdims=True) == np.arange(len(weights)))
        else:
            relative = np.exp(logs - peak)
            total = relative.sum(axis=1, keepdims=True)
            yield block, (peak + np.log(total))[:, 0], relative / total


def log_likelihoods(frames: np.ndarray, mixture: Parameters, hard: bool) -> np.ndarray:
    return np.concatenate([scores for _, scores, _ in _expect(frames, mixture, hard)])


def posteriors(frames: np.ndarray, mixture: Parameters) -> np.ndarray:
    return np.concatenate([shares for _, _, shares in _expect(frames, mixture, False)])


def moments(frames: np.ndarray, mixture: Parameters, hard: bool) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The mean log-likelihood; and each component's share of the frames, their mean and their scatter."""
    k, d = mixture[1].shape
    level, counts, means, scatter = 0.0, np.zeros(k), np.zeros((k, d)), np.zeros((k, d))
    for block, scores, shares in _expect(frames, mixture, hard):
        level += scores.sum()
        _accumulate(block, shares, counts, means, scatter)
    return level / len(frames), counts, means, scatter


def iterate(
    frames: np.ndarray, mixture: Parameters, hard: bool, floor: np.ndarray, max_iter: int, tol: float
) -> tuple[float, int, bool]:
    """As `expanded_em.iterate`, on the frames themselves."""
    weights, means, variances = mixture
    steering = (np.ones_like(weights), means, np.ones_like(variances)) if hard else mixture
    level = -np.inf
    for iteration in range(max_iter):
        previous = level
        level, counts, new_means, scatter = moments(frames, steering, hard)
        weights[:] = (counts + TINY) / len(frames)
        means[counts > 0] = new_means[counts > 0]
        variances[:] = scatter / (counts[:, None] + TINY) + floor
        if abs(level - previous) < tol:
            return level, iteration + 1, True
    return level, max_iter, False
