"""Linear maps learned from training embeddings, applied before a classifier."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from twinvoice.parts import Part
from twinvoice.schema import Range
from twinvoice.storage import Arrays


def class_means(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    order = np.argsort(labels, kind="stable")
    return np.array([X[rows].mean(axis=0) for rows in np.split(order, np.cumsum(np.bincount(labels))[:-1])])


@dataclass(frozen=True, kw_only=True)
class Projection(Part):
    def fit(self, X: np.ndarray, labels: np.ndarray, speakers: int) -> Arrays:
        """Labels from `speakers` up are made-up voices."""
        raise NotImplementedError

    def apply(self, state: Arrays, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Standardise(Projection):
    """Zero mean and unit variance for each value.

    Unless `scaled`, all values share one factor. That keeps their proportions, and only sets the unit of `gamma`.
    """

    scaled: bool = True

    def fit(self, X: np.ndarray, labels: np.ndarray, speakers: int) -> Arrays:
        real = X[labels < speakers]
        spread = real.std(axis=0, dtype=float)
        if not self.scaled:
            spread[:] = np.sqrt(np.mean(spread**2))
        return {"centre": real.mean(axis=0, dtype=float), "scale": 1 / np.where(spread > 1e-12, spread, 1)}

    def apply(self, state: Arrays, X: np.ndarray) -> np.ndarray:
        return (X - state["centre"]) * state["scale"]


@dataclass(frozen=True, kw_only=True)
class Whiten(Projection):
    """WCCN: whiten the shrunken covariance within speakers.

    `between` adds that share of the covariance between speakers, so that a few large differences, such
    as sex, do not make all voices on one side look alike. Few speakers show the covariance poorly, so with
    `few` of them the shrinkage is halfway from `shrinkage` to 1.
    """

    shrinkage: Annotated[float, Range(1e-6, 1)] = 0.25
    between: Annotated[float, Range(0, 1e3)] = 0.15
    few: Annotated[float, Range(0, 1e6)] = 0.0

    def _whitener(self, X: np.ndarray, labels: np.ndarray, speakers: int) -> tuple[np.ndarray, np.ndarray]:
        """The class means, and the map."""
        from scipy.linalg import cholesky, get_lapack_funcs

        means, real = class_means(X, labels), np.flatnonzero(labels < speakers)
        scatter = np.zeros((X.shape[1], X.shape[1]), X.dtype)
        for rows in np.array_split(real, len(real) // 8192 + 1):
            residual = X[rows] - means[labels[rows]]
            scatter += residual.T @ residual
        average = max(float(np.trace(scatter)) / len(real) / len(scatter), 1e-12)
        shrinkage = self.shrinkage + (1 - self.shrinkage) * self.few / (self.few + speakers)
        scatter *= (1 - shrinkage) / len(real)
        scatter.flat[:: len(scatter) + 1] += max(shrinkage, 1e-4) * average
        spread = means - means.mean(axis=0)
        scatter += self.between / len(means) * (spread.T @ spread)
        root = cholesky(scatter, check_finite=False)
        return means, get_lapack_funcs("trtri", (root,))(root)[0]

    def fit(self, X: np.ndarray, labels: np.ndarray, speakers: int) -> Arrays:
        means, matrix = self._whitener(X, labels, speakers)
        return {"centre": means.mean(axis=0), "matrix": matrix}

    def apply(self, state: Arrays, X: np.ndarray) -> np.ndarray:
        return (X - state["centre"]) @ state["matrix"]


@dataclass(frozen=True, kw_only=True)
class Lda(Whiten):
    """`Whiten`, keeping only the directions in which the speakers' means differ, at one length."""

    def fit(self, X: np.ndarray, labels: np.ndarray, speakers: int) -> Arrays:
        means, matrix = self._whitener(X, labels, speakers)
        centre = means.mean(axis=0)
        axes = np.linalg.svd((means - centre) @ matrix, full_matrices=False)[2][: len(means) - 1]
        return {"centre": centre, "matrix": matrix @ axes.T}

    def apply(self, state: Arrays, X: np.ndarray) -> np.ndarray:
        Z = super().apply(state, X)
        # At this length the values have unit variance on average, as after standardising.
        return Z / np.maximum(np.sqrt(np.mean(Z * Z, axis=1, keepdims=True)), 1e-20)
