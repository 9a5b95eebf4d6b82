import os
from pathlib import Path

import fastrvm
import numba
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_expit, logsumexp
from scipy.stats import norm
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from twinvoice import RVC
from twinvoice.models import sparse_bayes
from twinvoice.models.base import DegenerateFitWarning


@pytest.mark.parametrize(("name", "gamma", "worst"), [("ripley", 4, 0.105), ("pima", 0.04, 0.22)])
def test_tippings_reference_results(reference, name, gamma, worst):
    train, test = (pd.read_csv(reference / f"{name}_{part}.csv") for part in ("train", "test"))
    X, Z = train.iloc[:, :-1], test.iloc[:, :-1]
    if name == "pima":
        X, Z = (X - X.mean()) / X.std(), (Z - X.mean()) / X.std()
    model = RVC(gamma=gamma).fit(X, train.iloc[:, -1])
    assert 1 - model.score(Z, test.iloc[:, -1]) <= worst
    assert len(model.relevance_vectors_) <= 8


@pytest.mark.parametrize("seed", range(4))
def test_it_is_as_accurate_and_as_sparse_as_fastrvm(seed):
    X, y = make_moons(2200, noise=0.3, random_state=seed)
    ours, theirs = (
        model.fit(X[:200], y[:200]) for model in (RVC(gamma=2.0), fastrvm.RVC(gamma=2.0, fit_intercept=True))
    )
    assert ours.score(X[200:], y[200:]) > theirs.score(X[200:], y[200:]) - 0.015
    assert ours.n_relevance_[0] <= theirs.n_relevance_[0] + 2
    assert np.abs(ours.predict_proba(X) - theirs.predict_proba(X)).mean() < 0.05


def test_a_shortlist_of_candidates_finds_as_good_a_model():
    X, y = make_moons(4000, noise=0.3, random_state=0)
    listed, plain = (RVC(gamma=2.0, max_basis=count).fit(X[:1100], y[:1100]) for count in (None, 1000))
    assert listed.score(X[1100:], y[1100:]) > plain.score(X[1100:], y[1100:]) - 0.01
    assert listed.converged_ and listed.n_relevance_[0] <= plain.n_relevance_[0] + 3


def test_the_weights_are_the_posterior_mode_of_eq_6():
    X, y = make_moons(200, noise=0.3, random_state=0)
    model = RVC(gamma=2.0, tol=1e-6).fit(X, y)
    gradient = model.kernels_[0](X, model.relevance_vectors_).T @ (y - expit(model.decision_function(X)))
    np.testing.assert_allclose(gradient, (model.alpha_ * model.coef_).ravel(), atol=5e-3)


def test_it_converges_on_many_small_classes():
    X, y = make_blobs(300, 24, centers=50, cluster_std=4, random_state=0)
    model = RVC().fit(X, y)
    assert model.n_iter_ < 500 and model.score(X, y) > 0.95
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_the_multi_kernel_form_keeps_the_kernel_that_fits():
    X = np.random.default_rng(0).uniform(-2, 2, (400, 2))
    y = (X[:, 0] > 0) ^ (np.linalg.norm(X - [1, 0], axis=1) < 0.6)
    both = RVC(["linear", "rbf"], 4.0).fit(X, y)
    assert both.coef_.any(axis=(1, 2)).tolist() == [True, True]
    assert both.score(X, y) > max(0.97, RVC("linear").fit(X, y).score(X, y))
    assert both.n_relevance_[0] < RVC("rbf", 4.0).fit(X, y).n_relevance_[0]


def test_a_model_that_prunes_everything_gives_even_odds():
    with pytest.warns(DegenerateFitWarning):
        model = RVC().fit([[0], [0], [1], [1]], [0, 1, 0, 1])
    assert model.relevance_vectors_.shape == (0, 1)
    assert model.predict_proba([[0.5]]).tolist() == [[0.5, 0.5]]


def rare_class(seed):
    """A few rows among hundreds, and a kernel up to a thousand times too wide."""
    rng = np.random.default_rng(seed)
    rows, columns, rare = rng.integers(200, 1100), rng.integers(2, 50), rng.integers(1, 7)
    X = rng.normal(size=(rows, columns))
    X[:rare] = rng.uniform(0.3, 1) * X[:rare] + rng.uniform(0.3, 2) * rng.normal(size=columns)
    return X, np.arange(rows) < rare, 10 ** rng.uniform(-3, 0) / columns


def assert_sound(model, X, y):
    """At the mode of eq. 5, and no worse on its own rows than the classes' shares alone."""
    odds = model.decision_function(X)
    assert model.converged_ and np.isfinite(odds).all()
    likelihood = log_expit(np.where(y, odds, -odds)).sum()
    assert likelihood > np.log(np.where(y, y.mean(), 1 - y.mean())).sum() - 1
    K, alpha = model.kernels_[0](X, model.relevance_vectors_), model.alpha_.ravel()
    gradient = K.T @ (y - expit(odds)) - alpha * model.coef_.ravel()
    hessian = K.T * (expit(odds) * expit(-odds)) @ K + np.diag(alpha)
    assert gradient @ np.linalg.solve(hessian, gradient) < 1e-5


@pytest.mark.filterwarnings("ignore::twinvoice.models.base.DegenerateFitWarning")
@pytest.mark.parametrize("seed", range(60))
def test_rare_classes_and_wide_kernels_end_at_the_posterior_mode(seed):
    X, y, gamma = rare_class(seed)
    assert_sound(RVC(["rbf", "rbf", "poly"][seed % 3], gamma, max_basis=[None, 150][seed % 2]).fit(X, y), X, y)


