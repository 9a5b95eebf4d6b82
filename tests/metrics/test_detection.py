import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer
from scipy.stats import binomtest

from twinvoice import TwinvoiceError, equal_error_rate
from twinvoice.metrics.detection import Trials, balanced_threshold, least_cost, operating_points
from twinvoice.metrics.intervals import Bootstrap, log_ratio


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


def test_replicates_equal_resampling_speakers_on_both_sides():
    speakers, bootstrap = np.arange(7).repeat(5), Bootstrap(7)
    scores = np.random.default_rng(0).normal(size=(35, 7)) + 1.5 * (speakers[:, None] == np.arange(7))
    scores[speakers == 2, 4] = np.nan
    trials = Trials(scores, speakers, np.arange(7))
    far, frr, eer = (
        bootstrap.false_acceptance(trials, 0.7),
        bootstrap.false_rejection(trials, 0.7),
        bootstrap.detection(trials)[0],
    )
    for replicate in range(20):
        drawn = np.arange(7).repeat(bootstrap.weights[replicate].astype(int))
        genuine = np.concatenate([scores[speakers == a, a] for a in drawn])
        impostor = np.concatenate([scores[speakers == a, b] for a in drawn for b in drawn if a != b])
        impostor = impostor[~np.isnan(impostor)]
        expected = np.mean(impostor >= 0.7), np.mean(genuine < 0.7), tarnon_2_eer(genuine, impostor)
        assert [each.replicates[replicate] for each in (far, frr, eer)] == pytest.approx(expected, abs=1e-6)


def test_with_no_errors_the_interval_is_the_exact_binomial_one():
    perfect = Bootstrap(10).rate(np.ones(200, bool), np.arange(200) % 10)
    assert perfect.interval == pytest.approx(tuple(binomtest(200, 200).proportion_ci()))


def test_a_ratio_of_times_has_students_interval():
    from scipy.stats import ttest_1samp

    a, b = np.array([2.0, 2.2, 1.9, 2.4]), np.array([1.0, 1.2, 1.1, 1.0])
    assert log_ratio(a, b).interval == pytest.approx(tuple(ttest_1samp(np.log(a / b), 0).confidence_interval()))
