import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer
from scipy.stats import ttest_1samp

from twinvoice.metrics.detection import Trials
from twinvoice.metrics.intervals import Bootstrap, Estimate, log_ratio, mean_of

SPEAKERS = np.arange(20).repeat(10)


def rate(share, seed=0):
    return Bootstrap(20).rate(np.random.default_rng(seed).random(200) < share, SPEAKERS)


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


def test_a_ratio_of_times_has_students_interval():
    a, b = np.array([2.0, 2.2, 1.9, 2.4]), np.array([1.0, 1.2, 1.1, 1.0])
    assert log_ratio(a, b).interval == pytest.approx(tuple(ttest_1samp(np.log(a / b), 0).confidence_interval()))


def test_only_rates_of_whole_trials_count_events():
    scores = np.array([[3, 1, np.nan], [0, 2, 2], [2, 2, 1], [0, 0, 4]])
    trials, bootstrap = Trials(scores, np.array([0, 1, 2, 2]), np.arange(3)), Bootstrap(3)
    right = bootstrap.identification(trials)
    rates = right, bootstrap.false_acceptance(trials, 2), bootstrap.false_rejection(trials, 2)
    assert [(each.events, each.n, each.value) for each in rates] == [(2, 4, 0.5), (3, 7, 3 / 7), (1, 4, 0.25)]
    shares = bootstrap.rate(np.array([1, 0.5, 0.5, 1]), trials.speakers)
    others = shares, right - right, mean_of([right]), Estimate.exact(1), *bootstrap.detection(trials)
    assert [each.events for each in others] == [None] * 6


def test_the_order_of_segments_and_of_models_changes_nothing():
    rng, bootstrap = np.random.default_rng(0), Bootstrap(20)
    scores, rows, columns = rng.normal(size=(200, 20)), rng.permutation(200), rng.permutation(20)
    ordered, shuffled = (
        Trials(scores, SPEAKERS, np.arange(20)),
        Trials(scores[rows][:, columns], SPEAKERS[rows], columns),
    )
    assert bootstrap.false_acceptance(shuffled, 2).interval == bootstrap.false_acceptance(ordered, 2).interval


def test_an_exact_figure_only_shifts_an_interval():
    exact = Estimate.exact(0.25)
    assert exact.interval == (exact - Estimate.exact(0)).interval == (0.25, 0.25)
    times, plain = log_ratio(np.array([2, 3, 5]), np.ones(3)), Estimate(0.3, np.linspace(0, 1, 41), 41)
    for figure in rate(0.9), rate(1), rate(0.9) - rate(0.8, seed=1), times, plain:
        low, high = figure.interval
        assert (figure - exact).interval == pytest.approx((low - 0.25, high - 0.25))
        assert (exact - figure).interval == pytest.approx((0.25 - high, 0.25 - low))
        assert mean_of([exact, figure]).interval == pytest.approx(((low + 0.25) / 2, (high + 0.25) / 2))
        assert (exact - figure).n == figure.n


def test_plain_estimates_have_paired_percentiles():
    replicates = np.append(np.linspace(0, 1, 41), np.nan)
    plain = Estimate(0.3, replicates, 41)
    assert plain.interval == pytest.approx((0.025, 0.975))
    assert (plain - Estimate(0.2, replicates - 0.1, 41)).interval == pytest.approx((0.1, 0.1))


def test_repeating_a_figure_adds_no_evidence():
    for figure in rate(0.9), rate(1), rate(0.9) - rate(0.8, seed=1):
        assert mean_of([figure] * 3).interval == pytest.approx(figure.interval)


@pytest.mark.parametrize("speakers", [1, 2, 3, 20])
@pytest.mark.parametrize("gap", [-50, 1, 50])
def test_intervals_of_rates_hold_their_value_and_stay_between_0_and_1(speakers, gap):
    who, enrolled, bootstrap = np.arange(speakers).repeat(3), np.arange(max(speakers, 2)), Bootstrap(21)
    scores = np.random.default_rng(0).normal(size=(len(who), len(enrolled))) + gap * (who[:, None] == enrolled)
    trials = Trials(scores, who, enrolled)
    rates = bootstrap.identification(trials), bootstrap.false_acceptance(trials, gap / 2), *bootstrap.detection(trials)
    for figure in rates:
        low, high = figure.interval
        assert 0 <= low <= figure.value <= high <= 1
        assert low < high


def test_a_ratio_of_means_is_paired_and_agrees_with_the_delta_method():
    rng, bootstrap = np.random.default_rng(0), Bootstrap(20)
    smaller = rng.lognormal(0, 0.3, 20)
    assert bootstrap.log_ratio_of_means(list(3 * smaller), list(smaller)).interval == pytest.approx([np.log(3)] * 2)
    larger = 3 * smaller * rng.lognormal(0, 0.2, 20)
    ratio = bootstrap.log_ratio_of_means(larger, smaller)
    assert ratio.value == pytest.approx(np.log(larger.mean() / smaller.mean()))
    expected = ttest_1samp(larger / larger.mean() - smaller / smaller.mean(), 0).confidence_interval()
    assert np.subtract(ratio.interval, ratio.value) == pytest.approx(tuple(expected), rel=0.06)