@pytest.mark.parametrize("seed", range(12))
def test_a_wide_kernel_does_not_stall_at_a_constant_model(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(400, 20)), np.arange(400) < 4
    X[y] += 1.5  # a plane parts these four from the rest
    model = RVC(gamma=10 ** rng.uniform(-3, -1) / 20).fit(X, y)
    assert_sound(model, X, y)
    odds = model.decision_function(X)
    assert np.median(odds[y]) > 0 > np.quantile(odds[~y], 0.99)


def test_the_laplace_evidence_is_near_the_integral():
    sign, basis, alpha = np.where(np.arange(400) < 100, 1.0, -1.0), np.full((1, 400), 0.05), np.array([0.01])
    grid = np.linspace(-60, 20, 4001)
    joint = log_expit(0.05 * np.outer(grid, sign)).sum(axis=1) + norm.logpdf(grid, scale=10)
    integral = logsumexp(joint) + np.log(grid[1] - grid[0])
    assert sparse_bayes.log_evidence(basis, sign, grid[[joint.argmax()]], alpha) == pytest.approx(integral, abs=0.01)


LAPLACE = numba.njit(sparse_bayes._laplace, error_model="numpy")


def mode(phi, sign, alpha, start):
    """The weights at the posterior mode, and whether it was reached."""
    arrays = sparse_bayes._Arrays.of(*phi.shape, len(phi))
    precisions, weights = arrays.by_function[sparse_bayes._ALPHA], arrays.by_function[sparse_bayes._WEIGHT]
    precisions[:], weights[:] = alpha, start
    sigma = arrays.sigmas[sparse_bayes._SIGMA]
    reached = LAPLACE(phi, sign, arrays.weighted, arrays.by_sample, arrays.by_function, sigma)
    return weights, reached


@pytest.mark.parametrize("offset", [0, 5])
@pytest.mark.parametrize("rows", [301, 1100])
def test_a_linear_kernel_gives_the_same_model_within_its_span(rows, offset):
    X, y = make_blobs(rows, 12, centers=4, cluster_std=10, random_state=0)
    X = np.column_stack([X, X[:, 0]]) / 10 + offset
    spanned, plain = (RVC(kernel).fit(X, y) for kernel in ("linear", lambda a, b: a @ b.T))
    assert spanned.relevance_.tolist() == plain.relevance_.tolist()
    np.testing.assert_allclose(spanned.decision_function(X), plain.decision_function(X), atol=1e-6)


def test_a_model_that_outgrows_its_arrays_ends_the_same(monkeypatch):
    X, y = make_moons(203, noise=0.3, random_state=0)
    expected = RVC(gamma=2.0).fit(X, y).decision_function(X)
    monkeypatch.setattr(sparse_bayes, "_FIRST_ROOM", 1)
    np.testing.assert_array_equal(RVC(gamma=2.0).fit(X, y).decision_function(X), expected)


@pytest.mark.parametrize("seed", range(12))
def test_the_mode_is_found_from_weights_that_saturate_every_sigmoid(seed):
    X, y, gamma = rare_class(seed)
    phi, alpha = np.exp(-gamma * ((X[:5, None] - X) ** 2).sum(axis=2)), np.full(5, 1e-6)
    w = np.random.default_rng(seed).normal(size=5) * [1e6, 1e12, np.inf][seed % 3]
    w, reached = mode(phi, np.where(y, 1.0, -1.0), alpha, w)
    oracle = LogisticRegression(C=1e6, fit_intercept=False, solver="newton-cholesky", tol=1e-12).fit(phi.T, y)
    assert reached
    np.testing.assert_allclose(expit(w @ phi), oracle.predict_proba(phi.T)[:, 1], atol=2e-3)


def test_four_rows_of_one_speaker_among_a_thousand():
    if not os.environ.get("TWINVOICE_INPUTS"):
        pytest.skip("TWINVOICE_INPUTS is not set")
    with np.load(Path(os.environ["TWINVOICE_INPUTS"]) / "rvm-overflow.npz") as data:
        X, y = data["X"], data["y"].astype(bool)
    model = RVC(gamma=0.0025).fit(X, y)
    assert_sound(model, X, y)
    assert model.n_relevance_[0] <= 8 and (model.predict(X) == y).all()


def test_a_fit_that_is_cut_short_says_so_and_is_finite():
    X, y = make_moons(200, noise=0.3, random_state=0)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = RVC(gamma=2.0, max_iter=3).fit(X, y)
    assert not model.converged_ and model.n_iter_ == 3 and np.isfinite(model.decision_function(X)).all()


def test_a_mode_that_cannot_be_found_is_no_convergence():
    basis, sign = np.array([[1.0, 1, 1, 1], [1, 1, -1, -1]]) / 2, np.array([1.0, 1, np.nan, -1])
    assert not mode(basis, sign, np.ones(2), np.zeros(2))[1]


def test_one_row_a_class_keeps_no_vector_and_says_so():
    X, names = np.array([[0.0], [1.0]]), ["ann", "bob"]
    with pytest.warns(DegenerateFitWarning, match="classes 'ann', 'bob'.*more rows"):
        model = RVC(gamma=1.0).fit(X, names)
    assert model.degenerate_.tolist() == names
    # The exact marginal likelihood, by quadrature: with either kernel it is below the empty model's quarter.
    nodes, masses = np.polynomial.hermite_e.hermegauss(100)
    for deviation in 0.1, 1, 10:
        w = deviation * nodes
        assert np.average(expit(w) * expit(-w * np.exp(-1)), weights=masses) < 0.25


@pytest.mark.filterwarnings("error")
def test_more_rows_a_class_are_the_remedy():
    X, y = np.array([[0.0], [0.1], [0.2], [2.0], [2.1], [2.2]]), [0, 0, 0, 1, 1, 1]
    model = RVC(gamma=1.0).fit(X, y)
    assert not model.degenerate_.size and model.score(X, y) == 1
