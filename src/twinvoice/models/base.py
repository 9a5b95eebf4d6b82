"""What the two kernel classifiers share."""

import warnings
from collections.abc import Mapping
from typing import get_args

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
        return validate_data(self, X, dtype=np.float64, reset=False)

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
