import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.datasets import make_blobs
from sklearn.svm import LinearSVC

from benchmarks.peers import em_gap
from twinvoice import DiagonalGMM
from twinvoice.models.linear_svm import fit_one_against_rest

X, Y = make_blobs(2000, 5, centers=4, cluster_std=3, random_state=0)
PRECISIONS = pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-3)])


@PRECISIONS
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_takes_the_same_steps_as_scikit_learn(dtype, tolerance):
    data = (X + 100).astype(dtype)
    assert em_gap(DiagonalGMM(6, max_iter=1, random_state=0).fit(data), data, steps=20) < tolerance


@PRECISIONS
def test_likelihoods_and_posteriors_are_those_of_eq_1_2_and_6(dtype, tolerance):
    model, data = DiagonalGMM(4, random_state=0).fit(X), X.astype(dtype)
    logs = np.log(model.weights_) + norm.logpdf(data[:, None], model.means_, np.sqrt(model.covariances_)).sum(axis=2)
    np.testing.assert_allclose(model.score_samples(data), logsumexp(logs, axis=1), atol=tolerance)
    np.testing.assert_allclose(model.predict_proba(data), softmax(logs, axis=1), atol=tolerance)
    assert model.score(data) == pytest.approx(logsumexp(logs, axis=1).mean(), abs=tolerance)


def test_map_adaptation_has_its_closed_form():
    prior, new = DiagonalGMM(4, random_state=0).fit(X), X[:50] + 1
    shares = prior.predict_proba(new)
    expected = (shares.T @ new + 8 * prior.means_) / (shares.sum(axis=0)[:, None] + 8)
    np.testing.assert_allclose(prior.adapt(new, 8).means_, expected)
    assert prior.adapt(new, 8).score(new) > prior.score(new)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_identical_frames(dtype):
    model = DiagonalGMM(4, random_state=0).fit(np.full((50, 3), 7, dtype))
    assert model.weights_.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.weights_ @ model.means_, 7)
    assert np.isfinite(model.score(X[:, :3]))


def test_fewer_frames_than_components():
    with pytest.raises(ValueError, match="components: 8 needs as many frames"):
        DiagonalGMM(8).fit(X[:5])


def test_the_number_of_threads_changes_nothing(monkeypatch):
    means = []
    for threads in "1", "3":
        monkeypatch.setenv("TWINVOICE_THREADS", threads)
        means.append(DiagonalGMM(32, random_state=0).fit(np.tile(X, (10, 1)).astype(np.float32)).means_)
    np.testing.assert_array_equal(*means)


def test_the_frame_svms_solver_agrees_with_liblinear():
    rows = np.column_stack([X / 5, np.ones(len(X))])
    expected = LinearSVC(C=0.5, fit_intercept=False, tol=1e-10).fit(rows, Y).coef_.T
    np.testing.assert_allclose(fit_one_against_rest(rows, Y, 0.5, tol=1e-12, max_iter=500), expected, atol=1e-3)
