"""The Relevance Vector Machine for classification (Sunitha and Chandra, eq. 1 to 9)."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import log_expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import validate_parameter_constraints

from twinvoice.models import sparse_bayes
from twinvoice.models.base import KERNEL_CONSTRAINTS, KernelClassifier
from twinvoice.models.kernels import MAX_KERNEL_MB, check_kernel_memory
from twinvoice.parallel import each, one_blas_thread

_BLOCK = 128  # kernel columns at a time, so that turning them into rows stays in cache


class RVC(KernelClassifier):
    """Sparse Bayesian kernel classifier; with more than two classes, each against the rest.

    Parameters
    ----------
    kernel : "linear", "poly", "rbf", or a function of two sets of rows (eq. 1). A list of them gives
        the multi-kernel model of eq. 2, which may keep any kernel at any training row.
    gamma : as in `sklearn.svm.SVC`; a list gives one width for each kernel, or several for one.
    degree, coef0 : of the polynomial kernel.
    max_basis : consider at most this many rows as relevance vectors.
    max_kernel_mb : refuse, before allocating it, a kernel matrix larger than this.
    tol, max_iter : stop when no step gains `tol` in log marginal likelihood, or after `max_iter`.

    Attributes
    ----------
    relevance_, relevance_vectors_ : the indices and the rows that any model kept.
    n_relevance_ : how many rows each model kept. Two classes need one model, for the second class.
    coef_, intercept_ : weights (kernels by models by relevance vectors), and each model's bias.
    alpha_ : the prior precisions of `coef_`, infinite where a weight is pruned.
    """

    _parameter_constraints: ClassVar[dict] = KERNEL_CONSTRAINTS | {
        key: [*KERNEL_CONSTRAINTS[key], list, tuple] for key in ("kernel", "gamma")
    }

    def __init__(
        self,
        kernel: Any = "rbf",
        gamma: Any = "scale",
        *,
        degree: int = 3,
        coef0: float = 1.0,
        max_basis: int | None = None,
        max_kernel_mb: float = MAX_KERNEL_MB,
        tol: float = 1e-3,
        max_iter: int = 10_000,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.max_basis = max_basis
        self.max_kernel_mb = max_kernel_mb
        self.tol = tol
        self.max_iter = max_iter

    def _kernel_settings(self) -> list[tuple[Any, Any]]:
        forms, widths = (list(v) if isinstance(v, list | tuple) else [v] for v in (self.kernel, self.gamma))
        count = max(len(forms), len(widths))
        if not count or {len(forms), len(widths)} - {1, count}:
            raise ValueError(f"kernel lists {len(forms)} kernels, but gamma lists {len(widths)} widths")
        pairs = list(zip(forms * (count // len(forms)), widths * (count // len(widths)), strict=True))
        for form, width in pairs:
            validate_parameter_constraints(KERNEL_CONSTRAINTS, {"kernel": form, "gamma": width}, "RVC")
        return pairs

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = self._training_data(X, y)
        self.kernels_ = [self._kernel(form, width, X) for form, width in self._kernel_settings()]
        rows = self._basis_rows(labels)
        check_kernel_memory(len(self.kernels_) * len(rows), len(X), self.max_kernel_mb)

        def fit_one(label: int) -> tuple[np.ndarray, np.ndarray, int]:
            return sparse_bayes.fit(basis, np.where(labels == label, 1.0, -1.0), self.tol, self.max_iter)

        with one_blas_thread():
            basis = np.empty((len(self.kernels_) * len(rows) + 1, len(X)))
            for kernel, block in zip(self.kernels_, np.split(basis[:-1], len(self.kernels_)), strict=True):
                for start in range(0, len(rows), _BLOCK):
                    centres = X[rows[start : start + _BLOCK]]
                    block[start : start + _BLOCK] = kernel(X, centres).T
            basis[-1] = 1
            lengths = np.sqrt(np.einsum("ij,ij->i", basis, basis))
            lengths[lengths == 0] = 1
            basis *= 1 / lengths[:, None]
            fits = each(fit_one, [1] if len(self.classes_) == 2 else range(len(self.classes_)))
        weights, precisions, iterations = (np.array(column) for column in zip(*fits, strict=True))
        weights, precisions = weights / lengths, precisions * lengths**2
        coef, alpha = (a[:, :-1].reshape(len(a), -1, len(rows)).swapaxes(0, 1) for a in (weights, precisions))
        kept = np.flatnonzero(coef.any(axis=(0, 1)))
        self.relevance_, self.relevance_vectors_ = rows[kept], X[rows[kept]]
        self.n_relevance_ = coef.any(axis=0).sum(axis=1)
        self.coef_, self.alpha_, self.intercept_ = coef[:, :, kept], alpha[:, :, kept], weights[:, -1]
        self.n_iter_ = int(iterations.max())
        self.converged_ = self.n_iter_ < self.max_iter
        if not self.converged_:
            warnings.warn(f"RVC did not converge in {self.max_iter} iterations", ConvergenceWarning, stacklevel=2)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds y(x) of eq. 2: one for each class, or with two classes that of the second."""
        X = self._test_data(X)
        odds = np.tile(self.intercept_, (len(X), 1))
        for kernel, weights in zip(self.kernels_, self.coef_, strict=True):
            if weights.size:
                odds += kernel.expand(X, self.relevance_vectors_, weights.T)
        return odds[:, 0] if len(self.classes_) == 2 else odds

    def _class_odds(self, X: Any) -> np.ndarray:
        odds = self.decision_function(X)
        return np.column_stack([-odds, odds]) if odds.ndim == 1 else odds

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's sigmoid (eq. 4), scaled to sum to one."""
        return softmax(log_expit(self._class_odds(X)), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        best = self._class_odds(X).argmax(axis=1)
        return self.classes_[best]
