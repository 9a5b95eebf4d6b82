"""The framing routine, and the front-end interface, that every feature is built on."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from twinvoice.errors import TwinvoiceError

FLOOR = np.float32(1e-10)  # under every logarithm of an energy
_BLOCK_VALUES = 1 << 16  # transformed at a time, to stay in the processor's cache


def as_signal(signal: np.ndarray, dtype: type) -> np.ndarray:
    array = np.ascontiguousarray(signal, dtype)
    if array.ndim != 1 or not array.size:
        raise TwinvoiceError(f"signal must be one-dimensional and not empty, but has shape {array.shape}")
    if not np.isfinite(array).all():
        raise TwinvoiceError("signal holds NaN or infinite samples")
    return array


def frames(signal: np.ndarray, length: int, hop: int) -> np.ndarray:
    """A view of the whole frames along the last axis: (..., frames, length)."""
    if signal.shape[-1] < length:
        raise TwinvoiceError(f"signal is too short: {signal.shape[-1]} samples, for frames of {length}")
    return np.lib.stride_tricks.sliding_window_view(signal, length, axis=-1)[..., ::hop, :]


def fft_length(frame_length: int) -> int:
    return 1 << (frame_length - 1).bit_length()


def band_energies(framed: np.ndarray, window: np.ndarray, bank: np.ndarray) -> np.ndarray:
    """Power spectra of windowed frames, summed by `bank` (bins by bands). Returns frames by bands.

    Real frames have `fft_length / 2 + 1` bins; of complex frames the first `len(bank)` are used.
    """
    count, length = framed.shape
    size = fft_length(length)
    rows = min(count, max(1, _BLOCK_VALUES // size))
    padded = np.zeros((rows, size), framed.dtype)
    transform = np.fft.fft if np.iscomplexobj(framed) else np.fft.rfft
    # Squaring real and imaginary parts in place, and doubling the bank's rows, saves a pass.
    paired = np.repeat(bank * np.float32(size), 2, axis=0)
    energies = np.empty((count, bank.shape[1]), np.float32)
    for start in range(0, count, rows):
        block = framed[start : start + rows]
        np.multiply(block, window, out=padded[: len(block), :length])
        # Only with a scaled transform does NumPy stay in single precision.
        parts = transform(padded[: len(block)], norm="ortho").view(np.float32)
        np.square(parts, out=parts)
        np.matmul(parts[:, : len(paired)], paired, out=energies[start : start + rows])
    return energies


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


@dataclass(frozen=True, kw_only=True)
class FrontEnd:
    """Settings that, called on a signal at `rate`, give frames by values in single precision."""

    rate: int = 16000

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
