import numpy as np
import pytest
from sklearn.metrics import pairwise_kernels

from twinvoice.models.exponential import LOWEST
from twinvoice.models.kernels import Kernel, _exponentiate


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
