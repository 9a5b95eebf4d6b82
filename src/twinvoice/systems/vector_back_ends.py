"""Back ends that classify embeddings. What they learn is plain arrays, scored without scikit-learn."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.models.kernels import Kernel, KernelName, check_kernel_memory
from twinvoice.parts import Part
from twinvoice.schema import Count, Positive, Range
from twinvoice.storage import Arrays
from twinvoice.systems.embeddings import TrainingRows
from twinvoice.systems.projections import class_means
from twinvoice.systems.surroundings import Surroundings

if TYPE_CHECKING:
    from twinvoice.models.rvm import RVC

_FEW_SPEAKERS = 10
_NOBODY = -1  # the label of a made-up voice among a back end's training rows


def unit(X: np.ndarray) -> np.ndarray:
    return X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-20)


def _ignore_flat_fits() -> None:
    """They are kept under `flat` in place of a warning, since most fits are only folds or points of a grid."""
    from twinvoice.models.base import DegenerateFitWarning

    # `catch_warnings` is not safe in threads. This filter is added once, and covers only fits made from here.
    warnings.filterwarnings("ignore", category=DegenerateFitWarning, module=__name__, append=True)


@dataclass(frozen=True, kw_only=True)
class VectorBackEnd(Part):
    """Takes one of the `embeddings`."""

    needs_no_cohort: ClassVar[bool] = False  # given made-up voices, its scores mean something by themselves

    def training_rows(self, X: np.ndarray, labels: np.ndarray, speakers: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows to project and fit on, with their labels. Labels from `speakers` up are made-up voices."""
        return X[labels < speakers], labels[labels < speakers]

    def fit(self, X: np.ndarray, labels: np.ndarray) -> Arrays:
        raise NotImplementedError

    def score(self, state: Arrays, X: np.ndarray) -> np.ndarray:
        """Rows by speakers; higher is more alike."""
        raise NotImplementedError

    def learn(self, rows: TrainingRows, project: Callable[[np.ndarray], np.ndarray]) -> Arrays:
        """`fit` on the projected `training_rows`, unless a back end needs to know more of the rows."""
        X, labels = self.training_rows(rows.vectors, rows.labels, rows.speakers)
        return self.fit(project(X), labels)

    def judge(self, state: Arrays, X: np.ndarray, heard: Surroundings) -> np.ndarray:
        """`score`, unless a back end heeds what each row was heard in."""
        return self.score(state, X)

    def why_flat(self) -> str:
        """The cause and the remedy, if `fit` lists under `flat` speakers for whom every row scores alike."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Cosine(VectorBackEnd):
    """The cosine to each speaker's mean vector, scaled so that a speaker's own speech scores about 1.

    Raw cosines grow with the number of speakers. The scale undoes that: it is the typical length of a
    vector that the projection has not seen, taken from the made-up voices, over that of the means.
    """

    needs_no_cohort = True

    def training_rows(self, X: np.ndarray, labels: np.ndarray, speakers: int) -> tuple[np.ndarray, np.ndarray]:
        unseen = np.flatnonzero(labels >= speakers)
        unseen = unseen[:: len(unseen) // 256 + 1]
        rows = np.vstack([class_means(X, np.minimum(labels, speakers))[:speakers], X[unseen]])
        return rows, np.r_[:speakers, np.full(len(unseen), _NOBODY)]

    def _scale(self, X: np.ndarray, labels: np.ndarray) -> float:
        lengths, real = np.maximum(np.linalg.norm(X, axis=1), 1e-20), labels != _NOBODY
        return 1.0 if real.all() else float(lengths[~real].mean() / lengths[real].mean())

    def fit(self, X: np.ndarray, labels: np.ndarray) -> Arrays:
        return {"directions": self._scale(X, labels) * unit(X[labels != _NOBODY])}

    def score(self, state: Arrays, X: np.ndarray) -> np.ndarray:
        return unit(X) @ state["directions"].T


@dataclass(frozen=True, kw_only=True)
class KernelMachine(VectorBackEnd):
    """Scores K(x, basis) @ weights + bias. `gamma` is in units of one over the number of dimensions."""

    kernel: KernelName = "rbf"
    gamma: Positive = 1.0
    degree: Annotated[int, Range(1, 10)] = 3

    def _kernel(self, X: np.ndarray) -> Kernel:
        return Kernel(self.kernel, self.gamma / X.shape[1], self.degree)

    def unused_keys(self) -> tuple[str, ...]:
        return {"linear": ("gamma", "degree"), "rbf": ("degree",), "poly": ()}[self.kernel]

    def score(self, state: Arrays, X: np.ndarray) -> np.ndarray:
        return self._kernel(X).expand(X.astype(float), state["basis"], state["weights"]) + state["bias"]


@dataclass(frozen=True, kw_only=True)
class TwinSvm(KernelMachine):
    """Cong et al., eq. 11. With `planes="both"`, the distance from the plane of eq. 9 counts in favour."""

    C: Positive = 10.0
    C_rest: Positive | None = None
    epsilon: Positive = 2**-7
    solver: Literal["active_set", "osqp"] = "active_set"
    distance: Literal["absolute", "perpendicular"] = "absolute"
    planes: Literal["own", "both"] = "own"
    max_basis: Count | None = None

    def fit(self, X: np.ndarray, labels: np.ndarray) -> Arrays:
        from twinvoice.models.twin_svm import TwinSVC

        _ignore_flat_fits()
        model = TwinSVC(
            self.C,
            self.kernel,
            self._kernel(X).gamma,
            self.epsilon,
            self.solver,
            self.distance,
            C_rest=self.C_rest,
            rest_planes=self.planes == "both",
            degree=self.degree,
            max_basis=self.max_basis,
        ).fit(X, labels)
        weights, bias = model.coef_.T / model.units_, model.intercept_ / model.units_
        if self.planes == "both" and len(model.classes_) == 2:
            weights, bias = weights[:, [0, 1, 1, 0]], bias[[0, 1, 1, 0]]
        learned = {"basis": model.basis_, "weights": weights, "bias": bias}
        return learned | {"largest_multiplier": np.array(model.dual_coef_.max()), "flat": model.degenerate_}

    def why_flat(self) -> str:
        other = "raise gamma" if self.kernel == "rbf" else "use kernel=rbf"
        return f"with kernel={self.kernel} and C={self.C:g} the best planes have zero weights; lower C, or {other}"

    def score(self, state: Arrays, X: np.ndarray) -> np.ndarray:
        distances = np.abs(super().score(state, X))
        if self.planes == "own":
            return -distances
        own, rest = np.hsplit(distances, 2)
        return rest - own


def _svm_with_libsvm(gram: np.ndarray, sign: np.ndarray, C: float) -> tuple[np.ndarray, float]:
    """`SVC(kernel="precomputed")` without its input checks, which take longer than a small fit.

    They would slow the baseline of a claim about time, hence this private module. pyproject.toml caps
    scikit-learn's version for it, and tests/systems/test_parts.py compares it with `SVC`.
    """
    from sklearn.svm import _libsvm

    _libsvm.set_verbosity_wrap(0)
    # A small C shrinks every decision value, so the tolerance must shrink with it.
    support, _, _, coefficients, intercept, *_ = _libsvm.fit(
        gram, -sign, kernel="precomputed", C=C, tol=1e-3 * min(1, C)
    )
    weights = np.zeros(len(sign))
    weights[support] = coefficients[0]
    return weights, float(intercept[0])


def _svm_with_osqp(gram: np.ndarray, sign: np.ndarray, C: float) -> tuple[np.ndarray, float]:
    from twinvoice.models.twin_dual import solve_box_with_osqp

    a = solve_box_with_osqp(gram * np.outer(sign, sign), C, 1e-6, A=sign[None], b=np.zeros(1))
    a[a < 1e-6 * a.max()] = 0
    gaps, at_top = sign - gram @ (a * sign), a > C * (1 - 1e-6)
    # The KKT conditions bound the bias from both sides, and the bounds meet on any free vector.
    lower, upper = np.where(sign > 0, ~at_top, a > 0), np.where(sign > 0, a > 0, ~at_top)
    return a * sign, float(gaps[lower].max() + gaps[upper].min()) / 2


@dataclass(frozen=True, kw_only=True)
class Svm(KernelMachine):
    """scikit-learn's SVM, one against all, on a kernel matrix that all speakers share."""

    C: Positive = 1.0
    solver: Literal["libsvm", "osqp"] = "libsvm"

    def fit(self, X: np.ndarray, labels: np.ndarray) -> Arrays:
        check_kernel_memory(len(X), len(X))
        X = X.astype(float)
        gram, solve = self._kernel(X)(X, X), _svm_with_osqp if self.solver == "osqp" else _svm_with_libsvm
        solved = [solve(gram, np.where(labels == speaker, 1.0, -1.0), self.C) for speaker in range(labels.max() + 1)]
        weights, bias = (np.array(side).T for side in zip(*solved, strict=True))
        return {"basis": X, "weights": weights, "bias": bias, "vectors": np.count_nonzero(weights, axis=0)}


