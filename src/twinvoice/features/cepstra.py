"""Mel spectra and their cepstra: MFCC and inverted MFCC."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.features.framing import FrontEnd, as_signal, deltas_of, frame_starts, log_energy, to_cepstra
from twinvoice.features.spectra import band_energies, fft_length
from twinvoice.schema import Positive, Range


@cache
def mel_bank(rate: int, size: int, filters: int, top: float, low_hz: float = 0) -> np.ndarray:
    """Bins by filters: triangles of height one, evenly spaced in HTK mels from `low_hz` to `top` of Nyquist."""
    # `librosa.filters.mel` gives the same, but its first use compiles for ten seconds.
    from librosa import fft_frequencies, mel_frequencies

    if low_hz >= top * rate / 2:
        raise TwinvoiceError(f"low_hz: {low_hz:g} is above the top of the band, {top * rate / 2:g} Hz")
    bins = fft_frequencies(sr=rate, n_fft=size)
    corners = mel_frequencies(filters + 2, fmin=low_hz, fmax=top * rate / 2, htk=True)
    bank = np.array([np.interp(bins, corners[n : n + 3], (0, 1, 0)) for n in range(filters)], np.float32)
    if not bank.any(axis=1).all():
        raise TwinvoiceError(f"filters: {filters} is too many for a {size}-point spectrum")
    return np.ascontiguousarray(bank.T)


@dataclass(frozen=True, kw_only=True)
class FilterBank(FrontEnd):
    """What front ends on the short-time Fourier transform share."""

    filters: Annotated[int, Range(2, 512)] = 26
    frame_ms: Annotated[float, Range(1, 500)] = 25.0
    hop_ms: Positive = 10.0
    preemphasis: Annotated[float, Range(0, 1)] = 0.97
    top: Annotated[float, Range(0.5, 1)] = 1.0  # the share of the band that is used
    low_hz: Annotated[float, Range(0, 1e5)] = 0.0  # where the lowest filter begins

    @property
    def frame_length(self) -> int:
        return round(self.rate * self.frame_ms / 1000)

    @property
    def frames_per_second(self) -> float:
        return 1000 / self.hop_ms

    def design_bank(self) -> np.ndarray:
        return mel_bank(self.rate, fft_length(self.frame_length), self.filters, self.top, self.low_hz)

    def energies(self, signal: np.ndarray) -> np.ndarray:
        emphasised = np.empty_like(signal)
        emphasised[0] = signal[0]
        np.multiply(signal[:-1], np.float32(-self.preemphasis), out=emphasised[1:])
        emphasised[1:] += signal[1:]
        starts = frame_starts(len(signal), self.frame_length, max(1, round(self.rate * self.hop_ms / 1000)))
        return band_energies(emphasised, starts, np.hamming(self.frame_length), self.bank)


@dataclass(frozen=True, kw_only=True)
class Mfcc(FilterBank):
    """Coefficients 1 to `cepstra`, or with `c0` as many from 0. `inverted` flips the bank in frequency (IMFCC).

    With `dynamic`, the deltas of coefficients 0 to `cepstra` follow. None of them depends on how loud a recording is.
    """

    cepstra: Annotated[int, Range(0, 256)] = 12
    c0: bool = False
    inverted: bool = False
    dynamic: bool = False

    def design_bank(self) -> np.ndarray:
        bank = super().design_bank()
        return np.ascontiguousarray(bank[::-1, ::-1]) if self.inverted else bank

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        spectra = log_energy(self.energies(signal))
        cepstra = to_cepstra(spectra, self.cepstra)
        if not (self.cepstra and (self.c0 or self.dynamic)):
            return cepstra
        from_zero = np.column_stack([spectra.sum(axis=1) / np.float32(np.sqrt(self.filters)), cepstra])
        static = from_zero[:, :-1] if self.c0 else cepstra
        return np.hstack([static, deltas_of(from_zero)] if self.dynamic else [static])


def mfcc(signal: np.ndarray, sample_rate: int, *, cepstra: int = 12, filters: int = 26) -> np.ndarray:
    """Mel cepstra, frames by `cepstra`, from Hamming frames of 25 ms every 10 ms."""
    if sample_rate < 1000:
        raise TwinvoiceError(f"sample_rate must be in hertz and at least 1000, not {sample_rate}")
    return Mfcc(rate=sample_rate, cepstra=cepstra, filters=filters)(as_signal(signal, np.float32))
