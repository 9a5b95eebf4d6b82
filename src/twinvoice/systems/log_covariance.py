"""The embedding of our own systems, and the degraded copies and made-up voices that it is trained with."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.features.framing import cosine_basis
from twinvoice.schema import Positive, Range, Seconds, Seed
from twinvoice.systems.degrading import Degrader, warp
from twinvoice.systems.embeddings import Embedding, TrainingClip

_WARP_STEP = 0.035  # of the spectrum's width
_BROAD = 8  # cepstra that hold the broad shape of a spectrum
_LINE_WEIGHT = 0.4  # of the copy through GSM in a speaker's clean speech, since most calls are coded
_REACH = 2  # frames on either side of a delta


@cache
def _liftered_basis(bands: int, cepstra: int) -> np.ndarray:
    """Cosines weighted so that all cepstra of speech have variances of a like size."""
    return cosine_basis(bands, cepstra) * (np.arange(1, cepstra + 1, dtype=np.float32) / 12) ** 0.7


def _windows(frames: np.ndarray, count: int) -> list[np.ndarray]:
    return np.array_split(frames, count) if len(frames) >= count else [frames] * count


@dataclass(frozen=True, kw_only=True)
class LogCovariance(Embedding):
    """The mean of the cepstra and the matrix logarithm of their covariance, from log spectra.

    A fixed channel shifts the mean and leaves the covariance alone. The covariance also takes in how the first
    `deltas` cepstra change, and the frame's level times `loudness`.

    Training rows are the clip's windows; then `copies` of them, degraded at random; then, with `line`, the same
    windows through a mobile telephone; and last `voices` warped ones.
    """

    cepstra: Annotated[int, Range(0, 256)] = 40
    deltas: Annotated[int, Range(0, 256)] = 0
    loudness: Annotated[float, Range(0, 1e3)] = 0.0
    mean_weight: Annotated[float, Range(0, 1e3)] = 0.4
    ridge: Positive = 0.1
    window: Seconds = 3.0
    copies: Annotated[int, Range(0, 16)] = 2
    colour: Annotated[float, Range(0, 10)] = 0.35
    margin_db: Annotated[float, Range(-20, 200)] = 15.0
    line: bool = False
    voices: Annotated[int, Range(0, 16)] = 4
    seed: Seed = 0

    @property
    def extra_voices(self) -> int:
        return self.voices

    @property
    def trains_on_a_line(self) -> bool:
        return self.line

    def typical(self, rows: int) -> np.ndarray:
        kinds = [1.0, *[0.0] * self.copies, *([_LINE_WEIGHT] if self.line else [])]
        return np.append(np.repeat(kinds, (rows - self.voices) // len(kinds)), np.zeros(self.voices))

    def clarity(self, vectors: np.ndarray) -> np.ndarray:
        """About the mean log variance of the first cepstra: steady noise fills in a spectrum, and stills its shape."""
        # A vector is c means, and then the upper triangle of a matrix that is `size` wide.
        sizes = {c: c + min(self.deltas, c) + bool(self.loudness) for c in range(1, self.cepstra + 1)}
        cepstra = next(c for c, size in sizes.items() if c + size * (size + 1) // 2 == vectors.shape[1])
        rows, columns = np.triu_indices(sizes[cepstra])
        return vectors[:, cepstra + np.flatnonzero((rows == columns) & (rows < _BROAD))].mean(axis=1)

    def _moments(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self.cepstra:
            raise TwinvoiceError("cepstra must be at least 1 for the log_covariance embedding")
        cepstra = spectra @ _liftered_basis(spectra.shape[1], min(self.cepstra, spectra.shape[1] - 1))
        columns = [cepstra]
        if self.deltas:
            padded = cepstra[:, : self.deltas].take(np.arange(-_REACH, len(cepstra) + _REACH), axis=0, mode="clip")
            columns.append(padded[2 * _REACH :] - padded[: -2 * _REACH])
        if self.loudness:
            columns.append(spectra @ np.full((spectra.shape[1], 1), self.loudness / spectra.shape[1], np.float32))
        values = np.hstack(columns)
        mean = values.mean(axis=0)
        values -= mean
        return mean[: cepstra.shape[1]], values.T @ values / len(values)

    def _vectors(self, clips: list[np.ndarray]) -> np.ndarray:
        means, covariances = zip(*map(self._moments, clips), strict=True)
        values, axes = np.linalg.eigh(np.array(covariances))
        logs = (axes * np.log(np.maximum(values, 0) + self.ridge)[:, None]) @ axes.swapaxes(1, 2)
        rows, columns = np.triu_indices(logs.shape[1])
        # Off the diagonal one entry stands for two, which keeps distances those between the matrices.
        halved = logs[:, rows, columns] * np.where(rows == columns, 1, np.sqrt(2))
        return np.hstack([self.mean_weight * np.array(means), halved]).astype(np.float32)

    def __call__(self, frames: np.ndarray, frames_per_second: float = 100) -> np.ndarray:
        return self._vectors([frames])[0]

    def training_rows(self, clip: TrainingClip) -> np.ndarray:
        rng, bands = np.random.default_rng([self.seed, clip.salt]), clip.frames.shape[1]
        count = max(1, round(len(clip.frames) / (self.window * clip.front_end.frames_per_second)))
        windows, degrade = _windows(clip.frames, count), Degrader(clip.front_end, self.colour, self.margin_db, rng)
        rows = windows + [degrade(window) for _ in range(self.copies) for window in windows]
        if self.line:
            rows += _windows(clip.on_a_line, count)
        shifts = [(-1) ** k * (k // 2 + 1) * _WARP_STEP for k in range(self.voices)]
        return self._vectors(rows + [rows[rng.integers(len(rows))] @ warp(bands, shift) for shift in shifts])
