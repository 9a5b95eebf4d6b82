import numpy as np
import pytest
from scipy.linalg import logm
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from twinvoice import RVC, TwinSVC, TwinvoiceError
from twinvoice.systems.embeddings import MixtureMoments
from twinvoice.systems.frame_back_ends import Codebook, KlDivergence
from twinvoice.systems.log_covariance import LogCovariance, _basis
from twinvoice.systems.model import against_cohort
from twinvoice.systems.projections import Whiten
from twinvoice.systems.recipes import from_recipe, to_recipe
from twinvoice.systems.vector_back_ends import Rvm, Svm, TwinSvm

X, Y = make_blobs(90, 4, centers=3, cluster_std=2, center_box=(-3, 3), random_state=0)
FRAMES = np.random.default_rng(0).normal(size=(600, 20)).astype(np.float32)


def test_eq_7_begins_with_the_mean_frame_and_one_component_is_the_variance():
    np.testing.assert_allclose(MixtureMoments()(FRAMES + 3)[:20], FRAMES.mean(axis=0) + 3, atol=1e-4)
    np.testing.assert_allclose(MixtureMoments(components=1)(FRAMES)[20:], FRAMES.var(axis=0), atol=1e-4)


def test_log_covariance_ignores_a_fixed_channel_and_keeps_matrix_distances():
    embed, other = LogCovariance(cepstra=8), FRAMES * np.linspace(1, 3, 20, dtype=np.float32)
    np.testing.assert_allclose(embed(FRAMES + FRAMES[0])[8:], embed(FRAMES)[8:], atol=1e-4)
    a, b = (logm(np.cov((x @ _basis(20, 8, 0)).T, bias=True) + 0.1 * np.eye(8)) for x in (FRAMES, other))
    assert np.linalg.norm((embed(FRAMES) - embed(other))[8:]) == pytest.approx(np.linalg.norm(a - b), rel=1e-3)


def test_deltas_apart_have_a_covariance_of_their_own():
    vector, cepstra = LogCovariance(cepstra=8, deltas=3, apart=True)(FRAMES), FRAMES @ _basis(20, 8, 0)
    np.testing.assert_allclose(vector[:-6], LogCovariance(cepstra=8)(FRAMES), atol=1e-5)
    padded = np.pad(cepstra[:, :3], ((2, 2), (0, 0)), "edge")
    expected = logm(np.cov((padded[4:] - padded[:-4]).T, bias=True) + 0.1 * np.eye(3))
    assert np.linalg.norm(vector[-6:]) == pytest.approx(np.linalg.norm(expected), rel=1e-3)


@pytest.mark.parametrize("shrinkage", [1e-6, 0.06, 0.35])
def test_wccn_whitens_more_values_than_it_has_rows(shrinkage):
    rng = np.random.default_rng(0)
    rows, labels = (rng.normal(size=(40, 301)) * np.geomspace(30, 0.1, 301)).astype(np.float32), np.arange(40) % 2
    matrix = Whiten(shrinkage=shrinkage, between=0).fit(rows, labels, 2)["matrix"]
    within = np.mean([np.cov(rows[labels == k].T, bias=True) for k in range(2)], axis=0)
    shrunken = (1 - shrinkage) * within + max(shrinkage, 1e-4) * np.trace(within) / 301 * np.eye(301)
    np.testing.assert_allclose(matrix.T @ shrunken @ matrix, np.eye(301), atol=0.02)


def test_wccn_whitens_the_scatter_within_speakers():
    whiten = Whiten(shrinkage=1e-6, between=0)
    Z = whiten.apply(whiten.fit(X, Y, 3), X)
    np.testing.assert_allclose(
        np.mean([np.cov(Z[k == Y].T, bias=True) for k in range(3)], axis=0), np.eye(4), atol=1e-3
    )


