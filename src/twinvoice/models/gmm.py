"""The diagonal Gaussian mixture as a scikit-learn estimator."""

import copy
import warnings
from collections.abc import Callable
from functools import lru_cache
from numbers import Integral
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from twinvoice.models.base import validated_rows
from twinvoice.models.mixture import Mixture, Scorer, adapted_means, fit_mixture
from twinvoice.models.parameters import (
    BOOLEAN,
    COUNT,
    NONE,
    NOT_NEGATIVE,
    POSITIVE,
    RANDOM_STATE,
    SEED,
    check_parameters,
)

R = TypeVar("R")

_FLOATS = [np.float64, np.float32]
_RULES = {
    "n_components": COUNT,
    "max_iter": COUNT,
    "tol": NOT_NEGATIVE,
    "random_state": SEED | RANDOM_STATE | NONE,
    "reg_covar": POSITIVE,
    "warm_start": BOOLEAN,
}


def _draw_seed(random_state: int | np.random.RandomState | None) -> int:
    return check_random_state(random_state).randint(2**31 - 1)


_remembered_seed = lru_cache(_draw_seed)  # making a RandomState from a number takes a tenth of a small fit


class DiagonalGMM(DensityMixin, BaseEstimator):
    """A Gaussian mixture with diagonal covariances, fitted by EM (Cong et al., eq. 1 to 6).

    Parameters and learned attributes are named as in `sklearn.mixture.GaussianMixture`. The start is
    k-means, unless `warm_start` continues an earlier fit. Single-precision input is computed in
    single precision only where that keeps half the digits of each log density.
    """

    def __init__(
        self,
        n_components: int = 1,
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: int | np.random.RandomState | None = None,
        *,
        reg_covar: float = 1e-6,
        warm_start: bool = False,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.reg_covar = reg_covar
        self.warm_start = warm_start

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        check_parameters(self, _RULES)
        resume = self.warm_start and hasattr(self, "means_")
        frames = validated_rows(self, X, _FLOATS, reset=not resume)
        draw = _remembered_seed if isinstance(self.random_state, Integral) else _draw_seed
        mixture, self.lower_bound_, self.n_iter_, self.converged_ = fit_mixture(
            frames,
            self.n_components,
            draw(self.random_state),
            max_iter=self.max_iter,
            tol=float(self.tol),
            floor=self.reg_covar,
            start=self._mixture() if resume else None,
            strict=True,
        )
        self.weights_, self.means_, self.covariances_ = mixture
        if not self.converged_:
            warnings.warn(f"EM did not converge in {self.max_iter} iterations", ConvergenceWarning, stacklevel=2)
        return self

    def _mixture(self) -> Mixture:
        return Mixture(self.weights_, self.means_, self.covariances_)

    def _apply(self, method: Callable[[Scorer, np.ndarray], R], X: ArrayLike) -> R:
        check_is_fitted(self)
        frames = validated_rows(self, X, _FLOATS, reset=False)
        return method(Scorer(self._mixture(), frames.dtype, strict=True), frames)

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The log-likelihood of each row."""
        return self._apply(Scorer.log_likelihoods, X)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log-likelihood."""
        return float(self._apply(Scorer.mean_log_likelihood, X))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The posterior of each component (eq. 6)."""
        return self._apply(Scorer.posteriors, X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def adapt(self, X: ArrayLike, relevance: float = 16.0) -> Self:
        """A copy whose means are MAP-adapted to `X`; a mean moves halfway on `relevance` frames."""
        POSITIVE.check("relevance", relevance)
        counts, sums = self._apply(Scorer.statistics, X)
        adapted = copy.deepcopy(self)
        adapted.means_ = adapted_means(self._mixture(), counts, sums, relevance)
        return adapted