@dataclass(frozen=True, kw_only=True)
class Rvm(KernelMachine):
    """Sunitha and Chandra, eq. 1: each speaker's log-odds, from at most `rows` training rows each.

    After LDA, the training rows of a few speakers lie on as few points. Nearly any one vector then separates
    them, and the sparsest model says nothing about other speech. So with few speakers, if there are made-up
    voices, these count against every speaker, and a speaker's only candidate vector is that speaker's mean.
    Many speakers are as easily separated; `candidates="mean"` gives each that one vector too.
    """

    needs_no_cohort = True

    rows: Count = 64
    candidates: Literal["rows", "mean"] = "rows"
    max_basis: Count | None = None

    def training_rows(self, X: np.ndarray, labels: np.ndarray, speakers: int) -> tuple[np.ndarray, np.ndarray]:
        members = (np.flatnonzero(labels == speaker) for speaker in range(speakers))
        kept = np.concatenate([m[np.linspace(0, len(m) - 1, min(len(m), self.rows)).astype(int)] for m in members])
        if speakers > _FEW_SPEAKERS:
            return X[kept], labels[kept]
        made_up = np.flatnonzero(labels >= speakers)
        made_up = made_up[:: len(made_up) // 128 + 1]
        return X[np.r_[kept, made_up]], np.r_[labels[kept], np.full(len(made_up), _NOBODY)]

    def _fitted(self, model: "RVC", X: np.ndarray, labels: np.ndarray) -> "RVC":
        _ignore_flat_fits()
        if not model.fit(X, labels).converged_:
            raise TwinvoiceError(f"the RVM did not converge with kernel={self.kernel} and gamma={self.gamma}")
        return model

    def _fit_on_means(self, X: np.ndarray, labels: np.ndarray) -> Arrays:
        from twinvoice.models.rvm import RVC

        means = class_means(X[labels != _NOBODY], labels[labels != _NOBODY])
        ends = []  # the log-odds are linear in the likeness to the mean, so their values at 0 and 1 fix them
        for speaker, likeness in enumerate(self._kernel(X)(means, X)):
            model = self._fitted(RVC("linear", 1.0, max_basis=8), likeness[:, None], labels == speaker)
            ends.append(model.decision_function([[0], [1]]))
        bias, slopes = np.array(ends)[:, 0], np.diff(ends)[:, 0]
        learned = {"basis": means, "weights": np.diag(slopes), "bias": bias}
        return learned | {"vectors": (slopes != 0).astype(int), "flat": np.flatnonzero(slopes == 0)}

    def fit(self, X: np.ndarray, labels: np.ndarray) -> Arrays:
        from twinvoice.models.rvm import RVC

        if _NOBODY in labels or self.candidates == "mean":
            return self._fit_on_means(X.astype(float), labels)
        model = RVC(self.kernel, self._kernel(X).gamma, degree=self.degree, max_basis=self.max_basis)
        self._fitted(model, X, labels)
        weights, bias, vectors = model.coef_[0].T, model.intercept_, model.n_relevance_
        if len(bias) == 1:
            weights, bias, vectors = weights * [-1, 1], bias * [-1, 1], vectors.repeat(2)
        learned = {"basis": model.relevance_vectors_, "weights": weights, "bias": bias}
        # Under a very wide kernel a vector is only another bias, and counts for no more than none.
        varies = np.ptp(self._kernel(X)(X.astype(float), model.relevance_vectors_), axis=0) > 1e-9
        return learned | {"vectors": vectors, "flat": np.flatnonzero(~weights[varies].any(axis=0))}

    def why_flat(self) -> str:
        return (
            f"with kernel={self.kernel} the RVM kept no vector that tells speech apart; "
            "give it more training segments, or another kernel or gamma"
        )
