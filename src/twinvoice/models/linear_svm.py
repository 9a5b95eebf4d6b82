"""Linear SVMs with the squared hinge loss, all classes against the rest at once.

This is the problem that `sklearn.svm.LinearSVC` solves class by class. Sharing each pass over the rows
between the classes is what makes an SVM on tens of thousands of frames affordable.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from twinvoice.parallel import each

_CLASSES = 64  # solved together


def fit_one_against_rest(
    X: np.ndarray, labels: np.ndarray, C: float, *, max_iter: int = 100, tol: float = 1e-4
) -> np.ndarray:
    """Minimise |w|^2 / 2 + C sum of max(0, 1 - t w'x)^2 for each class. Returns features by classes."""
    hessian = np.eye(X.shape[1]) + 2 * C * (X.T @ X).astype(float)
    hessian.flat[:: len(hessian) + 1] += np.finfo(X.dtype).eps * np.trace(hessian)  # covers its rounding
    root = solve_triangular(cholesky(hessian, lower=True), np.eye(len(hessian)), lower=True)

    def solve(classes: np.ndarray) -> np.ndarray:
        sign = np.where(labels == classes[:, None], 1, -1).astype(X.dtype)
        return _descend(X, sign, root.T @ root, C, max_iter, tol)

    return np.hstack(each(solve, np.array_split(np.arange(labels.max() + 1), labels.max() // _CLASSES + 1)))


def _descend(X: np.ndarray, sign: np.ndarray, inverse: np.ndarray, C: float, max_iter: int, tol: float) -> np.ndarray:
    """Conjugate gradients with Newton line searches; `inverse` is that of the Hessian with every row active."""

    def rowwise(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", a, b).astype(float)

    w = np.zeros((len(sign), X.shape[1]))
    slack, direction, earlier, earlier_size = np.ones_like(sign), np.zeros_like(w), np.zeros_like(w), np.inf
    for _ in range(max_iter):
        loss = np.maximum(slack, 0)
        gradient = w - 2 * C * ((loss * sign) @ X)
        descent = -gradient @ inverse
        size = -rowwise(gradient, descent)
        if (size <= tol * (rowwise(w, w) / 2 + C * rowwise(loss, loss))).all():
            break
        momentum = np.maximum(0, (size + rowwise(gradient, earlier)) / earlier_size)  # Polak and Ribiere
        direction = descent + momentum[:, None] * direction
        earlier, earlier_size = descent, np.maximum(size, 1e-300)
        change = sign * (direction.astype(X.dtype) @ X.T)
        for _ in range(2):
            active = change * (slack > 0)
            slope = rowwise(w, direction) - 2 * C * rowwise(active, slack)
            step = -slope / np.maximum(rowwise(direction, direction) + 2 * C * rowwise(active, active), 1e-300)
            w += step[:, None] * direction
            slack -= step[:, None].astype(X.dtype) * change
    return w.T
