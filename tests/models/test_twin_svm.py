import numpy as np
import pytest
from sklearn.datasets import load_iris, make_blobs

from benchmarks.peers import kkt_violation, textbook_twin_plane
from twinvoice import TwinSVC, TwinvoiceError
from twinvoice.models.base import DegenerateFitWarning

# Some of the random settings have such an optimum.
pytestmark = pytest.mark.filterwarnings("ignore::twinvoice.models.base.DegenerateFitWarning")


def blobs(seed, classes=5, rows=60):
    X, y = make_blobs(rows, 8, centers=classes, cluster_std=5, random_state=seed)
    return (X - X.mean(axis=0)) / X.std(axis=0), y


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("C", [1e-4, 1e-2, 10])
def test_both_solvers_agree_and_meet_the_kkt_conditions(kernel, C):
    X, y = blobs(0)
    ours, osqp = (TwinSVC(C, kernel, solver=solver).fit(X, y) for solver in ("active_set", "osqp"))
    np.testing.assert_allclose(ours.distances(X), osqp.distances(X), atol=2e-3)
    assert kkt_violation(ours, X, y) < 1e-5
    osqp.dual_coef_[osqp.dual_coef_ < 1e-5 * osqp.dual_coef_.max()] = 0
    osqp.dual_coef_[osqp.dual_coef_ > C * (1 - 1e-5)] = C
    assert kkt_violation(osqp, X, y) < 5e-3


@pytest.mark.parametrize("seed", range(40))
def test_the_kkt_conditions_hold_for_random_settings(seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(seed, int(rng.integers(3, 12)), int(rng.integers(30, 400)))
    X[-5:] = X[:5]
    model = TwinSVC(
        10 ** rng.uniform(-4, 2), ["linear", "poly", "rbf"][seed % 3], 10 ** rng.uniform(-2, 0),
        10 ** rng.uniform(-6, 0), max_basis=[None, 20][seed % 2],
    ).fit(X, y)  # fmt: skip
    assert model.converged_ and model.dual_coef_.min() >= 0 and model.dual_coef_.max() <= model.C
    assert kkt_violation(model, X, y) < 1e-3


@pytest.mark.parametrize("rows", [6, 90])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_classs_own_rows_never_constrain_its_plane(kernel, rows):
    X, y = blobs(0, classes=3, rows=rows)
    X, y = X[np.argsort(y)], np.sort(y)
    model = TwinSVC(kernel=kernel).fit(X, y)
    assert not model.dual_coef_[y == np.arange(3)[:, None]].any()
    assert kkt_violation(model, X, y) < 1e-5


def test_large_classes_and_a_growing_working_set_meet_the_kkt_conditions(monkeypatch):
    monkeypatch.setattr("twinvoice.models.twin_dual._LARGE_CLASS", 10)
    monkeypatch.setattr("twinvoice.models.active_set._FIRST_ROOM", 1)
    X, y = blobs(0, classes=3, rows=300)
    assert kkt_violation(TwinSVC(gamma=1).fit(X, y), X, y) < 1e-5


def test_the_planes_are_the_textbooks_with_a_penalty_for_each_problem():
    X, y = blobs(1, classes=2)
    model = TwinSVC(C=0.003, C_rest=0.05).fit(X, y)
    K = model.kernel_(X, X)
    expected = textbook_twin_plane(K, y == 0, 0.003, tol=1e-9), -textbook_twin_plane(K, y == 1, 0.05, tol=1e-9)
    np.testing.assert_allclose(np.column_stack([model.coef_, model.intercept_]), expected, atol=1e-4)


def test_verification_scores_are_each_class_against_the_rest():
    X, y = blobs(2)
    scores = TwinSVC(C_rest=1, rest_planes=True).fit(X, y).verification_scores(X)
    np.testing.assert_allclose(scores[:, 3], -TwinSVC(C_rest=1).fit(X, y != 3).decision_function(X), atol=1e-5)


def test_the_perpendicular_distance_is_geometric():
    X, y = np.array([[0, 0], [1, 0], [2, 0], [0, 4], [1, 4], [2, 4]]), [0, 0, 0, 1, 1, 1]
    distances = TwinSVC(kernel="linear", epsilon=1e-9, distance="perpendicular").fit(X, y).distances([[1, 1]])
    np.testing.assert_allclose(distances, [[1, 3]], atol=1e-4)


@pytest.mark.parametrize(
    ("labels", "rejected"), [(np.arange(5), -1), (np.array(list("abcde")), None), (np.array(list("abcde")), "nobody")]
)
def test_the_threshold_rejects_far_rows(labels, rejected):
    X, y = blobs(3)
    model = TwinSVC(gamma=1, threshold=0.3, reject_label=rejected).fit(X, labels[y])
    assert model.predict(np.vstack([X[0], X[0] + 50])).tolist() == [labels[y[0]], rejected]


def test_a_failure_of_osqp_is_an_error(monkeypatch):
    monkeypatch.setattr("qpsolvers.solve_qp", lambda *_, **__: None)
    with pytest.raises(TwinvoiceError, match="OSQP"):
        TwinSVC(solver="osqp").fit(*blobs(0))


@pytest.mark.parametrize("solver", ["active_set", "osqp"])
@pytest.mark.parametrize("classes", [2, 12])
def test_zero_planes_on_overlapping_classes_are_the_optimum_and_are_named(classes, solver):
    X, y = np.random.default_rng(0).normal(size=(240, 2)), np.arange(240) % classes
    with pytest.warns(DegenerateFitWarning, match="C=10.*classes 0, 1.*lower C"):
        model = TwinSVC(10, "linear", solver=solver).fit(X, y)
    assert model.degenerate_.tolist() == list(range(classes))
    np.testing.assert_allclose(textbook_twin_plane(X, y == 0, 10, tol=1e-9), [0, 0, -1], atol=1e-6)


def test_only_the_class_between_the_others_has_a_zero_plane():
    iris = load_iris()
    with pytest.warns(DegenerateFitWarning, match="class 'versicolor',"):
        model = TwinSVC(10, "linear").fit(iris.data, iris.target_names[iris.target])
    assert model.degenerate_.tolist() == ["versicolor"]
    assert kkt_violation(model, iris.data, iris.target) < 1e-6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("remedy", [{"C": 0.01}, {"C": 1e-9}, {"kernel": "rbf"}])
def test_the_remedies_leave_no_zero_plane(remedy):
    X, y = load_iris(return_X_y=True)
    model = TwinSVC(**{"C": 10, "kernel": "linear"} | remedy).fit(X, y)
    assert not model.degenerate_.size and model.score(X, y) > 0.8
