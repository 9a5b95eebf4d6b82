"""The multi-class Twin Support Vector Machine (Cong et al., eq. 8 to 11)."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from twinvoice.models import active_set
from twinvoice.models.base import KERNEL_RULES, KernelClassifier, check_no_overflow
from twinvoice.models.kernels import MAX_KERNEL_MB, KernelForm, check_kernel_memory
from twinvoice.models.parameters import BOOLEAN, NONE, NOT_NEGATIVE, POSITIVE, one_of
from twinvoice.models.twin_dual import Design, Dual, solve_box_with_osqp
from twinvoice.parallel import each, one_blas_thread

_THREADS_FROM = 600  # rows; below this a plane is solved faster than it is handed to a thread
_GRAM_BLOCK = 512
_FLAT = 1e-5  # of a plane's largest value: a spread within the solvers' error
_RULES = KERNEL_RULES | {
    "C": POSITIVE,
    "C_rest": POSITIVE | NONE,
    "epsilon": POSITIVE,
    "solver": one_of("active_set", "osqp"),
    "distance": one_of("absolute", "perpendicular"),
    "rest_planes": BOOLEAN,
    "threshold": NOT_NEGATIVE | NONE,
}


def _gram(F: np.ndarray) -> np.ndarray:
    """FF', with the blocks of its lower triangle shared between threads."""
    gram = np.empty((len(F), len(F)))

    def fill(start: int) -> None:
        band = slice(start, start + _GRAM_BLOCK)
        gram[band, band] = F[band] @ F[band].T
        np.matmul(F[band], F[:start].T, out=gram[band, :start])
        gram[:start, band] = gram[band, :start].T

    each(fill, range(0, len(F), _GRAM_BLOCK)[::-1])
    return gram


