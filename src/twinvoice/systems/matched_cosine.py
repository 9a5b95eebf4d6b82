"""A cosine back end that compares clean speech with a speaker's clean speech, noisy with noisy, and so on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from twinvoice.schema import Positive
from twinvoice.storage import Arrays
from twinvoice.systems.embeddings import TrainingRows
from twinvoice.systems.surroundings import Surroundings
from twinvoice.systems.vector_back_ends import Cosine, unit

_WELL_ENROLLED = 0.75  # the speakers' own score from which more speech raises strangers' scores but little


def _near(distances: np.ndarray) -> np.ndarray:
    """Gaussian weights for squared distances, however great."""
    return np.exp((distances.min() - distances) / 2)


@dataclass(frozen=True, kw_only=True)
class MatchedCosine(Cosine):
    """Each speaker has three vectors: the means of the clean rows, of the noisiest copies, and of those in a crowd.

    A clip's score is a blend of the three cosines, by its `Surroundings`. Noise makes all voices more alike, the more
    so among few speakers, so the second is multiplied by `in_noise` or less, and in the loudest also by `in_din`. The
    third is multiplied by `in_crowd` or less. One threshold then keeps strangers out in any surroundings. `gain` does
    the same between the parts of a fusion.
    """

    in_noise: Positive = 0.76
    in_din: Positive = 1.0
    in_crowd: Positive = 1.0
    gain: Positive = 1.0

    def learn(self, rows: TrainingRows, project: Callable[[np.ndarray], np.ndarray]) -> Arrays:
        X, labels = self.training_rows(rows.vectors, rows.labels, rows.speakers)
        scale = self.gain * self._scale(project(X), labels)
        from_noise, from_crowd, means = rows.heard.from_noise, rows.heard.from_crowd, []
        for speaker in range(rows.speakers):
            own = np.flatnonzero(rows.labels == speaker)
            weights = np.array([rows.typical[own], _near(from_noise[own]), _near(from_crowd[own])], X.dtype)
            means.append(weights / weights.sum(axis=1, keepdims=True) @ rows.vectors[own])
        clean, noisy, crowded = (scale * unit(project(each)) for each in np.swapaxes(means, 0, 1))
        fewness = 1 / max(rows.speakers, 2)
        in_noise, in_crowd = self.in_noise * (1 - 0.55 * fewness), self.in_crowd * (1 - 0.35 * fewness)
        return {"directions": clean, "noisy": in_noise * noisy, "crowded": in_crowd * crowded}

    def judge(self, state: Arrays, X: np.ndarray, heard: Surroundings) -> np.ndarray:
        shares = [heard.clean, heard.noisy * (1 + heard.din * (self.in_din - 1)), heard.crowded]
        directions = [state["directions"], state["noisy"], state.get("crowded", state["directions"])]
        return np.einsum("ij,ijk->jk", shares, [unit(X) @ each.T for each in directions])

    @staticmethod
    def strangers_reach(genuine: float, speakers: int) -> float:
        """The score that about 3% of strangers pass, given the mean score of the speakers' held-out speech.

        That mean is without any `gain`. A few speakers who play strangers to each other say next to nothing about
        this score, so it was fitted once: to groups of 2 to 40, enrolled from 12 to 54 s of the named corpora's
        training audio.
        """
        ratio = float(np.clip(genuine / _WELL_ENROLLED, 0.1, 1.7))
        return ratio ** (0.7 if ratio < 1 else 0.25) * (0.485 + 0.37 / max(speakers, 3))
