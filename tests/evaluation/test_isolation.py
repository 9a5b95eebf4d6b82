"""Test audio reaches nothing that is learned, and strangers reach nothing in the group that is enrolled."""

from dataclasses import replace

import numpy as np
import pytest

from twinvoice.evaluation.execution import score, train
from twinvoice.evaluation.job import Job
from twinvoice.params import load_params
from twinvoice.systems.settings import Settings
from twinvoice.systems.store import FeatureStore

pytestmark = pytest.mark.usefixtures("one_thread")


def store_with(corpus, changed):
    speakers = tuple(replace(each, takes=each.takes | changed(n)) for n, each in enumerate(corpus.speakers))
    return FeatureStore(replace(corpus, speakers=speakers), 3)


@pytest.fixture(scope="module")
def stores(corpus):
    """The corpus; with each speaker's tests spoken by another; and with other training audio for the strangers."""
    takes = [speaker.takes for speaker in corpus.speakers]
    return (
        FeatureStore(corpus, 3),
        store_with(corpus, lambda n: {role: takes[n - 1]["test"] for role in takes[n] if role != "train"}),
        store_with(corpus, lambda n: {"train": takes[n - 4]["train"]} if n > 3 else {}),
    )


@pytest.fixture(scope="module", params=load_params()["systems"])
def learned(request, stores):
    system = replace(Settings.load().catalogue.system(request.param), crowd=2)  # keeps every part of a fusion
    job = Job(
        system=request.param,
        description=system,
        speakers=tuple(range(6)),
        verification=True,
        groups=((0, 1, 2, 3),),
        open_set=True,
    )
    return job, train(job, stores[0])


def same_arrays(a, b):
    assert a and a.keys() == b.keys()
    return all(np.array_equal(a[name], b[name]) for name in a)


def test_replacing_the_test_audio_changes_no_model_and_no_threshold(learned, stores):
    job, before = learned
    after = train(job, stores[1])
    assert same_arrays(before.state, after.state)
    for a, b in (before, after), (before.groups[0], after.groups[0]):
        assert a.thresholds and (a.choice, a.thresholds) == (b.choice, b.thresholds)
    right, wrong = (score(job, before, store).trials["matched"].correct.mean() for store in stores[:2])
    assert right > wrong + 0.2


def test_a_stranger_reaches_no_model_cohort_or_threshold_of_a_group(learned, stores):
    job, before = learned
    after = train(job, stores[2])
    assert not same_arrays(before.state, after.state)  # everyone's model does hear the change
    assert before.groups[0].thresholds.keys() == {"verification", "open_set"}
    assert before.groups[0].thresholds == pytest.approx(after.groups[0].thresholds, abs=1e-3)
    a, b = (score(job, each, stores[0]).groups[0].trials["matched"].scores for each in (before, after))
    assert a.shape == (24, 4) and a.std() > 0
    np.testing.assert_allclose(a, b, atol=1e-3)
