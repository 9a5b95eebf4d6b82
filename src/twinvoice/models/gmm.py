"""The diagonal Gaussian mixture as a scikit-learn estimator."""

import copy
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted, validate_data

from twinvoice.models.mixture import Mixture, Scorer, adapted_means, fit_mixture
from twinvoice.parallel import one_blas_thread

_FLOATS = [np.float64, np.float32]


class DiagonalGMM(DensityMixin, BaseEstimator):
    """A Gaussian mixture with diagonal covariances, fitted by EM (Cong et al., eq. 1 to 6).

    Parameters and learned attributes are named as in `sklearn.mixture.GaussianMixture`. The start is
    k-means, unless `warm_start` continues an earlier fit. Single-precision input is computed in
    single precision.
    """

    _parameter_constraints: ClassVar[dict] = {
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
        "reg_covar": [Interval(Real, 0, None, closed="neither")],
        "warm_start": ["boolean"],
    }

    def __init__(
        self,
        n_components: int = 1,
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: Any = None,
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

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        resume = self.warm_start and hasattr(self, "means_")
        X = validate_data(self, X, dtype=_FLOATS, reset=not resume)
        with one_blas_thread():
            mixture, self.lower_bound_, self.n_iter_, self.converged_ = fit_mixture(
                X,
                self.n_components,
                check_random_state(self.random_state).randint(2**31 - 1),
                max_iter=self.max_iter,
                tol=float(self.tol),
                floor=self.reg_covar,
                start=self._mixture() if resume else None,
            )
        self.weights_, self.means_, self.covariances_ = mixture
        if not self.converged_:
            warnings.warn(f"EM did not converge in {self.max_iter} iterations", ConvergenceWarning, stacklevel=2)
        return self

    def _mixture(self) -> Mixture:
        return Mixture(self.weights_, self.means_, self.covariances_)

    def _apply(self, method: Any, X: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=_FLOATS, reset=False)
        with one_blas_thread():
            return method(Scorer(self._mixture(), X.dtype), X)

    def score_samples(self, X: Any) -> np.ndarray:
        """The log-likelihood of each row."""
        return self._apply(Scorer.log_likelihoods, X)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood."""
        return float(self._apply(Scorer.mean_log_likelihood, X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The posterior of each component (eq. 6)."""
        return self._apply(Scorer.posteriors, X)

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def adapt(self, X: Any, relevance: float = 16.0) -> Self:
        """A copy whose means are MAP-adapted to `X`; a mean moves halfway on `relevance` frames."""
        if not relevance > 0:
            raise ValueError(f"relevance must be positive, not {relevance}")
        counts, sums = self._apply(Scorer.statistics, X)
        adapted = copy.deepcopy(self)
        adapted.means_ = adapted_means(self._mixture(), counts, sums, relevance)
        return adapted
