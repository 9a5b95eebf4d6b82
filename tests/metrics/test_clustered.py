"""Simulated studies with a known truth: how often do the intervals hold it, and how wide are they?"""

from functools import cache

import numpy as np
import pytest
from scipy.stats import binomtest, norm, ttest_1samp

from twinvoice.metrics.detection import Trials
from twinvoice.metrics.intervals import Bootstrap, mean_of

DESIGNS = [(20, 10), (50, 10), (240, 4)]  # speakers, and segments of each
bootstrap_of = cache(Bootstrap)


class Simulation:
    """Errors are beta-binomial: `correlation` is that between two segments of one speaker."""

    def __init__(self, design, correlation):
        self.count, self.correlation = design[0], correlation
        self.speakers = np.arange(self.count).repeat(design[1])
        self.bootstrap, self.rng = bootstrap_of(self.count), np.random.default_rng(0)

    def chances(self, share):
        if not share or not self.correlation:
            return np.full(len(self.speakers), share)
        weight = 1 / self.correlation - 1
        return self.rng.beta(share * weight, (1 - share) * weight, self.count)[self.speakers]

    def errors(self, share):
        return self.rng.random(len(self.speakers)) < self.chances(share)

    def identification(self, errors):
        return self.bootstrap.rate(~errors, self.speakers)

    def systems(self, shared, *own):
        """Rates of systems that all fail on some segments, and each on others of its own."""
        hard = self.errors(shared)
        return [self.identification(hard | self.errors(share)) for share in own]

    def trials(self, separation=0.0):
        """Scores of unit variance. Voices, models and pairs of speakers each have a part of their own."""
        normal, count, speakers = self.rng.standard_normal, self.count, self.speakers
        targets, pairs = speakers[:, None] == np.arange(count), normal((count, count))
        lasting = 0.5 * normal((count, 1)) + 0.5 * normal(count) + 0.5 * (pairs + pairs.T)
        np.fill_diagonal(lasting, normal(count))
        scores = self.correlation**0.5 * lasting[speakers] + (1 - self.correlation) ** 0.5 * normal(targets.shape)
        return Trials(scores + separation * targets, speakers, np.arange(count))


def coverage(estimates, truth):
    return np.mean([each.interval[0] <= truth <= each.interval[1] for each in estimates])


def excess_width(estimates):
    """The mean width, over that of a normal interval that knew the true standard deviation."""
    return np.mean([np.diff(each.interval) for each in estimates]) / (3.92 * np.std([each.value for each in estimates]))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("correlation", [0, 0.15, 0.4])
@pytest.mark.parametrize(("truth", "widest"), [(0.8, 1.4), (0.9, 1.5), (0.97, 2), (0.995, 4)])
def test_rates_are_covered(design, correlation, truth, widest):
    study = Simulation(design, correlation)
    estimates = [study.identification(study.errors(1 - truth)) for _ in range(300)]
    assert coverage(estimates, truth) >= 0.93
    assert excess_width(estimates) < (widest if design[0] < 240 else 1.35)


@pytest.mark.parametrize("truth", [0.8, 0.97, 0.995])
def test_means_of_shares_are_covered(truth):
    study = Simulation((20, 10), 0.3)
    shares = [study.rng.binomial(30, study.chances(truth)) / 30 for _ in range(300)]
    assert coverage([study.bootstrap.rate(each, study.speakers) for each in shares], truth) >= 0.93


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("correlation", [0, 0.3])
@pytest.mark.parametrize(
    ("shared", "first", "second"),
    [(0.2, 0, 0.005), (0.2, 0, 0.03), (0, 0.005, 0.03), (0.005, 0, 0.1), (0.1, 0.05, 0.1)],
    ids=["hardly discordant", "few discordant", "near the ceiling", "one at the ceiling", "many discordant"],
)
def test_paired_differences_are_covered(design, correlation, shared, first, second):
    study = Simulation(design, correlation)
    estimates = [a - b for a, b in (study.systems(shared, first, second) for _ in range(200))]
    assert coverage(estimates, (1 - shared) * (second - first)) >= 0.93
    if second == 0.1:
        assert excess_width(estimates) < {20: 2.1, 50: 1.6, 240: 1.25}[design[0]]


