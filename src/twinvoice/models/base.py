"""What the two kernel classifiers share."""

from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from twinvoice.models.kernels import Kernel, KernelName

POSITIVE = Interval(Real, 0, None, closed="neither")
COUNT = Interval(Integral, 1, None, closed="left")
KERNEL_CONSTRAINTS: dict[str, list] = {
    "kernel": [StrOptions(set(get_args(KernelName))), callable],
    "gamma": [StrOptions({"scale"}), POSITIVE],
    "degree": [COUNT],
    "coef0": [Interval(Real, None, None, closed="neither")],
    "max_basis": [COUNT, None],
    "max_kernel_mb": [POSITIVE],
    "max_iter": [COUNT],
    "tol": [POSITIVE],
}


class KernelClassifier(ClassifierMixin, BaseEstimator):
    degree: int
    coef0: float
    max_basis: int | None

    def _training_data(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Validate, set `classes_`, and return the rows with their class numbers."""
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64)
        if y.dtype.kind not in "iubU":
            check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has one class, {self.classes_[0]!r}; at least two are needed")
        return X, labels

    def _test_data(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _kernel(self, form: Any, gamma: float | str, X: np.ndarray) -> Kernel:
        width = 1 / (X.shape[1] * X.var() or 1) if gamma == "scale" else gamma
        return Kernel(form, float(width), self.degree, self.coef0)

    def _basis_rows(self, labels: np.ndarray) -> np.ndarray:
        """Every row, or `max_basis` of them evenly spaced through the classes."""
        if self.max_basis is None or self.max_basis >= len(labels):
            return np.arange(len(labels))
        spaced = ((np.arange(self.max_basis) + 0.5) * len(labels) / self.max_basis).astype(int)
        return np.sort(np.argsort(labels, kind="stable")[spaced])
