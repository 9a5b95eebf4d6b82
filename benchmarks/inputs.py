"""Inputs for the comparisons. A new seed gives inputs that nothing was tuned on."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from twinvoice.corpora.prepare import verify
from twinvoice.corpora.segmentation import by_speaker
from twinvoice.corpora.synthetic import generate
from twinvoice.corpora.takes import Take
from twinvoice.features.cepstra import mfcc
from twinvoice.systems.embeddings import MixtureMoments


@cache
def speech(seed: int) -> list[list[np.ndarray]]:
    """Twelve segments of 9 s for each of 50 synthetic voices."""
    with tempfile.TemporaryDirectory() as folder:
        groups = by_speaker(verify(generate(Path(folder), speakers=50, seconds=54, seed=seed)))
        return [list(Take(tuple(group), 12, 9.0, 16000).segments()) for group in groups.values()]


@cache
def embeddings(speakers: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Six standardised rows of 24 values a speaker, their labels, and as many rows to test on.

    Fifty speakers are eq. 7 embeddings of synthetic voices; any other number are Gaussian clusters.
    """
    if speakers == 50:
        rows = np.array([[MixtureMoments()(mfcc(x, 16000)) for x in voice] for voice in speech(seed)])
    else:
        rng = np.random.default_rng(seed)
        rows = rng.normal(size=(speakers, 1, 24)) * np.geomspace(2.5, 0.5, 24) + rng.normal(size=(speakers, 12, 24))
    train, test = rows[:, :6].reshape(-1, 24), rows[:, 6:].reshape(-1, 24)
    centre, spread = train.mean(axis=0), train.std(axis=0)
    return (train - centre) / spread, np.repeat(np.arange(speakers), 6), (test - centre) / spread
