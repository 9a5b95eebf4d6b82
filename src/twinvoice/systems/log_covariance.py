"""The embedding of our own systems, and the degraded copies and made-up voices that it is trained with."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, ClassVar

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.features.framing import cosine_basis, deltas_of
from twinvoice.schema import Positive, Range, Seconds, Seed
from twinvoice.systems.degrading import Degrader, warp
from twinvoice.systems.embeddings import Embedding, TrainingClip
from twinvoice.systems.surroundings import Surroundings

_WARP_STEP = 0.035  # of the spectrum's width
_BROAD = 8  # cepstra that hold the broad shape of a spectrum
_LINE_WEIGHT = 0.4  # of the copy through GSM in a speaker's clean speech, since most calls are coded


@cache
def _basis(bands: int, cepstra: int, loudness: float) -> np.ndarray:
    """Cosines weighted so that all cepstra of speech have variances of a like size; then, if it counts, the level."""
    cosines = cosine_basis(bands, cepstra) * (np.arange(1, cepstra + 1, dtype=np.float32) / 12) ** 0.7
    return np.column_stack([cosines, np.full(bands, loudness / bands, np.float32)]) if loudness else cosines


def _mean(values: np.ndarray) -> np.ndarray:
    """As a product, which for so few rows is several times faster than `mean`."""
    return np.full(len(values), 1 / len(values), values.dtype) @ values


def _covariance(values: np.ndarray) -> np.ndarray:
    centred = values - _mean(values)
    return centred.T @ centred / len(values)


@cache
def _triangle(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the upper triangle lies in a flattened matrix, and a weight for each of its entries.

    Off the diagonal one entry stands for two, which keeps distances those between the matrices.
    """
    rows, columns = np.triu_indices(size)
    return rows * size + columns, np.where(rows == columns, 1, np.sqrt(2)).astype(np.float32)


def _logarithms(matrices: np.ndarray, ridge: float) -> np.ndarray:
    """The upper triangle of each matrix's logarithm."""
    values, axes = np.linalg.eigh(matrices)
    logs = (axes * np.log(np.maximum(values, 0) + ridge)[:, None]) @ axes.swapaxes(1, 2)
    entries, weights = _triangle(logs.shape[1])
    return logs.reshape(len(logs), -1).take(entries, axis=1) * weights


def _windows(frames: np.ndarray, count: int) -> list[np.ndarray]:
    return np.array_split(frames, count) if len(frames) >= count else [frames] * count


@dataclass(frozen=True, kw_only=True)
class LogCovariance(Embedding):
    """The mean of the cepstra and the matrix logarithm of their covariance, from log spectra.

    A fixed channel shifts the mean and leaves the covariance alone. The covariance also takes in how the first
    `deltas` cepstra change, and the frame's level times `loudness`. With `apart`, the deltas have a covariance of
    their own, which tells as much in far fewer values.

    Training rows are the clip's windows; then `copies` of them, degraded at random; then, with `line`, the same
    windows through a mobile telephone; and last `voices` warped ones.
    """

    takes_spectra: ClassVar[bool] = True

    cepstra: Annotated[int, Range(0, 256)] = 40
    deltas: Annotated[int, Range(0, 256)] = 0
    apart: bool = False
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

    def sizes(self, cepstra: int) -> list[int]:
        """Of the covariance matrices."""
        static, deltas = cepstra + bool(self.loudness), min(self.deltas, cepstra)
        return [static, deltas] if self.apart and deltas else [static + deltas]

    def surroundings(self, vectors: np.ndarray) -> Surroundings:
        variances = vectors[:, _variance_columns(self, vectors.shape[1])]
        swing = variances[:, -1] if self.loudness else super().surroundings(vectors).swing
        return Surroundings(variances[:, :_BROAD].mean(axis=1), swing)

    def _moments(self, spectra: np.ndarray) -> list[np.ndarray]:
        """The mean of the cepstra, and then each covariance."""
        if not self.cepstra:
            raise TwinvoiceError("cepstra must be at least 1 for the log_covariance embedding")
        cepstra = min(self.cepstra, spectra.shape[1] - 1)
        static = spectra @ _basis(spectra.shape[1], cepstra, self.loudness)
        deltas = deltas_of(static[:, : min(self.deltas, cepstra)])
        mean = _mean(static)[:cepstra]
        if len(self.sizes(cepstra)) == 2:
            return [mean, _covariance(static), _covariance(deltas)]
        return [mean, _covariance(np.hstack([static[:, :cepstra], deltas, static[:, cepstra:]]))]

    def _vectors(self, clips: list[np.ndarray]) -> np.ndarray:
        means, *covariances = map(np.array, zip(*map(self._moments, clips), strict=True))
        logs = [_logarithms(matrices, self.ridge) for matrices in covariances]
        return np.hstack([self.mean_weight * means, *logs], dtype=np.float32)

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


@cache
def _variance_columns(embedding: LogCovariance, length: int) -> np.ndarray:
    """The diagonal of the first matrix, in vectors of this `length`.

    A vector is the means, and then each matrix's upper triangle. A narrow front end gives fewer cepstra.
    """
    lengths = {c + sum(n * (n + 1) // 2 for n in embedding.sizes(c)): c for c in range(1, embedding.cepstra + 1)}
    cepstra = lengths[length]
    rows, columns = np.triu_indices(embedding.sizes(cepstra)[0])
    return cepstra + np.flatnonzero(rows == columns)
