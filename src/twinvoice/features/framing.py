"""The framing routine, and the front-end interface, that every feature is built on."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import ClassVar, Literal, Self

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.parts import Part
from twinvoice.schema import Rate

Silence = Literal["kept", "trimmed", "removed", "alone"]
FLOOR = np.float32(1e-10)  # under every logarithm of an energy
_DELTA_REACH = 2  # frames on either side


def as_signal(signal: np.ndarray, dtype: type) -> np.ndarray:
    array: np.ndarray = np.ascontiguousarray(signal, dtype)
    if array.ndim != 1 or not array.size:
        raise TwinvoiceError(f"signal must be one-dimensional and not empty, but has shape {array.shape}")
    if not np.isfinite(array).all():
        raise TwinvoiceError("signal holds NaN or infinite samples")
    return array


def frame_starts(samples: int, length: int, hop: int) -> np.ndarray:
    """Where each whole frame begins."""
    if samples < length:
        raise TwinvoiceError(f"signal is too short: {samples} samples, for frames of {length}")
    return np.arange(0, samples - length + 1, hop)


def log_energy(energies: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(energies, FLOOR))


@cache
def cosine_basis(bands: int, count: int) -> np.ndarray:
    """Bands by `count`: the orthonormal DCT-II without its constant term, which carries only loudness."""
    if count >= bands:
        raise TwinvoiceError(f"cepstra: {count} coefficients need more than {bands} bands")
    angles = np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(1, count + 1))
    return (np.sqrt(2 / bands) * np.cos(angles)).astype(np.float32)


def to_cepstra(log_spectra: np.ndarray, count: int) -> np.ndarray:
    """The first `count` cepstra after the constant one; with a count of 0, the spectra themselves."""
    return log_spectra @ cosine_basis(log_spectra.shape[1], count) if count else log_spectra


def deltas_of(frames: np.ndarray) -> np.ndarray:
    """How each value changes about each frame. The first and the last frame stand in for those beyond."""
    padded = frames.take(np.arange(-_DELTA_REACH, len(frames) + _DELTA_REACH), axis=0, mode="clip")
    return padded[2 * _DELTA_REACH :] - padded[: -2 * _DELTA_REACH]


@dataclass(frozen=True, kw_only=True)
class FrontEnd(Part):
    """Settings that, called on a signal at `rate`, give frames by values in single precision."""

    family: ClassVar[Literal["cepstral", "wavelet"] | None] = "cepstral"  # the stage that extracts it ahead, if any

    rate: Rate = 16000
    silence: Silence = "kept"  # which frames a system is given; see systems/inputs.py

    def at_rate(self, rate: int) -> Self:
        """A front end never works above the rate of the audio."""
        return self if self.rate <= rate else replace(self, rate=rate)

    @cached_property
    def bank(self) -> np.ndarray:
        """The filter bank. A saved model carries it, and so need not design it again."""
        return self.design_bank()

    def design_bank(self) -> np.ndarray:
        return np.zeros((0, 0), np.float32)

    @property
    def frames_per_second(self) -> float:
        raise NotImplementedError

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        raise NotImplementedError
