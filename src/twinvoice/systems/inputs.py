"""What a back end is fed: the frames of a clip, or their embedding."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from twinvoice.corpora.audio import level, resample
from twinvoice.corpora.channels import LINE_RATE, gsm
from twinvoice.features.framing import FrontEnd
from twinvoice.features.speech import STEPS_PER_SECOND, near_speech, speech_mask
from twinvoice.systems.embeddings import Embedding, TrainingClip

Items = list[np.ndarray]  # for each clip its frames, or its rows of embeddings
_QUIETEST_SHARE = 0.1
_LEAST_SPEECH_SECONDS = 0.3  # a clip in which less speech is found is used whole


class Sound:
    """The samples of one segment. Front ends that share it also share its resampling and speech detection."""

    def __init__(self, signal: np.ndarray, rate: int, speech: np.ndarray | None = None) -> None:
        self.rate, self._signals, self._speech = rate, {rate: signal}, speech

    def at(self, rate: int) -> np.ndarray:
        if rate not in self._signals:
            self._signals[rate] = resample(self._signals[self.rate], self.rate, rate)
        return self._signals[rate]

    @property
    def speech(self) -> np.ndarray:
        """For each 10 ms, whether it is speech."""
        if self._speech is None:  # before Python 3.12, threads take turns in a cached_property
            self._speech = speech_mask(self._signals[self.rate], self.rate)
        return self._speech

    def without_other_rates(self) -> "Sound":
        return Sound(self._signals[self.rate], self.rate, self._speech)

    def on_a_line(self) -> "Sound":
        """The same speech through a mobile telephone."""
        return Sound(level(gsm(self.at(LINE_RATE), LINE_RATE, np.random.default_rng(0))), LINE_RATE, self.speech)

    def quietest(self, frames_per_second: float, count: int) -> np.ndarray:
        """For each of `count` frames, whether it is among the tenth with the least energy."""
        signal, hop = self._signals[self.rate], self.rate / frames_per_second
        starts = (np.arange(count) * hop).astype(int)
        stops = np.minimum(starts + int(len(signal) - (count - 1) * hop), len(signal))
        summed = np.append(0, np.cumsum(np.square(signal, dtype=float)))
        energies = summed[stops] - summed[starts]
        return energies <= np.quantile(energies, _QUIETEST_SHARE)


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
        """Where some are to be left out, a last column marks those to use, so that each keeps its place in time."""
        frames = self.front_end(sound.at(self.front_end.rate))
        if self.front_end.silence == "kept":
            return frames
        if self.front_end.silence == "alone":
            used = sound.quietest(self.front_end.frames_per_second, len(frames))
        else:
            speech = near_speech(sound.speech) if self.front_end.silence == "trimmed" else sound.speech
            step = STEPS_PER_SECOND / self.front_end.frames_per_second
            first = (len(speech) - (len(frames) - 1) * step) / 2  # the middle of the first frame
            used = speech[np.clip(first + step * np.arange(len(frames)), 0, len(speech) - 1).astype(int)]
        return np.column_stack([frames, used.astype(frames.dtype)])

    def _used(self, frames: np.ndarray) -> np.ndarray:
        if self.front_end.silence == "kept":
            return frames
        used = frames[:, -1] > 0
        least = 1 if self.front_end.silence == "alone" else _LEAST_SPEECH_SECONDS * self.front_end.frames_per_second
        return frames[used, :-1] if used.sum() >= least else np.ascontiguousarray(frames[:, :-1])

    def item(self, frames: np.ndarray) -> np.ndarray:
        """A clip to be scored, from its stretch of `frames`."""
        frames = self._used(frames)
        if self.embedding is None:
            return frames
        return self.embedding(frames, self.front_end.frames_per_second)[None]

    def training_item(self, frames: np.ndarray, salt: int, on_a_line: np.ndarray | None = None) -> np.ndarray:
        """A clip to be trained on. `salt` seeds any degraded copies of it."""
        frames = self._used(frames)
        if self.embedding is None:
            return frames
        on_a_line = frames if on_a_line is None else self._used(on_a_line)
        return self.embedding.training_rows(TrainingClip(frames, self.front_end, salt, on_a_line))
