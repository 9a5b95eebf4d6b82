"""Embeddings: the frames of a clip become one vector, or several rows if the clip is for training."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from twinvoice.features.framing import FrontEnd
from twinvoice.parts import Part
from twinvoice.schema import Range, Seconds, Seed
from twinvoice.systems.surroundings import Surroundings

_CLEAR = 100.0


@dataclass(frozen=True)
class TrainingClip:
    frames: np.ndarray
    front_end: FrontEnd  # which made them
    salt: int  # seeds any degraded copies
    on_a_line: np.ndarray  # the frames of the same speech through a mobile telephone, for an embedding that asks


@dataclass(frozen=True)
class TrainingRows:
    """The rows of all speakers' training clips."""

    vectors: np.ndarray
    labels: np.ndarray  # from `speakers` up, made-up voices
    speakers: int
    typical: np.ndarray  # for each row, its weight in the mean of its speaker's clean speech
    heard: Surroundings


@dataclass(frozen=True, kw_only=True)
class Embedding(Part):
    """Called on the frames of a clip, it gives one vector."""

    takes_spectra: ClassVar[bool] = False  # whole ones, which are quicker to make again than to write and read

    @property
    def extra_voices(self) -> int:
        """How many of the last training rows stand for made-up speakers instead of the real one."""
        return 0

    @property
    def trains_on_a_line(self) -> bool:
        return False

    def typical(self, rows: int) -> np.ndarray:
        """For each of a clip's training rows, how far it stands for the speaker's clean speech."""
        return np.ones(rows, np.float32)

    def surroundings(self, vectors: np.ndarray) -> Surroundings:
        """An embedding that cannot tell takes all speech for clean."""
        clear = np.full(len(vectors), _CLEAR)
        return Surroundings(clear, clear)

    def __call__(self, frames: np.ndarray, frames_per_second: float = 100) -> np.ndarray:
        raise NotImplementedError

    def training_rows(self, clip: TrainingClip) -> np.ndarray:
        return self(clip.frames, clip.front_end.frames_per_second)[None]


@dataclass(frozen=True, kw_only=True)
class MixtureMoments(Embedding):
    """Cong et al., eq. 7: the weighted means and the weighted variances of the clip's own GMM."""

    components: Annotated[int, Range(1, 4096)] = 12
    seed: Seed = 0

    def __call__(self, frames: np.ndarray, frames_per_second: float = 100) -> np.ndarray:
        from twinvoice.models.mixture import fit_mixture

        weights, means, variances = fit_mixture(frames, self.components, self.seed).mixture
        return np.concatenate([weights @ means, weights @ variances])


@dataclass(frozen=True, kw_only=True)
class MeanAndSpread(Embedding):
    """The mean and the standard deviation of each value over time.

    With a `window` in seconds, each such stretch of a training clip is a row, and a test clip is the mean of its rows.
    """

    window: Seconds | None = None

    def _rows(self, frames: np.ndarray, frames_per_second: float) -> np.ndarray:
        count = round(len(frames) / (self.window * frames_per_second)) if self.window else 1
        windows = np.array_split(frames, min(max(count, 1), len(frames)))
        return np.array([np.concatenate([w.mean(axis=0, dtype=float), w.std(axis=0, dtype=float)]) for w in windows])

    def __call__(self, frames: np.ndarray, frames_per_second: float = 100) -> np.ndarray:
        return self._rows(frames, frames_per_second).mean(axis=0)

    def training_rows(self, clip: TrainingClip) -> np.ndarray:
        return self._rows(clip.frames, clip.front_end.frames_per_second)
