"""Test audio reaches nothing that is learned, and strangers reach nothing in their circle."""

from dataclasses import replace

import numpy as np
import pytest

from twinvoice.evaluation import jobs
from twinvoice.evaluation.plan import Plan
from twinvoice.settings import load_settings
from twinvoice.storage import unnest
from twinvoice.systems.store import Store

SYSTEMS = pytest.mark.parametrize("system", load_settings()["systems"])


def main_job(settings, system):
    settings["systems"]["best"]["crowd"] = 2
    job = Plan(settings | {"study": "extended"}, ["F", "M"] * 3, 6)._main(system)
    return replace(job, circles=((0, 1, 2, 3),), conditions=("matched",))


def with_takes(corpus, changed):
    return replace(
        corpus, speakers=tuple(replace(s, takes=s.takes | changed(n)) for n, s in enumerate(corpus.speakers))
    )


def assert_same(a, b):
    assert a.keys() == b.keys()
    for name in a:
        np.testing.assert_array_equal(a[name], b[name], err_msg=name)


@SYSTEMS
def test_replacing_the_test_audio_changes_no_model_and_no_threshold(corpus, settings, system):
    def other_voice(n):
        return {role: corpus.speakers[n - 1].takes["test"] for role in corpus.speakers[n].takes if role != "train"}

    job, stores = main_job(settings, system), (Store(corpus, 3), Store(with_takes(corpus, other_voice), 3))
    before, after = (jobs.train(job, store) for store in stores)
    assert (before.choices, before.thresholds) == (after.choices, after.thresholds) and len(before.thresholds) == 3
    assert_same(before.arrays, after.arrays)
    right, wrong = (jobs.score(job, before, store).trials["matched"].correct.mean() for store in stores)
    assert right > wrong + 0.2


@SYSTEMS
def test_a_stranger_reaches_no_model_cohort_or_threshold_of_its_circle(corpus, settings, system):
    job = main_job(settings, system)
    other = with_takes(corpus, lambda n: {"train": corpus.speakers[n - 4].takes["train"]} if n > 3 else {})
    stores = Store(corpus, 3), Store(other, 3)
    before, after = (jobs.train(job, store) for store in stores)
    assert unnest("circle0", before.thresholds) == pytest.approx(unnest("circle0", after.thresholds), abs=1e-3)
    assert_same(unnest("circle0", before.arrays), unnest("circle0", after.arrays))
    a, b = (
        jobs.score(job, t, store).trials["circle0/matched"].scores
        for t, store in zip((before, after), stores, strict=True)
    )
    np.testing.assert_allclose(a, b, atol=1e-3)
