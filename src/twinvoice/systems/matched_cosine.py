"""A cosine back end that compares clean speech with a speaker's clean speech, and noisy with noisy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from twinvoice.schema import Positive
from twinvoice.storage import Arrays
from twinvoice.systems.embeddings import TrainingRows
from twinvoice.systems.vector_back_ends import Cosine, unit

# Values of `Embedding.clarity`. Clean speech has about 0.6; under white noise, -0.15 at 10 dB and -0.45 at 0 dB.
_CLEAN, _NOISY = 0.42, -0.2
_NOISY_ROWS, _SPREAD = -0.35, 0.35  # the training rows near this make a speaker's noisy vector
_WELL_ENROLLED = 0.75  # the speakers' own score from which more speech no longer raises strangers' scores


def _mean(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights / weights.sum()).astype(vectors.dtype) @ vectors


@dataclass(frozen=True, kw_only=True)
class MatchedCosine(Cosine):
    """Each speaker has two vectors: the mean of the clean rows, and that of the noisiest copies.

    A clip's score moves from the first cosine to the second as its clarity falls. Noise makes all voices more alike,
    the more so among few speakers, so the second is multiplied by `in_noise` or less. One threshold then keeps
    strangers out at any level of noise. `gain` does the same between the parts of a fusion.
    """

    in_noise: Positive = 0.76
    gain: Positive = 1.0

    def learn(self, rows: TrainingRows, project: Callable[[np.ndarray], np.ndarray]) -> Arrays:
        scale = self.gain * np.linalg.norm(super().learn(rows, project)["directions"][0])
        clean, noisy = [], []
        for speaker in range(rows.speakers):
            own = np.flatnonzero(rows.labels == speaker)
            distances = ((rows.clarity[own] - _NOISY_ROWS) / _SPREAD) ** 2
            clean.append(_mean(rows.vectors[own], rows.typical[own]))
            noisy.append(_mean(rows.vectors[own], np.exp((distances.min() - distances) / 2)))
        noisy_scale = scale * self.in_noise * (1 - 0.55 / max(rows.speakers, 2))
        return {
            "directions": scale * unit(project(np.array(clean))),
            "noisy": noisy_scale * unit(project(np.array(noisy))),
        }

    def judge(self, state: Arrays, X: np.ndarray, clarity: np.ndarray) -> np.ndarray:
        clean = np.interp(clarity, (_NOISY, _CLEAN), (0, 1))[:, None]
        return clean * self.score(state, X) + (1 - clean) * self.score({"directions": state["noisy"]}, X)

    @staticmethod
    def strangers_reach(genuine: float, speakers: int) -> float:
        """The score that about one stranger in thirty passes, given the mean score of the speakers' held-out speech.

        That mean is without any `gain`. A few speakers who play strangers to each other say next to nothing about
        this score, so it was fitted once: to groups of 2 to 40, enrolled from 12 to 54 s of the named corpora's
        training audio.
        """
        return float(np.clip(genuine / _WELL_ENROLLED, 0.1, 1)) ** 0.7 * (0.487 + 0.51 / max(speakers, 3))
