import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.svm import LinearSVC

from benchmarks.peers import em_gap
from twinvoice import DiagonalGMM, TwinvoiceError
from twinvoice.models.linear_svm import fit_one_against_rest
from twinvoice.models.mixture import Mixture, Scorer, fit_mixture
from twinvoice.models.seeding import spread_out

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


def test_frames_of_another_width_are_refused():
    with pytest.raises(ValueError, match="4 values, but the mixture has 5"):
        Scorer(fit_mixture(X, 2, 0).mixture, float).mean_log_likelihood(X[:, :4])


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


def awkward(kind, dtype):
    """Two groups of frames, with something that makes x^2 - 2 x mean + mean^2 cancel or overflow."""
    rng = np.random.default_rng(0)
    frames, second = rng.normal(size=(600, 4)), np.arange(600) >= 250
    frames[second] += {"300 apart": 300, "1e4 apart": 1e4, "1e6 apart": 1e6, "1e10 apart": 1e10}.get(kind, 20)
    if kind == "constant column":
        frames[:, 0] = 12345.678
    if kind == "column of labels":
        frames[:, 0] = 3 * second
    if kind == "one tight group":
        frames[second] = 20 + 1e-3 * frames[second]
    if kind == "repeated frame":
        frames[second] = frames[-1]
    return (frames * {"huge units": 1e25}.get(kind, 1) + {"huge offset": 1e6}.get(kind, 0)).astype(dtype), second


def log_densities(model, frames):
    deviations = np.sqrt(model.covariances_)
    return np.log(model.weights_) + norm.logpdf(frames.astype(float)[:, None], model.means_, deviations).sum(axis=2)


def assert_scored_by_the_equations(model, frames):
    logs = log_densities(model, frames)
    expected, shares = logsumexp(logs, axis=1), softmax(logs, axis=1)
    np.testing.assert_allclose(model.score_samples(frames), expected, rtol=1e-5, atol=1e-3)
    assert model.score(frames) == pytest.approx(expected.mean(), rel=1e-5, abs=1e-3)
    np.testing.assert_allclose(model.predict_proba(frames), shares, atol=1e-4)
    adapted = (shares.T @ frames + 16 * model.means_) / (shares.sum(axis=0)[:, None] + 16)
    np.testing.assert_allclose(model.adapt(frames).means_, adapted, rtol=1e-9, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "kind",
    [
        *("300 apart", "1e4 apart", "1e6 apart", "1e10 apart", "constant column", "column of labels"),
        *("one tight group", "repeated frame", "huge offset", "huge units"),
    ],
)
def test_awkward_data_agrees_with_the_equations(kind, dtype):
    frames, second = awkward(kind, dtype)
    model = DiagonalGMM(2, random_state=0).fit(frames)
    for group, i in zip((frames[~second], frames[second]), model.weights_.argsort(), strict=True):
        variances = (group.astype(float) - group[0]).var(axis=0) + 1e-6
        np.testing.assert_allclose(model.covariances_[i], variances, rtol=1e-3)
        assert (np.abs(model.means_[i] - group.mean(axis=0, dtype=float)) < 1e-3 * np.sqrt(variances)).all()
    assert model.lower_bound_ == pytest.approx(model.score(frames), abs=2e-3)
    assert_scored_by_the_equations(model, frames)


@pytest.mark.parametrize("size", [1e3, 1e7, 1e30])
def test_an_outlier_spoils_neither_a_fit_nor_the_other_scores(size):
    clean = X[:150].astype(np.float32)
    frames = np.vstack([clean, np.full((1, 5), size, np.float32)])
    assert_scored_by_the_equations(DiagonalGMM(4, random_state=0).fit(clean), frames)
    model = DiagonalGMM(2, random_state=0).fit(frames)
    np.testing.assert_allclose(model.covariances_[model.weights_.argmax()], clean.var(axis=0), rtol=1e-4)
    assert_scored_by_the_equations(model, frames)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_overlapping_components_beside_far_ones_take_scikit_learns_steps():
    frames = np.vstack([X[:300], X[300:600] + 1e4]).astype(np.float32)
    assert em_gap(DiagonalGMM(6, max_iter=1, random_state=0).fit(frames), frames, steps=10) < 1e-6


