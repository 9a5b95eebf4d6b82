from dataclasses import replace

import numpy as np
import pytest

from twinvoice.evaluation.claims import Claim, Effect
from twinvoice.evaluation.stored_run import NotRunError
from twinvoice.evaluation.verdicts import Verdict
from twinvoice.metrics.intervals import Estimate

CLAIM = Claim(name="name", text="text", effects=lambda run: [])
INTERVALS = {"h": (0.01, 0.1), "f": (-0.1, -0.01), "i": (-0.02, 0.03)}


def between(low, high, name="", paper=None):
    return Effect(name, Estimate((low + high) / 2, np.zeros(1), 1, (low, high)), paper)


def judged(*effects, **options):
    return replace(CLAIM, effects=lambda run: effects, **options).judge(None)


def verdict(main, readings):
    """Each letter is one finding: it holds, fails or is inconclusive. `half` tells the first readings from the rest."""
    labelled = [
        ({"odd": bool(n % 2), "half": 2 * n // len(readings)}, judged(between(*INTERVALS[letter])))
        for n, letter in enumerate(readings)
    ]
    found = {f"corpus {n}": judged(between(*INTERVALS[letter], paper=0.082)) for n, letter in enumerate(main)}
    return Verdict(1, CLAIM, found, labelled)


@pytest.mark.parametrize(
    ("intervals", "options", "expected"),
    [
        ([(0.01, 0.1)], {}, ("holds", "0")),
        ([(-0.1, -0.01)], {}, ("fails", "0")),
        ([(0, 0.1)], {}, ("inconclusive", "0")),
        ([(-0.06, -0.01)], {"margin": -0.062}, ("holds", "0")),
        ([(-0.07, -0.01)], {"margin": -0.062}, ("inconclusive", "0")),
        ([(0.1, 0.2), (-0.5, 0.1), (-0.02, -0.01)], {}, ("fails", "2")),
        ([(0.01, 0.02), (0.02, 0.04)], {"margin": 0.0432, "needs": "below"}, ("holds", "1")),
        ([(0.05, 0.06)], {"margin": 0.0432, "needs": "below"}, ("fails", "0")),
    ],
)
def test_one_reading_is_judged_by_its_least_favourable_interval(intervals, options, expected):
    finding = judged(*(between(*interval, str(n)) for n, interval in enumerate(intervals)), **options)
    assert (finding.outcome, finding.effect.comparison) == expected


def test_a_claim_whose_jobs_were_not_run_is_not_judged():
    def effects(run):
        raise NotRunError

    assert replace(CLAIM, effects=effects).judge(None) is None and judged() is None


@pytest.mark.parametrize(
    ("main", "readings", "expected"),
    [
        ("h", "", "holds"),
        ("hi", "hhhhhiiiif", "holds"),
        ("if", "fffffiiiih", "fails"),
        ("hh", "hhhhiiiiii", "inconclusive"),
        ("ii", "ffffffffff", "inconclusive"),
        ("ff", "ffffffffhh", "depends"),
        ("hf", "hhhhhhhhhh", "depends"),
        ("ii", "hhffiiiiii", "depends"),
    ],
)
def test_a_verdict_weighs_the_corpora_and_the_readings(main, readings, expected):
    assert verdict(main, readings).outcome == expected
