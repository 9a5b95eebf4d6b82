"""Frames from wavelet sub-bands: DT-CWT, the plain DWT, and the AM-wavelet hybrid."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.features.dual_tree import FirstFilters, LaterFilters, dual_tree
from twinvoice.features.framing import FrontEnd, frame_starts, log_energy, to_cepstra
from twinvoice.features.spectra import band_energies, fft_length
from twinvoice.schema import Count, Range, Rate

Wavelet = Literal["haar", "db2", "db4", "db7", "db10", "sym4", "sym7", "sym10", "coif2"]


def plain_dwt(signal: np.ndarray, levels: int, wavelet: str) -> list[np.ndarray]:
    """The real sub-bands of a critically sampled transform, finest first."""
    import pywt

    bands = []
    for _ in range(levels):
        signal, detail = pywt.dwt(signal, wavelet, "periodization")
        bands.append(detail)
    return bands


@cache
def _octave(length: int, bins: int, top: float) -> tuple[np.ndarray, np.ndarray]:
    """The window and the bank for a sub-band whose frames have this length."""
    # An octave fills the first half of its band's spectrum, mirrored by the decimation.
    used = np.arange(fft_length(length) // 2)
    slices = min(bins, len(used))
    bank = np.eye(slices, dtype=np.float32)[slices - 1 - used * slices // len(used)]
    return np.hanning(length + 2)[1:-1], np.ascontiguousarray(bank[:, : max(1, round((2 * top - 1) * slices))])


@dataclass(frozen=True, kw_only=True)
class _Wavelet(FrontEnd):
    family = "wavelet"

    rate: Rate = 11025
    frame: Annotated[int, Range(8, 1 << 15)] = 512
    hop: Count = 128

    @property
    def frames_per_second(self) -> float:
        return self.rate / self.hop


@dataclass(frozen=True, kw_only=True)
class SubBandSpectra(_Wavelet):
    """Log energies of up to `bins` equal slices of every octave, from low to high frequency.

    `frame` and `hop` count samples of the signal, so a coarser band has fewer coefficients in a frame.
    With `cepstra`, a fixed cosine transform across the slices follows.
    """

    levels: Annotated[int, Range(1, 12)] = 6
    bins: Count = 16
    top: Annotated[float, Range(0.5, 1)] = 1.0  # the share of the band that is used
    cepstra: Annotated[int, Range(0, 256)] = 0

    def sub_bands(self, signal: np.ndarray) -> list[np.ndarray]:
        raise NotImplementedError

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        if self.frame < 2 << self.levels:
            raise TwinvoiceError(f"levels: {self.levels} needs a frame of {2 << self.levels}, not {self.frame}")
        starts = frame_starts(len(signal), self.frame, self.hop)
        octaves = []
        for level, band in enumerate(self.sub_bands(signal), 1):
            window, bank = _octave(self.frame >> level, self.bins, self.top if level == 1 else 1)
            octaves.append(band_energies(band, starts >> level, window, bank))
        spectra = log_energy(np.hstack(octaves[::-1]))
        return to_cepstra(spectra, min(self.cepstra, spectra.shape[1] - 1))


@dataclass(frozen=True, kw_only=True)
class Dtcwt(SubBandSpectra):
    filters: LaterFilters = "qshift_b"
    first_filters: FirstFilters = "near_sym_b"

    def sub_bands(self, signal: np.ndarray) -> list[np.ndarray]:
        return dual_tree(signal, self.levels, filters=self.filters, first_filters=self.first_filters)


@dataclass(frozen=True, kw_only=True)
class Dwt(SubBandSpectra):
    wavelet: Wavelet = "sym7"  # 14 taps, as many as qshift_b

    def sub_bands(self, signal: np.ndarray) -> list[np.ndarray]:
        return plain_dwt(signal, self.levels, self.wavelet)


@dataclass(frozen=True, kw_only=True)
class AmWavelet(_Wavelet):
    """Cepstra of the Hilbert envelope's energies in 2^`levels` wavelet packets."""

    levels: Annotated[int, Range(1, 12)] = 5
    wavelet: Wavelet = "db4"
    cepstra: Annotated[int, Range(0, 256)] = 12
    frame: Annotated[int, Range(8, 1 << 15)] = 256

    def __call__(self, signal: np.ndarray) -> np.ndarray:
        import pywt
        from scipy.fft import irfft, next_fast_len, rfft

        if min(self.frame, self.hop) < 1 << self.levels:
            raise TwinvoiceError(f"levels: {self.levels} needs a frame and hop of at least {1 << self.levels}")
        size = next_fast_len(len(signal), real=True)
        quadrature = irfft(rfft(signal, size) * np.complex64(-1j), size)[: len(signal)]
        packets = np.sqrt(signal**2 + quadrature**2)[None]
        for _ in range(self.levels):
            pairs = np.stack(pywt.dwt(packets, self.wavelet, "periodization"), axis=1)
            pairs[1::2] = pairs[1::2, ::-1]  # every second packet is mirrored in frequency
            packets = pairs.reshape(-1, pairs.shape[-1])
        starts, power = frame_starts(len(signal), self.frame, self.hop) >> self.levels, (packets**2).T.copy()
        energies = np.sum([power[starts + step] for step in range(self.frame >> self.levels)], axis=0)
        return to_cepstra(log_energy(energies), self.cepstra)
