import fastrvm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import make_blobs, make_moons

from twinvoice import RVC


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
    model = RVC().fit([[0], [0], [1], [1]], [0, 1, 0, 1])
    assert model.relevance_vectors_.shape == (0, 1)
    assert model.predict_proba([[0.5]]).tolist() == [[0.5, 0.5]]
