import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer

from twinvoice import TwinvoiceError, equal_error_rate
from twinvoice.metrics.detection import Trials, balanced_threshold, least_cost, operating_points


@pytest.mark.parametrize("seed", range(60))
def test_eer_agrees_with_llreval_ties_included(seed):
    rng = np.random.default_rng(seed)
    genuine, impostor = (rng.normal(mean, 1, rng.integers(1, 300)).round(seed % 3) for mean in (rng.uniform(-1, 4), 0))
    assert equal_error_rate(genuine, impostor) == pytest.approx(tarnon_2_eer(genuine, impostor), abs=1e-6)


def test_eer_at_the_extremes():
    assert [equal_error_rate(*pair) for pair in [([2, 3], [0, 1]), ([1, 1], [1]), ([0], [1])]] == [0, 0.5, 0.5]
    with pytest.raises(TwinvoiceError, match="genuine"):
        equal_error_rate([], [1])


def test_min_dcf_is_the_least_cost_over_all_thresholds():
    rng = np.random.default_rng(0)
    genuine, impostor = rng.normal(3, 1, 80).round(1), rng.normal(0, 1, 900).round(1)
    costs = [
        (0.01 * np.mean(genuine < t) + 0.99 * np.mean(impostor >= t)) / 0.01 for t in [*genuine, *impostor, np.inf]
    ]
    assert least_cost(*operating_points(genuine, impostor)) == pytest.approx(min(costs))


def test_the_threshold_balances_unequal_gaussians():
    rng = np.random.default_rng(0)
    assert balanced_threshold(rng.normal(6, 2, 20000), rng.normal(0, 1, 20000)) == pytest.approx(2, abs=0.06)


def test_a_tie_for_first_place_is_not_an_identification():
    assert Trials(np.array([[1, 1], [0, 1]]), np.arange(2), np.arange(2)).correct.tolist() == [False, True]