def _are_flat(planes: np.ndarray, F: np.ndarray) -> np.ndarray:
    """Which planes have the same value at every training row.

    With a large C, a class that lies among the others gains less by tilting its plane towards its own
    rows than it pays for the others that come near. Zero weights and a bias of -1 are then the optimum.
    """

    def spread_within(values: np.ndarray, share: float) -> np.ndarray:
        return np.ptp(values, axis=1) <= share * np.abs(values).max(axis=1)

    flat = spread_within(planes @ F[:: len(F) // 8 + 1].T, 2 * _FLAT)  # a few rows clear nearly every plane
    flat[flat] = spread_within(planes[flat] @ F.T, _FLAT)
    return flat


class TwinSVC(KernelClassifier):
    """One plane for each class, close to its own rows and at least 1 away from all others.

    Parameters
    ----------
    C : penalty of eq. 8.
    kernel : "linear", "poly", "rbf", or a function of two sets of rows. "linear" fits planes in the
        input space.
    gamma, degree, coef0 : as in `sklearn.svm.SVC`.
    epsilon : ridge that makes H'H invertible.
    solver : "active_set", or "osqp" through qpsolvers. Both solve the same dual.
    distance : "absolute" is eq. 11 as printed; "perpendicular" divides by the norm of the weights.
    C_rest : penalty of eq. 9, by default `C`. With two classes, eq. 9 gives the second one's plane.
    rest_planes : also solve eq. 9 for each of many classes, which `verification_scores` needs.
    threshold, reject_label : `predict` gives the label to a row farther than this from every plane.
    max_basis : expand the planes on at most this many rows, for data too large for an exact kernel.
    max_kernel_mb : refuse, before allocating it, a kernel matrix larger than this.
    tol, max_iter : the KKT violation allowed, and the most working sets tried for a plane.

    Attributes
    ----------
    basis_, coef_, intercept_ : plane i is K(x, basis_) @ coef_[i] + intercept_[i] = 0 (eq. 10). The
        planes of eq. 9, if any, follow those of the classes.
    dual_coef_ : the multipliers, planes by training rows.
    degenerate_ : the classes whose plane has zero weights, and so is as far from one row as from any other.
        `fit` names them in a `DegenerateFitWarning`.
    """

    def __init__(
        self,
        C: float = 10.0,
        kernel: KernelForm = "rbf",
        gamma: float | str = "scale",
        epsilon: float = 2**-7,
        solver: str = "active_set",
        distance: str = "absolute",
        *,
        C_rest: float | None = None,
        rest_planes: bool = False,
        threshold: float | None = None,
        reject_label: str | float | None = None,
        degree: int = 3,
        coef0: float = 1.0,
        max_basis: int | None = None,
        max_kernel_mb: float = MAX_KERNEL_MB,
        tol: float = 1e-6,
        max_iter: int = 10_000,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.epsilon = epsilon
        self.solver = solver
        self.distance = distance
        self.C_rest = C_rest
        self.rest_planes = rest_planes
        self.threshold = threshold
        self.reject_label = reject_label
        self.degree = degree
        self.coef0 = coef0
        self.max_basis = max_basis
        self.max_kernel_mb = max_kernel_mb
        self.tol = tol
        self.max_iter = max_iter

    def _design(self, X: np.ndarray, labels: np.ndarray) -> Design:
        self.kernel_ = self._kernel(self.kernel, self.gamma, X)
        self.basis_ = np.eye(X.shape[1]) if self.kernel == "linear" else X[self._basis_rows(labels)]
        check_kernel_memory(len(X), len(X) if self.solver == "osqp" else len(self.basis_), self.max_kernel_mb)
        F = np.empty((len(X), len(self.basis_) + 1))
        F[:, -1] = 1

        def fill(start: int) -> None:
            F[start : start + _GRAM_BLOCK, :-1] = self.kernel_(X[start : start + _GRAM_BLOCK], self.basis_)

        each(fill, range(0, len(X), _GRAM_BLOCK))
        squared_lengths = np.einsum("ij,ij->i", F, F)
        check_no_overflow(squared_lengths)
        # FF' pays for itself when many planes share it; without it each plane works through F.
        shared = len(X) <= 100 * len(self.classes_) and len(X) ** 2 * 8 <= self.max_kernel_mb * 2**20
        gram = _gram(F) if shared or len(self.basis_) >= len(X) else np.zeros((0, 0))
        return Design(F, gram, float(squared_lengths.max()))

    def _solve(self, design: Design, own: np.ndarray, C: float) -> tuple[np.ndarray, np.ndarray, int]:
        dual = Dual.of(design, own, self.epsilon)
        if self.solver == "osqp":
            multipliers, rounds = np.zeros(len(own)), 0
            multipliers[~own] = solve_box_with_osqp(dual.hessian(), C, self.tol)
        else:
            multipliers, rounds = active_set.solve(
                design.rows, design.gram, dual.factor, dual.scale, dual.sign, own, C, self.tol, self.max_iter
            )
        return dual.plane(multipliers), multipliers, rounds

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, labels = self._training_data(X, y, _RULES)
        count = len(self.classes_)
        first, second = float(self.C), float(self.C_rest or self.C)
        # Eq. 9 is eq. 8 for the other rows, with the plane negated.
        problems = [(labels == i, first, 1) for i in range(1 if count == 2 else count)]
        if count == 2 or self.rest_planes:
            problems += [(~own, second, -1) for own, _, _ in problems]

        def solve(problem: tuple[np.ndarray, float, int]) -> tuple[np.ndarray, np.ndarray, int]:
            plane, multipliers, rounds = self._solve(design, *problem[:2])
            return problem[2] * plane, multipliers, rounds

        with one_blas_thread():
            design = self._design(X, labels)
            solved = each(solve, problems) if len(X) >= _THREADS_FROM else map(solve, problems)
            planes, self.dual_coef_, rounds = (np.array(column) for column in zip(*solved, strict=True))
            flat = _are_flat(planes[:count], design.rows)
        self.coef_, self.intercept_ = planes[:, :-1], planes[:, -1]
        norms = np.linalg.norm(self.coef_, axis=1)
        self.units_ = np.where((norms > 0) & (self.distance == "perpendicular"), norms, 1.0)
        self.n_iter_ = max(1, int(rounds.max()))
        self.converged_ = bool(rounds.max() < self.max_iter and np.isfinite(planes).all())
        if not self.converged_:
            warnings.warn("the dual did not converge; scale X or raise epsilon", ConvergenceWarning, stacklevel=2)
        self._report_degenerate(
            flat,
            f"at C={self.C:g}, TwinSVC's best plane has zero weights",
            "lower C, or use the rbf kernel with scaled X and a larger gamma",
        )
        return self

    def _all_distances(self, X: ArrayLike) -> np.ndarray:
        X = self._test_data(X)
        return np.abs(self.kernel_.expand(X, self.basis_, self.coef_.T) + self.intercept_) / self.units_

    def distances(self, X: ArrayLike) -> np.ndarray:
        """The distance of each row from each class's plane (eq. 11)."""
        return self._all_distances(X)[:, : len(self.classes_)]

    def verification_scores(self, X: ArrayLike) -> np.ndarray:
        """Rows by classes: how much nearer a row is to the plane of eq. 8 than to that of eq. 9."""
        distances, count = self._all_distances(X), len(self.classes_)
        if count == 2:
            return distances[:, ::-1] - distances
        if distances.shape[1] == count:
            raise ValueError("verification_scores needs a fit with rest_planes=True")
        return distances[:, count:] - distances[:, :count]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Minus the distances; with two classes, one value that is positive for the second."""
        distances = self.distances(X)
        return distances[:, 0] - distances[:, 1] if len(self.classes_) == 2 else -distances

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of the nearest plane (eq. 11), or `reject_label` beyond `threshold`."""
        distances = self.distances(X)
        nearest = self.classes_[distances.argmin(axis=1)]
        if self.threshold is None:
            return nearest
        alike = np.asarray(self.reject_label).dtype.kind == nearest.dtype.kind
        return np.where(
            distances.min(axis=1) > self.threshold,
            np.asarray(self.reject_label),
            nearest if alike else nearest.astype(object),
        )
