import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from twinvoice import RVC, DiagonalGMM, TwinSVC, TwinvoiceError
from twinvoice.models.base import DegenerateFitWarning
from twinvoice.models.kernels import Kernel

X, Y = make_blobs(60, centers=[(0, 0), (6, 0), (0, 6)], cluster_std=0.6, random_state=0)
CLASSIFIERS = pytest.mark.parametrize("model", [TwinSVC, RVC])


@pytest.mark.filterwarnings("ignore::twinvoice.models.base.DegenerateFitWarning")  # some checks fit noise
@parametrize_with_checks([TwinSVC(), RVC(), DiagonalGMM(), DiagonalGMM(2, random_state=0)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@CLASSIFIERS
@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (X, np.array(["007", "7", "NA"])[Y]),
        (X, Y == 1),
        (X, np.minimum(Y, 1)),
        (np.vstack([X, X]), np.tile(Y, 2)),
        (np.column_stack([X, np.full(60, 3.0)]), Y),
        (np.vstack([X, [8, 8]]), np.append(Y, 3)),
        (X + 1e7, Y),
    ],
    ids=["strings", "booleans", "0 and 1", "duplicates", "constant feature", "one in a class", "far from zero"],
)
def test_awkward_data_is_classified(model, rows, labels):
    assert (model(gamma=0.1).fit(rows, labels).predict(rows) == labels).all()


@CLASSIFIERS
def test_identical_rows_with_differing_labels(model):
    fitted = model().fit(np.vstack([X, X[:3]]), np.append(Y, (Y[:3] + 1) % 3))
    assert fitted.converged_ and fitted.score(X[3:], Y[3:]) > 0.9
    with pytest.warns(DegenerateFitWarning, match="classes 0, 1, 2"):
        assert np.isfinite(model().fit(np.ones((6, 2)), [0, 1, 2] * 2).decision_function(X)).all()


@pytest.mark.parametrize("model", [TwinSVC, RVC, DiagonalGMM])
@pytest.mark.parametrize("wrong", [-np.inf, np.nan, "cubic", {}, np.ones(2), ["cubic"]], ids=repr)
def test_a_wrong_value_of_any_parameter_is_named(model, wrong):
    for name in model().get_params().keys() - {"reject_label"}:
        with pytest.raises(ValueError, match=f"^{name} must be"):
            model(**{name: wrong}).fit(X, Y)


@pytest.mark.parametrize(
    ("model", "name", "wrong"),
    [
        (TwinSVC, "C", 0),
        (TwinSVC, "threshold", -1),
        (TwinSVC, "max_basis", 0),
        (RVC, "gamma", [1, -1]),
        (RVC, "degree", 2.5),
        (DiagonalGMM, "reg_covar", 0),
        (DiagonalGMM, "random_state", -1),
    ],
)
def test_a_number_out_of_range_is_named(model, name, wrong):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        model(**{name: wrong}).fit(X, Y)


@CLASSIFIERS
def test_numpys_numbers_are_numbers(model):
    assert model(gamma=np.float32(0.1), max_basis=np.int64(30)).fit(X, Y).score(X, Y) == 1


@CLASSIFIERS
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_kernel_that_overflows_is_refused(model):
    with pytest.raises(TwinvoiceError, match="overflow"):
        model(kernel="poly", gamma=1.0).fit(X * 1e60, Y)


@CLASSIFIERS
def test_a_kernel_past_the_limit_is_refused_before_it_is_made(model, monkeypatch):
    monkeypatch.delattr(Kernel, "__call__")
    with pytest.raises(TwinvoiceError, match="max_basis"):
        model().fit(np.zeros((100_000, 1)), np.arange(100_000) % 2)


@CLASSIFIERS
def test_a_reduced_basis_fits_where_the_exact_kernel_does_not(model):
    rows, labels = make_blobs(900, centers=[(0, 0), (6, 0), (0, 6)], cluster_std=0.6, random_state=1)
    assert model(max_kernel_mb=1, max_basis=30).fit(rows, labels).score(X, Y) == 1


@CLASSIFIERS
@pytest.mark.parametrize("name", ["poly", "rbf"])
def test_named_kernels_are_scikit_learns(model, name):
    from sklearn.metrics import pairwise_kernels

    given = model(kernel=lambda a, b: pairwise_kernels(a, b, metric=name, gamma=0.05)).fit(X, Y)
    np.testing.assert_allclose(
        model(kernel=name, gamma=0.05).fit(X, Y).decision_function(X), given.decision_function(X), atol=1e-4
    )
