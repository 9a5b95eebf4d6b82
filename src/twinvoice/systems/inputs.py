"""What a back end is fed: the frames of a clip, or their embedding."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from twinvoice.corpora.audio import resample
from twinvoice.features.framing import FrontEnd
from twinvoice.systems.embeddings import Embedding

Items = list[np.ndarray]  # for each clip its frames, or its rows of embeddings


class Sound:
    """The samples of one segment. Front ends that share it also share its resampling."""

    def __init__(self, signal: np.ndarray, rate: int) -> None:
        self.rate, self._signals = rate, {rate: signal}

    def at(self, rate: int) -> np.ndarray:
        if rate not in self._signals:
            self._signals[rate] = resample(self._signals[self.rate], self.rate, rate)
        return self._signals[rate]


@dataclass(frozen=True)
class SystemInput:
    """A front end and perhaps an embedding. Equal inputs give equal items, whatever the system."""

    front_end: FrontEnd
    embedding: Embedding | None = None

    def at_rate(self, rate: int) -> Self:
        return replace(self, front_end=self.front_end.at_rate(rate))

    def without_embedding(self) -> Self:
        return replace(self, embedding=None)

    def frames(self, sound: Sound) -> np.ndarray:
        return self.front_end(sound.at(self.front_end.rate))

    def item(self, frames: np.ndarray) -> np.ndarray:
        """A clip to be scored, from its stretch of `frames`."""
        if self.embedding is None:
            return frames
        return self.embedding(frames, self.front_end.frames_per_second)[None]

    def training_item(self, frames: np.ndarray, salt: int) -> np.ndarray:
        """A clip to be trained on. `salt` seeds any degraded copies of it."""
        if self.embedding is None:
            return frames
        return self.embedding.training_rows(frames, self.front_end.frames_per_second, salt)