def test_far_clusters_are_right_in_a_bank_of_mixtures_too():
    frames, _ = awkward("1e4 apart", np.float32)
    mixtures = [fit_mixture(frames + shift, 2, 0).mixture for shift in (0, 1)]
    logs = np.array([log_densities(DiagonalGMM(2, random_state=0).fit(frames + shift), frames) for shift in (0, 1)])
    bank = Scorer(Mixture(*map(np.array, zip(*mixtures, strict=True))))
    np.testing.assert_allclose(bank.mean_log_likelihood(frames), logsumexp(logs, axis=2).mean(axis=1))
    np.testing.assert_allclose(bank.log_likelihoods(frames, hard=True), logs.max(axis=2))


def test_ordinary_frames_stay_in_single_precision(monkeypatch):
    monkeypatch.delattr("twinvoice.models.direct_em._expect")
    frames = X.astype(np.float32)
    assert np.isfinite(DiagonalGMM(8, random_state=0).fit(frames).score(frames))
    frames[:300] = 0  # the cepstra of digital silence
    assert fit_mixture(frames, 8, 0).converged


def test_values_too_large_for_double_precision_are_refused():
    with np.errstate(all="ignore"), pytest.raises(TwinvoiceError, match="overflow"):
        DiagonalGMM(2, random_state=0).fit(X * 1e200)


@pytest.mark.parametrize("k", [6, 41])
def test_k_means_takes_the_same_steps_as_scikit_learn(k):
    first, third = (fit_mixture(X, k, 0, max_iter=0, kmeans_iter=steps).mixture.means for steps in (1, 3))
    np.testing.assert_allclose(third, KMeans(k, init=first, max_iter=2, tol=0).fit(X).cluster_centers_)


def test_seeding_is_greedy_k_means_plus_plus():
    points, draws = X[:203], np.random.default_rng(0).random((8, 3))
    distances, expected = ((points[:, None] - points) ** 2).sum(axis=2), []
    for row in draws:
        mass = distances[expected].min(axis=0) if expected else np.ones(len(points))
        tried = np.searchsorted(mass.cumsum(), row * mass.sum(), "right")
        expected.append(min(tried, key=lambda pick: distances[[*expected, pick]].min(axis=0).sum()))
    assert spread_out(points, draws).tolist() == expected


@PRECISIONS
@pytest.mark.parametrize("hard", [False, True])
def test_a_bank_whose_variances_are_all_alike_is_scored_by_the_equations(hard, dtype, tolerance):
    means, variances = X[:21].reshape(3, 7, 5), np.tile(np.arange(1.0, 6), (3, 7, 1))
    logs = np.log(1 / 7) + norm.logpdf(X[:500, None, None], means, np.sqrt(variances)).sum(axis=3)
    bank = Scorer(Mixture(np.full((3, 7), 1 / 7), means, variances), dtype)
    expected = logs.max(axis=2) if hard else logsumexp(logs, axis=2)
    np.testing.assert_allclose(bank.log_likelihoods(X[:500].astype(dtype), hard=hard), expected.T, atol=tolerance)


def test_a_seed_and_the_random_state_made_from_it_give_one_model():
    expected = DiagonalGMM(6, random_state=np.random.RandomState(3)).fit(X).means_
    for _ in range(2):
        np.testing.assert_array_equal(DiagonalGMM(6, random_state=3).fit(X).means_, expected)


def test_a_fit_on_a_plain_array_forgets_the_names_of_earlier_columns():
    model = DiagonalGMM().fit(pd.DataFrame(X, columns=list("abcde")))
    with pytest.warns(UserWarning, match="feature names"):
        model.score(X)
    assert not hasattr(model.fit(X), "feature_names_in_")


@pytest.mark.parametrize("k", [6, 41])
def test_frames_in_shares_take_the_same_steps_as_in_one(k, monkeypatch):
    whole = fit_mixture(X, k, 0)
    monkeypatch.setattr("twinvoice.models.expanded_em._SHARE_VALUES", 1000)
    shared = fit_mixture(X, k, 0)
    assert (shared.iterations, shared.converged) == (whole.iterations, True)
    assert shared.log_likelihood == pytest.approx(whole.log_likelihood, abs=1e-10)
    for ours, expected in zip(shared.mixture, whole.mixture, strict=True):
        np.testing.assert_allclose(ours, expected)


def test_the_product_of_many_large_totals_does_not_overflow(monkeypatch):
    same = Mixture(np.full(4096, 1 / 4096), np.zeros((4096, 5)), np.full((4096, 5), 50.0))
    expected = norm.logpdf(X[:1001], scale=50**0.5).sum(axis=1).mean()
    monkeypatch.delattr("twinvoice.models.direct_em._expect")
    assert Scorer(same).mean_log_likelihood(X[:1001].astype(np.float32)) == pytest.approx(expected, abs=1e-4)
