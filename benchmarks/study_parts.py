"""Jobs of the study, from the audio files and with no cache on disk: a paper's readings, and a user's own system."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.harness import Comparison, race
from benchmarks.inputs import RATE, corpus, sources
from benchmarks.own_features import embed
from twinvoice.corpora.manifest import TEST, TRAIN
from twinvoice.corpora.segmentation import Corpus
from twinvoice.corpora.takes import Take
from twinvoice.evaluation.execution import evaluate
from twinvoice.evaluation.job import Job
from twinvoice.parallel import core_count, each
from twinvoice.studies.factory import JobFactory
from twinvoice.studies.readings import OpenChoices
from twinvoice.systems.settings import Settings
from twinvoice.systems.store import FeatureStore

_READING_SPEAKERS = 6


def _factory(speech: Corpus, settings: Settings) -> JobFactory:
    return JobFactory(settings, [speaker.sex for speaker in speech.speakers], 6)


def _rates(speech: Corpus, jobs: list[Job]) -> list[float]:
    """The identification rate of each job, from one store of features."""
    store = FeatureStore(speech, 3)
    inputs = dict.fromkeys(one.at_rate(speech.rate) for job in jobs for one in job.description.inputs)
    store.prepare(list(inputs), ["train", "matched"], jobs[0].speakers)
    return each(lambda job: 100 * evaluate(job, store).trials["matched"].correct.mean(), jobs)


def _rates_one_by_one(speech: Corpus, jobs: list[Job]) -> list[float]:
    return each(lambda job: _rates(speech, [job])[0], jobs)


def readings(seed: int) -> Iterator[Comparison]:
    for source in sources():
        whole = corpus(source, seed)
        speech = replace(whole, speakers=whole.speakers[:_READING_SPEAKERS])
        job = _factory(speech, Settings.load()).plain("twsvm")
        points = OpenChoices("readings_paper1", {}).readings
        jobs = [replace(job, description=job.description.vary(point)) for point in points]
        times, (ours, theirs) = race(partial(_rates, speech, jobs), partial(_rates_one_by_one, speech, jobs))
        same = int(np.equal(ours, theirs).sum())
        part, data = f"{len(jobs)} readings of paper 1", f"{len(speech.speakers)} speakers, {source}"
        answers = f"{same} rates are the same"
        yield Comparison(part, data, "each reading by itself", *times, None, answers, same == len(jobs))


def _plain_rows(take: Take) -> list[np.ndarray]:
    audio = np.concatenate([soundfile.read(recording.path, dtype="float32")[0] for recording in take.recordings])
    return [embed(x, RATE) for x in audio[: round(take.count * take.seconds * RATE)].reshape(take.count, -1)]


def _plain_rate(speech: Corpus) -> list[float]:
    """As a script would, with the features in threads. It sets no thresholds and checks no audio."""
    with ThreadPoolExecutor(core_count()) as pool:
        train, test = (
            np.array(list(pool.map(_plain_rows, [speaker.takes[role] for speaker in speech.speakers])))
            for role in (TRAIN, TEST)
        )
    model = make_pipeline(StandardScaler(), LogisticRegression())
    search, speakers = GridSearchCV(model, {"logisticregression__C": [0.1, 10]}, cv=3), np.arange(len(train))
    with threadpool_limits(1):  # threads only slow such small fits
        search.fit(np.vstack(train), speakers.repeat(train.shape[1]))
    return [100 * search.score(np.vstack(test), speakers.repeat(test.shape[1]))]


def own_system(seed: int) -> Iterator[Comparison]:
    for source in sources():
        speech = corpus(source, seed)
        job = _factory(speech, Settings.load(file=Path(__file__).with_name("own_system.yaml"))).plain("own")
        times, ([ours], [theirs]) = race(partial(_rates, speech, [job]), partial(_plain_rate, speech))
        data, answers = f"{len(speech.speakers)} speakers, {source}", f"{ours:.1f}% and {theirs:.1f}% right"
        peer = "a plain script with GridSearchCV"
        yield Comparison("A user's own system", data, peer, *times, None, answers, abs(ours - theirs) < 5)
