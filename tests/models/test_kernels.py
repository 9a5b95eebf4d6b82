import numba
import numpy as np
import pytest
from sklearn.metrics import pairwise_kernels

from twinvoice.models.exponential import LOWEST
from twinvoice.models.kernels import Kernel, _exponentiate
from twinvoice.models.products import STEP, add_dots, product


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 4e-7), (np.float64, 2e-14)])
def test_the_exponential_is_numpys(dtype, tolerance):
    values = np.concatenate([np.linspace(LOWEST, 0, 100_001), -np.geomspace(1e-30, 1e30, 1000)]).astype(dtype)
    expected = np.exp(np.maximum(values.astype(float), LOWEST))
    _exponentiate(values, dtype(LOWEST))
    np.testing.assert_allclose(values, expected, rtol=tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-12)])
@pytest.mark.parametrize("name", ["linear", "poly", "rbf"])
def test_kernels_are_scikit_learns(name, dtype, tolerance):
    X, Z = np.split(np.random.default_rng(0).normal(size=(70, 5)), [40])
    expected = pairwise_kernels(X, Z, metric=name, filter_params=True, gamma=0.3)
    np.testing.assert_allclose(Kernel(name, 0.3)(X.astype(dtype), Z.astype(dtype)), expected, atol=tolerance)


@numba.njit
def both_products(A, B, first, second):
    product(A, B, STEP, 2 * STEP, first)
    add_dots(first, B, STEP, 2 * STEP, second)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rows", "depth"), [(1, 1), (4, 2), (6, 5), (11, 8)])
def test_the_products_are_numpys(rows, depth, dtype):
    rng = np.random.default_rng(0)
    A, B = (rng.integers(-9, 9, shape).astype(dtype) for shape in ((rows, depth), (depth, 3 * STEP)))
    first, second = np.zeros((rows + 1, 2 * STEP), dtype), np.ones((rows, depth))
    both_products(A, B, first, second)
    np.testing.assert_array_equal(first, np.vstack([A @ B[:, STEP:], np.zeros(2 * STEP)]))
    np.testing.assert_array_equal(second, 1 + first[:-1] @ B[:, STEP:].T)
