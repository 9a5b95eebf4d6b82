"""Inputs for the comparisons. A new seed gives synthetic inputs that nothing was tuned on."""

import os
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.model_selection import train_test_split

from twinvoice.corpora import librispeech
from twinvoice.corpora.manifest import CROSS, TEST, TRAIN
from twinvoice.corpora.prepare import verify
from twinvoice.corpora.segmentation import Corpus, Segmentation, segment
from twinvoice.corpora.synthetic import generate
from twinvoice.features.cepstra import mfcc
from twinvoice.systems.embeddings import MixtureMoments

RATE = 16000
SYNTHETIC, REAL = "synthetic", librispeech.CORPUS.name
SPEAKERS = 50


class Split(NamedTuple):
    """Rows to train and to test on, standardised as the first are."""

    name: str
    X: np.ndarray
    y: np.ndarray
    test: np.ndarray
    truth: np.ndarray

    @classmethod
    def scaled(cls, name: str, X: np.ndarray, test: np.ndarray, y: np.ndarray, truth: np.ndarray) -> "Split":
        centre, spread = X.mean(axis=0), np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
        return cls(name, (X - centre) / spread, y, (test - centre) / spread, truth)

    @property
    def gamma(self) -> float:
        return 1 / self.X.shape[1]


@cache
def sources() -> tuple[str, ...]:
    """The kinds of speech at hand. Nothing is downloaded."""
    if os.environ.get(librispeech.CORPUS.variable):
        return SYNTHETIC, REAL
    print(f"The rows on real speech are skipped: {librispeech.CORPUS.variable} is not set.", file=sys.stderr)
    return (SYNTHETIC,)


@cache
def _folder(seed: int) -> tempfile.TemporaryDirectory:
    """It lasts until the process ends."""
    return tempfile.TemporaryDirectory()


@cache
def corpus(source: str, seed: int) -> Corpus:
    if source == REAL:
        listed = librispeech.CORPUS.recordings()
    else:
        listed = generate(Path(_folder(seed).name), speakers=SPEAKERS, seconds=60, seed=seed)
    names = sorted({each.speaker for each in listed})[:SPEAKERS]
    return segment(verify([each for each in listed if each.speaker in names and each.role != CROSS]), Segmentation())


@cache
def speech(source: str, seed: int) -> list[list[np.ndarray]]:
    """For each speaker, six segments of 9 s to train on and then six to test on."""
    return [
        [x for role in (TRAIN, TEST) for x in replace(speaker.takes[role], count=6, seconds=9.0).segments()]
        for speaker in corpus(source, seed).speakers
    ]


def _halves(name: str, rows: np.ndarray) -> Split:
    labels = np.repeat(np.arange(len(rows)), 6)
    return Split.scaled(name, np.vstack(rows[:, :6]), np.vstack(rows[:, 6:]), labels, labels)


@cache
def embeddings(source: str, seed: int) -> Split:
    """Six rows of eq. 7 for each speaker."""
    rows = np.array([[MixtureMoments()(mfcc(x, RATE)) for x in voice] for voice in speech(source, seed)])
    return _halves(f"{len(rows)} speakers, {source}", rows)


def clusters(speakers: int, seed: int) -> Split:
    """Gaussian clusters in the shape of `embeddings`."""
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(speakers, 1, 24)) * np.geomspace(2.5, 0.5, 24) + rng.normal(size=(speakers, 12, 24))
    return _halves(f"{speakers} speakers, Gaussian clusters", rows)


def few_classes(seed: int) -> list[Split]:
    """Four fifths of each set are trained on."""
    sets = {
        "cancer": load_breast_cancer(return_X_y=True),
        "digits": load_digits(return_X_y=True),
        "make_classification": make_classification(5000, random_state=seed),
    }
    splits = [
        Split.scaled(name, *train_test_split(X, y, test_size=0.2, random_state=seed)) for name, (X, y) in sets.items()
    ]
    return [each._replace(name=f"{each.name}, {len(each.X)} rows of {each.y.max() + 1} classes") for each in splits]
