"""What the estimators share, and the two kernel classifiers above all."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TypeGuard, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from twinvoice.errors import TwinvoiceError
from twinvoice.models.kernels import Kernel, KernelForm, KernelName
from twinvoice.models.parameters import COUNT, FINITE, FUNCTION, NONE, POSITIVE, Rule, check_parameters, one_of

KERNEL_RULES = {
    "kernel": one_of(*get_args(KernelName)) | FUNCTION,
    "gamma": one_of("scale") | POSITIVE,
    "degree": COUNT,
    "coef0": FINITE,
    "max_basis": COUNT | NONE,
    "max_kernel_mb": POSITIVE,
    "max_iter": COUNT,
    "tol": POSITIVE,
}
_MOST_NAMED = 10  # classes in a warning


class DegenerateFitWarning(UserWarning):
    """The best fit gives every row the same score for some classes, which `degenerate_` lists."""


def check_no_overflow(squared_lengths: np.ndarray) -> None:
    """Of the rows or the columns of a kernel matrix."""
    if not np.isfinite(squared_lengths).all():
        raise TwinvoiceError("kernel: its values overflow; scale X, or lower gamma or degree")


def _is_plainly_valid(X: ArrayLike, estimator: BaseEstimator, dtypes: Sequence[type]) -> TypeGuard[np.ndarray]:
    """Whether scikit-learn's checks would pass `X` as it is. They take as long as a tenth of a small fit."""
    if type(X) is not np.ndarray or hasattr(estimator, "feature_names_in_"):
        return False
    return X.ndim == 2 and X.size > 0 and X.dtype in dtypes and bool(np.isfinite(X).all())


def validated_rows(estimator: BaseEstimator, X: ArrayLike, dtypes: Sequence[type], *, reset: bool) -> np.ndarray:
    """scikit-learn's `validate_data`, which is left for input that it has to convert or refuse."""
    if _is_plainly_valid(X, estimator, dtypes) and (reset or X.shape[1] == estimator.n_features_in_):
        estimator.n_features_in_ = X.shape[1]
        return X
    return validate_data(estimator, X, dtype=list(dtypes), reset=reset)


class KernelClassifier(ClassifierMixin, BaseEstimator):
    degree: int
    coef0: float
    max_basis: int | None

    def _training_data(self, X: ArrayLike, y: ArrayLike, rules: Mapping[str, Rule]) -> tuple[np.ndarray, np.ndarray]:
        """Validate, set `classes_`, and return the rows with their class numbers."""
        check_parameters(self, rules)
        rows, targets = validate_data(self, X, y, dtype=np.float64)
        if targets.dtype.kind not in "iubU":
            check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has one class, {self.classes_[0]!r}; at least two are needed")
        return rows, labels

    def _test_data(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validated_rows(self, X, [np.float64], reset=False)

    def _kernel(self, form: KernelForm, gamma: float | str, X: np.ndarray) -> Kernel:
        width = 1 / (X.shape[1] * X.var() or 1) if gamma == "scale" else gamma
        return Kernel(form, float(width), self.degree, self.coef0)

    def _report_degenerate(self, degenerate: np.ndarray, finding: str, remedy: str) -> None:
        """Set `degenerate_` from a mask of the classes, and warn if there are any."""
        self.degenerate_ = self.classes_[degenerate]
        count = len(self.degenerate_)
        if not count:
            return
        names = ", ".join(map(repr, self.degenerate_[:_MOST_NAMED].tolist()))
        if count > _MOST_NAMED:
            names += f" and {count - _MOST_NAMED} more"
        noun = "class" if count == 1 else "classes"
        message = f"{finding} for {noun} {names}, so every row scores alike there; {remedy}"
        warnings.warn(message, DegenerateFitWarning, stacklevel=3)

    def _basis_rows(self, labels: np.ndarray) -> np.ndarray:
        """Every row, or `max_basis` of them evenly spaced through the classes."""
        if self.max_basis is None or self.max_basis >= len(labels):
            return np.arange(len(labels))
        spaced = ((np.arange(self.max_basis) + 0.5) * len(labels) / self.max_basis).astype(int)
        return np.sort(np.argsort(labels, kind="stable")[spaced])