@pytest.mark.parametrize("design", DESIGNS[:2])
@pytest.mark.parametrize(("shared", "own"), [(0, (0.005, 0.03, 0.005, 0.005)), (0.1, (0.02, 0.1, 0.03, 0.05))])
def test_differences_of_differences_and_their_means_are_covered(design, shared, own):
    study = Simulation(design, 0.3)
    gaps = [(a - b, c - d) for a, b, c, d in (study.systems(shared, *own) for _ in range(200))]
    first, second = (1 - shared) * (own[1] - own[0]), (1 - shared) * (own[3] - own[2])
    differences, means = [one - other for one, other in gaps], [mean_of(pair) for pair in gaps]
    assert coverage(differences, first - second) >= 0.93
    assert coverage(means, (first + second) / 2) >= 0.93
    if shared:
        assert max(excess_width(differences), excess_width(means)) < 1.9


@pytest.mark.parametrize(("speakers", "correlation"), [(20, 0), (20, 0.6), (50, 0.6)])
@pytest.mark.parametrize("truth", [0.1, 0.01, 0.002])
def test_false_acceptance_is_covered(speakers, correlation, truth):
    study, threshold = Simulation((speakers, 10), correlation), norm.isf(truth)
    estimates = [study.bootstrap.false_acceptance(study.trials(), threshold) for _ in range(150)]
    assert coverage(estimates, truth) >= 0.93
    assert excess_width(estimates) < (1.9 if correlation else 2.7)


@pytest.mark.parametrize("truth", [0.02, 0.002])
def test_eer_and_min_dcf_are_covered_near_zero(truth):
    study, separation, thresholds = Simulation((20, 5), 0.5), 2 * norm.isf(truth), np.linspace(0, 9, 900)
    eers, costs = zip(*(study.bootstrap.detection(study.trials(separation)) for _ in range(40)), strict=True)
    assert coverage(eers, truth) >= 0.93
    assert coverage(costs, np.min(norm.cdf(thresholds - separation) + 99 * norm.sf(thresholds))) >= 0.93


@pytest.mark.parametrize("hits", [0, 1, 400, 495, 500])
def test_with_one_segment_a_speaker_the_interval_is_the_exact_binomial_one(hits):
    estimate = bootstrap_of(500).rate(np.arange(500) < hits, np.arange(500))
    expected = np.subtract(binomtest(hits, 500).proportion_ci(), hits / 500)
    assert np.subtract(estimate.interval, estimate.value) == pytest.approx(expected, rel=0.06)


def test_with_many_errors_a_difference_has_the_paired_t_interval_of_speakers():
    study = Simulation((240, 4), 0.3)
    hard = study.errors(0.3)
    first, second = hard | study.errors(0.1), hard | study.errors(0.2)
    by_speaker = (second.astype(float) - first).reshape(240, 4).mean(axis=1)
    difference = study.identification(first) - study.identification(second)
    assert difference.interval == pytest.approx(tuple(ttest_1samp(by_speaker, 0).confidence_interval()), abs=0.004)


def test_errors_from_one_speaker_say_less_than_as_many_from_ten():
    study, segments = Simulation((50, 10), 0), np.arange(500)
    together, apart = study.identification(segments < 10), study.identification(segments % 50 == 0)
    assert together.value == apart.value
    assert together.interval[0] < apart.interval[0] - 0.03


@pytest.mark.parametrize("share", [0, 0.2])
def test_systems_that_never_disagree_may_still_differ_a_little(share):
    study = Simulation((50, 10), 0.3)
    errors = study.errors(share)
    low, high = (study.identification(errors) - study.identification(errors)).interval
    assert low == pytest.approx(-high)
    assert binomtest(0, 500).proportion_ci().high < high < 0.03