@pytest.mark.parametrize(
    ("back_end", "estimator"),
    [
        (Svm(), OneVsRestClassifier(SVC(gamma=0.25))),
        (Svm(solver="osqp"), OneVsRestClassifier(SVC(gamma=0.25))),
        (Svm(kernel="linear", C=1e-3), OneVsRestClassifier(SVC(kernel="linear", C=1e-3))),
        (TwinSvm(distance="perpendicular"), TwinSVC(gamma=0.25, distance="perpendicular")),
        (Rvm(), RVC(gamma=0.25)),
    ],
)
def test_stored_arrays_score_as_the_estimators_do(back_end, estimator):
    np.testing.assert_allclose(
        back_end.score(back_end.fit(X, Y), X), estimator.fit(X, Y).decision_function(X), atol=5e-3
    )


def test_a_codebook_scores_minus_the_mean_nearest_distance():
    state = {"centres": np.array([Codebook(components=8).fit_one(FRAMES + shift)["centres"] for shift in (0, 1)])}
    expected = [-cdist(FRAMES, centres).min(axis=1).mean() for centres in state["centres"]]
    np.testing.assert_allclose(Codebook().scorer(state)(FRAMES), expected, rtol=1e-4)


def test_the_kl_divergence_of_one_gaussian_has_its_closed_form():
    back_end = KlDivergence(components=1, relevance=1e-9)
    state = back_end.fit([lambda: FRAMES, lambda: FRAMES + 2])
    expected = [-np.sum(shift**2 / state["variances"]) / 2 for shift in (0.5, 1.5)]
    np.testing.assert_allclose(back_end.scorer(state)(FRAMES + 0.5), expected, rtol=1e-3)


@pytest.mark.parametrize("speakers", [2, 4, 12])
def test_cohort_normalisation_leaves_the_claimed_speaker_out(speakers):
    scores = FRAMES[:5, :speakers]
    expected = [[row[k] - np.sort(np.delete(row, k))[-5:].mean() for k in range(speakers)] for row in scores]
    np.testing.assert_allclose(against_cohort(scores), expected, atol=1e-5)


def test_short_keys_reach_the_part_that_has_them(settings):
    (chain,) = settings.catalogue.system("twsvm").vary({"C": 3, "components": 4, "filters": 30}).chains
    assert (chain.back_end.C, chain.input.embedding.components, chain.input.front_end.filters) == (3, 4, 30)
    with pytest.raises(TwinvoiceError, match="'kernel'"):
        settings.catalogue.system("gmm").vary({"kernel": "rbf"})


def test_a_linear_kernel_is_tried_at_one_width_only(settings):
    entry = {"kind": "svm", "input": "eq7", "kernel": ["linear", "rbf"], "gamma": [1, 2, 3]}
    assert [point["kernel"] for point in settings.catalogue.parse(entry, "a").choices()] == ["linear"] + ["rbf"] * 3


def test_a_grid_in_one_part_of_a_fusion_stays_there(settings):
    svm = {"kind": "svm", "input": "eq7"}
    parts = {"a": svm | {"C": [1, 2]}, "b": svm | {"C": 7}, "c": svm | {"C": [3, 4]}}
    fusion = settings.catalogue.parse({"kind": "fusion", "parts": parts}, "fused")
    for system in fusion, from_recipe(to_recipe(fusion)):
        tried = [[chain.back_end.C for chain in system.at(choice).chains] for choice in system.choices()]
        assert tried == [[1, 7, 3], [1, 7, 4], [2, 7, 3], [2, 7, 4]]


def test_a_small_group_uses_no_cohort(settings):
    parts = {"a": {"kind": "cosine", "input": "mel_covariance"}, "b": {"kind": "gmm", "input": "mfcc"}}
    fusion = settings.catalogue.parse({"kind": "fusion", "crowd": 20, "parts": parts}, "fused")
    few, many = fusion.for_group(19), fusion.for_group(20)
    assert [(each.normalise, len(each.chains)) for each in (few, many)] == [("none", 1), ("cohort", 2)]
