"""The Relevance Vector Machine for classification (Sunitha and Chandra, eq. 1 to 9)."""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, softmax
from sklearn.exceptions import ConvergenceWarning

from twinvoice.compiled import aligned_zeros
from twinvoice.models import sparse_bayes
from twinvoice.models.base import KERNEL_RULES, KernelClassifier, check_no_overflow
from twinvoice.models.kernels import MAX_KERNEL_MB, KernelForm, check_kernel_memory
from twinvoice.models.parameters import LIST
from twinvoice.parallel import each, one_blas_thread

_BLOCK = 128  # kernel columns at a time, so that turning them into rows stays in cache
_RULES = KERNEL_RULES | {key: KERNEL_RULES[key] | LIST for key in ("kernel", "gamma")}


def _listed(value: object) -> list:
    return list(value) if isinstance(value, list | tuple) else [value]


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
    converged_ : whether every model settled, with its weights at the posterior mode.
    degenerate_ : the classes whose model kept no vector. `fit` names them in a `DegenerateFitWarning`.
    """

    def __init__(
        self,
        kernel: KernelForm | Sequence[KernelForm] = "rbf",
        gamma: float | str | Sequence[float | str] = "scale",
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

    def _kernel_settings(self) -> list[tuple[KernelForm, float | str]]:
        forms, widths = _listed(self.kernel), _listed(self.gamma)
        count = max(len(forms), len(widths))
        if not count or {len(forms), len(widths)} - {1, count}:
            raise ValueError(f"kernel lists {len(forms)} kernels, but gamma lists {len(widths)} widths")
        pairs = list(zip(forms * (count // len(forms)), widths * (count // len(widths)), strict=True))
        for form, width in pairs:
            KERNEL_RULES["kernel"].check("kernel", form)
            KERNEL_RULES["gamma"].check("gamma", width)
        return pairs

    def _basis(self, X: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each kernel at each centre and then the bias, as rows of length one, with the lengths that they had."""
        basis = aligned_zeros((len(self.kernels_) * len(centres) + 1, len(X)), X.dtype)
        for kernel, block in zip(self.kernels_, np.split(basis[:-1], len(self.kernels_)), strict=True):
            for start in range(0, len(centres), _BLOCK):
                block[start : start + _BLOCK] = kernel(X, centres[start : start + _BLOCK]).T
        basis[-1] = 1
        squared_lengths = np.einsum("ij,ij->i", basis, basis)
        check_no_overflow(squared_lengths)
        lengths = np.sqrt(squared_lengths)
        lengths[lengths == 0] = 1
        basis *= 1 / lengths[:, None]
        return basis, lengths

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, labels = self._training_data(X, y, _RULES)
        self.kernels_ = [self._kernel(form, width, X) for form, width in self._kernel_settings()]
        rows = self._basis_rows(labels)
        check_kernel_memory(len(self.kernels_) * len(rows), len(X), self.max_kernel_mb)

        def fit_one(label: int) -> tuple[np.ndarray, np.ndarray, int, bool]:
            return sparse_bayes.fit(basis, span, np.where(labels == label, 1.0, -1.0), self.tol, self.max_iter)

        with one_blas_thread():
            basis, lengths = self._basis(X, X[rows])
            span = sparse_bayes.NO_SPAN
            if all(kernel.form == "linear" for kernel in self.kernels_):
                span = sparse_bayes.Span.of(basis, np.column_stack([X, np.ones(len(X))]))
            fits = each(fit_one, [1] if len(self.classes_) == 2 else range(len(self.classes_)))
        weights, precisions, iterations, converged = (np.array(column) for column in zip(*fits, strict=True))
        weights, precisions = weights / lengths, precisions * lengths**2
        coef, alpha = (a[:, :-1].reshape(len(a), -1, len(rows)).swapaxes(0, 1) for a in (weights, precisions))
        kept = np.flatnonzero(coef.any(axis=(0, 1)))
        self.relevance_, self.relevance_vectors_ = rows[kept], X[rows[kept]]
        self.n_relevance_ = coef.any(axis=0).sum(axis=1)
        self.coef_, self.alpha_, self.intercept_ = coef[:, :, kept], alpha[:, :, kept], weights[:, -1]
        self.n_iter_ = int(iterations.max())
        self.converged_ = bool(converged.all() and np.isfinite(weights).all())
        if not self.converged_:
            remedy = "raise max_iter" if self.n_iter_ == self.max_iter else "scale X or raise gamma"
            message = f"RVC did not converge in {self.n_iter_} iterations; {remedy}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self._report_degenerate(
            np.broadcast_to(self.n_relevance_ == 0, self.classes_.shape),  # two classes share one model
            "RVC kept no relevance vector",
            "give each class more rows, or try another kernel or gamma",
        )
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log-odds y(x) of eq. 2: one for each class, or with two classes that of the second."""
        X = self._test_data(X)
        odds = np.tile(self.intercept_, (len(X), 1))
        for kernel, weights in zip(self.kernels_, self.coef_, strict=True):
            if weights.size:
                odds += kernel.expand(X, self.relevance_vectors_, weights.T)
        return odds[:, 0] if len(self.classes_) == 2 else odds

    def _class_odds(self, X: ArrayLike) -> np.ndarray:
        odds = self.decision_function(X)
        return np.column_stack([-odds, odds]) if odds.ndim == 1 else odds

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's sigmoid (eq. 4), scaled to sum to one."""
        return softmax(log_expit(self._class_odds(X)), axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self._class_odds(X).argmax(axis=1)
        return self.classes_[best]
