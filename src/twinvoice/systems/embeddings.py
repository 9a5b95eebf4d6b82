"""Embeddings: the frames of a clip become one vector, or several rows if the clip is for training."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.features.framing import cosine_basis
from twinvoice.parts import Part
from twinvoice.schema import Positive, Range, Seconds, Seed

_WARP_STEP = 0.0235  # of the spectrum's width: a band and a half in 64


@dataclass(frozen=True, kw_only=True)
class Embedding(Part):
    """Called on the frames of a clip, it gives one vector."""

    @property
    def extra_voices(self) -> int:
        """How many of the last training rows stand for made-up speakers instead of the real one."""
        return 0

    def __call__(self, frames: np.ndarray, frames_per_second: float = 100) -> np.ndarray:
        raise NotImplementedError

    def training_rows(self, frames: np.ndarray, frames_per_second: float, salt: int) -> np.ndarray:
        return self(frames, frames_per_second)[None]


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

    def training_rows(self, frames: np.ndarray, frames_per_second: float, salt: int) -> np.ndarray:
        count = round(len(frames) / (self.window * frames_per_second)) if self.window else 1
        windows = np.array_split(frames, min(max(count, 1), len(frames)))
        return np.array([np.concatenate([w.mean(axis=0, dtype=float), w.std(axis=0, dtype=float)]) for w in windows])

    def __call__(self, frames: np.ndarray, frames_per_second: float = 100) -> np.ndarray:
        return self.training_rows(frames, frames_per_second, 0).mean(axis=0)


@cache
def _liftered_basis(bands: int, cepstra: int) -> np.ndarray:
    """Cosines weighted so that all cepstra of speech have variances of a like size."""
    return cosine_basis(bands, cepstra) * (np.arange(1, cepstra + 1, dtype=np.float32) / 12) ** 0.7


@cache
def _warp(bands: int, shift: float) -> np.ndarray:
    """Moves a spectrum by `shift` of its width, less so in the lowest quarter, as another tract would."""
    index = np.arange(bands)
    source = np.clip(index + shift * bands * np.minimum(1, 4 * (index + 1) / bands), 0, bands - 1)
    return np.maximum(0, 1 - np.abs(index[:, None] - source)).astype(np.float32)


def _smooth_curves(bands: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random log gains across the bands, as of microphones and rooms."""
    terms = min(8, bands - 1)
    amounts = rng.standard_normal((count, terms)) / np.sqrt(np.arange(1, terms + 1))
    return (amounts @ cosine_basis(bands, terms).T * np.sqrt(bands / 2)).astype(np.float32)


def _with_noise(spectra: np.ndarray, margin_db: float, rng: np.random.Generator) -> np.ndarray:
    """Log spectra under noise from rumble to hiss, in the mean band `margin_db` to 20 dB more below the speech."""
    power, bands = np.exp(spectra), spectra.shape[1]
    tilt = np.linspace(-1, 1, bands, dtype=np.float32) * rng.uniform(-1, 3)
    speech = np.log(power.mean(axis=0))
    shape = speech / 2 + tilt + 0.7 * _smooth_curves(bands, 1, rng)[0]
    shape = np.exp(shape - (shape - speech).mean()) * 10 ** (-(margin_db + rng.uniform(0, 20)) / 10)
    return np.log(power + shape * rng.standard_exponential(power.shape, np.float32))


@dataclass(frozen=True, kw_only=True)
class LogCovariance(Embedding):
    """The mean of the cepstra and the matrix logarithm of their covariance, from log spectra.

    A fixed channel shifts the mean and leaves the covariance alone. Training rows are half-overlapping
    windows, then `copies` of them through a random channel with faint noise, then `voices` warped ones.
    """

    cepstra: Annotated[int, Range(0, 256)] = 40
    mean_weight: Annotated[float, Range(0, 1e3)] = 0.4
    ridge: Positive = 0.1
    window: Seconds = 3.0
    copies: Annotated[int, Range(0, 16)] = 2
    colour: Annotated[float, Range(0, 10)] = 0.8  # the size of the random channels, in nepers of power
    margin_db: Positive = 15.0
    voices: Annotated[int, Range(0, 16)] = 4
    seed: Seed = 0

    @property
    def extra_voices(self) -> int:
        return self.voices

    def _basis(self, bands: int) -> np.ndarray:
        if not self.cepstra:
            raise TwinvoiceError("cepstra must be at least 1 for the log_covariance embedding")
        return _liftered_basis(bands, min(self.cepstra, bands - 1))

    def _vectors(self, clips: list[np.ndarray]) -> np.ndarray:
        means = np.array([clip.mean(axis=0) for clip in clips])
        centred = [clip - mean for clip, mean in zip(clips, means, strict=True)]
        values, axes = np.linalg.eigh(np.array([clip.T @ clip / len(clip) for clip in centred]))
        logs = (axes * np.log(np.maximum(values, 0) + self.ridge)[:, None]) @ axes.swapaxes(1, 2)
        rows, columns = np.triu_indices(means.shape[1])
        # Off the diagonal one entry stands for two, which keeps distances those between the matrices.
        halved = logs[:, rows, columns] * np.where(rows == columns, 1, np.sqrt(2))
        return np.hstack([self.mean_weight * means, halved]).astype(np.float32)

    def __call__(self, frames: np.ndarray, frames_per_second: float = 100) -> np.ndarray:
        return self._vectors([frames @ self._basis(frames.shape[1])])[0]

    def training_rows(self, frames: np.ndarray, frames_per_second: float, salt: int) -> np.ndarray:
        rng, bands = np.random.default_rng([self.seed, salt]), frames.shape[1]
        basis, length = self._basis(bands), min(len(frames), round(self.window * frames_per_second))
        starts = np.linspace(0, len(frames) - length, round(2 * len(frames) / length) - 1).astype(int)
        windows = [frames[start : start + length] for start in starts]
        degraded = [
            _with_noise(window + curve, self.margin_db, rng)
            for _ in range(self.copies)
            for window, curve in zip(windows, self.colour * _smooth_curves(bands, len(windows), rng), strict=True)
        ]
        rows = windows + degraded
        shifts = [(-1) ** k * (k // 2 + 1) * _WARP_STEP for k in range(self.voices)]
        warped = [rows[rng.integers(len(rows))] @ (_warp(bands, shift) @ basis) for shift in shifts]
        return self._vectors([row @ basis for row in rows] + warped)
