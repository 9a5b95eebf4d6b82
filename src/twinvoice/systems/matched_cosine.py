"""A cosine back end that compares clean speech with a speaker's clean speech, and noisy with noisy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from twinvoice.schema import Positive
from twinvoice.storage import Arrays
from twinvoice.systems.embeddings import TrainingRows
from twinvoice.systems.projections import class_means
from twinvoice.systems.vector_back_ends import Cosine, unit

# Values of `Embedding.clarity`. Clean speech has about 1.5; under white noise at 10 dB, about -1.
_CLEAN, _NOISY = 0.8, -1.4
_NOISY_ROWS = -1.7  # the training rows nearest to this make a speaker's noisy vector


@dataclass(frozen=True, kw_only=True)
class MatchedCosine(Cosine):
    """Each speaker has two vectors: the mean of the undegraded rows, and that of the noisiest copies.

    A clip's score moves from the first cosine to the second as its clarity falls. Noise makes all voices more alike,
    so the second is multiplied by `in_noise`, and one threshold keeps strangers out at any level of noise.
    `gain` does the same between the parts of a fusion.
    """

    in_noise: Positive = 0.7
    gain: Positive = 1.0

    def learn(self, rows: TrainingRows, project: Callable[[np.ndarray], np.ndarray]) -> Arrays:
        scale = self.gain * np.linalg.norm(super().learn(rows, project)["directions"][0])
        clean = class_means(rows.vectors[rows.original], rows.labels[rows.original])
        noisy = []
        for speaker in range(rows.speakers):
            own = np.flatnonzero(rows.labels == speaker)
            distances = (rows.clarity[own] - _NOISY_ROWS) ** 2
            weights = np.exp((distances.min() - distances) / 2)
            noisy.append((weights / weights.sum()).astype(np.float32) @ rows.vectors[own])
        return {
            "directions": scale * unit(project(clean)),
            "noisy": scale * self.in_noise * unit(project(np.array(noisy))),
        }

    def judge(self, state: Arrays, X: np.ndarray, clarity: np.ndarray) -> np.ndarray:
        clean = np.interp(clarity, (_NOISY, _CLEAN), (0, 1))[:, None]
        return clean * self.score(state, X) + (1 - clean) * self.score({"directions": state["noisy"]}, X)
